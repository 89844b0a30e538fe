import type { References } from "../../model/plan.js";
import { adviseMap } from "../../records/fields.js";
import { entryReader } from "../../records/references.js";
import { ConfigError, messageOf } from "../../util/errors.js";
import { type JsonObject, stringifyExactly } from "../../util/json.js";
import { sharedTable } from "../../util/shared-table.js";
import { BlockTooLarge } from "./cutting.js";
import { resolveInputs } from "./inputs.js";
import { type PlainOptions, plainRecords } from "./plain-records.js";

/** Reads all of a file, in any format. Any fault in it is a `ConfigError`, since it would spoil whole groups. */
export async function readReferences(
  file: string,
  options: Required<Omit<PlainOptions, "stop" | "batchBytes">>,
): Promise<References> {
  const entryOf = entryReader(options.map);
  const entries: { keys: string[]; text: string }[] = [];
  let bytes = 0;
  let givesContent = false;
  let first: JsonObject | undefined;
  try {
    for await (const records of plainRecords(resolveInputs([file]), options)) {
      for (const { value, fault, line, file: name } of records) {
        try {
          if (fault !== undefined) throw new Error(fault);
          const entry = entryOf(value, line);
          first ??= value as JsonObject;
          givesContent ||= (entry.standard.reference ?? entry.standard.prompt) !== undefined;
          const text = stringifyExactly(entry);
          bytes += Buffer.byteLength(text);
          entries.push({ keys: [...new Set([entry.group, entry.id])].filter((key) => key !== undefined), text });
        } catch (error) {
          throw new Error(`${name}, line ${line}: ${messageOf(error)}`);
        }
      }
      if (bytes > options.maxBlockBytes) throw new BlockTooLarge(file, bytes, options.maxBlockBytes);
    }
    if (first === undefined) throw new Error(`${file} has no records`);
    if (!givesContent) throw new Error(`${file} gives no reference and no prompt: ${adviseMap("reference", first)}`);
  } catch (error) {
    throw new ConfigError(`references: ${messageOf(error)}`);
  }
  return { file, table: sharedTable(entries) };
}
