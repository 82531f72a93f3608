// A user's table on the page: its preview, the model that is written for it, and its formats.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { run, scratch } from "../cli/support.js";
import {
  answer,
  AVERAGE,
  button,
  downloaded,
  drop,
  enter,
  field,
  follow,
  inChromium,
  MEAN,
  modelOf,
  pick,
  reached,
  served,
  settled,
} from "./support.js";

const MOMENTS = { view: "equilibrium", methods: "moments" };
const fixture = (name) => readFileSync(new URL(`../fixtures/data/${name}`, import.meta.url));
const csv = (rows) => `${rows.map((row) => row.join()).join("\n")}\n`;
const sum = (values) => values.reduce((a, b) => a + b);
const reading = (table) => MEAN.model.replace(/data:\n.*/, `table: ${table}`);

/** The price is exactly 50 + 2 Area + 10 Rooms − Age. */
const HOUSES = Array.from({ length: 12 }, (_, k) => {
  const [area, rooms, age] = [60 + ((k * 37) % 90), 1 + (k % 4), (k * k) % 31];
  return [k + 1, area, rooms, age, 50 + 2 * area + 10 * rooms - age];
});

function deviation(values) {
  const mean = sum(values) / values.length;
  return Math.sqrt(sum(values.map((x) => (x - mean) ** 2)) / values.length);
}

