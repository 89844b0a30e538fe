import { createRequire } from "node:module";
import type { Log } from "../util/log.js";

export type LogFormat = "text" | "json";

const WARN = 40;
const ERROR = 50;

/** Logs through pino, which is loaded by the first message since most runs have none. */
export function createLog(
  format: LogFormat = "text",
  write = (line: string): unknown => process.stderr.write(line),
): Log {
  let logger: Log | undefined;
  const load = (): Log => {
    const { pino }: typeof import("pino") = createRequire(import.meta.url)("pino");
    return pino({ base: null }, { write: (line) => write(format === "json" ? line : asText(JSON.parse(line))) });
  };
  const at = (level: keyof Log) => (message: string) => {
    logger ??= load();
    logger[level](message);
  };
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

function asText({ level, msg }: { level: number; msg: string }): string {
  const prefix = { [WARN]: "warning: ", [ERROR]: "error: " }[level] ?? "";
  return `${prefix}${printable(msg)}\n`;
}

/** Input can reach a message, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "�");
}
