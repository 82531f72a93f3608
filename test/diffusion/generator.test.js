import fc from "fast-check";
import { expect, test } from "vitest";
import { absorptionOf } from "../../src/chain/first-passage.ts";
import { Solver } from "../../src/chain/solver.ts";
import { coordinatesOf, gridAxis, spaceOf } from "../../src/chain/space.ts";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { generatorBuilder } from "../../src/methods/grid/diffusion/generator.ts";
import { selling } from "../../src/methods/grid/diffusion/plane.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { dot, evenly, total } from "../../src/numerics/arrays.ts";
import { average } from "./support.js";

const host = { kernels: createKernels() };

async function finished(work) {
  for (;;) {
    const { done, value } = await work.next();
    if (done) return value;
  }
}

function chainFor(definition, axes, kind) {
  const request = {
    step: lower(defineModel(definition)),
    space: spaceOf(axes.map(gridAxis)),
    refinement: 1,
    kind,
  };
  return finished(generatorBuilder("covariance", request, host).chainAt(0));
}

/** From the origin, which must be a node. */
async function meanTime(definition, axes) {
  const chain = await chainFor(definition, axes, "passage");
  const columns = coordinatesOf(chain.space);
  const start = columns[0].map((_, node) => columns.every((column) => Math.abs(column[node]) < 1e-12));
  const { time } = await finished(
    absorptionOf(new Solver(chain, { mostWork: Infinity, accuracy: 1e-9 }), start),
  );
  return dot(start, time);
}

const orderOf = ([coarse, middle, fine]) => Math.log2((middle - coarse) / (fine - middle));
const uneven = (cells) => evenly(-1, 1, cells + 1).map((t) => Math.sinh(1.2 * t));
const plane = (a, b, more) => ({
  weights: { a: 0, b: 0 },
  data: { x: "normal([0, 0], 1)" },
  update: { a, b },
  rate: 0.3,
  ...more,
});

test("Selling's weights are never negative, and give back the matrix", () => {
  const size = fc.double({ min: 0.01, max: 100, noNaN: true });
  fc.assert(
    fc.property(size, size, fc.double({ min: -0.999, max: 0.999, noNaN: true }), (xx, yy, correlation) => {
      const matrix = [xx, correlation * Math.sqrt(xx * yy), yy];
      const directions = selling(matrix);
      for (const { weight } of directions) expect(weight).toBeGreaterThanOrEqual(0);
      [
        [0, 0],
        [0, 1],
        [1, 1],
      ].forEach(([i, j], k) => {
        expect(total(directions.map(({ vector, weight }) => weight * vector[i] * vector[j]))).toBeCloseTo(
          matrix[k],
          6,
        );
      });
    }),
  );
});

test.each([
  ["anisotropic", "x[0] - a", "0.6 * x[0] + 0.1 * x[1] - b"],
  ["singular", "x[0] - a", "0.37 * x[0] - b"],
  ["vanishing", "-(a * x[0] + b * x[1]) * x[0]", "-(a * x[0] + b * x[1]) * x[1]"],
  ["absent", "b / 2 - a", "-a / 2 - b"],
])("%s noise gives no negative rate, loses no mass, and keeps the drift", async (_, a, b) => {
  const slopes = a.startsWith("b") ? [-1, 0.5] : [-1, 0];
  for (const kind of ["evolve", "equilibrium"]) {
    const { generator, absorbed, space } = await chainFor(plane(a, b), [uneven(40), uneven(30)], kind);
    expect(generator.values.every((rate) => rate >= 0 && rate < Infinity)).toBe(true);
    expect(total(absorbed[0])).toBe(0);
    const [xs, ys] = coordinatesOf(space);
    const drift = generator.pull(xs, 0);
    const inner = [...xs.keys()].filter((node) => Math.hypot(xs[node], ys[node]) < 0.5);
    for (const node of inner)
      expect(drift[node]).toBeCloseTo(0.3 * (slopes[0] * xs[node] + slopes[1] * ys[node]), 3);
  }
});

test("on an even line, a rare escape converges at fourth order", async () => {
  const model = { ...average(0.1), update: { w: "x * (1 + w^2 / 8) + w * (w^2 - 4)" }, target: "abs(w) > 3" };
  const times = await Promise.all(
    [100, 200, 400].map((cells) => meanTime(model, [evenly(-3.2, 3.2, cells + 1)])),
  );
  expect(times[2]).toBeGreaterThan(1e15);
  expect(orderOf(times)).toBeGreaterThan(3.5);
});

test("on an uneven plane, with a curved target, a mean time converges at second order", async () => {
  const model = plane("x[0] - a", "x[0] / 2 + x[1] - b * (1 + a^2)", { target: "a^2 + b^2 > 0.8" });
  const times = await Promise.all(
    [32, 64, 128].map((cells) => meanTime(model, [uneven(cells), uneven(cells)])),
  );
  expect(orderOf(times)).toBeGreaterThan(1.7);
});
