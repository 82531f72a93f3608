/**
 * At which rates a noise-free point draws learners in: where the top Lyapunov exponent of the step, linearised there, is
 * negative. Noise can make it so at a maximum or a saddle of the cost (Ziyin et al., 2022).
 */
import type { Zero } from "../dynamics/fixed-points.ts";
import { growthRate, isNegative, NEUTRAL } from "../dynamics/growth-rates.ts";
import { linearised, type Site } from "../dynamics/linearised-step.ts";
import { autonomousOf, upstreamOf } from "../model/process/autonomous.ts";
import { stateSize, type Step } from "../model/step.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import { within, type Work } from "../numerics/work.ts";
import type { FrozenStep } from "../quadrature/frozen-step.ts";
import { isExact, lawsOf } from "../quadrature/nodes.ts";
import { overData } from "../quadrature/outcomes.ts";
import type { NoiseFreePoint } from "../result/inspection.ts";
import type { Estimate } from "../result/types.ts";
import { orNull } from "./point.ts";
import { atRate, toSureDigits } from "./stability/almost-sure.ts";

/** The scan starts at a rate whose exponent is above this, which is looked for in so many steps of this factor. */
const TOP = { exponent: 1, factor: 4, tries: 16 };
/** It goes down by the first factor so many times, and then by the second, until so many exponents in a row have no sign. */
const SCAN = { fine: 1.25, count: 24, coarse: 3, unsigned: 3, most: 50 };
/** An end is found to this share at best. A narrower interval is left out. */
const ACCURACY = 1e-7;
const MOST_POLES = 64;
/** The searches of all the points together may take this many times the work of a part of `inspect`. */
const PARTS = 6;

interface Trial extends Estimate {
  readonly rate: number;
}
type Exponent = (rate: number, work?: number) => Work<Trial>;

export function* noiseFreePointsOf(
  step: Step,
  frozen: FrozenStep,
  zeros: readonly Zero[],
  work: number,
): Work<NoiseFreePoint[]> {
  const data = autonomousOf(step);
  // State that the weights move and that moves them, as a mean of squared gradients, does not stay at its start.
  const isFedBack = upstreamOf(step.H, step.state).some(
    (own) => own.role !== "weight" && own.role !== "momentum" && !data.includes(own),
  );
  const roles = step.state.flatMap(({ role, labels }) => labels.map(() => role));
  const followed = roles.map((role) => role === "weight" || role === "momentum");
  const points: NoiseFreePoint[] = [];
  for (const zero of zeros) {
    const site = { point: roles.map((_, k) => zero.at[k] ?? 0), followed };
    const exponentAt: Exponent = function* (rate, share = 1) {
      const effort = { work: share * ALLOWANCE.noiseFree, seed: 0 };
      return { rate, ...(yield* growthRate(atRate(step, rate), site, 0, effort, frozen.kernels)) };
    };
    const own =
      step.signRule || isFedBack || !(frozen.rate > 0) ? undefined : yield* exponentAt(frozen.rate, 10);
    const attracts =
      own && !zero.flat
        ? yield* within(
            (PARTS * work) / zeros.length,
            intervalsOf(exponentAt, own, polesOf(step, site, frozen), zero.stable),
          )
        : null;
    points.push({ at: zero.at, lyapunov: own ? orNull(shown(own)) : null, attracts: attracts ?? null });
  }
  return points;
}

const shown = ({ value, error }: Estimate) =>
  Math.abs(value) <= NEUTRAL && error <= 2 * NEUTRAL ? 0 : toSureDigits(value, error);

/**
 * For one variable and finite data, the rates at which a likely exemplar lands on the point. The exponent is −∞ there and
 * concave between them, so each interval of attraction holds one, or starts at 0.
 */
function polesOf(step: Step, site: Site, { kernels }: FrozenStep): number[] {
  const { draws } = step.data;
  if (stateSize(step) > 1 || !isExact(lawsOf(draws), 1)) return [];
  const { state, parameters } = linearised(atRate(step, 1), site);
  const chances = new Map<number, number>();
  const over = overData(
    { inputs: [state[0].variable], draws, outputs: [state[0].next], parameters },
    1,
    kernels,
  );
  over([1], 1, (_, { values: [factors], weights, begin, end }) => {
    for (let i = begin; i < end; i++)
      if (factors[i] < 1) chances.set(factors[i], (chances.get(factors[i]) ?? 0) + weights[i]);
  });
  return [...chances]
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_POLES)
    .map(([factor]) => 1 / (1 - factor));
}

/** Null if the slopes vanish, so that higher terms decide, or if an end cannot be told. */
function* intervalsOf(
  exponentAt: Exponent,
  own: Trial,
  poles: readonly number[],
  isStable: boolean,
): Work<[number, number][] | null> {
  if (shown(own) === 0 && shown(yield* exponentAt(own.rate * SCAN.fine)) === 0) return null;
  let top = own;
  for (let k = 0; !(top.value > TOP.exponent); k++) {
    if (k === TOP.tries) return null;
    top = yield* exponentAt(top.rate * TOP.factor);
  }
  const trials = [top, own];
  for (let k = 0, { rate } = top, unsigned = 0; k < SCAN.most && unsigned < SCAN.unsigned; k++) {
    trials.push(yield* exponentAt((rate /= k < SCAN.count ? SCAN.fine : SCAN.coarse)));
    unsigned = isNegative(trials.at(-1)!) === null ? unsigned + 1 : 0;
  }
  for (const pole of poles)
    for (const share of [1 - ACCURACY, 1 + ACCURACY]) trials.push(yield* exponentAt(pole * share));
  const highest = Math.max(...poles) * TOP.factor;
  if (highest > top.rate) trials.push(yield* exponentAt(highest));
  const signed = trials.filter((trial) => isNegative(trial) !== null).sort((a, b) => a.rate - b.rate);
  // At the lowest rates the drift decides, unless its slope vanishes.
  const isLowNegative = signed[0].value < 0;
  const isDeep = Math.abs(signed[0].value) < Math.sqrt(NEUTRAL);
  if ((isLowNegative !== isStable && !isDeep) || signed.at(-1)!.value < 0) return null;
  const ends = isLowNegative ? [0] : [];
  for (let k = 1; k < signed.length; k++)
    if (signed[k - 1].value < 0 !== signed[k].value < 0)
      ends.push(yield* crossing(exponentAt, signed[k - 1], signed[k]));
  if (ends.some(Number.isNaN)) return null;
  return ends.flatMap((low, k): [number, number][] =>
    k % 2 === 0 && low < ends[k + 1] ? [[low, ends[k + 1]]] : [],
  );
}

/** By halving while the sign can be told, and then along a line. */
function* crossing(exponentAt: Exponent, low: Trial, high: Trial): Work<number> {
  while (high.rate - low.rate > ACCURACY * low.rate) {
    let middle = yield* exponentAt((low.rate + high.rate) / 2);
    if (isNegative(middle) === null) middle = yield* exponentAt(middle.rate, 10);
    if (isNegative(middle) === null) {
      const run = (high.rate - low.rate) / (high.value - low.value);
      const error = Math.min(Math.abs(run) * middle.error || Infinity, (high.rate - low.rate) / 2);
      return toSureDigits(middle.rate - middle.value * run, Math.max(error, ACCURACY * low.rate));
    }
    if (middle.value < 0 === low.value < 0) low = middle;
    else high = middle;
  }
  return toSureDigits((low.rate + high.rate) / 2, ACCURACY * low.rate);
}
