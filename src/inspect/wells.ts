/** The optima in the range, polished, with their cost and their noise. */
import { axesOf, coefficientsAt, fieldOf, sideFor } from "../dynamics/drift-diffusion.ts";
import { polished, type Zero, zerosOfDrift } from "../dynamics/fixed-points.ts";
import { NOISE_FREE } from "../dynamics/noise-free-points.ts";
import { largestChange, refined } from "../estimate/refined-means.ts";
import { mesh, total } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { asColumns, type Box, type FrozenStep } from "../quadrature/frozen-step.ts";
import { type Means, meansOf } from "../quadrature/products.ts";
import type { Optimum } from "../result/inspection.ts";
import { orNull } from "./point.ts";
import type { QuadratureErrors } from "./quadrature-errors.ts";

/** The quadrature for the search must only show which zeros there are; that for the polish gives their digits. */
const SEARCH_TOLERANCE = 1e-4;
const POLISH_TOLERANCE = 1e-9;
/** About how many points the search needs at least, and the polish of one zero. */
const SEARCH_POINTS = 4000;
const POLISH_POINTS = 30;
/** The quadrature is tried, and the largest diffusion sought, at about this many points. */
const PROBES = 49;

interface Wells {
  readonly optima: Optimum[];
  /** The zeros of the drift, stable or not, at which the noise vanishes too. */
  readonly noiseFree: Zero[];
}

/** `work` is in nanoseconds, for each of the search and the polish. */
export function* wellsOf(frozen: FrozenStep, box: Box, work: number, errors: QuadratureErrors): Work<Wells> {
  const { step, kernels } = frozen;
  const fieldAt = fieldOf(frozen, box.length);
  const probes = mesh(axesOf(box, sideFor(PROBES, box.length, 3, PROBES)));
  const search = yield* refined(fieldAt, probes, probes[0].length, {
    tolerance: SEARCH_TOLERANCE,
    work: work / SEARCH_POINTS,
  });
  // The refinement ends one level beyond the first that is good enough.
  const found = zerosOfDrift(step, box, kernels, { refinement: Math.max(1, search.refinement / 2), work });
  yield work;
  if (found.length === 0) return { optima: [], noiseFree: [] };

  const aim = { tolerance: POLISH_TOLERANCE, work: work / (POLISH_POINTS * found.length) };
  const polish = yield* refined(fieldAt, asColumns(found.map(({ at }) => at)), found.length, aim);
  const zeros = found.map((zero) =>
    zero.stable && polish.refinement > 1 ? polished(zero, polish.means, box) : zero,
  );
  const points = asColumns(zeros.map(({ at }) => at));
  const costs =
    step.loss &&
    (yield* refined(meansOf(frozen, { factors: [step.loss], picks: [[0]] }), points, zeros.length, aim));
  errors.note("the drift at the optima", largestChange(polish));
  if (costs) errors.note("the cost at the optima", largestChange(costs));

  const largest = Math.max(...noiseAt(search.means, probes).filter(Number.isFinite));
  const isNoiseFree = noiseAt(polish.means, points).map((noise) => noise <= NOISE_FREE * largest);
  const optima = zeros.map(({ at, flat }, i) => ({
    at,
    cost: orNull(costs?.values[0][i] ?? NaN),
    noiseFree: isNoiseFree[i],
    flat,
  }));
  return {
    optima: optima.filter((_, i) => zeros[i].stable),
    noiseFree: zeros.filter((_, i) => isNoiseFree[i]),
  };
}

/** The trace of the diffusion. */
function noiseAt(field: Means, points: readonly Float64Array[]): number[] {
  const { diffusion } = coefficientsAt(field, points);
  return Array.from(points[0], (_, k) => total(diffusion.map((row, i) => row[i][k])));
}
