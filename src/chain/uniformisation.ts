/**
 * Jensen's uniformisation of a chain in continuous time. With Λ the greatest rate of leaving a node, P = I + L / Λ is a chain
 * in steps, which takes a Poisson number N of them, of mean Λ t:
 *
 *     p(t) = Σ P(N = k) p(0) Pᵏ,   ∫ p dt = Σ P(N > k) p(0) Pᵏ / Λ.
 *
 * No term is negative and nothing is solved, but the work grows with the time, and with the rate of the fastest node.
 */
import { largestMagnitude, normalised, sumOfMagnitudes } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Chain } from "./chain.ts";

/** N exceeds its mean by so many standard deviations, and then so many steps, with a chance below 1e-20. */
const REACH = { deviations: 10, steps: 20 };
/** Steps are reported in lots of so many. */
const LOT = 32;

const mostSteps = (mean: number) => Math.ceil(mean + REACH.deviations * Math.sqrt(mean) + REACH.steps);
const stepWork = ({ generator, space }: Chain) => generator.productWork + COST.product.row * space.size;

export function uniformisationWork(chain: Chain, time: number): number {
  return mostSteps(largestMagnitude(chain.generator.diagonal) * time) * stepWork(chain);
}

/** The masses after `time`, their integral over it, and the mass that rounding may have misplaced. */
export function* uniformised(
  chain: Chain,
  start: Float64Array,
  time: number,
): Work<{ mass: Float64Array; occupancy: Float64Array; error: number }> {
  const rate = largestMagnitude(chain.generator.diagonal) || 1;
  const chances = poissonChances(rate * time);
  const beyond = new Float64Array(chances.length);
  for (let k = chances.length - 1; k > 0; k--) beyond[k - 1] = beyond[k] + chances[k];
  const [mass, occupancy] = [new Float64Array(start.length), new Float64Array(start.length)];
  const stepped = start.slice();
  for (let k = 0; k < chances.length; k++) {
    addTerm(stepped, mass, chances[k], occupancy, beyond[k], 1 / rate);
    chain.generator.push(stepped, rate, stepped);
    if (k % LOT === 0) yield LOT * stepWork(chain);
  }
  return { mass, occupancy, error: chances.length * Number.EPSILON * sumOfMagnitudes(start) };
}

/** It also divides `stepped` by Λ, so that its product with L + Λ I is the next step. */
function addTerm(
  stepped: Float64Array,
  mass: Float64Array,
  chance: number,
  occupancy: Float64Array,
  beyond: number,
  interval: number,
): void {
  for (let i = 0; i < stepped.length; i++) {
    mass[i] += chance * stepped[i];
    occupancy[i] += beyond * (stepped[i] *= interval);
  }
}

/** From the mode outwards, so that none overflows. */
function poissonChances(mean: number): Float64Array {
  const chances = new Float64Array(mostSteps(mean));
  const mode = Math.floor(mean);
  chances[mode] = 1;
  for (let k = mode + 1; k < chances.length; k++) chances[k] = (chances[k - 1] * mean) / k;
  for (let k = mode; k > 0; k--) chances[k - 1] = (chances[k] * k) / mean;
  return normalised(chances);
}
