/** The answer that a completion commits to and where it stood, or why there is none. */
export type Found = { answer: string; source: string } | NotFound;

interface NotFound {
  answer?: undefined;
  why: string;
  /** Set if the text offers nothing, rather than something that does not count. */
  silent?: true;
}

/** What extraction may know. It never sees the reference's value, so it cannot go looking for it. */
export interface Wanted {
  /** How many values the reference lists. */
  parts(): number;
  kind(): "option" | "words" | "value";
  prompt(): string;
  /** Whether the text is unfinished, so that only an answer which is marked or announced counts. */
  cutOff: boolean;
  /** Whether the text is in another language, whose denials have been put into English. */
  translated?: boolean;
}

export const HEDGED: Found = { why: "several different answers are offered" };

export const SUPPOSED: Found = { why: "the answer is only supposed, after a refusal" };

/** How far back a cue or a closing sentence is looked for, and how far on a statement is read. */
export const WINDOW = 1000;

/** Whether an answer is an option's letter, with at most its text after it. */
export function isOption(answer: string | undefined): boolean {
  return /^[\s(]*(?:\\(?:text|math)\w*\{)?[\s(]*[A-J](?:[\s)}]*$|\))/.test(answer ?? "");
}

/** Whether a stretch of the completion, with what leads up to it, only repeats the prompt. */
export function isEcho(text: string, start: number, end: number, { prompt }: Wanted): boolean {
  const stretch = text.slice(Math.max(0, start - 30), end);
  return end - start < WINDOW && stretch.length >= 20 && prompt().includes(stretch);
}

const STRUCK_OUT =
  /<(s|del|strike)>.{1,200}?<\/\1>|~~(?=\S).{1,200}?~~|\\(?:[xb]?cancel|sout)\{(?:[^{}]|\{[^{}]{0,50}\}){0,100}\}/g;

export function withoutStruckOut(text: string): string {
  if (text.length < 5) return text;
  STRUCK_OUT.lastIndex = Math.max(0, text.length - 300);
  return STRUCK_OUT.test(text) ? text.slice(0, -300) + text.slice(-300).replace(STRUCK_OUT, "") : text;
}
