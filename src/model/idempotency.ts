// A client may say which sampling a record is from. The same id from another sampling is then no retry.
import { hashText } from "../util/hash.js";
import { isObject, type Json } from "../util/json.js";

const FIELD = "rollscore_sampling";
const LAST_FIELD = new RegExp(`,"${FIELD}":"[\\w-]*"}\\s*$`);
/** Starts the idempotency keys that cover a sampling. The others are as they have always been stored. */
const MARK = "@";

/** The sampling that a record names, and the record without it. */
export function takeSampling(record: Json): [sampling: string | undefined, record: Json] {
  if (!isObject(record) || typeof record[FIELD] !== "string") return [undefined, record];
  const { [FIELD]: sampling, ...rest } = record;
  return [sampling as string, rest];
}

/** The same for a record's text, where the field comes last, as the Python client writes it. */
export function withoutSampling(text: string | undefined): string | undefined {
  return text?.replace(LAST_FIELD, "}");
}

export function idempotencyKeyOf(key: string, id: string, sampling: string | undefined): string {
  return sampling === undefined ? hashText(`${key}\n${id}`) : MARK + hashText(`${key}\n${id}\n${sampling}`);
}

/** What sets a group apart from another sampling with the same ids. It is empty if its records named none. */
export function samplingsIn(idempotencyKeys: readonly string[] = []): string {
  return idempotencyKeys
    .filter((idempotencyKey) => idempotencyKey.startsWith(MARK))
    .sort()
    .join();
}
