/**
 * Whether walkers forget where they were. A direction that relaxes very slowly can hide under the noise of the others, so
 * that the halves of a run agree. Probes are therefore displaced along every direction in which any walker has moved. One
 * in which none has is conserved, and there the answer from the start is the right one.
 */
import type { Block } from "../../kernel/ensemble.ts";
import { addScaled, dot, indices, largestMagnitude, lengthOf, spanOf, total } from "../../numerics/arrays.ts";
import { standardError } from "../../numerics/confidence.ts";
import { rootMeanSquare, standardDeviation } from "../../numerics/moments.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Work } from "../../numerics/work.ts";
import { copyOf, differencesOf, finiteMoments, type Probes } from "./probes.ts";

const WALKERS = 128;
/** A small displacement is this share of how far walkers move. It is halved, so many times at most, to stay among them. */
const [SMALL, HALVINGS] = [0.1, 6];
/** A scalar counts as moving if its rounding is below this share of its moves. */
const MOVING = 1e-4;
/** Walkers have forgotten when less than this is left of a displacement, or what is left is within 4 standard errors of that. */
const [LEFT, SURELY] = [0.05, 4];
/** What is not forgotten is magnified so many times. A value that then moves by less than this share of its spread ignores it. */
const [MAGNIFIED, UNMOVED] = [1e5, 1e-3];
/** A `state` that is still moving is carried on by up to so many times its move in half a run. */
const FURTHEST = 1e12;

/** Probes that have run as long as the ensemble, and then as long again. */
export interface Settled {
  readonly steps: number;
  /** The scalars of the state that may be displaced. Those of the data process follow them. */
  readonly free: number;
  /** After half of the steps, all of them, one and a half times as many, and twice as many. */
  readonly early: Block;
  readonly start: Block;
  readonly middle: Block;
  readonly end: Block;
}

export function* settledProbes(probes: Probes, steps: number): Work<Settled> {
  const block = probes.ensemble.start(0, WALKERS);
  const stages: Block[] = [];
  for (const halves of [1, 2, 3, 4])
    stages.push(copyOf(yield* probes.run(block, Math.floor((halves * steps) / 2))));
  const [early, start, middle, end] = stages;
  const free = total(probes.step.state.map(({ role, labels }) => (role === "process" ? 0 : labels.length)));
  return { steps, free, early, start, middle, end };
}

/** The span of the walkers' moves in the first `count` scalars of the state, or those `among` them, each in the unit of its own moves. */
export class Directions {
  readonly units: Float64Array;
  /** Orthonormal. Undefined if there are more directions than the probes can tell apart, so that all count. */
  readonly #basis: Float64Array[] | undefined;
  readonly #start: Block;
  readonly #random = randomWords(1);

  constructor({ early, start, steps, free }: Settled, count: number, among?: readonly boolean[]) {
    const moves = indices(count).map((i) =>
      start.state[i].map((x, k) => (i < free && (among?.[i] ?? true) ? x - early.state[i][k] : 0)),
    );
    const roundings = moves.map(
      (_, i) => Number.EPSILON * steps * rootMeanSquare(finiteMoments(start.state[i])),
    );
    this.#start = start;
    this.units = Float64Array.from(moves, (move, i) => {
      const size = rootMeanSquare(finiteMoments(move));
      return MOVING * size > roundings[i] ? size : 0;
    });
    const inUnits = (x: number, i: number) =>
      this.units[i] > 0 && Number.isFinite(x) ? x / this.units[i] : 0;
    const rows = indices(start.count).map((k) => this.units.map((_, i) => inUnits(moves[i][k], i)));
    const basis = spanOf(rows, 16 * lengthOf(Float64Array.from(roundings, inUnits)), start.count / 2);
    this.#basis = basis.length < start.count / 2 ? basis : undefined;
  }

  get rank(): number {
    return this.#basis?.length ?? this.units.filter((unit) => unit > 0).length;
  }

