/**
 * Mass that leaves a grid's range has diverged only if real walkers overflow. Otherwise it has strayed: it is still
 * somewhere, and may be far enough out to decide any moment.
 */
import { coordinatesOf, indexAlong, type Space } from "../../chain/space.ts";
import { advanced, checkingEnsemble } from "../../estimate/cross-check.ts";
import type { Distribution, Reading } from "../../estimate/state.ts";
import type { Block } from "../../kernel/ensemble.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { finitePlaces } from "../../kernel/walk/block.ts";
import { indices, total } from "../../numerics/arrays.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import type { Work } from "../../numerics/work.ts";
import { percent } from "../../result/text/format.ts";
import { type Known, type Notice, quantilesOf, type State } from "../../result/types.ts";
import type { Process } from "./scheme.ts";

const WALKERS = { fromEdge: 32, fromStart: 1024 };

/**
 * Whether, within n steps, most walkers overflow from where mass reaches the ends of the range. A long step may also
 * pass those by, so any walker that overflows from the start bears the loss out too.
 */
export function* lossOverflows(
  { whole, columns }: Pick<Process, "whole" | "columns">,
  space: Space,
  occupancy: Float64Array,
  n: number,
  kernels: Kernels,
): Work<boolean> {
  const ensemble = checkingEnsemble(whole, kernels);
  function* loses(block: Block, enough: number): Work<boolean> {
    const last = Math.min(n, Math.ceil(ALLOWANCE.overflow / (block.count * ensemble.work)));
    while (block.n < last) {
      yield* advanced(ensemble, block, Math.min(last, 2 * block.n + 8));
      if (block.count - finitePlaces(block).length >= enough) return true;
    }
    return false;
  }
  const nodes = edgeNodes(space, occupancy);
  if (nodes.length > 0) {
    const block = ensemble.start(0, nodes.length);
    coordinatesOf(space).forEach((along, a) => block.state[columns[a]].set(nodes.map((node) => along[node])));
    if (yield* loses(block, nodes.length / 2)) return true;
  }
  return yield* loses(ensemble.start(0, WALKERS.fromStart), 1);
}

/** Nodes on the ends of the range, each as often as its share of the visits there. */
function edgeNodes(space: Space, occupancy: Float64Array): number[] {
  const isEnd = (node: number) =>
    space.axes.some(({ nodes }, a) => indexAlong(space, a, node) % (nodes.length - 1) === 0);
  const ends = indices(space.size).filter((node) => occupancy[node] > 0 && isEnd(node));
  const each = total(ends.map((node) => occupancy[node])) / WALKERS.fromEdge;
  const picked: number[] = [];
  let sum = 0;
  for (const node of ends) {
    sum += occupancy[node];
    while (picked.length < WALKERS.fromEdge && (picked.length + 0.5) * each <= sum) picked.push(node);
  }
  return picked;
}

type Read = Omit<State, "diverged">;

/** What is left of a state's bounds when a `share` of the learners is in an unknown place. */
export function withoutStrays(
  distribution: Distribution | undefined,
  { weights, expectations }: Reading,
  share: number,
): (state: Read) => Read {
  const wider = (estimate: Known, by: number): Known =>
    estimate && { ...estimate, error: estimate.error + by };
  const each = <T>(record: Record<string, T>, change: (own: T, k: number) => T) =>
    Object.fromEntries(Object.entries(record).map(([name, own], k) => [name, change(own, k)]));
  // The distribution is read before the next snapshot moves its mass.
  const shifts = weights.map((_, axis) =>
    quantilesOf((p) => {
      if (!distribution || share >= Math.min(p, 1 - p)) return null;
      return {
        value: distribution.quantile(axis, p + share) - distribution.quantile(axis, p - share),
        error: 0,
      };
    }),
  );
  return (state) => ({
    ...state,
    mean: each(state.mean, (own) => wider(own, Infinity)),
    variance: each(state.variance, (own) => (own?.value === Infinity ? own : wider(own, Infinity))),
    expect: each(state.expect, (own, k) => wider(own, expectations[k].isCondition ? share : Infinity)),
    quantiles: each(state.quantiles, (own, axis) =>
      quantilesOf((p) => wider(Reflect.get(own, p), Reflect.get(shifts[axis], p)?.value ?? Infinity)),
    ),
  });
}

export function strayNotice(share: number, step: number): Notice {
  const message = `By step ${step}, ${percent(share)} of the learners have left the grid's range without overflowing, so the grid cannot bound the moments. Use --method simulation.`;
  return { code: "not-converged", message };
}
