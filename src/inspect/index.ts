/** What cost, drift and diffusion look like. */
import { MOST_SEARCHED } from "../dynamics/fixed-points.ts";
import { potentialConditions } from "../dynamics/potential.ts";
import { QuadratureErrors } from "../estimate/refined-means.ts";
import { missedByQuadrature } from "../estimate/step-check.ts";
import { dependsOn } from "../formula/rewrite.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { averaged, inputStateOf, unevenWeight } from "../model/process/long-run.ts";
import { isScheduled, type Step } from "../model/step.ts";
import { ALLOWANCE, raised } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import { frozenAtStart, type FrozenStep } from "../quadrature/frozen-step.ts";
import { meansOf } from "../quadrature/products.ts";
import type { Inspection, Optimum, Stability } from "../result/inspection.ts";
import type { Warning } from "../result/types.ts";
import { noiseFreePointsOf } from "./noise-free.ts";
import { pointOf } from "./point.ts";
import { rangeOf } from "./range.ts";
import { sectionsOf } from "./sections.ts";
import { eigenvalueSpreadOf, stabilityOf } from "./stability/index.ts";
import { soleWell, soleZero, wellsOf } from "./wells.ts";
import { zeroFromStart } from "./zeros.ts";

export { expansionOf } from "./point.ts";
export { frozenAtStart } from "../quadrature/frozen-step.ts";

/** `share` scales the work that it may spend, and so does a `budget` beyond the default. */
export function* inspectionOf(
  given: Step,
  kernels: Kernels,
  share: number,
  budget: number,
  hasSections = true,
): Work<Inspection & { warnings: Warning[] }> {
  const frozen = frozenAtStart(averaged(given), kernels);
  const { step, rate } = frozen;
  const [work, errors] = [share * raised(ALLOWANCE.inspect.part, budget), new QuadratureErrors()];
  const point = yield* pointOf(frozen, work, errors);
  const stability = yield* stabilityOf(given, kernels, budget);
  const isSmall = point.at.length <= MOST_SEARCHED;
  // A mesh may not see a narrow valley, which takes two weights.
  const solved = isSmall && point.at.length > 1 ? zeroFromStart(frozen, 1, work) : undefined;
  const sole = !isSmall && (stability?.mean ?? stability?.meanSquare) ? soleZero(frozen, work) : undefined;
  const single = point.at.length === 1 && stability ? zeroFromStart(frozen, 1, work) : undefined;
  const range = yield* rangeOf(frozen, solved ?? sole ?? single);
  const wells = isSmall
    ? yield* wellsOf(frozen, range, solved, work, errors)
    : sole && soleWell(frozen, sole, range);
  const conditions = isSmall ? potentialConditions(step, range, kernels, work) : null;
  const hasPotential = conditions?.hold && isMemoryless(given);
  const missed = missedByQuadrature(step, undefined, kernels);
  const optima = inputStateOf(step).length > 0 ? null : (wells?.optima ?? null);
  const noiseFreePoints = optima && (yield* noiseFreePointsOf(given, frozen, wells!.noiseFree, work));
  const minimumCost = stability && optima?.length === 1 ? leastCost(given, frozen, optima[0], work) : null;
  const eigenvalueSpread = stability && (yield* eigenvalueSpreadOf(given, kernels, budget));
  return {
    rate,
    point,
    range: range.map(([low, high]) => [low, high]),
    optima,
    noiseFreePoints,
    ...(minimumCost !== null && { minimumCost }),
    ...(eigenvalueSpread ? { eigenvalueSpread } : {}),
    potentialConditions: conditions,
    stability,
    ...(hasSections
      ? yield* sectionsOf(frozen, range, hasPotential ? wells?.noiseFree : undefined, 2 * work, errors)
      : { sections: [] }),
    warnings: [
      ...errors.warnings,
      ...(missed ? [missed] : []),
      ...(wells?.warnings ?? []),
      ...untold(stability),
      ...heldWarnings(step),
      ...replacementWarnings(given, step),
    ],
  };
}

/** A short batch gives its rows more weight in the drift than in the cost, which is then least elsewhere than at the `optimum`. */
function leastCost(given: Step, frozen: FrozenStep, optimum: Optimum, work: number): number | null {
  if (!unevenWeight(given)) return optimum.cost;
  const even = frozenAtStart(averaged(given, { weighsRows: true }), frozen.kernels);
  const zero = zeroFromStart(even, 1, work);
  const { loss } = frozen.step;
  if (!zero || !loss || optimum.cost === null) return null;
  const costs = meansOf(frozen, { factors: [loss], picks: [[0]] })(1);
  const [there, least] = [optimum.at, zero.at].map((at) => costs.at(at, 1).values[0][0]);
  // Both have nearly the same error, where the mean is sampled.
  return optimum.cost - Math.max(0, there - least);
}

function untold(stability: Stability | null): Warning[] {
  // Where the mean square has only a bound, the moments do not close, and the mean's limit may be out of reach.
  if (!stability || stability.isUpperBound || (stability.mean !== null && stability.meanSquare !== null))
    return [];
  const message =
    "A stable rate could not be told: the inputs lack a moment, or rounding hides their weakest direction, or the work ran out. Centre features that have a large offset, or raise --budget.";
  return [{ code: "not-converged", message }];
}

/** Eq. 11 is about a rule that depends on the weights alone. */
function isMemoryless(step: Step): boolean {
  return step.state.every(({ role }) => role === "weight") && !isScheduled(step);
}

/** `mean` is the step in its long-run law. Where state remembers the rows, it has those of a true shuffle. */
function replacementWarnings({ data: { epochs, batch } }: Step, mean: Step): Warning[] {
  if (!epochs || batch === 1 || !dependsOn(mean.H, [epochs.row])) return [];
  const message =
    "The diffusion and the higher moments are those of a batch that is drawn with replacement. A shuffled batch has less noise. The cost, the drift, the optima and the stable rates are its own.";
  return [{ code: "with-replacement", message }];
}

function heldWarnings({ state, H, n }: Step): Warning[] {
  const held = [...state.flatMap(({ role, variable }) => (role === "state" ? [variable] : [])), n];
  if (!dependsOn(H, held)) return [];
  const message =
    "The update also depends on the model's state or on n. They are held at their start, so this describes the first step only.";
  return [{ code: "first-step-only", message }];
}
