// What the page shows is in its address, so that it can be shared, and survives reload and Back.

export interface View {
  task?: string | undefined;
  search?: string | undefined;
  /** The count whose examples are open, and the place of the open one among them, or else among all the page's. */
  count?: string | undefined;
  at?: string | undefined;
  /** These find the example again, even on a later page of the same run. */
  group?: string | undefined;
  step?: string | undefined;
}

export function currentView(): View {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function addressOfView(view: View): string {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value !== undefined))}`;
}

/** With `replace`, Back skips the view that is left. */
export function go(view: View, how: "push" | "replace" = "push"): void {
  history[how === "push" ? "pushState" : "replaceState"](null, "", addressOfView(view));
  dispatchEvent(new Event("viewchange"));
}

export function onView(show: (view: View) => void): void {
  for (const name of ["viewchange", "hashchange"]) addEventListener(name, () => show(currentView()));
  document.addEventListener("click", (event) => {
    const address = (event.target as Element).closest("a")?.getAttribute("href");
    if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ search: currentView().search, ...Object.fromEntries(new URLSearchParams(address.slice(1))) });
  });
  show(currentView());
}
