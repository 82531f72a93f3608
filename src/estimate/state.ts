/** What a `State` needs to know of a distribution, whether that is held as atoms or on a grid. */
import type { Expr } from "../formula/graph.ts";
import { isCondition } from "../formula/measure.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { type Step, variablesOf, weightLabels } from "../model/step.ts";
import { brokenLine, countUpTo } from "../numerics/arrays.ts";
import { weightedMoments } from "../numerics/moments.ts";
import { switchesOf } from "../quadrature/switches.ts";
import { inputsOf } from "../quadrature/transition.ts";
import {
  type Estimate,
  type Marginal,
  type Notice,
  QUANTILES,
  quantilesOf,
  type State,
  type Surface,
} from "../result/types.ts";
import { covarianceFrom } from "./covariance.ts";
import { type ErrorTerms, ROUNDING, scaledErrors, sumOfErrors, totalError } from "./error-terms.ts";
import type { Estimates, Quantities } from "./quantity.ts";

export interface Distribution {
  readonly isExact: boolean;
  moments(axis: number): { mean: number; variance: number };
  covariance?(first: number, second: number): number;
  /** The least x with P(w ≤ x) ≥ p. */
  quantile(axis: number, p: number): number;
  /** Where a grid's distribution function ripples, the first and the last x at which it passes p. */
  quantileBounds?(axis: number, p: number): number[];
  marginal(axis: number): Marginal;
  joint(): Surface;
  /** For each axis, how far a sample has shown its quantiles and its probabilities to be off. */
  readonly discrepancies?: readonly { distance: number; mass: number }[];
  /** How far a sample has shown the quantile of p to be off, in lumps that the distribution lacks. */
  readonly lumps?: (axis: number, p: number) => number;
  /** How far its quantiles may be off, apart from the grid. */
  readonly blur?: (axis: number) => number;
  /** Of one of the step's expectations. `size` is the mean of its magnitude, and `coarseness` a further error that narrower cells would lower. */
  expectation(index: number): Estimate & { size: number; coarseness?: number };
}

export function covarianceOf(xs: Float64Array, ys: Float64Array, masses: Float64Array): number {
  const [a, b] = [xs, ys].map((values) => weightedMoments(values, masses).mean);
  return masses.reduce((sum, mass, k) => sum + mass * (xs[k] - a) * (ys[k] - b), 0);
}

/** The distance between the outer deciles: a width that heavy tails leave finite. */
export function interdecileRange(distribution: Distribution, axis: number): number {
  return distribution.quantile(axis, 0.9) - distribution.quantile(axis, 0.1);
}

export interface Reading {
  readonly weights: readonly string[];
  readonly expectations: readonly { name: string; isCondition: boolean; isSmooth: boolean }[];
  readonly tolerance: number;
  /** For each axis, the width below which a distribution counts as a point. */
  readonly finest: readonly number[];
}

/** Relative, of a mean that a grid has summed about a node near it. */
const LAST_DIGITS = 16 * Number.EPSILON;
/** A quantile is measured against at most this many times the distance between the outer deciles. */
const WIDEST_BULK = 100;
/** How much wider the goal of a quantile is, once levels are no longer cheap. */
const LENIENCE = 8;
/** Only the first few weights get a picture. */
const PICTURED = 8;

/**
 * Adds a distribution's quantities, with keys that begin with `prefix`, and returns how to make a `State` of them.
 * `misplaced` is mass that may be in the wrong place. Without a distribution, nothing is left to describe.
 */
export function describe(
  distribution: Distribution | undefined,
  reading: Reading,
  misplaced: ErrorTerms,
  prefix: string,
  quantities: Quantities,
): (known: Estimates) => Omit<State, "diverged"> {
  const { weights, expectations } = reading;
  if (distribution) {
    weights.forEach((_, axis) =>
      addWeight(distribution, reading, axis, misplaced, `${prefix} ${axis}`, quantities),
    );
    const offMass = Math.max(0, ...(distribution.discrepancies ?? []).map(({ mass }) => mass));
    expectations.forEach(({ isCondition, isSmooth }, index) => {
      const { value, error, size, coarseness = 0 } = distribution.expectation(index);
      const goal = reading.tolerance * (isCondition ? 1 : size);
      // It is refined away only as far as the tolerance asks, and not for the digits of a small probability.
      const unresolved = coarseness > goal / 2 ? coarseness : 0;
      quantities.set(`${prefix} expect ${index}`, {
        value,
        kind: isCondition ? "probability" : "real",
        goal,
        errors:
          size < Infinity
            ? expectationErrors(error + coarseness - unresolved, size, misplaced, isCondition)
            : {},
        isOptional: size === Infinity || Number.isNaN(value),
        unresolved: { discretisation: unresolved + (isCondition ? offMass : 0) },
        isEvent: isCondition,
        ...(!isSmooth && { order: 1 }),
        isExact: distribution.isExact,
      });
    });
  }
  const seen =
    weights.length > 1 &&
    distribution?.covariance &&
    addCovariance(distribution, weights.length, prefix, quantities);
  return (known) => {
    const read = (key: string) => (distribution ? known(`${prefix} ${key}`) : null);
    const byWeight = <T>(of: (axis: number) => T) =>
      Object.fromEntries(weights.map((name, axis) => [name, of(axis)]));
    return {
      mean: byWeight((axis) => read(`${axis} mean`)),
      variance: byWeight((axis) => read(`${axis} variance`)),
      ...(seen && {
        covariance: covarianceFrom(weights.length, (i, j) =>
          i === j ? seen[i] : read(`covariance ${i} ${j}`),
        ),
      }),
      quantiles: byWeight((axis) => quantilesOf((q) => read(`${axis} ${q}`))),
      expect: Object.fromEntries(expectations.map(({ name }, index) => [name, read(`expect ${index}`)])),
      ...(distribution && picturesOf(distribution, weights)),
    };
  };
}

