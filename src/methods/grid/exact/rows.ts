/**
 * Rows of the exact chain. A node's mass lands at w + μ H(w, x) for each exemplar x (Leen and Moody, eq. 3). The true
 * landing point is tested against the targets, and what no target takes is deposited on the nodes about it.
 */
import { chainOf, MOST_ENTRIES, type RowBlock, TooLarge } from "../../../chain/chain.ts";
import { depositionFor, STENCIL } from "../../../chain/interpolation.ts";
import { RowWriter } from "../../../chain/operator.ts";
import { indexAlong, type Space } from "../../../chain/space.ts";
import { scalar, sub } from "../../../formula/build.ts";
import { workOf } from "../../../formula/measure.ts";
import { indices } from "../../../numerics/arrays.ts";
import { COST, SLICE } from "../../../numerics/costs.ts";
import { isContinuous } from "../../../numerics/cubature.ts";
import { isDeficient, matchingOf, sumOf, type Variances } from "../../../quadrature/batch.ts";
import { isExact, lawsOf, quadratureSize } from "../../../quadrature/nodes.ts";
import { type Outcomes, overData } from "../../../quadrature/outcomes.ts";
import { moveOf } from "../../../quadrature/transition.ts";
import type { Host, Task } from "../../method.ts";
import type { ChainBuilder, ChainRequest } from "../scheme.ts";

/** Consecutive rows of the chain of step `n`. */
interface Span {
  readonly n: number;
  readonly first: number;
  readonly count: number;
}

interface ExactRows extends RowBlock {
  readonly outcomes: number;
  /** The work of fitting the quadrature to narrow features. */
  readonly fitting: number;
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
      let [outcomes, fitting] = [0, 0];
      over([...points, n], count, (row, landed) => {
        for (let a = 0; a < places.length; a++) {
          const isEnd = places[a][row] === 0 || places[a][row] === space.axes[a].nodes.length - 1;
          if (isEnd) loseRunaways(landed, space, a, step.targets.length);
        }
        deposition.add([...landed.values, landed.weights], landed.begin, landed.end);
        writer.write(row);
        outcomes += landed.end - landed.begin;
        fitting += landed.fitting ?? 0;
      });
      return { ...writer.finish(), outcomes, fitting, variances };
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
  const { nodes, bounds } = axes[axis];
  const [low, high] = [nodes[0], nodes[nodes.length - 1]].map((end, side) =>
    bounds && Number.isFinite(bounds[side]) ? bounds[side] : end,
  );
  const [landings, exits] = [values[axis], values[axes.length]];
  const slack = 1e-9 * (high - low);
  const isOutside = (x: number) => !(x >= low - slack && x <= high + slack);
  let mean = 0;
  for (let i = begin; i < end; i++) mean += weights[i] * landings[i];
  if (!isOutside(mean)) return;
  for (let i = begin; i < end; i++) if (exits[i] < 0 && isOutside(landings[i])) exits[i] = loss;
}

/** The most by which a quadrature is made finer against aliasing. */
const MOST_BOOST = 12;

/** The steps of a single variable must lie as close as the nodes, or the density shows their pattern (aliasing). */
function refinementOf({ step, kind, refinement, span = 1 }: ChainRequest): number {
  const mayAlias = kind !== "passage" && lawsOf(step.data.draws).filter(isContinuous).length === 1;
  return refinement * (mayAlias ? Math.max(1, Math.min(span / 1.5, MOST_BOOST)) : 1);
}

/** A chain is put together from blocks of rows that any thread may build. */
export function interpolatingBuilder(request: ChainRequest, host: Host): ChainBuilder {
  const { step, space, support } = request;
  const [laws, refinement] = [lawsOf(step.data.draws), refinementOf(request)];
  const nodesTouched = space.axes.reduce((count, { kind }) => count * (kind === "grid" ? STENCIL : 1), 1);
  const depositionWork = nodesTouched * (support ? COST.exact.supportedNode : COST.exact.node);
  const outcomeWork = COST.exact.axis * space.axes.length + depositionWork + workOf(moveOf(step).outputs);
  const matching = matchingOf(step, refinement);
  const ownWork = COST.exact.row + (matching?.work ?? 0);
  const outcomes = quadratureSize(laws, matching?.refinement ?? refinement);
  const rowWork = ownWork + outcomes * outcomeWork * (isExact(laws, refinement) ? 1 : 2);
  const count = Math.ceil(SLICE.piece / rowWork);
  return {
    async *chainAt(n) {
      const spans = indices(Math.ceil(space.size / count)).map((k) => ({
        n,
        first: k * count,
        count: Math.min(count, space.size - k * count),
      }));
      const blocks: ExactRows[] = [];
      let entries = 0;
      for await (const block of host.map(
        exactRows,
        { ...request, refinement },
        spans,
        rowWork * space.size,
      )) {
        if ((entries += block.values.length) > MOST_ENTRIES) throw new TooLarge();
        yield (
          ownWork * block.firstRun.length +
          outcomeWork * block.outcomes +
          COST.exact.entry * block.values.length +
          block.fitting
        );
        blocks.push(block);
      }
      yield COST.exact.compiling + COST.exact.chain;
      const isBlind = isDeficient(blocks.map(({ variances }) => variances).reduce(sumOf));
      return { ...chainOf("steps", space, blocks, host.kernels.team), isBlind };
    },
  };
}
