/** The rates above which a rule with an affine H diverges. Data with a memory is in `process.ts`. */
import { lacksVariance } from "../../dynamics/heavy-noise.ts";
import { filled } from "../../formula/build.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependsOn, substitute } from "../../formula/rewrite.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { Algebra } from "../../kernel/linear/algebra.ts";
import { gainOf } from "../../methods/covariance/feedback.ts";
import { bordered, type Linear, probed } from "../../methods/covariance/linear.ts";
import { byModes, lyapunovOf, powersOf } from "../../methods/covariance/lyapunov.ts";
import type { Setting } from "../../methods/covariance/noise/terms.ts";
import { leaksOf, quotientOf } from "../../methods/covariance/quotient.ts";
import { spectrumOf } from "../../methods/covariance/relaxation.ts";
import { linearOf, moveSlopes, sourceAveraging } from "../../methods/covariance/system.ts";
import { autonomousOf, upstreamOf } from "../../model/process/autonomous.ts";
import { averaged } from "../../model/process/long-run.ts";
import { pruned, withFormulas, withState } from "../../model/process/rewrite.ts";
import { stateSize, type StateVariable, type Step, variablesOf, weightCount } from "../../model/step.ts";
import { ALLOWANCE, raised } from "../../numerics/costs.ts";
import { identity, type Matrix, resized, transposed } from "../../numerics/matrix.ts";
import { nullSpaceOf } from "../../numerics/null-space.ts";
import { within, type Work } from "../../numerics/work.ts";
import { joined, sourcesOf } from "../../quadrature/sources.ts";
import type { Stability } from "../../result/inspection.ts";
import { orNull } from "../point.ts";
import { almostSureLimit, atRate, toSureDigits } from "./almost-sure.ts";
import { limitsOfProcess } from "./process.ts";

const MOST_EIGENVALUES = 128;
/** Eigenvalues smaller than the largest by this factor set no limit if they decay. Their signs come from powers. */
const STILL = 1e-12;
const ACCURACY = 1e-9;
const MOST_TRIALS = 40;
/** The steps at which a schedule is looked at reach about 10⁸. */
const SCHEDULE = { dense: 4096, factor: 1.0025, count: 8192 };

/**
 * Null unless H is affine in the weights, with slopes that use neither n nor the rate. `state` may be data, or may only
 * watch the weights. State that feeds them back is taken only beside a process that multiplies them.
 */
export function* stabilityOf(
  step: Step,
  kernels: Kernels,
  budget: number,
  { ofSingleRuns = true } = {},
): Work<Stability | null> {
  const data = autonomousOf(step);
  const moving = upstreamOf(step.H, step.state).filter((own) => !data.includes(own));
  const fedBack = moving.filter(({ role }) => role === "state" || role === "process");
  const [variables, sources] = [
    moving.map(({ variable }) => variable),
    [...step.H, ...fedBack.map(({ next }) => next)],
  ];
  if (step.signRule || sources.some((source) => degreeIn(source, variables) > 1)) return null;
  const { slopes } = probed(joined(sources), variables);
  if (dependsOn(slopes, step.rate.op === "variable" ? [step.n, step.rate] : [step.n])) return null;
  const setting: Setting = { kernels, algebra: new Algebra(), budget, refinement: 4, guess: 1 };
  const schedule = dependsOn([step.rate], [step.n]) && { largestRate: largestRate(step, kernels) };
  const hasMemory = upstreamOf(slopes, data).length > 0;
  if (!hasMemory && fedBack.length > 0) return null;
  const alone = withoutMemory(step);
  if (!hasMemory) return { ...(yield* limitsOfIndependent(alone, setting, ofSingleRuns)), ...schedule };
  const read = upstreamOf(step.H, step.state);
  const core = step.data.epochs ? step : withState(step, (own) => own.role !== "state" || read.includes(own));
  const limits = yield* limitsOfProcess(
    core,
    yield* momentLimits(alone, { ...setting, refinement: 1 }),
    setting,
    ofSingleRuns,
  );
  return { ...limits, hasMemory, ...schedule };
}

