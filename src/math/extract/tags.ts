export interface Tagged {
  start: number;
  end: number;
  /** `undefined` if the tag never closes. */
  content: string | undefined;
}

/** The last `<name>…</name>` of a text. */
export function lastTagged(text: string, name: string): Tagged | undefined {
  const open = `<${name}>`;
  // Searching forwards for what is absent is many times faster than searching backwards.
  if (!text.includes(open)) return undefined;
  const start = text.lastIndexOf(open);
  const close = text.indexOf(`</${name}>`, start);
  if (close < 0) return { start, end: text.length, content: undefined };
  return { start, end: close + open.length + 1, content: text.slice(start + open.length, close) };
}
