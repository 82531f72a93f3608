// Changing the model on the page, and keeping the changes.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import {
  answer,
  button,
  copied,
  downloaded,
  drop,
  editor,
  enter,
  field,
  inChromium,
  numbers,
  reached,
  RUIN,
  served,
  settled,
  slider,
} from "./support.js";

const PASSAGE = { model: RUIN, view: "passage", methods: "exact" };
/** Its weight settles about the mean of x. */
const MEAN = {
  model: "weights: { w: 0 }\ndata:\n  x: normal(0, 1)\nloss: (w - x)^2 / 2\nrate: 0.5\n",
  view: "equilibrium",
  methods: "moments",
};

async function append(page, text) {
  await editor(page).press("ControlOrMeta+End");
  await page.keyboard.insertText(text);
}

const modelOf = async (page) => (await downloaded(page, "Download the model")).text;

inChromium("editing in the workbench", (open) => {
  test("a mistake is underlined where it is, and mending it brings the answer back", async () => {
    const page = await open(PASSAGE);
    await settled(page);
    await append(page, "batch: sqr(4)");
    await reached(page, ["mistaken"]);
    expect(await page.locator(".cm-lintRange-error").allTextContents()).toEqual(["sqr"]);
    const mistake = page.locator(".mistakes button");
    expect(await mistake.textContent()).toMatch(/^Line 11: unknown function "sqr". Did you mean "sqrt"/);
    expect(await button(page, "Copy the command").count()).toBe(0);
    await mistake.click();
    expect(await settled(page, () => page.keyboard.insertText("sqrt"))).toBe("final");
    expect(await page.locator(".cm-lintRange-error").count()).toBe(0);
    expect(await field(page, "batch").inputValue()).toBe("2");
  });

  test("keys and functions are completed, and the formulas are typeset", async () => {
    const page = await open(PASSAGE);
    await editor(page).press("ControlOrMeta+End");
    for (const [typed, offered] of [
      ["mome", "momentum"],
      ["sigm", "sigmoid"],
    ]) {
      await page.keyboard.type(typed);
      await page.getByRole("option", { name: offered }).click();
    }
    await page.keyboard.type("-1 / 2");
    expect(await modelOf(page)).toBe(`${RUIN}momentum: sigmoid(-1 / 2)`);
    await page.locator(".formulas math", { hasText: "sigmoid" }).locator("mfrac").waitFor();
    expect(await page.locator(".cm-line .call").allTextContents()).toEqual(["choice", "sigmoid"]);
  });

  test("each scalar has a slider, and typing a new value takes over from it", async () => {
    const page = await open({ ...PASSAGE, "set.stake": 3 });
    await settled(page);
    for (const name of ["rate", "batch", "momentum", "stake"])
      expect(await slider(page, name).count()).toBe(1);
    expect((await answer(page)).mean.value).toBeCloseTo(1, 6);
    await editor(page).press("ControlOrMeta+a");
    await page.keyboard.insertText(RUIN.replace("stake: 1", "stake: 0.5"));
    await button(page, "Reset stake").waitFor({ state: "detached" });
    await settled(page);
    expect((await answer(page)).mean.value).toBeCloseTo(4 * 6, 6);
  });

  test("a random start's slider is at its mean, and a method that does not fit says why", async () => {
    const page = await open({
      ...MEAN,
      model: MEAN.model.replace("w: 0", 'w: "normal(2, 1)"').replace("^2", "^4"),
      view: "curve",
      steps: 2,
      "set.rate": 0.01,
    });
    expect(await field(page, "start of w").inputValue()).toBe("2");
    await page.getByText(/^Why not moments/).press("Enter");
    expect(await page.locator(".methods details p").first().innerText()).toMatch(/moments/);
  });

  test("a dropped CSV file becomes the table, and a long one lasts through a reload", async () => {
    const page = await open(MEAN);
    await settled(page);
    await settled(page, () => drop(page, "short.csv", "name;X\na;1,5\nb;2,5\nc;NA\n"));
    expect((await answer(page)).mean.w.value).toBeCloseTo(2, 9);
    const rows = Array.from({ length: 9001 }, (_, k) => k);
    await settled(page, () => drop(page, "long.csv", `x\n${rows.join("\n")}`));
    await page.reload();
    await settled(page);
    expect((await answer(page)).mean.w.value).toBeCloseTo(4500, 6);
    await button(page, "Copy link").click();
    await page.getByText("long.csv is too long to go in it").waitFor();
  });

  test("an array and a constant's file are dropped, and each reader is loaded only then", async () => {
    const table = "table: { columns: [x], rows: [[1]] }";
    const page = await open({ ...MEAN, model: MEAN.model.replace(/data:\n.*/, table) });
    await settled(page);
    const loaded = [];
    page.context().on("request", (request) => loaded.push(request.url()));
    const array = readFileSync(new URL("../fixtures/data/fortran.npy", import.meta.url));
    await settled(page, () => drop(page, "rows.npy", array));
    expect((await answer(page)).mean.w.value).toBeCloseTo(2.5, 9);
    expect(new Set(loaded.flatMap((url) => /\b(npy|wav|xlsx)-/.exec(url)?.[1] ?? []))).toEqual(
      new Set(["npy"]),
    );
    await append(page, "constants: { h: { file: h.txt.gz } }");
    await reached(page, ["mistaken"]);
    await settled(page, () => drop(page, "h.txt.gz", gzipSync("1 2 3")));
    await page.reload();
    await settled(page);
    expect((await answer(page)).mean.w.value).toBeCloseTo(2.5, 9);
  });

  test("the command serves a model with its workbook", async () => {
    const cwd = mkdtempSync(join(tmpdir(), "weightspace-"));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    writeFileSync(
      join(cwd, "a.xlsx"),
      readFileSync(new URL("../fixtures/data/pandas.xlsx", import.meta.url)),
    );
    const table = "table: { file: a.xlsx, sheet: Data, columns: { x: a } }";
    writeFileSync(join(cwd, "a.yaml"), MEAN.model.replace(/data:\n.*/, table));
    const page = await open(
      { view: MEAN.view, methods: MEAN.methods },
      { at: await served(["a.yaml"], { cwd }) },
    );
    await settled(page);
    expect((await answer(page)).mean.w.value).toBeCloseTo((1.234 + 2.871) / 2, 9);
  });

  test("a file with no numbers leaves the model as it was", async () => {
    const page = await open(MEAN);
    await drop(page, "letter.txt", "Dear reader,\nthis is no table.");
    await page.getByText("letter.txt has no column of numbers").waitFor();
    expect(await modelOf(page)).toBe(MEAN.model);
  });

  test("a link shows another visitor the same model, table, settings and numbers", async () => {
    const page = await open(MEAN);
    await settled(page);
    await settled(page, () => drop(page, "a & b.csv", "x\n1\n2\n6\n"));
    await settled(page, () => enter(page, "rate", 0.25));
    const other = await open(await copied(page, "Copy link"));
    await settled(other);
    expect(await field(other, "rate").inputValue()).toBe("0.25");
    expect(await modelOf(other)).toBe(await modelOf(page));
    expect(await numbers(other)).toEqual(await numbers(page));
    expect((await answer(other)).variance.w.value).toBeCloseTo(((14 / 3) * 0.25) / 1.75, 9);
  });

  test("what a link has wrong is passed over", async () => {
    const wrong = { steps: "-3", at: "soon", "set.rate": "NaN", "set.gone": 2, "start.gone": 1, other: 1 };
    const page = await open({ ...PASSAGE, ...wrong, methods: "exact magic" });
    await settled(page);
    expect((await answer(page)).mean.value).toBeCloseTo(6, 6);
  });

  test("neither a reload at once nor a look at an example loses an edit", async () => {
    const page = await open(PASSAGE);
    await append(page, "batch: (");
    await page.reload();
    expect(await modelOf(page)).toBe(`${RUIN}batch: (`);
    await append(page, "2");
    await button(page, "Examples").click();
    await page.locator(".card").first().click();
    await page.waitForURL(/example=/);
    await page.goBack();
    await reached(page, ["mistaken"]);
    expect(await modelOf(page)).toBe(`${RUIN}batch: (2`);
  });

  test("markup in a name, a target, a file's name or a header stays text", async () => {
    const markup = '<img src=x class="planted"></svg><b class="planted">&amp;';
    const quoted = JSON.stringify(markup);
    const model = `name: ${quoted}\ndescription: ${quoted}\n${RUIN.replace(/^name.*\n/, "").replace("low:", `${quoted}:`)}`;
    const page = await open({ ...PASSAGE, model, view: "map" });
    await settled(page);
    expect(await page.locator("h1, .lead").allTextContents()).toEqual([markup, markup]);
    expect(await page.title()).toContain(markup);
    expect(await page.locator("#passage-maps svg").first().textContent()).toContain("<img src=x");
    expect(await page.locator(".planted").count()).toBe(0);
    await settled(page, () =>
      drop(page, `${markup.replace("/", "")}.csv`, `"${markup.replaceAll('"', '""')}",x\n1,-1\n2,1\n`),
    );
    await drop(page, "next.csv", `"${markup.replaceAll('"', '""')}"\n-1\n1\n`);
    await page.locator(".notice p", { hasText: `x is “${markup}”` }).waitFor();
    await settled(page);
    expect(await page.locator(".planted").count()).toBe(0);
  });

  test("on a phone in the dark, the keyboard reaches every view, and none is wider than the screen", async () => {
    const page = await open(
      { model: RUIN, steps: 10 },
      { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
    );
    await settled(page);
    await page.getByRole("tab", { selected: true }).focus();
    for (const title of ["Learning curve", "Which wins", "Passage times", "Equilibrium", "Over time"]) {
      await page.keyboard.press("ArrowLeft");
      await page.getByRole("tab", { name: title, selected: true }).waitFor();
      await reached(page, ["rough", "provisional", "final"]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), title).toBe(360);
    }
    const grounds = () => [
      getComputedStyle(document.body).backgroundColor,
      getComputedStyle(document.querySelector("#panel svg rect")).fill,
    ];
    const [dark, figure] = await page.evaluate(grounds);
    expect(figure).toBe(dark);
    await button(page, "Turn light").click();
    await button(page, "Turn dark").waitFor();
    expect(await page.evaluate(grounds)).toEqual(["rgb(255, 255, 255)", "rgb(255, 255, 255)"]);
  });
});
