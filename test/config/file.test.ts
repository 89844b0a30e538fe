import { expect, test } from "vitest";
import { readConfigFile } from "../../src/config/file.js";
import { folder } from "../support/command.js";

const read = (name, content) => readConfigFile(folder({ [name]: content })(name));

test("encodings and line ends change nothing", async () => {
  const expected = { group: { size: 8 } };
  expect(await read("a.yaml", "group:\r  size: 8\r")).toEqual(expected);
  expect(await read("a.TOML", Buffer.from("\ufeff[group]\r\nsize = 8", "utf16le"))).toEqual(expected);
});

test("a fault is shown with its line, and an empty file is not taken for the defaults", async () => {
  await expect(read("a.toml", "[group]\nsize =\u00a08")).rejects.toThrow("2:  size =");
  await expect(read("a.yaml", "\n")).rejects.toThrow("the file is empty");
});
