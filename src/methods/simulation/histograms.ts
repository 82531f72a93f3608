/** The histograms of a sampled state, and what is read from them: quantiles, marginals and the joint density. */
import { SampleCovariance } from "../../estimate/covariance.ts";
import type { ErrorTerms } from "../../estimate/error-terms.ts";
import { concatenated, countUpTo, evenly, total } from "../../numerics/arrays.ts";
import { Histogram, type Ranking } from "../../numerics/histogram.ts";
import { type Known, type Marginal, quantilesOf, type State, type Surface } from "../../result/types.ts";
import { widened } from "./estimates.ts";
import { EPSILON, quantileRounding, type Run } from "./rounding.ts";

/** The cells of all histograms together, over weights and snapshots. */
const ALL_CELLS = 2 ** 21;
const MOST_CELLS = 2048;
const LEAST_CELLS = 128;
const MARGINALS = 8;
const JOINT_SIDE = 64;
/** A sample is a lattice if this share of it lies on values that recur. */
const ON_ATOMS = 0.98;
/** The points of a marginal density. */
const MOST_POINTS = 128;
const LEAST_POINTS = 8;
/** What is left out on each side when points are spread evenly. */
const FAR_TAIL = 0.001;
/** The joint density's cells cover all of the first walkers but this share on each side, and then a margin. */
const [JOINT_TAIL, JOINT_MARGIN] = [0.002, 0.2];

export interface Resolution {
  /** How many of the first weights have a histogram. */
  readonly weights: number;
  readonly cells: number;
  readonly jointSide: number;
}

/** `affordable` is how many weights could be binned in the time that it takes to step them all. */
export function resolutionFor(
  weights: number,
  states: number,
  walkers: number,
  affordable: number,
): Resolution {
  const fitting = Math.max(2, Math.floor(ALL_CELLS / (LEAST_CELLS * states)));
  const binned = Math.min(weights, fitting, Math.max(MARGINALS, Math.floor(affordable)));
  // A cell of the joint density should hold a few walkers.
  const side = Math.min(JOINT_SIDE, Math.sqrt(ALL_CELLS / states), Math.max(8, Math.sqrt(walkers) / 4));
  return {
    weights: binned,
    cells: Math.min(MOST_CELLS, Math.floor(ALL_CELLS / (binned * states))),
    jointSide: weights === 2 ? Math.floor(side) : 0,
  };
}

/** The error terms that no sample shows, and the share of the learners that may be anywhere. */
export interface QuantileDoubt {
  readonly terms: ErrorTerms;
  readonly astray?: number;
}

export function quantileOf(ranking: Ranking, q: number, { terms, astray }: QuantileDoubt, run: Run): Known {
  const rounding = quantileRounding(ranking, q, terms.rounding ?? 0, run);
  return widened(ranking.quantile(q, astray), { ...terms, rounding });
}

interface Tallies {
  readonly histograms: readonly Histogram[];
  readonly joint: JointHistogram | undefined;
}

/** The first walkers are kept until there are enough of them to place the cells. */
export class StateHistograms {
  readonly #resolution: Resolution;
  readonly #covariance = new SampleCovariance();
  #pilot: (readonly Float64Array[])[] = [];
  #tallies: Tallies | undefined;

  constructor(resolution: Resolution) {
    this.#resolution = resolution;
  }

  /** The histograms, once their cells have been placed. */
  get placed(): Tallies | undefined {
    return this.#tallies;
  }

