import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, extname, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { CLI, finished, start } from "../cli/support.js";
import { needing, onPath } from "../needs.js";

export const APP = join(dirname(CLI), "workbench");
const executablePath = onPath("chromium", "chromium-browser", "google-chrome");
/** In milliseconds. Only a fault is waited for this long. */
const PATIENCE = 150_000;

/** A fair walk between two walls, 2 and 3 steps away: T has the mean 2 · 3, and `high` wins 2 times in 5. */
export const RUIN = `name: Ruin
constants: { stake: 1 }
weights:
  w: { start: 0, range: [-3, 4] }
data:
  x: choice([-1, 1])
update:
  w: stake * x
rate: 1
target: { low: w < -1.99, high: w > 2.99 }
`;

/** w ← (1 − rate) w + rate x, so the mean is (1 − rate)^n w(0). */
export const AVERAGE = `weights:
  w: { start: 2, range: [-4, 4] }
data:
  x: normal(0, 1)
loss: (w - x)^2 / 2
rate: 0.1
target: w < 0
`;

export function expectWithin({ value, error }, truth) {
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(2 * error + 1e-12);
  expect(error).toBeLessThan(0.02 * Math.max(1, Math.abs(truth)));
}

/** Runs `weightspace workbench` for as long as the test lasts, and gives its address. */
export async function served(args = [], options = {}) {
  const child = start(process.execPath, [CLI, "workbench", ...args, "--port", "0"], options);
  return /http:\S+/.exec(await once(child.stdout, "data"))[0];
}

/** Its weight settles about the mean of x. */
export const MEAN = {
  model: "weights: { w: 0 }\ndata:\n  x: normal(0, 1)\nloss: (w - x)^2 / 2\nrate: 0.5\n",
  view: "equilibrium",
  methods: "moments",
};

const FOLDER = "/course/week-3/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/** Knows nothing of the workbench, and has it in a subfolder. */
function staticHost({ url }, response) {
  try {
    const name = new RegExp(`^${FOLDER}([\\w.-]*)$`).exec(url)[1] || "index.html";
    const content = readFileSync(join(APP, name));
    response
      .writeHead(200, { "Content-Type": TYPES[extname(name)] ?? "application/octet-stream" })
      .end(content);
  } catch {
    response.writeHead(404).end();
  }
}

/**
 * Declares tests that get `open(fields, options)`: a fresh visitor's page at the address with those fields. Each such
 * test fails on any error in the console, any dialog, and any request, a worker's too, that leaves the app's folder.
 */
export function inChromium(title, declare) {
  needing("Chromium", executablePath)(title, () => {
    let [host, browser, home] = [];
    beforeAll(async () => {
      host = createServer(staticHost).listen(0, "127.0.0.1");
      await once(host, "listening");
      home = `http://127.0.0.1:${host.address().port}${FOLDER}`;
      browser = await chromium.launch({ executablePath, timeout: PATIENCE });
    }, PATIENCE);
    afterAll(async () => {
      await browser?.close();
      host?.close();
    }, PATIENCE);

    declare(async (fields, { at = home, ...options } = {}) => {
      const context = await browser.newContext({
        viewport: { width: 1440, height: 900 },
        reducedMotion: "reduce",
        permissions: ["clipboard-read", "clipboard-write"],
        ...options,
      });
      context.setDefaultTimeout(PATIENCE);
      const faults = [];
      context.on("console", (line) => line.type() === "error" && faults.push(line.text()));
      context.on("weberror", (failure) => faults.push(failure.error().stack));
      context.on("dialog", (dialog) => faults.push(dialog.message()));
      context.on("request", (request) => request.url().startsWith(at) || faults.push(request.url()));
      onTestFinished(async () => {
        await context.close();
        expect(faults).toEqual([]);
      }, PATIENCE);
      const page = await context.newPage();
      await page.goto(typeof fields === "string" ? fields : `${at}#${new URLSearchParams(fields)}`);
      return page;
    });
  });
}

/** Waits for the status to be one of `states`, with an answer after number `serial`. */
export function reached(page, states, serial = -1) {
  const isThere = ([wanted, last]) => {
    const status = document.querySelector(".status")?.dataset;
    return status && Number(status.serial) > last && wanted.includes(status.state) && status.state;
  };
  return page.waitForFunction(isThere, [states, serial]).then((state) => state.jsonValue());
}

/** Does `act`, and waits for all the work that it causes. */
export async function settled(page, act) {
  const serial = act ? Number(await page.locator(".status").getAttribute("data-serial")) : -1;
  await act?.();
  return reached(page, ["final", "refused", "failed"], serial);
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const slider = (page, name) => page.getByRole("slider", { name, exact: true });
export const field = (page, name) => page.getByRole("textbox", { name: `Value of ${name}`, exact: true });
export const editor = (page) => page.getByRole("textbox", { name: "The model's text" });

export async function enter(page, name, value) {
  await field(page, name).fill(String(value));
  await field(page, name).press("Enter");
}

/** The table: label → one text for each method. */
export const numbers = (page) =>
  page.locator(".numbers tbody").evaluate(({ rows }) => {
    const texts = Array.from(rows, ({ cells }) => Array.from(cells, (cell) => cell.textContent));
    return Object.fromEntries(texts.map(([label, ...cells]) => [label, cells]));
  });

export async function downloaded(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}

/** The first method's answer, in all its digits. */
export const answer = async (page) =>
  Object.values(JSON.parse((await downloaded(page, "Data as JSON")).text).results)[0];

export async function copied(page, name) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await button(page, name).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()), { timeout: PATIENCE })
    .not.toBe("");
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Drops `files`, name → content, all at once. */
export async function drop(page, files) {
  const dataTransfer = await page.evaluateHandle(
    (packed) => {
      const transfer = new DataTransfer();
      for (const [name, text] of packed)
        transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
      return transfer;
    },
    Object.entries(files).map(([name, content]) => [name, Buffer.from(content).toString("base64")]),
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

/** Ticks the boxes with these labels in the preview of a table, and takes the table. */
export async function pick(page, ...labels) {
  for (const label of labels) await page.getByLabel(label, { exact: true }).check();
  return settled(page, () => button(page, "Use this table").click());
}

export const modelOf = async (page) => (await downloaded(page, "Download the model")).text;

/** Goes to another address in the same page, which is much quicker than a new visit. */
export const follow = (page, fields) =>
  page.evaluate((hash) => (location.hash = hash), String(new URLSearchParams(fields)));

/** What a command prints when it is pasted into a shell in `cwd`. */
export async function pasted(command, cwd) {
  const script = `weightspace() { "$NODE" "$CLI" "$@"; }; ${command}`;
  const env = { ...process.env, NODE: process.execPath, CLI };
  const { stdout, stderr, status } = await finished(start("sh", ["-c", script], { cwd, env }));
  expect(status, stderr).toBe(0);
  return stdout;
}
