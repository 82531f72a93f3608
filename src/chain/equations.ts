/**
 * The papers' equations, over a chain with the transition matrix P = I + L and the absorption a. Masses p are row
 * vectors. "I" is Leen and Moody's paper, and "II" Orr and Leen's.
 *
 * The probability of survival obeys G(n + 1) = P G(n), with G(0) = 1 (II.8–10). It is carried here as the probability
 * of having arrived, since 1 − G would lose a rare arrival:
 *
 *     F(n + 1) = a + P F(n),  F(0) = 0.
 */
import { normalised } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { arrivalRates, type Chain } from "./chain.ts";
import type { Dissection } from "./dissection.ts";
import { eliminate } from "./elimination.ts";
import type { Solution, Solver } from "./solver.ts";

/** The ε of the stationary distribution. Its reciprocal still leaves room below overflow. */
const VANISHING = 1e-200;

/** Kolmogorov's equation (I.2–4), in place: p(n + 1) = p(n) P. */
export function kolmogorovStep({ generator }: Chain, mass: Float64Array): void {
  generator.push(mass, 1, mass);
}

/**
 * The recursion for F, seen from one start: p(0) · F(n + 1) = p(0) · F(n) + p(n) · a. The last term is P(T = n + 1)
 * (II.11). The step adds it to `absorbed`, for each exit, and visits only the nodes at which a is not 0.
 */
export function arrivalStep(chain: Chain): (mass: Float64Array, absorbed: Float64Array) => void {
  const absorbing = chain.absorbed.map((a) => Int32Array.from(a.keys()).filter((node) => a[node] !== 0));
  return (mass, absorbed) =>
    absorbing.forEach((nodes, exit) => {
      const a = chain.absorbed[exit];
      let flux = 0;
      for (let k = 0; k < nodes.length; k++) flux += mass[nodes[k]] * a[nodes[k]];
      absorbed[exit] += flux;
    });
}

/** The limit h of F(n), which is the probability of ever arriving from each node: h = a + P h, or −L h = a. */
export function arrivalProbability(solver: Solver, a = arrivalRates(solver.chain)): Work<Solution> {
  return solver.solve("backward", a);
}

/** The sum τ of h − F(n) over all n, which is E[T; T < ∞] from each node: τ = h + P τ, or −L τ = h. */
export function passageTime(solver: Solver, h: Float64Array): Work<Solution> {
  return solver.solve("backward", h);
}

/** The sum v of p(n) over all n, which is the expected number of visits to each node: −v L = p(0). */
export function occupationMeasure(solver: Solver, start: Float64Array): Work<Solution> {
  return solver.solve("forward", start);
}

/** The sum of p(n) / (1 + ε)ⁿ⁺¹, in which the steps past about 1 / ε do not count: p(0) (ε I − L)⁻¹. */
export function* discountedOccupation(
  chain: Chain,
  dissection: Dissection,
  start: Float64Array,
  epsilon: number,
): Work<Float64Array> {
  return (yield* eliminate(chain, dissection, epsilon)).forward(start);
}

/**
 * The solution of π P = π (I.5) that the start leads to: ε p(0) (ε I − L)⁻¹ as ε → 0. An elimination that never
 * subtracts can take that limit literally, and so handles periodic chains, transient parts and several closed classes
 * alike. Where mass leaks away, this is the distribution of what is left.
 */
export function* stationaryDistribution(
  chain: Chain,
  dissection: Dissection,
  start: Float64Array,
): Work<Float64Array> {
  return normalised(yield* discountedOccupation(chain, dissection, start, VANISHING));
}
