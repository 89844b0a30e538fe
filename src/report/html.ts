// The page: one file, with its script, styles and data inside.

import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { inPackage } from "../util/paths.js";
import type { Report } from "./shape.js";

/** With no `<` in it, nothing in the data can end its script element or open a comment. */
export function scriptJson(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}

export function pageOf(report: Report): string {
  const [script, styles] = [asset("page.js"), asset("page.css")];
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${hash("sha256", script, "base64")}'`,
    // The plotting library puts a style element in each chart.
    "style-src 'unsafe-inline'",
    // A few letters for math.
    "font-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>rollscore report</title>
<style>${styles}</style>
</head>
<body>
<noscript>This page needs JavaScript. rollscore report --json gives the same figures.</noscript>
<script type="application/json" id="report">${scriptJson(report)}</script>
<script>${script}</script>
</body>
</html>`;
}

function asset(name: string): string {
  return readFileSync(inPackage(`dist/report/${name}`), "utf8");
}
