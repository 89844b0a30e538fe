// The views of a completion's turns that rewards need.

import type { Transcript, Turn } from "../model/rollout.js";
import { sumOf } from "../util/lists.js";
import { type ParsedTurn, type PartKind, SPOKEN, textOf } from "./parts.js";
import { isDraft } from "./run-on.js";

/** What the model said in one turn of its reply. */
interface Statement {
  text: string;
  /** The same with any text that it wrapped in markers which nothing bears out. An answer must hold in both. */
  unwrapped: string | undefined;
  /** False if it was cut off or leads on to a call, so that its last sentence is no conclusion. */
  concluded: boolean;
}

export interface SetAside {
  why: string;
  text: string;
}

const STATED: PartKind[] = ["text", "box"];
const UNWRAPPED: PartKind[] = [...SPOKEN, "box"];
const SHOWN: PartKind[] = [...SPOKEN, "invented"];
const WHY: Partial<Record<PartKind, string>> = {
  reasoning: "reasoning",
  call: "a tool call",
  unconfirmed: "a tool call without a result",
  doubtful: "wrapped in markers that nothing bears out",
  invented: "a next turn that the model made up",
  "after end": "after the end token",
};

export class ParsedTranscript {
  readonly cutOff: boolean;
  /** Whether the last turn's reasoning never closes. */
  readonly unclosed: boolean;
  readonly #turns: ParsedTurn[];
  /** The turns that make up the reply are `#from` up to `#to`. Those from `#real` on were made up. */
  readonly #from: number;
  readonly #to: number;
  readonly #real: number;
  readonly #saidCutOff: boolean | undefined;
  readonly #untold: boolean;

  /** `cutOff` is unset if the record does not say. `untold` is whether the prompt may have opened reasoning unseen. */
  constructor(turns: ParsedTurn[], cutOff: boolean | undefined, untold: boolean) {
    let real = 0;
    while (real < turns.length && !turns[real]?.invented) real++;
    let to = real;
    while (to > 1 && turns[to - 1]?.role !== "assistant") to--;
    const last = turns[to - 1] as ParsedTurn;
    this.unclosed = last.unclosed === true;
    // What was cut off may be a turn that the model made up, long after its answer.
    const final = last.parts[last.parts.length - 1]?.kind;
    const ranOn = real < turns.length || final === "invented" || final === "after end";
    this.#saidCutOff = ranOn ? false : cutOff;
    this.cutOff = this.unclosed || cutOff === true;
    let from = to - 1;
    if (this.unclosed || (this.#saidCutOff && to < real)) from = to;
    else if (!this.#saidCutOff) while (from > 0 && turns[from - 1]?.role !== "user") from--;
    this.#turns = turns;
    this.#from = from;
    this.#to = to;
    this.#real = real;
    this.#untold = untold;
  }

  get reply(): string {
    return this.spoken.join("\n\n");
  }

  /** The reply, turn by turn. */
  get spoken(): string[] {
    return this.#texts(SPOKEN);
  }

  /** The reply with any next turn that the model made up in plain words, as a person would be shown it. */
  get shown(): string {
    return this.#texts(SHOWN).join("\n\n");
  }

  get turns(): Turn[] {
    return this.#turns.map(publicTurn);
  }

  /** The turns up to the end of the reply, and the results that follow it. */
  get realTurns(): Turn[] {
    return this.#turns.slice(0, this.#real).map(publicTurn);
  }

  /** Where to look for an answer, latest first. */
  statements(): Statement[] {
    const statements: Statement[] = [];
    for (let at = this.#to - 1; at >= this.#from; at--) {
      const turn = this.#turns[at] as ParsedTurn;
      if (turn.role !== "assistant") continue;
      const isDoubtful = turn.parts.some(({ kind }) => kind === "doubtful" || kind === "unconfirmed");
      statements.push({
        text: textOf(turn, STATED),
        unwrapped: isDoubtful ? textOf(turn, UNWRAPPED) : undefined,
        concluded: !this.#saidCutOff && turn.calls.length === 0 && at === this.#to - 1,
      });
    }
    return statements;
  }

  /** Whether the last statement reads as reasoning that a prompt opened unseen, and that never closed. */
  isDraft(statement: string): boolean {
    const last = this.#turns[this.#to - 1] as ParsedTurn;
    const isUnmarked = this.#untold && last.calls.length === 0 && last.parts.every(({ kind }) => kind !== "reasoning");
    return isUnmarked && isDraft(statement, this.#saidCutOff);
  }

  /** The last turn with its tags. Any family's reasoning has `<think>` tags, whoever opened it. */
  lastWritten({ reasoning }: { reasoning: boolean }): string {
    const turn = this.#turns[this.#to - 1] as ParsedTurn;
    const text = writtenOf(turn, reasoning).trimEnd();
    return this.#to > 1 || (!reasoning && turn.parts.some(({ kind }) => kind === "reasoning"))
      ? text.trimStart()
      : text;
  }

  /** The same for every turn of the reply. Of a tool's result, only inline tags remain. */
  get written(): string {
    const turns = this.#turns.slice(Math.min(this.#from, this.#to - 1), this.#to);
    return turns
      .map((turn) => writtenOf(turn, true))
      .join("")
      .trimEnd();
  }

  /** All that the model may have written, so that it cannot hide any of it behind markers. */
  get authored(): string {
    const own = this.#turns.filter(({ role, certain }) => role === "assistant" || !certain);
    const parts = own.flatMap((turn) => turn.parts);
    return parts.map(({ kind, text, written = "" }) => (kind === "text" ? text : ` ${text || written} `)).join("");
  }

  /** How many characters the model's turns have. */
  get length(): number {
    const own = this.#turns.filter(({ role }) => role === "assistant");
    return sumOf(own, ({ parts }) => sumOf(parts, ({ text }) => text.length));
  }

  /** What is never the answer, in order. */
  setAside(): SetAside[] {
    return this.#turns.flatMap((turn, at) =>
      turn.parts.flatMap(({ kind, text }) => {
        const why = this.#whyAside(turn, at, kind);
        return why === undefined || text.trim() === "" ? [] : { why, text: text.trim() };
      }),
    );
  }

  /** As plug-ins get it. */
  toJSON(): Transcript {
    return { turns: this.turns, reply: this.reply, cut_off: this.cutOff };
  }

  #whyAside({ role, unclosed }: ParsedTurn, at: number, kind: PartKind): string | undefined {
    if (at >= this.#real) return WHY.invented;
    if (role !== "assistant") return role === "tool" ? "a tool's result" : `the ${role}'s turn`;
    if (kind === "reasoning" && unclosed) return "reasoning that never closes";
    if (kind !== "text" || at >= this.#from) return WHY[kind];
    return this.cutOff ? "before the turn that was cut off" : "before the last user message";
  }

  #texts(kinds: readonly PartKind[]): string[] {
    const own = this.#turns.slice(this.#from, this.#to).filter(({ role }) => role === "assistant");
    return own.map((turn) => textOf(turn, kinds)).filter(Boolean);
  }
}

function publicTurn(turn: ParsedTurn): Turn {
  return {
    role: turn.role,
    reasoning: textOf(turn, ["reasoning"]),
    text: textOf(turn, SPOKEN),
    tool_calls: turn.calls,
  };
}

function writtenOf({ parts }: ParsedTurn, reasoning: boolean): string {
  const kept = parts.filter(
    ({ kind }) => kind !== "after end" && kind !== "box" && (reasoning || kind !== "reasoning"),
  );
  return kept.map(({ text, written = text }) => written).join("");
}
