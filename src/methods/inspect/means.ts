/** Means over the data as functions of the weights, with the rest of the state held at its start and n at 0. */
import type { Expr } from "../../formula/graph.ts";
import { hasKinks, workOf } from "../../formula/measure.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import type { Step } from "../../model/step.ts";
import { averager } from "../data/mean.ts";
import type { Integrand, Points } from "../data/outcomes.ts";
import { inputsOf, startOf } from "../data/transition.ts";

/** A start that is a distribution gets the mean of a rule this fine. */
const START_FINENESS = 8;
/** In nanoseconds: what an exemplar costs beside its formulas, and what a point does where a rule is cut at switches. */
const EXEMPLAR_WORK = 10;
const CUTTING_WORK = 5e4;
const CUTTING_FACTOR = 4;

export type Point = readonly number[];

/** A step, with the values that stand still while the weights range. */
export interface Subject {
  readonly step: Step;
  readonly kernels: Kernels;
  /** The whole state, flat. A distribution counts as its mean. */
  readonly start: Point;
  /** At n = 0. */
  readonly rate: number;
}

export interface Means {
  /** `points` are the leading scalars of the state. There is one column for each element of each output. */
  at(points: Points, count: number): Float64Array[];
  /** Whether a finer rule would give the same. */
  readonly isExact: boolean;
  /** Of one point, in nanoseconds. */
  readonly work: number;
}

export function subjectOf(step: Step, kernels: Kernels): Subject {
  const outputs = [...startOf(step).outputs.slice(0, -1), step.rate];
  const means = averager({ ...startOf(step), inputs: [step.n], outputs }, START_FINENESS, kernels);
  const values = means.means([0], 1).map(([value]) => value);
  return { step, kernels, start: values.slice(0, -1), rate: values[values.length - 1] };
}

export function integrandOf({ step }: Subject, outputs: readonly Expr[]): Integrand {
  return { inputs: inputsOf(step), draws: step.draws, outputs, parameters: step.parameters };
}

/** The integrand's inputs, from their leading scalars. */
export function completed({ start }: Subject, points: Points): Points {
  return [...points, ...start.slice(points.length), 0];
}

export function meansOf(subject: Subject, outputs: readonly Expr[], fineness: number): Means {
  const mean = averager(integrandOf(subject, outputs), fineness, subject.kernels);
  const drawn = subject.step.draws.map(({ variable }) => variable);
  const plain = mean.size * (workOf(outputs) + drawn.length + EXEMPLAR_WORK);
  const isCut = !mean.isExact && outputs.some((output) => hasKinks(output, drawn));
  return {
    at: (points, count) => mean.means(completed(subject, points), count),
    isExact: mean.isExact,
    work: isCut ? CUTTING_WORK + CUTTING_FACTOR * plain : plain,
  };
}

/** A list of points as one column for each coordinate. */
export function asColumns(points: readonly Point[]): Float64Array[] {
  return points[0].map((_, axis) => Float64Array.from(points, (point) => point[axis]));
}

export function rowOf(columns: readonly Float64Array[], index: number): number[] {
  return columns.map((column) => column[index]);
}
