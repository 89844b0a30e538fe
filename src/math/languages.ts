// Other languages. The few words that decide what a sentence commits to are put into English, and its rules apply.
import { plainDigits } from "./parse/symbols.js";

/** What each kind of word becomes. A denial has two forms, since in some languages it follows what it denies. */
const ENGLISH = {
  answer: "answer",
  is: "is",
  so: "so",
  and: "and",
  or: "or",
  about: "about",
  maybe: "maybe",
  not: "false that",
  notAfter: "is wrong",
  bound: "more than",
  boundAfter: "or more",
  thousand: "thousand",
  million: "million",
  billion: "billion",
  myriad: "万",
  lakh: "lakh",
  crore: "crore",
  minus: "minus",
  // These make the value another, and so no answer.
  half: "or more",
  /** Common words that only show which language it is. */
  common: "the",
};
type Kind = keyof typeof ENGLISH;

/** Words are parted by commas. Those after a semicolon are also English or algebra, so they never tell the language. */
type Language = Partial<Record<Kind, string>> & {
  /** Whether its words may stand without spaces around them. */
  unspaced?: true;
  /** Whether it writes 1.250,5 for 1,250.5. */
  decimalComma?: true;
};

// biome-ignore format: a language reads best as a few lines
const LANGUAGES: Record<string, Language> = {
  Japanese: { unspaced: true, answer: "答えは,答え,正解は,正解,解答は,回答は", is: "です,である,になります,となります,となる,あります,います,ます",
    so: "したがって,従って,よって,ゆえに,つまり", or: "または,あるいは,もしくは,又は", about: "約,およそ", maybe: "もし,たぶん,おそらく",
    notAfter: "ではありません,ではない,ではなく,じゃない,でない,ません,かもしれません,かもしれない,間違い",
    minus: "マイナス", boundAfter: "未満,以上,以下", half: "割" },
  Chinese: { unspaced: true, answer: "答案,答,故选,故選,应选", is: "是,为,為,等于,等於,有,得到,需要,剩下,共", so: "因此,所以,故,综上,于是",
    and: "和,以及", or: "或者,或,还是,還是", about: "大约,约", maybe: "可能是,可能为,也许,或许,如果,假设,假如",
    not: "不是,不为,不等于,并非,不可能,不会,不能,不应,没有,沒有", notAfter: "不对,不正确,是错,错误,不成立",
    bound: "大于,小于,超过,多于,少于", boundAfter: "以上,以下",
    minus: "零下", half: "的平方,的立方,的一半,的倍数" },
  Korean: { unspaced: true, answer: "정답은,정답,답은,답변", is: "입니다,이다,됩니다,습니다,합니다", so: "따라서,그러므로,그래서", or: "또는,혹은,아니면",
    maybe: "아마,만약", notAfter: "아닙니다,아니다,아니라,아님,않습니다,않다,수도 있습니다", boundAfter: "이상,이하,미만,초과",
    minus: "마이너스,영하", thousand: "천", myriad: "만", million: "백만" },
  Thai: { unspaced: true, answer: "คำตอบ,ตอบ", is: "คือ,เท่ากับ,เป็น,มี,ได้", so: "ดังนั้น", and: "และ", or: "หรือ", about: "ประมาณ",
    maybe: "อาจ,ถ้า", not: "ไม่ใช่,ไม่", bound: "มากกว่า,น้อยกว่า", million: "ล้าน",
    minus: "ติดลบ,ลบ", thousand: "พัน", myriad: "หมื่น", lakh: "แสน" },
  Hindi: { answer: "उत्तर,जवाब", is: "है,हैं,होगा,होगी,होंगे,था,थे", so: "इसलिए,अतः,इस प्रकार", and: "और", or: "या,अथवा", about: "लगभग",
    maybe: "शायद,यदि,अगर", notAfter: "नहीं,गलत,हो सकता", boundAfter: "से अधिक,से कम", thousand: "हजार,हज़ार",
    minus: "ऋण", bound: "साढ़े,सवा,पौने", lakh: "लाख", crore: "करोड़" },
  Bengali: { answer: "উত্তর", is: "হল,হলো,হবে,আছে,হয়", so: "সুতরাং,অতএব,তাই", and: "এবং", or: "বা,অথবা,কিংবা", about: "প্রায়",
    maybe: "হয়তো,সম্ভবত,যদি", notAfter: "নয়,না,নেই,ভুল,হতে পারে", thousand: "হাজার",
    lakh: "লাখ,লক্ষ", crore: "কোটি" },
  Telugu: { answer: "సమాధానం,జవాబు", is: "ఉన్నాయి,ఉంది,అవుతుంది", so: "కాబట్టి,అందువల్ల", and: "మరియు", or: "లేదా", maybe: "బహుశా",
    notAfter: "కాదు,లేదు,తప్పు" },
  Arabic: { answer: "الإجابة,الاجابة,الجواب", is: "هو,هي,يساوي,تساوي", so: "إذن,لذلك,وبالتالي", and: "و", or: "أو,أم", about: "حوالي,تقريبا",
    maybe: "ربما,إذا,قد يكون,قد تكون", not: "ليس,ليست,لا,لن,لم", bound: "أكثر من,أقل من", thousand: "ألف,آلاف", million: "مليون", billion: "مليار",
    minus: "سالب", half: "ونصف" },
  Urdu: { answer: "جواب", is: "ہے,ہیں", so: "لہذا,اس لیے", and: "اور", or: "یا", maybe: "شاید,اگر", notAfter: "نہیں,غلط,نیست" },
  Russian: { decimalComma: true, answer: "ответ", is: "равен,равна,равно,составляет,будет,это,получаем", so: "итак,следовательно,значит,таким образом,поэтому",
    and: "и", or: "или,либо", about: "примерно,около", maybe: "допустим,предположим,возможно,может быть,наверное,если", not: "не,нет", notAfter: "неверно,неверен",
    bound: "больше,меньше,корень из,более,менее", thousand: "тысяч,тысячи,тыс", million: "миллион,миллиона,миллионов,млн", billion: "миллиарда,миллиардов,млрд",
    minus: "минус", half: "с половиной", common: "он,она,они,всего,в,на,за" },
  Spanish: { answer: "respuesta", is: "tiene,será,sería;es,son,hay", so: "por lo tanto,por tanto,entonces,así que", and: ";y", or: ";o,ó",
    about: "aproximadamente", maybe: "supongamos,quizá,quizás,tal vez,podría,puede ser;si", not: "no es,no son,nunca,tampoco;no", bound: "más de,más que,menos de,menos que,al menos",
    million: "millón,millones", billion: "mil millones",
    minus: ";menos", thousand: ";mil", half: "y medio,y media", common: "el,ella,los,las,una" },
  Portuguese: { decimalComma: true, answer: "resposta", is: "são,é igual;é,tem", so: "portanto,então,assim", and: ";e", or: ";ou", about: "cerca de",
    maybe: "suponha,talvez,pode ser", not: "não", bound: "mais de,mais que,pelo menos", million: "milhão,milhões", billion: "bilhão,bilhões",
    minus: ";menos", thousand: ";mil", half: "e meio", common: "ele,ela,uma" },
  French: { decimalComma: true, answer: "réponse", is: "est,sont,vaut,il reste,il y a,aura", so: "donc,ainsi,par conséquent", and: ";et", or: "ou",
    about: "environ", maybe: "supposons,peut-être,pourrait;si", not: "pas,jamais,aucun;non", notAfter: "est faux,est fausse", bound: "plus de,moins de,au moins,au plus",
    billion: "milliard,milliards",
    minus: "moins", thousand: "mille", half: "et demi,et demie", common: "il,elle,les,une" },
  Italian: { decimalComma: true, answer: "risposta", is: "è,sono", so: "quindi,pertanto,dunque", and: ";e", or: "oppure;o", about: ";circa",
    maybe: "forse,potrebbe", not: "non è;non", bound: "più di,meno di,almeno", million: "milione,milioni", billion: "miliardo,miliardi",
    minus: ";meno", thousand: "mila", half: "e mezzo" },
  German: { decimalComma: true, answer: "antwort", is: "ist,sind,lautet,beträgt,ergibt,gibt,kostet,verdient;hat", so: "daher,somit,deshalb,folglich,insgesamt;also",
    and: "und", or: "oder", about: "etwa,ungefähr", maybe: "angenommen,vielleicht,möglicherweise,könnte,wenn;falls", not: "nicht,kein,keine,keinen", notAfter: "ist falsch",
    bound: "mehr als,weniger als,mindestens,höchstens", million: "millionen,mio", billion: "milliarde,milliarden,mrd",
    thousand: "tausend", common: "er,sie,der,das,eine" },
  Dutch: { decimalComma: true, answer: "antwoord", is: "zijn,heeft", so: "dus", or: ";of", maybe: "misschien", not: "niet,geen", million: "miljoen" },
  Indonesian: { decimalComma: true, answer: "jawabannya,jawaban", is: "adalah,ialah,yaitu", so: "jadi,maka,sehingga", and: ";dan", or: "atau", about: "sekitar",
    maybe: "mungkin,jika", not: "bukan,bukanlah,tidak", bound: "lebih dari,kurang dari", thousand: "ribu", million: "juta", billion: "miliar" },
  Turkish: { decimalComma: true, answer: "cevap,yanıt", is: "olur,vardır,bulunur", so: "dolayısıyla,bu nedenle,yani", and: ";ve", or: "veya,ya da,yahut",
    about: "yaklaşık", maybe: "belki,eğer", notAfter: "değil,değildir,olamaz,olabilir,yanlış", thousand: ";bin", million: "milyon", billion: "milyar" },
  Vietnamese: { decimalComma: true, answer: "đáp án,đáp số,câu trả lời", is: "bằng,có;là", so: "vậy,do đó", and: "và", or: "hoặc;hay", about: "khoảng",
    maybe: "có thể,có lẽ,nếu", not: "không phải,không", bound: "nhiều hơn,ít hơn", thousand: "nghìn,ngàn", million: "triệu", billion: "tỷ",
    minus: "âm", half: "rưỡi" },
  Swahili: { answer: "jibu", is: ";ni", so: "kwa hivyo,kwa hiyo", and: ";na", or: ";au", maybe: "labda,huenda", not: "sio,siyo;si", million: "milioni" },
};

