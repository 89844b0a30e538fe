// The only way that the page builds elements. Text goes in as text nodes, so nothing in a run can become markup.

export type Child = Node | string | null | undefined | false;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className !== "") made.className = className;
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

export function button(className: string, label: string, onClick: () => void): HTMLButtonElement {
  const made = element("button", className, label);
  made.addEventListener("click", onClick);
  return made;
}

export function table(className: string, headings: string[], rows: Child[][]): HTMLElement {
  const row = (tag: "th" | "td", cells: Child[]) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const head = element("thead", "", row("th", headings));
  const body = element("tbody", "", ...rows.map((cells) => row("td", cells)));
  return element("div", "scroller", element("table", className, head, body));
}

/** One line, cut short by the styles, with the rest in its tooltip. */
export function oneLine(className: string, text: string): HTMLElement {
  const made = element("span", `one-line ${className}`, text);
  made.title = text;
  return made;
}

export function anchor(address: string, ...content: Child[]): HTMLAnchorElement {
  const made = element("a", "", ...content);
  made.href = address;
  return made;
}

export function folded(className: string, summary: Child, ...content: Child[]): HTMLDetailsElement {
  return element("details", className, element("summary", "", summary), ...content);
}

export function entry(label: string, ...content: Child[]): HTMLElement[] {
  return [element("dt", "", label), element("dd", "", ...content)];
}
