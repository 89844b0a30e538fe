import { createLog, type LogFormat } from "../telemetry/log.js";
import type { Log } from "../util/log.js";
import { Terminal } from "./terminal.js";

/** All that a command writes to standard error. */
export interface Voice {
  terminal: Terminal;
  log: Log;
  /** Writes a summary: as it is for people, and as one message in a log of JSON. */
  say(text: string): void;
}

export function voiceIn(format: LogFormat): Voice {
  const terminal = new Terminal();
  const log = createLog(format, (line) => terminal.write(line));
  return { terminal, log, say: (text) => (format === "json" ? log.info(text) : terminal.write(text)) };
}
