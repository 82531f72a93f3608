/** A step as a function of its weights alone: the rest of the state is frozen at its start, and n at 0. */
import { div, sub } from "../formula/build.ts";
import type { Expr } from "../formula/graph.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Interval, Step } from "../model/step.ts";
import type { Cubature } from "../numerics/cubature.ts";
import { averager } from "./outcomes.ts";
import { startOf } from "./transition.ts";

/** A start that is a distribution gets the mean of a rule this fine. */
const START_REFINEMENT = 8;

export type Point = readonly number[];
export type Box = readonly Interval[];

export interface FrozenStep {
  readonly step: Step;
  readonly kernels: Kernels;
  /** The whole state, flat. A distribution counts as its mean. */
  readonly start: Point;
  /** At n = 0. */
  readonly rate: number;
  /** The sampled quadratures made so far, by their number of draws and refinement. Making one costs more than using it. */
  readonly samples: Map<string, Cubature>;
}

export function frozenAtStart(step: Step, kernels: Kernels): FrozenStep {
  const origin = startOf(step);
  const outputs = [...origin.outputs.slice(0, -1), step.rate];
  const mean = averager({ ...origin, inputs: [step.n], outputs }, START_REFINEMENT, kernels);
  const values = rowOf(mean.means([0], 1), 0);
  return { step, kernels, start: values.slice(0, -1), rate: values[values.length - 1], samples: new Map() };
}

/** H for each weight. With `wholeState`, if there is more to it, each variable's move over the rate. */
export function updateOf(step: Step, wholeState: boolean): readonly Expr[] {
  if (!wholeState || step.state.length === step.H.length) return step.H;
  return step.state.map(({ variable, next }) => div(sub(next, variable), step.rate));
}

/** A list of points as one column for each coordinate. */
export function asColumns(points: readonly Point[]): Float64Array[] {
  return points[0].map((_, axis) => Float64Array.from(points, (point) => point[axis]));
}

export function rowOf(columns: readonly Float64Array[], index: number): number[] {
  return columns.map((column) => column[index]);
}
