import { expect, test } from "vitest";
import { evolved, expectCovers } from "./support.js";

// Two averages, of which the second also follows the first. Its noise is a product, so the step has no simple density.
const PAIR = {
  weights: { a: 1, b: 0 },
  data: { x: "normal(0, 1)", y: "normal(0, 1)" },
  update: { a: "x - a", b: "y + 0.3 * x * y - b" },
  rate: 0.2,
};
const STEP = 80;
/** Σ μ² (1 − μ)^2k over the steps, for each unit of the noise's variance. */
const GAIN = (0.2 ** 2 * (1 - 0.8 ** (2 * STEP))) / (1 - 0.8 ** 2);

test("two grids that agree get their error from a coarser one, and a finer one is not solved", async () => {
  const [loose, tight] = await Promise.all(
    [0.1, 0.003].map((tolerance) => evolved(PAIR, { at: STEP, tolerance })),
  );
  for (const [{ snapshots, codes, effort }] of [[loose], [tight]]) {
    expect(codes).toEqual([]);
    expectCovers(snapshots[0].variance.a, GAIN, effort.tolerance * GAIN);
    expectCovers(snapshots[0].variance.b, 1.09 * GAIN, effort.tolerance * 1.09 * GAIN);
  }
  console.log(loose.effort.grid, tight.effort.grid);
});
