import { Writable } from "node:stream";
import { Converter } from "../convert/converter.js";
import type { TableFormat } from "./output-format.js";

/** Takes rows as whole lines of JSON, and writes them to `file` as a table. It closes once the file has. */
export function tableStream(format: TableFormat, file: Writable): Writable {
  const converter = Converter.take();
  const save = async (chunks: Uint8Array[]): Promise<void> => {
    for (const chunk of chunks) {
      await new Promise<void>((written, failed) => file.write(chunk, (error) => (error ? failed(error) : written())));
    }
  };
  const table = new Writable({
    construct(done) {
      converter.call((thread) => thread.beginTable(format)).then(() => done(), done);
    },
    writev(chunks, done) {
      const lines = Buffer.concat(chunks.map(({ chunk }) => chunk));
      converter
        .call((thread) => thread.addRows(lines))
        .then(save)
        .then(() => done(), done);
    },
    final(done) {
      converter
        .call((thread) => thread.endTable())
        .then(save)
        .then(() => file.end().once("close", done), done);
    },
    destroy(error, done) {
      converter.discard();
      file.destroy();
      done(error);
    },
  });
  file.on("error", (error) => table.destroy(error));
  return table;
}