/** Adds the entries off the diagonal, with the goals of the variances. Returns the diagonal. */
function addCovariance(
  distribution: Distribution,
  size: number,
  prefix: string,
  quantities: Quantities,
): Estimate[] {
  const { isExact } = distribution;
  const goalOf = (axis: number) => quantities.get(`${prefix} ${axis} variance`)!.goal;
  return Array.from({ length: size }, (_, i) => {
    for (let j = i + 1; j < size; j++) {
      const value = distribution.covariance!(i, j);
      quantities.set(`${prefix} covariance ${i} ${j}`, {
        value,
        kind: "real",
        goal: Math.sqrt(goalOf(i)) * Math.sqrt(goalOf(j)),
        errors: {},
        isExact,
        isOptional: true,
      });
    }
    return { value: distribution.covariance!(i, i), error: 0 };
  });
}

/** `error` is the grid's own, and `size` the mean magnitude. Misplaced mass may lie where a formula is a few times that. */
export function expectationErrors(
  error: number,
  size: number,
  misplaced: ErrorTerms,
  isCondition: boolean,
): ErrorTerms {
  return sumOfErrors(
    { discretisation: error, rounding: ROUNDING * size },
    scaledErrors(misplaced, isCondition ? 1 : 4 * size),
  );
}

/** How far a quantile moves, `within(mass)`, if the misplaced mass is all on one side. More than a tail of it leaves no bound. */
export function quantileErrors(
  p: number,
  misplaced: ErrorTerms,
  within: (mass: number) => number,
): ErrorTerms {
  const mass = totalError(misplaced);
  return scaledErrors(misplaced, mass < Math.min(p, 1 - p) ? within(mass) / mass : Infinity);
}

/** For each formula that has no value where the weights are. */
export function undefinedFormulas(states: readonly Pick<State, "expect" | "mean">[]): Notice[] {
  const told = states.filter(({ mean }) => Object.values(mean).every(Boolean));
  const names = new Set(
    told.flatMap(({ expect }) => Object.keys(expect).filter((name) => expect[name] === null)),
  );
  return [...names].map((name) => ({
    code: "not-a-number",
    message: `${name} has no mean: it has no value for some of the weights, or its tails cancel.`,
  }));
}

export function picturesOf(
  distribution: Distribution,
  weights: readonly string[],
): { marginals: Record<string, Marginal>; joint?: Surface } {
  const marginals = Object.fromEntries(
    weights.slice(0, PICTURED).map((name, axis) => [name, distribution.marginal(axis)]),
  );
  return weights.length === 2 ? { marginals, joint: distribution.joint() } : { marginals };
}

