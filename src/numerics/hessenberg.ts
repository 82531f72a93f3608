/**
 * The eigenvectors of a small upper Hessenberg matrix H, from its Schur form H = Q T Q* by the QR algorithm with Wilkinson's
 * shift. A search for slow modes asks for them many times, and ml-matrix's general routine takes three times as long.
 * A complex array holds each real part and then its imaginary part.
 */
import { lengthOf } from "./arrays.ts";
import type { Matrix } from "./matrix.ts";

type Complex = readonly [re: number, im: number];

export interface Eigenpair {
  readonly value: Complex;
  /** Complex, and of length 1. */
  readonly vector: Float64Array;
  /** Its coefficient in the first unit vector. */
  readonly weight: Complex;
}

/** After so many sweeps for one eigenvalue the shift is disturbed, and after so many it gives up. */
const SWEEPS = { stalled: 10, most: 100 };

const times = ([a, b]: Complex, [c, d]: Complex): Complex => [a * c - b * d, a * d + b * c];
const minus = ([a, b]: Complex, [c, d]: Complex): Complex => [a - c, b - d];
const over = (x: Complex, [c, d]: Complex): Complex => times(x, [c / (c * c + d * d), -d / (c * c + d * d)]);
const at = (values: Float64Array, k: number): Complex => [values[2 * k], values[2 * k + 1]];
const sizeOf = ([a, b]: Complex) => Math.hypot(a, b);

/** Its entries should be of order 1. Undefined if the iteration does not converge. */
export function eigenpairsOf({ rows: n, values }: Matrix): Eigenpair[] | undefined {
  const [T, adjoint] = [new Float64Array(2 * n * n), new Float64Array(2 * n * n)];
  values.forEach((value, k) => (T[2 * k] = value));
  for (let k = 0; k < n; k++) adjoint[2 * k * (n + 1)] = 1;
  if (!triangularised(T, adjoint, n)) return undefined;

  // The rows of Q* become those of Qᵀ, which are Q's columns. Column 0 of Q* is the first unit vector in their terms.
  const rest = new Float64Array(2 * n).map((_, k) => adjoint[2 * n * (k >> 1) + (k & 1)]);
  for (let k = 1; k < adjoint.length; k += 2) adjoint[k] *= -1;
  const pairs: Eigenpair[] = [];
  for (let k = n - 1; k >= 0; k--) {
    const [own, vector, weight] = [triangularVector(T, n, k), new Float64Array(2 * n), at(rest, k)];
    addMultiple(rest, -weight[0], -weight[1], own, 0, 1, k);
    for (let j = 0; j <= k; j++) addMultiple(vector, own[2 * j], own[2 * j + 1], adjoint, j * n, 1, n);
    const length = lengthOf(vector);
    pairs.push({
      value: at(T, k * (n + 1)),
      vector: vector.map((x) => x / length),
      weight: times(weight, [length, 0]),
    });
  }
  return pairs;
}

/** Turns H into T in place, and the identity into Q*. */
function triangularised(T: Float64Array, adjoint: Float64Array, n: number): boolean {
  const entry = (i: number, j: number) => at(T, i * n + j);
  const magnitude = (i: number, j: number) => Math.abs(T[2 * (i * n + j)]) + Math.abs(T[2 * (i * n + j) + 1]);
  const isSplit = (k: number) =>
    magnitude(k, k - 1) <= Number.EPSILON * (magnitude(k, k) + magnitude(k - 1, k - 1) || 1);
  for (let last = n - 1, sweeps = 0; last > 0;) {
    let first = last;
    while (first > 0 && !isSplit(first)) first--;
    if (first === last) {
      [last, sweeps] = [last - 1, 0];
      continue;
    }
    if (++sweeps > SWEEPS.most) return false;
    const [corner, below] = [entry(last, last), entry(last, last - 1)];
    const shift =
      sweeps % SWEEPS.stalled === 0
        ? minus(corner, [sizeOf(below), sizeOf(below) / 2])
        : nearerEigenvalue(entry(last - 1, last - 1), times(entry(last - 1, last), below), corner);
    sweep(T, adjoint, n, first, last, shift);
  }
  return true;
}

