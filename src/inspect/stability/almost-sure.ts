/** The rate at which almost every run diverges: the first zero of the top Lyapunov exponent. */
import { growthRate, NEUTRAL, ofFactor } from "../../dynamics/growth-rates.ts";
import { AT_INFINITY } from "../../dynamics/linearised-step.ts";
import { add, mul, unary, variable } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import { workOf } from "../../formula/measure.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { stateSize, type Step } from "../../model/step.ts";
import type { Work } from "../../numerics/work.ts";
import { lawsOf, refinementFor } from "../../quadrature/nodes.ts";
import { averager } from "../../quadrature/outcomes.ts";

/** Rates are tried upwards by this factor, this many at most. */
const SCAN = { factor: 1.2, count: 40 };
/**
 * A simulated limit is given to so many digits if runs on other random numbers confirm it within this factor, with this many
 * times the work. The exponent above must exceed this share of its error. Where rare bursts of the data carry it, as on a long
 * delay line, its error grows with it, and its sign has to do.
 */
const CONFIRMATIONS = [
  { digits: 2, factor: 1.05, effort: 1, share: 1 },
  { digits: 1, factor: 1.4, effort: 3, share: 0 },
];
/** For each rate that is tried: about this many steps of a walker, within these bounds in nanoseconds. */
const SIMULATION = { steps: 1e4, least: 3e7, most: 1.5e8 };
/** Of the first of three rules, each twice as fine as the last. */
const FIRST_RULE = { points: 2 ** 11, refinement: 128 };
/** How often the first rate is halved in search of a stable one, and then the interval that holds the bound; and the work at each rate. */
const CLONING = { lowerings: 8, halvings: 1, work: 1.5e8 };
const BEST_ACCURACY = 1e-6;
/** Finite data puts poles in the exponent, beside which no line fits it. Its zero is then enclosed to the accuracy. */
const HALVINGS = { smooth: 8, exact: 20 };

/** NaN if it cannot be told. It is never below the mean square's. */
export function* almostSureLimit(
  step: Step,
  limits: { mean: number; meanSquare: number },
  kernels: Kernels,
): Work<number> {
  const from = limits.meanSquare > 0 ? limits.meanSquare : limits.mean / SCAN.factor ** (SCAN.count / 2);
  if (!(from > 0 && from < Infinity)) return NaN;
  return yield* (stateSize(step) === 1 ? byQuadrature : bySimulation)(step, from, kernels);
}

/** ⟨ln|M|⟩ = 0. The logarithm's pole leaves an error of the first order in the refinement, which is extrapolated away. */
function* byQuadrature(step: Step, from: number, kernels: Kernels): Work<number> {
  const integrand = ofFactor(step, (size) => unary("log", size));
  const first = refinementFor(lawsOf(integrand.draws), FIRST_RULE.points, FIRST_RULE.refinement);
  const limits: number[] = [];
  for (const refinement of [first, 2 * first, 4 * first]) {
    const growth = averager(integrand, refinement, kernels);
    const exponentAt = function* (rate: number) {
      yield 100 * growth.size;
      return growth.means([rate], 1)[0][0];
    };
    const start = Math.max(from, (limits[0] ?? 0) / Math.sqrt(SCAN.factor));
    const limit = yield* firstZero(exponentAt, start, growth.isExact ? HALVINGS.exact : HALVINGS.smooth);
    if (growth.isExact || Number.isNaN(limit)) return toSureDigits(limit, BEST_ACCURACY * limit);
    limits.push(limit);
  }
  const [rough, fine] = [1, 2].map((k) => 2 * limits[k] - limits[k - 1]);
  return toSureDigits(fine, Math.max(Math.abs(fine - rough), BEST_ACCURACY * fine));
}

