/** One run of the method `moments` where the data has a memory. */
import { contracts } from "../../../dynamics/growth-rates.ts";
import { AT_INFINITY } from "../../../dynamics/linearised-step.ts";
import type { Variable } from "../../../formula/graph.ts";
import { dependsOn } from "../../../formula/rewrite.ts";
import { stateSize, type Step } from "../../../model/step.ts";
import { largestMagnitude } from "../../../numerics/arrays.ts";
import { SLICE } from "../../../numerics/costs.ts";
import { zeros } from "../../../numerics/matrix.ts";
import type { Work } from "../../../numerics/work.ts";
import type { Notice } from "../../../result/types.ts";
import type { Question } from "../../method.ts";
import type { Run } from "../../refine.ts";
import { equilibriumRun, evolveRun, longRunWarnings, unbounded } from "../answers.ts";
import {
  exactly,
  LARGEST,
  type Moments,
  overflowed,
  ROUNDING,
  unknownMoments,
  variancesOf,
} from "../linear.ts";
import type { Setting } from "../noise/terms.ts";
import type { Visit } from "../propagation.ts";
import { quadraticMean, Reader } from "../reading.ts";
import { closedMoments } from "./closure.ts";
import { conditionalMoments } from "./conditional.ts";
import { type Plan, planOf, slopesOf } from "./plan.ts";
import {
  type Cycle,
  decays,
  type Growth,
  growthOf,
  type RawMoments,
  reachOf,
  type Recursion,
  settle,
} from "./recursion.ts";

/** A residual over the distance from 1 bounds the error of a normal matrix. This is room for others. */
const SAFETY = 8;
/** A variable has no sure part in a growth if its share, in its own unit, is below this. */
const FAINT = 1e-6;

/** A long epoch may shrink the moments by more than this, which then tells no relaxation time. */
const UNDERFLOW = 1e-140;

const UNDECIDED: Notice = {
  code: "not-converged",
  message:
    "In some direction the moments neither decay nor grow, to within rounding, so the long run may depend on the start or not exist. More weights than rows do this, and so does state that walks at random. Use evolve, or the method simulation.",
};

export const recursionOf = (plan: Plan, setting: Setting, free: readonly Variable[] = []): Work<Recursion> =>
  plan.kind === "closure" ? closedMoments(plan, setting, free) : conditionalMoments(plan, setting);

/** Whether all learners multiply their weights by the same matrices. */
export const hasOneProduct = ({ kind, step }: Plan): boolean =>
  kind === "tape" &&
  !dependsOn(
    slopesOf(step),
    step.data.draws.map(({ variable }) => variable),
  );

function readerOf({ step }: Plan, question: Question, setting: Setting): Reader {
  const expectations = step.expectations.map(({ value }) => quadraticMean(step, value, setting));
  return new Reader(step, { expectations }, question);
}

function withVariances(moments: Moments, variances: Float64Array): Moments {
  const covariance = unknownMoments(variances.length).covariance;
  variances.forEach((x, i) => (covariance.values[i * (variances.length + 1)] = x));
  return { ...moments, covariance };
}

/** `unsolved` are further errors of the raw first moments, and of the diagonal of the second. */
function centred(
  { origin, first, second }: RawMoments,
  sizes: Float64Array,
  rounding: number,
  unsolved = [first, first].map((own) => own.map(() => 0)),
): Moments {
  const size = origin.length;
  const mean = origin.map((x, i) => x + first[i]);
  if (!mean.every((x) => Math.abs(x) < LARGEST)) return { ...unknownMoments(size), hasOverflowed: true };
  const values = second.map((x, k) => x - first[k % size] * first[Math.floor(k / size)]);
  for (let k = 0; k < values.length; k += size + 1) values[k] = Math.max(values[k], 0);
  const covariance = { rows: size, columns: size, values };
  const variances = variancesOf({ covariance });
  const moments = {
    ...exactly(mean, covariance),
    sizes: sizes.map((own, i) => own + (variances[i] < Infinity ? Math.sqrt(variances[i]) : 0)),
    rounding,
    floor: {
      mean: unsolved[0],
      covariance: first.map(
        (x, i) => 4 * rounding * x * x + 2 * Math.abs(x) * unsolved[0][i] + unsolved[1][i],
      ),
    },
  };
  return variances.every((x) => x < LARGEST ** 2) ? moments : withVariances(moments, overflowed(variances));
}

/** Where nothing is random, one walker is the whole distribution. */
function* followPath(
  step: Step,
  plan: Plan,
  at: readonly number[],
  visit: Visit,
  { kernels }: Setting,
): Work<boolean> {
  const whole = { ...step, state: [...plan.step.state, ...plan.carried], targets: [], expectations: [] };
  const ensemble = kernels.ensemble(whole, { precision: "f64", seed: 0 });
  const [block, size] = [ensemble.start(0, 1), stateSize(plan.step)];
  const now = () => new Float64Array(size).map((_, i) => block.state[i][0]);
  let sizes = now().map(Math.abs);
  const covariance = zeros(size);
  for (const n of at) {
    while (block.n < n) {
      const steps = Math.min(n - block.n, 1 + block.n, Math.ceil(SLICE.progress / ensemble.work));
      ensemble.advance(block, steps);
      sizes = now().map((x, i) => Math.max(Math.abs(x), sizes[i]));
      yield steps * ensemble.work;
    }
    const moments = { ...exactly(now(), covariance), sizes, rounding: ROUNDING.first + n * ROUNDING.step };
    const isFinite = moments.mean.every((x) => Math.abs(x) < LARGEST);
    yield* visit(isFinite ? moments : { ...unknownMoments(size), hasOverflowed: true }, n);
  }
  return true;
}

