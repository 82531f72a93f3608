// What the views say of their answers, and what their controls keep.
import { expect, test } from "vitest";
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
  reached,
  RUIN,
  settled,
  slider,
} from "./support.js";

const tab = (page, name) => page.getByRole("tab", { name }).click();
const method = (page, name) => page.getByRole("checkbox", { name, exact: true });
const status = (page) => page.locator(".status").textContent();
const alarm = (page) => page.locator(".alarm").textContent();
const PROJECTOR = { viewport: { width: 1280, height: 720 } };

async function expectInSight(locator) {
  const { y, height } = await locator.boundingBox();
  expect(y + height).toBeLessThan(PROJECTOR.viewport.height);
}

/** At these shares of the width and of the height of the first panel. */
async function clickAt(page, across, down) {
  const panel = page.locator(".landscape").first();
  const { width, height } = await panel.boundingBox();
  await panel.click({ position: { x: across * width, y: down * height } });
}

inChromium("the workbench's views", (open) => {
  test("an unstable rate is told above the picture, with its limit, in every view", async () => {
    const unstable = { view: "curve", methods: "moments", "set.rate": 0.07 };
    const page = await open({ example: "lms-taps", ...unstable, steps: 20 }, PROJECTOR);
    await settled(page);
    // 2 / (taps + 2)
    expect(await alarm(page)).toMatch(/^The rate 0.07 is unstable.*stable below 0.0588\.$/);
    expect(await status(page)).toMatch(/^Unstable/);
    await expectInSight(page.locator(".alarm"));
    await settled(page, () => enter(page, "rate", 0.05));
    expect(await status(page)).toBe("Final");

    // The factor 1 − rate is below −1.
    const fields = { model: AVERAGE, "set.rate": 2.1, steps: 5, "methods.equilibrium": "moments" };
    const other = await open({ ...fields, "methods.passage": "exact", "methods.curve": "moments" });
    await settled(other);
    for (const view of ["Equilibrium", "Passage times", "Which wins", "Learning curve", "Over time"]) {
      await settled(other, () => tab(other, view));
      expect(await alarm(other), view).toMatch(/^The rate 2.1 is unstable.*stable below 2\.$/);
      expect(await status(other), view).not.toMatch(/Final/);
    }
  });

  test("an answer with a warning, or by an approximation alone, is not final, and the advice names a slider", async () => {
    const page = await open({ model: RUIN, view: "passage", methods: "simulation", steps: 4 });
    await settled(page);
    expect(await status(page)).toMatch(/^Done, with ?1 warning$/);
    const advice = await page.locator("#warnings").textContent();
    expect(advice).toMatch(/still under way after 4 steps.*Raise the steps/);
    expect(advice).not.toContain("--");
    await settled(page, () => enter(page, "steps", "1,000"));
    expect(await status(page)).toBe("Final");
    const { walkers } = (await answer(page)).effort;
    await settled(page, () => enter(page, "effort", 2));
    expect((await answer(page)).effort.walkers).toBe(2 * walkers);
    await method(page, "fokker-planck").check();
    await settled(page, () => method(page, "simulation").uncheck());
    expect(await status(page)).not.toMatch(/Final/);
    expect(await page.locator("#warnings").textContent()).toContain("only approximate the rule");
  });

  test("the optima become targets that leave the start outside, and the map names them and takes clicks", async () => {
    const page = await open({ example: "double-well", view: "map", "methods.passage": "exact" }, PROJECTOR);
    await settled(page);
    await settled(page, () => button(page, "Make each optimum a target").click());
    // By symmetry, from the barrier.
    for (const share of Object.values((await answer(page)).targets)) expectWithin(share, 0.5);
    expect(await page.locator(".alarm").count()).toBe(0);
    const names = page.locator(".landmarks > g").first().locator("text");
    expect(await names.allTextContents()).toEqual(["A", "B", "start"]);
    const [a, b, start] = await names.evaluateAll((all) => all.map((name) => Number(name.getAttribute("x"))));
    expect(Math.abs(start - (a + b) / 2)).toBeLessThan(0.1 * (b - a));
    expect((await downloaded(page, /^Download the figure/)).text).toContain(">start</text>");

    await settled(page, () => tab(page, "Passage times"));
    const [mean] = (await numbers(page))["mean of T"];
    expect(Number.parseFloat(mean)).toBeGreaterThan(1);
    await expectInSight(page.locator(".headline", { hasText: `mean time ${mean}` }));

    await settled(page, () => tab(page, "Which wins"));
    const { x, y, width, height } = await names.first().boundingBox();
    await settled(page, () => page.mouse.click(x + width / 2, y + height / 2));
    expect(Math.abs(Number(await field(page, "start of w").inputValue()) + 1)).toBeLessThan(0.1);
    await tab(page, "Passage times");
    await settled(page, () => method(page, "fokker-planck").check());
    expect(await alarm(page)).toMatch(/^The start lies in a target.*move the start/);
    expect(await page.locator(".note.good").count()).toBe(0);
  });

  test("steps and methods last through other tabs and a reload, and a decimal comma is read", async () => {
    const page = await open({ model: AVERAGE, view: "curve", methods: "moments", steps: 7 });
    await settled(page);
    await settled(page, () => method(page, "gaussian").check());
    await tab(page, "Over time");
    await expect.poll(() => method(page, "gaussian").isChecked(), { timeout: 60_000 }).toBe(true);
    expect(await field(page, "steps").inputValue()).toBe("7");
    await tab(page, "Which wins");
    await page.reload();
    await settled(page, () => tab(page, "Learning curve"));
    expect(await page.locator(".numbers th[scope=col]").allTextContents()).toEqual(["moments", "gaussian"]);
    await settled(page, () => enter(page, "rate", "0,05"));
    expectWithin((await answer(page)).snapshots.at(-1).mean.w, 2 * 0.95 ** 7);
    for (const text of ["1,000", "fast"]) {
      await enter(page, "rate", text);
      expect(await field(page, "rate").evaluate((input) => input.validationMessage)).toContain(
        "rate is still 0.05",
      );
    }
  });

  test("a start that was clicked can be taken back, however many weights the sliders then make", async () => {
    const page = await open({ example: "lms-taps", "set.taps": 2, steps: 3 });
    await reached(page, ["rough", "provisional", "final"]);
    expect(await field(page, "start of v[1]").inputValue()).toBe("0.5");
    await clickAt(page, 0.2, 0.2);
    await button(page, "Reset start of v[0]").click();
    await enter(page, "taps", 5);
    await page.getByRole("tab", { name: "Learning curve", selected: true }).waitFor();
    await button(page, "Reset start of v[1]").click();
    await page.waitForURL(({ hash }) => hash.includes("taps=5") && !hash.includes("start."));
  });

  test("on a phone, a slider stays under the finger as answers of any height come in", async () => {
    const fields = { model: AVERAGE, view: "equilibrium", methods: "moments" };
    const page = await open(fields, { viewport: { width: 390, height: 700 } });
    await settled(page);
    await slider(page, "rate").scrollIntoViewIfNeeded();
    await slider(page, "rate").evaluate((range) => {
      range.focus();
      window.places = [];
      // Observers are told in the order in which they were made, so this one sees what is painted.
      const watch = new ResizeObserver(() => window.places.push(range.getBoundingClientRect().top));
      watch.observe(document.querySelector(".view"));
    });
    for (const rate of [2.5, -1, 0.2]) await settled(page, () => enter(page, "rate", rate));
    const places = [
      ...(await page.evaluate(() => window.places)),
      (await slider(page, "rate").boundingBox()).y,
    ];
    expect(Math.max(...places) - Math.min(...places)).toBeLessThan(2);
  });

  test("the rows can be put in order, and some held out for a test cost", async () => {
    const rows = Array.from({ length: 20 }, (_, k) => [k + 1]);
    const table = `table:\n  columns: [x] # kept\n  rows: ${JSON.stringify(rows)}\n`;
    // At rate 1 the weight is the last row that it met.
    const model = `weights: { w: 0 }\n${table}loss: (w - x)^2 / 2\nrate: 1\n`;
    const page = await open({ model, view: "curve", methods: "moments", steps: 3 });
    await settled(page);
    expectWithin((await answer(page)).snapshots.at(-1).mean.w, 10.5);
    await settled(page, () => page.getByLabel("order of the rows").selectOption("cycle"));
    expectWithin((await answer(page)).snapshots.at(-1).mean.w, 3);
    expect(await copied(page, "Copy the command")).toContain("--order cycle");

    await page.getByLabel("order of the rows").selectOption("random");
    await settled(page, () => enter(page, "rate", 0.5));
    await settled(page, () => button(page, "Hold out rows for a test cost").click());
    expect((await downloaded(page, "Download the model")).text).toBe(
      model.replace("table:", "table:\n  holdout: 0.2"),
    );
    // At w = 0, the 16 rows and the 4 together have the cost of all 20.
    const { mean, test: tested } = (await answer(page)).snapshots[0].cost;
    expect(16 * mean.value + 4 * tested.value).toBeCloseTo((20 * 21 * 41) / 12, 6);
    expect(await page.locator("#panel svg").first().textContent()).toContain("test rows");
    expect(await page.locator(".headline").textContent()).toContain("test cost");
  });

  test("the best rate is that of the closed form, and can be put to use", async () => {
    // E[w²] after one step is 4 (1 − rate)² + rate², which is least at 4 / 5.
    const page = await open({ model: AVERAGE, view: "best", aim: "evolve", steps: 1, highest: 0.5 });
    await settled(page);
    expect(await page.locator("#warnings").textContent()).toContain("the high end of its range");
    await settled(page, () => enter(page, "highest rate", 1.5));
    expect(await status(page)).toBe("Final");
    const { best } = JSON.parse((await downloaded(page, "Data as JSON")).text);
    expectWithin(best.settings.rate, 0.8);
    expect(await copied(page, "Copy the command")).toMatch(
      /^weightspace tune evolve .*--over rate=0.005:1.5/,
    );
    await button(page, "Use this rate").click();
    await page.getByRole("tab", { name: "Learning curve", selected: true }).waitFor();
    expect(await field(page, "rate").inputValue()).toBe("0.8");
    expect(await field(page, "steps").inputValue()).toBe("1");
    // The mean of (w − 1)² is (1 − 2 rate)² + rate².
    await page.getByLabel("measure").fill("(w - 1)^2");
    await settled(page, () => page.getByLabel("measure").press("Enter"));
    expect(await page.locator(".headline").textContent()).toMatch(/^\(w - 1\)\^2 1at step 1/);
    await settled(page, () => tab(page, "Best rate"));
    expect(await page.locator(".headline").textContent()).toMatch(/^best rate 0\.40*\s/);
  });
});
