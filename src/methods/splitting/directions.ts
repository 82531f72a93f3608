/**
 * Measures of progress that know nothing of the targets: away from where most learners are, and towards other wells.
 * Among the walkers that are equally far from the centre, most of the weight lies on the easiest way out. So a front
 * that is driven outwards finds the lowest saddle, wherever it lies.
 */
import { evaluate } from "../../formula/evaluate.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { parameterBindings, type Step, weightLabels } from "../../model/step.ts";
import { addScaled, dot, indices, scaled, total } from "../../numerics/arrays.ts";
import { applied, fromRows } from "../../numerics/matrix.ts";
import { reachOf } from "./measures.ts";

/** Up to this many elements, each is followed both ways. With more, only so many of the scalar variables are. */
const MOST_LINES = 3;
/** Up to this many, a distance allows for correlations. */
const MOST_CORRELATED = 16;
/** A scale is at least this share of the way from the start, so that a weight that converges to a point comes to rest. */
const OF_TRAVEL = 1e-3;
/** A `state` whose steps have more than this share of its variance is left out of the distance, as mere noise. */
const FLEETING = 0.25;
/** A third of a standard deviation apart at first, and out to some hundreds. */
const CUTS = Float64Array.from(indices(64), (j) => 4 * Math.sinh((j + 0.5) / 12));

/** A trap that adds less than this share to the mean is left alone. */
export const LEAST_WORTH = 0.01;

/** Σ factor · (element − centre). */
export type LinearForm = readonly { element: number; centre: number; factor: number }[];

export interface Direction {
  /** As it reads after "along". */
  readonly name: string;
  /** The measure is the value of a single form, and else the length of the vector of their values. */
  readonly forms: readonly LinearForm[];
  /** The edges of its profile's cells. */
  readonly cuts: Float64Array;
  /** If it leads to a trap, which lies where the form is 1. The measure is then level, at 0, within the trap. */
  readonly trap?: Trap;
}

export interface Trap {
  readonly kind: "well" | "shelf" | "plateau";
  /** A whole state in it. */
  readonly at: readonly number[];
  /** The form's values there. */
  readonly band: readonly [low: number, high: number];
  /** A generous estimate of the steps that it takes to leave. */
  readonly longest: number;
}

/** With momentum, a weight counts as being where it would coast to: `reach` times the element `count` further on. */
export interface Coasting {
  readonly reach: number;
  readonly count: number;
}

export function coastingOf(step: Step): Coasting {
  const reach = reachOf(step);
  if (!reach) return { reach: 0, count: 0 };
  return { reach: evaluate([reach], parameterBindings(step))[0][0], count: weightLabels(step).length };
}

/** A copy of one element of each walker. */
export function columnOf({ state, count }: Block, element: number, coasting: Coasting): Float64Array {
  const column = state[element].slice(0, count);
  if (element < coasting.count)
    addScaled(column, coasting.reach, state[element + coasting.count].subarray(0, count));
  return column;
}

/** For each of `count` walkers, whose elements `column` gives. */
export function progressAlong(
  { forms, trap }: Direction,
  column: (element: number) => Float64Array,
  count: number,
): Float64Array {
  const [values, squares] = [new Float64Array(count), new Float64Array(count)];
  for (const form of forms) {
    values.fill(0);
    for (const { element, centre, factor } of form) {
      const xs = column(element);
      for (let i = 0; i < count; i++) values[i] += factor * (xs[i] - centre);
    }
    for (let i = 0; i < count; i++) squares[i] += values[i] * values[i];
  }
  if (trap) return values.map((t) => Math.min(0, t - trap.band[0], trap.band[1] - t));
  return forms.length === 1 ? values : squares.map(Math.sqrt);
}

/** Weighted moments of some elements, over an ensemble. */
export interface Cloud {
  readonly mean: Float64Array;
  /** The rows of the covariance. With many elements, each has only its diagonal entry. */
  readonly covariance: readonly Float64Array[];
  /** The mean square of one step. */
  readonly pace: Float64Array;
  /** How many walkers of equal weight it is worth. */
  readonly size: number;
  /** The whole state of its heaviest walker. */
  readonly heaviest: readonly number[];
}

