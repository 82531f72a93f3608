/**
 * Rows of the exact chain. A node's mass lands at w + μ H(w, x) for each exemplar x (Leen and Moody, eq. 3). The true
 * landing point is tested against the targets, and what no target takes is deposited on the nodes about it.
 */
import { type Chain, chainOf, MOST_ENTRIES, type RowBlock, TooLarge } from "../../../chain/chain.ts";
import { depositionFor, STENCIL } from "../../../chain/interpolation.ts";
import { RowWriter } from "../../../chain/row-writer.ts";
import { indexAlong, type Space } from "../../../chain/space.ts";
import { scalar, sub } from "../../../formula/build.ts";
import { totalSize } from "../../../formula/graph.ts";
import { workOf } from "../../../formula/measure.ts";
import { dependsOn } from "../../../formula/rewrite.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Deposition } from "../../../kernel/linear/deposition.ts";
import { NEGLIGIBLE } from "../../../kernel/linear/sparse-routines.ts";
import type { Step } from "../../../model/step.ts";
import { indices } from "../../../numerics/arrays.ts";
import { COST, SLICE } from "../../../numerics/costs.ts";
import { isContinuous } from "../../../numerics/cubature.ts";
import type { Law } from "../../../numerics/law.ts";
import type { SharedWork, Work } from "../../../numerics/work.ts";
import {
  type BatchRule,
  batchRuleOf,
  isDeficient,
  sumOf,
  type Variances,
} from "../../../quadrature/batch.ts";
import { withFewerRows } from "../../../quadrature/large-tables.ts";
import { continuousOf, isExact, isProduct, lawsOf, quadratureSize } from "../../../quadrature/nodes.ts";
import { type Outcomes, overData } from "../../../quadrature/outcomes.ts";
import { rawSourcesOf } from "../../../quadrature/sources.ts";
import { moveOf, nextElements } from "../../../quadrature/transition.ts";
import type { Host, Task } from "../../method.ts";
import type { ChainBuilder, ChainRequest, Pushed } from "../scheme.ts";

/** Consecutive rows of the chain of step `n`. */
interface Span {
  readonly n: number;
  readonly first: number;
  readonly count: number;
}

/** What it took to find where some nodes' masses land. */
interface Tally {
  readonly outcomes: number;
  /** The work of fitting the quadrature to the rows. */
  readonly fitting: number;
  /** Of a sampled batch, summed over the rows. */
  readonly variances: Variances;
}

interface Landings {
  readonly deposition: Deposition;
  /** Visits each of the `nodes` in turn, with the columns that a deposition takes. */
  of(
    nodes: Int32Array,
    n: number,
    visit: (row: number, columns: readonly Float64Array[], begin: number, end: number) => void,
  ): Tally;
}

/** For each axis, whether the quadrature can be cut where a step lands on given places along it. */
export function cutsLandings(step: Step): boolean[] {
  const { draws, batch } = step.data;
  const hasLines = batch === 1 && isProduct(lawsOf(draws), 1);
  return nextElements(step).map((landing) => hasLines && dependsOn([landing], continuousOf(draws)));
}

/** A schedule asks for many chains of one request. */
const prepared = new WeakMap<ChainRequest, Landings>();

function landingsOf(request: ChainRequest, kernels: Kernels): Landings {
  if (prepared.has(request)) return prepared.get(request)!;
  const { step, space, edges, support, layer, lightest } = request;
  const cuts = nextElements(step).flatMap((landing, a) =>
    (edges?.[a] ?? []).map((place) => sub(landing, scalar(place))),
  );
  let current: Int32Array;
  const turnOf = (row: number) => current[row];
  const move = { ...moveOf(step), cuts, turnOf, lightest };
  let variances: Variances = [];
  const onRow = (own: Variances) => (variances = sumOf(variances, own));
  const over =
    batchOf(request)?.over(move, kernels, onRow) ??
    overData(move, refinementOf(request, lawsOf(move.draws)), kernels);
  const landings: Landings = {
    deposition: depositionFor(space, {
      exits: step.targets.length + 1,
      linear: support,
      rows: true,
      stencil: request.stencil,
    }),
    of(nodes, n, visit) {
      [current, variances] = [nodes, []];
      const places = space.axes.map((_, a) => nodes.map((node) => indexAlong(space, a, node)));
      const points = places.map((along, a) =>
        new Float64Array(along).map((index) => space.axes[a].nodes[index]),
      );
      let [outcomes, fitting] = [0, 0];
      const columns: Float64Array[] = [];
      over([...points, n], nodes.length, (row, landed) => {
        for (let a = 0; a < places.length; a++) {
          const isEnd = places[a][row] === 0 || places[a][row] === space.axes[a].nodes.length - 1;
          if (isEnd && layer?.losing?.[nodes[row]] !== 0) loseRunaways(landed, space, a, step.targets.length);
        }
        for (let k = 0; k < landed.values.length; k++) columns[k] = landed.values[k];
        columns[landed.values.length] = landed.weights;
        visit(row, columns, landed.begin, landed.end);
        outcomes += landed.end - landed.begin;
        fitting += landed.fitting ?? 0;
      });
      return { outcomes, fitting, variances };
    },
  };
  prepared.set(request, landings);
  return landings;
}