  /** One column for each weight that has a histogram. */
  add(columns: readonly Float64Array[]): void {
    this.#covariance.add(columns);
    if (this.#tallies) return tally(this.#tallies, columns);
    if (columns[0].length > 0) this.#pilot.push(columns);
    if (total(this.#pilot.map(([column]) => column.length)) < this.#resolution.cells) return;
    this.#tallies = this.#tallyPilot();
    this.#pilot = [];
  }

  /** With the `doubts` of each weight. One that has none gets no quantiles. */
  read(
    labels: readonly string[],
    doubts: readonly (QuantileDoubt | undefined)[],
    run: Run,
  ): Pick<State, "quantiles" | "covariance" | "marginals" | "joint"> {
    const tallies = this.#tallies ?? (this.#pilot.length > 0 ? this.#tallyPilot() : undefined);
    const samples = tallies?.histograms.map((histogram) => histogram.ranking()) ?? [];
    const quantiles = labels.map((label, i) => [
      label,
      quantilesOf((q) =>
        i < samples.length && doubts[i] ? quantileOf(samples[i], q, doubts[i], run) : null,
      ),
    ]);
    const marginals = samples
      .slice(0, MARGINALS)
      .map((sample, i) => [labels[i], marginalOf(sample, EPSILON[run.precision])]);
    const joint = tallies?.joint?.surface();
    return {
      quantiles: Object.fromEntries(quantiles),
      ...this.#covariance.read(labels.length),
      ...(tallies && { marginals: Object.fromEntries(marginals) }),
      ...(joint && { joint }),
    };
  }

  #tallyPilot(): Tallies {
    const { cells, jointSide } = this.#resolution;
    const pilot = this.#pilot[0].map((_, i) => concatenated(this.#pilot.map((columns) => columns[i])));
    const tallies = {
      histograms: pilot.map((column) => Histogram.fittedTo(column.subarray(0, cells))),
      joint: jointSide > 0 ? new JointHistogram(pilot, jointSide) : undefined,
    };
    tally(tallies, pilot);
    return tallies;
  }
}

function tally({ histograms, joint }: Tallies, columns: readonly Float64Array[]): void {
  histograms.forEach((histogram, i) => histogram.add(columns[i]));
  joint?.add(columns);
}

/** `epsilon` is the simulation's rounding: sums that reach one lattice point by different ways differ by a few. */
function marginalOf(sample: Ranking, epsilon: number): Marginal {
  const spread = Math.min(Number.MAX_VALUE, sample.width(0.1));
  return massesOf(sample, Math.sqrt(epsilon) * spread) ?? densityOf(sample);
}

/** Values within `blur` of each other are one atom. */
function massesOf({ lows, highs, ranks, count }: Ranking, blur: number): Marginal | undefined {
  const [x, y, cumulative]: number[][] = [[], [], []];
  let scattered = 0;
  for (let first = 0, last = 0; first < ranks.length; first = ++last) {
    while (last + 1 < ranks.length && highs[last + 1] - lows[first] <= blur) last++;
    const held = ranks[last] - (first > 0 ? ranks[first - 1] : 0);
    const isAtom = highs[last] - lows[first] <= blur;
    if (!isAtom || held === 1) scattered += held;
    if (scattered > (1 - ON_ATOMS) * count && count > 1) return undefined;
    if (!isAtom) continue;
    x.push(highs[last]);
    y.push(held / count);
    cumulative.push(ranks[last] / count);
  }
  return {
    kind: "masses",
    x: Float64Array.from(x),
    y: Float64Array.from(y),
    cumulative: Float64Array.from(cumulative),
  };
}

/**
 * The points are evenly spaced in the mean of F(x) and a place u(x), so that both a sharp peak and a long tail are drawn.
 * u is about linear over the body and logarithmic beyond it, or a heavy tail would leave the body's flanks no points. The
 * density is the slope of F between a point's neighbours, and so the trapezoid rule gives it a mass of 1.
 */
function densityOf(sample: Ranking): Marginal {
  const { lows, highs, ranks, count } = sample;
  const [first, median, last] = [FAR_TAIL, 0.5, 1 - FAR_TAIL].map(
    (q) => highs[Math.min(countUpTo(ranks, q * count), highs.length - 1)],
  );
  const body = Math.min(Number.MAX_VALUE, sample.width(0.1) || last - first);
  const placeOf = (at: number) => Math.asinh((at - median) / body);
  const width = placeOf(last) - placeOf(first);
  const points = Math.max(LEAST_POINTS, Math.min(MOST_POINTS, Math.sqrt(count) / 3));
  const [x, cumulative] = [[lows[0]], [0]];
  const add = (at: number, rank: number) => {
    if (at <= x[x.length - 1]) return;
    x.push(at);
    cumulative.push(rank / count);
  };
  for (let i = 0; i < highs.length; i++) {
    // An empty stretch between two peaks gets a point at each end, or their mass would be spread over it.
    const isInside = i < highs.length - 1 && Math.min(ranks[i - 1], count - ranks[i - 1]) >= count / points;
    if (isInside && placeOf(lows[i]) - placeOf(highs[i - 1]) >= (2 * width) / points)
      for (const end of [highs[i - 1], lows[i]]) add(end, ranks[i - 1]);
    const moved = placeOf(highs[i]) - placeOf(x[x.length - 1]);
    const advance = (moved / width + ranks[i] / count - cumulative[x.length - 1]) / 2;
    if (advance >= 1 / points || i === highs.length - 1) add(highs[i], ranks[i]);
  }
  const y = Float64Array.from(x, (_, i) => {
    const [left, right] = [Math.max(0, i - 1), Math.min(x.length - 1, i + 1)];
    return Math.min(Number.MAX_VALUE, (cumulative[right] - cumulative[left]) / (x[right] - x[left]));
  });
  return { kind: "density", x: Float64Array.from(x), y, cumulative: Float64Array.from(cumulative) };
}

interface Axis {
  readonly low: number;
  readonly width: number;
}

/** The density of two weights, on even cells around a first sample. */
class JointHistogram {
  readonly #axes: readonly Axis[];
  readonly #side: number;
  readonly #counts: Float64Array;
  #count = 0;

  constructor(pilot: readonly Float64Array[], side: number) {
    this.#axes = pilot.map((column) => {
      const sorted = column.toSorted();
      const skipped = Math.floor(JOINT_TAIL * sorted.length);
      const span = sorted[sorted.length - 1 - skipped] - sorted[skipped];
      return { low: sorted[skipped] - JOINT_MARGIN * span, width: ((1 + 2 * JOINT_MARGIN) * span) / side };
    });
    this.#side = side;
    this.#counts = new Float64Array(side * side);
  }

