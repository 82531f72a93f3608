/**
 * The tail index α of one weight, P(|w| > x) ~ x^−α, from the rule far out. There a step multiplies the weight by
 * some 1 + r, and |w|^κ is neither gained nor lost for one κ: for the rule itself, ⟨|1 + r|^κ⟩ = 1 (Kesten). If the
 * relative step ⟨r²⟩ shrinks as |w|^−γ, the weight lingers far out for that much longer, and α = κ − γ.
 */
import { gridError } from "../estimate/convergence.ts";
import { div, sub } from "../formula/build.ts";
import { degreeIn } from "../formula/measure.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Interval, Step } from "../model/step.ts";
import { dot } from "../numerics/arrays.ts";
import { rootOf } from "../numerics/crossings.ts";
import { finiteCombinations, isContinuous, productRule } from "../numerics/cubature.ts";
import { MOST_GAUSS_NODES } from "../numerics/gauss.ts";
import type { Work } from "../numerics/work.ts";
import { isExact, isProduct, isUnbounded, lawsOf, orderAt, quadratureSize } from "../quadrature/nodes.ts";
import { overData } from "../quadrature/outcomes.ts";
import { inputsOf } from "../quadrature/transition.ts";
import { heavyTermsOf } from "./heavy-noise.ts";

/** α in P(|w| > x) ~ x^−α, for one weight. */
export interface Tail {
  /** Infinite for light tails, at most 0 if nothing holds the weight, and NaN if the rule does not show it. */
  readonly index: number;
  readonly error: number;
  /** Whether far steps grow faster than the weight: it then blows up from far enough out, and the index ignores that. */
  readonly isExplosive: boolean;
}

const LIGHT_TAIL: Tail = { index: Infinity, error: 0, isExplosive: false };

/** The relative steps r from one far point. */
interface FarSteps {
  readonly ratios: Float64Array;
  readonly weights: Float64Array;
}

/** The distances at which the rule is looked at, against the width of the core. Rounding forbids much more. */
const DISTANCES = [1e3, 1e4, 1e5];
const MOST_POINTS = 2 ** 18;
/** The work of a sampled point counts as that of one point for every so many of its draws. */
const CHEAP_DRAWS = 4;
/** Below this index the kink of |1 + r|^α at 0 matters more than the far tail of the data. */
const KINKED_INDEX = 5;
const ACCURACY = 5e-4;
/** Relative, of the root of Kesten's equation. */
const ROOT_ACCURACY = 1e-9;

/** For a weight of about this `scale`, which can go to these `sides`. The quadrature is refined until the index stops changing. */
export function* tailOf(step: Step, scale: number, sides: readonly number[], kernels: Kernels): Work<Tail> {
  if (step.state[0].clipped) return LIGHT_TAIL;
  const ends = [sides[0] * scale, sides[sides.length - 1] * scale] as const;
  const laws = lawsOf(step.data.draws);
  const indices: number[] = [];
  const isKinked = (yield* tailAt(step, ends, 2, false, kernels)).index < KINKED_INDEX;
  // A Gauss rule gains a digit with every few nodes, and has few orders to spare.
  const ratio = isKinked || !isProduct(laws, 2) ? 2 : Math.SQRT2;
  const pointsAt = (refinement: number) => {
    if (!isProduct(laws, refinement))
      return quadratureSize(laws, refinement) * Math.max(1, laws.length / CHEAP_DRAWS);
    if (isKinked) return quadratureSize(laws, refinement);
    const order = orderAt(laws, refinement);
    return order > MOST_GAUSS_NODES
      ? Infinity
      : finiteCombinations(laws) * order ** laws.filter(isContinuous).length;
  };
  for (let refinement = 2; ; refinement *= ratio) {
    const tail = yield* tailAt(step, ends, refinement, isKinked, kernels);
    indices.push(tail.index);
    const error = isExact(laws, refinement) ? 0 : gridError(indices, { ratio });
    const isLast =
      indices.length >= 3 && (isExact(laws, refinement) || pointsAt(ratio * refinement) > MOST_POINTS);
    // Of a negative index only the sign is used.
    const goal = tail.index < 0 ? -tail.index / 2 : ACCURACY * tail.index;
    if ((error <= goal && error < Infinity) || isLast) return { ...tail, error: tail.error + error };
  }
}

