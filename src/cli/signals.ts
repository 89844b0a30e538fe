import { finished } from "node:stream";
import type { Log } from "../util/log.js";
import { Exit, exit } from "./exit.js";

/** The first SIGINT or SIGTERM drains. Another gives up on what is in flight. */
export function stopOnSignals(log: Log): AbortSignal {
  const stop = new AbortController();
  let firstAt = 0;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      if (!stop.signal.aborted) {
        firstAt = performance.now();
        log.info(`${signal}: finishing what has been read; send it again to stop at once`);
        stop.abort();
        // A launcher such as npm passes on a Ctrl-C that the terminal has already delivered.
      } else if (performance.now() - firstAt > 100) exit(Exit.unfinished);
    });
  }
  return stop.signal;
}

const ORPHAN_DRAIN_MS = 5000;

/** A pipe closes however its owner ends. With nobody left to send a second signal, the drain has a deadline. */
export function stopWithStdin(): AbortSignal {
  const stop = new AbortController();
  finished(process.stdin.resume(), { writable: false }, () => {
    setTimeout(() => exit(Exit.unfinished), ORPHAN_DRAIN_MS).unref();
    stop.abort();
  });
  return stop.signal;
}
