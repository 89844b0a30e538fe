import { readdirSync, readFileSync } from "node:fs";

/** One command of a shell block, or the whole of any other block. */
export interface Step {
  language: string;
  text: string;
  /** What a `console` block shows below the command. */
  output?: string;
}

const pagesIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `${folder}/${name}`);

export const PAGES = ["README.md", "CHANGELOG.md", ...pagesIn("docs"), ...pagesIn("examples")];

const FENCED = /^ *(```+|~~~+)(.*)\n([\s\S]*?)^ *\1$/gm;

export function stepsOf(markdown: string): Step[] {
  return [...markdown.matchAll(FENCED)].flatMap(([, , language = "", text = ""]): Step[] => {
    if (language === "sh") return commandsIn(text);
    if (language !== "console") return [{ language, text }];
    return text.split(/^(?=\$ )/m).map((exchange) => {
      const [command = "", ...output] = exchange.replace(/^\$ /, "").split("\n");
      return { language: "sh", text: command, output: output.join("\n").trimEnd() };
    });
  });
}

/** A command goes on past a line that ends in a backslash or a pipe. */
export function commandsIn(script: string): Step[] {
  const commands = script.replace(/ {2,}# .*/g, "").split(/(?<![\\|])\n/);
  return commands.filter(Boolean).map((text) => ({ language: "sh", text: text.trim() }));
}

/** Matches the whole of what is shown, where … stands for anything. */
export function shown(output: string): RegExp {
  const parts = output.split("…").map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s");
}

const proseOf = (page: string): string => readFileSync(page, "utf8").replace(FENCED, "");

export function relativeLinksOf(page: string): string[] {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link = ""]) => link);
}

/** As GitHub makes them. */
export function anchorsOf(page: string): string[] {
  const headings =
    proseOf(page)
      .toLowerCase()
      .match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}
