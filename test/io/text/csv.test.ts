import fc from "fast-check";
import { expect, test } from "vitest";
import { piped, records, values } from "../../support/files.js";

const read = (text, options = {}) => values(piped(text), options);

test("any cells, dialect and chunking give every row once, with its line", async () => {
  const cell = fc
    .string({ unit: fc.constantFrom("a", "é", '"', ",", ";", "\t", "\n", "\r", " ") })
    .map((text) => `x${text}`);
  const quoted = (text) => (/^x[aé]*$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`);
  const dialect = fc.tuple(fc.constantFrom(",", ", ", ";", "\t", "|"), fc.constantFrom("\n", "\r\n"));
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(cell, cell)),
      dialect,
      fc.integer({ min: 1, max: 50 }),
      async (rows, [between, end], size) => {
        let text = `prompt${between}completion`;
        const expected = rows.map(([prompt, completion]) => {
          const line = text.split("\n").length + 1;
          text += end + quoted(prompt) + between + quoted(completion);
          return { line, value: { prompt, completion } };
        });
        expect(await records(piped(text, size))).toEqual(expected);
      },
    ),
  );
});

test("references and names stay as they are written, and other columns get types", async () => {
  const cells = ["007", "1e5", "1.50", "9007199254740993", "True", '"[1, 2]"', "18.0", "1e-05"];
  const rows = await read(
    `id,ground_truth,other,completion\n${cells.map((cell) => `${cell},${cell},${cell},\n`).join("")}`,
  );
  const written = ["007", "1e5", "1.50", "9007199254740993", "True", "[1, 2]"];
  expect(rows.map(({ id }) => id)).toEqual([...written, "18", "1e-05"]);
  expect(rows.map(({ ground_truth }) => ground_truth)).toEqual([...written, "18", "1e-05"]);
  expect(rows.map(({ other }) => other)).toEqual(["007", "1e5", 1.5, 9007199254740993n, true, [1, 2], 18, 1e-5]);
  expect(rows[0].completion).toBe("");
  expect(await read("text,gold\n1,2.50", { map: { completion: "text", reference: "gold" } })).toEqual([
    { text: "1", gold: "2.50" },
  ]);
});

test("lists and dicts are read as pandas saves them", async () => {
  const prompt = `"[{'role': 'user', 'content': ""it's\\n\\xe9 (None)""}\n {'role': 'user', 'content': 'a\\'b'}]"`;
  const [row] = await read(
    `prompt,response,reward_model,label\n${prompt},"[""x""]","{'ground_truth': '7', 'a': None}",True`,
  );
  expect(row).toEqual({
    prompt: [
      { role: "user", content: "it's\né (None)" },
      { role: "user", content: "a'b" },
    ],
    response: '["x"]',
    reward_model: { ground_truth: "7", a: null },
    label: true,
  });
});

test("a whole group may be an array as NumPy prints it", async () => {
  expect(await read(`prompt,responses\np,"['a b'\n ""it's"" '']"`)).toEqual([
    { prompt: "p", responses: ["a b", "it's", ""] },
  ]);
});

test("a title, an index, spelling, empty rows and a repeated header change nothing", async () => {
  const header = ";Prompt ID; Response;GROUND_TRUTH\r\n";
  expect(
    await records(piped(`\ufeffRun 7, step 3\r\n\r\n${header}0;q;5" nail;65,960\r\n;;;\r\n${header}1;q;b;2;`)),
  ).toEqual([
    { line: 4, value: { prompt_id: "q", response: '5" nail', ground_truth: "65,960" } },
    { line: 7, value: { prompt_id: "q", response: "b", ground_truth: "2" } },
  ]);
});

test("a bad row costs only itself, and its reason names the cause", async () => {
  const rows = ["p;a", "p;a;1;2", 'p;"a" b";1', "p;a;2,5", ";;12", `p;"${"x\n".repeat(99)}";1`, "p;a;1", 'p;a;"1'];
  const found = await records(piped(`prompt;completion;reference\n${rows.join("\n")}`, 16), { maxLineBytes: 100 });
  expect(found.map(({ line, fault }) => `${line} ${fault}`)).toEqual([
    "2 the row has 2 cells, but the header has 3",
    expect.stringMatching(/^3 the row has 4 cells.*put quotes/),
    "4 not valid CSV: a quote in a cell is not doubled",
    expect.stringMatching(/^5 the reference 2,5 may have a decimal comma.*write 2.5/),
    expect.stringMatching(/^6 .*row of totals/),
    expect.stringMatching(/^7 the line is longer than 100/),
    "107 undefined",
    "108 not valid CSV: a quoted cell never ends",
  ]);
  await expect(read("Prompt,PROMPT,completion\n1,2,3")).rejects.toThrow('two columns could be "prompt"');
});

