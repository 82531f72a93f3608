/**
 * The fate of a chain's mass, by linear systems. With F(n) = 1 − G(n) of Orr and Leen's eq. 8, the backward recursion
 * is F(n + 1) = a + P F(n), for the absorption a. Its limit h solves −L h = a, and summing eq. 11 over n gives
 * E[T; T < ∞] = τ with −L τ = h.
 */
import { dot, total } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { arrivalRates, type Chain } from "./chain.ts";
import type { Solver } from "./solver.ts";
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
  /** From each node, τ. */
  readonly time: Float64Array;
  /** A bound on the error of `exits`, and on the relative error of `time`. */
  readonly error: number;
}

/** What is lost may first have wandered for this many mean times. */
const WANDERING = 30;

/** The chain must have been pruned. */
export function* absorptionOf(solver: Solver, start: Float64Array): Work<Absorption> {
  const { chain } = solver;
  const visits = yield* solver.solve("forward", start);
  const exits = Float64Array.from(chain.absorbed, (rates) => dot(visits.x, rates));
  const doubt = WANDERING * Math.abs(exits[exits.length - 1] / total(start));
  const isCertain = doubt <= solver.accuracy;
  const arrives = isCertain
    ? { x: new Float64Array(start.length).fill(1), residual: doubt }
    : yield* solver.solve("backward", arrivalRates(chain));
  const time = yield* solver.solve("backward", arrives.x);
  // The two directions reach the probability of arriving by different ways.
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
