/**
 * What a sample of a state may have missed: rare outcomes of the data, and rare falls into far basins. Probes show what
 * each would do to a weight or a formula. A sample of N misses events whose chances sum to at most 3.7 / N, so the term
 * of the error is the share of a moment that the largest effects of that total chance carry.
 */
import { placeInWords } from "../../dynamics/far-field.ts";
import { tailIndicesAfter } from "../../dynamics/heavy-noise.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { withDrawnRows } from "../../model/process/epochs.ts";
import { indices, scaled, total } from "../../numerics/arrays.ts";
import { UNSEEN } from "../../numerics/confidence.ts";
import type { Work } from "../../numerics/work.ts";
import { evaluatorOf } from "../../quadrature/outcomes.ts";
import { moveOf } from "../../quadrature/transition.ts";
import { basinsOf, chanceOf } from "./basins.ts";
import type { CostDoubt } from "./cost.ts";
import { copyOf, differencesOf, finiteMoments, type Probes, stateOf } from "./probes.ts";
import { type Cause, dataCauses, DRAWS } from "./rare-causes.ts";

/** What may be missing from the mean of one weight or formula, and from its variance. */
export interface Unseen {
  readonly mean: number;
  readonly square: number;
  /** What is known to be missing from the mean, and from the mean square distance from the sample's mean. The rest is the above. */
  readonly shift?: { readonly mean: number; readonly square: number };
  /** The part of all that which any sample so small may lack, whatever its law. It counts as error, but is no news. */
  readonly ordinary?: Sizes;
  /** The share of the learners that may be elsewhere, where the sample's own chance does not bound it. */
  readonly share?: number;
  /** A sentence that names the largest cause. */
  readonly cause?: string;
}

type Sizes = Pick<Unseen, "mean" | "square">;

export const NOTHING: Unseen = { mean: 0, square: 0 };

/** The walkers that are set out from a basin. */
const WALKERS = 32;
/** The effect of a rare outcome is looked at after lags that grow by this factor. */
const LAG_RATIO = 1.25;
/** The probes know an effect only roughly, since it depends on the state and on the time. */
const MARGIN = 2;
/** The shares of a run at which a rare outcome is tried. */
const ORIGINS = [0, 1 / 2, 7 / 8];
/** How often in a row a rare outcome is tried. */
export const STRIKES = { least: 3, most: 8 };
/** A fall that is less likely than this is not followed. */
const NEGLIGIBLE = 1e-30;
/** A share of a variance, or of a standard deviation. */
const NOTABLE = 0.1;

/** At most one of them may have a shift. */
export function together(a: Unseen, b: Unseen): Unseen {
  const isFirst = a.square === b.square ? a.mean >= b.mean : a.square > b.square;
  const share = Math.min(1, (a.share ?? 0) + (b.share ?? 0));
  const shift = a.shift ?? b.shift;
  const ordinary = a.ordinary ?? b.ordinary;
  return {
    mean: a.mean + b.mean,
    square: a.square + b.square,
    shift,
    share,
    ordinary,
    cause: (isFirst ? a : b).cause,
  };
}

const sizesOf = ({ mean, square, shift }: Unseen): Sizes => ({
  mean: mean + Math.abs(shift?.mean ?? 0),
  square: square + (shift?.square ?? 0),
});

export function partWithin(unseen: Unseen, most: Sizes): Sizes {
  const { mean, square } = sizesOf(unseen);
  return { mean: mean <= most.mean ? mean : 0, square: square <= most.square ? square : 0 };
}

/** Whether it is large beside the sample's `variance` of that weight or formula, so that the user should hear of it. */
export function isNotable(unseen: Unseen, variance: number): boolean {
  const [{ mean, square }, { ordinary = NOTHING, share = 0 }] = [sizesOf(unseen), unseen];
  return (
    square - ordinary.square > NOTABLE * variance ||
    mean - ordinary.mean > NOTABLE * Math.sqrt(variance) ||
    share > NOTABLE / 10
  );
}

/** Only clones follow the cost, and give it its `own` term. So its mean has no bound where a weight's is in doubt. */
export function costDoubtOf(
  index: number,
  weights: readonly Unseen[],
  variances: readonly number[],
  own: Unseen = NOTHING,
): CostDoubt {
  return {
    unseen: own.mean + Math.abs(own.shift?.mean ?? 0),
    index: weights.some((unseen, i) => isNotable(unseen, variances[i])) ? 0 : index,
    astray: weights.reduce((most, { share = 0 }) => Math.max(most, share), 0),
  };
}

/** Effects and their chances, pooled by powers of 2. */
export class Effects {
  readonly #pools = new Map<number, { chance: number; sum: number }>();

  /** An effect that is no number is that of a walker that has overflowed, which no moment counts. */
  add(effect: number, chance: number): void {
    if (!(effect > 0 && effect < Infinity && chance > 0)) return;
    const power = Math.floor(Math.log2(effect));
    const pool = this.#pools.get(power) ?? { chance: 0, sum: 0 };
    this.#pools.set(power, pool);
    pool.chance += chance;
    pool.sum += chance * effect;
  }

