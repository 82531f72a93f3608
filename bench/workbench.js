// The workbench in Chromium: from a slider's move to the first new picture, and what a visitor downloads.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { chromium } from "playwright-core";
import { CLI, here, median } from "./measure.js";

const EXAMPLES = { "double-well": 1, "xor-line": 1, "double-well-2d": 2, "xor-plane": 2 };
const VIEWS = ["Over time", "Equilibrium", "Passage times", "Which wins", "Learning curve"];
/** The rate is moved in every view. These change the rule's form, which is then compiled anew. */
const OTHER_SLIDERS = ["batch", "momentum"];
const MOVES = 11;
const APP = here("..", "dist", "workbench");

/** Runs on the page. In milliseconds, from the slider's event until the frame with the new picture has been painted. */
function timeMove([name, notches]) {
  const [status, slider] = [".status", `[aria-label=${name}]`].map((each) => document.querySelector(each));
  const { serial } = status.dataset;
  const began = performance.now();
  slider.valueAsNumber += notches;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      const isNew = status.dataset.serial !== serial && status.dataset.state !== "working";
      if (!isNew || !document.querySelector("#panel svg[role=img]")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
    });
    observer.observe(status, { attributes: true });
  });
}

/** Runs on the page. The browser tells only of tasks that block it for over 50 ms. */
function watchForFreezes() {
  window.longestTask = 0;
  new PerformanceObserver((tasks) => {
    window.longestTask = Math.max(window.longestTask, ...tasks.getEntries().map(({ duration }) => duration));
  }).observe({ type: "longtask" });
}

/** The median, the least and the greatest. Each move interrupts the refining of the last, as a lecturer's would. */
async function timesIn(page, view, slider) {
  const refining = () => page.waitForSelector(".status:not([data-state=working], :has(progress[value='0']))");
  await page.getByRole("tab", { name: view }).click();
  const times = [];
  for (let move = 0; move < MOVES; move++) {
    await refining();
    times.push(await page.evaluate(timeMove, [slider, move % 2 === 0 ? 3 : -2]));
  }
  await page.getByRole("button", { name: `Reset ${slider}` }).click();
  return `${median(times).toFixed(0)} (${Math.min(...times).toFixed(0)}–${Math.max(...times).toFixed(0)})`;
}

function sizeOf(what, names) {
  const contents = names.map((name) => readFileSync(`${APP}/${name}`));
  const total = (compress) =>
    (contents.reduce((sum, each) => sum + compress(each).length, 0) / 1000).toFixed(0);
  return {
    size: what,
    files: names.length,
    "gzip, kB": total((each) => gzipSync(each, { level: 9 })),
    "Brotli, kB": total(brotliCompressSync),
  };
}

export async function* workbench() {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  const server = spawn(process.execPath, [CLI, "workbench", "--port", "0"]);
  try {
    const [address] = /http:\S+/.exec(await once(server.stdout, "data"));
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
    context.setDefaultTimeout(0);
    const fetched = new Set();
    context.on("request", (request) => fetched.add(new URL(request.url()).pathname.slice(1) || "index.html"));
    for (const [example, weights] of Object.entries(EXAMPLES)) {
      const page = await context.newPage();
      await page.goto(`${address}#example=${example}`);
      const row = { "slider to picture, ms": example, weights };
      await page.waitForSelector("#panel svg[role=img]");
      await page.evaluate(watchForFreezes);
      for (const view of VIEWS) row[view] = await timesIn(page, view, "rate");
      for (const slider of OTHER_SLIDERS)
        row[`${VIEWS[0]}, ${slider}`] = await timesIn(page, VIEWS[0], slider);
      row["longest freeze"] = Math.round(await page.evaluate(() => window.longestTask)) || "under 50";
      await page.close();
      yield row;
    }
    yield sizeOf("all that those visits fetched", [...fetched]);
    yield sizeOf("the whole folder", readdirSync(APP));
  } finally {
    server.kill();
    await browser.close();
  }
}