/** Of the mean slopes of an affine H. NaN unless it has all their eigenvalues, and none is lost in rounding. */
export function* eigenvalueSpreadOf(given: Step, kernels: Kernels, budget: number): Work<number> {
  const step = withoutMemory(given);
  if (weightCount(step) > MOST_EIGENVALUES || lacksVariance(step, sourcesOf(step))) return NaN;
  function* spreadAt(refinement: number) {
    const setting: Setting = { kernels, algebra: new Algebra(), budget, refinement, guess: 1 };
    const averaging = sourceAveraging(step, variablesOf(step), [step.n], setting);
    const { mean } = yield* averaging.at([0]);
    const modes = yield* spectrumOf(resized(mean, mean.rows), MOST_EIGENVALUES);
    const sizes = modes.map(({ re, im }) => Math.hypot(re, im));
    const spread = Math.max(...sizes) / Math.min(...sizes);
    const residual = Math.max(...modes.map((mode) => mode.residual)) / Math.min(...sizes);
    return { spread, isExact: averaging.isExact, error: spread * Math.max(residual, STILL * spread) };
  }
  const { spread, isExact, error } = yield* spreadAt(4);
  const change = isExact ? 0 : Math.abs((yield* spreadAt(2)).spread - spread);
  return spread < 1 / STILL ? toSureDigits(spread, error + change) : NaN;
}

/** With independent data of the long-run law, and any other state held at 0. */
function withoutMemory(given: Step): Step {
  const isKept = ({ role }: StateVariable) => role === "weight" || role === "momentum";
  if (given.state.every(isKept)) return given;
  const step = averaged({ ...given, targets: [], expectations: [], progress: undefined });
  const held = step.state.filter((own) => !isKept(own)).map(({ variable }) => variable);
  const zeros = new Map(held.map(({ name, shape }) => [name, filled(shape, 0)]));
  return pruned(
    withState(
      withFormulas(step, (formulas) => substitute(formulas, zeros)),
      isKept,
    ),
  );
}

/** Over every step of the first few thousand, and then at steps that are ever further apart. */
function largestRate(step: Step, kernels: Kernels): number {
  const { dense, factor, count } = SCHEDULE;
  const steps = new Float64Array(count).map((_, k) =>
    k < dense ? k : Math.round(dense * factor ** (k - dense)),
  );
  const rates = new Float64Array(count);
  kernels.evaluator({ inputs: [step.n], outputs: [step.rate], parameters: step.parameters })([steps], count, [
    rates,
  ]);
  return rates.reduce((most, rate) => (rate > most ? rate : most), 0);
}

function* limitsOfIndependent(step: Step, setting: Setting, ofSingleRuns: boolean): Work<Stability> {
  const { kernels } = setting;
  const first = yield* momentLimits(step, setting);
  let { mean, meanSquare } = first;
  if (lacksVariance(step, sourcesOf(step))) {
    const other = yield* momentLimits(step, { ...setting, guess: 2 });
    const isSame = (a: number, b: number) => a === b || Math.abs(a / b - 1) < 100 * ACCURACY;
    if (!isSame(mean, other.mean)) mean = NaN;
    if (!isSame(meanSquare, other.meanSquare) && meanSquare + other.meanSquare >= 0) meanSquare = 0;
  }
  if (!first.isExact) {
    const rough = yield* momentLimits(step, { ...setting, refinement: 2 });
    [mean, meanSquare] = [
      toSureDigits(mean, mean - rough.mean),
      toSureDigits(meanSquare, meanSquare - rough.meanSquare),
    ];
  }
  const almostSure = !first.isMultiplicative
    ? mean
    : ofSingleRuns
      ? yield* almostSureLimit(step, first, kernels)
      : NaN;
  return { mean: orNull(mean), meanSquare: orNull(meanSquare), almostSure: orNull(almostSure) };
}

function* momentLimits(step: Step, setting: Setting) {
  const { isExact, isMultiplicative, ...averaging } = sourceAveraging(
    step,
    variablesOf(step),
    [step.n],
    setting,
  );
  const average = yield* averaging.at([0]);
  const [weights, size] = [average.mean.rows, stateSize(step)];
  const moveAt = (rate: number) =>
    moveSlopes(atRate(step, rate), setting)([...new Float64Array(size + 1 + weights)]);
  const momentum = size > weights ? moveAt(1).own.values.at(-1)! : 0;
  const linearAt = (rate: number) => linearOf(moveAt(rate), average, true, setting);
  const fast = yield* meanLimit(resized(average.mean, weights), momentum);
  const mean = fast.isAll ? fast.limit : yield* withSlowModes(linearAt(fast.limit / 2), fast.limit, setting);
  const meanSquare = isMultiplicative && mean > 0 ? yield* meanSquareLimit(linearAt, mean, setting) : mean;
  return { mean, meanSquare, isExact, isMultiplicative };
}

