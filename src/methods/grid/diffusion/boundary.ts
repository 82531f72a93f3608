/**
 * Where a move between two nodes enters a target. A diffusion cannot jump, so it is absorbed on the true boundary,
 * even that of a target which lies wholly between the nodes.
 */
import type { Evaluator } from "../../../kernel/backend.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Step } from "../../../model/step.ts";
import { columnsOf } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { rootsAlong } from "../../../numerics/crossings.ts";
import { inputsOf, marginOf } from "../../../quadrature/transition.ts";

export interface Entry {
  readonly target: number;
  /** Of the way to the other node. */
  readonly share: number;
}

/** Shares of the way. Those beyond its ends show a dip that is next to a node. */
const PROBES = [-0.5, 0, 0.5, 1, 1.5];
/** A margin that is convex, and reaches 0 within a move, changes by itself over that move or the opposite one. */
const NEAR = 3;
/** Entries closer than this are the same, and the first target wins. */
const TIE = 1e-7;

export class Boundary {
  /** Spent on searches so far. */
  work = 0;
  readonly #evaluate: Evaluator;
  readonly #points: readonly Float64Array[];
  readonly #n: number;
  /** For each target, at each node. */
  readonly #margins: Float64Array[];
  readonly #probes = Float64Array.from(PROBES);
  readonly #tried: Float64Array[];

  constructor(step: Step, points: readonly Float64Array[], n: number, kernels: Kernels) {
    const outputs = step.targets.map(({ value }) => marginOf(value));
    this.#evaluate = kernels.evaluator({ inputs: inputsOf(step), outputs, parameters: step.parameters });
    [this.#points, this.#n] = [points, n];
    this.#margins = columnsOf(outputs.length, points[0].length);
    this.#tried = columnsOf(outputs.length, 1);
    this.#evaluate([...points, n], points[0].length, this.#margins);
  }

  /** The first target that holds a node or has it on its boundary, or −1. */
  targetAt(node: number): number {
    return this.#margins.findIndex((values) => values[node] <= 0);
  }

  /** The first entry on the straight way from `node` to `next`. `opposite` is the neighbour on the other side. */
  entry(node: number, next: number, opposite: number): Entry | undefined {
    let first: Entry | undefined;
    for (let target = 0; target < this.#margins.length; target++) {
      const values = this.#margins[target];
      const here = values[node];
      if (here > NEAR * Math.max(Math.abs(values[next] - here), Math.abs(values[opposite] - here))) continue;
      const share = Math.min(this.#crossing(node, next, target), values[next] <= 0 ? 1 : Infinity);
      if (share < (first?.share ?? Infinity) - TIE) first = { target, share };
    }
    return first;
  }

  /** Infinity if there is none. */
  #crossing(node: number, next: number, target: number): number {
    const marginAt = (share: number) => {
      const point = this.#points.map((column) => column[node] + share * (column[next] - column[node]));
      this.#evaluate([...point, this.#n], 1, this.#tried);
      this.work += COST.call;
      // A condition on NaN does not hold.
      return Number.isNaN(this.#tried[target][0]) ? Infinity : this.#tried[target][0];
    };
    const shares = rootsAlong(marginAt, this.#probes);
    return Math.min(...shares.filter((share) => share >= 0 && share <= 1));
  }
}
