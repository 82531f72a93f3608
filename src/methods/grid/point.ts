/** Where no exemplar moves the weights, all mass may gather in a delta (Leen and Moody, eq. 5). */
import type { Kernels } from "../../kernel/kernels.ts";
import type { Step } from "../../model/step.ts";
import { atomsOf } from "./atoms.ts";
import type { Distribution } from "./distribution.ts";
import type { Layout } from "./layout.ts";
import { stepSizes } from "./step-size.ts";

/** A step this small, against those across the core, is what rounded constants leave of none. */
const NONE = 1e-5;
const NARROW = 1e-4;

/**
 * The distribution as a point, if it is one. No grid resolves a delta, but interpolation keeps its moments, and
 * they say where it is and how narrow.
 */
export function asPoint(
  step: Step,
  onGrid: Distribution,
  layout: Layout,
  kernels: Kernels,
): Distribution | undefined {
  const moments = layout.map((_, axis) => onGrid.moments(axis));
  const deviations = moments.map(({ variance }) => Math.sqrt(Math.abs(variance)));
  if (!layout.every(({ core }, axis) => deviations[axis] <= NARROW * (core[1] - core[0]))) return undefined;
  const point = moments.map(({ mean }) => mean);
  const { sizes } = stepSizes(
    step,
    0,
    kernels,
  )([point, ...[0, 1].map((side) => layout.map(({ core }) => core[side]))]);
  if (!sizes.every(([here, low, high]) => here <= NONE * Math.max(low, high))) return undefined;
  const cloud = { columns: point.map((x) => Float64Array.of(x)), weights: Float64Array.of(1) };
  return {
    ...atomsOf(step, cloud, 0, kernels),
    isExact: false,
    moments: (axis) => moments[axis],
    blur: (axis) => 4 * deviations[axis],
  };
}
