/**
 * The moments at given steps: one step at a time while that is cheap or the rule changes, and else many at once in a
 * Krylov space.
 */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { isScheduled, type Step } from "../../model/step.ts";
import { addScaled, concatenated, largestMagnitude } from "../../numerics/arrays.ts";
import {
  applied,
  diagonalOf,
  fromTriangle,
  magnitudesOf,
  type Matrix,
  plus,
  rescaled,
  resized,
  times,
  triangleOf,
  zeros,
} from "../../numerics/matrix.ts";
import { once, type Work } from "../../numerics/work.ts";
import {
  bordered,
  LARGEST,
  type Linear,
  meanChange,
  type Moments,
  overflowed,
  ROUNDING,
  spreadChange,
  termSizes,
} from "./linear.ts";
import { powersOf } from "./lyapunov.ts";
import type { Setting } from "./noise/terms.ts";
import { type Orbit, orbitOf } from "./orbit.ts";
import { stepperOf } from "./schedule.ts";
import { separatedSources } from "./separation.ts";
import { affineSystem, startMoments } from "./system.ts";

/** Up to this much work, or this many steps, single steps are preferred: they keep small entries accurate too. */
const SINGLY = { work: 3e8, steps: 16 };
/** Units within this factor of each other count as one. */
const ALIKE = 64;
/** A unit is raised if another variable brings it this many times as much. Each passes its own on so often, on average. */
const [SLACK, MOST_TURNS] = [1.1, 32];

/** Called with each of the steps asked for, in order. */
export type Visit = (moments: Moments, n: number) => Work<void>;

/** `at` ascends, from `n` or later. */
export function* propagate(
  linear: Linear,
  start: Moments,
  n: number,
  at: readonly number[],
  visit: Visit,
  algebra: Algebra,
): Work<void> {
  let [moments, stepWork, next] = [start, 0, 0];
  let isStable: boolean | undefined;
  /** An overflow lasts only if the step goes on magnifying the spread. */
  function* judged(own: Moments): Work<Moments> {
    if (linear.feedsBack || !diagonalOf(own.covariance).includes(Infinity)) return own;
    isStable ??= (yield* powersOf(linear, algebra)).behaviour === "decays";
    return isStable ? { ...own, hasPeaked: true, covariance: times(own.covariance, NaN) } : own;
  }
  while (next < at.length) {
    const far = at.at(-1)! - n;
    if (at[next] === n || moments.hasOverflowed) yield* visit(yield* judged(moments), at[next++]);
    else if (far <= SINGLY.steps || far * stepWork <= SINGLY.work) {
      const before = algebra.spent;
      moments = yield* stepped(linear, moments, algebra);
      stepWork = algebra.spent - before;
      n++;
    } else {
      const propagator = yield* propagatorOf(linear, moments, far, algebra);
      for (; at[next] < n + propagator.reach; next++)
        yield* visit(yield* judged(bounded(propagator.after(at[next] - n), moments)), at[next]);
      moments = bounded(propagator.after(propagator.reach), moments);
      n += propagator.reach;
    }
  }
}

/** One step, after which what has overflowed is marked. */
export function* stepped(linear: Linear, from: Moments, algebra: Algebra): Work<Moments> {
  const { mean, covariance } = from;
  const noise = yield* linear.noise(mean, bordered(linear.feedsBack ? covariance : times(covariance, 0), 1));
  const next = meanChange(linear, mean);
  addScaled(next, 1, mean);
  const change = spreadChange(linear.drift, covariance, algebra, noise);
  yield algebra.bill();
  const rounding = from.rounding + ROUNDING.step;
  const sizes = sizesAfter(linear, from, noise, 1);
  return bounded({ ...from, mean: next, covariance: plus(covariance, change), sizes, rounding }, from);
}

/** For each variable alone, the steps for which it keeps a disturbance, up to `most`. */
const memoriesOf = ({ drift }: Linear, most: number) =>
  diagonalOf(drift).map((g) => Math.min(most, 1 / Math.min(Math.abs(g), 1)));

/** The terms of each step count for as long as their variable keeps them. */
function sizesAfter(linear: Linear, { mean, sizes }: Moments, noise: Matrix, steps: number): Float64Array {
  const [terms, memories] = [termSizes(linear, mean, noise), memoriesOf(linear, Infinity)];
  return sizes.map((size, i) => {
    const kept = Math.exp(-steps / memories[i]) * size;
    return kept + Math.min(steps, memories[i]) * (Number.isFinite(terms[i]) ? terms[i] : 0);
  });
}