  add([xs, ys]: readonly Float64Array[]): void {
    const [[a, b], side] = [this.#axes, this.#side];
    for (let k = 0; k < xs.length; k++) {
      const i = Math.floor((xs[k] - a.low) / a.width);
      const j = Math.floor((ys[k] - b.low) / b.width);
      if (i >= 0 && i < side && j >= 0 && j < side) this.#counts[i * side + j]++;
    }
    this.#count += xs.length;
  }

  /** Along each axis, the ends of the cells. */
  edges(): Float64Array[] {
    return this.#axes.map(({ low, width }) => evenly(low, low + width * this.#side, this.#side + 1));
  }

  /** What fell into each cell, row by row, of `walkers` that were counted elsewhere. */
  addCounts(counts: Uint32Array, walkers: number): void {
    counts.forEach((count, cell) => (this.#counts[cell] += count));
    this.#count += walkers;
  }

  /** Nothing where there is no density to show: at a point, along an axis, or at the limits of the arithmetic. */
  surface(): Surface | undefined {
    const perCount = 1 / (this.#count * this.#axes[0].width * this.#axes[1].width);
    if (!(perCount > 0 && perCount * this.#count < Infinity)) return undefined;
    const [x, y] = this.#axes.map(({ low, width }) =>
      evenly(low + width / 2, low + width * (this.#side - 0.5), this.#side),
    );
    return { x, y, values: this.#counts.map((count) => count * perCount) };
  }
}
