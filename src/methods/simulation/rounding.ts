/** The part of a simulation's error that comes from rounding. More walkers do not shrink it; f64 does. */
import { haveParted, jitter, strayOf, TWINS } from "../../estimate/twins.ts";
import type { Precision } from "../../kernel/backend.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { joinedBlock } from "../../kernel/walk/block.ts";
import { indices, largestMagnitude, total } from "../../numerics/arrays.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import type { Ranking } from "../../numerics/histogram.ts";
import { isFiniteSample, type Moments, rootMeanSquare, standardDeviation } from "../../numerics/moments.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Work } from "../../numerics/work.ts";
import type { EnsembleJob } from "../walkers.ts";
import { type Probes, stateOf } from "./probes.ts";

export const EPSILON: Readonly<Record<Precision, number>> = { f32: 2 ** -23, f64: 2 ** -52 };
/** The paths along which the sizes of a state and of its steps are measured. */
const WALKERS = 16;
/** Twins pause after so many steps. */
const SLICE = 256;
/** The share of a sample, on each side of a quantile, that is beside it. */
const BESIDE = 0.02;

export interface Run {
  readonly steps: number;
  readonly precision: Precision;
}

/**
 * What rounding may have added to a value in `steps`. Where a step's noise exceeds the last digit the roundings are
 * independent and grow as √steps. Where it does not they may all lean one way, as when a small update is lost whole.
 */
export function roundingError(sample: Moments, steps: number, precision: Precision): number {
  if (!isFiniteSample(sample)) return 0;
  const lastDigit = EPSILON[precision] * rootMeanSquare(sample);
  const independent = 2 * Math.sqrt(steps + 1) * lastDigit;
  return standardDeviation(sample) > 2 * independent ? independent : (steps + 2) * lastDigit;
}

/**
 * The same for a quantile. In a sample that spans many decades, the largest values set the `whole` sample's rounding,
 * and a quantile has only that of the values beside it.
 */
export function quantileRounding(
  ranking: Ranking,
  q: number,
  whole: number,
  { steps, precision }: Run,
): number {
  const size = Math.abs(ranking.quantile(q)?.value ?? Infinity) + ranking.width(q - BESIDE, 1 - q - BESIDE);
  return size < Infinity ? Math.min(whole, (steps + 2) * EPSILON[precision] * size) : whole;
}

/** Copies of the first walker, which draw the same data. */
const twinsOf = ({ ensemble }: Probes) => joinedBlock(indices(TWINS).map(() => ensemble.start(0, 1)));

/**
 * For each look, and each weight and formula on which all the walkers agree: the rounding that the rule has amplified.
 * Where they differ, noise has hidden it.
 */
export function* amplifiedRounding(
  probes: Probes,
  looks: readonly { n: number; moments: readonly Moments[] }[],
): Work<number[][]> {
  // The last walker that has not overflowed is no sign that all took one way.
  const isOne = ({ low, high, count }: Moments) => count > 1 && low === high && Number.isFinite(low);
  const [twins, random, errors] = [twinsOf(probes), randomWords(probes.seed), [] as number[][]];
  const hasOneOrbit = ({ moments }: (typeof looks)[number]) => moments.slice(0, probes.weights).some(isOne);
  const last = looks.findLast(hasOneOrbit)?.n ?? 0;
  for (const { n, moments } of looks) {
    while (n <= last && twins.n < n) {
      jitter({ columns: twins.state }, random);
      probes.ensemble.advance(twins, 1);
      if (twins.n % SLICE === 0) yield SLICE * TWINS * probes.ensemble.work;
    }
    const columns = n > 0 && n <= last ? probes.look(twins) : [];
    errors.push(
      moments.map((sample, i) => (columns[i] && isOne(sample) ? strayOf(sample.low, columns[i]) : 0)),
    );
  }
  return errors;
}

/**
 * Whether rounding decides the passage of a sample's one orbit, which arrived at `time`, or not within so many `steps`:
 * twins part, and some arrive otherwise.
 */
export function* decidesPassage(probes: Probes, time: number | undefined, steps: number): Work<boolean> {
  const [twins, random] = [twinsOf(probes), randomWords(probes.seed)];
  let [sizes, areParted] = [twins.state.map(() => 0), false];
  probes.ensemble.pass(twins, 0);
  while (twins.count > 1 && twins.n < (time ?? steps)) {
    const [first, last] = [stateOf(twins, 0), stateOf(twins, twins.count - 1)];
    sizes = sizes.map((size, k) => Math.max(size, Math.abs(first[k])));
    areParted ||= haveParted(first, last, sizes);
    jitter({ columns: twins.state }, random);
    const { times } = probes.ensemble.pass(twins, 1);
    if (areParted && times.some((own) => own < (time ?? Infinity))) return true;
    if (twins.n % SLICE === 0) yield SLICE * TWINS * probes.ensemble.passageWork;
  }
  return areParted && time !== undefined && twins.count > 0;
}

/** How far a variance moves when each value moves by `shift` at most. */
export function varianceShift(deviation: number, shift: number): number {
  return shift === 0 ? 0 : shift * (2 * deviation + shift);
}

/**
 * What the mean of a formula may lose by being evaluated in f32, which a long sum or a difference can make large: twice
 * the mean distance between the two evaluations at the same states.
 */
export function evaluationError(inF32: Float64Array, inF64: Float64Array): number {
  const gap = total(inF64.map((x, i) => Math.abs(x - inF32[i]))) / Math.max(1, inF64.length);
  return Number.isNaN(gap) ? Infinity : 2 * gap;
}

/**
 * The share by which f32 may lengthen a passage, for a variable of this `size` that takes steps of `move`. A step of a
 * few last digits is rounded the same way each time, and loses up to the share s = (half a last digit) / move. The
 * time then grows by s / (1 − s).
 */
export function stretchOf(size: number, move: number): number {
  const share = move > 0 ? (EPSILON.f32 * size) / (2 * move) : 0;
  if (share < EPSILON.f32) return 0;
  return share < 1 ? share / (1 - share) : Infinity;
}

/** The largest `stretchOf` of any variable, with its largest size and step along a few paths of up to `steps` in f64. */
export function passageStretch(
  { step, precision, seed }: EnsembleJob,
  steps: number,
  kernels: Kernels,
): number {
  if (precision === "f64") return 0;
  const ensemble = kernels.ensemble(step, { precision: "f64", seed });
  const block = ensemble.start(0, WALKERS);
  const seen = block.state.map(() => ({ size: 0, move: 0 }));
  const last = Math.min(steps, ALLOWANCE.resolution / (WALKERS * ensemble.passageWork));
  for (ensemble.pass(block, 0); block.count > 0 && block.n <= last; ensemble.pass(block, block.n)) {
    const before = block.state.map((column) => column.slice(0, block.count));
    ensemble.advance(block, 1);
    seen.forEach((most, i) => {
      const moves = before[i].map((value, walker) => block.state[i][walker] - value);
      most.size = Math.max(most.size, largestMagnitude(before[i]));
      most.move = Math.max(most.move, largestMagnitude(moves.filter(Number.isFinite)));
    });
  }
  return Math.max(...seen.map(({ size, move }) => stretchOf(size, move)));
}
