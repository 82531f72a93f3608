/** What one replica records. Every field but `cuts`, `cloud`, `trail`, `need` and `work` is an unbiased estimate. */
import { total } from "../../numerics/arrays.ts";
import type { Order } from "./bins.ts";
import type { Cloud } from "./directions.ts";
import type { Trail } from "./trails.ts";

/** Each step is a mark at first; later the marks are this share of their step apart. */
export const MARK_SPACING = 1 / 256;
/** A profile has about this many cells. */
const CELLS = 128;

/** A quarter of a run. */
export interface Quarter {
  /** Σ P(T ≥ n) over its steps: the time spent under way. */
  timeAtRisk: number;
  /** The probability of leaving in it: by each target, and last by overflow. */
  readonly exits: Float64Array;
  /** `timeAtRisk` of only the walkers that lead, one by each of the targets' measures. */
  lead: number;
  /** For each measure of progress, the time spent in each cell between the job's cuts. */
  readonly profiles: readonly Float64Array[];
}

/** The probability of leaving in a quarter, by any exit. */
export const leaving = ({ exits }: Quarter): number => total(exits);

export interface Tally {
  /** P(T ≤ n) at each mark. */
  readonly arrived: Float64Array;
  /** E[T; T ≤ steps]. */
  readonly time: number;
  /** The probability of being under way at the end. */
  readonly survival: number;
  readonly quarters: readonly Quarter[];
  /** For each direction of a survey, the probability of arriving by a path on which it led all the other measures. */
  readonly brought: Float64Array;
  /** Of its last walkers, if it has any. */
  readonly cloud: Cloud | undefined;
  /** Only the first replicas keep one, if they have survivors. */
  readonly trail: Trail | undefined;
  /** For each of the targets' measures, values that divide its last walkers evenly. */
  readonly cuts: readonly Float64Array[];
  /** The sum of `Mobility.need` over its last bins. */
  readonly need: number;
  /** In nanoseconds, as counted. */
  readonly work: number;
}

/** Ascending whole steps from 0 to `last`. */
export function marksUpTo(last: number, at: readonly number[] = [], spacing = MARK_SPACING): Float64Array {
  const marks = new Set([...at.filter((n) => n < last), last]);
  for (let n = 0; n < last; n += Math.max(1, Math.floor(n * spacing))) marks.add(n);
  return Float64Array.from(marks).sort();
}

export function cutsOf({ values }: Order): Float64Array {
  const stride = Math.ceil(values.length / CELLS);
  return Float64Array.from(new Set(values.filter((_, i) => i % stride === 0)));
}

export function addToProfile(
  profile: Float64Array,
  cuts: Float64Array,
  { values, places }: Order,
  weights: Float64Array,
  time: number,
): void {
  for (let i = 0, cell = 0; i < values.length; i++) {
    while (cell < cuts.length && values[i] >= cuts[cell]) cell++;
    profile[cell] += time * weights[places[i]];
  }
}