/** Units for Krylov spaces: `sizes`, or where one is 0, what the others bring to that variable. */
function unitsOf(linear: Linear, sizes: Float64Array, far: number): Float64Array {
  const memories = memoriesOf(linear, far);
  const brought = applied(magnitudesOf(linear.drift), sizes);
  const units = sizes.map((size, i) => Math.max(size, memories[i] * brought[i]));
  const largest = largestMagnitude(units) || 1;
  // Units that are about the same are made the same, which keeps a symmetric step so.
  const alike = units.map((unit) =>
    unit > 0 ? largest / ALIKE ** Math.floor(Math.log(largest / unit) / Math.log(ALIKE)) : largest,
  );
  return passedOn(linear, alike, memories) ?? alike;
}

/**
 * Raises each unit to what any chain of other variables brings to it. Otherwise a cascade magnifies the rounding of a
 * Krylov space from stage to stage. Undefined if a loop raises them without end.
 */
function passedOn({ drift }: Linear, units: Float64Array, memories: Float64Array): Float64Array | undefined {
  const raised = units.slice();
  const waiting = new Set(units.keys());
  let turns = MOST_TURNS * units.length;
  for (const j of waiting) {
    if (turns-- === 0) return undefined;
    waiting.delete(j);
    for (let i = 0; i < raised.length; i++) {
      const brought = memories[i] * Math.abs(drift.values[i * raised.length + j]) * raised[j];
      if (i === j || !(brought > SLACK * raised[i])) continue;
      raised[i] = brought;
      waiting.add(i);
    }
  }
  return largestMagnitude(raised) < LARGEST ? raised : undefined;
}

/** The longest that a variable takes on its own. One that nothing brings back shows that in a Krylov space. */
const slowestOf = (linear: Linear) => largestMagnitude(memoriesOf(linear, Infinity).filter(Number.isFinite));

/** Once the covariance has overflowed it stays as it is, and the mean goes on alone. */
function bounded(moments: Moments, before: Moments): Moments {
  const hasOverflowed = !(largestMagnitude(moments.mean) < LARGEST);
  const next = hasOverflowed ? { ...moments, hasOverflowed, mean: moments.mean.map(() => NaN) } : moments;
  if (!before.covariance.values.every(Number.isFinite)) return { ...next, covariance: before.covariance };
  const variances = diagonalOf(moments.covariance);
  const largest = largestMagnitude(variances);
  const isBounded = largest < LARGEST ** 2;
  if (isBounded && !hasOverflowed) return moments;
  const covariance = times(moments.covariance, NaN);
  // What has lost all its digits may overflow by its errors alone.
  if (!isBounded && moments.unsolved < 1)
    overflowed(variances).forEach((x, i) => (covariance.values[i * (variances.length + 1)] = x));
  return { ...next, covariance };
}

/** Visits the moments of an affine step over time. Returns whether the means over the data were exact. */
export function* followAffine(
  step: Step,
  at: readonly number[],
  visit: Visit,
  setting: Setting,
  feedback = true,
): Work<boolean> {
  const system = once(() => affineSystem(step, setting, feedback));
  const { isExact, ...start } = yield* startMoments(step, setting);
  if (!isScheduled(step)) {
    yield* propagate(yield* system().at(0), start, 0, at, visit, setting.algebra);
    return isExact && system().isExact;
  }
  const sources = separatedSources(step, at.at(-1) ?? 0);
  const stepper = sources && (yield* stepperOf(step, sources, setting, feedback));
  let [moments, n] = [start, 0];
  for (const stop of at) {
    if (stepper && moments.covariance.values.every(Number.isFinite))
      ({ moments, n } = yield* stepper.advance(moments, n, stop));
    for (; n < stop && !moments.hasOverflowed; n++)
      moments = yield* stepped(yield* system().at(n), moments, setting.algebra);
    yield* visit(moments, stop);
  }
  return isExact && (stepper ?? system()).isExact;
}