inChromium("a user's table in the workbench", (open) => {
  test("the user picks the outcome and the predictors, and the weights and the title follow", async () => {
    const page = await open({ example: "engel", ...MOMENTS });
    await settled(page);
    const wages = [
      [2986.33, 911.5, 3],
      [1204.1, 350.25, 1],
      [1750, 540, 4],
    ];
    const quoted = wages.map((row) => row.map((x) => `"${x.toLocaleString("en")}"`));
    await drop(page, { "wages.csv": csv([["Wage", "Groceries", "Persons"], ...quoted]) });
    await page.getByRole("cell", { name: "2,986.33" }).waitFor();
    expect(await button(page, "Use this table").isDisabled()).toBe(true);
    await pick(page, "Outcome (food): Groceries", "Predictors (income): Wage");
    const slope = sum(wages.map(([x, y]) => x * y)) / sum(wages.map(([x]) => x * x));
    expect((await answer(page)).mean.share.value).toBeCloseTo(slope, 9);
    expect(await page.locator("h1").textContent()).toBe("Groceries against Wage");

    await settled(page, () => follow(page, { example: "regression", ...MOMENTS }));
    await drop(page, { "houses.csv": csv([["ID", "Area", "Rooms", "Age", "Price"], ...HOUSES]) });
    await pick(
      page,
      "Outcome (y): Price",
      ...["Area", "Rooms", "Age"].map((header) => `Predictors (x): ${header}`),
    );
    const { mean } = await answer(page);
    for (const [k, coefficient] of [2, 10, -1].entries())
      expect(mean[`w[${k}]`].value / deviation(HOUSES.map((row) => row[k + 1]))).toBeCloseTo(coefficient, 6);
    expect(await page.locator("h1").textContent()).toBe("Linear regression on houses.csv");
    expect(await modelOf(page)).not.toMatch(/penguin|bird/i);

    await settled(page, () => enter(page, "effort", 2));
    await settled(page, () => page.getByLabel("order of the rows").selectOption("cycle"));
    await button(page, "Choose columns").click();
    await page.getByLabel("Predictors (x): Age").uncheck();
    await pick(page);
    expect(await field(page, "effort").inputValue()).toBe("2");
    expect(await page.getByLabel("order of the rows").inputValue()).toBe("cycle");
    expect(Object.keys((await answer(page)).mean)).toEqual(["w[0]", "w[1]", "bias"]);
  });

  test("a model without a target does not stay in Passage times", async () => {
    const page = await open({ model: AVERAGE, view: "passage", methods: "exact" });
    await drop(page, { "houses.csv": csv([["ID", "Area", "Rooms", "Age", "Price"], ...HOUSES]) });
    await page.getByLabel("Outcome (y): Price").check();
    await button(page, "All").click();
    await button(page, "Use this table").click();
    await page.getByRole("tab", { name: "Learning curve", selected: true }).waitFor();
  });

  test("a table that cannot be read says why, and leaves the model as it was", async () => {
    const page = await open(MEAN);
    await drop(page, { "bad.csv": "x,y\n1,2\n12 kg,3\n" });
    await button(page, "Use this table").click();
    expect(await page.getByRole("alert").textContent()).toContain('row 3 of bad.csv holds "12 kg"');
    await page.keyboard.press("Escape");
    await drop(page, { "empty.csv": "" });
    await page.getByText("empty.csv has no rows of data").waitFor();
    await button(page, "Cancel").click();
    await drop(page, { "old.xls": Uint8Array.of(0xd0, 0xcf, 0x11, 0xe0, 0, 0) });
    await page.getByText("Save it as .xlsx or as CSV").waitFor();
    expect(await modelOf(page)).toBe(MEAN.model);
  });

  test("each format gives the command's answer, and its reader is loaded only then", async () => {
    const page = await open({ ...MEAN, model: reading("{ columns: [x], rows: [[1]] }") });
    await settled(page);
    const loaded = new Set();
    page.context().on("request", (request) => loaded.add(/\b(npy|wav|xlsx)-/.exec(request.url())?.[1]));
    const wav = Buffer.from(
      "RIFF(\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0\x80>\0\0\x02\0\x10\0data\x04\0\0\0\0@\0 ",
      "latin1",
    );
    const formats = [
      ["german.csv", "Messung\r\n\r\nOrt;Höhe\r\na;1.001,5\r\nb;2,5\r\nc;NA\r\n", "Höhe", 502],
      ["unicode.txt", Buffer.from("\uFEFFa\tb\r\n1\t2\r\n3\t6\r\n", "utf16le"), "b", 4],
      ["bare.dat.gz", gzipSync("1.5 20\n2.5 40\n"), "1", 30],
      ["rows.npy", fixture("fortran.npy"), "0", 2.5, "npy"],
      ["call.wav", wav, "0", 0.375, "wav"],
      ["book.xlsx", fixture("pandas.xlsx"), "a", (1.234 + 2.871) / 2, "xlsx", "Data"],
    ];
    const cwd = scratch();
    for (const [name, content, header, mean, reader, sheet] of formats) {
      if (reader) expect(loaded).not.toContain(reader);
      await drop(page, { [name]: content });
      if (sheet) await page.getByLabel("Sheet").selectOption(sheet);
      await pick(page, `x: ${String(header)}`);
      const shown = JSON.parse((await downloaded(page, "Data as JSON")).text);
      expect(shown.results.moments.mean.w.value, name).toBeCloseTo(mean, 9);
      writeFileSync(join(cwd, name), content);
      writeFileSync(join(cwd, "model.yaml"), await modelOf(page));
      const { stdout } = await run(["equilibrium", join(cwd, "model.yaml"), "--method", "moments", "--json"]);
      const printed = JSON.parse(stdout);
      expect(printed.model.table, name).toEqual(shown.model.table);
      expect(printed.results.moments.mean.w.value, name).toBeCloseTo(mean, 9);
    }
  });

  test("a table of 280,000 rows has a learning curve, of the cost over all its rows", async () => {
    const rows = Array.from({ length: 280_000 }, (_, k) => [
      (k % 1000) / 500 - 1,
      Number(k % 7 < 2 + (k % 1000) / 300),
    ]);
    const table = "table: { file: many.csv, columns: { x: x, y: y } }";
    const model = `weights: { w: 0.5 }\n${table}\nloss: softplus(w * x) - y * w * x\nrate: 0.01\n`;
    const page = await open({ model, view: "curve", steps: 20 });
    await reached(page, ["mistaken"]);
    await drop(page, { "many.csv": csv([["x", "y"], ...rows]) });
    await reached(page, ["final"]);
    // So few steps of so small a rate keep the learners close to their mean.
    const { mean, expect: means } = (await answer(page)).snapshots.at(-1);
    const cost =
      sum(rows.map(([x, y]) => Math.log1p(Math.exp(mean.w.value * x)) - y * mean.w.value * x)) / rows.length;
    expect(Math.abs(means.cost.value - cost)).toBeLessThan(2 * means.cost.error + 1e-5);
    expect(means.cost.error).toBeLessThan(1e-3);
  });

  test("files that a model names go straight in, with it or after it, and from the command", async () => {
    const model = `${reading("{ file: data/a.xlsx, sheet: Data, columns: { x: a } }")}constants: { h: { file: h.txt.gz } }\n`;
    const cwd = scratch();
    writeFileSync(join(cwd, "a.xlsx"), fixture("pandas.xlsx"));
    writeFileSync(join(cwd, "a.yaml"), reading("{ file: a.xlsx, sheet: Data, columns: { x: a } }"));
    const page = await open(MOMENTS, { at: await served(["a.yaml"], { cwd }) });
    await settled(page);
    await page.reload();
    await settled(page);
    expect((await answer(page)).mean.w.value).toBeCloseTo((1.234 + 2.871) / 2, 9);

    await drop(page, { "a.xlsx": fixture("pandas.xlsx"), "b.yaml": model });
    await reached(page, ["mistaken"]);
    expect(await page.locator(".wanted b").allTextContents()).toEqual(["This model needs h.txt.gz."]);
    await drop(page, { "h.txt.gz": gzipSync("1 2 3") });
    await page.getByText("The model now reads h.txt.gz.").waitFor();
    await page.reload();
    await reached(page, ["rough", "provisional", "final"]);
    expect(await modelOf(page)).toBe(model);
    expect(await page.locator(".data-file b").allTextContents()).toEqual(["h.txt.gz", "a.xlsx"]);
  });
});
