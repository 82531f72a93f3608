// What the page computes, against closed forms and the command line.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../cli/support.js";
import {
  answer,
  AVERAGE,
  button,
  copied,
  downloaded,
  enter,
  expectWithin,
  field,
  inChromium,
  numbers,
  pasted,
  RUIN,
  served,
  settled,
  slider,
} from "./support.js";

/** Two JavaScript engines may round `Math.exp` and its kin differently. */
const butForRounding = (_, value) =>
  typeof value === "number" ? expect.closeTo(value, 9 - Math.log10(1 + Math.abs(value))) : value;

inChromium("the workbench's answers", (open) => {
  test("the gallery holds every example, the papers' first, and each opens with a picture", async () => {
    const page = await open({ model: RUIN, steps: 5 });
    await button(page, "Examples").click();
    const cards = page.locator(".card");
    const files = readdirSync(join(import.meta.dirname, "../../examples")).filter((name) =>
      name.endsWith(".yaml"),
    );
    expect(await cards.count()).toBe(files.length);
    expect(await cards.first().textContent()).toMatch(/Leen and Moody, figures 1 and 2/);
    await page.keyboard.press("Escape");
    // From within the page, the next is chosen at once, and none is refined.
    const opened = await cards.evaluateAll(async (all) => {
      const status = document.querySelector(".status").dataset;
      const found = [];
      for (const card of all) {
        const [name, { serial }] = [card.querySelector("b").textContent, status];
        card.click();
        const isOpen = () =>
          document.querySelector("h1").textContent === name &&
          status.state !== "working" &&
          (status.serial !== serial || ["failed", "mistaken"].includes(status.state));
        while (!isOpen()) await new Promise((resolve) => setTimeout(resolve, 20));
        const pictures = document.querySelectorAll("#panel .fresh svg[role=img]").length;
        found.push({ name, pictures, alarm: document.querySelector(".alarm")?.textContent ?? "" });
      }
      return found;
    });
    expect(opened.filter(({ pictures, alarm }) => pictures !== 1 || /in a target/.test(alarm))).toEqual([]);
  }, 480_000);

  test("a slider gives a rough picture, and then the numbers of its new value", async () => {
    const page = await open({ model: AVERAGE, steps: 10 });
    await settled(page);
    const before = await page.locator(".density").getAttribute("d");
    await page.evaluate(() => {
      const status = document.querySelector(".status");
      window.states = new Set();
      new MutationObserver(() => window.states.add(status.dataset.state)).observe(status, {
        attributes: true,
      });
    });
    await settled(page, () => slider(page, "rate").press("PageUp"));
    const rate = Number(await field(page, "rate").inputValue());
    expect(rate).toBeGreaterThan(0.1);
    expect(await page.evaluate(() => [...window.states].join(" "))).toMatch(/^working rough .*final$/);
    expect(await page.locator(".density").getAttribute("d")).not.toBe(before);
    expectWithin((await answer(page)).snapshots.at(-1).mean.w, 2 * (1 - rate) ** 10);
  });

  test("a click on the landscape sets the start, and the film plays, pauses and scrubs", async () => {
    const page = await open({ model: AVERAGE, steps: 10 });
    await settled(page);
    const { width } = await page.locator(".landscape").boundingBox();
    await settled(page, () => page.locator(".landscape").click({ position: { x: width / 8, y: 50 } }));
    expect(await field(page, "start of w").inputValue()).toBe("-3");
    await slider(page, "Step").fill("1");
    await page.getByRole("columnheader", { name: "At step 1", exact: true }).waitFor();
    for (const text of (await numbers(page))["mean of w"])
      expect(Number.parseFloat(text)).toBeCloseTo(-2.7, 2);
    await button(page, "Play").click();
    await page.waitForFunction(() => document.querySelector("[aria-label=Step]").value > 1);
    await button(page, "Pause").click();
    await page.waitForURL(/&at=\d/);
  });

  test.each([
    ["density", { steps: 20, "set.momentum": 0.5, "start.w": -1 }],
    ["equilibrium", { steps: 300, "set.batch": 2 }],
    ["passage", { steps: 200, "set.rate": 0.3 }],
    ["map", { "set.rate": 0.3 }],
    ["curve", { steps: 20, effort: 2, methods: "moments" }],
  ])("%s: the copied command gives the page's numbers", async (view, settings) => {
    const page = await open({ model: AVERAGE, view, ...settings });
    expect(await settled(page)).toBe("final");
    const folder = scratch();
    const model = await downloaded(page, "Download the model");
    writeFileSync(join(folder, model.name), model.text);
    const [command] = (await copied(page, "Copy the command")).split("\n");
    const printed = await pasted(`${command} --out a.json --out a.csv`, folder);
    const written = (name) => readFileSync(join(folder, name), "utf8");
    const { results } = JSON.parse((await downloaded(page, "Data as JSON")).text);
    expect(results).toEqual(JSON.parse(written("a.json"), butForRounding).results);
    const headerOf = (csv) => csv.split("\n")[0];
    expect(headerOf((await downloaded(page, "Data as CSV")).text)).toBe(headerOf(written("a.csv")));
    const [firstRow] = Object.values(await numbers(page));
    for (const text of firstRow) expect(printed).toContain(text);
  });

  test("passage times have their methods, a verdict and a figure to take away; the map has each target", async () => {
    const page = await open({ model: RUIN, view: "passage", methods: "exact" });
    await settled(page);
    const { mean, targets } = await answer(page);
    expectWithin(mean, 6);
    expectWithin(targets.high, 0.4);
    await settled(page, () => page.getByRole("checkbox", { name: "simulation" }).check());
    expect(await page.locator(".note.good").textContent()).toMatch(/exact and simulation agree/);
    const { text } = await downloaded(page, /^Download the figure/);
    expect(text).toMatch(/^<svg xmlns="http:\/\/www.w3.org\/2000\/svg"[^]*>exact<[^]*>simulation</);
    await settled(page, () => page.getByRole("tab", { name: "Which wins" }).click());
    expect(await page.locator("#passage-maps").textContent()).toMatch(/low[^]*high/);
  });

  test("a rate that diverges is warned of, and one that is refused can be taken back", async () => {
    const page = await open({ model: AVERAGE, view: "equilibrium", methods: "moments", "set.rate": 2.5 });
    await settled(page);
    expect(await page.locator(".note.warning").first().isVisible()).toBe(true);
    expect(await settled(page, () => enter(page, "rate", -1))).toBe("refused");
    expect(await page.locator(".blank").textContent()).toMatch(/rate/);
    await settled(page, () => button(page, "Reset rate").click());
    expectWithin((await answer(page)).variance.w, 0.1 / 1.9);
  });

  test("a method that gives up is left out with a warning, and the others' answer stays", async () => {
    const model = "weights: { w: 1 }\ndata:\n  x: normal(0, 1)\nloss: w^4 + x * w\nrate: 0.6\n";
    const page = await open({ model, steps: 10, methods: "exact" });
    expect(await settled(page)).toBe("final");
    expect(await page.locator("#warnings").textContent()).toContain("Warning (exact). It is left out.");
    expect(await copied(page, "Copy the command")).toContain("--method simulation ");
    // One step takes w to 1 − 0.6 (4 + x).
    expectWithin((await answer(page)).snapshots[1].mean.w, -1.4);
  });

  test("a new edit cancels work that would take very long", async () => {
    const page = await open({ example: "double-well-2d", view: "density", steps: 300_000, methods: "exact" });
    await page
      .getByRole("status")
      .getByText(/Refining by/)
      .waitFor();
    await settled(page, () =>
      page.evaluate(
        (hash) => (location.hash = hash),
        String(new URLSearchParams({ model: RUIN, view: "passage", methods: "exact" })),
      ),
    );
    await page.getByRole("heading", { name: "Ruin" }).waitFor();
    await settled(page);
    expectWithin((await answer(page)).mean, 6);
  });

  test("the command's model opens with its table, and its command runs where the server was started", async () => {
    const cwd = scratch();
    writeFileSync(join(cwd, "my rows.csv"), "x\n1\n5\n");
    const model =
      "weights: { w: 0 }\ntable: { file: my rows.csv, columns: { x: x } }\nloss: (w - x)^2 / 2\nrate: 0.5\n";
    writeFileSync(join(cwd, "it's mine.yaml"), model);
    const at = await served(["it's mine.yaml"], { cwd });
    const page = await open({ view: "equilibrium", methods: "moments" }, { at });
    await settled(page);
    const [command] = (await copied(page, "Copy the command")).split("\n");
    const { moments } = JSON.parse(await pasted(`${command} --json`, cwd)).results;
    expectWithin(moments.mean.w, 3);
    expect((await answer(page)).mean).toEqual(moments.mean);
  });
});
