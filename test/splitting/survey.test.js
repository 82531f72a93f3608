import { expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { expectNear } from "../simulation/support.js";
import { climbTime, engine, split } from "./support.js";

const rung = (w, x, up) => `if(${x} < ${up}, 1, if(${w} > 0.5, -1, 0))`;

async function whyNoMean(model, options) {
  const settings = { method: "splitting", tolerance: 0.3, walkers: 4096, ...options };
  const { results, warnings } = await engine.passage(model, settings);
  expect(results.splitting.mean).toBeNull();
  return warnings[0].message;
}

test("an easier route through a weight that the target does not mention gives the mean", async () => {
  // By its own climb, a needs 1e12 steps. It arrives one step after b has climbed 10 rungs.
  const model = defineModel({
    weights: { a: 0, b: 1000 },
    data: { x: "uniform(0, 1)", z: "uniform(0, 1)" },
    update: { a: `if(b < 990.5, 20, ${rung("a", "x", 0.1)})`, b: `-${rung("1000 - b", "z", 0.2)}` },
    rate: 1,
    target: "a > 12.5",
  });
  const mean = climbTime(0.2, 10);
  expectNear((await split(model, { walkers: 8192 })).mean, mean, 0.3 * mean);
});

test("a weight that cannot affect the target may wander for ever", async () => {
  const model = defineModel({
    weights: { w: { start: 0, size: 2 } },
    data: { x: "uniform(0, 1)", z: "normal(0, 1)" },
    update: { w: `[${rung("w[0]", "x", 0.2)}, z]` },
    rate: 1,
    target: "w[0] > 7.5",
  });
  expectNear((await split(model)).mean, climbTime(0.2, 8), 0.3 * climbTime(0.2, 8));
});

test("a slow weight that will open a route is named", async () => {
  const model = defineModel({
    weights: { a: 0, b: 0 },
    data: { x: "uniform(0, 1)", z: "normal(0, 1)" },
    update: { a: `if(b > 200, 20, ${rung("a", "x", 0.2)})`, b: "z" },
    rate: 1,
    target: "a > 11.5",
  });
  expect(await whyNoMean(model, { steps: 256 })).toMatch(/gaining ground along/);
});

test("a rare fall into another well is found after all the others have arrived", async () => {
  const model = defineModel({
    weights: { w: 0.6 },
    data: { x: "normal(0, 1)" },
    loss: "(w^2 - 1)^2 / 4 + x * w",
    rate: 0.02,
    target: "w > 0.9",
  });
  expect(await whyNoMean(model, { steps: 512 })).toMatch(/the well at w = -1/);
});

const kicked = (kick) =>
  defineModel({
    weights: { w: 0 },
    data: { x: "uniform(0, 1)", b: "bernoulli(1e-8)" },
    update: { w: `if(b > 0.5, ${kick}, ${rung("w", "x", 0.2)})` },
    rate: 1,
    target: "w > 15.5",
  });

test("a rare outcome that leads most of the way to the target is named", async () => {
  expect(await whyNoMean(kicked(15))).toMatch(/One step in 1e8 draws a rare value of "b"/);
});

test("a rare outcome that leads nowhere changes nothing", async () => {
  const mean = climbTime(0.2, 16);
  expectNear((await split(kicked(2), { walkers: 8192 })).mean, mean, 0.3 * mean);
});
