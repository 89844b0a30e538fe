import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");
const SRC = join(ROOT, "src");
const PAGE = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
const FOLDERS = [...PAGE.matchAll(/^\| `(\w+)` \|/gm)].map(([, name]) => name);

/** Type-only and dynamic imports count too. */
function importsOf(file) {
  const found = readFileSync(join(SRC, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g);
  return [...found].map(([, path]) => relative(SRC, join(SRC, dirname(file), `${path}.ts`)));
}
const FILES = readdirSync(SRC, { recursive: true }).filter((file) => file.endsWith(".ts") && file !== "index.ts");
const IMPORTS = new Map(FILES.map((file) => [file, importsOf(file)]));
const folderOf = (file) => file.split("/")[0];

test("each folder imports only those above it in the page's table, and the server no storage", () => {
  expect(FOLDERS.toSorted()).toEqual([...new Set(FILES.map(folderOf))].sort());
  const isWrong = (from, to) => FOLDERS.indexOf(to) > FOLDERS.indexOf(from) || (from === "server" && to === "storage");
  const pairs = [...IMPORTS].flatMap(([file, imported]) => imported.map((other) => [file, other]));
  expect(pairs.filter(([file, other]) => isWrong(folderOf(file), folderOf(other)))).toEqual([]);
});

test("no files import each other in a circle", () => {
  const cleared = new Set();
  const visit = (file, path) => {
    expect(path, "a circle").not.toContain(file);
    if (cleared.has(file)) return;
    for (const other of IMPORTS.get(file)) visit(other, [...path, file]);
    cleared.add(file);
  };
  for (const file of FILES) visit(file, []);
});

test("every path that the page names is there", () => {
  const paths = [...PAGE.matchAll(/`([\w.-]+(?:\/[\w.-]+)+)`/g)].map(([, path]) => path);
  const isThere = (path) => path.endsWith(".venv") || [ROOT, SRC].some((base) => existsSync(join(base, path)));
  expect(paths.length).toBeGreaterThan(40);
  expect(paths.filter((path) => !isThere(path))).toEqual([]);
});
