/**
 * The law of the mean of B independent copies of a distribution, as a Gram–Charlier series. In coordinates z that give
 * it mean 0 and unit covariance, its density is the normal one times Σ c(α) He(α, z). The c(α) are the coefficients of
 * exp K(t), where K is the generating function of the cumulants from the third on, and a cumulant of degree k is that of
 * one copy times B^(1 − k/2). Cut off at a degree, the series has the true moments up to that degree.
 * There are at most three variables.
 */
import { addScaled, columnsOf, dot, largestMagnitude, product, withRoom } from "./arrays.ts";
import { type Monomial, monomials } from "./moment-matching.ts";

export interface Expansion {
  readonly mean: readonly number[];
  /** The lower triangular L, row by row and square, such that the mean of the copies is `mean` + L z. */
  readonly root: readonly number[];
  /** The c(α), one for each monomial. */
  readonly coefficients: Float64Array;
  /** The mean square of the density's relative departure from the normal one. */
  readonly departure: number;
  /** The farthest that a single copy moves a coordinate of z. */
  readonly reach: number;
}

/** A deviation this small, against the size of its variable, is rounding. */
const ROUNDING = 1e-13;
/** A variable of which less than this share is new, beside those before it, adds only rounding. */
const DEPENDENT = 1e-7;

export class GramCharlier {
  readonly terms: readonly Monomial[];
  /** For each monomial, the power of each variable; α!; and the monomial without its last variable. */
  readonly #powers: number[][];
  readonly #factorials: number[];
  readonly #parents: number[];
  /** For each monomial, the pairs of others, neither constant, whose product it is. */
  readonly #factors: Int32Array[];
  #whitened: Float64Array[];
  #products: Float64Array[];
  #hermite: Float64Array[][];

