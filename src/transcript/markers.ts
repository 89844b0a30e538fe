// Finds the families' markers in a text.
import { fenceEnd, isMentioned } from "./code.js";
import { type Block, BOX, COMMON, FAMILIES, type Family, INLINE, type Opener } from "./families.js";

export type ReasoningTags = readonly (readonly [open: string, close: string])[];

export type Kind =
  | "header"
  | "end"
  | "ignored"
  | "reasoning"
  | "call"
  | "result"
  | "envelope"
  /** Of reasoning, if the marker has `opens`. */
  | "closer"
  | "inline call"
  | "reminder"
  | "box"
  /** Such as `Human:`. */
  | "label"
  /** What remains of a user's header once special tokens are removed. */
  | "role word";

export interface Marker {
  kind: Kind;
  text: string;
  rest?: RegExp | undefined;
  close?: string | undefined;
  role?: string | undefined;
  /** For a closer of reasoning, its opener. */
  opens?: string | undefined;
  /** Empty if any model may write it. */
  families: Family[];
}

export interface Match {
  marker: Marker;
  start: number;
  end: number;
  /** What the marker's pattern captured. */
  name: string | undefined;
}

/** The usual spelling of a special token. One that no family lists is ignored. */
const SPECIAL_TOKEN = String.raw`<[|｜][\w▁]{1,40}[|｜]>`;
const FENCE = "(?<![`~])(?:`{3,}|~{3,})[ \\t]{0,9}[\\w+#.-]{0,40}[ \\t]{0,9}\\r?\\n";
const LABELS = String.raw`(?:Human|User|USER|Question|Q|Problem|Instruction)(?: ?#?\d{1,3})?(?:\]|\*\*)?:`;
const LABEL = String.raw`(?<=(?:^|\n)(?:#{2,3} |\*\*|\[)?)${LABELS}|(?<=[.$}\]])Human:`;
const ROLE_WORD = String.raw`(?<=\n)user\n|(?<=\S)user\n\n`;
/** How markers begin. Searching for these is far quicker than searching for the markers, and words slow it most. */
const SIGNS = String.raw`<[|｜/a-zA-Z]|\[(?:\/?[A-Z]{3}|e~|gM)|◁|\][~!<]`;
const WORDS = "user\\n|to=|Here is my |My previous ";
const BY_GROUP: Kind[] = ["ignored", "label", "role word"];

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export class Markers {
  readonly #byText = new Map<string, Marker[]>();
  readonly #starts: RegExp;
  readonly #pattern: RegExp;

  /** `reasoning` replaces every family's markers of reasoning. Tags named in `ordinary` mark no use of a tool. */
  constructor(reasoning?: ReasoningTags, ordinary: readonly string[] = []) {
    const own = (blocks: readonly Block[] = []) => blocks.filter(([open]) => !ordinary.includes(textOf(open)));
    this.#addBlocks("reasoning", reasoning ?? [], COMMON);
    for (const family of [COMMON, ...FAMILIES]) {
      for (const [open, role] of family.headers ?? []) this.#add("header", open, family, { role });
      for (const end of family.ends ?? []) this.#add("end", end, family);
      for (const token of family.ignored ?? []) this.#add("ignored", token, family);
      if (reasoning === undefined) this.#addBlocks("reasoning", family.reasoning ?? [], family);
      this.#addBlocks("call", own(family.calls), family);
      this.#addBlocks("result", own(family.results), family);
      this.#addBlocks("envelope", family.envelopes ?? [], family);
    }
    this.#addBlocks("inline call", own(Object.keys(INLINE.calls).map((name) => [`<${name}>`, `</${name}>`])), COMMON);
    this.#addBlocks("result", own(INLINE.results), COMMON);
    this.#add("reminder", INLINE.reminder, COMMON);
    for (const token of BOX) this.#add("box", token, COMMON);
    this.#addClosers();
    const texts = [...this.#byText.keys()].sort((a, b) => b.length - a.length).map(escaped);
    this.#pattern = new RegExp(`${texts.join("|")}|(${SPECIAL_TOKEN})|(${LABEL})|(${ROLE_WORD})|(${FENCE})`, "y");
    this.#starts = new RegExp(
      [SIGNS, LABELS, WORDS, "```|~~~", ...(reasoning ?? []).flat().map(escaped)].join("|"),
      "g",
    );
  }

  get all(): Marker[] {
    return [...this.#byText.values()].flat();
  }

  /** The first marker from `from` on. `inCode` says whether to look in fenced blocks, or in which. */
  next(
    text: string,
    from: number,
    inCode: boolean | ((start: number, end: number) => boolean) = false,
  ): Match | undefined {
    const pattern = this.#pattern;
    for (let at = from; ; ) {
      this.#starts.lastIndex = at;
      const start = this.#starts.exec(text)?.index;
      if (start === undefined) return undefined;
      pattern.lastIndex = start;
      const found = pattern.exec(text);
      at = found === null ? start + 1 : pattern.lastIndex;
      if (found === null) continue;
      if (found[4] !== undefined) {
        const end = inCode === true ? undefined : fenceEnd(text, found.index, at);
        if (end !== undefined && !(typeof inCode === "function" && inCode(start, end))) at = end;
        continue;
      }
      const match = isMentioned(text, found.index, at) ? undefined : this.#matchOf(text, found);
      if (match !== undefined) return match;
    }
  }

  #matchOf(text: string, found: RegExpExecArray): Match | undefined {
    const [written, start] = [found[0], found.index];
    const end = start + written.length;
    const listed = this.#byText.get(written);
    for (const marker of listed ?? []) {
      if (marker.rest === undefined) return { marker, start, end, name: undefined };
      marker.rest.lastIndex = end;
      const rest = marker.rest.exec(text);
      if (rest !== null) return { marker, start, end: marker.rest.lastIndex, name: rest[1] };
    }
    const kind = listed === undefined ? BY_GROUP.find((_, group) => found[group + 1]) : "ignored";
    if (kind === undefined || (listed !== undefined && !written.endsWith("|>"))) return undefined;
    return { marker: { kind, text: written, families: [] }, start, end, name: undefined };
  }

  #addBlocks(kind: Kind, blocks: readonly Block[], family: Family): void {
    for (const [open, close] of blocks) this.#add(kind, open, family, { close });
  }

  #addClosers(): void {
    for (const { kind, text, close, families } of this.all) {
      if (close === undefined || this.#byText.has(close)) continue;
      const opens = kind === "reasoning" ? text : undefined;
      this.#byText.set(close, [{ kind: "closer", text: close, opens, families }]);
    }
  }

  #add(kind: Kind, open: Opener, family: Family, more: Pick<Marker, "close" | "role"> = {}): void {
    const text = textOf(open);
    const rest = typeof open === "string" ? undefined : new RegExp(open[1], "y");
    const listed = this.#byText.get(text) ?? [];
    this.#byText.set(text, listed);
    const same = listed.find((marker) => marker.kind === kind && marker.rest?.source === rest?.source);
    if (same === undefined) listed.push({ kind, text, rest, ...more, families: family === COMMON ? [] : [family] });
    else if (same.families.length > 0) same.families.push(family);
  }
}

