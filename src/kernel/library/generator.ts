/**
 * Each walker's stream of random words: Doty-Humphrey's SFC64, as in NumPy, or SFC32 where words have 32 bits. Its
 * counter rules out cycles shorter than 2^64 or 2^32 words, and on average a cycle covers half of all the states.
 * It is seeded by Threefry (Salmon et al., 2011), a bijection, so that no two walkers or seeds share a state.
 */
import type { Builder, Mutable, Value } from "../program/builder.ts";

export const GENERATOR_WORDS = 4;

const SFC = { 32: { right: 9, left: 3, rotation: 21 }, 64: { right: 11, left: 3, rotation: 24 } };

const THREEFRY = {
  32: {
    parity: 0x1bd11bdan,
    first: [10, 11, 13, 23, 6, 17, 25, 18],
    second: [26, 21, 27, 5, 20, 11, 10, 20],
  },
  64: {
    parity: 0x1bd11bdaa9fc1a22n,
    first: [14, 52, 23, 5, 25, 46, 58, 32],
    second: [16, 57, 40, 37, 33, 12, 22, 32],
  },
};
const THREEFRY_ROUNDS = 20;

const rotate = (word: Value, by: number) => word.shl(by).or(word.shr(word.builder.format.bits - by));

/** Threefry-4 with a key of zero. */
export function hash(words: readonly Value[]): Value[] {
  let [a, b, c, d] = words;
  const { parity, first, second } = THREEFRY[a.builder.format.bits];
  const keys = [0n, 0n, 0n, 0n, parity];
  for (let round = 1; round <= THREEFRY_ROUNDS; round++) {
    [a, c] = [a.add(b), c.add(d)];
    [d, b] = [rotate(b, first[(round - 1) % 8]).xor(a), rotate(d, second[(round - 1) % 8]).xor(c)];
    if (round % 4 === 0) {
      [a, b, c, d] = [a, b, c, d].map((word, i) => word.add(keys[(round / 4 + i) % keys.length]));
      d = d.add(BigInt(round / 4));
    }
  }
  return [a, b, c, d];
}

export class Generator {
  readonly builder: Builder;
  readonly #state: readonly Mutable[];

  constructor(state: readonly Value[]) {
    this.builder = state[0].builder;
    this.#state = state.map((word) => this.builder.mutable(word));
  }

  state(): Value[] {
    return this.#state.map((word) => word.get());
  }

  /** Builds `draw`, whose words are used up only where `mask` holds. */
  where<Drawn>(mask: Value, draw: () => Drawn): Drawn {
    const [before, drawn] = [this.state(), draw()];
    this.state().forEach((word, i) => this.#state[i].set(mask.select(word, before[i])));
    return drawn;
  }

  next(): Value {
    const { right, left, rotation } = SFC[this.builder.format.bits];
    const [a, b, c, counter] = this.state();
    const word = a.add(b).add(counter);
    [b.xor(b.shr(right)), c.add(c.shl(left)), rotate(c, rotation).add(word), counter.add(1n)].forEach(
      (next, i) => this.#state[i].set(next),
    );
    return word;
  }
}
