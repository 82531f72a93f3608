/**
 * How fast a rule multiplies the distance from a noise-free point, or the distance far out. With v′ = M v the step
 * linearised there, Λ(k) = lim (1/n) ln E‖Mₙ…M₁v‖ᵏ, and Λ′(0) is the top Lyapunov exponent. A point attracts, and far
 * weights come back, if Λ′(0) < 0 there. The moment of order k is finite if Λ(k) < 0 at infinity (Kesten, 1973).
 *
 * Everything here is of Λ(k) / k, which rises with k and is Λ′(0) at k = 0. One variable is done by quadrature, and more
 * by the products of `random-products.ts`. The order 2 has a closed recursion, in `mean-square-growth.ts`.
 */
import { gridError } from "../estimate/convergence.ts";
import { add, mul, scalar, sum, unary, variable } from "../formula/build.ts";
import { gradient } from "../formula/differentiate.ts";
import type { Expr } from "../formula/graph.ts";
import { usedBy } from "../formula/rewrite.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { stateSize, type Step } from "../model/step.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import { isExact, lawsOf, quadratureSize } from "../quadrature/nodes.ts";
import { type Integrand, overData } from "../quadrature/outcomes.ts";
import type { Estimate } from "../result/types.ts";
import { linearised, type Site } from "./linearised-step.ts";
import { meanSquareGrowth } from "./mean-square-growth.ts";
import { productGrowth } from "./random-products.ts";

/** A rate this small is rounding, as in a direction that the rule leaves alone. */
export const NEUTRAL = 1e-9;
/** A quadrature is refined until the error is this share of the rate. */
const ACCURACY = 1e-3;

export interface Effort {
  /** About what may be spent, in nanoseconds. */
  readonly work: number;
  readonly seed: number;
  /** Whether clones take few steps in large populations, which suits a moment that rare stretches of the data carry. */
  readonly isWide?: boolean;
}

/** Λ(k) / k at `site`, or Λ′(0) for the order 0. Its error is infinite if the rule gives no number there. */
export function* growthRate(
  step: Step,
  site: Site,
  order: number,
  effort: Effort,
  kernels: Kernels,
): Work<Estimate> {
  const exact = order === 2 ? yield* meanSquareGrowth(step, site, kernels) : undefined;
  const method = stateSize(step) === 1 ? byQuadrature : productGrowth;
  const { value, error } = exact ?? (yield* method(step, site, order, effort, kernels));
  if (Number.isNaN(value)) return { value, error: Infinity };
  return { value, error: Number.isFinite(value) ? error + NEUTRAL : 0 };
}

/** Whether the rate is negative. Null if its error includes 0. */
export function isNegative({ value, error }: Estimate): boolean | null {
  return Math.abs(value) > error ? value < 0 : null;
}

/**
 * Whether the moment of this order of the distance shrinks, or for the order 0 whether single runs do. A close call
 * gets more work. Null also where the rule is not linear at all: a bounded step far out has the rate 0.
 */
export function* contracts(
  step: Step,
  site: Site,
  order: number,
  kernels: Kernels,
  seed = 0,
): Work<boolean | null> {
  for (const work of ALLOWANCE.growth) {
    const rate = yield* growthRate(step, site, order, { work, seed }, kernels);
    if (isNegative(rate) !== null || !(Math.abs(rate.value) > NEUTRAL)) return isNegative(rate);
  }
  return null;
}

/** The law of M on one side of a point, or of the origin. A negative factor takes the weight to the other side. */
export interface Factors {
  /** M − 1. */
  readonly ratios: Float64Array;
  readonly weights: Float64Array;
}

function* byQuadrature(
  step: Step,
  site: Site,
  order: number,
  { work }: Effort,
  kernels: Kernels,
): Work<Estimate> {
  const { state, parameters } = linearised(step, site);
  const [{ variable: own, next }] = state;
  const draws = usedBy([next], step.data.draws);
  const laws = lawsOf(draws);
  // The logarithm has a pole where M = 0.
  const integrand = { inputs: [own], draws, outputs: [next], parameters, cuts: [next] };
  const workAt = (refinement: number) => COST.quadrature.value * quadratureSize(laws, refinement);
  const rates: number[] = [];
  for (let refinement = 2; ; refinement *= 2) {
    const over = overData(integrand, refinement, kernels);
    const sides = [-1, 1].map((side) => {
      let factors: Factors | undefined;
      over([side], 1, (_, { values, weights, begin, end }) => {
        const ratios = values[0].slice(begin, end).map((image) => side * image - 1);
        factors = { ratios, weights: weights.slice(begin, end) };
      });
      return factors!;
    });
    yield workAt(refinement);
    const value = rateOfFactors(sides, order, site.side);
    if (isExact(laws, refinement) || !Number.isFinite(value)) return { value, error: 0 };
    rates.push(value);
    if (rates.length < 3) continue;
    const error = gridError(rates, { ratio: 2 });
    const isLast = workAt(2 * refinement) > work || workAt(2 * refinement) === workAt(refinement / 2);
    if (error <= ACCURACY * Math.abs(value) + NEUTRAL || isLast) return { value, error };
  }
}

/**
 * Λ(k) / k from the factors below and above. The side is a chain of two states, so Λ(k) is the logarithm of a spectral
 * radius. Where the sides do not mix, it is that of the faster one which can be reached from `start`.
 */
function rateOfFactors(sides: readonly Factors[], order: number, start?: 1 | -1): number {
  const [low, high] = sides.map(({ ratios, weights }) => {
    // `stay` is the mean of |M|ᵏ − 1 over the steps that keep the side, less the chance of the others.
    let [stay, flip, chance, logarithm] = [0, 0, 0, 0];
    for (let i = 0; i < ratios.length; i++) {
      if (weights[i] === 0) continue;
      const size = ratios[i] >= -1 ? Math.log1p(ratios[i]) : Math.log(-1 - ratios[i]);
      if (ratios[i] < -1) chance += weights[i];
      if (order === 0) logarithm += weights[i] * size;
      else if (ratios[i] < -1) flip += weights[i] * Math.exp(order * size);
      else stay += weights[i] * Math.expm1(order * size);
    }
    return { stay: stay - chance, flip, chance, logarithm };
  });
  const own = start === undefined ? undefined : start < 0 ? low : high;
  const [a, b] = own?.chance === 0 ? [own, own] : [low, high];
  if (order > 0) {
    if (Math.max(a.stay, b.stay, a.flip, b.flip) === Infinity) return Infinity;
    const excess = (a.stay + b.stay) / 2 + Math.hypot((a.stay - b.stay) / 2, Math.sqrt(a.flip * b.flip));
    return Math.log1p(Math.max(excess, -1)) / order;
  }
  if (a.chance === 0 && b.chance === 0) return Math.max(a.logarithm, b.logarithm);
  if (a.chance === 0 || b.chance === 0) return (a.chance === 0 ? a : b).logarithm;
  return (b.chance * a.logarithm + a.chance * b.logarithm) / (a.chance + b.chance);
}

/** For one weight, whose step multiplies it by M = 1 + rate · ∂H/∂w: `of(|M|)`, as an integrand of the rate. */
export function ofFactor(step: Step, of: (size: Expr) => Expr): Integrand {
  const rate = variable("factor:rate");
  const [slope] = gradient(sum(step.H[0]), [step.state[0].variable]);
  const outputs = [of(unary("abs", add(scalar(1), mul(rate, slope))))];
  const draws = usedBy(outputs, step.data.draws);
  return { inputs: [rate], draws, outputs, parameters: step.parameters };
}
