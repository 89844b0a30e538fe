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
5 \text{ km} ¦ 5 ¦ 5 kilometers ¦ 5\,\mathrm{km}\text{ east} ¦ 5000 \text{ m} ¦ 5km ¦ 5\,{\rm km} ¦ \SI{5}{km} ¦ 5000米 ¦ 5 км ≠≠ 5 \text{ m} ¦ 5 \text{ km}^2 ¦ 5000 ¦ 5.04 \text{ km} ¦ 5 \text{ kg} ¦ 5米
12 \text{ V} ¦ 12V ¦ 12 volts ¦ 12000 \text{ mV} ¦ 0.012\,\mathrm{kV} ¦ 12 \text{ J/C} ≠≠ 12 \text{ mV} ¦ 12 \text{ MV} ¦ 12 mV ¦ 12mV ¦ 12 \text{ statV} ¦ 12 A ¦ 12.4 \text{ V}
261 \text{ TeV} ¦ 2.61e5 GeV ¦ 2.61 \times 10^5 \, \text{GeV} ¦ 261 tev ≠≠ 261 \text{ GeV} ¦ 2.62e5 GeV
85 \text{ kJ} ¦ 85 KJ ¦ 85 kilojoules ¦ 8.5 \times 10^{11} \text{ erg} ≠≠ 85 \text{ kcal} ¦ 85 \text{ kJ/mol}
4.7 \, \mu\text{F} ¦ 4.7 μF ¦ 4.7 uF ¦ 4700 nF ¦ 4.7 microfarads ¦ 4.7\,\mu F ¦ 4.7 \times 10^{-6} F ≠≠ 4.7 \text{ F} ¦ 4.7 \text{ mF}
2.2 \text{ k}\Omega ¦ 2200 \, \Omega ¦ 2.2 kΩ ¦ 2200 ohms ≠≠ 2.2 \, \Omega ¦ 2.2 MΩ
4186 \text{ J/(kg K)} ¦ 4186\,\mathrm{J\,kg^{-1}\,K^{-1}} ¦ 4.186 J/(g·°C) ¦ 4186 \frac{\text{J}}{\text{kg K}} ≠≠ 4186 \text{ J/kg}
9.8 m/s^2 ¦ 9.8 ¦ 9.81 \text{ m s}^{-2} ¦ 980 cm/s² ¦ 9.8 \text{ N/kg} ¦ 9.8 meters per second squared ≠≠ 9.8 \text{ m/s} ¦ 9.9
36 \text{ km/h} ¦ 10 m/s ¦ 36 kph ≠≠ 36 mph ¦ 36 m/s
25^\circ C ¦ 25 ¦ 25°C ¦ 25 degrees Celsius ¦ 298.15 K ¦ 77^\circ\text{F} ¦ 25^\circ ≠≠ 25 \text{ K} ¦ 25 °F
\frac12 Edq ¦ \frac{E\,dq}{2} ≠≠ \frac12
\frac12 Mga ¦ \frac{aMg}{2} ≠≠ \frac12
\frac32 mV ¦ 1.5Vm ≠≠ \frac32
2 mg ¦ 2gm ¦ 2 \text{ milligrams}
0.85 ¦ 0.849 ¦ 0.8512 ¦ 84.9\% ¦ 0.845 ≠≠ 0.855 ¦ 0.84 ¦ \frac{11}{13} ¦ -0.849 ¦ 0.9
-0.702 ¦ -\frac{512}{729} ¦ -0.7016 ≠≠ 0.702 ¦ -0.7 ¦ -0.703
12.5 ≠≠ 12.49 ¦ 12.53 ¦ 13
5.0 ¦ 5 ≠≠ 5.001
2 \times 10^{18} ≠≠ 2 \times 10^{18} + 1 ¦ 2.04 \times 10^{18}
1.25 \times 10^6 ¦ 1.252 \times 10^6 ≠≠ 1250001
3 \times 10^8 \text{ m/s} ¦ 2.998 \times 10^8 ¦ 299792 \text{ km/s} ≠≠ 3.4 \times 10^8
2.5 \text{ eV} ¦ 2.48 eV ¦ 4.0 \times 10^{-19} J ≠≠ 2.4 eV
6.626 \times 10^{-34} ¦ 6.63 \times 10^{-34} ¦ 6.62607e-34 ≠≠ 6.6 \times 10^{-34} ¦ 6.62 \times 10^{-34}
\approx 216 ¦ 216.4 ≠≠ 217
1.9\% ¦ 1.87\% ¦ 0.0187 ¦ 1.9 pct ¦ 1.9 per cent ≠≠ 1.8\%
\$1.6 \text{ billion} ¦ \$1,612 million ¦ $1.6B ¦ 1.6bn ¦ 1600000000 ≠≠ \$1.6M ¦ 1.6
W = 0.37 Q ¦ 0.3714Q ≠≠ 0.38Q ¦ 0.3714 ¦ 0.37Q^{1.001}
E_\gamma = 2.044 \text{ MeV} ¦ E_{th} = 2044 \text{ keV}
3.75 ¦ 3,75 ¦ ٣٫٧٥ ¦ ३.७५ ≠≠ 3, 75 ¦ 3,750
1000.99 ¦ 1.000,99 ¦ 1 000,99
3,5 ¦ 3.5 ¦ 5, 3 ≠≠ \frac72
7 ¦ 7 \text{ яблок} ¦ 7个 ≠≠ 7 \text{ Millionen} ¦ 7 млн ¦ 7以上 ¦ 7 \text{ nicht} ¦ 7 \text{ ou } 8 ¦ 7 \text{ (actually 8)}
2, 3 ¦ 2 \text{ ou } 3 ¦ 3和2 ¦ 2 или 3
(a) 8, (b) 45 ¦ 8, 45 ¦ \text{(a) } 8 \quad \text{(b) } 45 ¦ (a) 8 and (b) 45 ≠≠ (a) 12, (b) 31 ¦ (a) 45, (b) 8 ¦ 45, 8 ¦ a ¦ (a) 8
\text{mean}: 3, \text{mode}: 4 ¦ \text{Mode} = 4, \text{Mean} = 3 ≠≠ \text{Mean} = 4, \text{Mode} = 3
A ≠≠ \text{(A), (B), (C), (D)} ¦ (A) (B) ¦ \text{A lot} ¦ \text{(A) and (J)}
I ¦ (I) ¦ \text{(I) is right} ≠≠ \text{I give up}
p=5, q=2; p=7, q=3 ¦ (7,3), (5,2) ¦ q=3, p=7 \text{ or } q=2, p=5 ≠≠ p=5, q=3; p=7, q=2 ¦ (2,5), (3,7)
\frac{\sqrt2}{4} \text{ or } \frac{1}{2\sqrt2} ¦ 8^{-1/2}
\frac{v_0^2}{2g} ¦ \frac{v^2_0}{2g} ¦ h = \frac{v^{2}_{0}}{2g} > 0 ¦ \frac{k}{2g}, \text{ where } k = v_0^2 ¦ \frac{v_0^2}{2g} \quad \text{for } t \to 0 ≠≠ \frac{v^0_2}{2g}
2k, \text{ where } k = x+1 ¦ 2k ¦ 2x+2 ≠≠ 2k \text{ where } k = x
n2^{-n} ¦ \frac{n}{2^n}
\frac{\hbar}{kT} ¦ hbar/(k_B T) ≠≠ \frac{h}{kT}
\\frac{1}{2} \\le x ¦ [0.5, \infty) ¦ -x \le -\frac12 ≠≠ -x \ge -\frac12 ¦ 2x \ge 1
2 \le |t| \le 5 ¦ [-5,-2] \cup [2,5] ≠≠ [2,5]
0 < f(x) < 1 ¦ (0,1) ≠≠ 0 < x < 1
\{2k+1 \mid k \in \mathbb{Z}\} ¦ \{2n-1 : n \in \mathbb{Z}\} ¦ \{x \mid x = 1-2m, m \in Z\} ≠≠ \{2k \mid k \in \mathbb{Z}\} ¦ \{2k+1 \mid k \in \mathbb{N}\} ¦ \{4k+1 \mid k \in \mathbb{Z}\}
\{x \mid x = \frac{\pi}{4} + k\pi, k \in \mathbb{Z}\} ¦ x = n\pi - \frac{3\pi}{4}, n \in \mathbb{Z} ≠≠ \frac{\pi}{4}
y'' + 2y' = 3y ¦ y''(t) + 2y'(t) - 3y(t) = 0 ¦ \frac{d^2y}{dt^2} + 2\frac{dy}{dt} = 3y ≠≠ y''(t) + 2y'(t) = 3t ¦ y' = 3y
\begin{pmatrix}2&1\\4&3\end{pmatrix} ¦ \begin{pmatrix}1&2\\3&4\end{pmatrix}\begin{pmatrix}0&1\\1&0\end{pmatrix} ¦ \begin{pmatrix}1&1\\4&0\end{pmatrix} - \begin{pmatrix}-1&0\\0&-3\end{pmatrix} ≠≠ \begin{pmatrix}0&1\\1&0\end{pmatrix}\begin{pmatrix}1&2\\3&4\end{pmatrix}
f(x) = ax + b ¦ f(x) = ax + b \text{ where } a, b \in \mathbb{R} ≠≠ f(x) = ax + b \text{ with } a = \pm 1 ¦ ax + b \text{ where } b = 0 ¦ ax + b \text{ where } a > 0 ¦ \text{All functions except } f(x) = ax + b
\Delta T = 20^\circ C ¦ \Delta T = 20 \text{ K} ≠≠ \Delta T = 293.15 \text{ K}
2.5 \text{ atm} ¦ 253 \text{ kPa} ≠≠ 2.5 \text{ bar}
\$8.7 ¦ $8.7 ≠≠ €8.7
(a) 8 m/s, (b) 45 m ¦ 8\text{ m/s}, 45\text{ m} ≠≠ 8\text{ m}, 45\text{ m}
Dayton Ohio ¦ Dayton, Ohio. ≠≠ Dayton
alpha particle ¦ an alpha particle ≠≠ alpha decay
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
    const [[reference, ...equal], different = []] = line.split(" ≠≠ ").map((side) => side.split(" ¦ "));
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
