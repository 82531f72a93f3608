/**
 * Sums of weights that the mean step conserves, as with collinear features. It then vanishes all along a valley that no
 * learner travels, so attractors are sought only in the flat on which those sums keep the values of the start.
 */
import type { Interval } from "../model/step.ts";
import { addScaled, dot, indices, lengthOf, scaled, spanOf, total } from "../numerics/arrays.ts";
import { randomWords } from "../numerics/random.ts";
import type { Point } from "../quadrature/frozen-step.ts";
import { attractorsOf, FARTHEST, stepSizesAt } from "./attractors.ts";
import type { MeanStep } from "./mean-step.ts";

/** A direction is conserved if the mean step has less than this share along it, at more points than there are weights. */
const [CONSERVED, SPARE_POINTS] = [1e-12, 24];
/** More weights are not tried. */
const MOST_WEIGHTS = 64;

export interface Flat {
  readonly origin: Point;
  /** The size of a step of each weight, and an orthonormal basis in those units. */
  readonly units: Point;
  readonly basis: readonly Float64Array[];
}

/** Undefined if nothing is conserved. */
export function flatThrough(field: MeanStep, origin: Point): Flat | undefined {
  const count = origin.length;
  if (count === 1 || count > MOST_WEIGHTS) return undefined;
  const [random, units] = [randomWords(count), stepSizesAt(field, origin)];
  const axes = indices(count).map((k) => Float64Array.from(origin, (_, i) => Number(i === k)));
  const moves = indices(count + SPARE_POINTS).flatMap((j, _, { length: points }) => {
    const distance = FARTHEST ** ((j / points) ** 2);
    const { mean, variance } = field.at(
      origin.map((x, k) => x + distance * units[k] * (random() / 2 ** 31 - 1)),
    );
    const drift = mean.map((m, k) => m / units[k]);
    const length = lengthOf(drift);
    // Noise alone moves a weight on level ground.
    const level = axes.filter((_axis, k) => Math.abs(mean[k]) < CONSERVED * Math.sqrt(variance[k]));
    return length > 0 && length < Infinity
      ? [scaled(drift, 1 / length), ...level.map((axis) => axis.slice())]
      : [];
  });
  const span = moves.length > count ? spanOf(moves, CONSERVED) : axes;
  if (span.length === count) return undefined;
  // A search by signs does best along the weights' own axes, so the basis keeps those that lie in the flat.
  const shadows = axes.map((axis) =>
    combined(
      span,
      span.map((vector) => dot(axis, vector)),
    ),
  );
  return { origin, units, basis: spanOf(shadows, Math.sqrt(CONSERVED), span.length) };
}

function combined(basis: readonly Float64Array[], factors: Point): Float64Array {
  const sum = new Float64Array(basis[0].length);
  basis.forEach((vector, j) => addScaled(sum, factors[j], vector));
  return sum;
}

/** As `attractorsOf`, from the flat's origin. */
export function attractorsIn(
  { origin, units, basis }: Flat,
  field: MeanStep,
  walls: readonly Interval[],
  work: number,
): ReturnType<typeof attractorsOf> {
  const weightsAt = (coordinates: Point) =>
    Array.from(combined(basis, coordinates), (offset, k) =>
      Math.max(walls[k][0], Math.min(origin[k] + offset * units[k], walls[k][1])),
    );
  const along = (values: Float64Array, power: number) =>
    Float64Array.from(basis, (vector) => total(vector.map((x, k) => (x / units[k]) ** power * values[k])));
  const within = (rule: MeanStep): MeanStep => ({
    ...rule,
    at(coordinates) {
      const { mean, variance } = rule.at(weightsAt(coordinates));
      return { mean: along(mean, 1), variance: along(variance, 2) };
    },
    ...(rule.finer && { finer: () => rule.finer!().map(within) }),
  });
  const open = basis.map((): Interval => [-Infinity, Infinity]);
  const { own, others } = attractorsOf(
    within(field),
    basis.map(() => 0),
    open,
    work,
  );
  return { own: own && weightsAt(own), others: others.map(weightsAt) };
}
