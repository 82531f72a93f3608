/** Distributions cut into bins for display, and the stretch of an axis that is worth showing. */
import { brokenLine, countUpTo, evenly } from "../numerics/arrays.ts";
import type { ArrivalCurve, Marginal, State } from "./types.ts";

export type Span = [low: number, high: number];

/** The probability that is left outside a picture at each end. */
const TAIL = 0.002;
/** Heavy tails are cut at this many 10–90 % widths beyond that band, so that the body stays visible. */
const MOST_WIDTHS = 3;
/** Times are shown on a log axis when the slow learners take this many times as long as the median one. */
const SKEWED = 25;
/** A time axis is at least this long, and one that is shorter than the second is never logarithmic. */
const [FEWEST_STEPS, FEWEST_LOG_STEPS] = [10, 100];
/** A time axis shows this share of the arrivals. */
const SHOWN_ARRIVALS = 0.99;

/** The first of `xs` at which the ascending `shares` reach a fraction q of their last. */
function reaching(xs: Float64Array, shares: Float64Array, q: number): number {
  const goal = q * shares[shares.length - 1];
  const first = shares.findIndex((share) => share >= goal);
  return xs[Math.max(0, first)];
}

function bodyOf({ kind, x, cumulative }: Marginal): Span {
  const [least, low, high, most] = [TAIL, 0.1, 0.9, 1 - TAIL].map((q) =>
    kind === "density"
      ? brokenLine(cumulative, x, q * cumulative[cumulative.length - 1])
      : reaching(x, cumulative, q),
  );
  const reach = high > low ? MOST_WIDTHS * (high - low) : Infinity;
  return [Math.max(least, low - reach), Math.min(most, high + reach)];
}

/** The least and the greatest of the finite values. Spread into `Math.min`, a long list would overflow the stack. */
export function extentOf(values: Iterable<number>): Span {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

/** The span of the finite values, with a margin. It is never empty. */
export function spanOf(values: Iterable<number>, margin = 0.05): Span {
  const [low, high] = extentOf(values);
  if (low > high) return [0, 1];
  // Among the denormal numbers, an axis finds no ticks.
  if (Math.max(-low, high) < 1e-300) return [-1, 1];
  const single = high - low <= 1e-12 * Math.abs(high);
  const pad = single ? Math.abs(high) / 4 || 1 : margin * high - margin * low;
  return [Math.max(low - pad, -Number.MAX_VALUE / 2), Math.min(high + pad, Number.MAX_VALUE / 2)];
}

/** A user's name for a weight may be `constructor`. */
export function marginalOf({ marginals }: State, weight: string): Marginal | undefined {
  const marginal = marginals && Object.hasOwn(marginals, weight) ? marginals[weight] : undefined;
  return marginal?.x.length ? marginal : undefined;
}

/** Where a weight is in any of these states. */
export function weightSpan(states: State[], weight: string, margin?: number): Span {
  return spanOf(
    states.flatMap((state) => {
      const marginal = marginalOf(state, weight);
      return marginal ? bodyOf(marginal) : (state.mean[weight]?.value ?? []);
    }),
    margin,
  );
}

/** The probability between each two neighbouring `edges`. */
export function binned({ kind, x, cumulative }: Marginal, edges: Float64Array): Float64Array {
  const upTo = edges.map((edge) => {
    const count = countUpTo(x, edge);
    if (count === 0) return 0;
    return kind === "masses" ? cumulative[count - 1] : brokenLine(x, cumulative, edge);
  });
  return differences(upTo);
}

function differences(values: Float64Array): Float64Array {
  return values.slice(1).map((value, i) => Math.max(0, value - values[i]));
}

/** The steps over which passage times are shown. */
export interface TimeAxis {
  span: Span;
  log: boolean;
}

export function anyArrive({ arrived }: ArrivalCurve): boolean {
  return arrived[arrived.length - 1] > 0;
}

/** Unless `log` says otherwise, it is logarithmic if the times are skewed. */
export function timeAxis(curves: ArrivalCurve[], log?: boolean): TimeAxis {
  const arriving = curves.filter(anyArrive);
  if (arriving.length === 0) {
    const end = Math.max(FEWEST_STEPS, ...curves.map(({ steps }) => steps.at(-1) ?? 0));
    return { span: [log ? 1 : 0, end], log: log ?? false };
  }
  const points = (q: number) => arriving.map(({ steps, arrived }) => reaching(steps, arrived, q));
  const last = Math.max(...points(SHOWN_ARRIVALS));
  const isSkewed = last >= FEWEST_LOG_STEPS && last >= SKEWED * Math.max(1, Math.min(...points(0.5)));
  if (!(log ?? isSkewed)) return { span: [0, Math.max(FEWEST_STEPS, 1.05 * last)], log: false };
  return { span: [Math.max(1, Math.min(...points(TAIL)) / 2), Math.max(FEWEST_STEPS, 2 * last)], log: true };
}

/** Whole steps that cut the axis into at most `count` bins of equal length. A bin holds its upper edge. */
export function timeEdges({ span: [low, high], log }: TimeAxis, count: number): Float64Array {
  if (log) return evenly(Math.log(low), Math.log(high), count + 1).map((x) => Math.floor(Math.exp(x)));
  // Bins of unequal numbers of steps would show as a comb, and so would odd ones where arrivals skip every other step.
  const width = high + 1 <= count ? 1 : 2 * Math.ceil((high + 1) / count / 2);
  return Float64Array.from({ length: Math.ceil((high + 1) / width) + 1 }, (_, k) => k * width - 1);
}

/** P(low < T ≤ high) for each two neighbouring `edges`. */
export function arrivalsBetween({ steps, arrived }: ArrivalCurve, edges: Float64Array): Float64Array {
  return differences(edges.map((edge) => (edge < 0 ? 0 : brokenLine(steps, arrived, edge))));
}