export function* evolve(step: Step, question: Question, setting: Setting): Work<Run<"evolve">> {
  const plan = planOf(step) as Plan;
  return yield* evolveRun(plan.step, readerOf(plan, question, setting), setting, function* (visit) {
    if (plan.isCertain) return yield* followPath(step, plan, question.at, visit, setting);
    const recursion = yield* recursionOf(plan, setting);
    yield* recursion.follow(question.at, (raw, sizes, n) =>
      visit(centred(raw, sizes, ROUNDING.first + 4 * n * ROUNDING.step), n),
    );
    return recursion.isExact();
  });
}

/** The variances that grow are infinite. Whether the others do cannot be told from one eigenvector. */
function* growingVariances(cycle: Cycle, { shape }: Growth, scales: Float64Array): Work<Float64Array> {
  if (!shape) return scales.map(() => (scales.length === 1 ? Infinity : NaN));
  const { second } = yield* cycle.average(shape());
  const shares = scales.map((scale, i) => Math.abs(second[i * (scales.length + 1)]) / scale ** 2);
  return shares.map((share) => (share > FAINT * largestMagnitude(shares) ? Infinity : NaN));
}

/** The average over the epoch, with the process in its long-run law. */
export function* equilibrium(step: Step, question: Question, setting: Setting): Work<Run<"equilibrium">> {
  const plan = planOf(step) as Plan;
  const recursion = yield* recursionOf(plan, setting);
  const answer = (
    moments: Moments,
    exists: boolean | null,
    more: { warnings?: Notice[]; relaxation?: { value: number; error: number } } = {},
  ) =>
    equilibriumRun(readerOf(plan, question, setting), {
      moments,
      exists,
      isExact: recursion.isExact(),
      warnings: longRunWarnings(unbounded(plan.step, moments), exists, moments),
      ...more,
    });
  const unknown = unknownMoments(recursion.start.length);

  const ofMeans = yield* recursion.cycle(recursion.start, 1);
  const reach = yield* unitsOf(recursion);
  const drift = yield* growthOf(ofMeans, 1, reach);
  if (decays(drift) === null) return answer(unknown, null, { warnings: [UNDECIDED] });
  const rough = ofMeans.atOrigin.slice();
  yield* settle(ofMeans, 1, reach, rough);
  const { first } = yield* ofMeans.average(rough);
  const origin = recursion.start.map((x, i) => x + (Math.abs(first[i]) < LARGEST ? first[i] : 0));

  // About the mean, the second moments are as small as the variances, and are found to their own last digits.
  const cycle = yield* recursion.cycle(origin, 2);
  const sizes = origin.map((x, i) => Math.abs(x) + Math.abs(first[i]));
  const spread = yield* reachOf(cycle, 0);
  const scales = spread.map((x, i) => Math.max(x, ROUNDING.first * sizes[i]) || reach[i]);
  const growth = hasOneProduct(plan) && decays(drift) ? squared(drift) : yield* growthOf(cycle, 2, scales);
  if (decays(growth) === null) return answer(unknown, null, { warnings: [UNDECIDED] });
  const gapOf = ({ factor, error }: Growth) => Math.min(Math.abs(1 - factor) - error, 1);
  const x = cycle.atOrigin.slice();
  const ofFirst = (SAFETY * (yield* settle(cycle, 1, scales, x))) / gapOf(drift);
  const ofSecond = decays(growth) ? (SAFETY * (yield* settle(cycle, 2, scales, x))) / gapOf(growth) : 0;
  const slowest = decays(growth) && growth.factor > drift.factor ? growth : drift;
  const rounding = ROUNDING.first + (ROUNDING.step * cycle.steps) / gapOf(slowest);
  const unsolved = [scales.map((s) => ofFirst * s), scales.map((s) => (ofFirst + ofSecond) * s * s)];
  const moments = centred(yield* cycle.average(x), sizes, rounding, unsolved);
  if (decays(growth)) {
    if (slowest.factor < UNDERFLOW) return answer(moments, true);
    const [value, longer] = [0, slowest.error].map((more) => -cycle.steps / Math.log(slowest.factor + more));
    return answer(moments, true, { relaxation: { value, error: longer - value } });
  }

  // Under shuffle-once some permutations may diverge and others not, which one exponent does not tell.
  const exists = hasOneProduct(plan)
    ? false
    : step.data.epochs?.order === "shuffle-once"
      ? null
      : yield* contracts(step, AT_INFINITY, 0, setting.kernels, question.seed);
  if (spread.every((own, i) => own <= rounding * sizes[i]) && exists !== false)
    return answer(exists ? { ...exactly(origin, zeros(origin.length)), sizes, rounding } : unknown, exists);
  const variances = yield* growingVariances(cycle, growth, scales);
  return answer(withVariances(decays(drift) && exists !== false ? moments : unknown, variances), exists);
}

/** A unit for each variable. Its mean move may cancel, so this is the root mean square of its moves from the start. */
export function* unitsOf(recursion: Recursion): Work<Float64Array> {
  return yield* reachOf(yield* recursion.cycle(recursion.start, 2));
}

const squared = ({ factor, error }: Growth): Growth => ({
  factor: factor ** 2,
  error: error * (2 * factor + error),
});
