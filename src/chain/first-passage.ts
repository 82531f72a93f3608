/** The absorption probabilities and the mean passage time of a chain, by the linear systems of `equations.ts`. */
import { dot, total } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { arrivalRates, type Chain } from "./chain.ts";
import { arrivalProbability, occupationMeasure, passageTime } from "./equations.ts";
import { LONGEST_TIME, type Solver } from "./solver.ts";
import { abandon, componentsOf, confine, leadingTo, reachedFrom, structureWork } from "./structure.ts";

export interface Reach {
  /** 1 at the nodes that the start leads to. */
  readonly reached: Uint8Array;
  /** 1 at the nodes that lead to a target. */
  readonly live: Uint8Array;
  /** Whether any path leads from the start to each exit. Nodes that are not live count with the last. */
  readonly open: readonly boolean[];
}

/** Finds what leads where from `start`, and makes the chain lose all mass that can no longer arrive. */
export function* prune(chain: Chain, start: Float64Array): Work<Reach> {
  const components = componentsOf(chain);
  const live = leadingTo(chain, components, arrivalRates(chain));
  const reached = reachedFrom(chain, components, start);
  if (live.includes(0)) confine(chain, live);
  live.forEach((isLive, node) => isLive || abandon(chain, node));
  yield structureWork(chain);
  return {
    reached,
    live,
    open: chain.absorbed.map((rates) => rates.some((rate, node) => rate > 0 && reached[node])),
  };
}

export interface Absorption {
  /** The expected number of visits to each node. */
  readonly occupancy: Float64Array;
  /** The mass that leaves by each exit. */
  readonly exits: Float64Array;
  /** From each node, the probability of arriving, h. */
  readonly arrives: Float64Array;
  /** From each node, τ = E[T; T < ∞]. */
  readonly time: Float64Array;
  /** A bound on the error of `exits`, and on the relative error of `time`. */
  readonly error: number;
}

/** Mass that is lost may first have wandered for this many mean times, which taking h = 1 would count as passage time. */
const WANDERING = 30;

/** The chain must have been pruned. */
export function* absorptionOf(solver: Solver, start: Float64Array): Work<Absorption> {
  const { chain } = solver;
  const visits = yield* occupationMeasure(solver, start);
  const exits = Float64Array.from(chain.absorbed, (rates) => dot(visits.x, rates));
  const lossError = WANDERING * Math.abs(exits[exits.length - 1] / total(start));
  // Where next to nothing is lost, h is 1 and needs no solve.
  const isCertain = lossError <= solver.accuracy;
  const arrives = isCertain
    ? { x: new Float64Array(start.length).fill(1), residual: lossError }
    : yield* arrivalProbability(solver);
  const time = yield* passageTime(solver, arrives.x);
  // The forward and the backward system each give the probability of arriving, so their difference is a cross-check.
  const arriving = dot(start, arrives.x);
  const mismatch = Math.abs(total(exits.subarray(0, -1)) - arriving) / Math.abs(arriving);
  const error = Math.max(
    visits.residual,
    arrives.residual,
    time.residual / Math.abs(arriving / total(start)),
    mismatch,
  );
  return { occupancy: visits.x, exits, arrives: arrives.x, time: time.x, error };
}

/** Makes the chain lose the mass that would take longer than can be counted. Returns whether there is any such node. */
export function abandonEndlessWaits(chain: Chain, { time }: Absorption): boolean {
  const endless = [...time.keys()].filter((node) => time[node] > (1 - 1e-6) * LONGEST_TIME);
  for (const node of endless) abandon(chain, node);
  return endless.length > 0;
}
