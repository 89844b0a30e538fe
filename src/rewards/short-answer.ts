/** Captures the signs and decimal points, which change a number's value, and matches all other punctuation. */
const PUNCTUATION = /((?<![\p{L}\d])-(?=\.?\d)|(?<![\p{L}.])\.(?=\d))|[\p{P}$+<=>^`|~]/gu;
const ARTICLES = new Set(["a", "an", "the"]);

/** Drops case, punctuation, articles and extra space, except where nothing else would be left, as of "A" or "?". */
export function normalisedAnswer(text: string): string {
  const lower = text.toLowerCase().normalize().replaceAll("−", "-");
  const words = lower.replace(PUNCTUATION, "$1").match(/\S+/g) ?? [];
  return words.filter((word) => !ARTICLES.has(word)).join(" ") || words.join(" ") || lower.trim();
}
