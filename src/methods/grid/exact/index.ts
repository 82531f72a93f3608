/** Method `exact`: the Kolmogorov equation and its backward recursion, with no expansion in the rate. */
import { STENCIL } from "../../../chain/interpolation.ts";
import { attractionOf } from "../../../dynamics/still-points.ts";
import { tailOf } from "../../../dynamics/tail-index.ts";
import type { Convergence } from "../../../estimate/convergence.ts";
import { FEWEST_BLURRING, samplesAt } from "../../../estimate/lumps.ts";
import { evaluate } from "../../../formula/evaluate.ts";
import { isOn, latticesOf, latticeThrough } from "../../../model/lattice.ts";
import { firstRate, parameterBindings, stateSize, type Step } from "../../../model/step.ts";
import { finiteCombinations, isContinuous } from "../../../numerics/cubature.ts";
import { isSmoothStep } from "../../../quadrature/switches.ts";
import { isExact, isProduct, isUnbounded, lawsOf } from "../../../quadrature/nodes.ts";
import { MOST_GRID_VARIABLES, type Question, type Refusal } from "../../method.ts";
import { gridSolvers } from "../index.ts";
import { branchesOf, initialAtomsOf } from "../initial-atoms.ts";
import { isOrdinary } from "../passage/index.ts";
import type { Scheme } from "../scheme.ts";
import { isNormalMixture } from "./normal-step.ts";
import { pooled } from "./pooled.ts";
import { withProcesses } from "./process/index.ts";
import { layered } from "./process/layered.ts";
import { cutsLandings, interpolatingBuilder } from "./rows.ts";

/** The most atoms that are followed: a picture needs more of them than a passage time, and one axis resolves them itself. */
const ATOMS = { pictured: 2 ** 20, usual: 2 ** 15 };
const MOST_INITIAL_STEPS = 20_000;

/** What is left of the interpolation's order where the solution has a kink. */
const KINKED_ORDER = 2;
/** The least error, against the goal: over jumps, and over kinks on grids that differ as little as those of a plane. */
const LEAST_SHARE = { rough: 1 / 3, kinked: 1 / 5 };

/** On one axis interpolation is quick enough, down to this tolerance. */
const TIGHT = 1e-6;

/** A density that is this far from a smooth one, in mass, on a grid of this refinement, is no density. */
const SINGULAR = { roughness: 0.25, refinement: 4 };
const NO_DENSITY = {
  code: "singular-density",
  message: "The equilibrium shows no density at any resolution. Go by its distribution function.",
};

const scheme: Scheme = {
  name: "exact",
  clock: "steps",
  mostVariables: MOST_GRID_VARIABLES,
  refusal: clipOffLattice,
  simplified: pooled,
  trusted: (pilot) => pilot,
  sized: (sizing, step, question) => ({
    ...sizing,
    lattices: latticesOf(step),
    resolvesBumps: cutsLandings(step),
    isStepwise:
      sizing.isStepwise && !(sizing.aboutTargets && blursTargets(step) && isOrdinary(step, question)),
  }),
  initialAtoms(step, { kind, at }, refinement, onLattice, { kernels }, branching) {
    const branches = branchesOf(step, branching);
    const isShown = (n: number) => kind === "evolve" && branches ** n <= ATOMS.pictured;
    const atoms = Math.max(ATOMS.usual, ...at.filter(isShown).map((n) => branches ** n));
    const horizon = Math.min(kind === "evolve" ? (at.at(-1) ?? 0) : Infinity, MOST_INITIAL_STEPS);
    const limits = { atoms, steps: onLattice || kind === "equilibrium" ? 0 : horizon };
    return initialAtomsOf(step, kind === "evolve" ? at : [], refinement, limits, kernels, branching);
  },
  initialMass: ({ mass }) => mass,
  builder: interpolatingBuilder,
  takesSubsets: true,
  hasEveryMove: ({ data: { draws } }, refinement) =>
    !isUnbounded(lawsOf(draws)) && isProduct(lawsOf(draws), refinement),
  convergence,
  samples: samplesAt,
  attraction: attractionOf,
  tail: tailOf,
  equilibriumWarnings: ({ refinement, roughness }) =>
    refinement >= SINGULAR.refinement && roughness() > SINGULAR.roughness ? [NO_DENSITY] : [],
};

const ordinary = gridSolvers(scheme, async function* (problem, domain, mesh) {
  const { step, question } = problem;
  // Even cells suit one rule for all steps, and a start that is a node.
  const suits = !step.scheduled && step.startDraws.length === 0 && !question.maps && !question.grid;
  const pays = mesh.length > 1 || question.tolerance < TIGHT;
  if (!suits || !pays || !isNormalMixture(step)) return undefined;
  const { densityShortcut } = await import("./density/index.ts");
  return yield* densityShortcut(problem, domain, mesh);
});

export const exact = withProcesses(ordinary, (process) => gridSolvers(layered(scheme, process)));

export const exactAdjoint = async () => (await import("../adjoint.ts")).adjointOn(scheme);

/** Whether the data is varied enough for a few steps to blur a target's edge, so that the time to go is smooth further from it. */
function blursTargets({ data: { draws } }: Step): boolean {
  const laws = lawsOf(draws);
  return laws.some(isContinuous) || finiteCombinations(laws) >= FEWEST_BLURRING;
}

function convergence(step: Step, { kind }: Question): Partial<Convergence> {
  const laws = lawsOf(step.data.draws);
  // A step carries a target's edge to wherever the data's density jumps, and so to a place for each of finite exemplars.
  // A batch's rule, too, is less accurate at an edge than in its moments.
  const carriesEdge =
    kind === "passage" &&
    (step.data.batch > 1 || laws.some((law) => law.kind !== "normal" && law.kind !== "student"));
  const isRough = kind === "passage" && isExact(laws, 1);
  // Without continuous data to smooth it, a distribution may have no density.
  const isSmooth = !carriesEdge && laws.some(isContinuous) && isSmoothStep(step);
  return {
    order: isSmooth ? STENCIL : KINKED_ORDER,
    isRough,
    leastShare: isRough ? LEAST_SHARE.rough : carriesEdge && stateSize(step) > 1 ? LEAST_SHARE.kinked : 0,
  };
}

function clipOffLattice(step: Step): Refusal | undefined {
  if (!step.signRule || step.scheduled || step.startDraws.length > 0) return undefined;
  for (const { start, range, clipped, labels } of step.state) {
    if (!clipped || !range) continue;
    const [starts] = evaluate([start], parameterBindings(step));
    const off = labels.findIndex((_, i) =>
      range[i].some((end) => !isOn(latticeThrough(starts[i], firstRate(step)), end)),
    );
    if (off < 0) continue;
    return {
      refusal: `The method exact does not fit: under the sign rule ${labels[off]} moves on the lattice start + k · rate, and the range that clips it ends off that lattice. Move its ends onto it, or use --method simulation.`,
    };
  }
  return undefined;
}
