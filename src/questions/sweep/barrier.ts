/**
 * The barrier B = lim μ ln E[T] as the rate μ falls. The value is that of Kramers' law, ln T = B/μ − ln μ + a.
 * A target short of the saddle, or a flat well, has another power of μ in front, and every rule has corrections of
 * order μ. So the fit is repeated with each of those terms set free in turn, and the error covers where that leads.
 */
import { addScaled, dot, scaled } from "../../numerics/arrays.ts";
import {
  type Barrier,
  methodsOf,
  slicesAlong,
  type SweepPoint,
  type SweepResult,
} from "../../result/sweep.ts";
import type { Estimate, MethodName } from "../../result/types.ts";

/** Two for the law, and one to test it. */
const LEAST_RATES = 3;
/** Where fewer arrive, the mean among them is no escape time. */
const NEARLY_ALL = 0.99;
/** In ln T: the law holds no better than this, so a more accurate point gets no more weight. */
const MISFIT = 0.01;
/** What ln(μT) is fitted with, besides 1/μ. */
const TERMS = [() => 1, Math.log, (rate: number) => rate];

/** ln(μT), with its error. */
export interface Sample extends Estimate {
  rate: number;
}

type Fit = Pick<Barrier, "barrier" | "prefactor" | "rates">;

export function barriersOf(
  { question, settings }: Pick<SweepResult, "question" | "settings">,
  points: SweepPoint[],
): Barrier[] {
  if (question !== "passage" || !Object.hasOwn(settings.over, "rate")) return [];
  const slices = slicesAlong(points, ["rate"]);
  return methodsOf({ settings, points }).flatMap((method) =>
    slices.flatMap((slice) => {
      const fit = fitBarrier(slice.points.flatMap((point) => samplesOf(point, method)));
      return fit ? [{ method, settings: slice.settings, ...fit }] : [];
    }),
  );
}

function samplesOf(point: SweepPoint, method: MethodName): Sample[] {
  const { mean, arrives } = (point as SweepPoint<"passage">).results[method] ?? {};
  if (!mean || !(mean.error < mean.value && mean.value < Infinity)) return [];
  if (arrives && arrives.value < NEARLY_ALL) return [];
  const { rate } = point.settings;
  return [{ rate, value: Math.log(rate * mean.value), error: -Math.log1p(-mean.error / mean.value) }];
}

/**
 * The least rates are the nearest to the limit, and more of them average out more noise. By Lepski's rule, the
 * window doubles while its answer agrees with that of every narrower one; the sharpest of those answers is taken.
 */
export function fitBarrier(samples: readonly Sample[]): Fit | undefined {
  const ascending = samples.toSorted((a, b) => a.rate - b.rate);
  const agreed: Fit[] = [];
  for (let count = LEAST_RATES; count < 2 * ascending.length && ascending.length >= LEAST_RATES; count *= 2) {
    const fit = fitTo(ascending.slice(0, count));
    if (!agreed.every(({ barrier }) => overlap(barrier, fit.barrier))) break;
    agreed.push(fit);
  }
  return agreed
    .filter(({ barrier, prefactor }) => Number.isFinite(barrier.value + barrier.error + prefactor))
    .sort((a, b) => a.barrier.error - b.barrier.error)[0];
}

const overlap = (a: Estimate, b: Estimate) => Math.abs(a.value - b.value) <= a.error + b.error;

function fitTo(samples: readonly Sample[]): Fit {
  const column = (of: (sample: Sample) => number) =>
    Float64Array.from(samples, (sample) => of(sample) / Math.hypot(sample.error, MISFIT));
  const [values, errors] = [column(({ value }) => value), column(({ error }) => error)];
  const inverse = column(({ rate }) => 1 / rate);
  const terms = TERMS.slice(0, samples.length - 1).map((term) => column(({ rate }) => term(rate)));
  const slopes = slopeWeights(inverse, terms);
  const [kramers, ...freer] = slopes.map((weights) => dot(weights, values));
  const change = Math.max(...freer.map((slope) => Math.abs(slope - kramers)));
  // The points share a seed, or a kind of grid, so their errors may all lean one way.
  const noise = dot(slopes[1].map(Math.abs), errors);
  const [constant] = terms;
  return {
    barrier: { value: kramers, error: 2 * change + noise },
    prefactor: Math.exp((dot(constant, values) - kramers * dot(constant, inverse)) / dot(constant, constant)),
    rates: [samples[0].rate, samples[samples.length - 1].rate],
  };
}

/**
 * In least squares, the coefficient of x is r·y / r·r, where r is what the other terms leave of x (Frisch and Waugh).
 * These are r / r·r beside the first term, the first two, and so on.
 */
function slopeWeights(x: Float64Array, terms: readonly Float64Array[]): Float64Array[] {
  const [rest, ...others] = [x, ...terms].map((column) => column.slice());
  return others.map((term, k) => {
    for (const later of [rest, ...others.slice(k + 1)])
      addScaled(later, -dot(term, later) / dot(term, term), term);
    return scaled(rest, 1 / dot(rest, rest));
  });
}
