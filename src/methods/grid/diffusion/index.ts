/**
 * Methods `fokker-planck` and `sde`: the Kramers–Moyal expansion cut after its second term (Leen and Moody, eq. 8),
 * in continuous time, with one step as its unit.
 */
import { isNegative, NEUTRAL } from "../../../dynamics/growth-rates.ts";
import { lacksVariance } from "../../../dynamics/heavy-noise.ts";
import type { Attraction } from "../../../dynamics/still-points.ts";
import type { Tail } from "../../../dynamics/tail-index.ts";
import { change } from "../../../estimate/convergence.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import { withoutTies } from "../../../model/lower/lattice.ts";
import { stateSize, type Step } from "../../../model/step.ts";
import { COST } from "../../../numerics/costs.ts";
import type { Work } from "../../../numerics/work.ts";
import type { Refusal } from "../../method.ts";
import { gridSolvers } from "../index.ts";
import { initialAtomsOf } from "../initial-atoms.ts";
import type { Scheme } from "../scheme.ts";
import { wallsOf } from "./active-region.ts";
import { Field, movesOf, type Spread } from "./coefficients.ts";
import { generatorBuilder } from "./generator.ts";
import { islandNeeds, misplacedAtZeros, zeroNoiseNeeds } from "./short-lengths.ts";

function schemeOf(name: string, spread: Spread): Scheme {
  return {
    name,
    clock: "continuous",
    mostVariables: 2,
    simplified: withoutTies,
    refusal: (step) => withoutVariance(name, step),
    attraction: (step, point, side, kernels) => diffusionAttraction(spread, step, point, side, kernels),
    tail: (step, scale, sides, kernels) => diffusionTail(spread, step, scale, sides, kernels),
    // A diffusion may settle where the rule itself blows up. Then the pilot tells only where it starts.
    trusted: (pilot, { kind }) =>
      kind === "equilibrium" && pilot.complete && pilot.hasOverflows
        ? { ...pilot, snapshots: pilot.snapshots.slice(0, 1), complete: false }
        : pilot,
    // A moving front is as steep as a step is short.
    sized: (sizing, _step, { kind }) => (kind === "evolve" ? { ...sizing, isStepwise: true } : sizing),
    *needs(step, { kind }, box, arrivals, kernels) {
      if (box.length > 1) return islandNeeds(step, box, arrivals, kernels);
      // What a passage solves for is smooth where the density is not.
      return [kind === "passage" ? [] : yield* zeroNoiseNeeds(spread, step, box, kernels)];
    },
    unresolved: ({ needs }, { axes }, mass) =>
      axes.length === 1 ? misplacedAtZeros(needs?.[0] ?? [], axes[0], mass) : 0,
    // It is of second order in any case, and linear weights keep its density from being negative.
    initialMass: ({ linear }) => linear,
    hasEveryMove: () => true,
    convergence: (step) => {
      const isPlane = stateSize(step) > 1;
      // A target's edge cuts the cells of each grid at other places.
      return { order: 2, isSecondOrder: isPlane, isErratic: isPlane && step.targets.length > 0 };
    },
    equilibriumWarnings: spread === "raw" ? circulationWarnings : () => [],
    initialAtoms: (step, { kind, at }, refinement, _, { kernels }) =>
      initialAtomsOf(step, kind === "evolve" ? at : [], refinement, { steps: 0, atoms: 0 }, kernels),
    builder: (request, host) => generatorBuilder(spread, request, host),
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

/** The coefficients are taken this far from a point, against its size, and ten times as far. */
const BESIDE = { relative: 1e-7, least: 1e-40 };

/**
 * At a distance x from a point without noise, ln x drifts at the rate (a x − D) / x², and the density goes as x^(κ − 1)
 * with κ = a x / D − 1. In two variables the rate is not known.
 */
function* diffusionAttraction(
  spread: Spread,
  step: Step,
  [point, ...others]: readonly number[],
  side: 1 | -1,
  kernels: Kernels,
): Work<Attraction> {
  if (others.length > 0) return { attracts: null, exponent: NaN };
  const [rough, fine] = REFINEMENTS.map((refinement, k) => {
    const x = side * (BESIDE.relative * Math.abs(point) + BESIDE.least) * (k === 0 ? 10 : 1);
    const { drift, diffusion } = new Field({ step, spread, refinement, n: 0 }, kernels).at([
      Float64Array.of(point + x),
    ]);
    const [a, D] = [drift[0][0], diffusion[0][0]];
    return { rate: (a * x - D) / x ** 2, exponent: (a * x) / D - 1 };
  });
  yield COST.diffusion.compiling;
  const error = 2 * change(rough.rate, fine.rate) + NEUTRAL;
  return { attracts: isNegative({ value: fine.rate, error }), exponent: fine.exponent };
}

/** Against the size of the weight, each ten times the last. */
const DISTANCES = [1e4, 1e5, 1e6];
/** Of the quadratures. */
const REFINEMENTS = [4, 8];
/** An index that grows by this factor from one distance to the next grows without bound. */
const UNBOUNDED = 1.5;
const LIGHT = { index: Infinity, error: 0 };

/**
 * The tail index α of a diffusion in one weight. Its density is e^ψ / D, with ψ′ = a / D. So where a x / D is steady
 * far out and D grows as |x|^g, α = g − 1 − a x / D. A diffusion cannot jump across, so the heavier side decides.
 */
export function* diffusionTail(
  spread: Spread,
  step: Step,
  scale: number,
  reachable: readonly number[],
  kernels: Kernels,
): Work<Tail> {
  const openSides = wallsOf(step)[0]
    .filter((wall) => !Number.isFinite(wall))
    .map(Math.sign)
    .filter((side) => reachable.includes(side));
  const found: Omit<Tail, "isExplosive">[] = [];
  for (const refinement of REFINEMENTS) {
    const field = new Field({ step, spread, refinement, n: 0 }, kernels);
    const sides = openSides.map((side) => indexTowards(field, side * scale));
    found.push(sides.reduce((a, b) => (b.index < a.index ? b : a), LIGHT));
    yield field.workFor(2 * DISTANCES.length);
  }
  const [rough, { index, error }] = found;
  return { index, error: error + 2 * change(rough.index, index), isExplosive: false };
}

/** Where the coefficients overflow or have no value, no mass goes. */
function indexTowards(field: Field, scale: number): Omit<Tail, "isExplosive"> {
  const places = Float64Array.from(DISTANCES, (distance) => distance * scale);
  const coefficients = field.at([places]);
  const [[drift], [diffusion]] = [coefficients.drift, coefficients.diffusion];
  const [near, far] = [1, 2].map((k) => {
    const growth = diffusion[k] === 0 ? 0 : Math.log10(diffusion[k] / diffusion[k - 1]);
    return growth - 1 - (drift[k] * places[k]) / diffusion[k];
  });
  if (Number.isNaN(near + far) || (near > 0 && far >= UNBOUNDED * near)) return LIGHT;
  return far > 0 ? { index: far, error: Math.abs(far - near) } : { index: 0, error: 0 };
}
