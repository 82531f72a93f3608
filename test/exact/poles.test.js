import { expect, test } from "vitest";
import { ask, expectCovers } from "../diffusion/support.js";

const settled = (update, formula) =>
  ask(
    "equilibrium",
    { weights: { w: 0 }, data: { x: "normal(0, 1)" }, update: { w: update }, rate: 0.2 },
    { method: "exact", expect: formula },
  );

test("a node on a pole of a formula does not take its mean away", async () => {
  // For a normal law of variance 1/9, it is ln(1/18) less Euler's constant.
  expectCovers(
    (await settled("x - w", "log(w^2)")).expect["log(w^2)"],
    Math.log(1 / 18) - 0.5772156649,
    0.01,
  );
});

test("a pole whose two sides only cancel has no mean", async () => {
  expect((await settled("x - w", "1 / w")).expect["1 / w"]).toBeNull();
});