const KINDS = Object.keys(ENGLISH) as Kind[];
const SCALE_KINDS: Kind[] = ["thousand", "myriad", "lakh", "million"];

/** A language's words of one kind, also with a capital. `shared` includes those that do not tell the language. */
function wordsOf(language: Language, kind: Kind, shared: boolean): string[] {
  return (language[kind] ?? "")
    .split(";", shared ? 2 : 1)
    .flatMap((part) => part.normalize().match(/[^,]+/g) ?? [])
    .flatMap((word) => (word.length > 1 ? [word, word.charAt(0).toUpperCase() + word.slice(1)] : [word]));
}

class Translator {
  /** Finds a phrase that tells the language. */
  readonly telling: RegExp;
  /** Finds the label of an answer, and captures the verb after it. */
  readonly label: RegExp;
  readonly all: RegExp;
  readonly english: Map<string, string>;

  constructor(language: Language) {
    const scales = SCALE_KINDS.flatMap((kind) => wordsOf(language, kind, true));
    const anyOf = (words: string[]): string => {
      // Without spaces, a scale word is one only after a digit.
      const guarded = (word: string): string =>
        language.unspaced && scales.includes(word) ? `(?<=\\d ?)${word}` : word;
      const choice = `(?:${words
        .toSorted((a, b) => b.length - a.length)
        .map(guarded)
        .join("|")})`;
      return language.unspaced ? choice : `${WORD_START}${choice}(?!${LETTER}|-)`;
    };
    const all = (kind: Kind): string[] => wordsOf(language, kind, true);
    this.english = new Map(KINDS.flatMap((kind) => all(kind).map((word) => [word, ENGLISH[kind]] as const)));
    this.telling = new RegExp(anyOf(KINDS.flatMap((kind) => wordsOf(language, kind, false))));
    this.label = new RegExp(`${anyOf(all("answer"))}( ?${anyOf(all("is"))})?`, "g");
    this.all = new RegExp(anyOf([...this.english.keys()]), "g");
  }
}

