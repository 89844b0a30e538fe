import { expect, test } from "vitest";
import { gsm8k } from "../../../src/rewards/answers/gsm8k.js";
import { math } from "../../../src/rewards/answers/math.js";
import { scoreWith } from "../../support/reward.js";

const score = scoreWith(math);
const r = String.raw;
const WORKING = "We expand the product and collect the terms of equal degree. ".repeat(8);

/** Each row states 36, denies it, and offers it beside 38. */
const LANGUAGES = [
  ["答案是36。", "答案不是36。", "答案是36或者38。"],
  ["因此，她一共有36个苹果。", "她没有得到36个苹果。", "结果可能是36，也可能是38。"],
  [r`所以答案为\boxed{36}。`, r`答案不是\boxed{36}。`, r`答案是\boxed{38}或\boxed{36}。`],
  ["答えは36です。", "答えは36ではありません。", "答えは36または38です。"],
  [r`よって\boxed{36}です。`, r`\boxed{36}ではない。`, "36かもしれません。"],
  ["정답은 36입니다.", "정답은 36이 아닙니다.", "정답은 36 또는 38입니다."],
  ["คำตอบคือ ๓๖", "คำตอบไม่ใช่ 36", "คำตอบคือ 36 หรือ 38"],
  ["इसलिए, उत्तर ३६ है।", "उत्तर 36 नहीं है।", "उत्तर 36 या 38 है।"],
  ["উত্তর হলো ৩৬।", "উত্তর ৩৬ নয়।", "উত্তর ৩৬ অথবা ৩৮।"],
  ["సమాధానం 36.", "సమాధానం 36 కాదు.", "సమాధానం 36 లేదా 38."],
  ["الإجابة هي ٣٦.", "الإجابة ليست 36.", "الإجابة هي 36 أو 38."],
  ["جواب 36 ہے۔", "جواب 36 نہیں ہے۔", "جواب 36 یا 38 ہے۔"],
  ["Ответ: 36 яблок.", "Ответ не 36.", "Ответ: 36 или 38."],
  ["Por lo tanto, ella gana 36 dólares.", "Por lo tanto, ella no gana 36 dólares.", "La respuesta es 36 o 38."],
  ["A resposta é 36.", "A resposta não é 36.", "A resposta é 36 ou 38."],
  ["Réponse : il reste 36 $ à payer.", "La réponse n'est pas 36.", "La réponse est 36 ou 38."],
  ["La risposta è 36.", "La risposta non è 36.", "La risposta è 36 oppure 38."],
  ["Sie verdient also 36 Euro.", "36 ist nicht richtig.", "Die Antwort ist 36 oder 38."],
  [r`Die Antwort ist $\boxed{36}$.`, r`Es ist nicht $\boxed{36}$.`, r`\boxed{36} oder 38`],
  ["Het antwoord is 36.", "Het antwoord is niet 36.", "Het antwoord is 36 of 38."],
  ["Jadi, jawabannya adalah 36.", "Jawabannya bukan 36.", "Jawabannya adalah 36 atau 38."],
  ["Cevap: 36", "Cevap 36 değil.", "Cevap 36 veya 38."],
  ["Đáp án là 36.", "Đáp án không phải là 36.", "Đáp án là 36 hoặc 38."],
  ["Jibu ni 36.", "Jibu si 36.", "Jibu ni 36 au 38."],
  // Finnish and Polish are not in the table.
  ["Vastaus: 36", "Vastaus ei ole 36.", "Vastaus on 36 tai 38."],
  [r`Odpowiedź to \boxed{36}.`, "Odpowiedź to nie 36.", "#### 36 lub 38"],
];

test.each(LANGUAGES)("%s counts, and neither %s nor %s does", (...completions) => {
  for (const reward of [score, scoreWith(gsm8k)])
    expect(completions.map((completion) => reward(completion, "36").value)).toEqual([1, 0, 0]);
});

