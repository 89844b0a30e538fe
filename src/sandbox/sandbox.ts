import { once } from "node:events";
import type { Duplex, Readable } from "node:stream";
import { NEWLINE } from "../util/bytes.js";
import { messageOf } from "../util/errors.js";
import type { Launched } from "./launch.js";
import type { Ending, Finding, Limits, Ran, RepositoryRequest, Request } from "./protocol.js";

/** A request, less what only the sandbox knows. */
export type Job = Exclude<Request, RepositoryRequest> | Omit<RepositoryRequest, "original" | "changed" | "tree">;

const START_MS = 60_000;
/** A run that outlasts its limits this many times over has a broken supervisor, or a machine too loaded to judge on. */
const PATIENCE = 30;

/** One supervisor, which takes one run at a time. Once anything has thrown, it is closed. */
export class Sandbox {
  /** Whether it can take another run. */
  reusable = true;
  readonly exited: Promise<void>;
  readonly #launched: Launched;
  readonly #control: Duplex;
  readonly #requests: Duplex;
  #complaint = "";
  #ended: string | undefined;
  #received: Buffer[] = [];
  #onChange = (): void => {};

  static async start(launched: Launched): Promise<Sandbox> {
    const sandbox = new Sandbox(launched);
    sandbox.#control.write(`${JSON.stringify(launched.setup)}\n`);
    await sandbox.#within(START_MS, () => sandbox.#line());
    return sandbox;
  }

  private constructor(launched: Launched) {
    const { child } = launched;
    const [, , stderr, control, requests] = child.stdio as [null, null, Readable, Duplex, Duplex];
    this.#launched = launched;
    this.#requests = requests;
    this.#control = control.on("data", (chunk: Buffer) => {
      this.#received.push(chunk);
      this.#onChange();
    });
    stderr.setEncoding("utf8").on("data", (text: string) => (this.#complaint = (this.#complaint + text).slice(-500)));
    this.exited = once(child, "close").then(
      ([status, signal]) =>
        this.#end(this.#complaint.trim() || `the sandbox ended with ${signal ?? `status ${status}`}`),
      (error) => this.#end(messageOf(error)),
    );
  }

  run(job: Job, limits: Limits): Promise<Ran> {
    this.#requests.write(`${JSON.stringify({ ...job, ...this.#launched.places })}\n`);
    this.#control.write(`${JSON.stringify({ kind: job.kind, limits })}\n`);
    return this.#within(START_MS + PATIENCE * (limits.cpu + limits.idle) * 1000, async () => {
      const { stopped, status, untouched, sizes }: Ending = JSON.parse(await this.#line());
      const lines = (await this.#take(sizes[0])).split("\n").slice(0, -1);
      const report = lines.map((line): Finding => JSON.parse(line));
      const [output, errors] = [await this.#take(sizes[1]), await this.#take(sizes[2])];
      if (report.length === 0) {
        throw new Error(
          stopped
            ? `the sandbox's ${stopped} limit was passed before the run began`
            : errors.trim() || "the sandbox gave no report",
        );
      }
      this.reusable &&= untouched && this.#launched.places === undefined;
      return { sandbox: this.#launched.kind, stopped, status, report, output, errors };
    });
  }

  close(): void {
    this.reusable = false;
    // The supervisor ends its run when it finds this closed.
    this.#control.destroy();
    // Under Landlock, the child is what removes the scratch space, which takes its time.
    setTimeout(
      () => this.#launched.child.kill("SIGKILL"),
      this.#launched.kind === "landlock" ? START_MS : 1000,
    ).unref();
  }

  async #within<Value>(milliseconds: number, work: () => Promise<Value>): Promise<Value> {
    const overdue = (): void => this.#end(`the sandbox did not answer within ${milliseconds / 1000} s`);
    const timer = setTimeout(overdue, Math.min(milliseconds, 2 ** 31 - 1));
    try {
      return await work();
    } catch (error) {
      this.close();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  #end(reason: string): void {
    this.reusable = false;
    this.#ended ??= reason;
    this.#onChange();
  }

  async #line(): Promise<string> {
    await this.#until(() => this.#received.some((chunk) => chunk.includes(NEWLINE)));
    return this.#take(Buffer.concat(this.#received).indexOf(NEWLINE) + 1);
  }

  async #take(length: number): Promise<string> {
    await this.#until(() => this.#received.reduce((sum, chunk) => sum + chunk.length, 0) >= length);
    const all = Buffer.concat(this.#received);
    this.#received = [all.subarray(length)];
    return all.toString("utf8", 0, length);
  }

  async #until(holds: () => boolean): Promise<void> {
    while (!holds()) {
      if (this.#ended !== undefined) throw new Error(this.#ended);
      await new Promise<void>((changed) => (this.#onChange = changed));
    }
  }
}
