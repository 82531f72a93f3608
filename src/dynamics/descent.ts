/** The path of true gradient descent: each step takes the mean of H over the data, and the mean of each state's `next`. */
import { change } from "../estimate/convergence.ts";
import { workOf } from "../formula/measure.ts";
import { type Kernels, pointwise } from "../kernel/kernels.ts";
import { notANumber } from "../model/lower/not-a-number.ts";
import type { Step } from "../model/step.ts";
import { largestMagnitude } from "../numerics/arrays.ts";
import { eigensystemOf } from "../numerics/decompositions.ts";
import { KrylovSpace } from "../numerics/krylov.ts";
import { rowOf } from "../quadrature/frozen-step.ts";
import { averager } from "../quadrature/outcomes.ts";
import { openMove, sourcesOf } from "../quadrature/sources.ts";
import { inputsOf, startOf, targetIndex } from "../quadrature/transition.ts";
import { missesSwitch, unseenShares } from "../quadrature/unseen.ts";
import type { Notice } from "../result/types.ts";

/** A step this small against the state's largest size so far, and no larger than the last, is rounding. */
const AT_REST = 4 * Number.EPSILON;
/** Against a weight's size: a path at rest is this near a zero of the mean update, unless rounding has stalled it. */
const BESIDE = 1e-10;
/** A gap that has grown by this factor over the later half of a path, or more of it, has not settled. */
const CREEPING = 1.25;
/** A path comes to rest within four roundings of its limit, and a step may round several times. */
const SAFETY = 16;
/** Against the variables' sizes: the two widths of difference quotients at a rest, and the growth that may be their noise. */
const [WIDE, NARROW] = [
  { width: 1e-5, noise: 1e-9 },
  { width: 1e-8, noise: 1e-6 },
];
/** The growth at a rest is sought among so many directions. */
const DIRECTIONS = 32;
/** An error that has grown to this share of a variable's size is beyond the reach of the slopes at the rest. */
const LINEAR = 1e-3;

const MEAN_START: Notice = {
  code: "mean-start",
  message: "The start is a distribution; true gradient descent sets out from its mean.",
};

export class Path {
  n = 0;
  state: number[];
  /** The index of the target that holds the state, or −1. */
  target = -1;
  /** Whether the means over the data are exact. */
  readonly isExact: boolean;
  /** The work of one step, in nanoseconds. */
  readonly work: number;
  /** Set once the path is known to repeat itself: 1 at a fixed point. */
  period: number | undefined;
  /** One step from any state. */
  readonly next: (state: readonly number[], n: number) => number[];
  /** The largest size that each variable has had. */
  readonly sizes: number[];
  /**
   * For each variable, how far one step from here could be off because the quadrature misses a switch. With `ofIdle`, only
   * the sources count whose mean is exactly 0: nothing that was seen holds those back.
   */
  readonly unseenMoves: (ofIdle: boolean) => number[];
  /** The index of the target that holds a state, or −1. */
  readonly targetOf: (state: readonly number[], n: number) => number;
  readonly #step: Step;
  readonly #sourcesAt: (state: readonly number[], n: number) => number[];
  readonly #start: readonly number[];
  #lastMove = Infinity;
  #onward = 0;
  #marker: { n: number; state: readonly number[] };

