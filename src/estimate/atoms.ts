/** A distribution that is known exactly, as weighted points. */
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { evenly, normalised, runningTotal } from "../numerics/arrays.ts";
import { weightedMoments } from "../numerics/moments.ts";
import type { Marginal, Surface } from "../result/types.ts";
import { covarianceOf, densityFrom, type Distribution, meanOf, TIE, valuesAt } from "./state.ts";

/** Weighted points: one column for each state variable. */
export interface Cloud {
  readonly columns: readonly Float64Array[];
  readonly weights: Float64Array;
}

/** With more distinct values than this, a picture is a histogram. */
const MOST_STEMS = 128;
const BINS = { marginal: 256, joint: 96, search: 1024 };

export function atomsOf(step: Step, { columns, weights }: Cloud, n: number, kernels: Kernels): Distribution {
  const masses = normalised(weights);
  return {
    isExact: true,
    moments: (axis) => weightedMoments(columns[axis], masses),
    covariance: (i, j) => covarianceOf(columns[i], columns[j], masses),
    quantile: (axis, p) => weightedQuantile(columns[axis], masses, p - TIE),
    marginal: (axis) => stems(columns[axis], masses) ?? histogram(columns[axis], masses),
    joint: () => jointHistogram(columns, masses),
    expectation: (index) =>
      meanOf(valuesAt(step, step.expectations[index].value, columns, n, kernels), masses),
  };
}

function extentOf(values: Float64Array): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    low = Math.min(low, values[i]);
    high = Math.max(high, values[i]);
  }
  return [low, high];
}

function binner([low, high]: readonly [number, number], bins: number): (x: number) => number {
  return (x) => Math.min(bins - 1, Math.floor(((x / 2 - low / 2) / (high / 2 - low / 2)) * bins) || 0);
}

function binned(
  values: Float64Array,
  masses: Float64Array,
  binOf: (x: number) => number,
  bins: number,
): Float64Array {
  const sums = new Float64Array(bins);
  for (let i = 0; i < values.length; i++) sums[binOf(values[i])] += masses[i];
  return sums;
}

/** Narrows down by bins, which for a million atoms is far faster than sorting them. */
function weightedQuantile(values: Float64Array, masses: Float64Array, p: number): number {
  const extent = extentOf(values);
  if (extent[0] === extent[1]) return extent[0];
  const binOf = binner(extent, BINS.search);
  const cumulative = runningTotal(binned(values, masses, binOf, BINS.search));
  const found = cumulative.findIndex((sum) => sum >= p);
  if (found < 0) return extent[1];
  const kept: number[] = [];
  for (let i = 0; i < values.length; i++) if (binOf(values[i]) === found) kept.push(i);
  if (kept.length === values.length) return extent[0];
  const [some, theirs] = [values, masses].map((column) => Float64Array.from(kept, (i) => column[i]));
  return weightedQuantile(some, theirs, p - (cumulative[found - 1] ?? 0));
}

function stems(values: Float64Array, masses: Float64Array): Marginal | undefined {
  const sums = new Map<number, number>();
  for (let i = 0; i < values.length; i++) {
    sums.set(values[i], (sums.get(values[i]) ?? 0) + masses[i]);
    if (sums.size > MOST_STEMS) return undefined;
  }
  const x = Float64Array.from(sums.keys()).sort();
  const y = x.map((value) => sums.get(value) ?? 0);
  return { kind: "masses", x, y, cumulative: runningTotal(y) };
}

function histogram(values: Float64Array, masses: Float64Array): Marginal {
  const extent = extentOf(values);
  const sums = binned(values, masses, binner(extent, BINS.marginal), BINS.marginal);
  return densityFrom(evenly(...extent, BINS.marginal + 1), Float64Array.from([0, ...runningTotal(sums)]));
}

function jointHistogram(columns: readonly Float64Array[], masses: Float64Array): Surface {
  const extents = columns.slice(0, 2).map((column): [number, number] => {
    const [low, high] = extentOf(column);
    const padding = (high - low) / 20 || Math.abs(low) / 100 || 0.01;
    return [low - padding, high + padding];
  });
  const [rowOf, columnOf] = extents.map((extent) => binner(extent, BINS.joint));
  const [height, width] = extents.map(([low, high]) => (high - low) / BINS.joint);
  const values = new Float64Array(BINS.joint ** 2);
  masses.forEach(
    (mass, i) =>
      (values[rowOf(columns[0][i]) * BINS.joint + columnOf(columns[1][i])] += mass / (height * width)),
  );
  const [x, y] = extents.map(([low, high], a) => {
    const half = [height, width][a] / 2;
    return evenly(low + half, high - half, BINS.joint);
  });
  return { x, y, values };
}
