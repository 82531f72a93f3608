/** A grid ends somewhere, so all its moments are finite. This puts back the ones that the tail makes infinite. */
import { cellOf, type Space } from "../../../chain/space.ts";
import { contracts } from "../../../dynamics/growth-rates.ts";
import { tailIndicesAfter } from "../../../dynamics/heavy-noise.ts";
import { type Landings, landingsOf, RARITY } from "../../../dynamics/landings.ts";
import type { Measure } from "../../../dynamics/step-size.ts";
import type { Tail } from "../../../dynamics/tail-index.ts";
import { type Distribution, valuesAt } from "../../../estimate/state.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import { stateSize, type Step } from "../../../model/step.ts";
import { indices, largestMagnitude, total } from "../../../numerics/arrays.ts";
import { once, resultOf } from "../../../numerics/work.ts";
import type { Point } from "../../../quadrature/frozen-step.ts";
import type { Problem } from "../problem.ts";
import type { FarGrowth } from "./existence.ts";

/** Whether the moment of this order is finite, along this axis. Null if that is too close to tell. */
export type IsFinite = (order: number, axis: number) => boolean | null;

/** A variable that is this far out shows which others it drives. */
const FAR = 1e30;
/** By then Student noise has reached every variable that it will. */
const SPREAD_STEPS = 16;

/**
 * For one variable the tail index tells, or else the growth rate of that order. For several, each has the rate of those
 * that drive it; a close call is left to the grid, whose answer then keeps changing with the range.
 */
export function finiteMoments(
  { step, walked: { whole, columns }, scheme, host }: Problem<"equilibrium">,
  far: FarGrowth,
  start: Point,
): IsFinite {
  const hasRates = far.returns === true && scheme.clock === "steps";
  const drivers = once(() => driversOf(landingsOf(step, 0, RARITY.usual, host.kernels), start));
  const verdicts = new Map<string, boolean | null>();
  const byRate = (order: number, followed?: readonly boolean[]) => {
    const key = `${order} ${followed?.includes(false) ? followed.join() : ""}`;
    const site = {
      followed: followed && indices(stateSize(whole)).map((k) => followed[columns.indexOf(k)] ?? true),
    };
    if (!verdicts.has(key)) verdicts.set(key, resultOf(contracts(whole, site, order, host.kernels)));
    return verdicts.get(key) ?? null;
  };
  return (order, axis) => {
    const mayInherit = scheme.clock === "steps" && order < Infinity;
    if (mayInherit && order >= tailIndicesAfter(step, SPREAD_STEPS)[axis]) return false;
    if (stateSize(whole) === 1) {
      // The index of a batch comes from a sample of its combinations, which may lack a rare exemplar.
      if (hasRates && order === 2 && step.data.batch > 1 && byRate(2) === false) return false;
      if (!(far.index > 0 && far.index < Infinity) || order < far.index - far.error) return true;
      if (order >= far.index + far.error) return false;
      return hasRates && order > 0 && order < Infinity ? byRate(order) : order <= 0 || null;
    }
    if (!hasRates || !(order > 0 && order < Infinity)) return true;
    return byRate(2) === true && order <= 2 ? true : byRate(order, drivers()[axis]) !== false;
  };
}

/** For each variable, those whose far values carry over to it, in one step or several. */
function driversOf(landings: Landings, start: Point): boolean[][] {
  const reaches = start.map((_, from) =>
    landings(start.with(from, FAR)).map(
      (landed, to) => to === from || largestMagnitude(landed) > Math.sqrt(FAR),
    ),
  );
  for (const via of start.keys())
    for (const row of reaches) if (row[via]) reaches[via].forEach((does, to) => (row[to] ||= does));
  return start.map((_, to) => reaches.map((row) => row[to]));
}

/** For a distribution whose variables have about these `scales`. */
export function withHeavyTails(
  distribution: Distribution,
  isFinite: IsFinite,
  step: Step,
  scales: Point,
  kernels: Kernels,
): Distribution {
  const moment = (verdict: boolean | null, value: number, infinite: number) =>
    verdict ? value : verdict === null ? NaN : infinite;
  return {
    ...distribution,
    moments(axis) {
      const { mean, variance } = distribution.moments(axis);
      return {
        mean: moment(isFinite(1, axis), mean, NaN),
        variance: moment(isFinite(2, axis), variance, Infinity),
      };
    },
    expectation(index) {
      /** What a formula gains far out along one axis, where it grows as some power. */
      const beyond = (axis: number, side: number) => {
        const columns = scales.map((scale, a) =>
          (a === axis ? Float64Array.of(1e4 * side, 1e8 * side) : Float64Array.of(1, 1)).map(
            (x) => x * scale,
          ),
        );
        const [near, far] = valuesAt(step, step.expectations[index].value, columns, 0, kernels);
        const power =
          Math.abs(far) === Infinity ? Infinity : Math.round(250 * Math.log10(Math.abs(far / near))) / 1000;
        return moment(isFinite(power || 0, axis), 0, Math.sign(far) * Infinity);
      };
      const gained = total(scales.flatMap((_, axis) => [beyond(axis, -1), beyond(axis, 1)]));
      return gained === 0 ? distribution.expectation(index) : { value: gained, error: 0, size: Infinity };
    },
  };
}

/**
 * The mass that a grid may have in the wrong place, under a tail without a mean. Such a tail takes its scale from the
 * steps in the middle, which the cells there must resolve, and a good part of it lies past any range.
 */
export function unseenMass(
  onGrid: Distribution,
  { axes: [{ nodes }] }: Space,
  { index }: Tail,
  measure: Measure,
): number {
  if (!(index > 0 && index < 1)) return 0;
  const median = onGrid.quantile(0, 0.5);
  const [size] = measure([[median]]).sizes[0];
  const cell = cellOf(nodes, median);
  if (nodes[cell + 1] - nodes[cell] > size) return 1;
  const reach = Math.min(median - nodes[0], nodes[nodes.length - 1] - median);
  return Math.min((size / reach) ** index, 1);
}

/** The state after n steps, without the moments that Student noise has taken from it. */
export function withHeavyNoise(distribution: Distribution, step: Step, n: number): Distribution {
  const indices = tailIndicesAfter(step, n);
  return {
    ...distribution,
    moments(axis) {
      const { mean, variance } = distribution.moments(axis);
      return { mean: indices[axis] > 1 ? mean : NaN, variance: indices[axis] > 2 ? variance : Infinity };
    },
  };
}
