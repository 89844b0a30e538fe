import { ClosedPipe, Sink, standardOutput } from "../io/write/sink.js";

/** Past this much unwritten log, messages are dropped: a log that nobody reads must not stop or swell the run. */
const MAX_UNWRITTEN_BYTES = 2 ** 22;
const CLEAR_LINE = "\r\x1b[K";

/** Standard error, with a progress line at the bottom when it is a terminal. */
export class Terminal {
  #redraw: NodeJS.Timeout | undefined;
  #showing = false;
  #dropped = 0;

  write(text: string): void {
    if (process.stderr.writableLength > MAX_UNWRITTEN_BYTES) {
      this.#dropped++;
      return;
    }
    const gap = this.#dropped > 0 ? `(${this.#dropped} messages were dropped while the log was not being read)\n` : "";
    process.stderr.write((this.#showing ? CLEAR_LINE : "") + gap + text);
    this.#showing = false;
    this.#dropped = 0;
  }

  showProgress(line: () => string): void {
    if (!process.stderr.isTTY) return;
    this.#redraw = setInterval(() => {
      process.stderr.write(CLEAR_LINE + line().slice(0, (process.stderr.columns || 80) - 1));
      this.#showing = true;
    }, 250).unref();
  }

  hideProgress(): void {
    clearInterval(this.#redraw);
    this.write("");
  }
}

/** Writes a command's whole result to standard output. */
export async function print(text: string): Promise<void> {
  const sink = new Sink("standard output", standardOutput());
  sink.write(`${text}\n`);
  await sink.close().catch((error) => {
    if (!(error instanceof ClosedPipe)) throw error;
  });
}
