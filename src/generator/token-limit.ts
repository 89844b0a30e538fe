// How many tokens a request may ask for.
import { EndpointFailure } from "../endpoint/failure.js";
import { tokensStated } from "../endpoint/overflow.js";
import type { Sampling } from "./payload.js";
import type { Prompt } from "./prompt.js";

const MOST_TOKENS = 65_536;
/** A tokenizer may add a few tokens of its own. Otherwise a prompt has no more tokens than bytes. */
const SPECIAL_TOKENS = 8;
/** Where the server does not count the prompt's tokens, room is left for them in so many parts of the context. */
const CONTEXT_PARTS = 16;

/**
 * The completions route stops at 16 tokens unless it is given a number: vLLM reads `null` as 16, and SGLang refuses it.
 * Both also refuse a number that does not fit beside the prompt, so the number is found from their refusals.
 */
export class TokenLimit {
  readonly #given: number | undefined;
  readonly #isNeeded: boolean;
  readonly #lowered = new WeakMap<Prompt, number>();
  #context: number | undefined;

  constructor({ endpoint, parameters }: Sampling) {
    this.#given = [parameters.max_tokens, parameters.max_completion_tokens].find((value) => typeof value === "number");
    this.#isNeeded = endpoint === "completions";
  }

  /** `undefined` for chat, where a server's default is the rest of the context. */
  for(prompt: Prompt): number | undefined {
    if (!this.#isNeeded) return undefined;
    return this.#given ?? Math.min(this.#lowered.get(prompt) ?? MOST_TOKENS, this.#firstGuess(prompt));
  }

  /** Whether the prompt, which failed with a limit of `asked`, now has a lower one to try. */
  lower(prompt: Prompt, asked: number | undefined, failure: EndpointFailure): boolean {
    if (asked === undefined || this.#given !== undefined || !isAboutLength(failure)) return false;
    const { context, prompt: used } = tokensStated(failure.message);
    this.#context ??= context;
    const stepDown = Math.max(asked - this.#part(), Math.floor(asked / 2));
    // Some servers refuse a request that fills the context exactly.
    const room = context === undefined || used === undefined ? asked : context - used - 1;
    const next = [room, this.#firstGuess(prompt)].find((limit) => limit < asked) ?? stepDown;
    if (next < 1) return false;
    this.#lowered.set(prompt, Math.min(next, this.#lowered.get(prompt) ?? next));
    return true;
  }

  /** The failure that stops the run, if the user's limit leaves no room for any prompt. */
  hopeless(failure: EndpointFailure): EndpointFailure | undefined {
    if (this.#given === undefined || !isAboutLength(failure)) return undefined;
    const { context = Number.POSITIVE_INFINITY } = tokensStated(failure.message);
    if (this.#given < context) return undefined;
    const advice = `--max-tokens ${this.#given} is too many for a model that takes ${context}; lower it, or leave it out`;
    return new EndpointFailure("fatal", `${advice}: ${failure.message}`);
  }

  #firstGuess({ prompt }: Prompt): number {
    if (this.#context === undefined) return MOST_TOKENS;
    return this.#context - Math.min(Buffer.byteLength(String(prompt)) + SPECIAL_TOKENS, this.#part());
  }

  #part(): number {
    return Math.ceil((this.#context ?? MOST_TOKENS * CONTEXT_PARTS) / CONTEXT_PARTS);
  }
}

/** One without a status is our own, about a completion's bytes. */
function isAboutLength({ kind, status, message }: EndpointFailure): boolean {
  return status !== undefined && (kind === "too_long" || (kind === "refused" && /max_\w*tokens/.test(message)));
}
