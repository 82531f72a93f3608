/** The error function, erf x = (2/√π) ∫₀ˣ e^(−t²) dt, and its complement erfc = 1 − erf, each to a few epsilons. */

/** Below this the Taylor series hardly cancels, and above it the continued fraction is short. */
const SERIES_UP_TO = 1;
const SERIES_TERMS = 20;

function taylor(x: number): number {
  let sum = 0;
  for (let k = SERIES_TERMS; k > 0; k--) sum = (-x * x * (1 / (2 * k + 1) + sum)) / k;
  return (2 / Math.sqrt(Math.PI)) * (x + x * sum);
}

/** e^(x²) erfc x, by Laplace's continued fraction. Its error falls as exp(−2x√(2k)) with the depth k. */
function continuedFraction(x: number): number {
  let rest = 0;
  for (let k = Math.ceil(16 + 250 / (x * x)); k > 0; k--) rest = k / 2 / (x + rest);
  return 1 / Math.sqrt(Math.PI) / (x + rest);
}

export function erf(x: number): number {
  if (Math.abs(x) < SERIES_UP_TO) return taylor(x);
  return Math.sign(x) * (1 - Math.exp(-x * x) * continuedFraction(Math.abs(x)));
}

export function erfc(x: number): number {
  if (x < SERIES_UP_TO) return 1 - erf(x);
  // The square of the first 24 bits is exact.
  const high = Math.fround(Math.min(x, 32));
  return Math.exp(-high * high) * Math.exp((high - x) * (high + x)) * continuedFraction(x);
}

/** e^(x²) erfc x, for x ≥ 0. */
export function scaledErfc(x: number): number {
  return x < SERIES_UP_TO ? Math.exp(x * x) * (1 - taylor(x)) : continuedFraction(x);
}

/** ln(e^(x²) erfc x), for x ≥ 0. */
export function logScaledErfc(x: number): number {
  return x < SERIES_UP_TO ? x * x + Math.log1p(-taylor(x)) : Math.log(continuedFraction(x));
}
