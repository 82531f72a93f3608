import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineModel, evolve, tune } from "../../src/index.ts";
import { readModel, readResult, writeResult } from "../../src/node/index.ts";
import { tuneRows } from "../../src/result/text/tune-summary.ts";
import { run, scratch } from "../cli/support.js";

const TAPS = 8;
const LMS = defineModel({
  weights: { v: { size: TAPS, start: 0.5 } },
  data: { s: `normal(zeros(${TAPS}), 1)`, noise: "normal(0, 1)" },
  loss: "(noise - dot(v, s))^2 / 2",
  rate: 0.02,
});
const AVERAGE = defineModel({
  weights: { w: 3 },
  data: { x: "normal(0, 1)" },
  update: { w: "x - w" },
  rate: 0.1,
});

/** ⟨|v|²⟩ after one more step of white LMS. */
const next = (e, rate) => e * (1 - 2 * rate + rate ** 2 * (TAPS + 2)) + rate ** 2 * TAPS;
const after = (steps, rate) => Array.from({ length: steps }).reduce((e) => next(e, rate), TAPS / 4);
const leastOf = (f, candidates) => candidates.reduce((a, b) => (f(b) < f(a) ? b : a));
const BEST_CONSTANT = leastOf(
  (rate) => after(60, rate),
  Array.from({ length: 20_000 }, (_, k) => 0.02 + k * 2e-6),
);
const holds = ({ value, error }, truth, slack = 0) =>
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error + slack);

test("the best schedule of white LMS takes the best step each time", async () => {
  const { best, baselines, search } = await tune("evolve", LMS, {
    at: 60,
    minimize: "dot(v, v)",
    schedule: [0, 0.3],
  });
  let e = TAPS / 4;
  for (const rate of best.schedule) {
    const greedy = e / (e * (TAPS + 2) + TAPS);
    expect(rate / greedy).toBeCloseTo(1, 2);
    e = next(e, greedy);
  }
  expect([search.by, best.schedule.length]).toEqual(["adjoint", 60]);
  expect(best.objective.value / e).toBeCloseTo(1, 6);
  holds(baselines.constant.settings.rate, BEST_CONSTANT, 1e-6);
  for (const { formula, objective, curve } of Object.values(baselines)) {
    expect(objective.value).toBeGreaterThan(e);
    expect(curve.steps.at(-2), formula).toBe(curve.steps.at(-1) - 1);
    expect(curve.objective.at(-1), formula).toBeCloseTo(objective.value, 9);
  }
});

test("the best schedule of a running mean is Kalman's gain, which the form c / (n + n0) holds", async () => {
  const { baselines } = await tune("evolve", AVERAGE, { at: 20, minimize: "w^2", schedule: "0:1" });
  holds(baselines.inverse.settings.c, 1);
  holds(baselines.inverse.settings.n0, 1 + 1 / 9);
});

test("a simulated search is judged on new random numbers, and its error holds", async () => {
  const options = { at: 60, method: "simulation", walkers: 1000, threads: 1 };
  const { best, trials } = await tune("evolve", LMS, {
    ...options,
    minimize: "dot(v, v)",
    over: { rate: [0.005, 0.15] },
  });
  const rate = best.settings.rate.value;
  holds(best.settings.rate, BEST_CONSTANT);
  const again = await evolve(LMS, { ...options, set: { rate }, expect: "dot(v, v)" });
  expect(best.objective).toEqual(again.results.simulation.snapshots[0].expect["dot(v, v)"]);
  expect(trials.values[trials.settings.rate.indexOf(rate)]).not.toBe(best.objective.value);
});

test("knots come near the best schedule where there is no adjoint", async () => {
  const options = {
    at: 10,
    minimize: "w^2",
    schedule: [0.01, 1],
    method: "simulation",
    walkers: 1000,
    threads: 1,
  };
  const { best, search } = await tune("evolve", AVERAGE, options);
  const truth = best.schedule.reduce((e, rate) => e * (1 - rate) ** 2 + rate ** 2, 9);
  expect(search.by).toBe("knots");
  expect(truth * (10 + 1 / 9)).toBeLessThan(1.03);
  holds(best.objective, truth);
});

