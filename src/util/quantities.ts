import * as z from "zod";

/** A number with a unit, such as `10s`. */
function quantity(what: string, units: Record<string, number>, bareUnit: number) {
  const expected = `expected ${what}`;
  return z.union([z.number(), z.string()], { error: expected }).transform((value, context) => {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i.exec(String(value)) ?? [];
    const total = Number(amount) * (unit === "" ? bareUnit : (units[unit.toLowerCase()] ?? Number.NaN));
    if (total > 0) return Math.ceil(total);
    context.addIssue({ code: "custom", message: `${expected}, not ${JSON.stringify(value)}`, input: value });
    return z.NEVER;
  });
}

export const duration = quantity(
  "a time such as 500ms, 10s, 5m or 1h",
  { ms: 1, s: 1e3, m: 6e4, h: 3.6e6, d: 8.64e7 },
  1e3,
);
export const bytes = quantity(
  "a size such as 4096, 64KiB or 16MiB",
  { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 },
  1,
);
