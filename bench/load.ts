// A load generator on bare sockets. Node's own HTTP client costs more than the server that it would be measuring.
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const POOL = 512;

export function post(path: string, type: string, ...body: Buffer[]): Buffer {
  const length = body.reduce((sum, part) => sum + part.length, 0);
  const head = `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: ${type}\r\ncontent-length: ${length}\r\n\r\n`;
  return Buffer.concat([Buffer.from(head), ...body]);
}

export interface Outcome {
  /** Replies by status. 0 stands for a connection that broke. */
  statuses: Record<number, number>;
  sent: number;
  seconds: number;
  /** From each request to its reply. Only `atRate` records them. */
  waitsMs: number[];
}

/** One request at a time on a connection that is kept. */
class Connection {
  sentAt = 0;
  readonly #socket: Socket;
  #head = "";
  #status = 0;
  #remaining = 0;

  constructor(port: number, onReply: (status: number) => void) {
    this.#socket = connect({ port, host: "127.0.0.1", noDelay: true });
    this.#socket.on("error", () => onReply(0));
    this.#socket.on("data", (chunk: Buffer) => {
      if (this.#status !== 0) this.#remaining -= chunk.length;
      else {
        this.#head += chunk.toString("latin1");
        const end = this.#head.indexOf("\r\n\r\n");
        if (end < 0) return;
        this.#status = Number(this.#head.slice(9, 12));
        this.#remaining = end + 4 + Number(/content-length: (\d+)/i.exec(this.#head)?.[1]) - this.#head.length;
      }
      if (this.#remaining > 0) return;
      const status = this.#status;
      [this.#head, this.#status] = ["", 0];
      onReply(status);
    });
  }

  send(request: Buffer): void {
    this.sentAt = performance.now();
    this.#socket.write(request);
  }

  close(): void {
    this.#socket.destroy();
  }
}

/** Each connection sends its next request as soon as it has a reply. */
export async function flatOut(
  port: number,
  connections: number,
  seconds: number,
  next: () => Buffer,
): Promise<Outcome> {
  const outcome: Outcome = { statuses: {}, sent: 0, seconds, waitsMs: [] };
  const started = performance.now();
  const client = (): Promise<void> =>
    new Promise((done) => {
      const send = (): void => {
        outcome.sent++;
        connection.send(next());
      };
      const connection = new Connection(port, (status) => {
        count(outcome, status);
        if (status !== 0 && performance.now() - started < seconds * 1000) return send();
        connection.close();
        done();
      });
      send();
    });
  await Promise.all(Array.from({ length: connections }, client));
  return { ...outcome, seconds: (performance.now() - started) / 1000 };
}

/** Sends at a fixed rate whatever the replies do, on a pool of connections that grows if it must. */
export async function atRate(port: number, rate: number, seconds: number, next: () => Buffer): Promise<Outcome> {
  const outcome: Outcome = { statuses: {}, sent: 0, seconds, waitsMs: [] };
  const idle: Connection[] = [];
  const open = (): Connection => {
    const connection = new Connection(port, (status) => {
      count(outcome, status);
      outcome.waitsMs.push(performance.now() - connection.sentAt);
      if (status !== 0) idle.push(connection);
    });
    return connection;
  };
  idle.push(...Array.from({ length: POOL }, open));
  await sleep(500);
  for (const started = performance.now(); performance.now() - started < seconds * 1000; await sleep(1)) {
    const due = ((performance.now() - started) / 1000) * rate;
    for (; outcome.sent < due; outcome.sent++) (idle.pop() ?? open()).send(next());
  }
  const answered = (): number => Object.values(outcome.statuses).reduce((sum, replies) => sum + replies, 0);
  for (const deadline = performance.now() + 60_000; answered() < outcome.sent && performance.now() < deadline; ) {
    await sleep(10);
  }
  for (const connection of idle) connection.close();
  return outcome;
}

function count({ statuses }: Outcome, status: number): void {
  statuses[status] = (statuses[status] ?? 0) + 1;
}
