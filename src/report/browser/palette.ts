import type { GroupKind, Sign } from "../shape.js";

/** Right and wrong differ in more than red and green. */
export const COLOURS = { main: "#4878c4", right: "#4a9d8f", wrong: "#dd8452", neutral: "#9aa2af", band: "#4878c438" };

export interface Category {
  label: string;
  colour: string;
}

export const KINDS: Record<GroupKind, Category> = {
  all_right: { label: "all right", colour: COLOURS.right },
  mixed: { label: "mixed", colour: COLOURS.main },
  all_wrong: { label: "all wrong", colour: COLOURS.wrong },
  too_few: { label: "too few verdicts", colour: COLOURS.neutral },
};

export const SIGN_CATEGORIES: Record<Sign, Category> = {
  negative: { label: "negative", colour: COLOURS.wrong },
  zero: { label: "zero", colour: COLOURS.neutral },
  positive: { label: "positive", colour: COLOURS.right },
};
