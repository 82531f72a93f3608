/** Whether `moments` goes by modes, and what that takes. It is decided from the formulas, before anything is compiled. */
import { quoted } from "../../../formula/wording.ts";
import { MOST_WEIGHTS } from "../../../model/limits.ts";
import { isScheduled, stateSize, type Step } from "../../../model/step.ts";
import { COST } from "../../../numerics/costs.ts";
import type { Question } from "../../method.ts";
import { type AnyModes, areIndependent, curvatureOf, modesOf } from "./structure.ts";

/** Up to so many state variables the whole covariance is about as quick: for `evolve`, and for `equilibrium`. */
const FEW = { evolve: 4, equilibrium: 64 };
/** Even for so few, modes are quicker over more steps of a schedule than this. */
const LONG = 1e4;
/** Without a schedule the whole covariance can leap, and is preferred to more work than this, or than its own. */
const SINGLY = 3e8;
/** A leap, or an equilibrium, takes about as much as so many steps. */
const LEAP = 100;

export interface Route {
  readonly modes: AnyModes;
  /** Whether the answer needs the covariances between modes. */
  readonly hasPairs: boolean;
  readonly work: number;
}

export function stepWorkOf({ slope: { length }, momentum }: AnyModes, hasPairs: boolean): number {
  const { step, mode, pair } = COST.modes;
  return step + (momentum > 0 ? 1.5 : 1) * (mode * length + (hasPairs ? (pair * length ** 2) / 2 : 0));
}

/** The work of the whole covariance. */
export function wholeWorkOf(step: Step, { at }: Question): number {
  const steps = isScheduled(step) ? (at.at(-1) ?? 0) : LEAP;
  return steps * (COST.covariance.call + COST.covariance.entry * stateSize(step) ** 2);
}

/** The route, or else what stands in its way, for a model that is too large for any other. */
export function routeOf(step: Step, question: Question): Route | { obstacle: string } {
  const isEvolve = question.kind === "evolve";
  const steps = isEvolve ? (question.at.at(-1) ?? 0) : LEAP;
  const areFew = stateSize(step) <= FEW[isEvolve ? "evolve" : "equilibrium"];
  const modes = !areFew || (steps > LONG && isScheduled(step)) ? modesOf(step) : undefined;
  if (!modes || (areFew && !areIndependent(modes))) return { obstacle: NO_MODES };
  // NaN for n keeps every entry that is not 0 at all steps.
  const mixing = step.expectations.find(({ value }) => !curvatureOf(step, value, NaN));
  const [size, isRotated] = [modes.slope.length, !areIndependent(modes)];
  const hasPairs = isRotated || mixing !== undefined;
  if (hasPairs && (size > MOST_WEIGHTS || !isEvolve))
    return { obstacle: mixing ? needsPairs(mixing.name) : NO_MODES };
  const rotating = isRotated ? (COST.covariance.modes + question.at.length) * size ** 3 : 0;
  const work = rotating + steps * stepWorkOf(modes, hasPairs);
  const leaps = isEvolve && !isScheduled(step) && size <= MOST_WEIGHTS;
  const leaping = wholeWorkOf(step, question) + (isRotated ? LEAP * size ** 3 : 0);
  return leaps && work > Math.max(SINGLY, leaping)
    ? { obstacle: "a leap is quicker" }
    : { modes, hasPairs, work };
}

const NO_MODES =
  "it needs weights that touch each other only through one residual, as in least squares on independent inputs of mean 0. The noise must have a variance, the update may not use n or rate, and there may be no state. Write the rule in the eigenbasis of its inputs";

const needsPairs = (name: string) =>
  `it follows each weight's variance alone, and ${quoted(name)} needs their covariances. Ask for sums of squares, such as dot(w, w)`;
