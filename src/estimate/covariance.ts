/**
 * The covariance of the weights. A method gives what it sees, and `withCovariance` then fits that to the finished variances,
 * so that whatever has corrected, widened or withdrawn a variance does the same to its row and column.
 */
import { indices } from "../numerics/arrays.ts";
import { Z } from "../numerics/confidence.ts";
import type { Covariance, Estimate, Known, State } from "../result/types.ts";

const UNKNOWN: Estimate = { value: NaN, error: NaN };

/** `entry` is asked for i ≤ j. */
export function covarianceFrom(size: number, entry: (i: number, j: number) => Known): Covariance {
  const [value, error] = [0, 1].map(() => indices(size).map(() => Array<number>(size).fill(0)));
  for (let i = 0; i < size; i++)
    for (let j = i; j < size; j++) {
      const own = entry(i, j) ?? UNKNOWN;
      value[i][j] = value[j][i] = own.value;
      error[i][j] = error[j][i] = own.error;
    }
  return { value, error };
}

/**
 * The diagonal becomes `variance`, and the correlations stay. An entry's error is at least σᵢσⱼ times the mean of the two
 * variances' relative errors. Beside an infinite or unknown variance there is no covariance.
 */
export function withCovariance<S extends State>(state: S): S {
  const { covariance: seen, ...rest } = state;
  const variances = Object.values(state.variance);
  if (!variances.some(Boolean) || (!seen && variances.length > 1)) return rest as S;
  const covariance = covarianceFrom(variances.length, (i, j) => {
    const [a, b] = [variances[i], variances[j]];
    if (i === j) return a;
    if (!a || !b || !Number.isFinite(a.value + b.value) || Number.isNaN(seen!.value[i][j])) return null;
    const [raw, [s, t]] = [seen!.value[i][j], [a, b].map(({ value, error }) => Math.sqrt(value + error))];
    const stretch = ({ value }: Estimate, k: number) =>
      seen!.value[k][k] > 0 ? Math.sqrt(value / seen!.value[k][k]) : 0;
    const value = raw * stretch(a, i) * stretch(b, j);
    if (s === 0 || t === 0) return { value, error: 0 };
    const least = s + t < Infinity ? ((a.error / s) * t + (b.error / t) * s) / 2 : Infinity;
    return { value, error: Math.max(least, seen!.error[i][j] + Math.abs(value - raw)) };
  });
  return { ...state, covariance };
}

/** A sample's covariance is taken up to this many weights, from about so many products, and from so many walkers at least. */
const SAMPLE = { weights: 32, products: 2 ** 19, walkers: 4096 };

/** Of the first of some independent walkers: as many as cost little. */
export class SampleCovariance {
  #count = 0;
  /** The first block's means, about which the sums are taken, so that a far offset costs no digits. */
  #centre: number[] = [];
  /** Of each weight's offset; and for each pair, of the product and of its square. */
  #sums = new Float64Array();
  #products = new Float64Array();
  #squares = new Float64Array();

  /** One column for each weight. */
  add(columns: readonly Float64Array[]): void {
    const size = columns.length;
    if (size < 2 || size > SAMPLE.weights) return;
    const most = Math.max(SAMPLE.walkers, Math.floor((2 * SAMPLE.products) / (size * (size + 1))));
    const count = Math.min(columns[0].length, most - this.#count);
    if (count === 0) return;
    if (this.#count === 0) {
      this.#centre = columns.map(
        (own) => own[0] + own.reduce((sum, x) => sum + (x - own[0]), 0) / own.length,
      );
      [this.#sums, this.#products, this.#squares] = [size, size ** 2, size ** 2].map(
        (length) => new Float64Array(length),
      );
    }
    this.#count += count;
    for (let i = 0; i < size; i++)
      for (let j = i; j < size; j++) {
        const [xs, ys, a, b] = [columns[i], columns[j], this.#centre[i], this.#centre[j]];
        let [sum, products, squares] = [0, 0, 0];
        for (let k = 0; k < count; k++) {
          const product = (xs[k] - a) * (ys[k] - b);
          sum += xs[k] - a;
          products += product;
          squares += product * product;
        }
        if (i === j) this.#sums[i] += sum;
        this.#products[i * size + j] += products;
        this.#squares[i * size + j] += squares;
      }
  }

  /** Nothing unless all the `weights` were added. The error takes the products' mean square for their variance, which is less. */
  read(weights: number): Pick<State, "covariance"> {
    const [count, sums] = [this.#count, this.#sums];
    if (count < 2 || sums.length !== weights) return {};
    const covariance = covarianceFrom(weights, (i, j) => ({
      value: (this.#products[i * weights + j] - (sums[i] * sums[j]) / count) / (count - 1),
      error: (Z * Math.sqrt(this.#squares[i * weights + j])) / (count - 1),
    }));
    return { covariance };
  }
}
