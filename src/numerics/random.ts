/** Seeded points for sampled means: pseudo-random words, and quasi-random points. */

/** Its multiples spread the most evenly modulo 1. */
export const GOLDEN = (Math.sqrt(5) - 1) / 2;

const BITS = 32;
const UNIT = 2 ** -BITS;

/** A small seeded stream of 32-bit words (a Weyl sequence through MurmurHash3's finaliser), for choosing points. */
export function randomWords(seed: number): () => number {
  let counter = Math.imul(seed + 1, 0x632be5ab);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let word = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
    return (word ^ (word >>> 16)) >>> 0;
  };
}

/**
 * Scrambled Sobol points in any number of dimensions. Each dimension has the next primitive polynomial over GF(2)
 * and random first direction numbers, so no table is needed; a random triangular matrix and shift scramble it.
 * There is one column of `count` values in (0, 1) for each dimension. They are most even for a power of two.
 */
export function sobol(dimensions: number, count: number, seed: number): Float64Array[] {
  const random = randomWords(seed);
  const polynomials = primitivePolynomials();
  const used = Math.max(1, Math.ceil(Math.log2(count)));
  return Array.from({ length: dimensions }, (_, dimension) => {
    const plain = directionNumbers(dimension === 0 ? 1 : polynomials.next().value, used, random);
    const directions = Int32Array.of(...scramble(plain, random), 0);
    const column = new Float64Array(count);
    let word = random() | 0;
    for (let i = 0; i < count; i++) {
      column[i] = ((word >>> 0) + 0.5) * UNIT;
      word ^= directions[BITS - 1 - Math.clz32(~i & (i + 1))];
    }
    return column;
  });
}

function degreeOf(polynomial: number): number {
  return BITS - 1 - Math.clz32(polynomial);
}

function* primitivePolynomials(): Generator<number, never> {
  for (let polynomial = 3; ; polynomial += 2) {
    const top = 1 << degreeOf(polynomial);
    let [power, order] = [1, 0];
    do {
      power <<= 1;
      if (power & top) power ^= polynomial;
      order++;
    } while (power !== 1);
    if (order === top - 1) yield polynomial;
  }
}

function directionNumbers(polynomial: number, count: number, random: () => number): number[] {
  const degree = degreeOf(polynomial);
  const directions: number[] = [];
  for (let k = 0; k < count; k++) {
    if (degree === 0) directions.push(1 << (BITS - 1 - k));
    else if (k < degree) directions.push((random() | 1) << (BITS - 1 - k));
    else {
      let next = directions[k - degree] ^ (directions[k - degree] >>> degree);
      for (let j = 1; j < degree; j++) if ((polynomial >> (degree - j)) & 1) next ^= directions[k - j];
      directions.push(next);
    }
  }
  return directions;
}

/** Matoušek's linear scramble: each digit also flips a random set of the digits below it. */
function scramble(directions: readonly number[], random: () => number): number[] {
  const images = Array.from({ length: BITS }, (_, bit) => (1 << bit) | (random() & (2 ** bit - 1)));
  return directions.map((word) =>
    images.reduce((sum, image, bit) => ((word >>> bit) & 1 ? sum ^ image : sum), 0),
  );
}
