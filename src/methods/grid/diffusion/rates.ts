/**
 * The rates at which a node's mass moves to its two neighbours on a line, for the generator a f′ + D f″. They are never
 * negative, and their mean move is a. A neighbour at the distance 0 is a reflecting wall, and its rate means nothing.
 */

/** Ahead, and behind. */
export type Pair<T> = readonly [T, T];

export type Rates = (drift: number, diffusion: number, distances: Pair<number>) => Pair<number>;

/** Outside these Péclet numbers a h / D, fitted rates are centred ones to within 1e-9, and rounding would spoil them. */
const [LEAST_PECLET, MOST_PECLET] = [1e-4, 200];

/** Their mean square move is 2 D, or where that would take a negative rate, the least that it can be. */
export const centredRates: Rates = (drift, diffusion, [ahead, behind]) => {
  const square = Math.max(2 * diffusion, drift * ahead, -drift * behind);
  const span = ahead + behind;
  return [(square + drift * behind) / (ahead * span), (square - drift * ahead) / (behind * span)];
};

/**
 * Scharfetter and Gummel's: with constant coefficients, both the side on which the diffusion leaves and the mean
 * time that it takes are exact. So the error does not add up over a barrier, at the price of a diffusion D Pe² / 12.
 */
export const fittedRates: Rates = (drift, diffusion, distances) => {
  const [ahead, behind] = distances;
  const slope = drift / diffusion;
  const peclet = Math.abs(slope) * Math.max(ahead, behind);
  if (!(peclet > LEAST_PECLET && peclet < MOST_PECLET)) return centredRates(drift, diffusion, distances);
  const [forward, backward] = [bernoulli(-slope * ahead), bernoulli(slope * behind)];
  const flux = drift / (forward - backward);
  return [(flux * forward) / ahead, (flux * backward) / behind];
};

/** x / (eˣ − 1) */
export function bernoulli(x: number): number {
  return x === 0 ? 1 : x / Math.expm1(x);
}
