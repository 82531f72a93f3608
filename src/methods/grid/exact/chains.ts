/** The exact chain of each step, put together from blocks of rows that any thread may build. */
import { type Chain, chainOf, MOST_ENTRIES, TooLarge } from "../../../chain/chain.ts";
import { STENCIL } from "../../../chain/interpolation.ts";
import { workOf } from "../../../formula/measure.ts";
import { COST, SLICE } from "../../../numerics/costs.ts";
import { isContinuous } from "../../../numerics/cubature.ts";
import { isDeficient, matchingOf, sumOf } from "../../../quadrature/batch.ts";
import { isExact, lawsOf, quadratureSize } from "../../../quadrature/nodes.ts";
import { moveOf } from "../../../quadrature/transition.ts";
import type { Host } from "../../method.ts";
import { type ChainRequest, OffLattice, type Steps } from "../scheme.ts";
import { exactRows, type ExactRows, type Span } from "./rows.ts";

const MOST_BOOST = 12;

/** The steps of a single variable must lie as close as the nodes, or the density shows their pattern (aliasing). */
function refinementOf({ step, kind, refinement, span = 1 }: ChainRequest): number {
  const mayAlias = kind !== "passage" && lawsOf(step.data.draws).filter(isContinuous).length === 1;
  return refinement * (mayAlias ? Math.max(1, Math.min(span / 1.5, MOST_BOOST)) : 1);
}

function* spansOf([from, end]: Steps, size: number, count: number): Generator<Span> {
  for (let n = from; n < end; n++)
    for (let first = 0; first < size; first += count)
      yield { n, first, count: Math.min(count, size - first) };
}

export async function* chains(
  request: ChainRequest,
  steps: Steps,
  host: Host,
): AsyncGenerator<Chain | number> {
  const { step, space, support } = request;
  const [laws, refinement] = [lawsOf(step.data.draws), refinementOf(request)];
  const nodesTouched = space.axes.reduce((count, { kind }) => count * (kind === "grid" ? STENCIL : 1), 1);
  const outcomeWork =
    20 * space.axes.length + nodesTouched * (support ? 0.8 : 0.6) + workOf(moveOf(step).outputs);
  const matching = matchingOf(step, refinement);
  const ownWork = COST.exact.row + (matching?.work ?? 0);
  const rowWork =
    ownWork +
    quadratureSize(laws, matching?.refinement ?? refinement) *
      outcomeWork *
      (isExact(laws, refinement) ? 1 : 2);
  const count = Math.ceil(SLICE.piece / rowWork);
  const spans = spansOf(steps, space.size, count);
  const work = rowWork * space.size * (steps[1] - steps[0]);
  let blocks: ExactRows[] = [];
  let entries = 0;
  yield COST.exact.compiling;
  for await (const block of host.map(exactRows, { ...request, refinement }, spans, work)) {
    if (block.strays) throw new OffLattice();
    if ((entries += block.values.length) > MOST_ENTRIES) throw new TooLarge();
    yield (
      ownWork * block.firstRun.length + outcomeWork * block.outcomes + COST.exact.entry * block.values.length
    );
    if (blocks.push(block) * count < space.size) continue;
    yield COST.exact.chain;
    const isBlind = isDeficient(blocks.map(({ variances }) => variances).reduce(sumOf));
    yield { ...chainOf("steps", space, blocks), isBlind };
    [blocks, entries] = [[], 0];
  }
}
