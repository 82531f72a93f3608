import { expect, test } from "vitest";
import { binary, unary, variable } from "../../src/formula/build.ts";
import { BINARY, UNARY } from "../../src/formula/operations.ts";
import { FORMATS } from "../../src/kernel/program/format.ts";
import { evenly } from "../../src/numerics/arrays.ts";
import { BACKENDS, onEach } from "./backends.js";

const [x, y] = [variable("x"), variable("y")];
const POINTS = 20_001;

/**
 * The most that each may differ from JavaScript's function, in units of epsilon · |result|, or of the back end's
 * least real if that is more. In f64 the reference's own error, up to one such unit, is included.
 */
const ERROR_BOUNDS = {
  exp: 1.5,
  log: 1.5,
  log1p: 1.5,
  sin: 2,
  cos: 2,
  atan: 2.5,
  erf: 4,
  erfc: 8,
  floor: 0,
  tanh: 3,
  sigmoid: 3,
  softplus: 2.5,
};
const powBound = (exponent) => 2.5 + Math.abs(exponent) / 32;
/** What a GPU may add: each has one division, which WGSL holds to 2.5 ulps instead of 0.5. */
const INEXACT_DIVISION = 2;

/** The plain 1/(1 + e⁻ˣ) overflows where the result is subnormal. */
const REFERENCE = { ...UNARY, sigmoid: (a) => (a < 0 ? Math.exp(a) / (1 + Math.exp(a)) : UNARY.sigmoid(a)) };

onEach(BACKENDS, ({ isExact, tabulate }, precision) => {
  const { bias, fraction, epsilon, round } = FORMATS[precision];
  const leastNormal = 2 ** (1 - bias);
  const smallest = isExact ? leastNormal * epsilon : leastNormal;
  const allowance = isExact ? 0 : INEXACT_DIVISION;
  const sizes = evenly(isExact ? -bias - fraction : 1 - bias, bias + 0.999, POINTS).map(
    (power) => 2 ** power,
  );
  const everywhere = Float64Array.from(
    [
      [0, Infinity, NaN],
      sizes,
      evenly(0, 3, POINTS),
      evenly(0, 40, POINTS),
      evenly(0, bias, POINTS),
      evenly(0.99, 1.01, POINTS),
      evenly(1, 4000, 4000).map((k) => (k * Math.PI) / 2),
    ].flatMap((values) => [...values].flatMap((value) => [round(value), -round(value)])),
  );

  function errorOf(got, wanted) {
    if (Object.is(got, round(wanted))) return 0;
    const error = Math.abs(got - wanted) / Math.max(epsilon * Math.abs(wanted), smallest);
    return Number.isNaN(error) ? Infinity : error;
  }

  function worst(results, errorAt) {
    const errors = results.map(errorAt);
    const index = errors.reduce((best, error, i) => (error > errors[best] ? i : best), 0);
    return { index, error: errors[index] };
  }

  const names = Object.keys(ERROR_BOUNDS);
  let table;

  test.each(Object.entries(ERROR_BOUNDS))("%s is within %d epsilons, over all reals", async (name, bound) => {
    table ??= tabulate(precision, { inputs: [x], outputs: names.map((each) => unary(each, x)) }, [
      everywhere,
    ]);
    const results = (await table)[names.indexOf(name)];
    const { index, error } = worst(results, (got, i) => errorOf(got, REFERENCE[name](everywhere[i])));
    expect(error, `at ${everywhere[index]}`).toBeLessThanOrEqual(bound + allowance);
  });

  test("pow is within 2.5 + |y ln x|/32 epsilons", async () => {
    // The golden ratio spreads y ln x evenly, out to where the result over- and underflows.
    const powers = everywhere.map((base, i) => {
      const spread = 2 * ((i * 0.6180339887) % 1) - 1;
      const power = i % 3 === 0 ? 4 * spread : (spread * bias) / Math.log(Math.abs(base));
      return round(base < 0 ? Math.round(power) : power);
    });
    const [results] = await tabulate(precision, { inputs: [x, y], outputs: [binary("pow", x, y)] }, [
      everywhere,
      powers,
    ]);
    const { index, error } = worst(results, (got, i) => {
      const exponent = Math.min(Math.abs(powers[i] * Math.log(Math.abs(everywhere[i]))) || 0, bias);
      return errorOf(got, BINARY.pow(everywhere[i], powers[i])) / (powBound(exponent) + allowance);
    });
    expect(error, `at ${everywhere[index]}^${powers[index]}`).toBeLessThanOrEqual(1);
  });
});
