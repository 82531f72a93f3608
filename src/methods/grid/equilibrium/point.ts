/** Where no exemplar moves the weights, all mass may gather in a delta (Leen and Moody, eq. 5). */
import type { Axis, Space } from "../../../chain/space.ts";
import type { Measure } from "../../../dynamics/step-size.ts";
import { atomsOf } from "../../../estimate/atoms.ts";
import type { Distribution } from "../../../estimate/state.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Step } from "../../../model/step.ts";
import type { Mesh } from "../mesh/mesh.ts";

type Moments = { mean: number; variance: number }[];

/** A step this small, against those round about, is what rounded constants leave of none. */
const NONE = 1e-5;
/** Against its cells, the distance from a node of mass that is all on it. */
const ON_NODE = 1e-5;
/** A spread against the core, and the gap between the outer deciles against the way from the start. */
const NARROW = { spread: 1e-4, deciles: 1e-2 };

/** The distribution as a point, if it is one. Unless it `isSole`, its tails may be other equilibria. */
export function asPoint(
  step: Step,
  onGrid: Distribution,
  { mesh, space, measure, isSole }: { mesh: Mesh; space: Space; measure: Measure; isSole: boolean },
  kernels: Kernels,
): Distribution | undefined {
  const moments =
    byMoments(onGrid, mesh, measure) ?? (isSole ? byQuantiles(onGrid, mesh, measure) : undefined);
  if (!moments) return undefined;
  const cloud = { columns: moments.map(({ mean }) => Float64Array.of(mean)), weights: Float64Array.of(1) };
  return {
    ...atomsOf(step, cloud, 0, kernels),
    isExact: false,
    moments: (axis) => moments[axis],
    blur: (axis) =>
      4 *
      Math.max(Math.sqrt(Math.abs(moments[axis].variance)), cellAround(space.axes[axis], moments[axis].mean)),
  };
}

/** Mass that has gathered on one inner node, as at the edge of a dead zone, may belong anywhere in its cells. */
function cellAround({ kind, nodes }: Axis, x: number): number {
  const node = nodes.findIndex((at, k) => Math.abs(at - x) < ON_NODE * (nodes[k + 1] - nodes[k - 1]));
  return kind === "grid" && node > 1 && node < nodes.length - 2 ? (nodes[node + 1] - nodes[node - 1]) / 2 : 0;
}

/** No grid resolves a delta, but interpolation keeps its moments, and they say where it is and how narrow. */
function byMoments(onGrid: Distribution, mesh: Mesh, measure: Measure): Moments | undefined {
  const moments = mesh.map((_, axis) => onGrid.moments(axis));
  const isNarrow = mesh.every(
    ({ core }, axis) => Math.sqrt(Math.abs(moments[axis].variance)) <= NARROW.spread * (core[1] - core[0]),
  );
  if (!isNarrow) return undefined;
  const ends = [0, 1].map((side) => mesh.map(({ core }) => core[side]));
  const { sizes } = measure([moments.map(({ mean }) => mean), mesh.map(({ anchor }) => anchor), ...ends]);
  // A core that runaways have stretched makes any distribution look narrow, and any step small.
  const isStill = ([here, first, low, high]: Float64Array) =>
    here <= NONE * Math.max(low, high) && (here <= NARROW.deciles * first || first === 0);
  return sizes.every(isStill) ? moments : undefined;
}

/**
 * Under a heavy tail the grid's own blur is thrown far out, and spoils the moments. Near a point without noise a step is
 * in proportion to the distance, so the steps on both sides of the outer deciles locate it.
 */
function byQuantiles(onGrid: Distribution, mesh: Mesh, measure: Measure): Moments | undefined {
  if (mesh.length > 1) return undefined;
  const [low, high] = [0.1, 0.9].map((p) => onGrid.quantile(0, p));
  const gap = high - low;
  if (!(gap > 0 && gap <= NARROW.deciles * Math.abs(low - mesh[0].anchor))) return undefined;
  const [below, above] = measure([[low - gap], [high + gap]]).sizes[0];
  const mean = low - gap + (3 * gap * below) / (below + above);
  const [here] = measure([[mean]]).sizes[0];
  return here <= NONE * Math.min(below, above) ? [{ mean, variance: (NONE * gap) ** 2 }] : undefined;
}
