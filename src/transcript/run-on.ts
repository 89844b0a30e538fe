// Recognises, by their wording, text that goes on after an answer: a made-up next turn, and further working.

/** An answer that is marked or announced. */
const ANSWERED =
  /\\boxed\b|<\/answer>|<\/guess>|####[ \t]*\S{0,3}\d\S{0,20}(?<![.)])(?: \w{1,20})?[ \t]*(?:\n|$)|\banswer is:?[\s*]{0,4}[^\s*.?,]|答案[是为：:]/i;
const ANSWER_LINE = /(?:^|\n)[ *]*(?:A|(?:Final )?Answer):.*\S\s*$/i;
/** How far from an answer the words that go on from it may stand. */
export const REACH = 400;

const SPEAKER = /^(?:Human|User)\W+$/i;
/** Goes on with the same answer, as "Problem: I forgot a term" does. */
const SAME_ANSWER =
  /^\W*(?:or|maybe|perhaps|alternatively|actually|wait|I (?:forgot|mis|made)|it (?:may|might|could))\b/i;
const ASKS =
  /^[^\n]*\?|^\W*(?:find|compute|calculate|solve|evaluate|simplify|write|what|how|let|if|given)\b|\n\W{0,4}(?:A|Answer|Solution|Response|Assistant)[\d \]*]{0,6}:/i;

interface Labelled {
  label: string;
  before: string;
  after: string;
  /** Whether the completion has used such a label already, as a dialogue or a list of questions does. */
  repeated: boolean;
  /** Whether the prompt is in a chat template, under which a model seldom goes on to another exercise. */
  chat: boolean;
  prompt: () => string;
}

/** Whether a label such as `Question:` begins a turn that a base model made up after its answer. */
export function beginsNextTurn({ label, before, after, repeated, chat, prompt }: Labelled): boolean {
  if (before.trim() === "" || SAME_ANSWER.test(after)) return false;
  // Numbers also mark the parts of one problem, which the prompt or the reply has then begun to count.
  if (/\d/.test(label) && (repeated || prompt().includes(label.replace(/\W+$/, "")))) return false;
  const isSpeaker = SPEAKER.test(label);
  const hasAnswered = ANSWERED.test(before);
  if (!hasAnswered && repeated) return false;
  // The question may have been cut off before it asked anything.
  const asks = isSpeaker || ASKS.test(after) || (!chat && !/\\boxed|answer|```|\n/i.test(after));
  const question = after.trim().split("\n")[0] ?? "";
  if (!asks || (!hasAnswered && prompt().includes(question))) return false;
  const hasExamples = (): boolean => prompt().split(label, 3).length > 2;
  return (
    hasAnswered ||
    label === "Human:" ||
    ANSWER_LINE.test(before) ||
    (isSpeaker && /```\s*$/.test(before)) ||
    hasExamples()
  );
}

const REFERS_BACK =
  /^\W*(?:no|yes|now|next|and|also|but|ok(?:ay)?|thanks?|good|great|that|correct)\b|\b(?:again|wrong|incorrect|(?:not|is|n't) (?:correct|right)|sure|(?:re)?check|verify|retry|mistake|error|invalid|failed|feedback|previous|instead|reconsider|your (?:answer|response|solution|guess|code))\b/i;

/**
 * Whether a user's turn in flat text poses a new problem after an answer. An environment replies to what the model
 * said, whereas a model that fails to stop starts afresh.
 */
export function startsAfresh(before: string, turn: string): boolean {
  const hasAnswered = ANSWERED.test(before) || ANSWER_LINE.test(before) || /\d\W{0,4}$/.test(before);
  return (
    hasAnswered && !before.endsWith("</guess>") && !REFERS_BACK.test(turn.slice(0, 200)) && !SAME_ANSWER.test(turn)
  );
}

const ANSWERS = new RegExp(`${ANSWERED.source}|\\n\`\`\`(?=\\s)|\\banswer:`, "gi");
const RETHINKING = /\b(?:wait|hmm|alternatively|let(?: me(?! know)|'s| us)|I(?:'ll| will| need| should))\b|等等|让我/i;
const WORKING =
  /\b(?:but|however|though|actually|maybe|perhaps|might|could|should|check\w*|verify|confirm|re(?:do|consider|check|compute|calculate)|again|another)\b|不过|但是|再[检验算]/i;
const UNFINISHED = /[\p{L},:;，(=+*/-]$/u;
/** No sentence ends so. */
const DANGLING =
  /(?:[,:;，(=+/-]|\b(?:an?|the|of|to|by|in|on|at|for|from|with|as|and|or|but|if|that|which|when|is|are|was|be|been|has|have|may|might|can|could|would|should|will|we|I|me|also|not))$/;

/** Whether the text goes on working after its last answer, and then breaks off. `cutOff` is unset if nobody said. */
export function isDraft(text: string, cutOff: boolean | undefined): boolean {
  const ending = text.slice(-12);
  if (!(cutOff ?? UNFINISHED.test(ending))) return false;
  let end = -1;
  for (const answer of text.matchAll(ANSWERS)) end = answer.index + answer[0].length;
  const rest = end < 0 ? "" : text.slice(end, end + REACH);
  return RETHINKING.test(rest) || (WORKING.test(rest) && (cutOff ?? DANGLING.test(ending)));
}