function addWeight(
  distribution: Distribution,
  { tolerance, finest }: Reading,
  axis: number,
  misplaced: ErrorTerms,
  prefix: string,
  quantities: Quantities,
): void {
  const { mean, variance } = distribution.moments(axis);
  const { isExact } = distribution;
  const breadth = interdecileRange(distribution, axis);
  const deviation = Number.isFinite(variance) ? Math.sqrt(Math.abs(variance)) : breadth;
  const ofPlace = (isExact ? ROUNDING : LAST_DIGITS) * Math.abs(distribution.quantile(axis, 0.5));
  const spread = Math.max(
    deviation,
    distribution.blur ? finest[axis] / tolerance : finest[axis],
    (2 * ofPlace) / tolerance,
  );
  const rounding = ofPlace + ROUNDING * deviation;
  const blur = distribution.blur?.(axis) ?? 0;
  const errors = sumOfErrors({ rounding, discretisation: blur / 4 }, scaledErrors(misplaced, 2 * deviation));
  // Without a variance, a mean is decided so far out that it may never settle.
  const isOptional = !Number.isFinite(variance);
  const group = QUANTILES.map((q) => `${prefix} ${q}`);
  quantities.set(`${prefix} mean`, {
    value: mean,
    kind: "real",
    // No variance then shows a core that is narrower than a cell, but the quantiles do.
    ...(isOptional && { group: [...group, `${prefix} mean`] }),
    goal: tolerance * spread,
    ...(!isOptional && { scaledBy: `${prefix} variance` }),
    errors,
    isExact,
    isOptional,
  });
  quantities.set(`${prefix} variance`, {
    value: variance,
    kind: "size",
    goal: tolerance * spread ** 2,
    // A grid takes it about the mean, so the rounding of that is no part of it.
    errors: scaledErrors(isExact ? errors : { ...errors, rounding: ROUNDING * deviation }, 2 * deviation),
    isExact,
    isOptional,
  });
  // Quantiles describe the bulk, however far the tails stretch the variance.
  const ofBulk = breadth > 0 && deviation > WIDEST_BULK * breadth ? (WIDEST_BULK * breadth) / deviation : 1;
  for (const q of QUANTILES) {
    const at = (shift: number) => distribution.quantile(axis, Number(q) + shift);
    const value = at(0);
    const within = (shift: number) =>
      isExact || shift === 0 ? 0 : Math.max(at(shift) - value, value - at(-shift));
    // A quantile in a gap between two modes is as good as it can be once its probability is right.
    const goal = Math.max(tolerance * spread * ofBulk, finest[axis] / 4, within(Math.min(tolerance, 0.05)));
    const ripples = distribution.quantileBounds?.(axis, Number(q)).map((x) => Math.abs(x - value)) ?? [];
    const inLumps = distribution.lumps?.(axis, Number(q)) ?? 0;
    quantities.set(`${prefix} ${q}`, {
      value,
      kind: "real",
      goal,
      group,
      unresolved: {
        discretisation: Math.max(distribution.discrepancies?.[axis].distance ?? 0, inLumps, ...ripples),
      },
      // A quantile sees every lump that a quadrature or a table leaves, long after the moments have settled.
      lenience: LENIENCE,
      order: 2,
      errors: sumOfErrors(
        { rounding: ofPlace + ROUNDING * deviation * ofBulk, discretisation: blur },
        quantileErrors(Number(q), misplaced, within),
      ),
      isExact,
    });
  }
}

/** A probability this close to p counts as p: the sums that give it are rounded. */
export const TIE = 1e-12;

/** The quantile of a marginal. */
export function quantileOf({ kind, x, cumulative }: Marginal, p: number): number {
  if (kind === "density") return brokenLine(cumulative, x, p - TIE);
  return x[Math.min(countUpTo(cumulative, p - TIE), x.length - 1)];
}

/** A marginal from its distribution function at the ascending `x`. Mass at the first point is drawn in the first cell. */
export function densityFrom(x: Float64Array, cumulative: Float64Array): Marginal {
  const y = x.map((_, k) => {
    const [before, after] = [Math.max(k - 1, 0), Math.min(k + 1, x.length - 1)];
    return (cumulative[after] - (before === 0 ? 0 : cumulative[before])) / (x[after] - x[before]) || 0;
  });
  return { kind: "density", x, y, cumulative };
}

export function readingOf(step: Step, tolerance: number, finest: readonly number[]): Reading {
  const expectations = step.expectations.map(({ name, value }) => ({
    name,
    isCondition: isCondition(value),
    isSmooth: switchesOf([value], variablesOf(step)).smooth,
  }));
  return { weights: weightLabels(step), expectations, tolerance, finest };
}

export function valuesAt(
  step: Step,
  formula: Expr,
  points: readonly Float64Array[],
  n: number,
  kernels: Kernels,
): Float64Array {
  const values = new Float64Array(points[0].length);
  const evaluate = kernels.evaluator({
    inputs: inputsOf(step),
    outputs: [formula],
    parameters: step.parameters,
  });
  evaluate([...points, n], values.length, [values]);
  return values;
}

/** A formula may have no value where there is this little mass: a grid reaches past where the weights go. */
const STRAY_MASS = 1e-9;

/** The mean of `values` under `masses`, which sum to 1. NaN if the formula has no value where the mass is. */
export function meanOf(values: Float64Array, masses: Float64Array): Estimate & { size: number } {
  let [value, size, stray] = [0, 0, 0];
  for (let i = 0; i < masses.length; i++) {
    if (!Number.isFinite(values[i])) stray += Math.abs(masses[i]);
    else {
      value += masses[i] * values[i];
      size += Math.abs(masses[i] * values[i]);
    }
  }
  return { value: stray > STRAY_MASS ? NaN : value, error: 100 * stray * size, size };
}
