/**
 * Methods `fokker-planck` and `sde`: the Kramers–Moyal expansion cut after its second term (Leen and Moody, eq. 8),
 * in continuous time, with one step as its unit.
 */
import { lacksVariance } from "../../../dynamics/heavy-noise.ts";
import { withoutTies } from "../../../model/lower/lattice.ts";
import { stateSize, type Step } from "../../../model/step.ts";
import type { Refusal } from "../../method.ts";
import { gridSolvers } from "../index.ts";
import { initialAtomsOf } from "../initial-atoms.ts";
import type { Scheme } from "../scheme.ts";
import { movesOf, type Spread } from "./coefficients.ts";
import { generatorOf } from "./generator.ts";
import { diffusionTail } from "./tail.ts";

function schemeOf(name: string, spread: Spread): Scheme {
  return {
    name,
    clock: "continuous",
    mostVariables: 2,
    simplified: withoutTies,
    refusal: (step) => withoutVariance(name, step),
    tail: (step, scale, kernels) => diffusionTail(spread, step, scale, kernels),
    // A diffusion may settle where the rule itself blows up. Then the pilot tells only where it starts.
    trusted: (pilot, { kind }) =>
      kind === "equilibrium" && pilot.complete && pilot.hasOverflows
        ? { ...pilot, snapshots: pilot.snapshots.slice(0, 1), complete: false }
        : pilot,
    // A moving front is as steep as a step is short.
    sized: (sizing, _step, { kind }) => (kind === "evolve" ? { ...sizing, isStepwise: true } : sizing),
    // It is of second order in any case, and linear weights keep its density from being negative.
    initialMass: ({ linear }) => linear,
    hasEveryMove: () => true,
    convergence: (step) => ({ isSecondOrder: stateSize(step) > 1 }),
    equilibriumWarnings: spread === "raw" ? circulationWarnings : () => [],
    initialAtoms: (step, { kind, at }, refinement, _, { kernels }) =>
      initialAtomsOf(step, kind === "evolve" ? at : [], refinement, { steps: 0, atoms: 0 }, kernels),
    async *chains(request, [first, end], host) {
      for (let n = first; n < end; n++) yield yield* generatorOf(spread, request, n, host);
    },
  };
}

/** Student's law has the moments below its degrees of freedom alone. */
function withoutVariance(name: string, step: Step): Refusal | undefined {
  if (!lacksVariance(step, movesOf(step))) return undefined;
  return {
    refusal: `The method ${name} does not fit: this Student noise gives a step an infinite variance, so no diffusion stands for it. Use --method exact or simulation.`,
  };
}

const circulationWarnings: Scheme["equilibriumWarnings"] = async ({ step, box }, kernels) => {
  if (box.length === 1) return [];
  const { potentialConditions } = await import("../../../dynamics/potential.ts");
  const message =
    "The potential conditions fail for the whole state, so a current circulates in the equilibrium, and no effective potential gives its density.";
  return potentialConditions(step, box, kernels).hold === false
    ? [{ code: "no-detailed-balance", message }]
    : [];
};

export const fokkerPlanck = gridSolvers(schemeOf("fokker-planck", "raw"));
export const sde = gridSolvers(schemeOf("sde", "covariance"));
