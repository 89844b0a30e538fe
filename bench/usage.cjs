// Preloaded into each measured process, to report what it used on descriptor 3.
const { readFileSync, writeSync } = require("node:fs");

if (require("node:worker_threads").isMainThread) {
  process.on("exit", () => {
    const { user, system } = process.cpuUsage();
    const linux = process.platform === "linux";
    const mainNanoseconds = linux
      ? readFileSync(`/proc/self/task/${process.pid}/schedstat`, "utf8").split(" ")[0]
      : Number.NaN;
    // On Linux, maxRSS starts from that of the parent process.
    const peakKiB = linux
      ? /VmHWM:\s+(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]
      : process.resourceUsage().maxRSS;
    writeSync(
      3,
      JSON.stringify({ cpu: (user + system) / 1e6, mainCpu: mainNanoseconds / 1e9, peakMiB: peakKiB / 1024 }),
    );
  });
}
