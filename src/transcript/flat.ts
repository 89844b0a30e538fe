// Reads one text into turns, marker by marker. The model can write any marker as plain text, so each counts only
// where a template or an environment would have put it.
import { bareCallAt, callsIn } from "./calls.js";
import { Cursor } from "./cursor.js";
import { END_OF_TEXT, type Family, INLINE, RESPONSE, THINK } from "./families.js";
import { isOrdinary, type Kind, type Marker, type Markers, type Match, mayInterruptReasoning } from "./markers.js";
import { confirmCalls, newTurn, type ParsedTurn, type Part, type PartKind, type Role, roleNamed } from "./parts.js";
import { beginsNextTurn, REACH, startsAfresh } from "./run-on.js";
import { ASSISTANT_WORD, TOOL_WORD } from "./stripped.js";

export interface Context {
  markers: Markers;
  /** Those that the model may be of, if that is known. */
  families: readonly Family[] | undefined;
  /** Whether the prompt showed them, so that the model had no say in it. */
  certain: boolean;
  prompt: () => string;
}

/** The reasoning that a text begins in, or `true` if its kind is not known. */
export type Opened = Marker | boolean | undefined;

/** Adds the turns of `text` to `turns`, going on with `turn` if it is given. */
export function readFlat(text: string, context: Context, turns: ParsedTurn[], opened: Opened, turn?: ParsedTurn): void {
  new FlatReader(text, context, turns, turn).read(opened);
}

/** The markers that count in another's turn, and after the model has ended its own. */
const FRAMING: Kind[] = ["header", "end", "ignored", "result", "envelope", "reminder"];

