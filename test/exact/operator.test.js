import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { dissect } from "../../src/chain/dissection.ts";
import { eliminate } from "../../src/chain/elimination.ts";
import { Flow } from "../../src/chain/flow.ts";
import { iterate } from "../../src/chain/iteration.ts";
import { Solver } from "../../src/chain/solver.ts";
import { coordinatesOf, interpolated } from "../../src/chain/space.ts";
import { dot, largestMagnitude, sumOfMagnitudes, total } from "../../src/numerics/arrays.ts";
import { AVERAGE, chainOn, DOUBLE_WELL, finish } from "./support.js";

const TURNING = {
  weights: { a: 0, b: 0 },
  data: { x: "normal(0, 1)", y: "choice([-1, 0.5, 2])" },
  update: { a: "x - a - b", b: "y * sign(x) + a - b^3" },
  rate: 0.15,
  target: { east: "a > 1", north: "b > 1.2" },
};
const PLANE = [
  [-2, 1.5, 26],
  [-2, 2, 21],
];
const plane = chainOn(TURNING, PLANE);
const vector = fc.float64Array({
  min: -1,
  max: 1,
  noNaN: true,
  minLength: plane.space.size,
  maxLength: plane.space.size,
});
const minus = (a, b) => a.map((value, i) => value - b[i]);

describe("the exact operator", () => {
  it("is adjoint to the backward one", () => {
    fc.assert(
      fc.property(vector, vector, (p, f) => {
        expect(dot(plane.generator.push(p, 1), f)).toBeCloseTo(dot(p, plane.generator.pull(f, 1)), 11);
      }),
      { numRuns: 20 },
    );
  });

  it("has the same products to six digits with its rates in 32 bits, and still conserves mass", () => {
    const narrow = chainOn(TURNING, PLANE, 1, { isNarrow: true });
    fc.assert(
      fc.property(vector, (p) => {
        for (const product of ["push", "pull"]) {
          const [own, wide] = [narrow, plane].map(({ generator }) => generator[product](p, 1));
          expect(largestMagnitude(minus(own, wide))).toBeLessThan(1e-6);
        }
        const absorbed = total(narrow.absorbed.map((rates) => dot(p, rates)));
        expect(total(narrow.generator.push(p, 1)) + absorbed).toBeCloseTo(total(p), 11);
      }),
      { numRuns: 20 },
    );
  });

  it("keeps three moments of a step on four nodes, in under half the entries", () => {
    const walk = {
      weights: { a: 0, b: 0 },
      data: { x: "choice([-1, 0.3])" },
      update: { a: "x", b: "2 * x" },
      rate: 0.37,
    };
    const [cubic, quintic] = [4, 6].map((stencil) =>
      chainOn(walk, Array(2).fill([-2, 2, 41]), 1, { stencil }),
    );
    const [a, b] = coordinatesOf(cubic.space);
    const means = cubic.generator.pull(
      a.map((x, node) => x ** 3 * b[node] ** 2),
      1,
    );
    const origin = a.findIndex((x, node) => Math.hypot(x, b[node]) < 1e-9);
    expect(means[origin]).toBeCloseTo((4 * ((-0.37) ** 5 + 0.111 ** 5)) / 2, 12);
    expect(cubic.generator.entries).toBeLessThan(quintic.generator.entries / 2);
  });

  it("conserves mass, with what it absorbs", () => {
    fc.assert(
      fc.property(vector, (p) => {
        const absorbed = total(plane.absorbed.map((rates) => dot(p, rates)));
        expect(total(plane.generator.push(p, 1)) + absorbed).toBeCloseTo(total(p), 11);
      }),
      { numRuns: 20 },
    );
  });

  it("has a support that moves some of each mass, and no more than all", () => {
    const outflows = plane.absorbed[0].map((_, node) => {
      const { count, rates } = plane.generator.support(node);
      return total(rates.subarray(0, count)) + total(plane.absorbed.map((exit) => exit[node]));
    });
    expect(Math.min(...outflows)).toBeGreaterThan(0);
    expect(Math.max(...outflows)).toBeLessThan(1 + 1e-12);
  });

  it("keeps the first five moments of a step", () => {
    const chain = chainOn(AVERAGE, [[-3, 3, 31]]);
    const [w] = coordinatesOf(chain.space);
    const [node, sd] = [18, 0.1];
    const mean = 0.9 * w[node];
    const central = (power) =>
      chain.generator.pull(
        w.map((x) => (x - mean) ** power),
        1,
      )[node];
    [0, sd ** 2, 0, 3 * sd ** 4, 0].forEach((truth, k) => expect(central(k + 1)).toBeCloseTo(truth, 14));
  });

  it("converges with order 6 on a smooth mean", () => {
    const steps = 20;
    const variance = (0.01 * (1 - 0.81 ** steps)) / 0.19;
    const truth = Math.cos(3 * 0.9 ** steps) * Math.exp(-4.5 * variance);
    const errors = [41, 81, 161, 321].map((nodes) => {
      const { generator, space } = chainOn(AVERAGE, [[-4, 4, nodes]], 4);
      let f = coordinatesOf(space)[0].map((w) => Math.cos(3 * w));
      for (let n = 0; n < steps; n++) f = generator.pull(f, 1);
      return Math.abs(interpolated(space, f, [Float64Array.of(1)])[0] - truth);
    });
    errors.slice(1).forEach((error, k) => expect(Math.log2(errors[k] / error)).toBeGreaterThan(5.3));
  });

  it("cuts its rule at a target's edge", () => {
    const { absorbed, space } = chainOn(
      { ...AVERAGE, data: { x: "exponential(1)" }, target: "w > 0.5" },
      [[-1, 1, 21]],
      2,
    );
    coordinatesOf(space)[0].forEach((w, node) => {
      expect(absorbed[0][node]).toBeCloseTo(Math.min(1, Math.exp(-(0.5 - 0.9 * w) / 0.1)), 7);
    });
  });
});

