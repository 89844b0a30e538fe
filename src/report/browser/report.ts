import type { Report } from "../shape.js";

export const report: Report = JSON.parse(document.getElementById("report")?.textContent ?? "");
