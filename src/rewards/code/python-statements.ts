// Cuts Python into its top-level statements, well enough to tell what each defines. It may be any text.

export interface Statement {
  text: string;
  /** Without its strings and comments. */
  code: string;
  kind: "definition" | "import" | "constant" | "assignment" | "other";
  /** The names that it binds. `*` stands for those of a star import. */
  defines: string[];
}

/** A string that never closes ends with its line, or with the text. */
const QUOTED = /#.*|("""|''')(?:\\[\s\S]|[^\\])*?(?:\1|$(?![\s\S]))|(["'])(?:\\[\s\S]|[^\\\n])*?(?:\2|$)/gm;
const CONTINUES = /^(?:[\s)\]}]|$|(?:else|elif|except|finally)\b)/;
const NAME = /(?<![\w.])[A-Za-z_]\w*/g;

export function statementsIn(source: string): Statement[] {
  // Of the same length, and with a string's line ends hidden, so that no statement begins inside it.
  const blanked = source.replace(QUOTED, (quoted) => (quoted[0] === "#" ? " " : "0").padEnd(quoted.length));
  const starts = [0];
  let [at, depth, isJoined] = [0, 0, false];
  for (const line of blanked.split("\n")) {
    // Prose may leave a bracket open.
    if (/^(?:def|class|import) /.test(line)) depth = 0;
    if (at > 0 && depth === 0 && !isJoined && !CONTINUES.test(line)) starts.push(at);
    for (const [bracket] of line.matchAll(/[()[\]{}]/g))
      depth = Math.max(0, depth + ("([{".includes(bracket) ? 1 : -1));
    const isDecorator = line[0] === "@" || (isJoined && CONTINUES.test(line) && depth === 0 && !line.trim());
    isJoined = isDecorator || line.trimEnd().endsWith("\\");
    at += line.length + 1;
  }
  return starts.map((start, index) => {
    const code = blanked.slice(start, starts[index + 1]);
    return { text: source.slice(start, starts[index + 1]), code, ...bindingsOf(code) };
  });
}

export function namesIn(code: string): string[] {
  return code.match(NAME) ?? [];
}

function bindingsOf(code: string): Pick<Statement, "kind" | "defines"> {
  const [, defined] = /^(?:async +def|def|class) +(\w+)/m.exec(code) ?? [];
  if (defined !== undefined) return { kind: "definition", defines: [defined] };
  const [, imported] = /^(?:from +[\w.]+ +)?import\b([\s\S]*)/.exec(code) ?? [];
  if (imported !== undefined) {
    const items = imported.split(",").map((item) => item.split(" as ").at(-1) as string);
    return { kind: "import", defines: items.flatMap((item) => /\w+|\*/.exec(item) ?? []) };
  }
  const [, targets, value = ""] = /^(\w[\w, ]*)(?::[^=\n]*)?=(?!=)([\s\S]*)/.exec(code) ?? [];
  if (targets === undefined || /^(?:if|for|while|with|assert|try|lambda)\b/.test(code))
    return { kind: "other", defines: [] };
  const calls = /[\w\])]\(/.test(
    value.replace(/\b(?:float|int|set|frozenset|dict|list|range|namedtuple|TypeVar)\(/g, "("),
  );
  return { kind: calls && !/^\s*lambda\b/.test(value) ? "assignment" : "constant", defines: namesIn(targets) };
}
