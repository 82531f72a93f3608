// What a link holds, and which files a model is given.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addressOf, NO_SETTINGS, setupAt } from "../../workbench/page/address.ts";
import { galleryOf } from "../../scripts/gallery.js";
import { run, scratch } from "../cli/support.js";
import {
  answer,
  button,
  copied,
  drop,
  editor,
  enter,
  field,
  follow,
  inChromium,
  MEAN,
  modelOf,
  numbers,
  pick,
  reached,
  served,
  settled,
} from "./support.js";

const EXAMPLES = join(import.meta.dirname, "../../examples");
const catalogue = galleryOf(EXAMPLES);
const ENGEL = readFileSync(join(EXAMPLES, "engel.yaml"), "utf8");
const MOMENTS = { view: "equilibrium", methods: "moments" };
/** Food is a quarter of each income, so `share` settles on that. */
const OWN_ENGEL = "income,foodexp\n1000,250\n2000,500\n3000,750\n";

/** Version 0.1.0 wrote the fields as they are, in this order. */
const unsealed = (fields) => `#${new URLSearchParams(fields)}`;

test("a link is refused wherever it is cut, and if its data is changed", async () => {
  const data = [{ name: "engel.csv", text: OWN_ENGEL }];
  const setup = { text: ENGEL, data, settings: { ...NO_SETTINGS, set: { rate: 0.125 } } };
  const address = addressOf(setup, catalogue);
  expect(await setupAt(address, catalogue)).toMatchObject(setup);
  // The last "=1" holds nothing.
  for (let length = 2; length < address.length - 2; length++)
    expect(await setupAt(address.slice(0, length), catalogue), `${length}`).toHaveProperty("refusal");
  expect(await setupAt(address.replace("2000", "200"), catalogue)).toHaveProperty("refusal");
  expect((await setupAt(address.replace("0.125", "0.5"), catalogue)).settings.set).toEqual({ rate: 0.5 });
});

test("a link of version 0.1.0 opens whole; cut within a row of its table, it is refused or doubted", async () => {
  const linkTo = (data) => unsealed({ view: "curve", model: ENGEL, file: "engel.csv", data });
  const whole = linkTo(OWN_ENGEL);
  const opened = await setupAt(whole, catalogue);
  expect(opened).toMatchObject({
    text: ENGEL,
    data: [{ name: "engel.csv", text: OWN_ENGEL }],
    caveat: undefined,
  });
  for (let length = whole.indexOf("&file") + 2; length < whole.length; length++) {
    const cut = whole.slice(0, length);
    const { refusal, caveat } = await setupAt(cut, catalogue);
    if (/(file.*csv|%2?|%0|%0A\d+)$/.test(cut)) expect(refusal, cut).toMatch(/cut short/);
    else if (!cut.endsWith("%0A")) expect(refusal ?? caveat, cut).toMatch(/cut short|holds all of engel.csv/);
  }
  for (const data of [OWN_ENGEL.trim(), `${OWN_ENGEL}Source: Engel`])
    expect((await setupAt(linkTo(data), catalogue)).data[0].text).toBe(data);
  // A short last row may be the file's own.
  const ragged = `${OWN_ENGEL}4000`;
  const { regardless } = await setupAt(linkTo(ragged), catalogue);
  expect((await setupAt(regardless, catalogue)).data[0].text).toBe(ragged);
  expect(await setupAt("#example=eng", catalogue)).toHaveProperty("refusal");
});

