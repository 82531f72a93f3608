// A linear rule with additive noise. Each weight is a constant plus a sum of independent draws, so its characteristic
// function is a product, and Gil-Pelaez's integral gives its distribution.
import { dot, panelsOver, sum } from "./calculus.js";

/** The integral ends here, in units of the spread, unless the characteristic function has died out before. */
const LAST_FREQUENCY = 400;
/**
 * The weight of a frequency, by its share of the last. Under a density with a jump, a sudden end would leave ripples in
 * the distribution function (Gibbs's phenomenon) that drown its tails. This one leaves them only beside the jump.
 */
const taper = (share) => Math.exp(-36 * share ** 8);

/**
 * `stepAt(n)` is { matrix, shift, terms } in z ← matrix · z + shift + Σ vector · x, where each of the terms is
 * { law, vector }. Returns direction · z after `steps`, by carrying the direction back to the `start`: { shift, terms }.
 */
export function projectionAfter({ start, stepAt }, direction, steps) {
  const form = { constant: 0, draws: [] };
  for (let n = steps - 1; n >= -1; n--) {
    const { matrix, shift, terms } = n < 0 ? start : stepAt(n);
    const row = direction;
    form.constant += dot(row, shift);
    form.draws.push(...terms.map(({ law, vector }) => ({ law, factor: dot(row, vector) })));
    if (matrix) direction = row.map((_, j) => sum(row, (x, i) => x * matrix[i][j]));
  }
  return form;
}

function transformOf({ constant, draws }, t) {
  let [re, im] = [Math.cos(t * constant), Math.sin(t * constant)];
  for (const { law, factor } of draws) {
    const [a, b] = law.transform(t * factor);
    [re, im] = [re * a - im * b, re * b + im * a];
  }
  return [re, im];
}

export function distributionOfSum(form, refinement) {
  const draws = form.draws.filter(({ factor }) => factor !== 0);
  const mean = form.constant + sum(draws, ({ law, factor }) => factor * law.mean);
  const variance = sum(draws, ({ law, factor }) => factor ** 2 * law.variance);
  const spread = variance < Infinity ? Math.sqrt(variance) : sum(draws, ({ factor }) => Math.abs(factor));
  const waves = [];
  const width = 0.5 / (spread * refinement);
  const last = (LAST_FREQUENCY * refinement) / spread;
  for (let t = 0, size = 1; size > 1e-8 ** refinement && t < last; t += width) {
    const panel = panelsOver([t, t + width]).map(({ at, weight }) => ({
      at,
      weight: weight * taper(at / last),
      value: transformOf(form, at),
    }));
    size = Math.max(...panel.map(({ value }) => Math.hypot(...value)));
    waves.push(...panel);
  }
  const excess = (x) =>
    sum(
      waves,
      ({ at, weight, value }) => (weight * (value[1] * Math.cos(at * x) - value[0] * Math.sin(at * x))) / at,
    );
  return {
    mean: draws.some(({ law }) => law.tailIndex <= 1) ? undefined : mean,
    variance,
    span: [mean - 4 * spread, mean + 4 * spread],
    below: (x) => 0.5 - excess(x) / Math.PI,
    above: (x) => 0.5 + excess(x) / Math.PI,
    cosine: (k) => transformOf(form, k)[0],
  };
}