test("a best on a bound is said to be so, and rates without an equilibrium do not win", async () => {
  // The variance is μ / (2 − μ).
  const { best, warnings } = await tune("equilibrium", AVERAGE, {
    minimize: "w^2",
    over: { rate: [0.1, 5] },
  });
  expect(best.onBound).toEqual({ rate: "low" });
  holds(best.objective, 0.1 / 1.9, 1e-15);
  expect(warnings.map(({ code }) => code)).toEqual(["on-bound"]);
  await expect(tune("equilibrium", AVERAGE, { maximize: "w^2", over: { rate: [3, 5] } })).rejects.toThrow(
    /No setting/,
  );
});

test.each([
  ["evolve", { at: 5 }, /either over/],
  ["evolve", { over: { rate: [0.1, 1] } }, /one step in at/],
  ["evolve", { at: 5, over: { rate: "1:0.1" } }, /low < high/],
  ["evolve", { at: 5, over: { rat: [0.1, 1] } }, /Did you mean "rate"/],
  ["evolve", { at: 5, over: { batch: [1.2, 2.5] } }, /at least two/],
  ["evolve", { at: 5, schedule: [0, 1], minimize: "v[0]", maximize: "v[0]" }, /not both/],
  ["equilibrium", { schedule: [0, 1] }, /goes with evolve/],
  ["passage", { over: { rate: [0.1, 1] } }, /needs a target/],
])("tune %s refuses %j", (question, options, message) =>
  expect(tune(question, LMS, options)).rejects.toThrow(message),
);

test("a search can be cancelled", async () => {
  const controller = new AbortController();
  const options = {
    at: 60,
    schedule: [0, 0.3],
    signal: controller.signal,
    onProgress: () => controller.abort(),
  };
  await expect(tune("evolve", LMS, options)).rejects.toThrow(/abort/);
});

test("a tuned model runs from another folder, and a saved result is shown as it was", async () => {
  const folder = scratch();
  const path = (name) => join(folder, name);
  mkdirSync(path("out"));
  writeFileSync(path("rows.csv"), "x,y\n1,2\n2,3\n-1,0.5\n");
  writeFileSync(
    path("fit.yaml"),
    `# A line
constants: { schedule: &one 1, scale: *one }
weights: { w: [0, 0] }
table: { file: rows.csv, columns: { x: x, y: y } }
loss: scale * schedule * (y - w[0] - w[1] * x)^2 / 2
rate: 0.1 # a guess
`,
  );
  const flags =
    "--at 20 --schedule 0:0.3 --set schedule=0.5 --start w[1]=2 --out out/tuned.yaml --out saved.json";
  const tuned = await run(["tune", "evolve", "fit.yaml", ...flags.split(" ")], { cwd: folder });
  expect(tuned.status, tuned.stderr).toBe(0);
  expect(readFileSync(path("out/tuned.yaml"), "utf8")).toMatch(/^# A line\n.*# a guess\n/s);

  const saved = await readResult(path("saved.json"));
  const { results } = await evolve(await readModel(path("out/tuned.yaml")), {
    at: [20, 30],
    expect: "cost",
    method: "moments",
  });
  holds(saved.best.objective, results.moments.snapshots[0].expect.cost.value);
  const shown = await run(
    ["show", "saved.json", "--out", "page.html", "--out", "rates.csv", "--out", "all.npz"],
    { cwd: folder },
  );
  expect(shown.stdout).toBe(tuned.stdout);
  expect(readFileSync(path("rates.csv"), "utf8").split("\n")[20]).toBe(`19,${saved.best.schedule[19]}`);
  expect(readFileSync(path("page.html"), "utf8")).toContain("--schedule 0:0.3");
  await expect(writeResult(saved, path("lost.yaml"))).rejects.toThrow(/which folder/);
});

test("a constant that takes the place of a schedule is said to", async () => {
  const codes = async (rate) => {
    const model = defineModel({ weights: { w: 3 }, data: { x: "normal(0, 1)" }, loss: "(w - x)^2", rate });
    return (await tune("evolve", model, { at: 5, over: { rate: [0.01, 1] } })).warnings.map(
      ({ code }) => code,
    );
  };
  expect(await codes("1 / (n + 3)")).toContain("schedule-replaced");
  expect(await codes(0.1)).not.toContain("schedule-replaced");
});

test("schedules whose objectives differ only far down are shown apart", () => {
  const tuned = (value) => ({ settings: {}, objective: { value, error: 1e-8 } });
  const rows = tuneRows({
    best: { ...tuned(1e6 + 0.25), schedule: [] },
    baselines: { constant: tuned(1e6 + 0.26) },
  });
  expect(rows.map(([, text]) => Number(text))).toEqual([1e6 + 0.25, 1e6 + 0.26]);
});
