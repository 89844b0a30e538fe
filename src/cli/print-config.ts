import { type JsonObject, stringifyWith } from "../core/json.js";
import { print } from "./terminal.js";

const SECRET_KEY = /(?:^|_)(?:api_?key|token|secret|password)$/i;
const URL_CREDENTIALS = /(?<=:\/\/)[^/@\s]+(?=@)|(?<=^https?:\/\/[^?\s]*\?)\S+/g;

/** As JSON, which `--config` reads back. Secrets are hidden. */
export function printConfig(config: JsonObject): Promise<void> {
  const hide = (key: string, value: unknown): unknown => {
    if (typeof value !== "string") return value;
    return SECRET_KEY.test(key) ? "***" : value.replace(URL_CREDENTIALS, "***");
  };
  return print(stringifyWith(config, hide, 2));
}