  constructor(variables: number, degree: number) {
    const terms = (this.terms = monomials(variables, degree));
    const powers = (this.#powers = terms.map((term) =>
      Array.from({ length: variables }, (_, a) => term.filter((b) => b === a).length),
    ));
    const places = new Map(powers.map((own, k) => [String(own), k]));
    this.#factorials = terms.map((term) => product(term.map((a, i) => i + 1 - term.indexOf(a))));
    this.#parents = terms.map((term, k) =>
      places.get(String(powers[k].map((p, a) => p - Number(a === term.at(-1)))))!,
    );
    this.#factors = powers.map((whole) =>
      Int32Array.from(
        powers.flatMap((part, i) => {
          const j = places.get(String(whole.map((p, a) => p - part[a])));
          return i > 0 && j ? [i, j] : [];
        }),
      ),
    );
    this.#whitened = columnsOf(variables, 0);
    this.#products = columnsOf(terms.length, 0);
    this.#hermite = this.#whitened.map(() => columnsOf(degree + 1, 0));
  }

  /** For the mean of `copies` draws from these weighted points. */
  of(weights: Float64Array, columns: readonly Float64Array[], copies: number): Expansion {
    const { terms } = this;
    const { mean, root, whitened } = this.#whiten(weights, columns);
    const moments = this.#moments(weights, whitened);
    // With D the degree of each term, M = exp K obeys D M = M · D K, which gives either from the other.
    const lower = (cumulants: Float64Array, series: Float64Array, k: number) => {
      const pairs = this.#factors[k];
      let sum = 0;
      for (let i = 0; i < pairs.length; i += 2)
        sum += terms[pairs[i]].length * cumulants[pairs[i]] * series[pairs[i + 1]];
      return sum / terms[k].length;
    };
    const [ofOne, ofMean, coefficients] = columnsOf(3, terms.length);
    coefficients[0] = 1;
    let [departure, scale] = [0, copies];
    for (let k = 1; k < terms.length; k++) {
      if (terms[k].length > terms[k - 1].length) scale /= Math.sqrt(copies);
      ofOne[k] = moments[k] - lower(ofOne, moments, k);
      if (terms[k].length < 3) continue;
      ofMean[k] = scale * ofOne[k];
      coefficients[k] = ofMean[k] + lower(ofMean, coefficients, k);
      departure += coefficients[k] ** 2 * this.#factorials[k];
    }
    const reach = Math.max(...whitened.map(largestMagnitude)) / Math.sqrt(copies);
    return { mean, root: root.map((entry) => entry / Math.sqrt(copies)), coefficients, departure, reach };
  }

  /** Turns the weights of a rule for normal z into those of the series. They may be negative far out. */
  reweighted({ coefficients }: Expansion, prior: Float64Array, z: readonly Float64Array[]): Float64Array {
    const count = prior.length;
    const hermite = (this.#hermite = this.#hermite.map((own) =>
      own.map((column) => withRoom(column, count)),
    ));
    hermite.forEach((own, a) => {
      own[0].fill(1, 0, count);
      own[1].set(z[a]);
      for (let k = 2; k < own.length; k++) {
        const [next, last, before, x] = [own[k], own[k - 1], own[k - 2], z[a]];
        for (let i = 0; i < count; i++) next[i] = x[i] * last[i] - (k - 1) * before[i];
      }
    });
    const weights = new Float64Array(count);
    const [ones] = hermite[0];
    for (let k = 0; k < coefficients.length; k++) {
      const [factor, powers] = [coefficients[k], this.#powers[k]];
      if (factor === 0) continue;
      const first = hermite[0][powers[0]];
      const second = powers.length > 1 ? hermite[1][powers[1]] : ones;
      const third = powers.length > 2 ? hermite[2][powers[2]] : ones;
      for (let i = 0; i < count; i++) weights[i] += factor * first[i] * second[i] * third[i];
    }
    const sum = dot(weights, prior);
    for (let i = 0; i < count; i++) weights[i] *= prior[i] / sum;
    return weights;
  }

  /** Gram and Schmidt's. A variable that adds nothing becomes 0. */
  #whiten(weights: Float64Array, columns: readonly Float64Array[]) {
    const [width, count] = [columns.length, weights.length];
    const inner = (x: Float64Array, y: Float64Array) => {
      let sum = 0;
      for (let i = 0; i < count; i++) sum += weights[i] * x[i] * y[i];
      return sum;
    };
    if (this.#whitened[0].length !== count) this.#whitened = columnsOf(width, count);
    const whitened = this.#whitened;
    const mean = columns.map((column) => dot(weights, column));
    const root = Array<number>(width * width).fill(0);
    whitened.forEach((z, a) => {
      const [column, centre] = [columns[a], mean[a]];
      for (let i = 0; i < count; i++) z[i] = column[i] - centre;
      const whole = Math.sqrt(inner(z, z));
      for (let b = 0; b < a; b++) addScaled(z, -(root[a * width + b] = inner(z, whitened[b])), whitened[b]);
      const deviation = a > 0 ? Math.sqrt(inner(z, z)) : whole;
      const isNew = !(deviation <= Math.max(DEPENDENT * whole, ROUNDING * Math.abs(centre)));
      root[a * width + a] = isNew ? deviation : 0;
      const factor = isNew ? 1 / deviation : 0;
      for (let i = 0; i < count; i++) z[i] *= factor;
    });
    return { mean, root, whitened };
  }

  /** The coefficients E z^α / α! of the generating function. */
  #moments(weights: Float64Array, z: readonly Float64Array[]): Float64Array {
    const count = weights.length;
    if (this.#products[0].length < count) this.#products = columnsOf(this.terms.length, count);
    const moments = new Float64Array(this.terms.length).fill(1);
    for (let k = 1; k < moments.length; k++) {
      const parent = this.#parents[k];
      const [own, lower, factor] = [
        this.#products[k],
        parent > 0 ? this.#products[parent] : weights,
        z[this.terms[k].at(-1)!],
      ];
      let sum = 0;
      for (let i = 0; i < count; i++) sum += own[i] = lower[i] * factor[i];
      moments[k] = sum / this.#factorials[k];
    }
    return moments;
  }
}