/** From each element's column `before` and `after` a step. */
export function cloudOf(
  before: Float64Array[],
  after: Float64Array[],
  weights: Float64Array,
): Omit<Cloud, "heaviest"> {
  const mean = Float64Array.from(before, (xs) => dot(xs, weights));
  const centred = before.map((xs, k) => xs.map((x, i) => (x - mean[k]) * Math.sqrt(weights[i])));
  return {
    mean,
    size: 1 / dot(weights, weights),
    covariance: centred.map((xs) =>
      Float64Array.from(before.length > MOST_CORRELATED ? [xs] : centred, (ys) => dot(xs, ys)),
    ),
    pace: Float64Array.from(before, (xs, k) => total(xs.map((x, i) => weights[i] * (after[k][i] - x) ** 2))),
  };
}

function average(parts: readonly Float64Array[]): Float64Array {
  return parts[0].map((_, k) => total(parts.map((part) => part[k])) / parts.length);
}

/** The ways out of the replicas' `clouds`, which are over `elements`. A single element has none but the targets' own. */
export function waysOut(
  step: Step,
  elements: readonly number[],
  start: readonly number[],
  clouds: readonly Cloud[],
): Direction[] {
  if (elements.length < 2 || clouds.length === 0) return [];
  const owners = step.state.flatMap((owner) => owner.labels.map((label) => ({ ...owner, label })));
  const [centre, pace] = [average(clouds.map(({ mean }) => mean)), average(clouds.map((own) => own.pace))];
  const covariance = elements.map((_, k) => average(clouds.map((own) => own.covariance[k])));
  const floorOf = (k: number) => (OF_TRAVEL * (centre[k] - start[elements[k]])) ** 2;
  const variances = covariance.map((row, k) => {
    const diagonal = row.length > 1 ? k : 0;
    return (row[diagonal] = 1.01 * row[diagonal] + floorOf(k));
  });
  const varying = indices(elements.length).filter((k) => variances[k] > 0 && variances[k] < Infinity);
  const isSlow = (k: number) => owners[elements[k]].role === "weight" || pace[k] < FLEETING * variances[k];
  const slow = varying.filter(isSlow);
  // A fleeting scalar that builds on itself, as the length of a streak does, can still be driven far and stay there.
  // A linear filter of the data cannot stay, and a counter, on which all the walkers agree, cannot be driven.
  const draws = step.data.draws.map(({ variable }) => variable);
  const building = varying.filter((k) => {
    const { labels, next, variable } = owners[elements[k]];
    if (isSlow(k) || labels.length > 1 || variances[k] <= 2 * floorOf(k)) return false;
    return dependsOn([next], [variable]) && degreeIn(next, [variable, ...draws]) > 1;
  });
  const term = (k: number, factor: number) => ({ element: elements[k], centre: centre[k], factor });
  const standard = (k: number, sign = 1) => [term(k, sign / Math.sqrt(variances[k]))];
  const lines = slow
    .filter((k) => slow.length <= MOST_LINES || owners[elements[k]].labels.length === 1)
    .slice(0, MOST_LINES)
    .concat(building.slice(0, MOST_LINES))
    .flatMap((k) =>
      [1, -1].map((sign) => ({
        name: `${sign > 0 ? "rising" : "falling"} ${owners[elements[k]].label}`,
        forms: [standard(k, sign)],
        cuts: CUTS,
      })),
    );
  if (slow.length < 2) return lines;
  const forms =
    elements.length > MOST_CORRELATED
      ? slow.map((k) => standard(k))
      : whitening(slow.map((j) => Float64Array.from(slow, (k) => covariance[j][k]))).map((row, j) =>
          slow.slice(0, j + 1).map((k, i) => term(k, row[i])),
        );
  return [...lines, { name: "the distance from where most of them are", forms, cuts: CUTS }];
}

/** The rows of a lower triangular A with A C Aᵀ = I, by Gram and Schmidt's method in the inner product of C. */
function whitening(covariance: readonly Float64Array[]): Float64Array[] {
  const matrix = fromRows(covariance);
  const rows: Float64Array[] = [];
  covariance.forEach((column, k) => {
    const row: Float64Array = column.map((_, i) => Number(i === k));
    for (const earlier of rows) addScaled(row, -dot(earlier, column), earlier);
    rows.push(scaled(row, 1 / Math.sqrt(dot(row, applied(matrix, row)))));
  });
  return rows;
}
