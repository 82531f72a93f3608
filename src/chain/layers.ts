/**
 * A chain whose data has a finite state of its own, a mode. Each mode has a layer of nodes, which is a copy of one box. An
 * edge between two modes has a probability q and a kind k, and Pₖ is the matrix of the step under that kind of data:
 *
 *     pₙ₊₁(to) = Σ q · pₙ(from) Pₖ,  over the edges into `to`.
 *
 * Many edges share a kind: a shuffle of 8 rows has 1,024 edges and 8 kinds. The rows of each Pₖ include the mass that stays
 * on its node, since 1 − Σ would leave a rounding error there, and so a move that no step makes.
 */
import { NEGLIGIBLE } from "../kernel/linear/sparse-routines.ts";
import { addScaled, columnsOf, sortFirst, total, withRoom } from "../numerics/arrays.ts";
import type { RowBlock } from "./operator.ts";
import { boxOf, type Space } from "./space.ts";

export interface Edge {
  readonly to: number;
  readonly probability: number;
  readonly kind: number;
}

/** The rows of one kind, over the whole box. All kinds are cut into blocks alike. */
export type KindRows = readonly RowBlock[];

/** Replaces `count` intervals by their union. That depends only on the sorted starts and the sorted ends. */
function unite(starts: Int32Array, ends: Int32Array, count: number): number {
  sortFirst(starts, count);
  sortFirst(ends, count);
  let kept = 0;
  for (let k = 0; k < count; k++) {
    if (k === 0 || starts[k] > ends[kept - 1]) starts[kept++] = starts[k];
    ends[kept - 1] = ends[k];
  }
  return kept;
}

/** The rows of one mode's layer. Its `edges` are in the order of `to`. */
export function layerRows(
  mode: number,
  edges: readonly Edge[],
  kinds: readonly KindRows[],
  size: number,
): RowBlock[] {
  const [sums, supportSums] = columnsOf(2, size + 1);
  let [starts, ends]: Int32Array[] = [new Int32Array(0), new Int32Array(0)];
  let place = 0;
  return kinds[edges[0].kind].map((sample, b) => {
    const blocks = edges.map(({ kind }) => kinds[kind][b]);
    const count = sample.firstRun.length - 1;
    const [firstRun, firstValue] = [new Int32Array(count + 1), new Int32Array(count + 1)];
    const runs = new Int32Array(total(blocks.map((block) => block.runs.length)));
    const values = new Float64Array(total(blocks.map((block) => block.values.length)) + runs.length / 2);
    const support = sample.support && new Float64Array(values.length);
    [starts, ends] = [withRoom(starts, runs.length), withRoom(ends, runs.length)];
    let [made, at] = [0, 0];
    for (let row = 0; row < count; row++, place++) {
      for (let e = 0, found = 0; e < edges.length; e++) {
        const { to, probability } = edges[e];
        const block = blocks[e];
        for (let run = block.firstRun[row], k = block.firstValue[row]; run < block.firstRun[row + 1]; run++) {
          const [start, end] = [block.runs[2 * run], block.runs[2 * run] + block.runs[2 * run + 1]];
          for (let column = start; column < end; column++, k++) {
            sums[column] += probability * block.values[k];
            if (support) supportSums[column] += probability * block.support![k];
          }
          starts[found] = start;
          ends[found++] = Math.min(end, size);
        }
        if (edges[e + 1]?.to === to) continue;
        if (to === mode) sums[place] = supportSums[place] = 0;
        for (let k = 0, united = unite(starts, ends, found); k < united; k++) {
          const length = (ends[k] - starts[k] + 1) & ~1;
          runs[2 * made] = to * size + starts[k];
          runs[2 * made++ + 1] = length;
          for (let column = starts[k]; column < starts[k] + length; column++, at++) {
            values[at] = sums[column];
            if (support) support[at] = supportSums[column];
            sums[column] = supportSums[column] = 0;
          }
        }
        found = 0;
      }
      [firstRun[row + 1], firstValue[row + 1]] = [made, at];
    }
    const absorbed = columnsOf(sample.absorbed.length, count);
    blocks.forEach((block, e) =>
      absorbed.forEach((rates, exit) => addScaled(rates, edges[e].probability, block.absorbed[exit])),
    );
    return {
      firstRun,
      firstValue,
      runs: runs.subarray(0, 2 * made),
      values: values.subarray(0, at),
      support: support?.subarray(0, at),
      absorbed,
    };
  });
}

/**
 * Adds to `into` and `absorbed` what one edge makes of a layer's masses. `into` begins with the layer that the edge leads
 * to, and reaches past it.
 */
export function pushAlong(
  rows: KindRows,
  probability: number,
  layer: Float64Array,
  into: Float64Array,
  absorbed: Float64Array,
): void {
  let place = 0;
  for (const { firstRun, firstValue, runs, values, absorbed: rates } of rows) {
    for (let row = 0; row < firstRun.length - 1; row++) {
      const mass = probability * layer[place++];
      if (!(Math.abs(mass) > NEGLIGIBLE)) continue;
      for (let run = firstRun[row], k = firstValue[row]; run < firstRun[row + 1]; run++)
        for (let column = runs[2 * run], end = column + runs[2 * run + 1]; column < end; column++)
          into[column] += mass * values[k++];
      for (let exit = 0; exit < rates.length; exit++) absorbed[exit] += mass * rates[exit][row];
    }
  }
}

/** Views of the values on each layer. A space without layers is one. */
export function layersOf(space: Space, values: Float64Array): Float64Array[] {
  if (!space.layers) return [values];
  const { size } = boxOf(space);
  return Array.from(space.layers.start, (_, mode) => values.subarray(mode * size, (mode + 1) * size));
}

/** Values on the box, averaged over the modes in which learners start. */
export function atStart(space: Space, values: Float64Array): Float64Array {
  const { layers } = space;
  if (!layers) return values;
  const means = new Float64Array(boxOf(space).size);
  layersOf(space, values).forEach((layer, mode) => {
    if (layers.start[mode] > 0) addScaled(means, layers.start[mode], layer);
  });
  return means;
}
