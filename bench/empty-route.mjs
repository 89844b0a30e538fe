// The floor for the server: Fastify as it comes, with a route that does nothing.
import { fastify } from "fastify";

const app = fastify();
app.post("/v1/score", async () => ({}));
process.on("SIGTERM", () => process.exit());
console.error(`listening on ${await app.listen({ host: "127.0.0.1", port: 0 })}`);
