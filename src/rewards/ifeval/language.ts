/** The languages that IFEval's own detector knows, each as its code there and franc's. */
const PAIRS = `af:afr ar:arb bg:bul bn:ben ca:cat cs:ces da:dan de:deu el:ell en:eng es:spa et:ekk fa:pes fi:fin fr:fra
  gu:guj he:heb hi:hin hr:hrv hu:hun id:ind it:ita ja:jpn kn:kan ko:kor lt:lit lv:lvs mk:mkd ml:mal mr:mar ne:npi nl:nld
  no:nob pa:pan pl:pol pt:por ro:ron ru:rus sk:slk sl:slv so:som sq:als sv:swe sw:swh ta:tam te:tel th:tha tl:tgl tr:tur
  uk:ukr ur:urd vi:vie zh:cmn zh-cn:cmn zh-tw:cmn`;
const LANGUAGES = new Map(PAIRS.split(/\s+/).map((pair) => pair.split(":") as [string, string]));
export const LANGUAGE_CODES = [...LANGUAGES.keys()] as [string, ...string[]];

const DETECTION = { only: [...LANGUAGES.values()], minLength: 1 };

let detector: Promise<typeof import("franc")> | undefined;

/** A test of whether a text is in a language. The detector loads when one is first asked for. */
export async function inLanguage(code: string): Promise<(text: string) => boolean> {
  detector ??= import("franc");
  const { franc } = await detector;
  return (text) => franc(sampleOf(text), DETECTION) === LANGUAGES.get(code);
}

const PIECES = 8;
const PIECE_LENGTH = 250;

/** franc reads only the first 2048 characters, which would let the rest be in any language. */
function sampleOf(text: string): string {
  if (text.length <= PIECES * PIECE_LENGTH) return text;
  const starts = Array.from({ length: PIECES }, (_, index) => Math.floor((index * text.length) / PIECES));
  return starts.map((start) => text.slice(start, start + PIECE_LENGTH)).join(" ");
}
