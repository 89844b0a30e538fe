// What the figures mean, in words.

import type { Finding, Measures, Question } from "../shape.js";
import { againstRemarks } from "./against.js";
import { dataRemarks } from "./data.js";
import { gamingRemarks } from "./gaming.js";
import { lengthRemarks } from "./length.js";
import type { Remark } from "./remark.js";
import { SEVERITIES } from "./remark.js";
import { signalRemarks } from "./signal.js";
import { trendRemarks } from "./trends.js";

/** A task with fewer rollouts says too little to be singled out. */
const LEAST_ROLLOUTS = 20;

/** The worst first. `tasks` are the parts of the slice, if it has any. */
export function findingsOf(slice: Measures, tasks: Measures[], rejected: number): Finding[] {
  const filed = (question: Question, remarks: Iterable<Remark>): Finding[] =>
    [...remarks].map((remark) => ({ ...remark, question }));
  const own = [
    ...filed("against", againstRemarks(slice.against)),
    ...filed("signal", signalRemarks(slice.signal)),
    ...trendRemarks(slice),
    ...filed("gaming", gamingRemarks(slice.gaming, tasks.length > 0)),
    ...filed("gaming", lengthRemarks(slice)),
    ...filed("data", dataRemarks(slice.data, rejected)),
  ];
  const raised = hiddenIn(tasks, own);
  const stillTrue = own.filter(({ id, severity }) => severity !== "fine" || !raised.some((other) => other.id === id));
  return [...stillTrue, ...raised].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

/** What is wrong in single tasks, unless most of them have it and the whole run's findings say as much. */
function hiddenIn(tasks: Measures[], ofRun: Finding[]): Finding[] {
  const found = tasks
    .filter(({ signal }) => signal.rollouts >= LEAST_ROLLOUTS)
    .flatMap((task) => findingsOf(task, [], 0).map((finding) => ({ ...finding, task: task.task as string })))
    .filter(({ id, severity }) => severity === "problem" || (id === "length" && severity === "check"));
  const isKnown = ({ id, severity }: Finding): boolean =>
    ofRun.some((other) => other.id === id && other.severity === severity) &&
    found.filter((other) => other.id === id).length > tasks.length / 2;
  return found
    .filter((finding) => !isKnown(finding))
    .map(({ headline, ...finding }) => ({
      ...finding,
      headline: `In the task ${finding.task}, ${headline.charAt(0).toLowerCase()}${headline.slice(1)}`,
    }));
}