function textOf(open: Opener): string {
  return typeof open === "string" ? open : open[0];
}

const known = new Map<string, Markers>();

export function markersFor(reasoning?: ReasoningTags, ordinary?: readonly string[]): Markers {
  const key = reasoning === undefined && ordinary === undefined ? "" : JSON.stringify([reasoning, ordinary]);
  const markers = known.get(key) ?? new Markers(reasoning, ordinary);
  known.set(key, markers);
  return markers;
}

const ORDINARY_TAGS = new Set([
  ...Object.keys(INLINE.calls).flatMap((name) => [`<${name}>`, `</${name}>`]),
  ...[INLINE.results, ...FAMILIES.map(({ envelopes = [] }) => envelopes)].flat(2).map((open) => open && textOf(open)),
]);

/** Whether a marker is spelt as words or as an ordinary tag, so that removing it would change what the text says. */
export function isOrdinary({ text }: Marker): boolean {
  return ORDINARY_TAGS.has(text) || /^[\w#]/.test(text);
}

const INTERRUPTION = new RegExp(`${SIGNS}|\`\`\`|~~~|(?<=\\])[~!<]`, "y");
/** Each interruption has one of these. Finding a character is ten times as quick as searching for a pattern. */
const RARE = [..."<[`~!◁"];
const ANY_MARK = new RegExp(`${SIGNS}|${LABELS}|user\\n`);

/** False of most reasoning, in which nothing then needs to be searched for. */
export function mayInterruptReasoning(text: string): boolean {
  for (const character of RARE) {
    for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) {
      INTERRUPTION.lastIndex = at;
      if (INTERRUPTION.test(text)) return true;
    }
  }
  return false;
}

/** A call without a marker, or a family whose markers are words. */
const MARKED_START = /\s*(?:[{[]|Here is my |analysis|commentary|final|thought\n|call:|to=)/y;

/** False of most plain text, which then needs no reader. */
export function mayBeMarked(text: string): boolean {
  MARKED_START.lastIndex = 0;
  return ANY_MARK.test(text) || MARKED_START.test(text);
}
