// Text as Python sees it, for rewards that must agree with a Python original.

/** For a character class. JavaScript's `\s` lacks U+001C to U+001F and U+0085, and has U+FEFF. */
export const SPACES = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
const SPACE = new RegExp(`[${SPACES}]`);

/** `str.strip`, of white space or of what `unwanted` matches. A pattern anchored at the end would be quadratic. */
export function strip(text: string, unwanted = SPACE): string {
  let [start, end] = [0, text.length];
  while (start < end && unwanted.test(text.charAt(start))) start++;
  while (start < end && unwanted.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** `text[-count:]`, which counts code points. */
export function tail(text: string, count: number): string {
  let start = text.length;
  for (let left = count; left > 0 && start > 0; left--) start -= (text.codePointAt(start - 2) ?? 0) > 0xffff ? 2 : 1;
  return text.slice(start);
}

/** `str.count`: occurrences that do not overlap. */
export function occurrences(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}
