/** The optima, with their cost and their noise: by a search in the range, or by a solve for an affine rule. */
import { axesOf, fieldOf, sideFor } from "../dynamics/drift-diffusion.ts";
import { type Zero, zerosOfDrift } from "../dynamics/fixed-points.ts";
import { largestChange, type QuadratureErrors, refined } from "../estimate/refined-means.ts";
import { weightLabels } from "../model/step.ts";
import { mesh } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { asColumns, type Box, type FrozenStep, type Point } from "../quadrature/frozen-step.ts";
import { type Means, meansOf, picksOf } from "../quadrature/products.ts";
import type { Optimum } from "../result/inspection.ts";
import { formatNumber } from "../result/text/format.ts";
import type { Warning } from "../result/types.ts";
import { orNull } from "./point.ts";
import { isAffine, isInside, type Located, sharpened, zeroFromStart } from "./zeros.ts";

/** The quadrature for the search must only show which zeros there are; that for the polish gives their digits. */
const SEARCH_TOLERANCE = 1e-4;
const POLISH_TOLERANCE = 1e-9;
/** About how many points the search needs at least, and the polish of one zero. */
const SEARCH_POINTS = 4000;
const POLISH_POINTS = 30;
/** The quadrature is tried at about this many points. */
const PROBES = 49;
/** An optimum is printed to about six digits. */
const SHOWN = 1e-5;

const CENTRE = "Features with a large offset do this: subtract their mean.";

interface Wells {
  readonly optima: Optimum[];
  /** The zeros of the drift, stable or not, at which the noise vanishes too. */
  readonly noiseFree: Zero[];
  readonly warnings: Warning[];
}

/** `known` was solved for from the start. `work` is in nanoseconds, for each of the search and the polish. */
export function* wellsOf(
  frozen: FrozenStep,
  box: Box,
  known: Located | undefined,
  work: number,
  errors: QuadratureErrors,
): Work<Wells> {
  const { step, kernels } = frozen;
  const fieldAt = fieldOf(frozen, box.length);
  const probes = mesh(axesOf(box, sideFor(PROBES, box.length, 3, PROBES)));
  const search = yield* refined(fieldAt, probes, probes[0].length, {
    tolerance: SEARCH_TOLERANCE,
    work: work / SEARCH_POINTS,
  });
  // The refinement ends one level beyond the first that is good enough.
  const effort = { refinement: Math.max(1, search.refinement / 2), work };
  const searched = known && isAffine(frozen) ? [] : zerosOfDrift(step, box, kernels, effort);
  const found = known ? [...searched, known] : searched;
  yield work;
  if (found.length === 0) return { optima: [], noiseFree: [], warnings: [] };

  const aim = { tolerance: POLISH_TOLERANCE, work: work / (POLISH_POINTS * found.length) };
  const polish = yield* refined(fieldAt, asColumns(found.map(({ at }) => at)), found.length, aim);
  const { zeros: all, doubtful } = sharpened(frozen, found, box, { refinement: polish.refinement, work });
  const zeros = all.filter((zero) => isInside(zero, box));
  const warnings = [...doubtful.slice(0, 1).map(weakValley), ...blurWarnings(frozen, zeros, box)];
  if (zeros.length === 0) return { optima: [], noiseFree: [], warnings };
  const points = asColumns(zeros.map(({ at }) => at));
  const costs =
    step.loss &&
    (yield* refined(meansOf(frozen, { factors: [step.loss], picks: [[0]] }), points, zeros.length, aim));
  errors.note("the drift at the optima", largestChange(polish));
  if (costs) errors.note("the cost at the optima", largestChange(costs));

  const squares = picksOf(box.length, 2).flatMap(([i, j], k) => (i === j ? [box.length + k] : []));
  const isNoiseFree = zeros.map((zero) => lacksNoise(zero, polish.means, squares));
  const optima = zeros.map(({ at, flat }, i) => ({
    at,
    cost: orNull(costs?.values[0][i] ?? NaN),
    noiseFree: isNoiseFree[i],
    flat,
  }));
  return {
    optima: optima.filter((_, i) => zeros[i].stable),
    noiseFree: zeros.filter((_, i) => isNoiseFree[i]),
    warnings,
  };
}

/** Whether each ⟨Hᵢ²⟩, at these places of `means`, is no more than the zero's own error explains. */
function lacksNoise({ at, neighbours }: Located, means: Means, squares: readonly number[]): boolean {
  const { values } = means.at(asColumns([at, ...neighbours]), neighbours.length + 1);
  return squares.every((k) => 2 * values[k][0] <= Math.max(...values[k].filter(Number.isFinite)));
}

function weakValley(at: Point): Warning {
  const message = `The drift nearly vanishes along a valley through (${at.map((x) => formatNumber(x, 3)).join(", ")}), and whether that leads to an optimum could not be told. ${CENTRE}`;
  return { code: "not-converged", message };
}

/** Of the weight whose error is the largest share of its size, or of its range. */
function blurWarnings({ step }: FrozenStep, zeros: readonly Located[], box: Box): Warning[] {
  const [worst] = zeros
    .filter(({ stable }) => stable)
    .flatMap(({ at, errors = [] }) =>
      errors.map((error, k) => ({
        k,
        error,
        share: error / Math.max(Math.abs(at[k]), box[k][1] - box[k][0]),
      })),
    )
    .sort((a, b) => b.share - a.share);
  if (!(worst?.share > SHOWN)) return [];
  const message = `The drift is so weak in one direction that rounding may have moved an optimum along it, by up to ${formatNumber(worst.error, 1)} in ${weightLabels(step)[worst.k]}. ${CENTRE}`;
  return [{ code: "not-converged", message }];
}

/**
 * The optimum of an affine rule, in more weights than a search can cover. Undefined unless the means are exact, and
 * within `work` nanoseconds.
 */
export function soleZero(frozen: FrozenStep, work: number): Located | undefined {
  const picks = picksOf(weightLabels(frozen.step).length, 1);
  if (!meansOf(frozen, { factors: frozen.step.H, picks })(1).isExact) return undefined;
  const zero = zeroFromStart(frozen, 1, work);
  return zero?.stable ? zero : undefined;
}

export function soleWell(frozen: FrozenStep, zero: Located, box: Box): Wells {
  if (!isInside(zero, box)) return { optima: [], noiseFree: [], warnings: [] };
  const { H, loss } = frozen.step;
  const places = [...zero.at.keys()];
  const noise = meansOf(frozen, { factors: H, picks: places.map((i) => [i, i]) })(1);
  const cost = loss && meansOf(frozen, { factors: [loss], picks: [[0]] })(1);
  const optimum = {
    at: zero.at,
    cost: cost?.isExact ? orNull(cost.at(zero.at, 1).values[0][0]) : null,
    noiseFree: lacksNoise(zero, noise, places),
    flat: false,
  };
  return {
    optima: [optimum],
    noiseFree: optimum.noiseFree ? [zero] : [],
    warnings: blurWarnings(frozen, [zero], box),
  };
}
