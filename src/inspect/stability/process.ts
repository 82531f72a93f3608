/**
 * The stable rates where a data process multiplies the weights. Where the moments close, a limit is the least rate at which
 * their recursion grows. Elsewhere cloning gives an upper bound on that of the mean square.
 */
import { NEUTRAL } from "../../dynamics/growth-rates.ts";
import type { Variable } from "../../formula/graph.ts";
import type { Setting } from "../../methods/covariance/noise/terms.ts";
import { hasOneProduct, recursionOf } from "../../methods/covariance/process/index.ts";
import { type Order, type Plan, planFor } from "../../methods/covariance/process/plan.ts";
import { growthOf, reachOf } from "../../methods/covariance/process/recursion.ts";
import { stateSize, type Step } from "../../model/step.ts";
import { ALLOWANCE, raised } from "../../numerics/costs.ts";
import { within, type Work } from "../../numerics/work.ts";
import type { Stability } from "../../result/inspection.ts";
import { orNull } from "../point.ts";
import { almostSureLimit, atRate, cloningBound, toSureDigits } from "./almost-sure.ts";

/** Rates are tried from this share of a guess: downwards until one is stable, and then upwards, by these factors. */
const SCAN = { first: 0.4, down: 4, up: 1.25, mostDown: 8, mostUp: 40 };
const ACCURACY = 1e-9;
const MOST_TRIALS = 60;
/** A variable's moves are measured at this share of the guess, where they do not overflow. */
const GENTLE = 0.1;

/** `guess` has the limits for independent data of the same law, which only say where to look. */
export function* limitsOfProcess(
  step: Step,
  guess: { mean: number; meanSquare: number },
  setting: Setting,
  ofSingleRuns: boolean,
): Work<Stability> {
  const from = [guess.meanSquare, guess.mean].find((rate) => rate > 0 && rate < Infinity) ?? 1;
  const open = atRate(step, GENTLE * from);
  const allowed = raised(ALLOWANCE.inspect.stability, setting.budget);
  function* limitFor(plan: Plan | string, order: Order, near: number): Work<number> {
    if (typeof plan === "string" || plan.work.first + 10 * plan.period * plan.work.step > allowed) return NaN;
    const fine = yield* within(allowed, exactLimit(plan, order, near, setting));
    if (!fine || fine.isExact) return fine?.limit ?? NaN;
    const rough = yield* within(allowed, exactLimit(plan, order, near, { ...setting, refinement: 2 }));
    return toSureDigits(fine.limit, fine.limit - (rough?.limit ?? NaN));
  }
  const plan = planFor(open, 2);
  if (typeof plan !== "string" && hasOneProduct(plan)) {
    const limit = orNull(yield* limitFor(plan, 1, from));
    return { mean: limit, meanSquare: limit, almostSure: limit };
  }
  const meanSquare = yield* limitFor(plan, 2, from);
  if (!ofSingleRuns) return { mean: null, meanSquare: orNull(meanSquare), almostSure: null };
  const mean = yield* limitFor(typeof plan === "string" ? planFor(open, 1) : plan, 1, meanSquare || from);
  const isExact = !Number.isNaN(meanSquare);
  const bound = isExact
    ? meanSquare
    : ((yield* within(allowed, cloningBound(step, from, setting.kernels))) ?? NaN);
  // Under shuffle-once each permutation has a limit of its own.
  const lowest = isExact ? meanSquare : (bound || from * SCAN.first) / SCAN.up;
  const almostSure =
    step.data.epochs?.order === "shuffle-once"
      ? NaN
      : ((yield* within(
          allowed,
          almostSureLimit(step, { mean: from, meanSquare: lowest }, setting.kernels),
        )) ?? NaN);
  const least = isExact ? meanSquare : Math.min(...[bound, almostSure, mean].filter((rate) => rate >= 0));
  return {
    mean: orNull(mean),
    meanSquare: isExact || least < Infinity ? least : null,
    almostSure: orNull(almostSure),
    ...(!isExact && least < Infinity && { isUpperBound: true }),
  };
}

function* exactLimit(plan: Plan, order: Order, near: number, setting: Setting) {
  const rate = plan.step.rate as Variable;
  const recursion = yield* recursionOf(plan, setting, [rate]);
  const scales = yield* reachOf(yield* recursion.cycle(recursion.start, order));
  // The growth does not depend on the origin, and about 0 the fewest moments are needed.
  const origin = new Float64Array(stateSize(plan.step));
  const limit = yield* firstGrowth(function* (value) {
    const cycle = yield* recursion.cycle(origin, order, [{ variable: rate, values: Float64Array.of(value) }]);
    const { factor, error } = yield* growthOf(cycle, order, scales);
    return {
      rate: value,
      exponent: Math.log(factor) / cycle.steps,
      error: error / factor / cycle.steps || 0,
    };
  }, near);
  return { limit, isExact: recursion.isExact() };
}

interface Trial {
  readonly rate: number;
  /** The logarithm of the growth in one step, and its error. */
  readonly exponent: number;
  readonly error: number;
}

/** A direction that the rule leaves alone has the exponent 0 at every rate, and is no growth. */
const grows = ({ exponent, error }: Trial) => exponent > Math.min(error, NEUTRAL) + NEUTRAL / 1000;

/** The least rate at which the exponent turns positive: by a scan, and then by false position in the Illinois form. */
function* firstGrowth(tried: (rate: number) => Work<Trial>, near: number): Work<number> {
  let low = yield* tried(SCAN.first * near);
  for (let k = 0; grows(low); k++) {
    if (k === SCAN.mostDown) return 0;
    low = yield* tried(low.rate / SCAN.down);
  }
  let high = yield* tried(low.rate * SCAN.up);
  for (let k = 0; !grows(high); k++) {
    if (k === SCAN.mostUp || Number.isNaN(high.exponent)) return NaN;
    [low, high] = [high, yield* tried(high.rate * SCAN.up)];
  }
  const slope = Math.min(high.exponent, 1) / (high.rate - low.rate);
  let [below, above, last] = [low.exponent, high.exponent, 0];
  for (let k = 0; k < MOST_TRIALS && high.rate - low.rate > ACCURACY * low.rate; k++) {
    const share = low.exponent < -low.error - NEUTRAL / 1000 ? below / (below - above) : NaN;
    const middle = yield* tried(low.rate + (high.rate - low.rate) * (share > 0 && share < 1 ? share : 1 / 2));
    const side = grows(middle) ? 1 : -1;
    // A zero between decay and growth is found once the exponent is within its own error.
    if (share > 0 && Math.abs(middle.exponent) <= middle.error + NEUTRAL / 1000)
      [low, high] = [middle, middle];
    else if (side > 0) [high, above, below] = [middle, middle.exponent, last > 0 ? below / 2 : below];
    else [low, below, above] = [middle, middle.exponent, last < 0 ? above / 2 : above];
    last = side;
  }
  const error = high.rate - low.rate + (high.exponent < Infinity ? high.error / slope : 0);
  return toSureDigits(low.rate, Math.max(error, ACCURACY * low.rate));
}
