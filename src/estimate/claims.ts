/**
 * The estimates of a finished answer, as claims that a sample can test. Each is granted twice its error. If one is
 * contradicted, all that were found with it are in doubt, and each is widened until it holds what the sample shows.
 */
import { total } from "../numerics/arrays.ts";
import { boundedMean, boundedProportion, boundedVariance, quantileRanks, Z } from "../numerics/confidence.ts";
import { largestShare, momentsOf } from "../numerics/moments.ts";
import { formatEstimate, formatNumber, percent } from "../result/text/format.ts";
import { type Estimate, type Known, type Passage, QUANTILES, type State } from "../result/types.ts";
import { excessEvidence, meanEvidence, shareEvidence } from "./cross-check.ts";

export interface Claim {
  readonly evidence: number;
  /** What was claimed and what the sample shows, in words. */
  readonly conflict: () => string;
  /** Changes the answer so that it holds what the sample shows. */
  readonly concede: () => void;
}

/** Walkers at one time. */
export interface StateSample {
  /** How many there were. The columns hold those that have not overflowed. */
  readonly walkers: number;
  readonly weights: readonly Float64Array[];
  /** For each weight, its largest size at the start. */
  readonly sizes: readonly number[];
  readonly formulas: readonly { values: Float64Array; isCondition: boolean; isQuadratic: boolean }[];
}

/** Walkers that have been followed to a target, or for `steps`. */
export interface PassageSample {
  /** Infinite for those that have not arrived. */
  readonly times: Float64Array;
  readonly hits: readonly number[];
  readonly underWay: number;
  readonly steps: number;
}

const GRANTED = 2;
/** What a walker's rounding may build up to, against the size of its weight. */
const ROUNDING = 1e-10;
const UNBOUNDED: Estimate = { value: 0, error: Infinity };
/** A sample bounds no moment if one walker has more than this share of its fourth. */
const DOMINANT = 0.5;
/** A variance that is this many standard errors above a sample's has a part that the sample has not seen. */
const UNSEEN = 3;
/** The curve of arrivals has no error. It is granted this share of its time, and of the rarer side of its probability. */
const CURVE = { time: 0.1, probability: 0.25, looks: 6 };

const countOf = (values: Float64Array, holds: (x: number) => boolean) =>
  values.reduce((count, x) => count + Number(holds(x)), 0);

/** `test` gets the ends of what is granted. An estimate with no bound claims nothing. */
function claim(
  label: string,
  estimate: Known | undefined,
  test: (low: number, high: number) => number,
  seen: () => Estimate,
): Claim[] {
  if (!estimate || estimate.error === Infinity) return [];
  const { value, error } = estimate;
  return [
    {
      evidence: test(value - GRANTED * error, value + GRANTED * error),
      conflict() {
        const own = seen();
        const shown = own.error < Infinity ? `show ${formatEstimate(own)}` : "rule that out";
        return `${label} came out as ${formatEstimate({ value, error })}, and they ${shown}`;
      },
      concede() {
        const own = seen();
        const gap = Math.abs(own.value - value) + own.error;
        estimate.error = Math.max(error, Number.isNaN(gap) ? Infinity : gap);
      },
    },
  ];
}

/** The true count lies between `hits` and `hits + undecided`. */
function shareClaim(label: string, estimate: Known, hits: number, count: number, undecided = 0): Claim[] {
  const test = (low: number, high: number) =>
    Math.max(shareEvidence(hits, count, -1, high), shareEvidence(hits + undecided, count, low, 2));
  return claim(label, estimate, test, () => {
    const { value, error } = boundedProportion(hits, count);
    return { value, error: error + undecided / count };
  });
}

