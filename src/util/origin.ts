// Keeps web pages away from a server on loopback.
import type { IncomingHttpHeaders } from "node:http";

const LOOPBACK = /^(?:localhost\.?|127(?:\.\d{1,3}){3}|::1|\[::1\])$/i;

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

export function addressOf(host: string, port: number): string {
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/**
 * Why a request must be refused, if it must. A page can reach loopback across origins, or as its own origin once its
 * name has been pointed at 127.0.0.1. `hosts` are the other names that a server on loopback answers to; a server
 * elsewhere has none, and answers to any.
 */
export function foreignOrigin(headers: IncomingHttpHeaders, hosts: readonly string[] | undefined): string | undefined {
  const { host = "localhost", origin, "sec-fetch-site": site = "none" } = headers;
  const crossOrigin = origin !== undefined && origin.replace(/^https?:\/\//, "") !== host;
  if (crossOrigin || (site !== "none" && site !== "same-origin")) return "cross-origin requests are refused";
  const name = host.replace(/:\d+$/, "");
  if (hosts === undefined || isLoopback(name) || hosts.includes(name.toLowerCase())) return undefined;
  return "the Host header does not name this machine; list other names in server.allowed_hosts";
}
