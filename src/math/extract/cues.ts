// The wording that tells a commitment from a guess, a supposition or a denial.

const FILLER =
  "indeed|definitely|certainly|for sure|exactly|approximately|about|roughly|around|just|simply|therefore|thus|then|still|also|actually|clearly|equal to|option|choice";

/** Announces an answer. */
export const CUE =
  /^A:|\banswers?(?: to [^.:\n]{1,60}?)?[*"]*(?: (?:is|are|(?:should|must|would|will) be)\b| ?[:=–—]|\n)|<\|begin_of_box\|>/gim;

// These test the words before a value, in lower case.

export const ONLY_FILLERS = new RegExp(`^(?:[ ,:]|${FILLER})*$`);
export const AFTER_COPULA = new RegExp(
  String.raw`(?:\b(?:is|are|was|were|be|equals?|get|gives?|yields?|obtain)|:)(?:[ ,:]|${FILLER})*$`,
);
export const DOUBT =
  /\b(?:if|suppose|assum\w+|whether|(?:could|might|may) (?:also )?be|maybe|perhaps|possibly|(?:a|one|another) possible|(?:don't|do not) (?:think|believe)|doubt|false that|wrong answer|(?:students|people) think|(?:first|initially) thought|need to (?:find|determine|compute|calculate)|(?:cannot|can't) solve|try|let's|let me|let us|unable|sorry)\b[^,]*$/i;
export const DENIAL =
  /(?:\b(?:not|never|cannot|neither|except)|n't)(?: (?:be|equal|to|get|have|has|exactly|really|quite|just))*$/;
/** Makes the value a bound, or a part of something else. */
export const MODIFIER =
  /\b(?:(?:more|less|fewer|greater|larger|smaller) than|(?:is|be|^) ?at (?:least|most)|between|over|under|above|below|twice|double|(?:half|root|square|cube|reciprocal|multiples?|powers?|divisors) of|other than|divides|divisible by|step|case)$/;
/** Opens a clause that says where or why, once the answer has been given. */
export const CIRCUMSTANCE = /\b(?:when|at|if|for|with|attained|achieved|occurs)\b/;

/** Tests the words after a value. */
export const DENIED_AFTER =
  /^(?:[^\s,]+ ){0,2}(?:is (?:wrong|incorrect|impossible)\b|false that \S)|^(?:\w+ |, which )?(?:(?:is|are|does|can|would) ?(?:not|n't) (?:the|a|an|our|correct|right|work|valid|possible|be)|fails|is (?:wrong|incorrect|impossible|extraneous|rejected))\b|^(?:\S+ ){0,2}or (?:more|less|fewer|so|higher|lower|greater)\b/;

/** Between two values, offers the second as well as the first. */
export const ALTERNATIVE = /\b(?:or|maybe|perhaps|possibly|alternatively|could|might|otherwise|if not)\b/i;

// These test whole sentences.

export const SECOND_THOUGHT = /^\W*(?:or|maybe|perhaps|alternatively|(?:but )?it (?:could|might) (?:also )?be)\b/i;
export const UNSURE =
  /\b(?:but|however|hmm|not sure|unsure|cannot|can't|could not|couldn't|let me (?!know)|let's|alternatively)\b/i;
export const CHECK =
  /^\W*(?:check|checking|verif\w+|note|this (?:works|is) because|that is (?:how|why)|to (?:verify|check|confirm))\b|[✓✔]/i;

// Stated as fact: "check for mistakes" and "I didn't miscount" admit nothing.
const ADMISSION = String.raw`\b(?:oops|(?<!(?:whether|if|sure) )I (?:have |'ve |had )?(?:made an? (?:\w+ )?(?:mistake|error)|mis(?:count|calculat|read)\w*|forgot)|my (?:mistake|error)|(?:is|was|'s) (?:wrong|incorrect|a mistake|an error)|correction|scratch that|(?:that|this) (?:forgot|(?:double|over)[- ]?count\w*|contradicts)|(?:not|n't) (?:right|correct))\b`;
/** Says that what came before was wrong. */
export const ADMITS_ERROR = new RegExp(ADMISSION, "i");
/** Reopens what came before, whether or not it turns out wrong. */
export const RECONSIDERS = new RegExp(
  String.raw`${ADMISSION}|(?<!must |to |will )\b(?:wait|hmm|on second thought)\b|\bbut let me\b|\b(?:actually|no),|\bno[.!]`,
  "i",
);

/** Within a box, sets aside what came before. */
export const CORRECTS =
  /\b(?:[Ii]n fact|[Aa]ctually|[Ww]ait|[Oo]ops|[Cc]orrection|or rather|I mean|should be|[Ss]orry|[Ss]cratch that)\b/g;

const REFUSAL =
  /\b(?:I (?:cannot|can't|am unable|(?:do not|don't) have|have no|would need)|(?:no|without) (?:access|information|data)|not (?:provided?|given|enough information|possible to (?:determine|calculate))|(?:cannot|can't) be (?:determined|calculated))\b/i;

export const DECLINES = /\bI (?:cannot|can't|am unable to) (?:calculate|compute|determine|answer|provide)\b/;

/** Whether the sentence between `start` and `end` is an "if" that follows a refusal to answer. */
export function isSupposed(text: string, start: number, end: number): boolean {
  return (
    /\b(?:if|assum\w+|suppos\w+|hypothetical\w*|for (?:example|instance))\b/i.test(text.slice(start, end)) &&
    REFUSAL.test(text.slice(Math.max(0, start - 600), end))
  );
}

/** Common in English, or put there by translation, and rare in other languages. */
export const ENGLISH_WORD =
  /(?<![A-Za-zÀ-ɏ])(?:th(?:e|ere|is|at|ey|us|en|eir|an)|therefore|hence|so|answer|is|are|was|were|has|have|had|and|or|of|with|for|from|it|he|she|we|you|his|her|will|would|total|result|left|each|about|[mb]illion|dollars|[a-z]{3,}(?:ed|ing|ly)|(?:make|need|get|take|give|earn|pay|cost|spend|equal)s?|made|got|took|paid|spent)(?![A-Za-zÀ-ɏ])/i;

/** Tests one word: the kind that opens a conclusion. */
export const CONCLUDES = /^(?:so|therefore|thus|hence)$/i;

export const MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)";