/** Values past `known` have not been seen, and stand as Infinity. */
function quantileClaims(
  name: string,
  quantiles: Passage["quantiles"],
  values: Float64Array,
  { rounding = 0, known = Infinity },
): Claim[] {
  return QUANTILES.flatMap((level) => {
    const [q, count] = [Number(level), values.length];
    const test = (low: number, high: number) => {
      const below = countOf(values, (x) => x < low - rounding);
      const upTo = high > known ? count : countOf(values, (x) => x <= high + rounding);
      return Math.max(shareEvidence(below, count, 0, q), shareEvidence(upTo, count, q, 1));
    };
    return claim(`the ${100 * q} % point of ${name}`, quantiles[level], test, () => {
      const [sorted, { below, rank, above }] = [values.toSorted(), quantileRanks(q, count)];
      const value = sorted[rank - 1];
      const error = Math.max(value - sorted[below - 1], sorted[above - 1] - value);
      return error < Infinity ? { value, error } : UNBOUNDED;
    });
  });
}

/** Twice the usual interval, since what has misled a method may mislead a small sample too. */
function sampled(values: Float64Array, bounded: typeof boundedMean): Estimate {
  const moments = momentsOf(values);
  const { value, error } = bounded(moments);
  const isBounded = moments.m2 === 0 || largestShare(moments, 4) <= DOMINANT;
  return isBounded && error < Infinity ? { value, error: GRANTED * error } : UNBOUNDED;
}

/** With `hasDistribution`, also its quantiles and the share that has diverged, to within `tolerance`. */
export function claimsOfState(
  state: State,
  sample: StateSample,
  { hasDistribution, tolerance }: { hasDistribution: boolean; tolerance: number },
): Claim[] {
  const lost = sample.walkers - sample.weights[0].length;
  // Moments alone are those of all learners, and the sample's are of those that are left.
  if (!hasDistribution && lost > 0) return [];
  const names = Object.keys(state.mean);
  const ofWeights = names.flatMap((name, k) => {
    const [values, mean, variance] = [sample.weights[k], state.mean[name], state.variance[name]];
    const places = [mean, ...Object.values(state.quantiles[name])].map((own) => Math.abs(own?.value ?? 0));
    const rounding = ROUNDING * Math.max(sample.sizes[k], ...places.filter(Number.isFinite));
    const most = variance ? variance.value + GRANTED * variance.error + rounding ** 2 : Infinity;
    const shift = mean ? GRANTED * mean.error + rounding : Infinity;
    const isTestable = most < Infinity && shift < Infinity;
    const squares = () => values.map((x) => (x - mean!.value) ** 2);
    return [
      ...claim(
        `the mean of ${name}`,
        mean,
        (low, high) => (isTestable ? meanEvidence(values, low - rounding, high + rounding, most) : 0),
        () => sampled(values, boundedMean),
      ),
      ...claim(
        `the variance of ${name}`,
        variance,
        () => (isTestable ? excessEvidence(squares(), most + shift ** 2) : 0),
        () => sampled(values, boundedVariance),
      ),
      ...(hasDistribution ? quantileClaims(name, state.quantiles[name], values, { rounding }) : []),
    ];
  });
  const isSpreadSeen = names.every((name, k) => {
    const { value, error } = boundedVariance(momentsOf(sample.weights[k]));
    return (state.variance[name]?.value ?? Infinity) <= value + (UNSEEN / Z) * error;
  });
  const ofFormulas = Object.entries(state.expect).flatMap(([name, estimate], k) => {
    const { values, isCondition, isQuadratic } = sample.formulas[k];
    if (isCondition)
      return hasDistribution ? shareClaim(`E[${name}]`, estimate, total(values), values.length) : [];
    const test = (low: number, high: number) =>
      isSpreadSeen ? formulaEvidence(values, low, high, isQuadratic) : 0;
    return claim(`E[${name}]`, estimate, test, () => sampled(values, boundedMean));
  });
  return [
    ...ofWeights,
    ...ofFormulas,
    ...(hasDistribution ? [divergedClaim(state, lost, sample, tolerance)] : []),
  ];
}

