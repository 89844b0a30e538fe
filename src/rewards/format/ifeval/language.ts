// eld names the language, as it is far better than franc on a few words. franc knows the five that eld lacks.
import type { eld } from "eld/small";

/** The languages that IFEval's own detector knows, each as its code there and franc's. */
const PAIRS = `af:afr ar:arb bg:bul bn:ben ca:cat cs:ces da:dan de:deu el:ell en:eng es:spa et:ekk fa:pes fi:fin fr:fra
  gu:guj he:heb hi:hin hr:hrv hu:hun id:ind it:ita ja:jpn kn:kan ko:kor lt:lit lv:lvs mk:mkd ml:mal mr:mar ne:npi nl:nld
  no:nob pa:pan pl:pol pt:por ro:ron ru:rus sk:slk sl:slv so:som sq:als sv:swe sw:swh ta:tam te:tel th:tha tl:tgl tr:tur
  uk:ukr ur:urd vi:vie zh:cmn zh-cn:cmn zh-tw:cmn`;
const LANGUAGES = new Map(PAIRS.split(/\s+/).map((pair) => pair.split(":") as [string, string]));
export const LANGUAGE_CODES = [...LANGUAGES.keys()] as [string, ...string[]];

/** Where eld's code is not IFEval's. Its Malay covers Indonesian. */
const ELD_CODES: Record<string, string> = { id: "ms", "zh-cn": "zh", "zh-tw": "zh" };
const ONLY_IN_FRANC = new Set(["afr", "mkd", "npi", "som", "swh"]);
const FRANC_OPTIONS = { only: [...LANGUAGES.values()], minLength: 1 };
/** From this length franc is trusted to say that eld has taken one of those five for a neighbour. */
const FRANC_LENGTH = 200;

/** A few words may belong to several languages, so up to this many, a score near the best is enough. */
const FEW_WORDS = 5;
const NEAR_BEST = 0.93;
/** Random Latin letters seldom score this much. Chinese and Korean may score less, but their script tells them. */
const LEAST_SCORE = 0.4;
/** English that so many languages have borrowed that eld gives it to others. */
const GREETING = /^[\s\p{P}]{0,9}(?:(?:ok|okay|hello|hi|hey|bye|yeah|yep|nope)\b[\s\p{P}]{0,9}){1,3}$/iu;

let detectors: Promise<[typeof import("eld/small"), typeof import("franc")]> | undefined;

/** A test of whether a text is in a language. The detectors load when one is first asked for. */
export async function inLanguage(code: string): Promise<(text: string) => boolean> {
  detectors ??= Promise.all([import("eld/small"), import("franc")]);
  const [{ eld }, { franc }] = await detectors;
  const francCode = LANGUAGES.get(code) ?? code;
  const byFranc = (text: string): string => franc(piecesOf(text).join(" "), FRANC_OPTIONS);
  if (ONLY_IN_FRANC.has(francCode)) return (text) => byFranc(text) === francCode;
  return (text) => {
    if (code === "en" && GREETING.test(text)) return true;
    return (
      leads(ELD_CODES[code] ?? code, text, eld) && (text.length < FRANC_LENGTH || !ONLY_IN_FRANC.has(byFranc(text)))
    );
  };
}

function leads(code: string, text: string, detector: typeof eld): boolean {
  const pieces = piecesOf(text);
  const totals = new Map<string, number>();
  let highest = 0;
  for (const piece of pieces) {
    const scores = detector.detect(piece).getScores();
    const letters = piece.match(/[\p{L}\p{M}]/gu)?.length ?? 0;
    highest = Math.max(highest, scores[code] ?? 0);
    for (const [language, score] of Object.entries(scores)) {
      totals.set(language, (totals.get(language) ?? 0) + score * letters);
    }
  }
  const total = totals.get(code) ?? 0;
  const sample = pieces.join(" ").trim();
  const isLatin = !/[^\P{L}\p{sc=Latin}]/u.test(sample);
  if (isLatin && (highest < LEAST_SCORE || !/\p{L}{2}/u.test(sample))) return false;
  const share = sample.split(/\s+/).length <= FEW_WORDS ? NEAR_BEST : 1;
  return total > 0 && total >= share * Math.max(...totals.values());
}

const PIECES = 8;
const PIECE_LENGTH = 250;

/** Both detectors read only the start of a text, which would let the rest be in any language. */
function piecesOf(text: string): string[] {
  const count = Math.min(Math.ceil(text.length / PIECE_LENGTH), PIECES);
  const gap = text.length / count;
  const length = Math.min(gap, PIECE_LENGTH);
  return Array.from({ length: count }, (_, index) => text.slice(index * gap, index * gap + length));
}
