// Decides who may call the server.
import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { ServerSettings } from "../config/settings.js";
import { ConfigError } from "../util/errors.js";
import { foreignOrigin, isLoopback } from "../util/origin.js";
import { HttpError } from "./errors.js";

/** Returns the refusal, if there is one. An `open` route needs no token. */
export type Guard = (headers: IncomingHttpHeaders, open: boolean) => HttpError | undefined;

export function guard({ host, token, allow_unauthenticated, allowed_hosts }: ServerSettings): Guard {
  if (!isLoopback(host) && token === undefined && !allow_unauthenticated) {
    throw new ConfigError(
      `${host} can be reached from other machines, so it needs a token: set ROLLSCORE_TOKEN or --token, ` +
        "or serve without one by --allow-unauthenticated",
    );
  }
  const hosts = isLoopback(host) ? allowed_hosts : undefined;
  const expected = token === undefined ? undefined : digest(token);
  return (headers, open) => {
    const foreign = foreignOrigin(headers, hosts);
    if (foreign !== undefined) return new HttpError(403, foreign);
    if (expected === undefined || open) return undefined;
    if (offered(headers.authorization).some((text) => timingSafeEqual(digest(text), expected))) return undefined;
    return new HttpError(401, "send the token as a bearer token, or in the URL as http://rollscore:TOKEN@HOST:PORT");
  };
}

/** With basic authentication the token is the password, or the user name if that stands alone. */
function offered(authorization = ""): string[] {
  const [, scheme = "", value = ""] = /^(\w+) +(.*)$/.exec(authorization) ?? [];
  if (scheme.toLowerCase() === "bearer") return [value];
  if (scheme.toLowerCase() !== "basic") return [];
  const [user = "", ...password] = Buffer.from(value, "base64").toString().split(":");
  return [password.join(":") || user];
}

function digest(text: string): Buffer {
  return hash("sha256", text, "buffer");
}
