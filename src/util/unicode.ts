/** Marks, and the letters that normalise as marks do: the half-width voicing signs and two Kirat Rai vowels. */
const MARK = String.raw`(?:[^\P{M}\u034f]|[\uff9e\uff9f\u{16d67}\u{16d68}])`;
const LONG_RUN = new RegExp(`${MARK}{30}(?=${MARK})`, "gu");
const GRAPHEME_JOINER = "\u034f";

/**
 * Breaks runs of more than 30 combining marks, as UAX 15's stream-safe format does. No language has one, and
 * `normalize` sorts each run in quadratic time.
 */
export function streamSafe(text: string): string {
  return text.replace(LONG_RUN, `$&${GRAPHEME_JOINER}`);
}

/** NFC, in linear time. */
export function normalised(text: string): string {
  return streamSafe(text).normalize();
}
