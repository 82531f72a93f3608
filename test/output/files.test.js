import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { decode } from "fast-png";
import { unzipSync } from "fflate";
import { parseHTML } from "linkedom";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import { ModelError } from "../../src/index.ts";
import { writeResult } from "../../src/node/index.ts";
import { briefJson } from "../../src/result/files/json.ts";
import { scratch } from "../cli/support.js";
import { estimate, evolution, HOSTILE, passage, resultOf, snapshot } from "./support.js";

const weights = ["a", "__proto__"];
const joint = {
  x: Float64Array.of(0, 1),
  y: Float64Array.of(10, 11, 13),
  values: Float64Array.of(1, 2, 3, 4, 5, 6),
};
const learner = (values) => Object.fromEntries(weights.map((weight) => [weight, Float64Array.from(values)]));
const paths = { steps: Float64Array.of(0, 1, 2), learners: [learner([1, 2, 3]), learner([4])] };
const snapshots = [0, 5, 7].map((n) => snapshot(n, weights, { joint, expect: { "-a": estimate(-n, 0.5) } }));
const targets = { "=1+1\n2": "a > 1", [HOSTILE]: "a < 0" };
const arrivals = passage(50, {
  targets: Object.fromEntries(Object.keys(targets).map((name) => [name, estimate(0.5)])),
});
const context = { weights, targets, expect: ["-a"], model: { name: HOSTILE, description: HOSTILE } };
const evolved = resultOf("evolve", { simulation: evolution(snapshots, { paths }) }, context);
const passed = resultOf("passage", { exact: { ...arrivals, mean: estimate(Infinity) } }, context);
const REPORT = {
  ...resultOf("report", {}, context),
  evolve: evolved,
  equilibrium: null,
  passage: passed,
  warnings: [{ code: "censored", message: HOSTILE }],
};

async function written(name, result = REPORT) {
  const path = join(scratch(), name);
  await writeResult(result, path);
  return readFileSync(path);
}

describe("JSON", () => {
  test("a file has the arrays, and infinity as text", async () => {
    const { evolve, passage } = JSON.parse(await written("a.JSON"));
    expect(evolve.results.simulation.snapshots[0].joint.values).toEqual([1, 2, 3, 4, 5, 6]);
    expect(passage.results.exact.mean).toEqual({ value: "Infinity", error: 0 });
  });

  test("the brief form escapes every control character, and loses none", () => {
    const name = "\u001B\u009B\u202E";
    const text = briefJson(resultOf("passage", {}, { model: { name } }));
    expect(text).toMatch(/^[ -~\n]*$/);
    expect(JSON.parse(text).model.name).toBe(name);
  });

  test("the brief form drops the arrays, but not a user's name that is like one's", () => {
    const result = resultOf("evolve", { exact: evolution([snapshot(1, ["curve", "paths"])]) });
    const [state] = JSON.parse(briefJson(result)).results.exact.snapshots;
    expect(state).not.toHaveProperty("marginals");
    expect(Object.keys(state.mean)).toEqual(["curve", "paths"]);
  });
});

test("CSV has a row for each number, and no cell that a spreadsheet would run", async () => {
  const { data, errors } = Papa.parse(String(await written("a.csv")), {
    header: true,
    dynamicTyping: true,
    skipEmptyLines: true,
  });
  const rows = (like) =>
    data.filter((row) => Object.entries(like).every(([column, value]) => row[column] === value));
  expect(errors).toEqual([]);
  expect(rows({ quantity: "quantile", name: "__proto__", step: 5, at: 0.9 })).toMatchObject([
    { method: "simulation", value: 15.9, error: 0.02 },
  ]);
  expect(rows({ quantity: "expect", step: 7 })).toMatchObject([{ name: "'-a", value: -7 }]);
  expect(rows({ quantity: "target" })[0].name).toBe("'=1+1\n2");
  expect(rows({ quantity: "density", name: "a", step: 5 }).map(({ at }) => at)).toEqual([
    ...snapshots[1].marginals.a.x,
  ]);
  expect(rows({ quantity: "arrived", step: 1000 })[0].value).toBe(-Math.expm1(-20));
  expect(rows({ quantity: "path", name: "a", learner: 1 })).toMatchObject([{ step: 0, value: 4 }]);
  expect(rows({ question: "passage", quantity: "quantile" })[0]).toMatchObject({ value: null, error: null });
});

