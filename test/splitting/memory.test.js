import { expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { expectNear } from "../simulation/support.js";
import { climbTime, engine, split } from "./support.js";

/** A climb of 12 rungs whose chance `up` may use further variables. */
const climbWith = (up, { weights, update, data, state }) =>
  defineModel({
    weights: { w: 0, ...weights },
    data: { u: "uniform(0, 1)", ...data },
    update: { w: `if(u < (${up}), 1, -(w > 0))`, ...update },
    ...(state && { state }),
    rate: 1,
    target: "w >= 12",
  });

async function whyNoMean(model, options) {
  const settings = { method: "splitting", tolerance: 0.3, walkers: 16384, ...options };
  const { results, warnings } = await engine.passage(model, settings);
  expect(results.splitting.mean).toBeNull();
  expect(results.splitting.arrives).toBeNull();
  return warnings[0].message;
}

async function expectClimbTime(model) {
  const mean = climbTime(0.25, 12);
  expectNear((await split(model, { walkers: 8192 })).mean, mean, 0.3 * mean);
}

const committing = { weights: { a: 0 }, data: { s: "choice([-1, 1])" }, update: { a: "s * (a == 0)" } };
const counting = { state: { t: { start: 0, next: "t + 1" } } };

test("learners that commit to different rates of escape get no mean from the average rate", async () => {
  expect(await whyNoMean(climbWith("0.275 + 0.025 * a", committing))).toMatch(/keep their value of a/);
});

test("a lasting value that leaves the rate alone changes nothing", async () => {
  await expectClimbTime(climbWith("0.25 * a^2", committing));
});

test("a counter that changes the rule long after the run is named", async () => {
  expect(await whyNoMean(climbWith("if(t > 100000, 0.35, 0.25)", counting))).toMatch(/state t is still/);
});

test("a counter that only ends a warm-up changes nothing", async () => {
  await expectClimbTime(climbWith("0.25 * (1 - 0.5^t)", counting));
});

test("a fast state that can get stuck for good is followed", async () => {
  const streak = {
    data: { b: "bernoulli(0.5)" },
    state: { c: { start: 0, next: "if(c >= 20, c, (c + 1) * b)" } },
  };
  expect(await whyNoMean(climbWith("0.25 * (c < 20)", streak), { steps: 256, walkers: 4096 })).toMatch(
    /rising c/,
  );
});

test("a target that is a staircase is approached along its argument", async () => {
  const model = defineModel({
    weights: { w: 0 },
    data: { u: "uniform(0, 1)" },
    update: { w: "if(u < 0.25, 1, -(w > 0))" },
    rate: 1,
    target: "floor(w / 12) >= 1",
  });
  await expectClimbTime(model);
});
