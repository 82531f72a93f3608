// Changing the model on the page, and keeping the changes.
import { expect, test } from "vitest";
import {
  answer,
  button,
  drop,
  editor,
  field,
  inChromium,
  MEAN,
  modelOf,
  pick,
  reached,
  RUIN,
  settled,
  slider,
} from "./support.js";

const PASSAGE = { model: RUIN, view: "passage", methods: "exact" };

async function append(page, text) {
  await editor(page).press("ControlOrMeta+End");
  await page.keyboard.insertText(text);
}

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

  test("Enter makes a new line, unless an item has been chosen", async () => {
    const page = await open(PASSAGE);
    await editor(page).press("ControlOrMeta+End");
    await page.keyboard.type("batch: Age");
    await page.getByRole("option", { name: "arange" }).waitFor();
    // The list takes no key in its first moments.
    const isChosen = async () => {
      await page.keyboard.press("ArrowDown");
      return page.getByRole("option", { selected: true }).count();
    };
    expect(await page.getByRole("option", { selected: true }).count()).toBe(0);
    await page.keyboard.press("Enter");
    await page.keyboard.type("mome");
    await page.getByRole("option", { name: "momentum" }).waitFor();
    await expect.poll(isChosen).toBe(1);
    await page.keyboard.press("Enter");
    expect(await modelOf(page)).toBe(`${RUIN}batch: Age\nmomentum: `);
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
    await drop(page, { [`${markup.replaceAll("/", "")}.csv`]: `"${markup.replaceAll('"', '""')}"\n-1\n1\n` });
    await page.getByLabel("Model", { exact: true }).selectOption({ index: 2 });
    expect(await page.locator(".planted").count()).toBe(0);
    expect(await pick(page, `x: ${markup}`)).toBe("final");
    expect(await page.locator(".lead").textContent()).toContain(`reads ${markup}`);
    expect(await page.locator(".planted").count()).toBe(0);
  });

  test("on a phone in the dark, the keyboard reaches every view, and none is wider than the screen", async () => {
    const page = await open(
      { model: RUIN, steps: 10 },
      { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
    );
    await settled(page);
    await page.getByRole("tab", { selected: true }).focus();
    for (const title of [
      "Best rate",
      "Learning curve",
      "Which wins",
      "Passage times",
      "Equilibrium",
      "Over time",
    ]) {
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