describe("the solvers", () => {
  const ones = new Float64Array(plane.space.size).fill(1);

  it.each([0, 0.3])("invert the generator, shifted by %d, in both directions", (shift) => {
    const factors = finish(eliminate(plane, dissect(plane), shift));
    const b = ones.map((_, node) => Math.sin(node));
    const undo = (product) => largestMagnitude(product.map((value, node) => value + b[node]));
    expect(undo(plane.generator.pull(factors.backward(b), -shift))).toBeLessThan(1e-9);
    expect(undo(plane.generator.push(factors.forward(b), -shift))).toBeLessThan(1e-9);
  });

  it("agree, by iteration and by elimination, within the residual", () => {
    const direct = finish(eliminate(plane, dissect(plane), 0)).backward(ones);
    const { x, residual } = finish(iterate(plane, "backward", ones, 1e-8));
    expect(residual).toBeLessThan(1e-8);
    expect(largestMagnitude(minus(x, direct))).toBeLessThan(2e-8 * largestMagnitude(direct));
  });

  it("take strides that agree with single steps, within their own estimate", () => {
    const chain = chainOn(DOUBLE_WELL, [[-2.5, 2.5, 101]]);
    const mass = new Float64Array(chain.space.size).map((_, node) => Number(node === 31));
    const flow = new Flow({ time: 0, mass, absorbed: new Float64Array(2) }, 1e-7);
    finish(flow.advance(new Solver(chain, { mostWork: Infinity, accuracy: 1e-7 }), 30_001, () => {}));
    let stepped = mass;
    for (let n = 0; n < 30_001; n++) stepped = chain.generator.push(stepped, 1);
    expect(flow.error).toBeGreaterThan(0);
    expect(flow.error).toBeLessThan(1e-5);
    expect(sumOfMagnitudes(minus(flow.mass, stepped))).toBeLessThan(flow.error);
    expect(Math.abs(flow.absorbed[0] - (1 - total(stepped)))).toBeLessThan(flow.error);
  });
});
