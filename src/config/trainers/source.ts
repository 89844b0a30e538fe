import { ConfigError } from "../../util/errors.js";
import { isObject, type Json, type JsonObject, jsonOrText, kindOf, valueAt } from "../../util/json.js";

export interface Trainer {
  name: string;
  recognises(source: Source): boolean;
  /** `plugins` are the absolute paths that the same configuration lists. */
  rubrics(source: Source, plugins: string[]): JsonObject;
}

/** An interpolation that holds no other. */
const INNERMOST = /\$\{(?:\{\}|[^{}])*\}/g;
const OF_KEY = /^\$\{(?:oc\.select:)?([\w.]+)(?:,(.*))?\}$/;
const OF_VARIABLE = /^\$\{oc\.env:(\w+)(?:,(.*))?\}$/;
const MAX_HOPS = 20;

/** A value as Hydra's command line and interpolations spell it. */
export function hydraValue(text: string): Json {
  if (/^'[^']*'$/.test(text)) return text.slice(1, -1);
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
    const refuse = (text: string): never => {
      throw new ConfigError(`${path}: ${text} has no value in this file; give one with --set ${path}=VALUE`);
    };
    const follow = (interpolation: string): Json | undefined => {
      const found = hops < MAX_HOPS ? this.#lookUp(interpolation) : undefined;
      return found === undefined ? refuse(interpolation) : this.#resolved(found, path, hops + 1);
    };
    const [first] = value.match(INNERMOST) ?? refuse(value);
    // One that is the whole value keeps its type.
    if (first === value) return follow(value);
    const filled = value.replace(INNERMOST, (interpolation) => String(follow(interpolation)));
    return this.#resolved(filled, path, hops + 1);
  }

  #lookUp(interpolation: string): Json | undefined {
    const [, key, fallback] = OF_KEY.exec(interpolation) ?? [];
    if (key === undefined) return fromEnvironment(interpolation);
    const selected = valueAt(this.#config, key.split("."));
    return selected === undefined && fallback !== undefined ? hydraValue(fallback.trim()) : selected;
  }
}

/** Like the variable that it stands in for, a default is text, unless it is null. */
function fromEnvironment(interpolation: string): string | null | undefined {
  const [, variable = "", fallback] = OF_VARIABLE.exec(interpolation) ?? [];
  if (process.env[variable] !== undefined || fallback === undefined) return process.env[variable];
  const value = hydraValue(fallback.trim());
  return value === null || typeof value === "string" ? value : fallback.trim();
}
