// Preloaded into the server. On SIGUSR2 it says how much of its heap survives a collection.
process.on("SIGUSR2", () => {
  require("node:v8").setFlagsFromString("--expose-gc");
  require("node:vm").runInNewContext("gc")();
  console.error(`live heap ${process.memoryUsage().heapUsed}`);
});
