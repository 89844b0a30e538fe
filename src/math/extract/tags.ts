export interface Tagged {
  start: number;
  end: number;
  /** `undefined` if the tag never closes. */
  content: string | undefined;
}

/** The last `<name>…</name>` of a text that begins at or after `from`. */
export function lastTagged(text: string, name: string, from = 0): Tagged | undefined {
  const open = `<${name}>`;
  // Searching forwards for what is absent is many times faster than searching backwards.
  if (!text.includes(open, from)) return undefined;
  const start = text.lastIndexOf(open);
  const close = text.indexOf(`</${name}>`, start);
  if (close < 0) return { start, end: text.length, content: undefined };
  return { start, end: close + open.length + 1, content: text.slice(start + open.length, close) };
}
