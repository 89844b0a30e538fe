// Recognises, by their wording, text that goes on after an answer: a made-up next turn, and further working.

/** An answer that is marked or announced. */
const ANSWER = String.raw`\\boxed\b|<\/answer>|<\/guess>|####[ \t]*\S{0,3}\d|\banswer is\b|\bfinal answer\b|答案[是为：:]`;
const ANSWERED = new RegExp(`${ANSWER}|\`\`\`\\s*$`, "i");
const ANSWER_LINE = /(?:^|\n)[ *]*(?:A|Answer):.*\S\s*$/;
/** How far from an answer the words that go on from it may stand. */
export const REACH = 400;
const HEDGE = /^\W*(?:or|maybe|perhaps|alternatively|actually|wait)\b/i;

interface Labelled {
  label: string;
  before: string;
  after: string;
  /** Whether the completion has used such a label already, as a dialogue or a list of questions does. */
  repeated: boolean;
  prompt: () => string;
}

/** Whether a label such as `Question:` begins a turn that a base model made up after its answer. */
export function beginsNextTurn({ label, before, after, repeated, prompt }: Labelled): boolean {
  if (before.trim() === "" || HEDGE.test(after)) return false;
  if (ANSWERED.test(before)) return true;
  if (repeated) return false;
  const hasExamples = (): boolean => prompt().split(label, 3).length > 2;
  return label === "Human:" || ANSWER_LINE.test(before) || hasExamples();
}

const REFERS_BACK =
  /^\W*(?:no|yes|now|next|and|also|but|ok(?:ay)?|thanks?|good|great|that)\b|\b(?:again|wrong|(?:in)?correct|sure|(?:re)?check|verify|retry|mistake|error|invalid|failed|feedback|previous|instead|reconsider|your (?:answer|response|solution|guess|code))\b/i;

/**
 * Whether a user's turn in flat text poses a new problem after an answer. An environment replies to what the model
 * said, whereas a model that fails to stop starts afresh.
 */
export function startsAfresh(before: string, turn: string): boolean {
  const hasAnswered = ANSWERED.test(before) || ANSWER_LINE.test(before) || /\d\W{0,4}$/.test(before);
  return hasAnswered && !before.endsWith("</guess>") && !REFERS_BACK.test(turn.slice(0, 200));
}

const ANSWERS = new RegExp(`${ANSWER}|\\n\`\`\`(?=\\s)|\\banswer:`, "gi");
const WORKING =
  /\b(?:wait|hmm|but|however|though|alternatively|actually|maybe|perhaps|might|could|should|let(?: me(?! know)|'s| us)|I(?:'ll| will| need)|check\w*|verify|confirm|re(?:do|consider|check|compute|calculate)|again|another)\b|等等|不过|但是|让我|再[检验算]/i;
const FINISHED = /(?:[.!?。！？)\]}>*$`"”']|\p{Extended_Pictographic}\ufe0f?)$/u;

/** Whether the text goes on working after its last answer, and then breaks off. `cutOff` is unset if nobody said. */
export function isDraft(text: string, cutOff: boolean | undefined): boolean {
  if (!(cutOff ?? !FINISHED.test(text.slice(-4)))) return false;
  let end = -1;
  for (const answer of text.matchAll(ANSWERS)) end = answer.index + answer[0].length;
  return end >= 0 && WORKING.test(text.slice(end, end + REACH));
}