/** The moments after many steps of one linear step. */
function* propagatorOf(linear: Linear, from: Moments, far: number, algebra: Algebra): Work<Orbit<Moments>> {
  const first = meanChange(linear, from.mean);
  const memories = memoriesOf(linear, far);
  const units = unitsOf(
    linear,
    first.map((x, i) => Math.abs(x) * memories[i]),
    far,
  );
  const measured = (x: Float64Array) => x.map((own, i) => own / units[i]);
  const apply = function* (x: Float64Array) {
    yield 2 * linear.drift.values.length;
    return measured(
      applied(
        linear.drift,
        x.map((own, i) => own * units[i]),
      ),
    );
  };
  const means = yield* orbitOf(apply, measured(first), { far, slowest: slowestOf(linear) }, algebra);
  const meanAfter = (steps: number) => {
    const { change, errors } = means.after(steps);
    return {
      mean: from.mean.map((x, i) => x + units[i] * change[i]),
      errors: errors.map((x, i) => x * units[i]),
    };
  };
  const noise = yield* linear.noise(from.mean, bordered(zeros(first.length), 1));
  const isKnown = from.covariance.values.every(Number.isFinite);
  const spreads = isKnown
    ? yield* spreadOrbit(linear, from, meanAfter(means.reach).mean, means.reach, algebra)
    : undefined;
  return {
    reach: spreads?.reach ?? means.reach,
    after(steps) {
      const { mean, errors } = meanAfter(steps);
      const spread = spreads?.after(steps);
      const covariance = spread
        ? plus(from.covariance, { ...from.covariance, values: spread.change })
        : from.covariance;
      const largest = Math.max(
        ...[from.covariance, covariance].map((own) => largestMagnitude(diagonalOf(own))),
      );
      const lost = spread ? largestMagnitude(spread.errors) / largest : 0;
      return {
        ...from,
        mean,
        covariance,
        // An error beyond all variances grows with them in later steps.
        unsolved: lost >= 1 && lost < Infinity ? Math.max(from.unsolved, lost) : from.unsolved,
        sizes: sizesAfter(linear, from, noise, steps),
        floor: {
          mean: from.floor.mean.map((x, i) => x + errors[i]),
          covariance: from.floor.covariance.map((x, i) => x + (spread?.errors[i] ?? 0)),
        },
      };
    },
  };
}

/**
 * With M, the square of (mean − origin, 1), beside C, the recursion is linear. In both, each variable is measured in a
 * unit of about its own size. The errors are those of the variances.
 */
function* spreadOrbit(
  linear: Linear,
  from: Moments,
  end: Float64Array,
  far: number,
  algebra: Algebra,
): Work<Orbit> {
  const { mean, covariance } = from;
  const size = mean.length;
  const memories = memoriesOf(linear, far);
  const paces = [mean, end].map((at) => meanChange(linear, at).map((x, i) => Math.abs(x) * memories[i]));
  const scales = unitsOf(linear, paces[0], far);
  const [pace, lastPace] = paces.map((own) => largestMagnitude(own.map((x, i) => x / scales[i])));
  const origin = lastPace < pace / 2 ? end : mean;
  const offset = mean.map((x, i) => x - origin[i]);
  const lengths = origin === end ? unitsOf(linear, offset.map(Math.abs), far) : scales;
  const units = concatenated([lengths, Float64Array.of(1)]);
  const drift = resized(linear.drift, size + 1);
  meanChange(linear, origin).forEach((x, i) => (drift.values[i * (size + 1) + size] = x));

  function* changes(spread: Matrix, second: Matrix): Work<Matrix[]> {
    const noise = yield* linear.noise(origin, linear.feedsBack ? plus(second, bordered(spread, 0)) : second);
    return [spreadChange(linear.drift, spread, algebra, noise), spreadChange(drift, second, algebra)];
  }

  const ones = { ...drift, values: new Float64Array(drift.values.length).fill(1) };
  const start = rescaled(ones, concatenated([offset, Float64Array.of(1)]));
  const first = yield* changes(covariance, start);
  const growth = diagonalOf(first[0]);
  const expected = diagonalOf(covariance).map((x, i) =>
    Math.sqrt(Math.abs(x) + memories[i] * Math.abs(growth[i])),
  );
  const deviations = unitsOf(linear, expected, far);
  const inverses = [deviations, units].map((own) => own.map((x) => 1 / x));
  const packed = (parts: Matrix[]) =>
    concatenated(parts.map((part, k) => triangleOf(rescaled(part, inverses[k]))));
  const split = (size * (size + 1)) / 2;
  const spreadOf = (x: Float64Array) => rescaled(fromTriangle(x, size), deviations);
  const apply = function* (x: Float64Array) {
    const second = rescaled(fromTriangle(x.subarray(split), size + 1), units);
    const image = packed(yield* changes(spreadOf(x), second));
    yield algebra.bill();
    return image;
  };
  const orbit = yield* orbitOf(apply, packed(first), { far, slowest: slowestOf(linear) }, algebra);
  return {
    reach: orbit.reach,
    after(steps) {
      const { change, errors } = orbit.after(steps);
      return { change: spreadOf(change).values, errors: diagonalOf(spreadOf(errors)) };
    },
  };
}
