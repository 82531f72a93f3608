/** The ways to solve the stationary equation of `equations.ts`, and the closed classes that its solution lives on. */
import { addScaled, dot, normalised, total } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { type Chain, lossRates } from "./chain.ts";
import { discountedOccupation, stationaryDistribution } from "./equations.ts";
import { iterate } from "./iteration.ts";
import type { Solver } from "./solver.ts";
import { closedClasses, componentsOf, confine, reachedFrom, structureWork } from "./structure.ts";

export interface Stationary {
  readonly mass: Float64Array;
  /** For each node, its closed class; −1 for one that is left for good. */
  readonly classes: Int32Array;
  /** 0 after an elimination. Times the relaxation time, it bounds the misplaced mass. */
  readonly residual: number;
}

interface Separation {
  readonly classes: Int32Array;
  /** How many of them the start leads to. */
  readonly count: number;
  /** 1 at the nodes that it leads to. */
  readonly reached: Uint8Array;
}

/** Gives each closed class rows that stay inside it. */
export function* separate(chain: Chain, start: Float64Array): Work<Separation> {
  const components = componentsOf(chain);
  const classes = closedClasses(components);
  const leaky = new Set(classes.filter((_, node) => lossRates(chain)[node] > 0));
  const reached = reachedFrom(chain, components, start);
  const kept = classes.map((label) => (leaky.has(label) ? -1 : label));
  confine(chain, kept);
  yield structureWork(chain);
  const count = new Set(kept.filter((label, node) => label >= 0 && reached[node])).size;
  return { classes: kept, count, reached };
}

/** Undefined if the chain is too large to eliminate. */
export function* byElimination(solver: Solver, start: Float64Array): Work<Float64Array | undefined> {
  const dissection = yield* solver.dissection();
  return dissection && (yield* stationaryDistribution(solver.chain, dissection, start));
}

/** For a chain with one closed class. Adding −(Σ x) · start to x L makes the system regular. */
export function* byIteration(
  solver: Solver,
  start: Float64Array,
  accuracy: number,
): Work<{ mass: Float64Array; residual: number }> {
  const extra = (mass: Float64Array, result: Float64Array) =>
    addScaled(result, dot(mass, lossRates(solver.chain)) - total(mass), start);
  const { x, residual } = yield* iterate(solver.chain, "forward", start, accuracy, { extra });
  return { mass: normalised(x), residual };
}

/** The share of `start` that is lost within about `horizon` steps. */
export function* lostWithin(solver: Solver, start: Float64Array, horizon: number): Work<number> {
  const dissection = yield* solver.dissection();
  if (!dissection) return NaN;
  const visits = yield* discountedOccupation(solver.chain, dissection, start, 1 / horizon);
  return dot(visits, lossRates(solver.chain));
}
