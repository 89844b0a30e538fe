import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 60_000,
    maxWorkers: "100%",
    // Files share a process, so that each does not load the sources again. A test must undo what it stubs.
    isolate: false,
  },
});