  /** A start that is a distribution counts as its mean. */
  constructor(step: Step, refinement: number, kernels: Kernels) {
    const { parameters } = step;
    const inputs = inputsOf(step);
    const { outputs, draws } = sourcesOf(step);
    const integrand = { inputs, draws, outputs, parameters };
    const mean = averager(integrand, refinement, kernels);
    const { variables, next } = openMove(step);
    const apply = pointwise(kernels, { inputs: [...inputs, ...variables], outputs: next, parameters });
    const locate = pointwise(kernels, { inputs, outputs: [targetIndex(step)], parameters });
    const origin = startOf(step);
    const start = averager({ ...origin, outputs: origin.outputs.slice(0, -1) }, refinement, kernels);

    this.#step = step;
    this.#sourcesAt = (state, n) => rowOf(mean.means([...state, n], 1), 0);
    this.next = (state, n) => apply([...state, n, ...this.#sourcesAt(state, n)]);
    this.unseenMoves = (ofIdle) => {
      const [point, none] = [[...this.state, this.n], this.state.map(() => 0)];
      if (mean.isExact || this.hasOverflowed) return none;
      const sources = this.#sourcesAt(this.state, this.n);
      if ((ofIdle && !sources.includes(0)) || !missesSwitch(integrand, point, refinement, kernels))
        return none;
      const shares = unseenShares(integrand, point, refinement).map((share, k) =>
        ofIdle && sources[k] !== 0 ? 0 : share,
      );
      const [plain, ...shifted] = [0, -1, 1].map((sign) =>
        apply([...point, ...sources.map((x, k) => (sign ? x + sign * shares[k] : x))]),
      );
      return plain.map((x, k) => Math.max(...shifted.map((other) => change(x, other[k]))));
    };
    this.targetOf = (state, n) => (step.targets.length > 0 ? locate([...state, n])[0] : -1);
    this.state = rowOf(start.means([], 1), 0);
    this.#start = this.state;
    this.target = this.targetOf(this.state, 0);
    this.isExact = mean.isExact && start.isExact;
    this.work = 5000 + (mean.isExact ? 1 : 10) * mean.size * (workOf(outputs) + 4 * this.state.length);
    this.sizes = this.state.map(Math.abs);
    this.#marker = { n: 0, state: this.state };
  }

  get hasOverflowed(): boolean {
    return !this.state.every(Number.isFinite);
  }

  /** Whether it rests only because some weight's moves are below its last digit. */
  get isStalled(): boolean {
    if (this.period !== 1) return false;
    const { state, sizes, n } = this;
    const isFree = this.#step.state.flatMap(({ role, labels, clipped }) =>
      labels.map(() => role === "weight" && !clipped),
    );
    return this.#sourcesAt(state, n).some((update, k) => {
      if (!isFree[k] || update === 0) return false;
      const further = state.with(k, state[k] + Math.sign(update) * BESIDE * sizes[k]);
      return this.#sourcesAt(further, n)[k] / update > 1 / 2;
    });
  }

  /** The logarithm of the factor by which a step magnifies the moves that a path at rest has lost. It is 0 in a well. */
  get growthAtRest(): number {
    const { state, sizes, n } = this;
    const updates = this.#sourcesAt(state, n);
    // A variable that lies exactly where it began, with no update, has lost nothing. The others keep their symmetries.
    const lost = Float64Array.from(state, (x, k) =>
      updates[k] === 0 && x === this.#start[k] ? 0 : Math.sign(x) + Math.sign(updates[k] ?? 0) / 3,
    );
    const [wide, narrow] = [WIDE, NARROW].map(({ width }) => {
      const space = new KrylovSpace(lost);
      while (!space.isClosed && space.size < DIRECTIONS) {
        const { newest } = space;
        const [up, down] = [width, -width].map((h) =>
          this.next(
            state.map((x, k) => x + h * sizes[k] * newest[k]),
            n,
          ),
        );
        space.extend(newest.map((_, k) => (up[k] - down[k]) / (2 * width * sizes[k]) || 0));
      }
      if (space.size === 0 || !space.reduced().values.every(Number.isFinite)) return 0;
      const { re, im } = eigensystemOf(space.reduced(), false);
      return Math.log(Math.max(...Array.from(re, (x, k) => Math.hypot(x, im[k]))));
    });
    // The wide quotient has more digits, but it may span the rule's features.
    if (narrow > NARROW.noise) return narrow;
    return wide > WIDE.noise && wide < narrow + NARROW.noise ? wide : 0;
  }

  get notices(): Notice[] {
    return this.#step.startDraws.length > 0 ? [MEAN_START] : [];
  }

  advance(): void {
    const before = this.state;
    this.state = this.next(before, this.n);
    const mistake =
      this.state.some(Number.isNaN) && notANumber(this.#step, Float64Array.from(before), this.n);
    if (mistake) throw mistake;
    this.target = this.targetOf(this.state, ++this.n);
    let move = 0;
    this.state.forEach((x, k) => {
      this.sizes[k] = Math.max(this.sizes[k], Math.abs(x));
      move = Math.max(move, Math.abs(x - before[k]) / this.sizes[k] || 0);
    });
    if (this.#step.scheduled || this.hasOverflowed) return;
    if (move <= AT_REST && move <= this.#lastMove && !this.#nearsTarget(before)) this.period ??= 1;
    this.#lastMove = move;
    // Brent's search for a cycle.
    if (this.state.every((x, k) => x === this.#marker.state[k])) this.period ??= this.n - this.#marker.n;
    if (this.n >= 2 * this.#marker.n) this.#marker = { n: this.n, state: this.state };
  }

  /**
   * A variable that falls towards 0 is never at rest by its own size, and a target such as `cost < 1e-30` may lie at any
   * depth. So the path goes on while it would be in a target with those variables at any smaller scale.
   */
  #nearsTarget(before: readonly number[]): boolean {
    const isMoving = this.state.map((x, k) => Math.abs(x - before[k]) > AT_REST * Math.abs(x));
    if (this.#step.targets.length === 0 || this.period || !isMoving.includes(true)) return false;
    // One that ends elsewhere than at 0 shows that within as many steps again.
    this.#onward ||= 2 * this.n;
    if (this.n < this.#onward) return true;
    for (let scale = 1; scale > 0; scale /= 2) {
      if (
        this.targetOf(
          this.state.map((x, k) => (isMoving[k] ? scale * x : x)),
          this.n,
        ) < 0
      )
        continue;
      this.#onward = 2 * this.n;
      return true;
    }
    return false;
  }
}

/** The rounding error of a path, from a second path that is perturbed by one rounding at every step. */
export class RoundingError {
  /** For each variable, a bound on the path's error so far. Where descent is chaotic it grows to the path's size. */
  readonly bounds: number[];
  /** Whether the path rests beside a hilltop for longer than it may take to leave. */
  hasLeftRest = false;
  readonly #path: Path;
  #state: readonly number[];
  #steps = 0;
  #growth: number | undefined;
  /** The bounds after the last two numbers of steps that were powers of 2. */
  #earlier: number[][];

  constructor(path: Path) {
    this.#path = path;
    this.#state = path.state;
    this.bounds = path.state.map(() => 0);
    this.#earlier = [[...this.bounds], [...this.bounds]];
  }

  /** Takes the step that the path has just taken. The nudge is away from 0, so that symmetries are kept. */
  follow(): void {
    const { next, n, state, sizes } = this.#path;
    this.#state = next(this.#state, n - 1).map((x, k) => x + Math.sign(x) * Number.EPSILON * sizes[k]);
    this.#state.forEach((x, k) => {
      this.bounds[k] = Math.max(this.bounds[k], SAFETY * Math.abs(x - state[k]));
    });
    if (Number.isInteger(Math.log2(++this.#steps))) this.#earlier = [this.#earlier[1], [...this.bounds]];
  }

  /**
   * For steps that a path at rest does not take. Rounding stops a variable whose moves are below its last digit, although
   * it would go on. The second path has then not settled either, and each step adds a rounding. Beside a hilltop all that is
   * magnified from step to step.
   */
  skip(steps: number): void {
    this.bounds.forEach((bound, k) => {
      if (bound > CREEPING * this.#earlier[0][k]) this.bounds[k] += steps * AT_REST * this.#path.sizes[k];
    });
    const { period, sizes } = this.#path;
    this.#growth ??= period === 1 ? this.#path.growthAtRest : 0;
    if (this.#growth === 0) return;
    const share = largestMagnitude(Float64Array.from(this.bounds, (bound, k) => bound / sizes[k] || 0));
    const grown = share * Math.exp(steps * this.#growth);
    this.hasLeftRest = !(grown < LINEAR);
    sizes.forEach((size, k) => (this.bounds[k] = this.hasLeftRest ? Infinity : grown * size));
  }
}
