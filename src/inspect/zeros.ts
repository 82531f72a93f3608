/** The zeros of the drift: those that a mesh shows, each solved for again with exact slopes. */
import { fieldOf } from "../dynamics/drift-diffusion.ts";
import { polished, type Zero } from "../dynamics/fixed-points.ts";
import { type SolvedZero, type ZeroSolver, zeroSolverOf } from "../dynamics/zero-solve.ts";
import { degreeIn, hasKinks } from "../formula/measure.ts";
import { variablesOf, weightLabels } from "../model/step.ts";
import type { Box, FrozenStep, Point } from "../quadrature/frozen-step.ts";

/** The slopes of this many weights take a tenth of a second to decompose. */
const MOST_WEIGHTS = 128;
/** As a share of the box: how near a search on a mesh comes to a zero. */
const SEARCHED = 1e-6;

/** With points that are not told from it, and its errors if it was solved for. */
export type Located = Zero & Pick<SolvedZero, "neighbours"> & Partial<Pick<SolvedZero, "errors">>;

export interface Zeros {
  readonly zeros: Located[];
  /** Valleys along which the drift is too weak for a mesh, and leads to no zero that could be found. */
  readonly doubtful: Point[];
}

const weightsOf = ({ step }: FrozenStep) => variablesOf(step).slice(0, step.H.length);

export const isAffine = (frozen: FrozenStep): boolean =>
  frozen.step.H.every((H) => degreeIn(H, weightsOf(frozen)) <= 1);

const isSmooth = (frozen: FrozenStep) => !frozen.step.H.some((H) => hasKinks(H, weightsOf(frozen)));

/** Undefined where jumps may add to the slope of the drift, or one step costs more than `work`. */
function solverOf(frozen: FrozenStep, refinement: number, work: number): ZeroSolver | undefined {
  if (weightLabels(frozen.step).length > MOST_WEIGHTS) return undefined;
  const solver = zeroSolverOf(frozen, refinement);
  return solver.work <= work && (solver.isExact || isSmooth(frozen)) ? solver : undefined;
}

/** The isolated zero that Newton's method finds from the start. An affine rule has no other. */
export function zeroFromStart(frozen: FrozenStep, refinement: number, work: number): Located | undefined {
  const found = solverOf(frozen, refinement, work)?.from(
    frozen.start.slice(0, weightLabels(frozen.step).length),
  );
  return typeof found === "object" ? { ...found, flat: false } : undefined;
}

/** From those that a mesh has `found`, under the quadrature for their digits. Some may lie outside the box. */
export function sharpened(
  frozen: FrozenStep,
  found: readonly Zero[],
  box: Box,
  { refinement, work }: { refinement: number; work: number },
): Zeros {
  // One weight has no direction that is weaker than another.
  const solver = box.length > 1 && found.length > 0 && solverOf(frozen, refinement, work / found.length);
  const field = refinement > 1 && fieldOf(frozen, box.length)(refinement);
  const [zeros, doubtful]: [Located[], Point[]] = [[], []];
  for (const zero of found) {
    const solution = solver ? solver.from(zero.at) : "flat";
    if (typeof solution === "object") zeros.push({ ...solution, flat: false });
    else if (solution === "lost" && zero.flat && isSmooth(frozen)) doubtful.push(zero.at);
    else zeros.push(searched(zero.stable && field ? polished(zero, field, box) : zero, box));
  }
  return { zeros: distinct(zeros, box), doubtful };
}

function searched(zero: Zero, box: Box): Located {
  const neighbours = box.flatMap(([low, high], k) =>
    [-1, 1].map((side) => zero.at.with(k, zero.at[k] + side * SEARCHED * (high - low))),
  );
  return { ...zero, neighbours };
}

/** Each once, by ascending first weight. */
function distinct(zeros: readonly Located[], box: Box): Located[] {
  const order = (a: Located, b: Located) =>
    a.at
      .map((x, k) => x - b.at[k])
      .find((gap, k) => {
        const errors = (a.errors?.[k] ?? 0) + (b.errors?.[k] ?? 0);
        return Math.abs(gap) > errors + 10 * SEARCHED * (box[k][1] - box[k][0]);
      }) ?? 0;
  return zeros.filter((zero, i) => zeros.findIndex((other) => order(zero, other) === 0) === i).sort(order);
}

export const isInside = ({ at }: Zero, box: Box): boolean =>
  box.every(([low, high], k) => Math.abs(at[k] - (low + high) / 2) <= (0.5 + 10 * SEARCHED) * (high - low));