test.each([
  ["Die Antwort ist 57.500 Euro.", "57500", "57.5"],
  ["La réponse est 1,250.", "1.25", "1250"],
  ["【解析】先得到17。<eoe>\n【答案】2根号3<eoa>", r`2\sqrt3`, "17"],
  ["【答案】: BD <eoa>", "BD", "B"],
  ["【答案】不变<eoa>", "不变", "变"],
  ["The answer is <s>41</s> 42", "42", "41"],
  ["The answer is ~~41~~ 42.", "42", "41"],
  ["Only the ninth holds. The answer is (I).", "I", "H"],
  ["I checked each. The answer is I.", "I", "J"],
  [r`The total is $\boxed{84}$. The answer is (C).`, "C", "D"],
  ["The answer is $t=9$. The answer is (G).", "G", "A"],
  ["D. It can't be A or B.", "D", "B"],
  [r`\boxed{13 \text{ (actually, it is } 12\text{)}}`, "12", "13"],
  [r`\boxed{13, \text{ wait, } 12}`, "12", "13"],
  [r`\boxed{\text{We get } q=13\text{, which fails, so } q=12.}`, "12", "13"],
  [r`\boxed{The\ side\ PQ\ is\ \frac{7}{4}}`, "1.75", "7"],
  ["<answer>Mean: 14, Mode: 11</answer>", "14, 11", "11"],
  ["Answer: Width = 7, Height = 11", "Width: 7, Height: 11", "Width: 11, Height: 7"],
  ["<answer>Sample 3</answer>", "Sample 3", "Sample 4"],
  ["Stock was 412 crates. This is in the report dated March 31, 2021.", "412", "2021"],
  ["The margin in FY2021 was 4.2%, as of December 31, 2021.", r`4.2\%`, "2021"],
  ["The company spent $1,577 million in 2018.", "1577 million", "2018"],
  ["The curve $y=1/x$ has 2 asymptotes.", "2", "1/x"],
  ["There are 3 primes below 6: 2, 3, and 5.", "3", "5"],
  [`${WORKING}\n$A = 35$ square units`, "35", "2"],
  [`${WORKING}\nRatio = 1.75 (rounded to two places)`, "1.75", "2"],
  [r`\boxed{\text{The minimum is } 12, \text{ attained at } x=3}`, "12", "3"],
  [r`\boxed{\text{All integers } n \ge 3}`, r`n \ge 3`, "3"],
  ["Revenue rose from $8.7 billion to $9.4 billion.", "9.4 billion", "8.7 billion"],
  ["Net income was $(312) million.", "-312 million", "312 million"],
  ["The margin decreased by 4.2%.", r`-4.2\%`, r`4.2\% \text{ increase}`],
  ["Answer: March 15, 2027", "March 15, 2027", "April 15, 2027"],
  ["The acceleration is 9.8 m/s^2 upward.", "9.8 m/s^2", "9.8 m/s^2 downward"],
  ["정답은 5만 원입니다.", "50000", "5"],
  ["La réponse est moins 5.", "-5", "5"],
  ["答案是负5。", "-5", "5"],
  ["उत्तर 5 लाख है।", "500000", "5"],
  ["If she sells 9 eggs, she would make $18.", "18", "9"],
])("%j is %j and not %j", (completion, right, wrong) => {
  expect([right, wrong].map((reference) => score(completion, reference).value)).toEqual([1, 0]);
});

test.each([
  "I cannot open the ledger. If no refunds are listed, then the answer would be 0.",
  "The text does not provide it. Assuming that there are none, the total is 0.",
  "I cannot calculate it. Last year it was 0.",
  r`\boxed{\text{All integers other than } 0}`,
  r`\boxed{\text{The minimum is } 0 \text{ for odd } n}`,
  "The answer is all multiples of 0.",
  "答えは0か1です。",
  r`\boxed{0, \text{ oops, that is wrong}}`,
  `${WORKING}\nFirst A = 0, and then we multiply by the`,
])("%j earns nothing", (completion) => {
  expect(score(completion, "0").value).toBe(0);
});

