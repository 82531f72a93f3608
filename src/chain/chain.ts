/**
 * A Markov chain on the nodes of a space. It stores moves and absorption alone: the diagonal of its generator L is
 * minus their sum, so mass is conserved by construction, a rare exit is never lost in 1 − Σ, and a chain in steps
 * (P = I + L) shares every algorithm with one in continuous time (dp/dn = p L).
 */
import { ALONE, type Team } from "../kernel/linear/team.ts";
import { addScaled, concatenated } from "../numerics/arrays.ts";
import { type Operator, type RowBlock, SparseOperator } from "./operator.ts";
import type { Space } from "./space.ts";

export type { RowBlock };

export interface Chain {
  readonly clock: "steps" | "continuous";
  readonly space: Space;
  /** L. */
  readonly generator: Operator;
  /** For each target, the rate at which each node is absorbed by it; and last, the rate of loss to infinity. */
  readonly absorbed: readonly Float64Array[];
  /** On a part of a box: for each node, the summed sizes of its moves to places that are left out. They are not made. */
  readonly withheld?: Float64Array;
  /** The threads that share its products and eliminations. */
  readonly team: Team;
  /** Whether it is known to lack moves that matter. */
  readonly isBlind?: boolean;
}

/** The most moves that a chain may hold. With its support, they take about 1 GB. */
export const MOST_ENTRIES = 6e7;

/** A chain, or its elimination, would not fit in memory or in the work that is left. */
export class TooLarge extends Error {}

export function chainOf(
  clock: Chain["clock"],
  space: Space,
  blocks: readonly RowBlock[],
  team = ALONE,
): Chain {
  const absorbed = blocks[0].absorbed.map((_, exit) =>
    concatenated(blocks.map((block) => block.absorbed[exit])),
  );
  const withheld = space.kept && concatenated(blocks.map((block) => block.withheld!));
  return { clock, space, withheld, generator: new SparseOperator(blocks, absorbed, team), absorbed, team };
}

/** The rate at which each node is absorbed by any target. */
export function arrivalRates({ absorbed, space }: Chain): Float64Array {
  const rates = new Float64Array(space.size);
  for (const target of absorbed.slice(0, -1)) addScaled(rates, 1, target);
  return rates;
}

/** The rate at which each node loses mass to infinity. */
export function lossRates({ absorbed }: Chain): Float64Array {
  return absorbed[absorbed.length - 1];
}
