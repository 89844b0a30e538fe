import { randomUUID } from "node:crypto";
import type { JsonObject } from "../core/json.js";
import { print } from "./terminal.js";

const SECRET_KEY = /(?:^|_)(?:api_?key|token|secret|password)$/i;
const URL_CREDENTIALS = /(?<=:\/\/)[^/@\s]+(?=@)|(?<=^https?:\/\/[^?\s]*\?)\S+/g;

/** As JSON, which `--config` reads back. Secrets are hidden. */
export function printConfig(config: JsonObject): Promise<void> {
  // JSON.stringify cannot write a bigint, so each passes through it as marked text.
  const mark = randomUUID();
  const hide = (key: string, value: unknown): unknown => {
    if (typeof value === "bigint") return mark + value;
    if (typeof value !== "string") return value;
    return SECRET_KEY.test(key) ? "***" : value.replace(URL_CREDENTIALS, "***");
  };
  return print(JSON.stringify(config, hide, 2).replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1"));
}
