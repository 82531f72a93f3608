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

describe("a valley", () => {
  // The sum s = u + 3 v lies in a double well, and 3 u − v keeps its first value.
  test("along which the weights cannot move holds only the wells that they can reach", () => {
    const pull = "((u + 3 * v) - (u + 3 * v)^3 + x)";
    const update = { u: pull, v: `3 * ${pull}` };
    const { home, basins } = farField({ weights: { u: 0.5, v: 0 }, update, rate: 0.002 }, [0.5, 0]);
    expect(basins).toHaveLength(1);
    [home, ...basins].forEach(({ at: [u, v] }, k) => {
      expect(u + 3 * v).toBeCloseTo(k === 0 ? 1 : -1, 2);
      expect(3 * u - v).toBeCloseTo(1.5, 8);
    });
  });

  test("that is level holds no other well", () => {
    const data = { x: "normal(0, 1)", y: "normal(0, 1)" };
    const model = { weights: { u: 1, v: 0 }, data, update: { u: "x - tanh(u)", v: "y" }, rate: 0.05 };
    expect(farField(model, [1, 0]).basins).toEqual([]);
  });
});

test("a well that is out of reach from home matters from a start beside the barrier", () => {
  const [rate, w] = [0.0005, 0.05];
  const [other] = farField({ weights: { w }, update: { w: "w - w^3 + x" }, rate }, [w]).basins;
  expect(other.climb / 1000).toBeCloseTo(1, 2);
  expect(other.leastClimb).toBeLessThan((w ** 2 - w ** 4 / 2) / rate + 0.1);
  expect(other.matters).toBe(true);
});
