/**
 * The methods, and what each can do. The questions choose among them by these traits, and never by name. A new method
 * is an entry here, a name in `METHOD_NAMES`, and its tasks in `host/tasks.ts`.
 */
import { isAffine } from "../dynamics/form.ts";
import { degreeIn } from "../formula/measure.ts";
import type { AdjointOf } from "../methods/adjoint.ts";
import { gaussian, moments } from "../methods/covariance/index.ts";
import { descent } from "../methods/descent/index.ts";
import { fokkerPlanck, sde } from "../methods/grid/diffusion/index.ts";
import { exact, exactAdjoint } from "../methods/grid/exact/index.ts";
import type { Solvers } from "../methods/method.ts";
import { simulation } from "../methods/simulation/index.ts";
import { splitting } from "../methods/splitting/index.ts";
import { hasProcess, type Step, variablesOf } from "../model/step.ts";
import { continuousOf } from "../quadrature/nodes.ts";
import type { MethodName } from "../result/types.ts";
import { refusing, SMALL_WHITE_NOISE, STEADY_RATE, WHITE_NOISE } from "./memory.ts";

export interface Traits {
  readonly name: MethodName;
  readonly solvers: Solvers;
  /** Whose distributions it gives: the rule's own, an approximation's, which are judged against those, or none. */
  readonly distributions: "true" | "approximate" | "none";
  /**
   * - `grid`: it heeds the option `grid`, gives `maps`, and keeps little more than one core busy.
   * - `ensemble`: independent learners, which give `paths`. They have the whole budget to themselves, as walker-steps.
   * - `weighted-ensemble`: learners that are split and merged.
   * - `recursion`: one path, or its moments.
   */
  readonly basis: "grid" | "ensemble" | "weighted-ensemble" | "recursion";
  readonly runsOnGpu?: boolean;
  /** Whether its own plan judges a model of more than `MOST_WEIGHTS`. */
  readonly takesManyWeights?: boolean;
  /** How it finds the mean cost of many weights: from a sample of learners, or as an expectation up to this degree. */
  readonly cost: "sampled" | { readonly degree: number };
  /**
   * When it is the default: `preferred` wherever it should reach an error bar, else the `fallback`; the `shortcut`
   * in place of a slow one of those; and `rare` for a passage that the fallback would not see. One method has each part.
   */
  readonly asDefault?: Default;
  /** Whether a report sets it beside the defaults, to judge its approximation. */
  readonly isJudgedInReports?: boolean;
  /** Whether it answers this step with no error of sampling. A `shortcut` is taken only then. */
  readonly isExactFor?: (step: Step) => boolean;
  /** What it claims of the rule itself, for the second check to test. Methods that draw samples check their own. */
  readonly claims?: (step: Step) => "distribution" | "moments" | undefined;
  /** Loads its way to the slopes of a mean in all the rates of a schedule. */
  readonly adjoint?: () => Promise<AdjointOf>;
}

type Default = "preferred" | "shortcut" | "fallback" | "rare";

/** A covariance settles the mean of a quadratic, and any other cost would have to be sampled. */
const QUADRATIC = { degree: 2 };

export const METHODS: readonly Traits[] = [
  {
    name: "exact",
    solvers: exact,
    distributions: "true",
    basis: "grid",
    cost: { degree: Infinity },
    asDefault: "preferred",
    claims: () => "distribution",
    adjoint: exactAdjoint,
  },
  {
    name: "fokker-planck",
    solvers: refusing(fokkerPlanck, "fokker-planck", WHITE_NOISE),
    distributions: "approximate",
    basis: "grid",
    cost: { degree: Infinity },
    isJudgedInReports: true,
  },
  {
    name: "sde",
    solvers: refusing(sde, "sde", WHITE_NOISE),
    distributions: "approximate",
    basis: "grid",
    cost: { degree: Infinity },
  },
  {
    name: "simulation",
    solvers: simulation,
    distributions: "true",
    basis: "ensemble",
    runsOnGpu: true,
    cost: "sampled",
    asDefault: "fallback",
  },
  {
    name: "descent",
    solvers: descent,
    distributions: "approximate",
    basis: "recursion",
    cost: { degree: Infinity },
  },
  {
    name: "moments",
    solvers: moments,
    distributions: "none",
    basis: "recursion",
    cost: QUADRATIC,
    takesManyWeights: true,
    asDefault: "shortcut",
    // A process that is written as `state` keeps the default that gives its quantiles.
    isExactFor: (step) => (hasProcess(step) || isAffine(step)) && isPolynomialInData(step),
    claims: () => "moments",
    adjoint: async () => (await import("../methods/covariance/adjoint.ts")).adjoint,
  },
  {
    name: "gaussian",
    solvers: refusing(gaussian, "gaussian", SMALL_WHITE_NOISE),
    distributions: "approximate",
    basis: "recursion",
    cost: QUADRATIC,
    claims: (step) => (hasAdditiveNormalNoise(step) ? "distribution" : undefined),
  },
  {
    name: "splitting",
    solvers: refusing(splitting, "splitting", STEADY_RATE),
    distributions: "true",
    basis: "weighted-ensemble",
    cost: QUADRATIC,
    asDefault: "rare",
  },
];

export const traitsOf = (name: MethodName): Traits => METHODS.find((traits) => traits.name === name)!;

export const defaultMethod = (part: Default): Traits => METHODS.find(({ asDefault }) => asDefault === part)!;

/** Whether it follows learners, and so heeds `walkers`, `seed` and `backend`. */
export const drawsSamples = ({ basis }: Traits): boolean =>
  basis === "ensemble" || basis === "weighted-ensemble";

/** The mean of anything else over continuous data would be sampled. */
function isPolynomialInData(step: Step): boolean {
  const continuous = continuousOf(step.data.draws);
  return step.state.every(({ next }) => degreeIn(next, continuous) < Infinity);
}

/** Then the weights are normal at every step, and the linear-noise approximation is no approximation. */
function hasAdditiveNormalNoise(step: Step): boolean {
  const draws = [...step.startDraws, ...step.data.draws];
  const inputs = [...variablesOf(step), ...draws.map(({ variable }) => variable)];
  const isAffine = step.state.every(
    ({ start, next }) => degreeIn(start, inputs) <= 1 && degreeIn(next, inputs) <= 1,
  );
  return isAffine && draws.every(({ law }) => law.kind === "normal");
}