inChromium("links and missing files", (open) => {
  test("a link shows another visitor the same, holds only the files in use, and is refused if cut", async () => {
    const page = await open(MEAN);
    await settled(page);
    await drop(page, { "a & b.csv": "x\n1\n2\n6543\n" });
    await pick(page);
    await settled(page, () => enter(page, "rate", 0.25));
    const link = await copied(page, "Copy link");
    await page.getByText("It holds your data: anyone who has it can read all of a & b.csv").waitFor();
    const other = await open(link);
    await settled(other);
    expect(await field(other, "rate").inputValue()).toBe("0.25");
    expect(await modelOf(other)).toBe(await modelOf(page));
    expect(await numbers(other)).toEqual(await numbers(page));
    expect((await answer(other)).mean.w.value).toBeCloseTo(2182, 6);

    await other.goto(link.slice(0, link.indexOf("6543")));
    expect(await other.getByRole("alert").textContent()).toMatch(/cut short/);
    expect(await other.locator(".status").count()).toBe(0);

    await settled(page, () => editor(page).press("ControlOrMeta+z"));
    expect(await copied(page, "Copy link")).not.toContain("6543");
    await page.getByText("The link is copied.", { exact: true }).waitFor();
    await settled(page, () => editor(page).press("ControlOrMeta+Shift+Z"));
    expect(await copied(page, "Copy link")).toContain("6543");
    await settled(page, () => drop(page, { "other.yaml": `${MEAN.model}# once read a & b.csv\n` }));
    expect(await copied(page, "Copy link")).not.toContain("6543");
  });

  test("a long table lasts through a reload, and a visitor who lacks it is asked for it", async () => {
    const long = OWN_ENGEL + "1000,250\n".repeat(3000);
    const page = await open({ example: "engel", ...MOMENTS });
    await settled(page);
    await settled(page, () => drop(page, { "engel.csv": long }));
    await page.reload();
    await settled(page);
    expect((await answer(page)).mean.share.value).toBeCloseTo(0.25, 9);
    const link = await copied(page, "Copy link");
    await page.getByText("engel.csv is too long to go in it").waitFor();

    const other = await open(link);
    const isAsked = async () => {
      await other.getByText("This model needs engel.csv.").waitFor();
      await reached(other, ["mistaken"]);
      expect(await other.locator(".numbers").count()).toBe(0);
    };
    await isAsked();
    const [chooser] = await Promise.all([
      other.waitForEvent("filechooser"),
      button(other, "Choose the file").click(),
    ]);
    await chooser.setFiles({ name: "engel.csv", mimeType: "text/csv", buffer: Buffer.from(long) });
    await reached(other, ["final"]);
    expect((await answer(other)).mean.share.value).toBeCloseTo(0.25, 9);

    // Links of version 0.1.0: to a table that stayed in the sender's browser, and to an edited example.
    await follow(other, { example: "engel", ...MOMENTS, file: "engel.csv", kept: "engel.csv 12345" });
    await isAsked();
    await settled(other, () => follow(other, { ...MOMENTS, model: ENGEL.replace("1e-7", "2e-7") }));
    await other.getByText("so the examples' file is used").waitFor();
    expect((await answer(other)).mean.share.value).toBeCloseTo(0.6, 1);

    await drop(other, { "my.yaml": ENGEL });
    await isAsked();
    await button(other, "Use the examples’ engel.csv").click();
    await other.waitForURL(/example=engel/);
  });

  test("a served model asks for its missing table, and one that has gone gives the command's message", async () => {
    const cwd = scratch();
    const path = join(cwd, "my.yaml");
    writeFileSync(path, ENGEL);
    const at = await served([path]);
    const said = async () => (await run(["inspect", path])).stderr;
    const page = await open(MOMENTS, { at });
    await reached(page, ["mistaken"]);
    await page.reload();
    await reached(page, ["mistaken"]);
    const reason = (await page.locator(".wanted .aside").textContent()).replace("The command says: ", "");
    expect(await said()).toContain(reason);
    expect(reason).toContain(join(cwd, "engel.csv"));

    rmSync(path);
    await page.goto(at);
    expect(await said()).toContain(await page.getByRole("alert").textContent());
    mkdirSync(path);
    await page.reload();
    expect(await page.getByRole("alert").textContent()).toBe(`${path} is a folder, not a file.`);
    await page.getByRole("link", { name: "Start from an example" }).click();
    await page.getByRole("heading", { name: "Double well" }).waitFor();
  });
});
