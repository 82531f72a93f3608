/** How an ensemble is cut into blocks, and their steps into slices. Both depend on the job alone. */
import type { Block, Ensemble } from "../../kernel/ensemble.ts";
import { total } from "../../numerics/arrays.ts";
import type { Sliced } from "../method.ts";

/** Fewer walkers than this take as long as this many: the kernel works on several vectors at once. */
export const LEAST_BLOCK = 32;
/** Blocks grow with the root of the ensemble: larger ones waste less, and more of them keep more cores busy. */
const USUAL_BLOCKS = { perRoot: 6, largest: 2048 };
/** The numbers that a block may hold, or hand back. */
const BLOCK_NUMBERS = 2 ** 21;
/** In nanoseconds: the work between two chances to cancel, and that of a block, unless it is of the least size. */
const SLICE = 1e7;
const LONGEST_BLOCK = 2e8;

/** Walkers `first` … `first + count − 1`. */
export interface Span {
  readonly first: number;
  readonly count: number;
}

/** `numbers` is what one walker holds or hands back, and `work` what it is known to cost. */
export function blockSize(
  walkers: number,
  numbers: number,
  work: number,
  { perRoot, largest } = USUAL_BLOCKS,
): number {
  const size = Math.min(largest, perRoot * Math.sqrt(walkers), BLOCK_NUMBERS / numbers, LONGEST_BLOCK / work);
  return LEAST_BLOCK * Math.max(1, Math.floor(size / LEAST_BLOCK));
}

export function* spans(walkers: number, size: number): Generator<Span> {
  for (let first = 0; first < walkers; first += size) yield { first, count: Math.min(size, walkers - first) };
}

/** The share of an ensemble's steps that is done when `count` walkers are, and the next block has come a `part` of its way. */
export function shareDone(walkers: number, size: number, count: number, part: number): number {
  return (count + part * Math.min(size, walkers - count)) / walkers;
}

/** The steps of the block's next slice on the way to step `until`, when one costs a walker `work`. */
export function sliceSteps(work: number, block: Block, until: number): number {
  return Math.min(until - block.n, Math.ceil(SLICE / (work * Math.max(block.count, LEAST_BLOCK))));
}

/** Yields the step that it has reached. */
export function* advanceTo(ensemble: Ensemble, block: Block, until: number): Sliced<void> {
  while (block.n < until) {
    ensemble.advance(block, sliceSteps(ensemble.work, block, until));
    yield block.n;
  }
}

/** The places in the block of the walkers whose whole state is finite. */
export function finitePlaces({ state, count }: Block): Uint32Array {
  const lost = new Uint8Array(count);
  for (const column of state) for (let i = 0; i < count; i++) if (!Number.isFinite(column[i])) lost[i] = 1;
  const places = new Uint32Array(count);
  let kept = 0;
  for (let i = 0; i < count; i++) if (!lost[i]) places[kept++] = i;
  return places.subarray(0, kept);
}

/** The column itself, if all of it is picked. */
export function picked(column: Float64Array, places: Uint32Array): Float64Array {
  if (places.length === column.length) return column;
  const values = new Float64Array(places.length);
  for (let i = 0; i < places.length; i++) values[i] = column[places[i]];
  return values;
}

/** One block of all the walkers in `blocks`, which have taken the same number of steps. */
export function joinedBlock(blocks: readonly Block[]): Block {
  const count = total(blocks.map((block) => block.count));
  function join<T extends Float64Array | Uint32Array>(
    Column: new (length: number) => T,
    columnOf: (block: Block) => T,
  ): T {
    const width = columnOf(blocks[0]).length / blocks[0].walkers.length;
    const joined = new Column(width * count);
    let offset = 0;
    for (const block of blocks) {
      joined.set(columnOf(block).subarray(0, width * block.count), offset);
      offset += width * block.count;
    }
    return joined;
  }
  const [{ n, state, generator }] = blocks;
  return {
    n,
    count,
    walkers: join<Float64Array>(Float64Array, (block) => block.walkers),
    state: state.map((_, i) => join<Float64Array>(Float64Array, (block) => block.state[i])),
    generator: generator.map((_, i) => join<Uint32Array>(Uint32Array, (block) => block.generator[i])),
  };
}