/** Of a 2 × 2 matrix with the diagonal a and d, and this `product` of its other entries: the one that is nearer to d. */
function nearerEigenvalue(a: Complex, product: Complex, d: Complex): Complex {
  const half = times(minus(a, d), [0.5, 0]);
  const [re, im] = minus(times(half, half), times(product, [-1, 0]));
  const [radius, angle] = [Math.sqrt(Math.hypot(re, im)), Math.atan2(im, re) / 2];
  const root: Complex = [radius * Math.cos(angle), radius * Math.sin(angle)];
  const larger = minus(half, times(root, [half[0] * root[0] + half[1] * root[1] < 0 ? 1 : -1, 0]));
  return sizeOf(larger) > 0 ? minus(d, over(product, larger)) : d;
}

/** One implicit QR step on the rows from `first` to `last`: rotations chase a bulge down the subdiagonal. */
function sweep(
  T: Float64Array,
  adjoint: Float64Array,
  n: number,
  first: number,
  last: number,
  shift: Complex,
): void {
  for (let k = first; k < last; k++) {
    const column = Math.max(first, k - 1);
    const [upper, lower] = [2 * (k * n + column), 2 * ((k + 1) * n + column)];
    const xr = T[upper] - (k === first ? shift[0] : 0);
    const xi = T[upper + 1] - (k === first ? shift[1] : 0);
    const radius = Math.hypot(xr, xi, T[lower], T[lower + 1]);
    if (radius === 0) continue;
    const [ar, ai, br, bi] = [xr / radius, -xi / radius, T[lower] / radius, -T[lower + 1] / radius];
    rotate(T, upper, lower, 2, n - column, ar, ai, br, bi);
    rotate(adjoint, 2 * k * n, 2 * (k + 1) * n, 2, n, ar, ai, br, bi);
    rotate(T, 2 * k, 2 * k + 2, 2 * n, Math.min(k + 2, last) + 1, ar, -ai, br, -bi);
  }
}

/** (x, y) ← (a x + b y, a* y − b* x), for `count` pairs that start at i and j and lie a `stride` apart. */
function rotate(
  values: Float64Array,
  i: number,
  j: number,
  stride: number,
  count: number,
  ar: number,
  ai: number,
  br: number,
  bi: number,
): void {
  for (const end = i + count * stride; i < end; i += stride, j += stride) {
    const xr = values[i];
    const xi = values[i + 1];
    const yr = values[j];
    const yi = values[j + 1];
    values[i] = ar * xr - ai * xi + br * yr - bi * yi;
    values[i + 1] = ar * xi + ai * xr + br * yi + bi * yr;
    values[j] = ar * yr + ai * yi - br * xr - bi * xi;
    values[j + 1] = ar * yi - ai * yr - br * xi + bi * xr;
  }
}

/** Adds to the first `count` entries of y a multiple of those of x from `first` on, a `stride` apart. */
function addMultiple(
  y: Float64Array,
  re: number,
  im: number,
  x: Float64Array,
  first: number,
  stride: number,
  count: number,
): void {
  for (let i = 0, k = 2 * first; i < 2 * count; i += 2, k += 2 * stride) {
    y[i] += re * x[k] - im * x[k + 1];
    y[i + 1] += re * x[k + 1] + im * x[k];
  }
}

/** The eigenvector of T whose entry k is 1, and whose later ones are 0. Equal eigenvalues count as a rounding apart. */
function triangularVector(T: Float64Array, n: number, k: number): Float64Array {
  const [x, value] = [new Float64Array(2 * n), at(T, k * (n + 1))];
  const least = Number.EPSILON * Math.max(sizeOf(value), Number.EPSILON);
  x[2 * k] = 1;
  for (let j = k; j > 0; j--) {
    addMultiple(x, x[2 * j], x[2 * j + 1], T, j, n, j);
    const gap = minus(value, at(T, (j - 1) * (n + 1)));
    x.set(over(at(x, j - 1), sizeOf(gap) < least ? [least, 0] : gap), 2 * (j - 1));
  }
  return x;
}
