/**
 * Methods `fokker-planck` and `sde`: the Kramers–Moyal expansion cut after its second term (Leen and Moody, eq. 8),
 * in continuous time, with one step as its unit.
 */
import { openingOf } from "../grid/opening.ts";
import type { Scheme } from "../grid/scheme.ts";
import { gridSolvers } from "../grid/solvers.ts";
import { tailExponent } from "./tail.ts";
import type { Spread } from "./coefficients.ts";
import { generatorOf } from "./generator.ts";

function schemeOf(name: string, spread: Spread): Scheme {
  return {
    name,
    takesSteps: false,
    mostVariables: 2,
    refusal: () => undefined,
    tailExponent: tailExponent(spread),
    open: (step, { kind, at }, fineness, _, { kernels }) =>
      openingOf(step, kind === "evolve" ? at : [], fineness, { steps: 0, atoms: 0 }, kernels),
    build: (request, host) => generatorOf(spread, request, host),
  };
}

export const fokkerPlanck = gridSolvers(schemeOf("fokker-planck", "raw"));
export const sde = gridSolvers(schemeOf("sde", "covariance"));
