import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createEngine, defineModel, equilibrium, evolve, ModelError, passage } from "../../src/index.ts";
import { stepsFrom } from "../../src/questions/check.ts";
import { stepKey } from "../../src/result/types.ts";
import { lms, ruin } from "../simulation/models.js";

const plane = defineModel({
  weights: { w: [0, 0] },
  data: { x: "normal([0, 0], 1)" },
  update: { w: "x - w" },
  rate: 0.5,
});

async function refusal(asked) {
  const error = await asked.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ModelError);
  return error.message;
}

test.each([
  [{ walkers: 1e18 }, /walkers.*from 1 to 1,000,000,000,000/],
  [{ walkers: NaN }, /walkers.*not NaN/],
  [{ walkers: "100" }, /walkers.*not "100"/],
  [{ walkers: 1e12, at: 1e9, method: "simulation" }, /days/],
  [{ grid: [1e6, 1e6] }, /2\^24/],
  [{ grid: [20, 20, 20] }, /each state variable \(2 here\)/],
  [{ at: -1 }, /whole steps.*not -1/],
  [{ at: [1.5] }, /whole steps/],
  [{ at: [] }, /at least one/],
  [{ at: "1,,2" }, /low:high:count/],
  [{ at: "9:1:3" }, /low ≤ high/],
  [{ at: "0:1e9:1e9" }, /at most 10,001/],
  [{ at: 1e20 }, /equilibrium/],
  [{ walker: 5 }, /option "walker". Did you mean "walkers"/],
  [{ constructor: 5 }, /Unknown option/],
  [{ rate: 0.1 }, /within the option "set"/],
  [{ method: "simulaton" }, /Did you mean "simulation"/],
  [{ method: [] }, /at least one/],
  [{ precision: "half" }, /f32 and f64/],
  [{ tolerance: 0 }, /tolerance/],
  [{ seed: 0.5 }, /seed/],
  [{ threads: 0 }, /threads/],
  [{ set: { rate: NaN } }, /"rate" must be a finite number/],
  [{ set: "rate=1" }, /set must be an object/],
  [{ expect: [3] }, /expect must be text/],
  [{ onResult: true }, /function/],
  [{ signal: {} }, /AbortSignal/],
  [{ paths: 3, method: "descent" }, /descent,simulation/],
])("%j is refused", async (options, pattern) => {
  expect(await refusal(evolve(plane, { at: 1, ...options }))).toMatch(pattern);
});

test("what is no model, no options or no question for this model is refused", async () => {
  expect(await refusal(evolve({ weights: { w: 0 } }))).toMatch(/defineModel/);
  expect(await refusal(evolve(plane, 10))).toMatch(/options must be an object/);
  expect(await refusal(passage(plane))).toMatch(/key target/);
  expect(await refusal(equilibrium(plane, { set: { rate: "1 / (n + 1)" } }))).toMatch(/evolve/);
  expect(() => createEngine({ walkers: 3 })).toThrow(ModelError);
});

test("steps are sorted and distinct, from a list or from text", () => {
  expect(stepsFrom([100, 20, 100, 3])).toEqual([3, 20, 100]);
  expect(stepsFrom(" 1e3, 0:10:4 ,3")).toEqual([0, 3, 7, 10, 1000]);
  expect(stepsFrom("0:1e300:3")).toEqual([0, 5e299, 1e300]);
});

test("a step's key is its full digits", () => {
  expect([0, 120, 1e16, 2.5e22].map(stepKey)).toEqual([
    "0",
    "120",
    `1${"0".repeat(16)}`,
    `25${"0".repeat(21)}`,
  ]);
});

test("a result's own settings reproduce it", async () => {
  const first = await passage(ruin(), {
    method: "simulation",
    at: "5,9",
    set: { rate: 0.05 },
    walkers: 500,
    seed: 7,
  });
  expect(await passage(ruin(), first.settings)).toEqual(first);
  const { name, version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  expect(first.product).toEqual({ name, version });
});

test("another seed gives other digits", async () => {
  const [a, b] = await Promise.all(
    [1, 2].map((seed) => evolve(lms(0.1), { method: "simulation", at: 3, walkers: 50, seed })),
  );
  expect(a.results.simulation.snapshots[0].mean.v.value).not.toBe(
    b.results.simulation.snapshots[0].mean.v.value,
  );
});
