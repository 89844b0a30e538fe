import { expect, test } from "vitest";
import { verify } from "../../src/index.js";

/** Each line is a reference, then the answers that equal it, then after `≠≠` those that do not. */
const TABLE = String.raw`
\frac{3}{4} ¦ 0.75 ¦ \dfrac34 ¦ ¾ ¦ 6/8 ¦ 75\% ¦ 3:4 ¦ {3 \over 4} ≠≠ 0.7 ¦ \frac43 ¦ -\frac34 ¦ 3, 4
\frac{17}{5} ¦ 3\frac25 ¦ 3 2/5 ¦ 3\tfrac{2}{5} ≠≠ 3 \cdot \frac25 ¦ (3)\frac25
\frac{7}{30} ¦ 0.2\overline{3} ¦ 0.2\dot3 ¦ 0.2(3) ¦ 0.23333... ¦ 0.233333 ≠≠ 0.\overline{23} ¦ 0.23333 ¦ 0.233334
0.3 ¦ 0.30000000000000004 ¦ .30 ¦ 3e-1 ¦ 0{,}3 ≠≠ 0.3000001
1250000 ¦ 1,250,000 ¦ 1{,}250{,}000 ¦ 1\,250\,000 ¦ 1.25 \text{ million} ¦ 1.25 x 10^6 ¦ 125万 ¦ \$1,250,000 ≠≠ 1.25 ¦ 1250000.4
2^{70} ¦ 1180591620717411303424 ¦ 4^{35} ¦ 2**70 ≠≠ 2^{70}+1 ¦ 1180591620717411303425.0 ¦ 2^{70} + 10^{-30}\pi
3^{-70} ¦ \frac{1}{9^{35}} ≠≠ 3^{-71} ¦ 0
10^{50} ¦ \sqrt{10^{100}} ≠≠ \sqrt{10^{100}+1}
1 ¦ \sin^2 5+\cos^2 5 ¦ -e^{i\pi} ¦ 0! ¦ one ¦ \tan 45^\circ ¦ \lfloor \log_2 2 \rfloor ≠≠ 1+e^{-500} ¦ \cos(10^{-40}) ¦ \tanh 200 ¦ \frac00 ¦ \pm 1
10^{-3} ¦ (10^{13} + 10^{-3}) - 10^{13} ¦ \ln e^{0.001} ¦ 10^9 \ln(e^{10^{-12}}) ¦ \sin(10^{12}\pi) + 0.001 ≠≠ 10^{13} - (10^{13} + 10^{-3})
262537412640768744 ≠≠ e^{\pi\sqrt{163}}
3\sqrt{2} ¦ √18 ¦ sqrt(18) ¦ \frac{6}{\sqrt2} ¦ 18^{1/2} ¦ 4.242641 ¦ 3\sqrt2 \approx 4.24 ≠≠ 4.24 ¦ 2\sqrt3 ¦ 3\sqrt[3]{2}
-3 ¦ \sqrt[3]{-27} ¦ −3 ¦ x = -3 ¦ -3\text{ cm} ¦ -3 m ≠≠ 3 ¦ -3x ¦ x^2 = -3 ¦ x < -3 ¦ -3 \text{ or more} ¦ \text{not } -3 ¦ x = 1 = -3
120 ¦ 5! ¦ \binom{10}{3} ¦ C(10,3) ¦ C_{10}^{3} ¦ 120^\circ ¦ m + n = 120 ≠≠ 5!! ¦ \binom{10}{4} ¦ 120 n^2
\ln 8 ¦ 3\ln 2 ¦ 3 \log 2 ¦ np.log(8) ≠≠ \log_{10} 8 ¦ \ln 2^2 ¦ (\ln 2)^3
\frac{\pi}{3} ¦ 60^\circ ¦ \arccos\frac12 ¦ \tan^{-1}\sqrt3 ¦ pi/3 ≠≠ 60 ¦ \arcsin\frac12 ¦ 3\pi
30^\circ ¦ 30 ¦ 30 \text{ degrees} ¦ \frac{\pi}{6} \text{ rad} ≠≠ 30 \text{ rad} ¦ 30\% ¦ 30 \text{ cm}
3-4i ¦ (2-i)^2 ¦ \frac{25}{3+4i} ¦ \overline{3+4i} ≠≠ 3+4i ¦ 3-4x
5 \text{ km} ¦ 5 ¦ 5 kilometers ¦ 5\,\mathrm{km}\text{ east} ≠≠ 5 \text{ m} ¦ 5 \text{ km}^2 ¦ 5000 \text{ m}
20\%\text{ increase} ¦ 20\% ≠≠ 20\%\text{ decrease}
2101_3 ¦ (2101)_{3} ¦ 2101 ¦ 2101_{\text{three}} ≠≠ 2101_4 ¦ 64
2:3:5 ¦ 4:6:10 ≠≠ 2:5:3 ¦ 2:3
4:30 \text{ p.m.} ¦ 4:30 PM ¦ 16:30 ¦ 4:30 ≠≠ 4:30 \text{ a.m.} ¦ 2:15 \text{ p.m.}
x^2-1 ¦ (x-1)(x+1) ¦ x²-1 ¦ y = x^2 - 1 ¦ f(x) = -1 + x*x ≠≠ (x-1)^2 ¦ y^2-1 ¦ x^2-1=0
|x| ¦ \sqrt{x^2} ¦ \max(x, -x) ≠≠ x ¦ -x
|x-50| ¦ |50-x| ≠≠ 50-x
|xy| ¦ |x||y| ≠≠ xy ¦ x|y|
\sqrt{ab} ¦ \sqrt{a}\sqrt{b} ≠≠ a\sqrt{b}
\lfloor n/2 \rfloor ¦ \lceil (n-1)/2 \rceil ≠≠ n/2 ¦ \lceil n/2 \rceil
\lfloor x/2 \rfloor ≠≠ \lceil x/2 \rceil - 1
\lfloor n/100 \rfloor ≠≠ 0 ¦ \lfloor n/101 \rfloor
\binom{n}{2} ¦ \frac{n(n-1)}{2} ¦ \frac{n!}{2(n-2)!} ≠≠ \frac{n(n+1)}{2}
\sin 2x ¦ 2\sin x\cos x ≠≠ 2\sin x ¦ x \sin 2
f(2x) ¦ f(x+x) ≠≠ 2f(x)
\frac{\pi}{4}+k\pi ¦ x = \frac{\pi}{4} + n\pi, n \in \mathbb{Z} ≠≠ \frac{\pi}{4}+2k\pi
y = 2x+1 ¦ 4x - 2y + 2 = 0 ¦ f(x) = 2x+1 ¦ 2x+1 ≠≠ x = 2y+1 ¦ y = 2x-1 ¦ y < 2x+1 ¦ 0 = 0
xy = 1 ¦ y = \frac1x ≠≠ y = -\frac1x
\frac{x^2}{4}+y^2=1 ¦ x^2+4y^2=4 ≠≠ 1 ¦ x^2+4y^2=1
x+y=3 ≠≠ 3
x = 5 ¦ 5 ¦ 5 = x ¦ x - 5 = 0 ≠≠ y = 5 ¦ 2x + 3 = 13
a_n = 2n ¦ a(n) = 2n ¦ 2n \text{ for } n \ge 1 ≠≠ S_n = 2n
x = 3 \text{ or } x = 5 ¦ x_1 = 5, x_2 = 3 ≠≠ y = 3, y = 5
(3, 3, 3) ¦ a = b = c = 3 ≠≠ a = b = 3
\frac{x-1}{2} ¦ f^{-1}(x) = \frac{x-1}{2} ¦ (f \circ g)(x) = \frac{x-1}{2} ¦ \sum_{k=1}^n a_k = \frac{x-1}{2} ≠≠ x^2 = \frac{x-1}{2}
15 ¦ \$15/\text{hour} ¦ \text{Rs. } 15 ≠≠ 15/h
\text{diverges} ¦ \text{The series diverges.} ¦ divergent ≠≠ converges
x + y > 2 ¦ 2 - y < x ≠≠ x + y < 2 ¦ x + y \ge 2
[1, 4) ¦ 1 \le x < 4 ¦ 4 > t \geq 1 ¦ \{x \mid 1 \leq x < 4\} ¦ [1,2] \cup (2,4) ¦ x \ge 1, x < 4 ≠≠ (1,4) ¦ [1,4] ¦ 1, 4 ¦ [1,2) \cup (2,4)
(-\infty,-2) \cup (2,\infty) ¦ |x| > 2 ¦ x > 2 \text{ or } x < -2 ¦ \mathbb{R} \setminus [-2,2] ¦ x < -2, x > 2 ≠≠ x \neq \pm 2 ¦ (2,\infty) ¦ x < -2 \text{ and } x > 2
x < 2 \text{ or } x > 3 ¦ (-\infty,2) \cup (3,\infty) ≠≠ x<2 and x>3
x < 2 \text{ and } x > 3 ¦ x < 2 \text{ or } x > 3 ≠≠ (2,3)
(0,1) \cup (2,3) ¦ 0 < x < 1 \text{ and } 2 < x < 3 ≠≠ x > 0 \text{ and } x < 3
(a, 2a] ¦ a < x \le 2a ≠≠ a \le x \le 2a
\mathbb{R} ¦ \text{all real numbers} ¦ (-∞, +∞) ≠≠ (0, \infty) ¦ \infty
\emptyset ¦ \text{no solution} ¦ \{\} ≠≠ 0 ¦ \{0\}
2 \pm \sqrt3 ¦ 2-\sqrt3, 2+\sqrt3 ¦ x_1 = 2+\sqrt3 \quad x_2 = 2-\sqrt3 ≠≠ 2+\sqrt3 ¦ 2 \pm \sqrt3, 2
-1, 4 ¦ \{4, -1\} ¦ x = 4 \text{ or } x = -1 ¦ (a) -1, (b) 4 ≠≠ 4 ¦ -1, 4, 5 ¦ (-1, 4)
(2, 1) ¦ y = 1, x = 2 ¦ \langle 2, 1 \rangle ¦ \begin{pmatrix} 2 \\ 1 \end{pmatrix} ≠≠ (1, 2) ¦ \{2, 1\} ¦ x = 2, x = 1
(1,250) ¦ (1, 250) ≠≠ 1250
\begin{pmatrix} 2 & 4 \\ 6 & 8 \end{pmatrix} ¦ 2\begin{bmatrix}1&2\\3&4\end{bmatrix} ¦ [[2,4],[6,8]] ≠≠ \begin{pmatrix}2&6\\4&8\end{pmatrix} ¦ (2,4,6,8)
\text{(B)} ¦ B ¦ \textbf{(B)}\ 12 ¦ B. 12 ¦ \text{Option B} ≠≠ C ¦ \text{B or C} ¦ (B) (C) ¦ (B)\ A\ C\ D ¦ 12
ACD ¦ A, C, D ≠≠ ADC ¦ A, C
\text{north} ¦ North ¦ \textbf{north} ≠≠ \text{thorn} ¦ thorn ¦ \text{not north}
\sum_{k=1}^n k ¦ \displaystyle \sum_{k=1}^{n} k ≠≠ \sum_{k=1}^n k^2
10^{10^{10}} ¦ 10^{10000000000} ≠≠ 10^{10^{10}}+1 ¦ 10^{10^{11}}
\infty ¦ +∞ ¦ infinity ≠≠ -\infty ¦ \frac10
`;

