// Units of measurement: their spellings and sizes. The sizes are exact, as a library's doubles would not be.
import { type Node, number, operation } from "./nodes.js";

/** Each prefix's symbol, name and size. */
const PREFIXES = `T tera 1e12, G giga 1e9, M mega 1e6, k kilo 1e3, h hecto 100, d deci 0.1, c centi 0.01, m milli 1e-3,
  μ micro 1e-6, n nano 1e-9, p pico 1e-12, f femto 1e-15`
  .split(",")
  .map((prefix) => prefix.trim().split(" ") as [string, string, string]);

/**
 * Each row has a unit's symbol, the prefixes that it takes, its other spellings and its size. Only prefixes in real
 * use are listed, since the rest would turn words and products (at, dam, kT) into units.
 */
const TABLE = `
m    | kdcmμnpf | meter metre 米 м
g    | kmMμn    | gram gm 克 г
s    | mμnpf    | second sec 秒
A    | kmμnp    | ampere amp
K    | mμn      | kelvin
mol  | kmμn     | mole
rad  | mμ       | radian
dollar |        | usd
cent |          |                         | 0.01 dollar
euro |          | eur
yuan |          | 元
ton  |          | tonne 吨
am   |          |
cm   |          | 厘米 см                 | 0.01 m
km   |          | 千米 公里 км            | 1e3 m
kg   |          | kilo 千克 公斤 кг       | 1e3 g
μm   |          | um micron               | 1e-6 m
fm   |          | fermi                   | 1e-15 m
Å    |          | angstrom ångström       | 1e-10 m
in   |          | inch inches             | 0.0254 m
ft   |          | foot feet               | 12 in
yd   |          | yard                    | 3 ft
mi   |          | mile                    | 5280 ft
AU   |          | au                      | 149597870700 m
ly   |          | lightyear               | 9460730472580800 m
pc   | kMG      | parsec                  | 3.0856775814913673e16 m
barn | mμnpf    |                         | 1e-28 m^2
ha   |          | hectare                 | 1e4 m^2
acre |          |                         | 43560 ft^2
L    | mdμ      | l liter litre 升        | 1e-3 m^3
cc   |          |                         | cm^3
gal  |          | gallon                  | 231 in^3
qt   |          | quart                   | 0.25 gal
lb   |          | pound                   | 453.59237 g
oz   |          | ounce                   | 0.0625 lb
Da   | k        | amu dalton              | 1.66053906892e-24 g
min  |          | minute 分钟             | 60 s
h    |          | hour hr 小时            | 60 min
day  |          | 天                      | 24 h
week |          |                         | 7 day
yr   | MG       | year 年                 | 365.25 day
month |         |                         | 12^-1 yr
Hz   | kMGT     | hertz                   | s^-1
rpm  |          |                         | min^-1
Bq   | kMG      | becquerel               | s^-1
Ci   | mμ       | curie                   | 3.7e10 Bq
mph  |          |                         | mi h^-1
kph  |          | kmh kmph                | km h^-1
c    |          |                         | 299792458 m s^-1
N    | kMmμn    | newton                  | kg m s^-2
Nm   | k        |                         | N m
dyn  |          | dyne                    | 1e-5 N
lbf  |          |                         | 9.80665 lb m s^-2
Pa   | kMGhm    | pascal                  | N m^-2
bar  | mk       |                         | 1e5 Pa
atm  |          | atmosphere              | 101325 Pa
Torr | m        | torr mmHg               | 760^-1 atm
psi  |          |                         | lbf in^-2
J    | kMGmμnp  | joule                   | N m
erg  |          |                         | 1e-7 J
eV   | kMGTmμ   | electronvolt            | 1.602176634e-19 J
cal  | k        | calorie                 | 4.184 J
Btu  |          |                         | 1055.05585262 J
W    | kMGTmμn  | watt                    | J s^-1
Wh   | kMGT     |                         | W h
hp   |          | horsepower              | 550 lbf ft s^-1
C    | mμnp     | coulomb                 | A s
V    | kmMμn    | volt                    | W A^-1
ohm  | kMm      | Ω                       | V A^-1
F    | mμnp     | farad                   | C V^-1
Wb   | mμ       | weber                   | V s
H    | mμn      | henry henries           | Wb A^-1
T    | mμn      | tesla                   | Wb m^-2
G    |          | gauss                   | 1e-4 T
Gy   | m        | gray                    | J kg^-1
Sv   | mμ       | sievert                 | J kg^-1
bp   |          | bps basis
M    | mμn      | molar                   | mol L^-1
°C   |          | celsius centigrade      | K
°F   |          | fahrenheit              | 1.8^-1 K`;