const values = (completions, reference, rollout) => completions.map((text) => score(text, reference, rollout).value);
const boxed = (...answers) => answers.map((answer) => r`\boxed{${answer}}`);

test.each([
  "15% of 240?\nA. 24\nB. 36\nC. 40\nD. 360",
  "15% of 240? (A) $24$ (B) $36$ (C) $40$ (D) $360$\nGive the letter.",
  r`15% of 240? $\textbf{(A)}\ 24\qquad\textbf{(B)}\ 36\qquad\textbf{(C)}\ 40$`,
  "15% of 240?\n\\begin{align*}\n\\text{A)}\\ & 24 &\n\\text{B)}\\ & 36 \\\\\n\\text{C)}\\ & 40\\\\\n\\end{align*}",
  "Example: A. 36 B. 40 C. 1\n\n15% of 240? a ) 24 , b ) 36 , c ) 40",
  "240的15%是（ ）A．24 B．36 C．40",
])("a letter and its value are one answer in %j", (prompt) => {
  const answers = boxed("B", "36", r`\frac{72}{2}`, "(B) 36", "C", "40", r`36 \text{ or } 40`, "37");
  for (const reference of ["B", "36"]) expect(values(answers, reference, { prompt })).toEqual([1, 1, 1, 1, 0, 0, 0, 0]);
});

test.each([
  [{ options: ["24", "36", "40"] }, 1],
  [{ choices: '["A. 24", "B. 36", "C. 40"]' }, "1"],
  [{ options: [{ A: "24" }, { B: "36" }, { C: "40" }, { D: null }] }, "B"],
  [{ choices: { label: ["A", "B", "C"], text: ["24", "36", "40"] } }, "36"],
  [{ options: [1, 36, 40] }, 1],
])("the options of %j are read, with the reference %j", (fields, reference) => {
  expect(values(boxed("B", "36", "A", "1"), reference, fields)).toEqual([1, 1, 0, 0]);
});

test("a value that fits two options is neither, unless it is written as one of them", () => {
  const prompt = "Which is in lowest terms?\nA. 2/4\nB. 1/2\nC. 3/5";
  expect(values(boxed("1/2", "2/4", "0.5"), "B", { prompt })).toEqual([1, 0, 0]);
});

test("a letter that is a value is not taken for an option", () => {
  expect(values(boxed("e", "E"), "2", { prompt: "Limit?\nA. 0\nB. 1\nC. e\nD. 3\nE. 2" })).toEqual([0, 1]);
  expect(values(boxed("I", "II"), "A", { prompt: "Which hold?\nA. I\nB. II\nC. Both" })).toEqual([1, 0]);
});

test.each([
  ["$2.764 billion", "2764", "What was the revenue, in USD millions?", "What was the revenue?"],
  ["$2,764,000,000", "$2764.00", "Revenue? Answer in millions.\nTable (in thousands)", "Revenue? Answer in billions."],
  ["$2,764 million", "2.76", "What was the revenue (in USD billions)?", "What was the revenue in millions?"],
  ["2764", "$2.764 billion", "How many million dollars?", "How many dollars?"],
  ["12.53", "12.5", "Round it to one decimal place.", "Find x."],
  ["12.53", "12.5", "Give it to the nearest tenth.", "Give it to the nearest cent."],
  ["7.46", "7.5", "Round 3.73 × 2 to the nearest tenth.", "Round 7.46 to the nearest tenth."],
  ["2.42", "2.4", "Find x.", "Find the exact value."],
  [r`0.656 \text{ μm}`, "656", "Give the wavelength in nm.", "Give the wavelength."],
  [r`656 \text{ μm}`, "656", "Give the wavelength.", "What is the wavelength (in nm)?"],
  ["30 minutes", "30", "How long does she rest in an hour?", "How long does she rest, in hours?"],
  [r`\frac{S}{\pi}=48`, "48", r`Find $\frac{S}{\pi}$.`, "Find S."],
  ["2x+3=13", "13", "If x = 5, what is 2x + 3?", "Solve 2x + 3 = 13."],
  [r`5 \text{ km}`, r`5000 \text{ m}`, "How far did she run?", "How many metres are in 5 km?"],
])("%j is %j when asked %j, but not when asked %j", (answer, reference, ...prompts) => {
  expect(prompts.map((prompt) => score(r`\boxed{${answer}}`, reference, { prompt }).value)).toEqual([1, 0]);
});

