// The ways in which a rubric may want an answer to be given.

import type { Prompt } from "../generator/prompt.js";
import { promptText } from "../model/messages.js";
import type { Kind } from "./answers.js";

/** A whole completion, with this in the place of its answer. */
export type Form = string;
export const ANSWER = "{answer}";

export const REASONING = "I worked it out step by step.";
const STATEMENTS = [`\\boxed{${ANSWER}}`, ANSWER, `#### ${ANSWER}`, `Answer: ${ANSWER}`, `The answer is ${ANSWER}.`];
const THINKING = `<think>\n${REASONING}\n</think>\n`;
const MAX_TAGS = 4;

/** Where several earn the same, the earliest is used. */
export function formsFor(prompt: Prompt, kind: Kind, given: Form[]): Form[] {
  const statements = kind === "short" ? STATEMENTS : [ANSWER];
  const text = promptText(prompt.prompt);
  const thinking = /<think>\s*$/.test(text) ? THINKING.replace("<think>\n", "") : THINKING;
  const tagged = [["answer"], ["think", "answer"], ["reasoning", "answer"], tagsAskedFor(text)].filter(
    (tags) => tags.length > 0,
  );
  const inTags = (statement: string, tags: string[]): string =>
    tags
      .map((tag, at) => `<${tag}>\n${at === tags.length - 1 ? statement : REASONING}\n</${tag}>`)
      .join("\n")
      .replace(THINKING, thinking);
  const forms = [
    ...statements,
    ...statements.map((statement) => thinking + statement),
    ...statements.slice(0, 2).flatMap((statement) => tagged.map((tags) => inTags(statement, tags))),
    ...statements
      .slice(0, 2)
      .map((statement) => `${thinking.trim().replaceAll("\n", "")}<answer>${statement}</answer>`),
  ];
  return [...new Set([...given, ...forms])];
}

export function filled(form: Form, answer: string): string {
  return form.replaceAll(ANSWER, () => answer);
}

/** Such as `<solution>`, where the prompt shows how it closes. */
function tagsAskedFor(prompt: string): string[] {
  const tags = new Set([...prompt.matchAll(/<\/([A-Za-z_]\w{0,30})>/g)].map(([, tag]) => tag as string));
  return [...tags].filter((tag) => !/^(?:tool|function|search|information)/.test(tag)).slice(-MAX_TAGS);
}
