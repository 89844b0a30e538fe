// Where an OpenAI-compatible server is and how to be let in, with the secrets kept out of all that is shown.
import { ConfigError, unlessFails } from "../util/errors.js";

/** Shorter ones are placeholders, and hiding them would garble every message. */
const SHORTEST_SECRET = 4;

export class Address {
  readonly #base: URL;
  readonly headers: Record<string, string> = {};
  readonly #secrets: string[];

  /** Credentials in the URL are sent as basic authentication, in place of the key. */
  constructor(baseUrl: string, apiKey: string | undefined, headers: Record<string, string> = {}) {
    const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
    // The text is not repeated, since a password could be anywhere in it.
    if (url === undefined || !/^https?:$/.test(url.protocol)) {
      throw new ConfigError("the base URL must be a URL that begins with http:// or https://");
    }
    const key = apiKey?.trim() ?? "";
    if (/[^\x20-\x7e]/.test(key)) throw new ConfigError("the API key has characters that a header cannot carry");

    const [user, password] = [url.username, url.password].map(percentDecoded) as [string, string];
    const basic = user + password === "" ? "" : Buffer.from(`${user}:${password}`).toString("base64");
    if (basic !== "") this.headers.authorization = `Basic ${basic}`;
    else if (key !== "") this.headers.authorization = `Bearer ${key}`;
    for (const [name, value] of Object.entries(headers)) {
      if (!/^[\w-]+$/.test(name) || /[^\x20-\x7e]/.test(value)) throw new ConfigError(`"${name}" is no valid header`);
      this.headers[name.toLowerCase()] = value;
    }
    const inUrl = [basic, password || user, url.password, url.search.slice(1), ...url.searchParams.values()];
    this.#secrets = [key, ...inUrl, ...Object.values(headers)]
      .filter((secret) => secret.length >= SHORTEST_SECRET)
      .sort((a, b) => b.length - a.length);
    url.username = url.password = url.hash = "";
    url.pathname = url.pathname.replace(/\/+$/, "") || "/v1";
    this.#base = url;
  }

  url(route: string): URL {
    const url = new URL(this.#base);
    url.pathname += `/${route}`;
    return url;
  }

  /** For messages. */
  shown(route: string): string {
    const { origin, pathname } = this.url(route);
    return origin + pathname;
  }

  /** Servers quote the key that they refuse. */
  redact(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  }
}

function percentDecoded(text: string): string {
  return unlessFails(() => decodeURIComponent(text)) ?? text;
}