const LETTER = String.raw`[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ\u0400-\u05ff\u0620-\u065f\u066e-\u06d3\u0900-\u0963\u0970-\u1cff]`;
/** A word of one Latin letter stands between spaces and away from any sign, since elsewhere it is a variable. */
const WORD_START = String.raw`(?<!${LETTER}|[\\_^])(?=\S${LETTER}|(?<=[^-+=*/<>] )\S [^-+=*/<>]|[^\0-~])`;

const translators = new Map<Language, Translator>();

/** Built when first needed, which for most languages is never. */
function translatorFor(language: Language): Translator {
  const translator = translators.get(language) ?? new Translator(language);
  translators.set(language, translator);
  return translator;
}

/** The languages that have a telling phrase which opens with a word. */
const BY_OPENER = new Map<string, Language[]>();
for (const language of Object.values(LANGUAGES)) {
  const phrases = KINDS.flatMap((kind) => wordsOf(language, kind, false));
  for (const word of new Set(phrases.map((phrase) => phrase.replace(/[- ].*/, ""))))
    BY_OPENER.set(word, [...(BY_OPENER.get(word) ?? []), language]);
}

const DENIALS = Object.values(LANGUAGES).flatMap((language) => wordsOf(language, "not", true));
/** A quick test for a denial in another language. */
export const MAY_DENY = new RegExp(
  String.raw`[^\0-~]|\b(?:${DENIALS.filter((word) => /^[ -~]+$/.test(word)).join("|")}) `,
);

