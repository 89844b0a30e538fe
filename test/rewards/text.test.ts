import { describe, expect, test } from "vitest";
import { plainSigns } from "../../src/math/parse/symbols.js";
import { normalisedAnswer } from "../../src/rewards/answers/short-answer.js";
import { inLanguage } from "../../src/rewards/format/ifeval/language.js";
import { textUnits } from "../../src/rewards/format/ngram-units.js";
import { repetition } from "../../src/rewards/format/repetition.js";
import { normalised } from "../../src/util/unicode.js";
import { scoreWith } from "../support/reward.js";

describe("short answers", () => {
  test.each([
    ["C", "C++", "C#", "C--", "A, C", "A or C", "A and C", "a/c"],
    ["34", "3/4", "3-4", "3:4", "3.4", "3,4", "3*4", "3^4", "3+4", "3, -4"],
    ["B", "B+", "B-", "B*"],
    ["10", "<10", ">10", "<=10", ">=10", "!=10", "-10", "10+", ".10"],
    ["1e5", "1e-5"],
    ["$5", "-$5"],
    ["x", "-x"],
    ["xy", "x+y", "x<y", "x=y"],
    ["Vitamin A deficiency", "vitamin deficiency"],
    ["Hepatitis A", "hepatitis"],
    ["A minor", "minor"],
    ["Sonata in A flat major", "sonata in flat major"],
    ["A positive", "positive"],
  ])("%s differs from its neighbours", (...answers) => {
    expect(new Set(answers.map(normalisedAnswer)).size).toBe(answers.length);
  });

  test.each([
    ["C++", "c++.", "**C++**", "`C++`", '"C++"', "C＋＋"],
    ["3/4", "3 / 4", "$3/4$", "3⁄4", "(3/4)."],
    ["1990-1995", "1990–1995", "1990 — 1995", "1990--1995"],
    ["4000", "4,000", "$4,000", "4{,}000", "4'000", "+4000"],
    ["100000", "1,00,000"],
    ["A, C", "a,c", "A; C", "A & C", "A C", "**A**, **C**"],
    ["U.S.", "US", "the U.S", "_US_", "<US>", "> US", "- US"],
    ["a violin", "A violin", "violin!", "the violin", 'a "violin"', "a *violin*"],
    ["a major city", "major city"],
    ["a T-shirt", "T-shirt"],
    ["a 1990 film", "1990 film"],
    ["Star Wars: A New Hope", "star wars a new hope", "Star Wars: New Hope"],
    ["Vitamin A deficiency", "vitamin a deficiency"],
    ["A. A. Milne", "A A Milne"],
    ["B-", "b−", "B-."],
    ["≤10", "<= 10"],
    ["COVID-19", "covid19"],
    ["#1", "1"],
    ["北京，中国", "北京中国"],
    ["Beyoncé", "Beyonce\u0301"],
  ])("%s equals its other spellings", (first, ...others) => {
    expect(others.map(normalisedAnswer)).toEqual(others.map(() => normalisedAnswer(first)));
  });

  test("an answer is never emptied", () => {
    expect(["A", "The", "?"].map(normalisedAnswer)).toEqual(["a", "the", "?"]);
  });
});

describe("repetition", () => {
  const penalty = (text: string) => scoreWith(repetition)(text).value;

  test.each([
    "再算一遍",
    "好",
    "不对，",
    "もう一度",
    "คิดอีกที",
    "ຄິດອີກ",
    "គិតម្តងទៀត",
    "ထပ်စဉ်းစား",
    "ཡང་བསྐྱར་",
    "다시",
    "ab",
    "!",
    "😂",
  ])("a loop of %s is penalised", (piece) => expect(penalty(piece.repeat(40))).toBeLessThan(-0.8));

  test("a rule longer than any line is a loop", () => expect(penalty("-".repeat(500))).toBeLessThan(-0.9));

  test.each([
    "我们先把方程两边同时除以二，然后把常数项移到右边，最后开平方就得到了答案。",
    "今日は天気が良いので、友達と一緒に近くの公園まで散歩に行きました。",
    "วันนี้อากาศดีมากฉันจึงออกไปเดินเล่นที่สวนสาธารณะกับเพื่อน",
  ])("the prose %s is not", (text) => expect(penalty(text)).toBe(0));

  test.each([
    "see https://example.com/docs/reference/rewards/reference/rewards?page=2",
    String.raw`so \frac{1}{2}+\frac{1}{3}+\frac{1}{4}+\frac{1}{5}+\frac{1}{6}`,
    String.raw`or (\sqrt{2})(\sqrt{2})(\sqrt{2})(\sqrt{2})(\sqrt{2})`,
    `title ${"=".repeat(80)} |${"----------|".repeat(9)}`,
  ])("the words of %s stay whole", (text) => expect(textUnits(text, "words")).toEqual(text.split(" ")));
});

describe("languages", () => {
  const GERMAN = "Wir gehen heute am Fluss spazieren, weil das Wetter so schön ist. ";
  const AFRIKAANS = "Ons gaan vandag langs die rivier stap, want die weer is baie mooi en ons het nie werk nie. ";

  test.each([
    ["en", "cats are great pets.", true],
    ["en", "PLEASE SEND ME A MESSAGE.", true],
    ["en", "yes", true],
    ["en", "ok, bye!", true],
    ["en", "les chats sont mignons.", false],
    ["en", "hola, buenos días", false],
    ["en", "das ist gut", false],
    ["en", "xkcq zzvb qqpt", false],
    ["en", "123", false],
    ["en", "A", false],
    ["en", `${"this part is written in plain english. ".repeat(12)}${GERMAN.repeat(60)}`, false],
    ["fr", "merci beaucoup", true],
    ["zh-cn", "今天天气很好", true],
    ["id", "saya tidak tahu jawabannya", true],
    ["af", AFRIKAANS, true],
    ["nl", AFRIKAANS.repeat(3), false],
  ])("%s: %#", async (code, text, expected) => expect((await inLanguage(code))(text)).toBe(expected));
});

describe("normalisation", () => {
  test("it is NFC up to 30 marks in a row", () => {
    const text = `e\u0301 \u1100\u1161 a${"\u0301\u0316".repeat(15)}`;
    expect(normalised(text)).toBe(text.normalize());
  });

  test("a longer run is sorted 30 marks at a time, and only once", () => {
    const sorted = "\u0316".repeat(15) + "\u0301".repeat(15);
    const text = normalised(`x${"\u0301\u0316".repeat(30)}`);
    expect(text).toBe(`x${sorted}\u034f${sorted}`);
    expect(normalised(text)).toBe(text);
  });

  test("maths breaks runs too, counting the letters that NFKC makes marks", () => {
    expect(plainSigns(`x${"\uff9e\u0316".repeat(30)}`).split("\u034f")).toHaveLength(2);
  });
});
