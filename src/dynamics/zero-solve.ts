/**
 * A zero of the drift by Newton's method with exact slopes, however badly they are conditioned. Beside a bias, a feature
 * with a large offset makes J singular to rounding, as its mean squares the offset. So J is never formed: each column is
 * the mean slope along a direction from which the earlier ones are eliminated, and the offset cancels in each exemplar.
 */
import { add, mul, sum, variable } from "../formula/build.ts";
import { gradient } from "../formula/differentiate.ts";
import { workOf } from "../formula/measure.ts";
import { dependsOn } from "../formula/rewrite.ts";
import { variablesOf, weightLabels } from "../model/step.ts";
import { addScaled, indices } from "../numerics/arrays.ts";
import { eigensystemOf } from "../numerics/decompositions.ts";
import { balanced, fromRows, normOf, times } from "../numerics/matrix.ts";
import { CANCELLED } from "../numerics/null-space.ts";
import type { FrozenStep, Point } from "../quadrature/frozen-step.ts";
import { type Means, meansOf, picksOf } from "../quadrature/products.ts";

const MOST_STEPS = 40;
/** Against the way that it has come: a step below this that has stopped shrinking is rounding. */
const NEAR = 1e-4;
/** The rounding of a mean against the size of its terms, and of a weight against its own. */
const ROUNDING = 64 * Number.EPSILON;
/** A zero is isolated if no pivot changes by this share within its error. */
const STEADY = 0.25;
/** An eigenvalue's real part above this share of the matrix is clear of rounding, even for a double one. */
const CLEAR = 1e-7;

/** `flat`: the slopes leave some direction alone, or vanish at the zero. `lost`: the steps lead to no zero. */
export type Solution = "flat" | "lost" | SolvedZero;

export interface SolvedZero {
  readonly at: number[];
  readonly stable: boolean;
  /** For each weight. */
  readonly errors: number[];
  /** Points that rounding does not tell from it. */
  readonly neighbours: Point[];
}

/** A vector of means, with the sizes of their terms. */
interface Column {
  readonly values: Float64Array;
  readonly sizes: Float64Array;
}

/** J times `direction`, less the earlier columns, so that it is 0 at their places. */
interface Pivot extends Column {
  readonly place: number;
  readonly direction: Float64Array;
}

export interface ZeroSolver {
  from(seed: Point): Solution;
  readonly isExact: boolean;
  /** Of one step. */
  readonly work: number;
}

/** The slopes are those of each exemplar, so they miss what a jump adds to the slope of the mean. */
export function zeroSolverOf(frozen: FrozenStep, refinement: number): ZeroSolver {
  const { step, start } = frozen;
  const count = weightLabels(step).length;
  const picks = picksOf(count, 1);
  const weights = step.state.slice(0, step.H.length);
  const [probes, directions] = ["probe", "direction"].map((role) =>
    weights.map(({ variable: { name, shape } }) => variable(`${role}:${name}`, shape)),
  );
  // Reverse mode, twice, gives the slope along a direction.
  const back = gradient(
    step.H.map((H, k) => sum(mul(probes[k], H))).reduce((a, b) => add(a, b)),
    weights.map((own) => own.variable),
  );
  const factors = gradient(
    back.map((slope, k) => sum(mul(directions[k], slope))).reduce((a, b) => add(a, b)),
    probes,
  );
  const extra = [directions, probes].flatMap((all) =>
    all.map((own, k) => ({ ...weights[k], variable: own })),
  );
  const widened = {
    ...frozen,
    step: { ...step, state: [...step.state, ...extra] },
    start: [...start, ...Array<number>(2 * count).fill(0)],
  };
  const drift = meansOf(frozen, { factors: step.H, picks })(refinement);
  const slopes = meansOf(widened, { factors, picks })(refinement);
  const slopeAt = (point: Point) => (direction: Float64Array) =>
    columnAt(slopes, [...point, ...start.slice(count), ...direction]);
  // The slopes of an affine rule are the same everywhere.
  const isCurved = dependsOn(factors, variablesOf(step).slice(0, weights.length));
  let last: Pivot[] | undefined;
  const pivotsAt = (point: Point) => (last = isCurved || !last ? pivotsOf(slopeAt(point), count) : last);
  return {
    isExact: drift.isExact,
    work: drift.work + 2 * count * (slopes.work + workOf(factors)),
    from: (seed) => solved(seed, (point) => columnAt(drift, point), slopeAt, pivotsAt),
  };
}

