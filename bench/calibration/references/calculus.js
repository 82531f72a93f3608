// Sums, integrals and roots for the references, which share no code with the product.

export function sum(values, of) {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += of ? of(values[i], i) : values[i];
  return total;
}

export const range = (count, of = (i) => i) => Array.from({ length: count }, (_, i) => of(i));
export const dot = (a, b) => sum(a, (x, i) => x * b[i]);

/** The least x in [low, high] at which `holds`, for a condition that stays true from there on. */
export function least(holds, low, high) {
  for (let halving = 0; halving < 48; halving++) {
    const middle = (low + high) / 2;
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** Gauss–Legendre on [0, 1], by Newton's method on the Legendre polynomial. */
function legendreRule(order) {
  return range(order, (i) => {
    let [x, slope] = [-Math.cos((Math.PI * (i + 0.75)) / (order + 0.5)), 0];
    for (let round = 0; round < 8; round++) {
      let [before, p] = [1, x];
      for (let k = 2; k <= order; k++) [before, p] = [p, ((2 * k - 1) * x * p - (k - 1) * before) / k];
      slope = (order * (x * p - before)) / (x * x - 1);
      x -= p / slope;
    }
    return { at: (1 + x) / 2, weight: 1 / ((1 - x * x) * slope * slope) };
  });
}

export const GAUSS = legendreRule(8);

/** The nodes and weights of a Gauss panel between each two of the ascending `edges`. */
export function panelsOver(edges) {
  return edges.slice(1).flatMap((high, k) => {
    const width = high - edges[k];
    return GAUSS.map(({ at, weight }) => ({ at: edges[k] + width * at, weight: width * weight }));
  });
}

export const evenly = (low, high, cells) => range(cells + 1, (k) => low + ((high - low) * k) / cells);

/** P(Z > x) for a standard normal Z, with its relative accuracy in the tail: a series, then Laplace's fraction. */
export function normalTail(x) {
  if (x < 0) return 1 - normalTail(-x);
  const density = Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);
  let value = x;
  if (x < 3) {
    for (let k = 1, term = x; term > 1e-17; k++) value += term *= (x * x) / (2 * k + 1);
    return 0.5 - density * value;
  }
  for (let k = Math.ceil(6 + 500 / (x * x)); k > 0; k--) value = x + k / value;
  return density / value;
}