/**
 * No variance is claimed for a formula, so this rests on a sample that has seen all of the weights' spread. That bounds
 * what it has missed of a quadratic, whose variance is then granted four times the sample's. Of any other formula, only
 * a mean that is too small can be shown.
 */
function formulaEvidence(values: Float64Array, low: number, high: number, isQuadratic: boolean): number {
  const { value, error } = sampled(values, boundedMean);
  if (!(error > Math.sqrt(Number.EPSILON) * Math.abs(value) && error < Infinity)) return 0;
  if (isQuadratic) return meanEvidence(values, low, high, values.length * (error / Z) ** 2);
  return high > 0 && values.every((x) => x >= 0) ? excessEvidence(values, high) : 0;
}

function divergedClaim(state: State, lost: number, { walkers }: StateSample, tolerance: number): Claim {
  const { diverged } = state;
  const granted = GRANTED * tolerance;
  const evidence = shareEvidence(lost, walkers, diverged - granted, diverged + granted);
  const isOutside = Math.abs(lost / walkers - diverged) > granted + boundedProportion(lost, walkers).error;
  return {
    evidence,
    conflict: () =>
      `${percent(diverged)} of the learners were to overflow, and ${percent(lost / walkers)} do`,
    concede() {
      if (isOutside) state.diverged = lost / walkers;
    },
  };
}

export function claimsOfPassage(passage: Passage, { times, hits, underWay, steps }: PassageSample): Claim[] {
  const count = times.length;
  const arrivedBy = (n: number) => countOf(times, (time) => time <= n);
  const known = underWay > 0 ? steps : Infinity;
  const { arrives, mean } = passage;
  // The mean is of those that arrive, and each has taken at least the steps that it was followed for.
  const isSure = arrives !== null && 1 - arrives.value + arrives.error < 1 / count / 100;
  const atRisk = isSure ? times.map((time) => Math.min(time, steps)) : times.filter(Number.isFinite);
  return [
    ...shareClaim("P(arrives)", arrives, total(hits), count, underWay),
    ...claim(
      "the mean of T",
      mean,
      (_, high) => (high < Infinity ? excessEvidence(atRisk, high) : 0),
      () => (underWay > 0 ? UNBOUNDED : sampled(atRisk, boundedMean)),
    ),
    ...quantileClaims("T", passage.quantiles, times, { known }),
    ...Object.entries(passage.within).flatMap(([key, estimate]) => {
      const n = Number(key);
      return shareClaim(`P(T ≤ ${formatNumber(n)})`, estimate, arrivedBy(n), count, n > known ? underWay : 0);
    }),
    ...Object.entries(passage.targets).flatMap(([name, estimate], k) =>
      shareClaim(`P(${name} first)`, estimate, hits[k], count, underWay),
    ),
    ...curveClaims(passage, steps, arrivedBy, count),
  ];
}

/** P(T ≤ n) at the last step of the sample, at a quarter of it, and so on. It is all that a rare passage shows so early. */
function curveClaims(
  { curve, mean }: Passage,
  last: number,
  arrivedBy: (n: number) => number,
  count: number,
): Claim[] {
  if (!curve || !mean || !(mean.error <= CURVE.time * mean.value)) return [];
  const { steps, arrived } = curve;
  return Array.from({ length: CURVE.looks }, (_, k) => {
    const n = Math.floor(last / 4 ** k);
    const low = arrived[steps.findLastIndex((step) => step <= (1 - CURVE.time) * n - 1)] ?? 0;
    const high = arrived[steps.findIndex((step) => step >= (1 + CURVE.time) * n + 1)] ?? 1;
    const slack = (p: number) => CURVE.probability * Math.min(p, 1 - p);
    return {
      evidence: shareEvidence(arrivedBy(n), count, low - slack(low), high + slack(high)),
      conflict: () =>
        `P(T ≤ ${n}) came out as about ${formatNumber((low + high) / 2, 2)}, and they show ${formatEstimate(boundedProportion(arrivedBy(n), count))}`,
      concede() {},
    };
  });
}
