/**
 * Many steps of x ← x + A x + b at once. With r the first change, x(n) − x(0) = Σ (I + A)ᵏ r over k < n, which is
 * summed by doubling within a Krylov space of r. The space needs about √(n‖A‖) directions, or fewer if A has few
 * distinct eigenvalues or x settles. Its error is the same in all entries, so a small A is doubled whole instead, which
 * keeps each entry to its own digits.
 */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { addScaled, largestMagnitude, lengthOf, scaled, total } from "../../numerics/arrays.ts";
import { KrylovSpace } from "../../numerics/krylov.ts";
import {
  applied,
  fromRows,
  identity,
  type Matrix,
  normOf,
  plusIdentity,
  rowsOf,
  transposed,
} from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { ROUNDING } from "./linear.ts";
import { blurOf, doubled, piledUp, powerOf } from "./lyapunov.ts";

export interface Orbit<Value = { change: Float64Array; errors: Float64Array }> {
  /** The most steps, up to those asked for, that it can tell. */
  readonly reach: number;
  /** By default x(steps) − x(0), and the error of each entry. */
  after(steps: number): Value;
}

/** The order up to which A is doubled whole. */
const MOST_WHOLE = 96;
/** The sizes at which the space is tried. */
const SIZES = [6, 10, 16, 24, 32, 48, 64, 96];
/** A space holds no more numbers than this. */
const MOST_VALUES = 2 ** 26;
/** The answer is compared with that of a space smaller by this share. */
const SPARE = 1 / 6;
/** Growth beyond this factor is taken in several segments, so that squares do not overflow. */
const MOST_GROWTH = 1e100;

/** `slowest` is a time that some mode may take, whether or not a Krylov space shows it. */
export function* orbitOf(
  apply: (x: Float64Array) => Work<Float64Array>,
  first: Float64Array,
  { far, slowest }: { far: number; slowest: number },
  algebra: Algebra,
): Work<Orbit> {
  const space = new KrylovSpace(first);
  if (space.isClosed) return { reach: far, after: () => ({ change: first, errors: first }) };
  if (first.length <= MOST_WHOLE) return yield* wholeOrbit(apply, first, far, algebra);
  let sums = summer(space, slowest, algebra);
  for (const size of SIZES.filter((own, k) => k === 0 || own * first.length <= MOST_VALUES)) {
    while (space.size < size && !space.isClosed) yield space.extend(yield* apply(space.newest));
    sums = summer(space, slowest, algebra);
    if (space.isClosed || sums(far).holds) break;
  }
  let reach = far;
  while (reach > 1 && !sums(reach).holds) reach = Math.ceil(reach / 2);
  return {
    reach,
    after(steps) {
      const { sum, error } = sums(steps);
      algebra.charge(space.size * first.length);
      const errors = new Float64Array(first.length).fill(error * space.length);
      return { change: space.vectorAt(scaled(sum, space.length)), errors };
    },
  };
}

function* wholeOrbit(
  apply: (x: Float64Array) => Work<Float64Array>,
  first: Float64Array,
  far: number,
  algebra: Algebra,
): Work<Orbit> {
  const columns: Float64Array[] = [];
  for (const unit of rowsOf(identity(first.length))) columns.push(yield* apply(unit));
  const series = new Series(transposed(fromRows(columns)), algebra, first);
  let reach = far;
  while (reach > 1 && !(largestMagnitude(series.sum(reach)) < MOST_GROWTH)) reach = Math.ceil(reach / 2);
  return {
    reach,
    after(steps) {
      const change = series.sum(steps);
      return { change, errors: series.errors(steps, change) };
    },
  };
}

function summer(space: KrylovSpace, slowest: number, algebra: Algebra) {
  const whole = new Series(space.reduced(), algebra);
  const smaller = space.isClosed
    ? whole
    : new Series(space.reduced(Math.floor(space.size * (1 - SPARE))), algebra);
  const pace = normOf(space.reduced());
  return (steps: number) => {
    const sum = whole.sum(steps);
    const rougher = smaller.sum(steps);
    const [length, memory] = [lengthOf(sum), Math.max(whole.memory(steps), Math.min(steps, slowest))];
    // Two spaces may agree and both have missed a slow mode. What leaks out of the space at each step shows that.
    const leak = space.isClosed ? 0 : space.remainder * Math.abs(sum[space.size - 1]) * memory;
    const gap = Math.max(leak, lengthOf(sum.map((x, k) => x - (rougher[k] ?? 0))));
    const rounding = length * (ROUNDING.first + ROUNDING.step * pace * memory);
    return { sum, error: gap + rounding, holds: gap <= 4 * rounding && length < MOST_GROWTH };
  };
}

/** Σ (I + H)ᵏ r, where r is e₁ unless it is given. */
class Series {
  /** Entry j is (I + H)^(2^j) − I, and the sum of the first 2^j terms. */
  readonly #levels: { power: Matrix; sum: Float64Array; hasFaded: boolean }[];
  readonly #algebra: Algebra;

  constructor(map: Matrix, algebra: Algebra, first: Float64Array = new Float64Array(map.rows).fill(1, 0, 1)) {
    this.#levels = [{ power: map, sum: first, hasFaded: false }];
    this.#algebra = algebra;
  }

  /** Of the terms k < `steps`. */
  sum(steps: number): Float64Array {
    let sum: Float64Array = new Float64Array(this.#levels[0].sum.length);
    for (let j = 0, left = steps; left > 0; j++, left = Math.floor(left / 2)) {
      if (j === this.#levels.length) {
        const { power } = this.#levels[j - 1];
        const next = doubled(power, this.#algebra);
        const hasFaded = normOf(plusIdentity(next)) < 1 / 2;
        this.#levels.push({ power: next, sum: this.#followed(j - 1, this.#levels[j - 1].sum), hasFaded });
      }
      if (left % 2 === 1) sum = this.#followed(j, sum);
    }
    return sum;
  }

  /** Of each entry of the last sum: the blur of the powers, times the size of the terms that the entry was made of. */
  errors(steps: number, sum: Float64Array): Float64Array {
    const levels = this.#levels.filter((_, j) => 2 ** j <= steps).map(({ power }) => power);
    const blur = total(levels.map((level, j) => 2 ** j * blurOf(powerOf(level), levels[0])));
    const sizes = piledUp(levels, this.#levels[0].sum.map(Math.abs));
    this.#algebra.charge(20 * levels.length * sum.length ** 2);
    return sizes.map((size, i) => (ROUNDING.first + Math.expm1(blur)) * (size + Math.abs(sum[i])));
  }

  /** How many of the `steps` of the last sum are remembered: an error made in each is magnified so many times. */
  memory(steps: number): number {
    const faded = this.#levels.findIndex(({ hasFaded }) => hasFaded);
    return Math.min(steps, faded < 0 ? Infinity : 2 ** faded);
  }

  /** The first 2^j terms, and then those of `later`. */
  #followed(j: number, later: Float64Array): Float64Array {
    const { power, sum } = this.#levels[j];
    const result = applied(power, later);
    addScaled(result, 1, later);
    addScaled(result, 1, sum);
    this.#algebra.charge(2 * power.values.length);
    return result;
  }
}