function* tailAt(
  step: Step,
  [low, high]: Interval,
  refinement: number,
  isKinked: boolean,
  kernels: Kernels,
): Work<Tail> {
  const [{ variable, next }] = step.state;
  const laws = lawsOf(step.data.draws);
  const outputs = [div(sub(next, variable), variable)];
  const over = overData(
    {
      inputs: inputsOf(step),
      draws: step.data.draws,
      outputs,
      parameters: step.parameters,
      cuts: isKinked ? [next] : [],
    },
    refinement,
    kernels,
    // A high moment is decided far out in the data, where only a Gauss rule looks.
    isKinked || !isProduct(laws, refinement) ? undefined : productRule(laws, orderAt(laws, refinement)),
  );
  const stepsAt = (w: number): FarSteps => {
    let steps = { ratios: new Float64Array(0), weights: new Float64Array(0) };
    over([w, 0], 1, (_, { values, weights, begin, end }) => {
      steps = { ratios: values[0].slice(begin, end), weights: weights.slice(begin, end) };
    });
    return steps;
  };
  const sides = DISTANCES.map((distance) => [stepsAt(distance * low), stepsAt(distance * high)] as const);
  yield 3000 * sides[0][0].ratios.length;
  const heavy = heavyTermsOf(step, [next], step.data.draws);
  const own = Math.min(...heavy.map(({ df, degrees: [degree] }) => (degree > 0 ? df / degree : Infinity)));
  // Where the noise makes the mean square of r infinite or erratic, a lower moment stands in for it.
  const order = own > 0 ? Math.min(2, own / 2) : 2;
  const sizes = sides.map((pair) =>
    Math.max(
      ...pair.map(({ ratios, weights }) =>
        dot(
          weights,
          ratios.map((r) => Math.min(order === 2 ? r * r : Math.abs(r) ** order, 1e200)),
        ),
      ),
    ),
  );
  const [near, far] = [1, 2].map((k) => (2 / order) * Math.log10(sizes[k - 1] / sizes[k]));
  if (sizes[2] === 0) return LIGHT_TAIL;
  if (far < -0.1) return withNoise({ ...LIGHT_TAIL, isExplosive: true }, own, far);
  const [before, exponentThere] = sides.slice(1).map(kestenExponent);
  if (exponentThere > 1.5 * before && before > 0) return withNoise(LIGHT_TAIL, own, far);
  // No growth within the rule's reach proves light tails only if the data is bounded, or cannot make the factor grow.
  if (exponentThere === Infinity)
    return withNoise(growsWithData(step) ? { ...LIGHT_TAIL, index: NaN } : LIGHT_TAIL, own, far);
  const index = exponentThere - Math.max(far, 0);
  const error =
    Math.abs(exponentThere - before) + Math.abs(far - near) + ROOT_ACCURACY * Math.abs(exponentThere);
  return withNoise({ index, error, isExplosive: false }, own, far);
}

function growsWithData({ state: [{ variable, next }], data: { draws } }: Step): boolean {
  const unbounded = draws.filter(({ law }) => isUnbounded([law])).map((draw) => draw.variable);
  const [alone, together] = [degreeIn(next, unbounded), degreeIn(next, [...unbounded, variable])];
  return alone > 0 && alone < Infinity && together > Math.max(alone, degreeIn(next, [variable]));
}

/** Student noise has a power tail, of the index `own`, which the weight inherits. That is 0 if unknown. `slowing` is γ. */
function withNoise(tail: Tail, own: number, slowing: number): Tail {
  if (own === Infinity) return tail;
  if (!(Math.abs(slowing) < 0.01 && own > 0)) return { ...tail, index: NaN };
  return own < tail.index || Number.isNaN(tail.index) ? { ...tail, index: own, error: 0 } : tail;
}

/** The root of Kesten's equation. A step may change the weight's sign, so its left side is the spectral radius over both signs. */
function kestenExponent(sides: readonly [FarSteps, FarSteps]): number {
  const logarithms = sides.map(({ ratios }) =>
    ratios.map((r) => (r > -1 ? Math.log1p(r) : Math.log(-1 - r))),
  );
  /** The spectral radius, less 1. */
  const excess = (power: number) => {
    const [[stayLow, toHigh], [stayHigh, toLow]] = sides.map(({ ratios, weights }, side) => {
      let [stay, flip] = [0, 0];
      for (let i = 0; i < ratios.length; i++) {
        if (ratios[i] > -1) stay += weights[i] * Math.expm1(power * logarithms[side][i]);
        else [stay, flip] = [stay - weights[i], flip + weights[i] * Math.exp(power * logarithms[side][i])];
      }
      return [stay, flip];
    });
    return (stayLow + stayHigh) / 2 + Math.sqrt(((stayLow - stayHigh) / 2) ** 2 + toHigh * toLow);
  };
  let [low, high] = [1e-6, 1];
  if (!(excess(low) < 0)) {
    // The root of the first two terms in the power, which is negative. Were it 0, crude rules would agree on it.
    const [slope, further] = [low, 1000 * low].map((power) => excess(power) / power);
    return Number.isNaN(slope) ? NaN : Math.max(-1, (-slope * 1000 * low) / Math.abs(further - slope) || 0);
  }
  for (; excess(high) < 0; [low, high] = [high, 4 * high]) if (high > 1e12) return Infinity;
  return Math.exp(
    rootOf((power) => Math.log1p(excess(Math.exp(power))) / Math.exp(power), Math.log(low), Math.log(high)),
  );
}