function* bySimulation(step: Step, from: number, kernels: Kernels): Work<number> {
  const wanted = SIMULATION.steps * workOf(step.H);
  const work = Math.min(Math.max(wanted, SIMULATION.least), SIMULATION.most);
  const growthAt = (rate: number, seed: number, effort = 1) =>
    growthRate(atRate(step, rate), AT_INFINITY, 0, { work: effort * work, seed }, kernels);
  const exponentAt = function* (rate: number) {
    return (yield* growthAt(rate, 1)).value - NEUTRAL;
  };
  const limit = yield* firstZero(exponentAt, from, 4);
  if (Number.isNaN(limit)) return NaN;
  for (const { digits, factor, effort, share } of CONFIRMATIONS) {
    const above = yield* growthAt(limit * factor, 2, effort);
    if (!(above.value > NEUTRAL + share * above.error)) continue;
    const isKnown = digits > 1 && limit / factor <= from;
    if (isKnown || (yield* growthAt(limit / factor, 2, effort)).value <= NEUTRAL)
      return Math.max(Number(limit.toPrecision(digits)), roundedUp(from));
  }
  return NaN;
}

/**
 * A rate at which cloned walkers show the mean square to grow, rounded up. The true limit is lower, since a finite
 * population misses the rarest loud stretches of the data. NaN if none is found.
 */
export function* cloningBound(step: Step, near: number, kernels: Kernels): Work<number> {
  const effort = { work: CLONING.work, seed: 1, isWide: true };
  const exponentAt = function* (rate: number) {
    const { value, error } = yield* growthRate(atRate(step, rate), AT_INFINITY, 2, effort, kernels);
    return error < Infinity ? value - NEUTRAL : NaN;
  };
  let from = near / 2;
  for (let k = 0, exponent; !((exponent = yield* exponentAt(from)) <= 0); k++, from /= 2)
    if (k === CLONING.lowerings || Number.isNaN(exponent)) return NaN;
  return roundedUp(yield* firstZero(exponentAt, from, CLONING.halvings));
}

/** To two digits. */
function roundedUp(rate: number): number {
  const digit = 10 ** (Math.floor(Math.log10(rate)) - 1);
  return Number((Math.ceil(rate / digit) * digit).toPrecision(2));
}

/** The least rate above `from` at which the exponent turns positive: by a scan, by halving, and then along a line. */
function* firstZero(
  exponentAt: (rate: number) => Work<number>,
  from: number,
  halvings: number,
): Work<number> {
  const tried = function* (rate: number) {
    return { rate, exponent: yield* exponentAt(rate) };
  };
  let low = { rate: from, exponent: NaN };
  let high = yield* tried(from * SCAN.factor);
  for (let k = 0; high.exponent <= 0; k++) {
    if (k === SCAN.count) return NaN;
    [low, high] = [high, yield* tried(high.rate * SCAN.factor)];
  }
  for (let k = 0; k < halvings; k++) {
    const middle = yield* tried((low.rate + high.rate) / 2);
    if (middle.exponent <= 0) low = middle;
    else high = middle;
  }
  const share = low.exponent / (low.exponent - high.exponent);
  return low.rate + (high.rate - low.rate) * (Number.isNaN(share) ? 1 / 2 : share);
}

/** The digits of a rate that are sure. NaN if not even the first is. */
export function toSureDigits(value: number, error: number): number {
  if (value === 0 || value === Infinity || error === 0) return value;
  const digits = Math.min(Math.round(Math.log10(Math.abs(value / error))), 15);
  return digits >= 1 ? Number(value.toPrecision(digits)) : NaN;
}

/** The step at a constant rate, with no clipping. */
export function atRate(step: Step, value: number): Step {
  const rate = variable("stability:rate");
  const moved = (H: readonly Expr[], next: readonly Expr[]) =>
    step.state.map(({ role, variable: own }, i) =>
      role === "weight" ? add(own, mul(rate, step.momentum ? next[H.length + i] : H[i])) : next[i],
    );
  const next = moved(
    step.H,
    step.state.map((own) => own.next),
  );
  const { epochs } = step.data;
  return {
    ...step,
    rate,
    data: { ...step.data, ...(epochs && { epochs: { ...epochs, open: atRate(epochs.open, value) } }) },
    parameters: [...step.parameters, { variable: rate, values: Float64Array.of(value) }],
    state: step.state.map((own, i) => ({
      ...own,
      next: next[i],
      clipped: false,
      ...(own.role !== "process" && { walked: undefined }),
    })),
    open: { ...step.open, next: moved(step.open.variables, step.open.next) },
    targets: [],
    expectations: [],
  };
}