  /** The sum of chance × effect over the largest effects, as far as so many `walkers` may have missed them all. */
  missedBy(walkers: number): number {
    let [left, missed] = [UNSEEN / walkers, 0];
    for (const [, { chance, sum }] of [...this.#pools].sort(([a], [b]) => b - a)) {
      missed += sum * Math.min(1, left / chance);
      left = Math.max(0, left - chance);
    }
    return MARGIN * missed;
  }
}

/** Those that so many `steps` would hardly see. A tail whose index is known for each weight is left to `tails.ts`. */
export function causesOf(probes: Probes, block: Block, steps: number): Cause[] {
  const { step, weights } = probes;
  const isKnown = () => tailIndicesAfter(step, Infinity).subarray(0, weights).every(Number.isFinite);
  return dataCauses(probes, block, steps).filter(({ isTail }) => !(isTail && isKnown()));
}

/** Walkers for `struck`, at step 0. */
export const startsFor = ({ ensemble }: Probes): Block => ensemble.start(0, DRAWS);

/**
 * Copies of these walkers after one more step, in which each met another draw of the `cause`, and the chance of that draw
 * in a step. `own` are the same walkers with the data that they drew themselves.
 */
export function struck(
  probes: Probes,
  block: Block,
  cause: Cause,
): { own: Block; hit: Block; chances: Float64Array } {
  const { size, weights, columns } = cause.draws;
  const own = probes.ensemble.start(DRAWS, size);
  own.n = block.n;
  own.state.forEach((column, i) => column.set(column.map((_, k) => block.state[i][k % block.count])));
  const hit = copyOf(own);
  const move = evaluatorOf(moveOf(withDrawnRows(probes.step)), probes.kernels);
  move([...own.state, own.n, ...columns], size, [...hit.state, new Float64Array(size)]);
  hit.n++;
  // Both go on with the same data, so `own` takes its step from other generators.
  const others = probes.ensemble.start(DRAWS + size, size);
  others.n = own.n++;
  others.state.forEach((column, i) => column.set(own.state[i]));
  probes.ensemble.advance(others, 1);
  own.state.forEach((column, i) => column.set(others.state[i]));
  return { own, hit, chances: weights };
}

export const rareSentence = ({ words, draws }: Cause): string =>
  `The sample has seen little or nothing of ${words}, which has a chance of ${total(draws.weights).toPrecision(1)} in a step.`;

/** For each of the ascending `spans`: what a sample misses of a cause that may strike at any of so many steps. */
export function* missedOf(
  probes: Probes,
  { own, hit, chances }: ReturnType<typeof struck>,
  spans: readonly number[],
  walkers: number,
): Work<Unseen[][]> {
  const origin = own.n - 1;
  const effects = probes.look(own).map(() => ({ mean: new Effects(), square: new Effects() }));
  const missed: Unseen[][] = [];
  let [lag, before] = [0, undefined as ReturnType<typeof differencesOf>[] | undefined];
  for (const span of spans) {
    const isSame = lag >= span && missed.length > 0;
    while (lag < span) {
      const width = Math.min(spans[spans.length - 1], Math.max(lag + 1, Math.floor(lag * LAG_RATIO))) - lag;
      lag += width;
      const [usual, rare] = [
        probes.look(yield* probes.run(own, origin + lag)),
        probes.look(yield* probes.run(hit, origin + lag)),
      ];
      const now = usual.map((column, i) => differencesOf(column, rare[i]));
      for (const [i, pair] of now.entries()) {
        for (const key of ["mean", "square"] as const) {
          const earlier = (width > 1 && before ? before[i] : pair)[key];
          pair[key].forEach((x, k) =>
            effects[i][key].add(Math.max(Math.abs(x), Math.abs(earlier[k])), width * chances[k]),
          );
        }
      }
      before = now;
    }
    missed.push(
      isSame
        ? missed[missed.length - 1]
        : effects.map(({ mean, square }) => ({
            mean: mean.missedBy(walkers),
            square: square.missedBy(walkers),
          })),
    );
  }
  return missed;
}

/** For each of the steps `at`, and each weight and formula. `work` is that of the run. */
export function* unseenAt(
  probes: Probes,
  at: readonly number[],
  walkers: number,
  work: number,
): Work<Unseen[][]> {
  const last = at[at.length - 1];
  const none = Array<Unseen>(probes.weights + probes.step.expectations.length).fill(NOTHING);
  const parts =
    last > 0
      ? [...(yield* rareOutcomesAt(probes, at, walkers)), ...(yield* fallsAt(probes, at, walkers, work))]
      : [];
  return at.map((_, j) =>
    none.map((nothing, i) => parts.reduce((sum, part) => together(sum, part[j][i]), nothing)),
  );
}

function* rareOutcomesAt(probes: Probes, at: readonly number[], walkers: number): Work<Unseen[][][]> {
  const last = at[at.length - 1];
  const parts: Unseen[][][] = [];
  for (const cause of causesOf(probes, startsFor(probes), walkers * last)) {
    const [block, tries] = [startsFor(probes), [] as Unseen[][][]];
    for (const origin of new Set(ORIGINS.map((share) => Math.floor(share * last)))) {
      const spans = at.map((n) => (n > origin ? Math.min(n, last - origin) : 0));
      tries.push(
        yield* missedOf(probes, struck(probes, yield* probes.run(block, origin), cause), spans, walkers),
      );
    }
    const most = (j: number, i: number, key: "mean" | "square") =>
      Math.max(...tries.map((one) => one[j][i][key]));
    parts.push(
      tries[0].map((row, j) =>
        row.map((_, i) => ({
          mean: most(j, i, "mean"),
          square: most(j, i, "square"),
          cause: rareSentence(cause),
        })),
      ),
    );
    if (!cause.isTail) parts.push(yield* recurrencesOf(probes, cause, at, walkers));
  }
  return parts;
}

/**
 * What further strikes of a cause add to its first, as when they multiply or must add up to a threshold. In n steps, k of them
 * have a chance below (np)ᵏ / k!. They are tried in a row, and a series whose terms still grow at the last has no bound.
 */
function* recurrencesOf(
  probes: Probes,
  cause: Cause,
  at: readonly number[],
  walkers: number,
): Work<Unseen[][]> {
  const last = at[at.length - 1];
  const none = Array<Unseen>(probes.weights + probes.step.expectations.length).fill(NOTHING);
  let [sums, before] = [at.map(() => none), at.map(() => none)];
  let [block, chance] = [struck(probes, startsFor(probes), cause).hit, 1];
  for (let k = 2; k <= Math.min(last, STRIKES.most); k++) {
    chance *= (last * total(cause.draws.weights)) / k;
    const pairs = struck(probes, block, cause);
    block = copyOf(pairs.hit);
    const spans = at.map((n) => Math.max(0, n - k + 1));
    const terms = yield* missedOf(
      probes,
      { ...pairs, chances: scaled(pairs.chances, chance) },
      spans,
      walkers,
    );
    const grows = (j: number, i: number) => terms[j][i].square > before[j][i].square;
    sums = sums.map((row, j) =>
      row.map((sum, i) => {
        const { mean, square } = terms[j][i];
        const isOpen = k === STRIKES.most && grows(j, i);
        return {
          mean: isOpen && mean > before[j][i].mean ? Infinity : sum.mean + mean,
          square: isOpen ? Infinity : sum.square + square,
          cause: rareSentence(cause),
        };
      }),
    );
    if (k >= STRIKES.least && !at.some((_, j) => none.some((_, i) => grows(j, i)))) break;
    before = terms;
  }
  return sums;
}

/** To cover L steps' lengths in n steps is a climb of at least L² / 2n. Probes that overflow would not be counted. */
function* fallsAt(probes: Probes, at: readonly number[], walkers: number, work: number): Work<Unseen[][][]> {
  const basins = yield* basinsOf(probes, WALKERS, work);
  if (!basins) return [];
  const { ground, starts, home, others, canFall } = basins;
  const [parts, usual] = [[] as Unseen[][][], [] as Float64Array[][]];
  for (const { at: place, barrier, climb } of others) {
    const ends = [stateOf(starts, 0), ...(home ? [home.at] : [])];
    const length =
      probes.step.startDraws.length > 0
        ? 0
        : Math.min(...ends.map((end) => ground.stepsBetween(end, barrier)));
    const chances = at.map((n) =>
      n > 0 ? Math.min(UNSEEN / walkers, n * chanceOf(Math.max(climb, length ** 2 / (2 * n)))) : 0,
    );
    if (!(chances[at.length - 1] > NEGLIGIBLE) || !canFall(barrier)) continue;
    if (usual.length === 0) {
      const block = copyOf(starts);
      for (const n of at) usual.push(probes.look(yield* probes.run(block, n)));
    }
    const [block, part] = [probes.placed(starts, place), [] as Unseen[][]];
    const cause = `A few learners may fall to ${placeInWords(probes.step, place)}, though the sample has few or none there.`;
    const first = probes.look(block);
    for (const j of indices(at.length)) {
      const now = probes.look(yield* probes.run(block, at[j]));
      // A fall may have come early or late.
      const size = (i: number, key: "mean" | "square") =>
        Math.max(
          ...[first, now].map(
            (seen) => finiteMoments(differencesOf(usual[j][i], seen[i])[key].map(Math.abs)).mean,
          ),
        );
      part.push(
        now.map((_, i) => ({
          mean: chances[j] * size(i, "mean"),
          square: chances[j] * size(i, "square"),
          cause,
        })),
      );
    }
    if (Number.isFinite(total(block.state.map(total)))) parts.push(part);
  }
  return parts;
}
