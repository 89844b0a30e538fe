import { ConfigError } from "../util/errors.js";
import { isObject, type JsonObject, stringifyWith } from "../util/json.js";
import { print } from "./terminal.js";

const HIDDEN = "***";
const SECRET_KEY = /(?:^|[_-])(?:api[_-]?key|(?<=-)key|cookie|token|secret|password|authorization)$/i;
/** A tokeniser's tokens are no secrets, and they decide scores. */
const MODEL_TOKEN =
  /(?:^|_)(?:eos|bos|eot|pad|unk|sep|cls|mask|start|begin|end|stop|special|think|answer|step|image)(?:_\w+)?_token$/i;
const URL_CREDENTIALS = /(?<=(?:^|,)\s?[a-z]+:\/\/)[^/@\s]+(?=@)|(?<=^https?:\/\/[^?\s]*\?)\S+$/g;

function isSecret(key: string, value: string): boolean {
  return SECRET_KEY.test(key) && !(/_token$/i.test(key) && (MODEL_TOKEN.test(key) || /^(?:<.*>|\[.*\])$/.test(value)));
}

/** As JSON, which `--config` reads back. Secrets are hidden. */
export function printConfig(config: JsonObject): Promise<void> {
  const hide = (key: string, value: unknown): unknown => {
    if (/^(?:judge_)?headers$/.test(key) && isObject(value)) {
      return Object.fromEntries(Object.keys(value).map((name) => [name, HIDDEN]));
    }
    if (typeof value !== "string") return value;
    return isSecret(key, value) ? HIDDEN : value.replace(URL_CREDENTIALS, HIDDEN);
  };
  return print(stringifyWith(config, hide, 2));
}

/** A printed configuration must not run with stars for a secret. A server refuses a wrong API key by itself. */
export function refuseHidden(config: JsonObject): void {
  stringifyWith(config, (key, value) => {
    if (value !== HIDDEN || !isSecret(key, value) || /key$/i.test(key)) return value;
    throw new ConfigError(`${key} is "${HIDDEN}", as --print-config hides a secret; put its value back`);
  });
}
