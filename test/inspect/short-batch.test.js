import { expect, test } from "vitest";
import { defineModel, inspect } from "../../src/index.ts";

test("the cost weights rows equally when a cycle ends on a short batch", async () => {
  const table = { columns: { x: [1, 2, 9] }, order: "cycle" };
  const model = defineModel({ weights: { w: 0 }, table, loss: "(w - x)^2", batch: 2, rate: 0.1 });
  const { point, optima } = await inspect(model);
  expect(point.cost).toBeCloseTo((1 + 4 + 81) / 3, 10);
  // The drift weights batches equally, and vanishes at (1.5 + 9) / 2.
  expect(optima[0].cost).toBeCloseTo((4.25 ** 2 + 3.25 ** 2 + 3.75 ** 2) / 3, 6);
});