const cases = TABLE.trim()
  .split("\n")
  .flatMap((line) => {
    const [[reference, ...equal], different] = line.split(" ≠≠ ").map((side) => side.split(" ¦ "));
    return [
      ...equal.map((answer) => [answer, reference, true]),
      ...different.map((answer) => [answer, reference, false]),
    ];
  });

test.each(cases)("%s against %s is %s", (answer, reference, expected) => {
  expect(verify(answer, reference)).toBe(expected);
});

test("a reference may be a number, a list of accepted answers or a worked solution", () => {
  expect([
    verify("1e21", 1e21),
    verify("0.5", ["2", "\\frac12"]),
    verify("4", "So $x^2 = 16$ and $x = \\boxed{4}$."),
  ]).toEqual([true, true, true]);
  expect(verify("16", "So $x^2 = 16$ and $x = \\boxed{4}$.")).toBe(false);
  expect(() => verify("", " ")).toThrow("empty");
});

test("a tolerance replaces the rule for rounded decimals", () => {
  const within = (answer, tolerance) => verify(answer, "\\pi", { tolerance });
  expect([within("3.14159", undefined), within("3.14159", 0), within("3.14", 1e-3), within("3.1", 1e-3)]).toEqual([
    true,
    false,
    true,
    false,
  ]);
  expect(verify("101", "100", { tolerance: 0.01 })).toBe(true);
});
