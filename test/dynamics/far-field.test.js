import { describe, expect, test } from "vitest";
import { farFieldOf } from "../../src/dynamics/far-field.ts";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { finish } from "../exact/support.js";

const farField = (definition, start) =>
  finish(
    farFieldOf(
      lower(defineModel({ data: { x: "normal(0, 1)" }, ...definition }), {}),
      start,
      0,
      createKernels(),
    ),
  );

describe("attractors", () => {
  // Under unit noise the climb is twice the rise of the cost, over the rate.
  test.each([1e-6, 1, 1e6])("the other well of a double well is found, in units of %d", (unit) => {
    const update = { w: `${unit} * (w / ${unit} - (w / ${unit})^3 + x)` };
    const { home, basins } = farField({ weights: { w: 0.4 * unit }, update, rate: 0.02 }, [0.4 * unit]);
    expect(home.at[0] / unit).toBeCloseTo(1, 3);
    expect(basins).toHaveLength(1);
    expect(basins[0].at[0] / unit).toBeCloseTo(-1, 3);
    expect(basins[0].climb).toBeCloseTo(25, 1);
    expect(basins[0].depth).toBeCloseTo(25, 1);
  });

  test("each corner of a well in three weights is found", () => {
    const { home, basins } = farField(
      {
        weights: { w: [1, 1, 1] },
        data: { x: "normal(zeros(3), 1)" },
        update: { w: "w - w^3 + x" },
        rate: 0.05,
      },
      [1, 1, 1],
    );
    const corners = [home, ...basins].map(({ at }) => at.map(Math.round).join());
    expect(new Set(corners).size).toBe(8);
  });

  test("a well behind a thick target is out of reach, and a shallow one far up does not matter", () => {
    const wells = { weights: { w: -1 }, update: { w: "w - w^3 + x" }, rate: 0.01 };
    expect(farField({ ...wells, target: "abs(w) < 0.3" }, [-1]).basins).toEqual([]);
    const tilted = farField({ ...wells, update: { w: "w - w^3 - 0.37 + x" } }, [-1]);
    expect(tilted.basins.map(({ matters }) => matters)).toEqual([false]);
  });
});

test.each([
  ["plateau", "0"],
  ["shelf", "-1e-7 * w"],
  ["runaway", "0.01 * w"],
])("ground past a barrier is a %s where the mean step is %s", (kind, beyond) => {
  const { basins } = farField(
    { weights: { w: 0 }, update: { w: `x - w * exp(-w^2 / 2) + ${beyond}` }, rate: 0.1 },
    [0],
  );
  expect(basins.map((basin) => basin.kind)).toEqual([kind, kind]);
});