export const exactRows: Task<ChainRequest, Span, RowBlock & Tally> = {
  name: "exact-rows",
  prepare(request, kernels) {
    const landings = landingsOf(request, kernels);
    const { deposition } = landings;
    return ({ n, first, count }) => {
      const writer = new RowWriter(request.space, deposition, first, count, request.layer !== undefined);
      const nodes = new Int32Array(count).map((_, row) => first + row);
      const tally = landings.of(nodes, n, (row, columns, begin, end) => {
        deposition.add(columns, begin, end);
        writer.write(row);
      });
      return { ...writer.finish(request.isNarrow && !request.layer), ...tally };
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
function refinementOf({ kind, refinement, span = 1 }: ChainRequest, laws: readonly Law[]): number {
  const mayAlias = kind !== "passage" && laws.filter(isContinuous).length === 1;
  return refinement * (mayAlias ? Math.max(1, Math.min(span / 1.5, MOST_BOOST)) : 1);
}

function batchOf(request: ChainRequest): BatchRule | undefined {
  const { step, space, refinement } = request;
  const normals = Array<Law>(totalSize(rawSourcesOf(step))).fill({ kind: "normal" });
  const isGrid = space.axes.every(({ kind }) => kind === "grid");
  return batchRuleOf(step, refinement, isGrid ? refinementOf(request, normals) : undefined);
}

/** A chain is put together from blocks of rows that any thread may build. */
export function interpolatingBuilder(
  request: ChainRequest,
  host: Host,
): ChainBuilder & { rowsAt(n: number): SharedWork<RowBlock[]> } {
  const { space, support, stencil = STENCIL } = request;
  const job = { ...request, step: withFewerRows(request.step, request.refinement) };
  const [laws, batch] = [lawsOf(job.step.data.draws), batchOf(job)];
  const refinement = refinementOf(job, laws);
  const nodesTouched = space.axes.reduce((count, { kind }) => count * (kind === "grid" ? stencil : 1), 1);
  const depositionWork = nodesTouched * (support ? COST.exact.supportedNode : COST.exact.node);
  const formulaWork = batch ? 0 : workOf(moveOf(job.step).outputs);
  const outcomeWork = COST.exact.axis * space.axes.length + depositionWork + formulaWork;
  const outcomes = batch?.size ?? quadratureSize(laws, refinement) * (isExact(laws, refinement) ? 1 : 2);
  const rowWork = COST.exact.row + (batch?.work ?? 0) + outcomes * outcomeWork;
  const count = Math.ceil(SLICE.piece / rowWork);
  const workFor = (rows: number, tally: Tally) =>
    COST.exact.landings * rows + outcomeWork * tally.outcomes + tally.fitting;
  const isBlind = (tallies: readonly Tally[]) =>
    isDeficient(tallies.map(({ variances }) => variances).reduce(sumOf, []));
  async function* rowsAt(n: number): SharedWork<(RowBlock & Tally)[]> {
    const spans = indices(Math.ceil(space.size / count)).map((k) => ({
      n,
      first: k * count,
      count: Math.min(count, space.size - k * count),
    }));
    const blocks: (RowBlock & Tally)[] = [];
    let entries = 0;
    for await (const block of host.map(exactRows, job, spans, rowWork * space.size)) {
      if ((entries += block.values.length) > MOST_ENTRIES) throw new TooLarge();
      const rows = spans[blocks.length].count;
      yield workFor(rows, block) + COST.exact.row * rows + COST.exact.entry * block.values.length;
      blocks.push(block);
    }
    return blocks;
  }
  async function* chainAt(n: number): SharedWork<Chain> {
    const blocks = yield* rowsAt(n);
    yield COST.exact.compiling + COST.exact.chain;
    return { ...chainOf("steps", space, blocks, host.kernels.team), isBlind: isBlind(blocks) };
  }
  function* push(n: number, from: Float64Array): Work<Pushed> {
    const landings = landingsOf(job, host.kernels);
    const { deposition } = landings;
    const held = new Int32Array(space.size)
      .map((_, node) => node)
      .filter((node) => Math.abs(from[node]) > NEGLIGIBLE);
    const tallies: Tally[] = [];
    for (let first = 0; first < held.length; first += count) {
      const nodes = held.subarray(first, first + count);
      const tally = landings.of(nodes, n, (row, columns, begin, end) =>
        deposition.add(columns, begin, end, from[nodes[row]]),
      );
      tallies.push(tally);
      yield workFor(nodes.length, tally);
    }
    return { ...deposition.take(), isBlind: isBlind(tallies), work: 0 };
  }
  // Which moves a part of a box withholds shows only in its rows.
  return space.kept ? { rowsAt, chainAt } : { rowsAt, chainAt, push };
}
