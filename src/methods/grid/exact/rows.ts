/**
 * Rows of the exact chain. A node's mass lands at w + μ H(w, x) for each exemplar x (Leen and Moody, eq. 3). The true
 * landing point is tested against the targets, and what no target takes is shared among the nodes about it.
 */
import type { RowBlock } from "../../../chain/chain.ts";
import { depositionFor } from "../../../chain/interpolation.ts";
import { RowWriter } from "../../../chain/operator.ts";
import { indexAlong, type Space } from "../../../chain/space.ts";
import { scalar, sub } from "../../../formula/build.ts";
import { matchingOf, sumOf, type Variances } from "../../../quadrature/batch.ts";
import { type Outcomes, overData } from "../../../quadrature/outcomes.ts";
import { moveOf } from "../../../quadrature/transition.ts";
import type { Task } from "../../method.ts";
import type { ChainRequest } from "../scheme.ts";

/** Consecutive rows of the chain of step `n`. */
export interface Span {
  readonly n: number;
  readonly first: number;
  readonly count: number;
}

export interface ExactRows extends RowBlock {
  /** Whether any step missed a lattice. */
  readonly strays: boolean;
  readonly outcomes: number;
  /** Of a sampled batch, summed over the rows. */
  readonly variances: Variances;
}

export const exactRows: Task<ChainRequest, Span, ExactRows> = {
  name: "exact-rows",
  prepare({ step, space, refinement, middle, support }, kernels) {
    const cuts = middle === undefined ? [] : [sub(step.state[0].next, scalar(middle))];
    let firstRow = 0;
    const move = { ...moveOf(step), cuts, turnOf: (row: number) => firstRow + row };
    let variances: Variances = [];
    const onRow = (own: Variances) => (variances = sumOf(variances, own));
    const over =
      matchingOf(step, refinement)?.over(move, kernels, onRow) ?? overData(move, refinement, kernels);
    const deposition = depositionFor(space, step.targets.length + 1, support);
    return ({ n, first, count }) => {
      [firstRow, variances] = [first, []];
      const writer = new RowWriter(space, deposition, first, count);
      const places = space.axes.map((_, a) =>
        Int32Array.from({ length: count }, (_, row) => indexAlong(space, a, first + row)),
      );
      const points = places.map((indices, a) =>
        Float64Array.from(indices, (index) => space.axes[a].nodes[index]),
      );
      let outcomes = 0;
      over([...points, n], count, (row, landed) => {
        for (let a = 0; a < places.length; a++) {
          const isEnd = places[a][row] === 0 || places[a][row] === space.axes[a].nodes.length - 1;
          if (isEnd) loseRunaways(landed, space, a, step.targets.length);
        }
        deposition.add([...landed.values, landed.weights], landed.begin, landed.end);
        writer.write(row);
        outcomes += landed.end - landed.begin;
      });
      return { ...writer.finish(), strays: deposition.takeStray() > 0, outcomes, variances };
    };
  },
};

/**
 * What lands past an end of the range is held on it, since a leak of 1e-12 a step would swamp a time of 1e16. But where
 * the mean step from that end also leads outside, nothing will bring the mass back, and it is lost.
 */
function loseRunaways(
  { values, weights, begin, end }: Outcomes,
  { axes }: Space,
  axis: number,
  loss: number,
): void {
  const { nodes } = axes[axis];
  const [low, high] = [nodes[0], nodes[nodes.length - 1]];
  const [landings, exits] = [values[axis], values[axes.length]];
  const slack = 1e-9 * (high - low);
  const isOutside = (x: number) => !(x >= low - slack && x <= high + slack);
  let mean = 0;
  for (let i = begin; i < end; i++) mean += weights[i] * landings[i];
  if (!isOutside(mean)) return;
  for (let i = begin; i < end; i++) if (exits[i] < 0 && isOutside(landings[i])) exits[i] = loss;
}
