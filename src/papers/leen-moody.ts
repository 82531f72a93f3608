/** The experiments of Leen and Moody, "Weight Space Probability Densities in Stochastic Learning: I. Dynamics and Equilibria". */
import { lms } from "../index.ts";
import type { Laboratory } from "./laboratory.ts";

/** The paper's settings for figure 2, which are those of the example `lms-1d`. */
const FILTER = { rate: 0.005, noiseVariance: 1, correlation: 4 };
export const HISTOGRAM_VALUES = 200_000;
/** Ten times the 1/μr steps in which a filter forgets its start by a factor of e. */
const SETTLED = 500;
/** The x of P(|v| > x). At the last, the histogram still has more than ten values beyond it. */
export const TAIL_POINTS = [0.1, 0.12, 0.14, 0.16, 0.18, 0.2];

/** The paper gives none for figure 3. */
export const SIGN_RATE = 0.05;

export const beyond = (x: number) => `abs(v) > ${x}`;

/** Figure 1. */
export async function effectivePotential(laboratory: Laboratory) {
  return { rule: await laboratory.inspect("lms-1d") };
}

/** Figure 2. Each value of the histogram comes from a filter of its own, so they are independent. */
export async function lmsEquilibrium(laboratory: Laboratory) {
  const expect = TAIL_POINTS.map(beyond);
  const options = { method: "simulation", at: SETTLED, walkers: HISTOGRAM_VALUES, expect } as const;
  return {
    closedForms: lms(FILTER),
    simulated: (await laboratory.evolve("lms-1d", options)).results.simulation.snapshots[0],
    solved: (await laboratory.equilibrium("lms-1d", { method: ["exact", "fokker-planck"], expect })).results,
  };
}

/** Figure 3. The cost's optima are those of `xor-line`, on the same line: the sign rule's drift has other zeros. */
export async function signRule(laboratory: Laboratory) {
  return {
    line: await laboratory.inspect("xor-line"),
    masses: await laboratory.evolve("xor-sign", {
      method: "exact",
      set: { rate: SIGN_RATE },
      at: [0, 10, 100, 500, 5000],
    }),
  };
}
