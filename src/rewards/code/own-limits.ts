// A problem's own time and memory limits, as data sets write them.

import type { Json } from "../../util/json.js";
import { isObject } from "../../util/json.js";
/** A field of the problem, wherever the record has it. */
export type Setting = (name: string) => Json | undefined;

export interface OwnLimits {
  seconds: number | undefined;
  bytes: number | undefined;
}

/** No contest allows this many seconds or megabytes, so such a bare number is in the smaller unit. */
const [LEAST_MILLISECONDS, LEAST_BYTES] = [100, 2 ** 20];
const SIZES: Record<string, number> = { b: 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30 };

export function ownLimits(setting: Setting): OwnLimits {
  const time = setting("time_limit");
  const [seconds, timeUnit] = isObject(time)
    ? [Number(time.seconds ?? 0) + Number(time.nanos ?? 0) / 1e9, "s"]
    : amountIn(time);
  const [size, sizeUnit] = amountIn(setting("memory_limit") ?? setting("memory_limit_bytes"));
  const inMilliseconds = timeUnit === "" ? seconds >= LEAST_MILLISECONDS : /^(?:ms|milli)/.test(timeUnit);
  const bytes = size * (SIZES[sizeUnit[0] ?? (size >= LEAST_BYTES ? "b" : "m")] ?? Number.NaN);
  return {
    seconds: seconds > 0 ? seconds / (inMilliseconds ? 1000 : 1) : undefined,
    bytes: bytes > 0 ? Math.ceil(bytes) : undefined,
  };
}

/** Of a range, as in `1 - 2 seconds`, the upper end. NaN if there is no number. */
function amountIn(value: Json | undefined): [amount: number, unit: string] {
  const [, amount, unit = ""] = /^(?:[\d.]+ ?- ?)?([\d.]+) ?([a-z]*)/.exec(String(value).trim().toLowerCase()) ?? [];
  return [Number(amount), unit];
}
