/** Weights that give a sample known moments: the regression estimator of survey sampling, or control variates. */
import { addScaled, dot } from "./arrays.ts";

/** The variables that it multiplies, ascending. */
export type Monomial = readonly number[];

export interface Moments {
  readonly mean: readonly number[];
  /** About the mean, one for each monomial. */
  readonly central: readonly number[];
}

/** A monomial of which less than this share is new, beside those before it, adds only rounding. */
const DEPENDENT = 1e-6;

/** By ascending degree, from 0. */
export function monomials(variables: number, degree: number): Monomial[] {
  const all: Monomial[] = [[]];
  for (const monomial of all) {
    if (monomial.length === degree) break;
    for (let next = monomial.at(-1) ?? 0; next < variables; next++) all.push([...monomial, next]);
  }
  return all;
}

/** Each monomial of the deviations from `mean`, at each point. */
function powersOf(
  columns: readonly Float64Array[],
  mean: readonly number[],
  terms: readonly Monomial[],
): Float64Array[] {
  const powers = new Map<string, Float64Array>();
  for (const term of terms) {
    const power = new Float64Array(columns[0].length);
    if (term.length === 0) power.fill(1);
    else {
      const [lower, column, centre] = [powers.get(String(term.slice(1)))!, columns[term[0]], mean[term[0]]];
      for (let i = 0; i < power.length; i++) power[i] = lower[i] * (column[i] - centre);
    }
    powers.set(String(term), power);
  }
  return [...powers.values()];
}

/** The weighted sum of each monomial of the deviations from `mean`. */
export function centralMoments(
  weights: Float64Array,
  columns: readonly Float64Array[],
  mean: readonly number[],
  terms: readonly Monomial[],
): number[] {
  return powersOf(columns, mean, terms).map((power) => dot(weights, power));
}

/** Of the mean of `count` independent copies of a weighted distribution, up to degree 4. A cumulant of degree k falls as count^(1−k). */
export function momentsOfMean(
  weights: Float64Array,
  columns: readonly Float64Array[],
  terms: readonly Monomial[],
  count: number,
): Moments {
  const mean = columns.map((column) => dot(weights, column));
  const ofOne = new Map(
    centralMoments(weights, columns, mean, terms).map((sum, k) => [String(terms[k]), sum]),
  );
  const moment = (...term: number[]) => ofOne.get(String(term))!;
  const central = terms.map((term) => {
    if (term.length < 2) return 1 - term.length;
    const [a, b, c, d] = term;
    const paired =
      term.length < 4
        ? 0
        : moment(a, b) * moment(c, d) + moment(a, c) * moment(b, d) + moment(a, d) * moment(b, c);
    return (moment(...term) + (count - 1) * paired) / count ** (term.length - 1);
  });
  return { mean, central };
}

/**
 * The weights nearest to the `prior` ones that give the points these moments, up to the highest degree at which all stay
 * positive. They are the prior ones times a polynomial of the point, which is built from orthogonal ones.
 */
export function matchedWeights(
  columns: readonly Float64Array[],
  terms: readonly Monomial[],
  { mean, central }: Moments,
  prior: Float64Array,
): Float64Array {
  const weights = new Float64Array(columns[0].length);
  const roots = prior.map(Math.sqrt);
  let positive = roots;
  const basis: { values: Float64Array; moment: number; square: number }[] = [];
  for (const [k, values] of powersOf(columns, mean, terms).entries()) {
    for (let i = 0; i < values.length; i++) values[i] *= roots[i];
    const whole = dot(values, values);
    let moment = central[k];
    for (const earlier of basis) {
      const share = dot(values, earlier.values) / earlier.square;
      addScaled(values, -share, earlier.values);
      moment -= share * earlier.moment;
    }
    const square = dot(values, values);
    if (square > DEPENDENT * whole) {
      basis.push({ values, moment, square });
      addScaled(weights, moment / square, values);
    }
    const endsDegree = terms[k].length !== terms[k + 1]?.length;
    if (endsDegree && isPositive(weights)) positive = weights.slice();
  }
  return positive.map((weight, i) => weight * roots[i]);
}

function isPositive(values: Float64Array): boolean {
  for (let i = 0; i < values.length; i++) if (!(values[i] > 0)) return false;
  return true;
}
