/**
 * The top Lyapunov exponent of an affine step: the mean of ln(|z′| / |z|) far out, where offsets do not count. Single
 * runs settle while it is negative, even if their moments do not (Kesten, 1973).
 */
import { add, mul, scalar, sum, unary, variable } from "../formula/build.ts";
import { gradient } from "../formula/differentiate.ts";
import type { Expr } from "../formula/graph.ts";
import { dependsOn } from "../formula/rewrite.ts";
import type { Block } from "../kernel/ensemble.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";
import { standardError } from "../numerics/confidence.ts";
import { momentsOf } from "../numerics/moments.ts";
import { randomWords } from "../numerics/random.ts";
import type { Work } from "../numerics/work.ts";
import type { Integrand } from "../quadrature/outcomes.ts";
import type { Estimate } from "../result/types.ts";

const WALKERS = 16;
/** The walkers are put back at this distance after every few steps. */
const [FAR, BETWEEN] = [1e100, 8];
const FEWEST_ROUNDS = 16;
/** The share of the steps in which the walkers turn to the direction that grows fastest. */
const TURNING = 1 / 4;
/** Student's t for 15 degrees of freedom at 99.9 %. */
const SURELY = 4.07;
/** An exponent this small is rounding, as in a direction that the rule leaves alone. */
export const NEUTRAL = 1e-9;

/** From a seeded simulation of about `work` nanoseconds. */
export function* simulatedGrowth(step: Step, work: number, seed: number, kernels: Kernels): Work<Estimate> {
  const ensemble = kernels.ensemble(step, { precision: "f64", seed });
  const block = ensemble.start(0, WALKERS);
  const random = randomWords(seed);
  for (const column of block.state) column.set(column.map(() => random() / 2 ** 31 - 1));
  const roundWork = 4000 + WALKERS * (BETWEEN * ensemble.work + 10 * block.state.length);
  const rounds = 4 * Math.ceil(Math.max(work / roundWork, FEWEST_ROUNDS) / 4);
  const logarithms = new Float64Array(WALKERS);
  putBack(block);
  for (let round = 0; round < rounds; round++) {
    ensemble.advance(block, BETWEEN);
    const lengths = putBack(block);
    if (round >= TURNING * rounds) lengths.forEach((length, k) => (logarithms[k] += Math.log(length)));
    yield roundWork;
  }
  const rates = logarithms.map((x) => x / (BETWEEN * rounds * (1 - TURNING)));
  const value = total(rates) / WALKERS;
  return { value, error: SURELY * standardError(momentsOf(rates)) + NEUTRAL };
}

/** Returns the factor by which each had moved out. */
function putBack({ state }: Block): Float64Array {
  const lengths = new Float64Array(WALKERS);
  for (const column of state) for (let k = 0; k < WALKERS; k++) lengths[k] += (column[k] / FAR) ** 2;
  for (let k = 0; k < WALKERS; k++) lengths[k] = Math.sqrt(lengths[k]) || Number.MIN_VALUE;
  for (const column of state) for (let k = 0; k < WALKERS; k++) column[k] /= lengths[k];
  return lengths;
}

/** For one weight, whose step multiplies it by M = 1 + rate · ∂H/∂w: `of(|M|)`, as an integrand of the rate. */
export function ofFactor(step: Step, of: (size: Expr) => Expr): Integrand {
  const rate = variable("factor:rate");
  const [slope] = gradient(sum(step.H[0]), [step.state[0].variable]);
  const outputs = [of(unary("abs", add(scalar(1), mul(rate, slope))))];
  const draws = step.data.draws.filter((draw) => dependsOn(outputs, [draw.variable]));
  return { inputs: [rate], draws, outputs, parameters: step.parameters };
}
