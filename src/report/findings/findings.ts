// What the figures mean, in words.
import type { Finding, Measures, Question, Severity } from "../shape.js";
import { againstRemarks } from "./against.js";
import { dataRemarks } from "./data.js";
import { gamingRemarks } from "./gaming.js";
import type { Remark } from "./remark.js";
import { signalRemarks } from "./signal.js";
import { trendRemarks } from "./trends.js";

const ORDER: Severity[] = ["problem", "check", "fine"];

/** The worst first. `tasks` are the parts of the slice, if it has any. */
export function findingsOf(slice: Measures, tasks: Measures[], rejected: number): Finding[] {
  const filed = (question: Question, remarks: Iterable<Remark>): Finding[] =>
    [...remarks].map((remark) => ({ ...remark, question }));
  return [
    ...filed("against", againstRemarks(slice.against)),
    ...filed("signal", signalRemarks(slice.signal, tasks)),
    ...trendRemarks(slice),
    ...filed("gaming", gamingRemarks(slice.gaming, tasks.length > 0)),
    ...filed("data", dataRemarks(slice.data, rejected)),
  ].sort((a, b) => ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity));
}
