import { ConfigError } from "../../core/errors.js";
import { isObject, type Json, type JsonObject, jsonOrText, kindOf, valueAt } from "../../core/json.js";

export interface Trainer {
  name: string;
  recognises(source: Source): boolean;
  /** `plugins` are the absolute paths that the same configuration lists. */
  rubrics(source: Source, plugins: string[]): JsonObject;
}

const REFERENCE = /^\$\{(?:oc\.select:)?([\w.]+)(?:,(.*))?\}$/;
const MAX_HOPS = 20;

/** A value as Hydra's command line and references spell it. */
export function hydraValue(text: string): Json {
  return jsonOrText(/^(?:true|false)$/i.test(text) ? text.toLowerCase() : text === "None" ? "null" : text);
}

/** A trainer's configuration, read as Hydra would: `${a.b}` is another key's value, and `???` is none. */
export class Source {
  /** The folder of its file. */
  readonly base: string;
  readonly #config: JsonObject;

  constructor(config: JsonObject, base: string) {
    this.#config = config;
    this.base = base;
  }

  has(path: string): boolean {
    return valueAt(this.#config, path.split(".")) !== undefined;
  }

  /** The first of these keys that has a value. */
  get(...paths: string[]): Json | undefined {
    for (const path of paths) {
      const value = this.#resolved(valueAt(this.#config, path.split(".")), path, 0);
      if (value !== undefined && value !== null) return value;
    }
    return undefined;
  }

  text(...paths: string[]): string | undefined {
    const value = this.get(...paths);
    if (value === undefined || typeof value === "string") return value || undefined;
    throw new ConfigError(`${paths.find((path) => this.has(path))}: expected text, found ${kindOf(value)}`);
  }

  /** The keys of all these sections. The earlier section wins a clash. */
  section(...paths: string[]): JsonObject {
    const sections = paths.map((path) => {
      const value = this.get(path) ?? {};
      if (isObject(value)) return value;
      throw new ConfigError(`${path}: expected keys and values, found ${kindOf(value)}`);
    });
    return Object.assign({}, ...sections.reverse());
  }

  #resolved(value: Json | undefined, path: string, hops: number): Json | undefined {
    if (Array.isArray(value)) return value.map((item) => this.#resolved(item, path, hops) ?? null);
    if (isObject(value)) {
      const entries = Object.entries(value).map(([key, item]) => [key, this.#resolved(item, `${path}.${key}`, hops)]);
      return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
    }
    if (typeof value !== "string" || !value.includes("${")) return value === "???" ? undefined : value;
    const lookUp = (reference: string): Json | undefined => {
      const [, variable = "", otherwise] = /^\$\{oc\.env:(\w+)(?:,(.*))?\}$/.exec(reference) ?? [];
      const [, key, fallback] = REFERENCE.exec(reference) ?? [];
      const selected = key === undefined ? undefined : valueAt(this.#config, key.split("."));
      const found =
        key === undefined
          ? (process.env[variable] ?? otherwise)
          : selected === undefined && fallback !== undefined
            ? hydraValue(fallback.trim())
            : selected;
      if (found !== undefined && hops < MAX_HOPS) return this.#resolved(found, path, hops + 1);
      throw new ConfigError(`${path}: ${reference} has no value in this file; give one with --set ${path}=VALUE`);
    };
    if (/^\$\{[^}]*\}$/.test(value)) return lookUp(value);
    return value.replace(/\$\{[^}]*\}/g, (reference) => String(lookUp(reference)));
  }
}
