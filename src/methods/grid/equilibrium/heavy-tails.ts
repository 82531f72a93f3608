/** A grid ends somewhere, so all its moments are finite. This puts back the ones that the tail makes infinite. */
import { cellOf, type Space } from "../../../chain/space.ts";
import { tailIndicesAfter } from "../../../dynamics/heavy-noise.ts";
import type { Measure } from "../../../dynamics/step-size.ts";
import type { Tail } from "../../../dynamics/tail-index.ts";
import { type Distribution, valuesAt } from "../../../estimate/state.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Step } from "../../../model/step.ts";

/** For a distribution of one weight, of about this `scale`. */
export function withHeavyTails(
  distribution: Distribution,
  tail: Tail,
  step: Step,
  scale: number,
  kernels: Kernels,
): Distribution {
  if (!(tail.index > 0 && tail.index < Infinity)) return distribution;
  /** A moment that grows as this power: itself, `infinite`, or NaN if the index is too near to tell. */
  const moment = (power: number, value: number, infinite: number) =>
    power < tail.index - tail.error ? value : power >= tail.index + tail.error ? infinite : NaN;
  return {
    ...distribution,
    moments(axis) {
      const { mean, variance } = distribution.moments(axis);
      return { mean: moment(1, mean, NaN), variance: moment(2, variance, Infinity) };
    },
    expectation(index) {
      const mean = distribution.expectation(index);
      const far = Float64Array.of(-1e8, -1e4, 1e4, 1e8).map((distance) => distance * scale);
      const [lowest, low, high, highest] = valuesAt(step, step.expectations[index].value, [far], 0, kernels);
      const side = (near: number, further: number) => {
        const power =
          Math.abs(further) === Infinity
            ? Infinity
            : Math.round(250 * Math.log10(Math.abs(further / near))) / 1000;
        return moment(power || 0, 0, Math.sign(further) * Infinity);
      };
      const beyond = side(low, lowest) + side(high, highest);
      return beyond === 0 ? mean : { value: beyond, error: 0, size: Infinity };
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