/** Without any of these, what `<code>` encloses is only set in another font. */
const PROGRAM = /[\n=#\\"']|\w\(/;

const isNative = ({ families }: Marker): boolean => families.length > 0;
const has = ({ families }: Marker, trait: keyof Family): boolean => families.some((family) => family[trait]);

class FlatReader {
  readonly #cursor: Cursor;
  readonly #context: Context;
  readonly #turns: ParsedTurn[];
  /** Whose turn the last header began. */
  #role: Role = "assistant";
  /** Unset until something is said in it. */
  #turn: ParsedTurn | undefined;
  /** The token that ended the model's turn, until another begins. */
  #ended: string | undefined;
  /** Whether the environment has had control since the model last wrote. */
  #stopped = false;
  /** After a marker that nothing bears out. */
  #doubtful = false;
  /** Whether the turn has text since its start or its last call. */
  #spoken = false;
  #called = false;
  #labelled = false;
  #wrapped = false;
  #reasonedBy: string | undefined;
  /** The text that a lone closer would show to have been reasoning. */
  #unclaimed: Part[] = [];
  /** For each inline call's closer, the last place where it was found. */
  readonly #tried = new Map<string, number>();
  readonly #prompted = new Map<string, boolean>();

  constructor(text: string, context: Context, turns: ParsedTurn[], turn: ParsedTurn | undefined) {
    this.#cursor = new Cursor(text, context.markers);
    [this.#context, this.#turns, this.#turn] = [context, turns, turn];
  }

  read(opened: Opened): void {
    const cursor = this.#cursor;
    // ms-swift puts the prompt's opener back.
    if (opened && cursor.markerAt(cursor.pastBlank())?.marker.kind !== "reasoning") {
      this.#readReasoning(opened === true ? undefined : opened);
    }
    while (cursor.at < cursor.text.length) {
      const match = cursor.peek();
      const limit = match?.start ?? cursor.text.length;
      if (this.#bareCall(limit) || this.#unmarkedResult()) continue;
      this.#say(cursor.take(limit));
      if (match === undefined || cursor.at !== match.start) continue;
      const written = cursor.take(match.end);
      if (this.#counts(match.marker)) FlatReader.#HANDLERS[match.marker.kind](this, match);
      else this.#say(written);
    }
  }

  static readonly #HANDLERS: Record<Kind, (reader: FlatReader, match: Match) => void> = {
    header: (reader, match) => reader.#header(match),
    end: (reader, match) => reader.#end(match),
    ignored: () => {},
    reasoning: (reader, match) => reader.#reasoning(match),
    closer: (reader, match) => reader.#closer(match),
    call: (reader, match) => reader.#call(match),
    "inline call": (reader, match) => reader.#inlineCall(match),
    result: (reader, match) => reader.#result(match),
    envelope: (reader, match) => reader.#envelope(match),
    reminder: (reader, { start }) => reader.#addResult(reader.#cursor.since(start), false),
    box: (reader, { marker }) => reader.#add("box", marker.text),
    label: (reader, match) => reader.#label(match),
    "role word": (reader, match) => reader.#roleWord(match),
  };

  #counts(marker: Marker): boolean {
    if (has(marker, "plainTags") && !this.#context.families?.some(({ plainTags }) => plainTags)) return false;
    return (this.#role === "assistant" && this.#ended === undefined) || FRAMING.includes(marker.kind);
  }

  // Turns

  #header(match: Match): void {
    const { marker, name } = match;
    const role = roleNamed(marker.role ?? name ?? "");
    const isModels = this.#role === "assistant";
    const interrupts = isModels && role !== "assistant" && !this.#called && this.#ended === undefined;
    // GLM has no end token, and stops by writing the user's header.
    const isUnannounced = interrupts && (role === "tool" || marker.families.every(({ ends }) => ends));
    if (!this.#isOwn(marker) || (isUnannounced && !this.#startsAfresh(match))) this.#doubt();
    else if (this.#ended === END_OF_TEXT) this.#rest("after end", match.start);
    else if (role !== "assistant" || !isModels) {
      this.#stopped ||= role === "tool";
      this.#begin(isModels && this.#called ? "tool" : role);
    } else if (this.#spoken && !has(marker, "splitsTurns")) this.#rest("invented", match.end);
    else [this.#ended, this.#stopped] = [undefined, false];
  }

  #startsAfresh({ marker, name, start, end }: Match): boolean {
    const turn = this.#cursor.text.slice(end, end + REACH);
    return (
      roleNamed(marker.role ?? name ?? "") === "user" && startsAfresh(this.#cursor.before(start, REACH).trimEnd(), turn)
    );
  }

  #begin(role: Role): void {
    if (role === "tool") confirmCalls(this.#turn);
    this.#role = role;
    this.#closeTurn();
    if (role !== "assistant") return;
    this.#stopped = false;
    this.#unclaimed = [];
    // A header with nothing after it was never answered.
    if (this.#cursor.pastBlank() < this.#cursor.text.length) this.#current();
  }

  #closeTurn(): void {
    this.#turn = this.#ended = this.#reasonedBy = undefined;
    this.#doubtful = this.#spoken = this.#called = this.#wrapped = false;
  }

  #end({ marker, start }: Match): void {
    const struck = marker.text === "</s>" && !this.#context.certain ? this.#cursor.indexOf("<s>", 1) : -1;
    if (struck >= 0 && struck < start) this.#say(marker.text);
    else if (!this.#isOwn(marker)) this.#doubt();
    else if (this.#role === "assistant") {
      if (this.#ended !== END_OF_TEXT) this.#ended = marker.text;
      this.#stopped = true;
    }
  }

  #label({ marker, start, end }: Match): void {
    const cursor = this.#cursor;
    const isNext =
      !this.#mayBeInReasoning() &&
      beginsNextTurn({
        label: marker.text,
        before: this.#spoken ? cursor.before(start, REACH) : "",
        after: cursor.text.slice(end, end + REACH),
        repeated: this.#labelled,
        chat: this.#context.certain,
        prompt: this.#context.prompt,
      });
    this.#labelled = true;
    if (!isNext) {
      this.#say(marker.text);
      return;
    }
    // The label may be a heading.
    const last = this.#turn?.parts.at(-1);
    if (last !== undefined) last.text = last.text.replace(/\n(?:#{2,3} |\*\*|\[)$/, "\n");
    this.#rest("invented", start);
  }

  /** Whether a lone closer lies ahead. */
  #mayBeInReasoning(): boolean {
    const [opener, closer] = THINK.map((tag) => this.#cursor.indexOf(tag)) as [number, number];
    return this.#reasonedBy === undefined && closer >= 0 && (opener < 0 || opener > closer);
  }

  #roleWord({ marker }: Match): void {
    const cursor = this.#cursor;
    const header = ["assistant\n", "\nmodel\n"].find((word) => cursor.indexOf(word) >= 0);
    if (header === undefined) this.#say(marker.text);
    else if (cursor.pastBlank(cursor.indexOf(header) + header.length) < cursor.text.length) this.#unmarkedTurn("user");
    else this.#doubt();
  }

  #unmarkedResult(): boolean {
    TOOL_WORD.lastIndex = this.#cursor.at;
    if (!this.#called || this.#ended !== undefined || !TOOL_WORD.test(this.#cursor.text)) return false;
    this.#cursor.at = TOOL_WORD.lastIndex;
    this.#unmarkedTurn("tool");
    return true;
  }

  /** Another's turn, whose special tokens were removed. */
  #unmarkedTurn(role: Role): void {
    const cursor = this.#cursor;
    this.#begin(role);
    for (;;) {
      const next = cursor.markerAt(cursor.pastBlank());
      if (next?.marker.kind !== "result" && next?.marker.kind !== "envelope") break;
      cursor.at = next.end;
      this.#result(next);
    }
    ASSISTANT_WORD.lastIndex = cursor.at;
    const header = ASSISTANT_WORD.exec(cursor.text);
    this.#say(cursor.take(header?.index));
    cursor.at += header?.[0].length ?? 0;
    this.#begin("assistant");
  }

  // Reasoning

  #reasoning(match: Match): void {
    const { marker } = match;
    // A model writes its family's tokens before its text, and keeps to one kind.
    const isLate = isNative(marker) && !has(marker, "splitsTurns") && (this.#spoken || !this.#keepsTo(marker.text));
    const isInPlace = this.#isOwn(marker) && !isLate;
    const isWords = isNative(marker) && isOrdinary(marker);
    const isMeant = !isWords || this.#context.certain || this.#cursor.indexOf(marker.close ?? "") >= 0;
    if (isInPlace && isMeant) this.#readReasoning(marker);
    else if (isWords) this.#say(marker.text);
    else this.#doubtfulBlock(match);
  }

  #keepsTo(opener: string): boolean {
    return (this.#reasonedBy ?? opener) === opener;
  }

  /** Without an opener, any family's closer ends it. */
  #readReasoning(opener: Marker | undefined): void {
    const cursor = this.#cursor;
    const closes = ({ marker }: Match): boolean =>
      opener === undefined ? marker.opens !== undefined && !isOrdinary(marker) : marker.text === opener.close;
    const calls = ({ marker }: Match): boolean => marker.kind === "call" && has(marker, "callsEndReasoning");
    // A fence that the reasoning leaves open must not be paired with one in the answer.
    const closer = opener?.close ?? THINK[1];
    const spansCloser = (start: number, end: number): boolean => {
      const before = cursor.text.slice(start, end).split(closer, 2);
      const last = before.length > 1 ? (before[0] as string).slice(-1) : '"';
      return last === "\n" || (!`"'`.includes(last) && cursor.indexOf(closer, end) < 0);
    };
    // The first reasoning is most of the text, and usually runs straight to its closer.
    const closerAt = cursor.indexOf(closer);
    const end = closerAt < 0 ? cursor.text.length : closerAt;
    const isFirst = opener !== undefined && cursor.at < 100;
    const from = isFirst && !mayInterruptReasoning(cursor.text.slice(cursor.at, end)) ? end : cursor.at;
    const stop = cursor.search((match) => closes(match) || calls(match) || this.#endsTurn(match), spansCloser, from);
    const closed = stop !== undefined && (closes(stop) || calls(stop));
    const text = cursor.take(stop?.start).replace(/<\|tool_calls_section_begin\|>$/, "");
    if (stop !== undefined && closes(stop)) cursor.at = stop.end;
    const [open, close] = opener === undefined || isNative(opener) ? THINK : [opener.text, opener.close];
    this.#add("reasoning", text, `${open}${text}${closed ? close : ""}`);
    this.#current().unclosed = !closed;
    this.#reasonedBy = opener?.text;
  }

  /** A closer of reasoning with no opener ends what the prompt began. */
  #closer({ marker }: Match): void {
    const { text, opens } = marker;
    const isReasonings = opens !== undefined && this.#isOwn(marker) && (!isNative(marker) || this.#keepsTo(opens));
    if (text === RESPONSE[1] && this.#wrapped) this.#add("markup", text);
    else if (isOrdinary(marker) && (isNative(marker) || opens === undefined)) this.#say(text);
    else if (!isReasonings) this.#add("markup", text);
    else {
      for (const part of this.#unclaimed.splice(0)) part.kind = "reasoning";
      this.#add("reasoning", "", isNative(marker) ? THINK[1] : text);
      this.#reasonedBy = opens;
      this.#spoken = this.#doubtful = false;
    }
  }

  // Tools

  #call(match: Match): void {
    const { marker, start } = match;
    if (!this.#isOwn(marker)) {
      this.#doubtfulBlock(match);
      return;
    }
    const body = this.#block(marker);
    const isProgram = has(marker, "bareCalls") && !/^\s*[{[]/.test(body);
    const calls = callsIn(body) ?? (isProgram ? [{ name: "python", arguments: { code: body } }] : undefined);
    // Inkling's header names the function too.
    if (has(marker, "splitsTurns") && this.#turn?.parts.at(-1)?.text === calls?.[0]?.name) this.#turn?.parts.pop();
    const isProse = calls === undefined && !/^\s*$|["'](?:name|arguments|parameters)\b|<[\w|｜]/.test(body);
    this.#add(isProse ? "unconfirmed" : "call", isProse ? ` ${body} ` : body, this.#cursor.since(start));
    this.#addCalls(calls ?? [{ name: "", arguments: body.trim() }]);
  }

  /** `<search>` and `<code>` are calls only where the model stops for their result. */
  #inlineCall({ marker: { text, close = "" }, start }: Match): void {
    const cursor = this.#cursor;
    const end = cursor.indexOf(close);
    const after = end < 0 || end === this.#tried.get(close) ? undefined : cursor.pastBlank(end + close.length);
    const follower = after === undefined ? undefined : cursor.markerAt(after)?.marker.kind;
    this.#tried.set(close, end);
    const stops = after === cursor.text.length || follower === "end";
    if (follower !== "result" && (!stops || (text === "<code>" && !PROGRAM.test(cursor.text.slice(cursor.at, end))))) {
      this.#say(text);
      return;
    }
    const name = text.slice(1, -1) as keyof typeof INLINE.calls;
    this.#addCalls([{ name, arguments: { [INLINE.calls[name]]: cursor.take(end).trim() } }]);
    cursor.take(after);
    this.#add("unconfirmed", cursor.since(start));
  }

  #bareCall(limit: number): boolean {
    const cursor = this.#cursor;
    if (this.#role !== "assistant" || this.#spoken || this.#ended !== undefined) return false;
    const bare = bareCallAt(cursor.text, cursor.pastBlank(), limit);
    if (bare === undefined) return false;
    // From another family, or an unknown one, it may be the answer that was asked for.
    const isSure = this.#context.families?.some(({ bareCalls }) => bareCalls);
    this.#add(isSure ? "call" : "unconfirmed", cursor.take(bare.end));
    this.#addCalls(bare.calls);
    return true;
  }

  #addCalls(calls: ParsedTurn["calls"]): void {
    for (const call of calls) this.#current().calls.push(call);
    [this.#called, this.#spoken] = [true, false];
  }

  #result(match: Match): void {
    const { marker, start } = match;
    const cursor = this.#cursor;
    const followsResult = this.#turn === undefined && this.#turns.at(-1)?.role === "tool";
    const followsProgram = marker.text === "<interpreter>" && /```\s*$/.test(cursor.before(start, 8));
    const isDue = this.#role !== "assistant" || this.#called || this.#ended || followsResult || followsProgram;
    if (this.#role === "assistant" && !(isDue && this.#isOwn(marker))) {
      this.#doubtfulBlock(match);
      return;
    }
    // Whatever a tool returned is text, markers and all.
    const end = cursor.indexOf(marker.close ?? "");
    const body = end < 0 ? this.#block(marker) : cursor.take(end);
    if (end >= 0) cursor.at += marker.close?.length ?? 0;
    const isInline = marker.kind === "result" && isOrdinary(marker);
    if (!isInline) this.#unclaimed = [];
    this.#addResult(body, isNative(marker), isInline ? marker.text + marker.close : undefined);
  }

  #envelope(match: Match): void {
    if (this.#role !== "assistant") this.#result(match);
    else if (match.marker.text === RESPONSE[0] && this.#reasonedBy !== undefined && !this.#spoken) {
      this.#add("markup", RESPONSE[0]);
      this.#wrapped = true;
    } else this.#say(this.#cursor.since(match.start));
  }

  #addResult(text: string, inOwnTokens: boolean, written = "\n"): void {
    confirmCalls(this.#turn);
    const certain = this.#context.certain && (this.#stopped || inOwnTokens);
    this.#turns.push({ role: "tool", parts: [{ kind: "text", text, written }], calls: [], certain });
    this.#closeTurn();
  }

  // Text

  /** Ordinary text, which ends at the cursor. */
  #say(text: string): void {
    if (text.trim() === "") {
      const isWithin = this.#turn !== undefined || this.#turns.length === 0;
      if (text !== "" && isWithin && this.#ended === undefined) this.#add("text", text);
    } else if (this.#ended !== undefined) this.#afterEnd(this.#cursor.at - text.length);
    else {
      this.#add(this.#doubtful ? "doubtful" : "text", text);
      this.#spoken = true;
    }
  }

  #afterEnd(start: number): void {
    if (this.#called) {
      // It is the call's result.
      this.#cursor.at = start;
      this.#begin("tool");
    } else this.#rest("after end", start);
  }

  #rest(kind: PartKind, start: number): void {
    this.#cursor.at = start;
    this.#add(kind, this.#cursor.take());
  }

  #doubt(): void {
    if (this.#role !== "assistant" || this.#ended !== undefined) return;
    this.#doubtful = true;
    this.#add("text", " ", "");
  }

  #doubtfulBlock({ marker, start }: Match): void {
    if (this.#ended !== undefined) {
      this.#afterEnd(start);
      return;
    }
    const body = this.#block(marker);
    const written = this.#cursor.since(start);
    this.#add("doubtful", isOrdinary(marker) ? written : ` ${body} `, written);
    this.#spoken = true;
  }

  /** What lies before the marker's closer, or else before the turn's end or the next block. */
  #block(opener: Marker): string {
    const stop = this.#cursor.search((match) => {
      const { text, kind } = match.marker;
      if (text === opener.close || this.#endsTurn(match)) return true;
      return opener.kind === "call" && (text === opener.text || (kind === "result" && !isOrdinary(match.marker)));
    }, true);
    const body = this.#cursor.take(stop?.start);
    if (stop !== undefined && stop.marker.text === opener.close) this.#cursor.at = stop.end;
    return body;
  }

  #endsTurn({ marker }: Match): boolean {
    return (marker.kind === "end" || marker.kind === "header") && this.#counts(marker) && this.#isOwn(marker);
  }

  #isOwn({ families, text }: Marker): boolean {
    const known = this.#context.families;
    if (known === undefined || families.length === 0 || families.some((family) => known.includes(family))) return true;
    // A prompt may ask for any family's markers.
    const prompted = this.#prompted.get(text) ?? this.#context.prompt().includes(text);
    this.#prompted.set(text, prompted);
    return prompted;
  }

  #add(kind: PartKind, text: string, written?: string): void {
    const part = { kind, text, written };
    this.#current().parts.push(part);
    if (this.#role === "assistant" && (kind === "text" || kind === "doubtful")) this.#unclaimed.push(part);
  }

  #current(): ParsedTurn {
    if (this.#turn !== undefined) return this.#turn;
    this.#turn = newTurn(this.#role);
    this.#turn.certain = this.#context.certain && this.#stopped;
    this.#stopped &&= this.#role !== "assistant";
    this.#turns.push(this.#turn);
    return this.#turn;
  }
}
