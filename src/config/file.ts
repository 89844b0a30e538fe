import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { ConfigError, codeOf, messageOf } from "../util/errors.js";
import { isObject, type JsonObject, kindOf } from "../util/json.js";

const YES_AND_NO = {
  tag: "tag:yaml.org,2002:bool",
  default: true,
  test: /^(?:[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$/,
  resolve: (text: string): boolean => /^(?:yes|on)$/i.test(text),
};

/** Reads a YAML, TOML or JSON file. With `yesAndNo`, those words are booleans in YAML, as Python reads them. */
export async function readConfigFile(path: string, { yesAndNo = false } = {}): Promise<JsonObject> {
  let config: unknown;
  try {
    const text = decode(await readFile(path)).replace(/\r\n?/g, "\n");
    // A copy that failed must not pass for a wish to have the defaults.
    if (text.trim() === "") throw new Error("the file is empty");
    config = (await parse(text, extname(path).toLowerCase(), yesAndNo)) ?? {};
  } catch (error) {
    throw new ConfigError(`${path}: ${codeOf(error) === "ENOENT" ? "no such file" : messageOf(error).trim()}`);
  }
  if (!isObject(config)) throw new ConfigError(`${path}: expected keys and values, found ${kindOf(config)}`);
  return config;
}

function decode(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}

async function parse(text: string, extension: string, yesAndNo: boolean): Promise<unknown> {
  if (extension === ".toml") return (await import("smol-toml")).parse(text);
  // YAML is a superset of JSON, and its errors name the line.
  return (await import("yaml")).parse(text, { merge: true, customTags: yesAndNo ? [YES_AND_NO] : [] });
}