/** Reads version 1 of the .npy format by its specification, not by the library that wrote it. */
function npy(bytes) {
  expect([...bytes.subarray(0, 8)]).toEqual([0x93, ...Buffer.from("NUMPY"), 1, 0]);
  const end = 10 + bytes[8] + 256 * bytes[9];
  const [, type, shape] = /'descr':\s*'<(\w+)',\s*'fortran_order':\s*False,\s*'shape':\s*\((.*)\)/.exec(
    Buffer.from(bytes.subarray(10, end)),
  );
  const { buffer } = bytes.slice(end);
  const values =
    type === "f8" ? [...new Float64Array(buffer)] : String.fromCodePoint(...new Uint32Array(buffer));
  return { type, shape: (shape.match(/\d+/g) ?? []).map(Number), values };
}

test("NPZ has float64 arrays of the right shapes", async () => {
  const files = unzipSync(new Uint8Array(await written("a.npz")));
  const read = (name) => npy(files[`${name}.npy`]);
  expect(read("evolve/simulation/mean")).toEqual({
    type: "f8",
    shape: [3, 2],
    values: [0.5, 10.5, 5.5, 15.5, 7.5, 17.5],
  });
  expect(read("evolve/simulation/quantiles_error").shape).toEqual([3, 2, 3]);
  expect(read("evolve/simulation/5/joint/density")).toMatchObject({
    shape: [2, 3],
    values: [1, 2, 3, 4, 5, 6],
  });
  expect(read("evolve/simulation/paths/weight/a")).toMatchObject({
    shape: [2, 3],
    values: [1, 2, 3, 4, NaN, NaN],
  });
  expect(read("passage/exact/mean")).toMatchObject({ shape: [], values: [Infinity] });
  expect(read("weights")).toEqual({ type: "U9", shape: [2], values: `${"a".padEnd(9, "\0")}__proto__` });
  expect(read("passage/targets").values.endsWith(HOSTILE)).toBe(true);
});

test("SVG holds every figure, and PNG draws it with its text", async () => {
  const svg = String(await written("a.svg"));
  for (const title of ["joint distribution", "Sample paths", "Passage times"]) expect(svg).toContain(title);
  expect(svg).not.toContain("<script");
  const { width, height, data, channels } = decode(await written("a.png"));
  expect([width, height]).toEqual(
    /width="(\d+)" height="(\d+)"/
      .exec(svg)
      .slice(1)
      .map((size) => 2 * size),
  );
  // The top of the sheet has nothing but its title.
  const dark = data.subarray(0, 110 * width * channels).filter((value) => value < 100);
  expect(dark.length).toBeGreaterThan(1000);
});

test("the page has formulas, tables and figures, keeps text as text, and refers to nothing outside", async () => {
  const { document } = parseHTML(String(await written("a.html")));
  const all = (selector) => [...document.querySelectorAll(selector)];
  expect(document.querySelector("h1").textContent).toBe(HOSTILE.replace(/\p{Cc}/gu, "\uFFFD"));
  expect(all("script")).toEqual([]);
  expect(all("math mfrac")).toHaveLength(1);
  expect(all("table")).toHaveLength(2);
  expect(all("figure").map(({ id }) => id)).toEqual([
    "evolve-expectations",
    "evolve-joint",
    "evolve-densities",
    "evolve-paths",
    "passage-times",
  ]);
  const addresses = all("[href], [src]").map(
    (element) => element.getAttribute("href") ?? element.getAttribute("src"),
  );
  expect(addresses.filter((address) => !address.startsWith("data:"))).toEqual([]);
  expect(document.documentElement.outerHTML).not.toMatch(/url\([^#]|@import/);
  const ids = all("[id]").map(({ id }) => id);
  expect(new Set(ids).size).toBe(ids.length);
});

describe("replacing a file", () => {
  test("follows a link, keeps the permissions and leaves nothing else behind", async () => {
    const folder = scratch();
    const [real, link] = [join(folder, "real.json"), join(folder, "link.json")];
    writeFileSync(real, "old", { mode: 0o600 });
    symlinkSync(real, link);
    await writeResult(passed, link);
    expect(JSON.parse(readFileSync(real, "utf8")).command).toBe("passage");
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(statSync(real).mode & 0o777).toBe(0o600);
    expect(readdirSync(folder).sort()).toEqual(["link.json", "real.json"]);
  });

  test.each([
    ["a.txt", /must end in/],
    ["folder.json", /is a folder/],
    ["missing/a.json", /there is no folder/],
    [`${"a".repeat(300)}.json`, /too long/],
  ])("refuses bad path %#", async (name, message) => {
    const folder = scratch();
    mkdirSync(join(folder, "folder.json"));
    const error = await writeResult(passed, join(folder, name)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ModelError);
    expect(error.message).toMatch(message);
    expect(readdirSync(folder)).toEqual(["folder.json"]);
  });
});
