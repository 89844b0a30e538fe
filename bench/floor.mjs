// The least that any scorer must do: one thread that parses each line and writes a small row.
import { readFileSync, writeSync } from "node:fs";

/** @type {(bytes: Buffer, write: (text: string) => void) => Buffer} */
function rows(bytes, write) {
  let out = "";
  let at = 0;
  for (let end = bytes.indexOf(10); end >= 0; at = end + 1, end = bytes.indexOf(10, at)) {
    const { id, prompt_id } = JSON.parse(bytes.toString("utf8", at, end));
    out += `${JSON.stringify({ id, group: prompt_id, reward: 1, advantage: 0.5 })}\n`;
    if (out.length <= 65_536) continue;
    write(out);
    out = "";
  }
  write(out);
  return bytes.subarray(at);
}

if (process.argv[2] !== "-") rows(readFileSync(process.argv[2]), (text) => writeSync(1, text));
else {
  let rest = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    rest = rows(Buffer.concat([rest, chunk]), (text) => process.stdout.write(text));
    if (process.stdout.writableNeedDrain) await new Promise((drained) => process.stdout.once("drain", drained));
  }
}
