/**
 * Solves with shift · I − L by the elimination of Grassmann, Taksar and Heyman. A pivot is not the diagonal, which
 * is a difference, but the sum of the row's remaining moves and its leak, which is equal. With nothing subtracted,
 * a time of 1e100 keeps its digits; plain LU is 50 % off at 1e16.
 */
import { DenseMatrix, DEPTH, type Span, TILE } from "../kernel/linear/dense.ts";
import { Fronts } from "../kernel/linear/fronts.ts";
import { copyInto } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import type { Chain } from "./chain.ts";
import type { Dissection, Front } from "./dissection.ts";

export type Direction = "forward" | "backward";

/** Solutions x of (shift · I − L) x = b, and of x (shift · I − L) = b. */
export interface Factors {
  backward(b: Float64Array): Float64Array;
  forward(b: Float64Array): Float64Array;
}

/** What a front leaves of the later nodes' moves, with their leaks as one more column. */
interface Remainder {
  readonly nodes: Int32Array;
  readonly values: Float64Array;
}

export function* eliminate(chain: Chain, dissection: Dissection, shift: number): Work<Factors> {
  const { fronts } = dissection;
  const widest = fronts.reduce((most, { nodes }) => Math.max(most, nodes.length), 0);
  const matrix = new DenseMatrix(widest + 1, chain.team, dissection.work);
  const place = new Int32Array(chain.space.size);
  const pending: Remainder[] = [];
  const factors = new Fronts(fronts, chain.space.size);
  const cubes = (front: Front) => front.nodes.length ** 3 - (front.nodes.length - front.pivots) ** 3;
  const workPerCube = dissection.work / fronts.reduce((sum, front) => sum + cubes(front), 0);
  for (const [index, front] of fronts.entries()) {
    const { nodes, pivots } = front;
    const size = nodes.length;
    matrix.reset(size + 1);
    nodes.forEach((node, i) => (place[node] = i));
    gatherMoves(chain, front, dissection.frontOf, place, shift, matrix);
    for (const remainder of pending.splice(pending.length - front.children))
      addRemainder(remainder, place, size, matrix);
    for (let first = 0; first < pivots; first += DEPTH) {
      const end = Math.min(first + DEPTH, pivots);
      factorRows(matrix, [first, end], size);
      applyPivots(matrix, [first, end], [end, size], size);
      yield workPerCube * ((size - first) ** 3 - (size - end) ** 3);
    }
    factors.store(index, matrix);
    pending.push({
      nodes: nodes.subarray(pivots),
      values: block(matrix, [pivots, size], [pivots, size + 1]),
    });
  }
  return factors;
}

/** Copies in each move whose earlier end is a pivot. */
function gatherMoves(
  { generator, absorbed }: Chain,
  { nodes, pivots, sources }: Front,
  frontOf: Int32Array,
  place: Int32Array,
  shift: number,
  { values, stride }: DenseMatrix,
): void {
  const own = frontOf[nodes[0]];
  const copyRow = (node: number, latest: number) => {
    const row = place[node] * stride;
    const { count, nodes: nexts, rates } = generator.row(node);
    for (let k = 0; k < count; k++) {
      const front = frontOf[nexts[k]];
      if (front >= own && front <= latest) values[row + place[nexts[k]]] += rates[k];
    }
  };
  for (let i = 0; i < pivots; i++) {
    copyRow(nodes[i], frontOf.length);
    values[i * stride + nodes.length] = absorbed.reduce((leak, rates) => leak + rates[nodes[i]], shift);
  }
  for (const node of sources) copyRow(node, own);
}

function addRemainder(
  { nodes, values }: Remainder,
  place: Int32Array,
  leak: number,
  matrix: DenseMatrix,
): void {
  const columns = new Int32Array(nodes.length + 1).fill(leak);
  for (let i = 0; i < nodes.length; i++) columns[i] = place[nodes[i]];
  const target = matrix.values;
  for (let i = 0, k = 0; i < nodes.length; i++) {
    const row = columns[i] * matrix.stride;
    for (let j = 0; j < columns.length; j++) target[row + columns[j]] += values[k++];
  }
}

/** Eliminates `rows` among themselves, once all earlier pivots have been applied to them. Column `leak` is the last. */
function factorRows(matrix: DenseMatrix, [first, end]: Span, leak: number): void {
  if (end - first === 1) {
    const row = first * matrix.stride;
    let pivot = 0;
    for (let j = end; j <= leak; j++) pivot += matrix.values[row + j];
    matrix.values[row + first] = pivot;
    return;
  }
  const middle =
    end - first > TILE ? first + TILE * Math.ceil((end - first) / (2 * TILE)) : (first + end) >> 1;
  factorRows(matrix, [first, middle], leak);
  applyPivots(matrix, [first, middle], [middle, end], leak);
  factorRows(matrix, [middle, end], leak);
}

function applyPivots(matrix: DenseMatrix, pivots: Span, rows: Span, leak: number): void {
  matrix.divide(rows, pivots);
  matrix.update(rows, pivots, [pivots[1], leak + 1]);
}

function block({ values, stride }: DenseMatrix, [top, bottom]: Span, [left, right]: Span): Float64Array {
  const copy = new Float64Array((bottom - top) * (right - left));
  for (let row = top; row < bottom; row++)
    copyInto(copy, (row - top) * (right - left), values, row * stride + left, right - left);
  return copy;
}
