import { describe, expect, test } from "vitest";
import { pointsOf } from "../../src/chain/space.ts";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { coreOf, meshOf, PARAMETERS, summaryNeedOf } from "../../src/methods/grid/mesh/grading.ts";
import { spaceAt, Spacing, trimmed, widened } from "../../src/methods/grid/mesh/mesh.ts";
import { lower } from "../../src/model/lower/lower.ts";

/** The mesh of one weight that moves by `update` times 0.01, over the interval from `low` to `high`. */
function meshFor(update, [low, high], weight = low) {
  const model = defineModel({
    weights: { w: weight },
    data: { x: "normal(0, 1)", z: "normal(0, 1)" },
    update: { w: update },
    rate: 0.01,
  });
  const sizing = {
    start: [low],
    visited: [[low], [high]],
    landmarks: [],
    reach: [[low, high]],
    summaries: [],
    lattices: [],
    isStepwise: true,
    n: 0,
  };
  return meshOf(lower(model, {}), sizing, createKernels());
}
const nodesOf = (mesh, resolution = 1) => [...pointsOf(spaceAt(mesh, resolution).axes[0])];

describe("the width of cells", () => {
  test("is that of a step, and grows outside the core", () => {
    const [{ spacing }] = meshFor("x", [0, 1]);
    expect(spacing.at(0.5)).toBeCloseTo(0.01, 10);
    expect(spacing.at(101)).toBeGreaterThan(10);
  });

  test("is wider where a step's would be too many", () => {
    const [{ spacing, core }] = meshFor("x", [0, 1000]);
    expect(spacing.cellsOver(core, 1e6)).toBeLessThanOrEqual(400);
    expect(spacing.cellsOver(core, 1e6)).toBeGreaterThan(300);
  });

  test("follows noise that grows with the weight", () => {
    const [{ spacing }] = meshFor("x * w", [1, 3]);
    expect(spacing.at(2.5) / spacing.at(1.25)).toBeCloseTo(2, 2);
  });

  test("is narrower where a step stretches the axis", () => {
    // Each step has the size 1, and the slope k.
    const width = (k) => meshFor(`100 * (x * cos(${k} * w) + z * sin(${k} * w))`, [0, 50])[0].spacing.at(25);
    expect(width(0)).toBeCloseTo(1, 6);
    expect(width(1)).toBeCloseTo(1 / 4, 6);
  });

  test("meets the narrowest need, and grows no faster than its slope", () => {
    const spacing = new Spacing(
      [
        { places: [0, 10], widths: [5, 5] },
        { places: [4], widths: [0.1] },
      ],
      0.25,
    );
    expect([0, 4, 6].map((x) => spacing.at(x))).toEqual([1.1, 0.1, 0.6].map((x) => expect.closeTo(x, 12)));
  });

  test("resolves a narrow bell, but not a peak that closes in on a point", () => {
    const narrowest = (quantiles) => Math.min(...summaryNeedOf(quantiles, 1, 1, PARAMETERS[0]).widths);
    expect(narrowest([-2.7, -1.3, -0.5, 0, 0.5, 1.3, 2.7].map((z) => 1e-7 * z))).toBeLessThan(0.5e-7);
    expect(narrowest([1e-30, 1e-24, 1e-20, 1e-17, 1e-14, 1e-10, 1e-4])).toBe(PARAMETERS[0].point);
  });

  test("is wide in the empty gap between two peaks", () => {
    const { places, widths } = summaryNeedOf([0, 0.01, 0.02, 0.03, 10, 10.01, 10.02], 0, 10, PARAMETERS[0]);
    expect(widths[places.indexOf(5.015)]).toBeGreaterThan(5);
  });
});

describe("the range", () => {
  test("has a core of four steps at least, within the walls", () => {
    expect(coreOf([1], 0.5, undefined)).toEqual([0, 2]);
    expect(coreOf([1], 0.5, [0.5, 9])).toEqual([0.5, 2]);
  });

  test("ends exactly on walls, and holds the start at every resolution", () => {
    const mesh = meshFor("x", [0.3, 0.6], { start: 0.3, range: [0, 1], clip: true });
    for (const nodes of [1, 2, 4].map((resolution) => nodesOf(mesh, resolution))) {
      expect([nodes[0], nodes.at(-1)]).toEqual([0, 1]);
      expect(nodes).toContain(0.3);
    }
  });

  test("is widened by adding nodes, on the chosen side alone", () => {
    const mesh = meshFor("x", [0, 1]);
    const [before, after] = [mesh, widened(mesh, [[false, true]], 1000)].map((one) => nodesOf(one));
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after.at(-1)).toBeGreaterThanOrEqual(501);
    expect(after.length).toBeLessThan(before.length + 40);
  });

  test("is trimmed to what is visited, but never into the core", () => {
    const mesh = widened(meshFor("x", [0, 1]), [[true, true]], 1000);
    const space = spaceAt(mesh, 1);
    const occupation = space.axes[0].nodes.map((x) => Number(x > 0.5 && x < 20));
    const [low, high] = trimmed(mesh, space, [occupation], 1e-9)[0].range;
    expect(low).toBe(0);
    expect(high).toBeGreaterThan(20);
    expect(high).toBeLessThan(45);
  });
});
