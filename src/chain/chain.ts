/**
 * A Markov chain on the nodes of a space. It stores moves and absorption alone: the diagonal of its generator L is
 * minus their sum, so mass is conserved by construction, a rare exit is never lost in 1 − Σ, and a chain in steps
 * (P = I + L) shares every algorithm with one in continuous time (dp/dn = p L).
 */
import { type Rows, SparseMatrix } from "../kernel/linear/sparse.ts";
import { addScaled, concatenated } from "../numerics/arrays.ts";
import type { Space } from "./space.ts";

export interface Chain {
  readonly clock: "steps" | "continuous";
  readonly space: Space;
  /** L. A move may be negative, where it stands for interpolation. */
  readonly generator: SparseMatrix;
  /** For each target, the rate at which each node is absorbed by it; and last, the rate of loss to infinity. */
  readonly absorbed: readonly Float64Array[];
  /** The moves under linear sharing, which are never negative, in the places of `generator.values`. */
  readonly support: Float64Array;
  /** Whether it is known to lack moves that matter. */
  readonly isBlind?: boolean;
}

/** Consecutive rows of a chain. */
export interface RowBlock extends Rows {
  readonly absorbed: readonly Float64Array[];
  /** Absent if `values` serve. */
  readonly support?: Float64Array;
}

/** The most moves that a chain may hold. With its support, they take about 1 GB. */
export const MOST_ENTRIES = 6e7;

/** A chain, or its elimination, would not fit in memory or in the work that is left. */
export class TooLarge extends Error {}

export function chainOf(clock: Chain["clock"], space: Space, blocks: readonly RowBlock[]): Chain {
  const generator = new SparseMatrix(blocks);
  const absorbed = blocks[0].absorbed.map((_, exit) =>
    concatenated(blocks.map((block) => block.absorbed[exit])),
  );
  const support = blocks[0].support
    ? concatenated(blocks.map((block) => block.support ?? block.values))
    : generator.values;
  const chain = { clock, space, generator, absorbed, support };
  for (let node = 0; node < space.size; node++) balance(chain, node);
  return chain;
}

/** Sets a node's diagonal, after its moves or its absorption have changed. */
export function balance({ generator, absorbed }: Chain, node: number): void {
  let outflow = 0;
  for (const rates of absorbed) outflow += rates[node];
  for (let k = generator.firstValue[node]; k < generator.firstValue[node + 1]; k++)
    outflow += generator.values[k];
  generator.diagonal[node] = -outflow;
}

/** The work of one product with the generator: so much for each move, each run of moves, each row and the call. */
export function productWork({ generator }: Chain): number {
  return 0.8 * generator.entries + 1.5 * generator.runs.length + 6 * generator.size + 500;
}

/** The rate at which each node is absorbed by any target. */
export function arrivalRates({ absorbed, space }: Chain): Float64Array {
  const rates = new Float64Array(space.size);
  for (const target of absorbed.slice(0, -1)) addScaled(rates, 1, target);
  return rates;
}

export function lossRates({ absorbed }: Chain): Float64Array {
  return absorbed[absorbed.length - 1];
}
