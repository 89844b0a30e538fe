import { expect, test } from "vitest";
import { findBoxes } from "../../src/math/extract/boxes.js";

test.each([
  [String.raw`\boxed{\frac{1}{2}} \fbox {\{a}`, [String.raw`\frac{1}{2}`, String.raw`\{a`]],
  [String.raw`\boxed{\boxed{1}}`, [String.raw`\boxed{1}`]],
  [String.raw`\boxed{1 and \boxed{2} \boxed{3`, [undefined, "2", undefined]],
  [String.raw`$\boxed 5$, in a \boxed environment`, ["5"]],
])("the boxes of %s", (text, contents) => {
  expect(findBoxes(text).map(({ content }) => content)).toEqual(contents);
});