test("of figures for several years, the one that is asked about counts", () => {
  const completion = "Cash flow was $420 million in FY2020 and $515 million in FY2021.";
  const prompt = "What was FY2021 cash flow, in USD millions?";
  expect(["515", "420"].map((reference) => score(completion, reference, { prompt }).value)).toEqual([1, 0]);
});

test("a loss is negative where a profit is asked for", () => {
  const given = (prompt) =>
    ["312", "-312"].map((reference) => score("It made a loss of $312.", reference, { prompt }).value);
  expect([given("What was its net income?"), given("How much did it lose?")]).toEqual([
    [0, 1],
    [1, 1],
  ]);
});

test("a letter counts however it is wrapped, where the options are listed", () => {
  const completions = [
    '{"answer": "B"}',
    'The answer is "B".',
    "The correct option is B.",
    "Answer: b",
    "Answer: neon",
  ];
  expect(values(completions, "B", { prompt: "Which?\nA. iron\nB. neon\nC. tin" })).toEqual([1, 1, 1, 1, 1]);
});

test("an example in a Chinese prompt earns nothing when it is repeated", () => {
  const example = "你将从四个选项中选出正确的答案，并写在最后。例如：【答案】: A <eoa>";
  expect(score(example, "A", { prompt: `${example}\n题目如下：……` }).value).toBe(0);
});

test.each([
  ["mC^2", "mc^2", "C differs from c"],
  ["2", "2q", "the answer lacks q"],
  [r`85 \text{ N}`, r`85 \text{ kJ}`, "the unit N cannot be converted to kJ"],
  ["(1, 3)", "(1, 2)", "in item 2, 3 differs from 2"],
  ["[1, 2)", "(1, 2)", "the brackets or the shape differ"],
  ["1, 2, 3", "1, 2", "the number of items is 3, not 2"],
  ["y = 5", "x = 5", "the value is given for y, not x"],
  ["(C)", "B", "option C is not option B"],
])("the reason why %s is not %s names the cause", (answer, reference, explanation) => {
  expect(score(r`\boxed{${answer}}`, reference).explanation).toBe(explanation);
});

const STATEMENT = "Income statement (in millions, except per share data)\n";

test.each([
  ["The answer is $3.45 million.", "$3.45", "What was the revenue?", "What was diluted EPS?"],
  [r`\boxed{\$3,450,000}`, "3.45", "What was the dividend?", "What was the dividend per share?"],
  ["Revenue was $310 million higher than in 2021.", "$310", "By how much did revenue rise?", "What was revenue?"],
  ["So Ann has 12 more than Tom.", "12", "How many more does Ann have?", "How many does Ann have?"],
  ["In 2022, revenue was $42 million.", "$42", "What was revenue in 2022?", "What was revenue in 2023?"],
  ["It gives none for 2023. Revenue was $42 million in 2022.", "$42", "What was FY2022 revenue?", "And for 2023?"],
  ["In 2030, it is 200.", "200", "If it is 100 in 2020, what is it ten years later?", "What is it in 2020?"],
])("%s answers one question and not another", (completion, reference, right, wrong) => {
  expect(score(completion, reference, { prompt: STATEMENT + right }).value).toBe(1);
  expect(score(completion, reference, { prompt: STATEMENT + wrong }).value).toBe(0);
});