/** A mode with ⟨H⟩ = −λ w is stable while rate · λ is in the ellipse of centre 1 + β and half-axes 1 + β and 1 − β. */
function* meanLimit(slopes: Matrix, momentum: number): Work<{ limit: number; isAll: boolean }> {
  const modes = yield* spectrumOf(slopes, MOST_EIGENVALUES);
  const largest = Math.max(...modes.map(({ re, im }) => Math.hypot(re, im)));
  let [limit, error] = [Infinity, 0];
  for (const { re, im, residual } of modes.filter((mode) => Math.hypot(mode.re, mode.im) > STILL * largest)) {
    const [along, across] = [-re / (1 + momentum), im / (1 - momentum)];
    const own = -re > STILL * largest ? (2 * along) / (along ** 2 + across ** 2) : 0;
    if (own < limit) [limit, error] = [own, (own * residual) / Math.hypot(re, im)];
  }
  // A Krylov space may also close before it has told the slow modes apart.
  const isAll = modes.length === slopes.rows && modes.every(({ re }) => -re > STILL * largest);
  const sure = toSureDigits(limit, Math.max(error, STILL * limit));
  return { limit: sure, isAll: isAll || !(sure > 0 && sure < Infinity) };
}

/** The `limit` of the fast modes holds if no slower one grows, in a step whose rate is below it. */
function* withSlowModes(linear: Linear, limit: number, { algebra, budget }: Setting): Work<number> {
  if (yield* byModes(linear.drift, algebra)) return limit;
  const moving = yield* withoutNeutral(linear, algebra);
  const powers =
    moving && (yield* within(raised(ALLOWANCE.inspect.stability, budget), powersOf(moving, algebra)));
  return { decays: limit, grows: 0, undecided: NaN }[powers?.behaviour ?? "undecided"];
}

/** Without the directions that the mean step leaves alone. Undefined if those are all. */
function* withoutNeutral(linear: Linear, algebra: Algebra): Work<Linear | undefined> {
  const neutral = yield* nullSpaceOf(linear.drift);
  if (neutral.length === linear.push.length) return undefined;
  return neutral.length === 0 ? linear : quotientOf(linear, neutral, algebra).linear;
}

/** Where the gain is 1. Against 1 / rate, 1 / gain is nearly a line, which falls to 0 at the mean's limit. */
function* meanSquareLimit(
  linearAt: (rate: number) => Linear,
  meanRate: number,
  { algebra, budget }: Setting,
): Work<number> {
  const allowed = algebra.spent + raised(ALLOWANCE.inspect.stability, budget);
  let [unstable, stable] = [1 / meanRate, Infinity];
  let last = { x: unstable, y: -1 };
  let shape: Matrix | undefined;
  let best = NaN;
  for (let x = 2 * unstable || 1, trial = 0; trial < MOST_TRIALS; trial++) {
    const found = yield* within(allowed - algebra.spent, gainAt(linearAt(1 / x), shape, algebra));
    // Powers that are undecided at the first rate are blurred. Later they are at the very edge of the mean's limit.
    if (!found || (trial === 0 && Number.isNaN(found.gain))) break;
    if (found.leaks) return 0;
    if (found.gain === 0) return meanRate;
    shape = found.shape ?? shape;
    const y = 1 / (found.gain || Infinity) - 1;
    if (y > 0) stable = x;
    else unstable = x;
    const secant = x - (y * (x - last.x)) / (y - last.y);
    const isInside = secant >= unstable && secant <= stable;
    const least = Math.max(ACCURACY, found.rounding ?? 0) / x;
    const error = isInside ? Math.max(Math.abs(1 / secant - 1 / x), least) : 1 / unstable - 1 / stable;
    best = toSureDigits(isInside ? 1 / secant : 1 / stable || NaN, error);
    if (error <= least) break;
    last = { x, y };
    x = isInside ? secant : Math.min(4 * x, (unstable + stable) / 2);
  }
  return best;
}

function* gainAt(
  linear: Linear,
  guess: Matrix | undefined,
  algebra: Algebra,
): Work<{ gain: number; shape?: Matrix; leaks?: boolean; rounding?: number }> {
  const loopOf = (own: Linear) => ({ linear: own, origin: new Float64Array(own.push.length), algebra });
  const direct = yield* byModes(linear.drift, algebra);
  if (direct) return yield* gainOf({ ...loopOf(linear), accumulated: direct }, guess);
  const moving = yield* withoutNeutral(linear, algebra);
  if (moving !== linear) {
    const conserved = yield* nullSpaceOf(transposed(linear.drift));
    const { origin } = loopOf(linear);
    const leaks = yield* leaksOf(linear, conserved, origin, bordered(identity(origin.length), 0));
    if (leaks.includes(true)) return { gain: Infinity, leaks: true };
  }
  if (!moving) return { gain: 0 };
  const powers = yield* powersOf(moving, algebra);
  if (powers.behaviour !== "decays") return { gain: powers.behaviour === "grows" ? Infinity : NaN };
  const loop = { ...loopOf(moving), accumulated: yield* lyapunovOf(powers, algebra) };
  const found = yield* gainOf(loop, guess?.rows === moving.push.length ? guess : undefined);
  return { ...found, rounding: powers.rounding };
}