function columnAt(means: Means, point: Point): Column {
  const { values, sizes } = means.at(point, 1);
  return { values: Float64Array.from(values, ([x]) => x), sizes: Float64Array.from(sizes, ([x]) => x) };
}

type Slope = (direction: Float64Array) => Column;

function solved(
  seed: Point,
  driftAt: (point: Point) => Column,
  slopeAt: (point: Point) => Slope,
  pivotsAt: (point: Point) => Pivot[] | undefined,
): Solution {
  let [at, before, earlier] = [[...seed], Infinity, seed.map(() => Infinity)];
  for (let count = 0; count < MOST_STEPS; count++) {
    const drift = driftAt(at);
    if (!drift.values.every(Number.isFinite)) return "lost";
    const pivots = pivotsAt(at);
    if (!pivots) return count === 0 || before < NEAR ? "flat" : "lost";
    const { move, bounds } = eliminated(drift, pivots);
    at = at.map((x, k) => x + move[k]);
    const errors = Array.from(bounds, (bound, k) => ROUNDING * (bound + Math.abs(at[k])));
    const shares = at.map((x, k) =>
      Math.abs(move[k]) > errors[k] ? Math.abs(move[k]) / (Math.abs(x) + Math.abs(x - seed[k])) : 0,
    );
    const share = Math.max(...shares);
    // Far from the zero the terms are large, and so is their rounding.
    const improves = errors.some(
      (error, k) =>
        error < earlier[k] / 2 && error > 2 * ROUNDING * (Math.abs(at[k]) + Math.abs(at[k] - seed[k])),
    );
    if (!improves && (share < ROUNDING || (share < NEAR && share > before / 2))) {
      const neighbours = [1, -1].map((sign) =>
        at.map((x, k) => x + 4 * move[k] + ROUNDING * x * sign ** k * (1 + k / at.length)),
      );
      const nearby = pivotsAt(neighbours[0]);
      const isSteady = ({ values, place }: Pivot) =>
        Math.abs(nearby![place].values[place] / values[place] - 1) < STEADY;
      if (!nearby || !pivots.every(isSteady)) return "flat";
      const stable = attracts(slopeAt(at), pivots);
      return { at, stable, errors: errors.map((error, k) => error + 2 * Math.abs(move[k])), neighbours };
    }
    [before, earlier] = [share, errors];
  }
  return "lost";
}

const unitOf = (size: number, place: number) => new Float64Array(size).fill(1, place, place + 1);

/** Undefined if one is lost in rounding. Each column is measured twice: the first time shows its direction. */
function pivotsOf(slope: Slope, size: number): Pivot[] | undefined {
  const pivots: Pivot[] = [];
  for (const place of indices(size)) {
    const direction = unitOf(size, place);
    let column!: Column;
    for (let pass = 0; pass < Math.min(place + 1, 2); pass++) {
      const { move, rest } = eliminated(slope(direction), pivots);
      addScaled(direction, 1, move);
      column = rest;
    }
    if (!(Math.abs(column.values[place]) > CANCELLED * column.sizes[place])) return undefined;
    pivots.push({ ...column, place, direction });
  }
  return pivots;
}

/** The move that cancels `column` at the pivots' places, the sizes of that move's terms, and what is left. */
function eliminated(column: Column, pivots: readonly Pivot[]) {
  const rest = { values: column.values.slice(), sizes: column.sizes.slice() };
  const [move, bounds] = [0, 1].map(() => new Float64Array(rest.values.length));
  for (const { place, direction, values } of pivots) {
    const [factor, size] = [-rest.values[place] / values[place], rest.sizes[place] / Math.abs(values[place])];
    addScaled(move, factor, direction);
    addScaled(bounds, size, direction.map(Math.abs));
    addScaled(rest.values, factor, values);
    addScaled(rest.sizes, size, values.map(Math.abs));
  }
  return { move, bounds, rest };
}

/** By the eigenvalues of J where they are clear. The signs of the pivots are those of the slow ones. */
function attracts(slope: Slope, pivots: readonly Pivot[]): boolean {
  const matrix = balanced(fromRows(pivots.map(({ place }) => slope(unitOf(pivots.length, place)).values)));
  const { re, im } = eigensystemOf(times(matrix, 1 / normOf(matrix)));
  if (re.some((part, k) => part > CLEAR || (part >= 0 && Math.abs(im[k]) > CLEAR))) return false;
  const isSlow = re.some((part, k) => Math.hypot(part, im[k]) <= CLEAR);
  return !isSlow || pivots.every(({ values, place }) => values[place] < 0);
}
