/** Making, joining and reading blocks of walkers. */
import { indices, total } from "../../numerics/arrays.ts";
import type { Block } from "../ensemble.ts";
import { GENERATOR_WORDS } from "../library/generator.ts";
import type { Format } from "../program/format.ts";

/** Fewer walkers than this take as long as this many: the kernel works on several vectors at once. */
export const LEAST_BLOCK = 32;

/** Its state is still to be drawn, and its generators hold the halves of each walker's number and of the seed. */
export function unstartedBlock(
  { first, count, size, seed }: Record<"first" | "count" | "size" | "seed", number>,
  { bits }: Format,
  spare?: ArrayBufferLike,
): Block {
  const parts = bits / 32;
  // One buffer for all, since making one takes as long as filling a few hundred entries.
  const bytes = count * (8 * (1 + size) + 4 * parts * GENERATOR_WORDS);
  const buffer = spare && spare.byteLength >= bytes ? spare : new ArrayBuffer(bytes);
  const reals = (column: number) => new Float64Array(buffer, 8 * column * count, count);
  const words = (column: number) =>
    new Uint32Array(buffer, (8 * (1 + size) + 4 * parts * column) * count, parts * count);
  const walkers = reals(size);
  const generator = indices(GENERATOR_WORDS).map((column) => words(column).fill(0));
  const [walkerLow, walkerHigh, seedLow, seedHigh] = generator;
  const seedHalves = [seed >>> 0, Math.floor(seed / 2 ** 32) >>> 0];
  for (let i = 0; i < count; i++) {
    walkers[i] = first + i;
    walkerLow[parts * i] = first + i;
    walkerHigh[parts * i] = (first + i) / 2 ** 32;
    seedLow[parts * i] = seedHalves[0];
    seedHigh[parts * i] = seedHalves[1];
  }
  return { n: 0, count, walkers, generator, state: indices(size).map(reals) };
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

/** The numbers of the walkers whose state holds a NaN, given the block's `finitePlaces`. */
export function walkersWithNaN({ walkers, state, count }: Block, finite: Uint32Array): Float64Array {
  if (finite.length === count) return new Float64Array(0);
  return walkers.subarray(0, count).filter((_, i) => state.some((column) => Number.isNaN(column[i])));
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
