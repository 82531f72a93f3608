import { describe, expect, it } from "vitest";
import { dot } from "../../src/numerics/arrays.ts";
import { rootOf, rootsAlong } from "../../src/numerics/crossings.ts";
import { sampledRule } from "../../src/numerics/cubature.ts";
import { gauss } from "../../src/numerics/gauss.ts";
import { evenRule } from "../../src/numerics/profile.ts";
import { sobol } from "../../src/numerics/random.ts";

const moment = ({ nodes, weights }, power) =>
  dot(
    weights,
    nodes.map((x) => x ** power),
  );
const factorial = (k) => (k === 0 ? 1 : k * factorial(k - 1));
const MOMENTS = {
  normal: (k) => (k % 2 ? 0 : factorial(k) / (2 ** (k / 2) * factorial(k / 2))),
  uniform: (k) => 1 / (k + 1),
  exponential: factorial,
};

describe.each(Object.keys(MOMENTS))("rules for the %s law", (kind) => {
  it.each([1, 2, 7, 20])("of %i Gauss nodes are exact to twice that degree, less one", (count) => {
    const rule = gauss(kind, count);
    expect(moment(rule, 2 * count - 2) / MOMENTS[kind](2 * count - 2)).toBeCloseTo(1, 11);
    if (count < 20) expect(moment(rule, 2 * count) / MOMENTS[kind](2 * count)).toBeLessThan(1 - 1e-8);
  });

  it("with even nodes keep the low moments", () => {
    for (const power of [0, 2, 4])
      expect(moment(evenRule({ kind }, 40), power) / MOMENTS[kind](power)).toBeCloseTo(1, 7);
  });
});

it("integrates Student's power tail", () => {
  expect(moment(evenRule({ kind: "student", df: 3 }, 16), 2)).toBeCloseTo(3, 6);
});

describe("Sobol points", () => {
  it("put one point in each of as many strips, along every axis", () => {
    for (const column of sobol(40, 256, 3))
      expect(new Set(column.map((u) => Math.floor(256 * u))).size).toBe(256);
  });

  it("beat independent points on a product in eight variables", () => {
    const { columns, size } = sampledRule(Array(8).fill({ kind: "uniform" }), 2 ** 14, 1);
    const values = columns[0].map((_, i) =>
      columns.reduce((product, column) => product * (0.75 + column[i] / 2), 1),
    );
    const independentError = Math.sqrt(((1 + 1 / 48) ** 8 - 1) / size);
    expect(Math.abs(values.reduce((a, b) => a + b) / size - 1)).toBeLessThan(independentError / 10);
  });
});

describe("crossings", () => {
  const ts = Float64Array.of(-2, -1, 0, 1, 2);
  const found = (f) => rootsAlong(f, ts);

  it("are found at a jump", () => expect(rootOf((t) => (t < 0.3 ? -1 : 5), 0, 1)).toBeCloseTo(0.3, 8));
  it("are found on a probe", () => expect(found((t) => t - 1)).toEqual([1]));
  it("are found on both sides of a window between the probes", () => {
    expect(found((t) => (t - 0.37) ** 2 - 1e-4)).toEqual([expect.closeTo(0.36, 8), expect.closeTo(0.38, 8)]);
  });
  it("take few tries on a smooth function", () => {
    let tries = 0;
    expect(rootOf((t) => (tries++, Math.exp(t) - 2), 0, 1)).toBeCloseTo(Math.LN2, 9);
    expect(tries).toBeLessThan(9);
  });
  it("are not sought for long in a dip that ends at a jump", () => {
    let tries = 0;
    expect(found((t) => (tries++, t < 0.3 ? 1 - t : 4 + t))).toEqual([]);
    expect(tries).toBeLessThan(30);
  });
  it("are found in a window at the foot of a jump", () => {
    expect(found((t) => (t < 0.3 ? 0.2999 - t : 4 + t))).toEqual([
      expect.closeTo(0.2999, 8),
      expect.closeTo(0.3, 8),
    ]);
  });
  it("are not invented at a near miss", () => expect(found((t) => (t - 0.37) ** 2 + 1e-4)).toEqual([]));
});
