// What every route that takes a body or gives rows does with its request and its reply.
import type { FastifyReply, FastifyRequest } from "fastify";
import { shuttingDown } from "../runs/refusal.js";
import { unknownName } from "../util/validation.js";
import { announcedBytes, JSON_TYPE } from "./body.js";
import { type Budget, Charge } from "./budget.js";
import { badField } from "./errors.js";
import type { Service } from "./service.js";

/** A reply this small goes straight into the socket's buffer. */
const SMALL_REPLY_BYTES = 2 ** 16;

/** The query string. A misspelt parameter is refused, since ignoring it would change the result unnoticed. */
export function queryOf<Name extends string>(request: FastifyRequest, known: Name[]): Partial<Record<Name, string>> {
  const query = request.query as Record<string, string | string[]>;
  for (const name in query) {
    if (!known.includes(name as Name)) throw badField(name, unknownName("parameter", name, known));
    if (typeof query[name] !== "string") throw badField(name, "is given more than once");
  }
  return query as Partial<Record<Name, string>>;
}

export function flag(field: string, value: unknown, otherwise: boolean): boolean {
  if (value === undefined || value === null) return otherwise;
  if (typeof value === "boolean") return value;
  if (typeof value === "string" && /^(?:true|1|false|0)$/i.test(value)) return /^[t1]/i.test(value);
  throw badField(field, "expected true or false");
}

/** Lets a request with rollouts in, or refuses it before its body is read. The charge must be released. */
export function letIn(service: Service, { raw }: FastifyRequest): Charge {
  if (service.draining.aborted) throw shuttingDown();
  return service.budget.open(announcedBytes(raw, service.settings));
}

/** Sends a body. A large one counts against the budget until the client has read it or has run out of time. */
export function send(service: Service, reply: FastifyReply, body: Buffer, type = JSON_TYPE): void {
  reply.header("content-type", type === JSON_TYPE ? `${type}; charset=utf-8` : type);
  if (body.length > SMALL_REPLY_BYTES)
    chargeUntilRead(service.budget, reply, body.length, service.settings.client_timeout);
  reply.send(body);
}

function chargeUntilRead(budget: Budget, reply: FastifyReply, bytes: number, timeoutMs: number): void {
  const { socket } = reply.request.raw;
  const charge = new Charge(budget);
  const release = (): void => {
    clearTimeout(deadline);
    charge.release();
  };
  const deadline = setTimeout(() => {
    socket.destroy();
    release();
  }, timeoutMs);
  charge.force(bytes);
  if (socket.destroyed) release();
  else reply.raw.once("close", release);
}
