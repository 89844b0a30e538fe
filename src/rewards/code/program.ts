// Which of a reply's blocks is the program, and in which language.

import { cpp } from "./cpp.js";
import type { Fenced } from "./fences.js";
import type { Language, Program } from "./language.js";
import { python } from "./python.js";
import type { Tests } from "./tests.js";
export const LANGUAGES = { python, cpp } satisfies Record<string, Language>;

/** The last that looks like a solution, else the last. Blocks that name no language are often samples of output. */
export function programIn(
  blocks: Fenced[],
  languages: Language[],
  tests: Tests,
  prompt: string,
): [Language, Program] | undefined {
  const filled = blocks.filter(({ code }) => code.trim() !== "");
  const named = filled.filter((block) => languages.some(({ fences }) => fences.includes(block.language)));
  const candidates = languages.flatMap((language) => {
    const own =
      named.length > 0
        ? named.filter((block) => language.fences.includes(block.language))
        : filled.filter((block) => block.language === "" && language.recognises(block.code));
    if (own.length === 0) return [];
    const program = language.programIn(
      own.map(({ code }) => code),
      tests,
      prompt,
    );
    const place = filled.indexOf(own[program.block] as Fenced);
    return { language, program, rank: place + (program.isSolution ? filled.length : 0) };
  });
  const [best] = candidates.sort((a, b) => b.rank - a.rank);
  return best && [best.language, best.program];
}