  /** Each walker is moved by ± `sizeOf(walker)` units along each direction. */
  displaced(sizeOf: (walker: number) => number): Block {
    const block = copyOf(this.#start);
    for (let k = 0; k < block.count; k++) {
      const size = sizeOf(k);
      this.#direction().forEach((x, i) => (block.state[i][k] += size * x * this.units[i]));
    }
    return block;
  }

  /** A little, and if possible not past the other walkers, where the rule may have no value or lead elsewhere. */
  nudged(): Block {
    const [start, block] = [this.#start, this.displaced(() => SMALL)];
    const moved = block.state.slice(0, this.units.length);
    const ranges = moved.map((_, i) => finiteMoments(start.state[i]));
    for (let k = 0; k < block.count; k++) {
      const isOutside = () => ranges.some(({ low, high }, i) => moved[i][k] < low || moved[i][k] > high);
      for (let tries = 0; tries < HALVINGS && isOutside(); tries++)
        moved.forEach((column, i) => (column[k] = column[k] / 2 + start.state[i][k] / 2));
    }
    return block;
  }

  #direction(): Float64Array {
    const sign = () => (this.#random() & 1 ? 1 : -1);
    if (!this.#basis) return this.units.map(sign);
    const sum = new Float64Array(this.units.length);
    for (const vector of this.#basis) addScaled(sum, sign(), vector);
    return sum;
  }
}

/** The steps in which something that fell from `before` to `after` in half a run falls to the share `LEFT` / 2. */
export function stepsToFade(before: number, after: number, steps: number): number {
  return after < before
    ? Math.max(2 * steps, ((steps / 2) * Math.log(LEFT / 2)) / Math.log(after / before))
    : Infinity;
}

/**
 * The steps that a run needs for the first `count` scalars of the state to forget a displacement, or 0 if these were enough. For random signs δ
 * along r directions and what is left of them, Δ, the mean of r Δ·δ / δ·δ is the sum of what is left of each mode.
 */
export function* stepsToForget(
  probes: Probes,
  settled: Settled,
  count = probes.weights,
  among?: readonly boolean[],
): Work<number> {
  const { start, middle, end, steps } = settled;
  const directions = new Directions(settled, count, among);
  const { units, rank } = directions;
  if (rank === 0) return 0;
  const block = directions.nudged();
  const offsets = (own: Block) =>
    indices(own.count).map((k) =>
      units.map((unit, i) => (unit > 0 ? (block.state[i][k] - own.state[i][k]) / unit : 0)),
    );
  const first = offsets(start);
  const leftOf = (own: Block) =>
    finiteMoments(
      Float64Array.from(
        offsets(own),
        (offset, k) => (rank * dot(offset, first[k])) / dot(first[k], first[k]),
      ),
    );
  yield* probes.run(block, middle.n);
  const before = leftOf(middle);
  yield* probes.run(block, end.n);
  const after = leftOf(end);
  return after.mean - SURELY * standardError(after) > LEFT ? stepsToFade(before.mean, after.mean, steps) : 0;
}

/**
 * For each weight and formula, whether it ignores all that the walkers have not forgotten. What is left of a displacement
 * of the whole state is magnified, far beyond where the walkers have come, and must still change nothing.
 */
export function* unaffected(probes: Probes, settled: Settled): Work<boolean[]> {
  const own = copyOf(settled.end);
  const block = yield* probes.run(new Directions(settled, own.state.length).nudged(), own.n);
  return yield* ignoring(probes, own, block, settled.steps);
}

/**
 * For each weight and formula, whether it belongs to a part of the rule that has an equilibrium of its own: weights that are
 * `steady`, ignore all the others, and forget a displacement on average. Under a staircase, pairs never come together, as `unaffected` asks.
 */
export function* settledApart(probes: Probes, settled: Settled, steady: readonly boolean[]): Work<boolean[]> {
  const { weights } = probes;
  for (let part = steady.slice(0, weights); part.includes(true) && part.includes(false);) {
    const others = new Directions(
      settled,
      weights,
      part.map((is) => !is),
    );
    const areFree = yield* ignoring(probes, copyOf(settled.start), others.nudged(), settled.steps);
    if (part.every((is, i) => !is || areFree[i])) {
      if ((yield* stepsToForget(probes, settled, weights, part)) > 0) break;
      return areFree.map((is, i) => is && steady[i] && (i >= weights || part[i]));
    }
    part = part.map((is, i) => is && areFree[i]);
  }
  return steady.map(() => false);
}

/** For each weight and formula, whether it ignores the differences within these pairs, magnified, after so many `steps`. It moves both blocks. */
export function* ignoring(probes: Probes, own: Block, other: Block, steps: number): Work<boolean[]> {
  other.state.forEach((column, i) =>
    column.set(column.map((x, k) => own.state[i][k] + MAGNIFIED * (x - own.state[i][k]))),
  );
  return yield* areAlikeAt(probes, own, other, own.n + steps);
}

/**
 * For each weight and formula, whether it depends on where these `moving` scalars of the state are going, as on a counter
 * that drives a schedule. Each probe has them carried on by another whole number of their moves, and must show no effect at any lag.
 */
export function* drivenBy(probes: Probes, moving: readonly number[], steps: number): Work<boolean[]> {
  const areDriven = Array<boolean>(probes.weights + probes.step.expectations.length).fill(false);
  if (moving.length === 0) return areDriven;
  const own = yield* probes.run(probes.ensemble.start(0, WALKERS), Math.floor(steps / 2));
  const [block, later, origin] = [copyOf(own), yield* probes.run(copyOf(own), steps), own.n];
  for (const i of moving)
    block.state[i].set(
      own.state[i].map((x, k) => x + (later.state[i][k] - x) * Math.round(FURTHEST ** (k / WALKERS))),
    );
  for (let lag = 1; lag <= origin && areDriven.includes(false); lag *= 2)
    (yield* areAlikeAt(probes, own, block, origin + lag)).forEach((is, i) => (areDriven[i] ||= !is));
  return areDriven;
}

/** For each weight and formula, whether every pair of walkers agrees on it at the step `until`. */
function* areAlikeAt(probes: Probes, own: Block, block: Block, until: number): Work<boolean[]> {
  const [usual, far] = [
    probes.look(yield* probes.run(own, until)),
    probes.look(yield* probes.run(block, until)),
  ];
  return usual.map((column, i) => {
    const changes = differencesOf(column, far[i]).mean;
    return (
      Number.isFinite(total(changes)) &&
      largestMagnitude(changes) <= UNMOVED * standardDeviation(finiteMoments(column))
    );
  });
}
