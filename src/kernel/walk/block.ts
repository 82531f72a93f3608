/** Making blocks of walkers, and taking walkers out of them. */
import type { Block } from "../ensemble.ts";
import { GENERATOR_WORDS } from "../library/generator.ts";
import type { Format } from "../program/format.ts";

/** Its state is still to be drawn, and its generators hold the halves of each walker's number and of the seed. */
export function unstartedBlock(
  first: number,
  count: number,
  size: number,
  seed: number,
  { bits }: Format,
): Block {
  const parts = bits / 32;
  const walkers = new Float64Array(count);
  const generator = Array.from({ length: GENERATOR_WORDS }, () => new Uint32Array(parts * count));
  for (let i = 0; i < count; i++) {
    walkers[i] = first + i;
    generator[0][parts * i] = first + i;
    generator[1][parts * i] = (first + i) / 2 ** 32;
    generator[2][parts * i] = seed;
    generator[3][parts * i] = Math.floor(seed / 2 ** 32);
  }
  return {
    n: 0,
    count,
    walkers,
    generator,
    state: Array.from({ length: size }, () => new Float64Array(count)),
  };
}

/** The last walker takes the place of the one at `index`. */
export function remove(block: Block, index: number): void {
  const last = --block.count;
  block.walkers[index] = block.walkers[last];
  for (const column of block.state) column[index] = column[last];
  const parts = block.generator[0].length / block.walkers.length;
  for (const column of block.generator)
    for (let part = 0; part < parts; part++) column[parts * index + part] = column[parts * last + part];
}