const SIZES = new Map<string, string>();
const SPELLINGS = new Map<string, string>();

function define(symbol: string, size: string, spellings: string[]): void {
  if (size !== "") SIZES.set(symbol, size);
  for (const spelling of [symbol, ...spellings]) SPELLINGS.set(spelling, symbol);
}

for (const row of TABLE.trim().split("\n")) {
  const [symbol = "", prefixes = "", others = "", size = ""] = row.split("|").map((cell) => cell.trim());
  const spellings = others.match(/\S+/g) ?? [];
  define(symbol, size, spellings);
  for (const letter of prefixes) {
    const [prefix, name, factor] = PREFIXES.find(([own]) => own === letter) as [string, string, string];
    const prefixed = [symbol, ...spellings].map((spelling) => name + spelling);
    // The spellings that are typed for kΩ, msec and μF.
    const short = spellings.filter((spelling) => /^(?:sec|l|Ω)$/.test(spelling)).map((spelling) => prefix + spelling);
    const typed = prefix === "μ" && symbol !== "s" ? [`u${symbol}`] : [];
    define(prefix + symbol, `${factor} ${symbol}`, [...prefixed, ...short, ...typed]);
  }
}

/** For KG, Kw and mev. Where two spellings differ only in case, the one listed first is meant. */
const IN_ANY_CASE = new Map(
  [...SPELLINGS]
    .reverse()
    .filter(([spelling]) => spelling !== "A" && spelling !== "T")
    .map(([spelling, symbol]) => [spelling.toLowerCase(), symbol]),
);

/** The symbol of the unit that is spelt so. A plural `s` is optional. */
export function unitNamed(word: string): string | undefined {
  const lower = word.toLowerCase();
  // "has" is no plural of the hectare.
  const singular = /^(?:.{3,}|hr|yr|kg|lb|cm|km|yd)s$/.test(lower) ? lower.slice(0, -1) : lower;
  return SPELLINGS.get(word) ?? IN_ANY_CASE.get(lower) ?? IN_ANY_CASE.get(singular);
}

/** Writes a product of units in one way, such as `h^-1 km`. */
export function productOf(powers: Map<string, number>): string {
  const factors: string[] = [];
  powers.forEach((power, name) => {
    if (power !== 0) factors.push(power === 1 ? name : `${name}^${power}`);
  });
  return factors.sort().join(" ");
}

/** A product of units as numbers times units that have no size. A unit that is not in the table is one of those. */
function inBaseUnits(product: string): { size: Node; powers: Map<string, number> } {
  const factors = [number("1")];
  const powers = new Map<string, number>();
  const expand = (text: string, outer: number): void => {
    for (const factor of text.split(" ")) {
      const [name = "", written = "1"] = factor.split("^");
      const power = outer * Number(written);
      const size = SIZES.get(name);
      if (size !== undefined) expand(size, power);
      else if (!/^\d/.test(name)) powers.set(name, (powers.get(name) ?? 0) + power);
      else {
        const exponent = number(String(Math.abs(power)));
        factors.push(operation("pow", number(name), power < 0 ? operation("neg", exponent) : exponent));
      }
    }
  };
  expand(product, 1);
  return { size: operation("mul", ...factors), powers };
}

/** What zero on a scale of temperature is in its own degrees above absolute zero. */
const ZEROS = new Map(Object.entries({ "°C": number("273.15"), "°F": number("459.67") }));

/** A value in another unit, or `undefined` if that measures something else. A difference has no zero to shift. */
export function converted(value: Node, from: string, to: string, isDifference = false): Node | undefined {
  const [ours, theirs] = [inBaseUnits(from), inBaseUnits(to)];
  if (productOf(ours.powers) !== productOf(theirs.powers)) return undefined;
  const [ourZero, theirZero] = isDifference ? [] : [ZEROS.get(from), ZEROS.get(to)];
  const absolute = ourZero === undefined ? value : operation("add", value, ourZero);
  const scaled = operation("mul", absolute, operation("div", ours.size, theirs.size));
  return theirZero === undefined ? scaled : operation("add", scaled, operation("neg", theirZero));
}

/** Whether it is a unit of science, rather than of the lengths, times and prices that exact problems have too. */
export function isScientific(unit: string): boolean {
  const { powers } = inBaseUnits(unit);
  return ["A", "K", "mol"].some((base) => powers.has(base)) || (powers.has("m") && powers.has("s"));
}