test.each([
  ["{'target': array(['Paris', 'array(1.)'],\n dtype=object)}", { target: ["Paris", "array(1.)"] }],
  ["{'a': array([1., 2.5]), 'b': np.int64(3), 'c': (np.True_,)}", { a: [1, 2.5], b: 3, c: [true] }],
  ["[array(['a'], dtype='<U1')\n array([], dtype=object)]", [["a"], []]],
])("NumPy's %j is read", async (cell, reference) => {
  expect(await read(`prompt,reference\np,"${cell}"`)).toEqual([{ prompt: "p", reference }]);
});

test("a reference that may be misread rejects its row", async () => {
  const cells = ["{'a': array([1, ..., 9], shape=(2000,))}", "1.234", "0.125", "1.25"];
  expect(await read(`prompt;reference\n${cells.map((cell) => `p;${cell}\n`).join("")}`)).toEqual([
    expect.stringContaining("NumPy"),
    expect.stringContaining("write 1234"),
    { prompt: "p", reference: "0.125" },
    { prompt: "p", reference: "1.25" },
  ]);
});

test("a title that names a field gives way to the header, and a quoted cell's line does not", async () => {
  expect(await read("Model,Qwen\nPrompt,v2\n\ngroup,completion,reference\na,b,1")).toEqual([
    { group: "a", completion: "b", reference: "1" },
  ]);
  expect(await read('prompt,note\n"Sort:\nid,question,answer\n",x')).toEqual([
    { prompt: "Sort:\nid,question,answer\n", note: "x" },
  ]);
});

test.each(["completion\nx\n", '{"completion":"x"}\n', '[{"completion":"x"}]\n', '{\n"completion":"x"}\n'])(
  "files of %j may be joined with their byte-order marks",
  async (text) => {
    const joined = `\ufeff${text}\ufeff\n\ufeff${text}`;
    expect(await values(piped(joined, 5))).toEqual([{ completion: "x" }, { completion: "x" }]);
  },
);

test("TSV that was written without quoting keeps its quotes, unless one never closes", async () => {
  const rows = ['p\t"Hi" she said\t"1"', '"a" or "b"\t5" nail\t2', 'p\t"a\t""b"""\t3', 'p\tq\t"cut ""sho'];
  expect(await read(`prompt\tcompletion\treference\n${rows.join("\n")}`)).toEqual([
    { prompt: "p", completion: '"Hi" she said', reference: '"1"' },
    { prompt: '"a" or "b"', completion: '5" nail', reference: "2" },
    { prompt: "p", completion: 'a\t"b"', reference: "3" },
    "not valid CSV: a quoted cell never ends",
  ]);
});

test("an empty completion is a row even where it is the only column", async () => {
  expect(await read('completion\na\n""\n\nb\n')).toEqual(["a", "", "b"].map((completion) => ({ completion })));
});

test("what stands for a missing value is null, unless it can be an answer", async () => {
  const missing = ["NaN", "nan", "n/a", "N/A", "#N/A", " #N/A ", "<NA>", "#DIV/0!", "#VALUE!", "\\N"];
  const answers = ["None", "NA", "Na", "null", "Nan", "#1", "-"];
  const rows = [...missing, ...answers].map((cell) => `${cell},${cell},${cell},${cell}\n`);
  expect(await read(`group,step,reference,completion\n${rows.join("")}`)).toEqual([
    ...missing.map((completion) => ({ group: null, step: null, reference: null, completion })),
    ...answers.map((cell) => ({ group: cell, step: cell, reference: cell, completion: cell })),
  ]);
});

test.each([
  ["Loaded fields: question, answer\n", 1],
  ["Columns: id, prompt, completion\nStarted at 12:00, on 2 GPUs, in bf16\n", 2],
  ["prompt,completion\n\nStarting\n", 2],
  ['Loaded fields: question, answer\nA 5" disk\n', 2],
  ['Loaded fields: question, answer\n{"completion": "cut\n', 2],
  [`Loaded fields: question, answer\n${"Starting\n".repeat(50)}Ready, at last\n`, 52],
  ["Loading 5%\rLoading 100%\nLoaded fields: question, answer\n", 2],
])("the log %j costs only its own lines", async (log, lines) => {
  const record = { completion: 'a "b', reference: "1" };
  for (const size of [1, 2 ** 16]) {
    expect(await values(piped(`${log}${JSON.stringify(record)}\n`, size))).toEqual([
      ...Array(lines).fill(expect.stringContaining("JSON")),
      record,
    ]);
  }
});

test("a row may begin with JSON", async () => {
  expect(await read('metadata\tprompt\tcompletion\n{"a": 1}\tp\t{"b": 2}\n')).toEqual([
    { metadata: { a: 1 }, prompt: "p", completion: '{"b": 2}' },
  ]);
});

test("a row of totals is rejected, though its label stands where the group would", async () => {
  expect(await read("group,prompt,completion,reference\nTotal,p,,1\nTotal,,,1\n")).toEqual([
    { group: "Total", prompt: "p", completion: "", reference: "1" },
    expect.stringContaining("row of totals"),
  ]);
});
