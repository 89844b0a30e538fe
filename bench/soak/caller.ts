// Requests that are seen through, and requests whose client vanishes.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { post } from "../load.js";

const NDJSON = "application/x-ndjson";
const LINGER_MS = 50;

export class Caller {
  readonly url: string;
  /** How many clients have vanished in each way. */
  readonly vanished: Record<string, number> = {};
  readonly #port: number;

  constructor(port: number) {
    this.#port = port;
    this.url = `http://127.0.0.1:${port}`;
  }

  async post<Reply>(path: string, body: string, type = NDJSON): Promise<Reply> {
    const response = await fetch(this.url + path, { method: "POST", headers: { "content-type": type }, body });
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as Reply;
  }

  vanishMidBody(path: string, body: string): Promise<void> {
    return this.#vanish("mid-body", whole(path, body).subarray(0, -10), () => sleep(LINGER_MS));
  }

  /** Leaves it to the server to end the request. */
  fallSilentMidBody(path: string, body: string): Promise<void> {
    return this.#vanish("silent mid-body", whole(path, body).subarray(0, -10), (socket) => once(socket, "data"));
  }

  /** A long upload that breaks off in the line after these. */
  vanishMidLine(path: string, lines: string): Promise<void> {
    const chunk = `${lines}{"id":`;
    const head = `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: ${NDJSON}\r\ntransfer-encoding: chunked`;
    const request = `${head}\r\n\r\n${Buffer.byteLength(chunk).toString(16)}\r\n${chunk}\r\n`;
    return this.#vanish("mid-line", request, () => sleep(LINGER_MS));
  }

  vanishBeforeReply(path: string, body: string): Promise<void> {
    return this.#vanish("before the reply", whole(path, body), () => sleep(LINGER_MS));
  }

  vanishMidReply(path: string, body: string): Promise<void> {
    return this.#vanish("mid-reply", whole(path, body), (socket) => once(socket, "readable"));
  }

  countVanished(how: string): void {
    this.vanished[how] = (this.vanished[how] ?? 0) + 1;
  }

  async #vanish(how: string, request: Buffer | string, until: (socket: Socket) => Promise<unknown>): Promise<void> {
    const socket = connect(this.#port, "127.0.0.1");
    await once(socket, "connect");
    socket.write(request);
    await until(socket);
    this.countVanished(how);
    if (Math.random() < 0.5) socket.destroy();
    else socket.resetAndDestroy();
  }
}

function whole(path: string, body: string): Buffer {
  return post(path, NDJSON, Buffer.from(body));
}