/** The English for one word, if it is among those that matter. */
export function englishFor(word: string): string | undefined {
  const language = BY_OPENER.get(word)?.[0];
  return language && translatorFor(language).english.get(word);
}

/** A letter of a script that mathematics is not written in. */
export const OTHER_SCRIPT = String.raw`[\u0400-\u1cff\u3040-\ud7ff]`;
const HAS_OTHER_SCRIPT = new RegExp(OTHER_SCRIPT);
const RUN = new RegExp(`[万亿]|(?:(?![万亿])${OTHER_SCRIPT})+`, "g");
const SURELY_ENGLISH = /\b(?:[Tt]h(?:e|is|at|us|ere|erefore)|[Aa]nswer|[Hh]ence|So|and|with)\b/;
const WORD = new RegExp(`${LETTER}+`, "g");
const PROSE = /(?<![\\A-Za-z])[A-Za-zÀ-ɏḀ-ỿ]{2}/;
const STOPS = new Map(
  [..."。.．.।.۔.，,、,،,：:；;؛;！!？?؟?（(）)".matchAll(/(.)(.)/g)].map(([, from, to]) => [from, to]),
);
const STOP = new RegExp(`[${[...STOPS.keys()].join("")}]`, "g");
const CONTINENTAL_NUMBER = /(?<![\d.,(])(?:[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|\d+,\d+)(?![.,]?\d|\))/g;

/** Whether the end of a text needs no translating. */
export function endsInEnglish(text: string): boolean {
  const ending = text.slice(-80);
  return !HAS_OTHER_SCRIPT.test(ending) && (SURELY_ENGLISH.test(ending) || !PROSE.test(text.slice(-200)));
}

/** The languages of a short text. Looking its words up spares running every language's pattern. */
export function languagesOf(ending: string): Language[] {
  const hasOtherScript = HAS_OTHER_SCRIPT.test(ending);
  const candidates: Language[] = [];
  for (const word of ending.match(WORD) ?? []) {
    if (BY_OPENER.has(word)) candidates.push(...(BY_OPENER.get(word) as Language[]));
  }
  if (candidates.length === 0 && !hasOtherScript) return [];
  return Object.values(LANGUAGES).filter(
    (language) =>
      (language.unspaced ? hasOtherScript : candidates.includes(language)) &&
      translatorFor(language).telling.test(ending),
  );
}

/** With `onlyLabels`, an answer that is itself in words is left as it was written. */
export function inEnglish(text: string, onlyLabels = false, spoken = languagesOf(text.slice(-240))): string {
  if (spoken.length === 0 && !HAS_OTHER_SCRIPT.test(text)) return text;
  let result = plainDigits(text)
    .replace(/<eo[ae]>/g, "\n")
    .replace(/负(?=\d)/g, "-")
    .replace(/(?<=\d)千(?![克米瓦焦卡])/g, " thousand ")
    .replace(STOP, (stop) => (stop === "（" ? "(" : `${STOPS.get(stop)} `));
  for (const { label, all, english } of spoken.map(translatorFor)) {
    result = onlyLabels
      ? result.replace(label, (_, verb) => (verb === undefined ? " answer " : " answer is "))
      : result.replace(all, (word) => ` ${english.get(word)} `);
  }
  if (spoken.some(({ decimalComma }) => decimalComma))
    result = result.replace(CONTINENTAL_NUMBER, (digits) => digits.replaceAll(".", "").replace(",", "."));
  return (onlyLabels ? result : result.replace(RUN, " $& "))
    .replace(/ {2,}/g, " ")
    .replace(/【 ?answer ?】 ?:?|answer (?=[-\d$\\(]|[A-J]\b)/g, "answer: ");
}
