/** The distribution over the data of some formulas, at many points, as weighted outcomes, and their means. */
import { type Expr, totalSize, type Variable } from "../formula/graph.ts";
import { degreeIn } from "../formula/measure.ts";
import { dependsOn } from "../formula/rewrite.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Draw, Parameter } from "../model/step.ts";
import { columnsOf, withRoom } from "../numerics/arrays.ts";
import type { Cubature } from "../numerics/cubature.ts";
import { Cutter, switchesOf } from "./cutter.ts";
import {
  continuousOf,
  isExact,
  isProduct,
  lawsOf,
  orderAt,
  polynomialRule,
  quadratureAt,
  quadratureSize,
  samplesInTurn,
} from "./nodes.ts";

export interface Integrand {
  /** What a point gives values for. */
  readonly inputs: readonly Variable[];
  readonly draws: readonly Draw[];
  readonly outputs: readonly Expr[];
  readonly parameters: readonly Parameter[];
  /** Further scalars at whose zeros the integrand is not smooth. */
  readonly cuts?: readonly Expr[];
  /** For the nodes of a grid: each point's place in the order in which they take turns at a sampled quadrature. */
  readonly turnOf?: (point: number) => number;
}

/** One point's outcomes are entries `begin` to `end − 1`. The arrays are reused for the next point. */
export interface Outcomes {
  readonly weights: Float64Array;
  /** One column for each element of each output. */
  readonly values: readonly Float64Array[];
  readonly begin: number;
  readonly end: number;
}

/** One column for each element of each input. A number holds for all points. */
export type Points = readonly (Float64Array | number)[];

export type OverData = (
  points: Points,
  count: number,
  visit: (point: number, outcomes: Outcomes) => void,
) => void;

/** Outcomes for one call of the kernel: enough to hide its cost, few enough to stay in cache. */
const BATCH = 2048;
/** About how many numbers the outputs take at each point. */
const POINT_WIDTH = 64;

/** It takes the inputs, and then the draws. */
export function evaluatorOf({ inputs, draws, outputs, parameters }: Integrand, kernels: Kernels) {
  return kernels.evaluator({
    inputs: [...inputs, ...draws.map((draw) => draw.variable)],
    outputs,
    parameters,
  });
}

/** `fixed` takes the place of the rule of this refinement. */
export function overData(
  integrand: Integrand,
  refinement: number,
  kernels: Kernels,
  fixed?: Cubature,
): OverData {
  const laws = lawsOf(integrand.draws);
  const evaluate = evaluatorOf(integrand, kernels);
  const width = totalSize(integrand.outputs);
  /** For a rule that changes from point to point. */
  const oneByOne = (ruleFor: (point: number[], index: number) => Cubature): OverData => {
    let values = columnsOf(width, 0);
    return (points, count, visit) => {
      for (let index = 0; index < count; index++) {
        const point = points.map((column) => (typeof column === "number" ? column : column[index]));
        const { size, weights, columns } = ruleFor(point, index);
        values = values.map((column) => withRoom(column, size));
        evaluate([...point, ...columns], size, values);
        visit(index, { weights, values, begin: 0, end: size });
      }
    };
  };
  const { turnOf } = integrand;
  if (turnOf && !isProduct(laws, refinement)) {
    const samples = samplesInTurn(laws, refinement);
    return oneByOne((_, index) => samples[turnOf(index) % samples.length]);
  }

  const rule = fixed ?? quadratureAt(laws, refinement);
  const cutter = fixed ? undefined : cutterOf(integrand, refinement, kernels);
  if (cutter) return oneByOne((point) => cutter.quadratureAt(point) ?? rule);

  const together = Math.max(1, Math.floor(BATCH / rule.size));
  const [weights, ...data] = [rule.weights, ...rule.columns].map((column) => repeated(column, together));
  const values = columnsOf(width, together * rule.size);
  const spread: Float64Array[] = [];
  return (points, count, visit) => {
    for (let first = 0; first < count; first += together) {
      const some = Math.min(together, count - first);
      const columns = points.map((column, k) => {
        if (typeof column === "number") return column;
        if (some === 1) return column[first];
        const target = (spread[k] ??= new Float64Array(weights.length));
        for (let i = 0, at = 0; i < some; i++)
          for (let j = 0; j < rule.size; j++) target[at++] = column[first + i];
        return target;
      });
      evaluate([...columns, ...data], some * rule.size, values);
      for (let i = 0; i < some; i++) {
        visit(first + i, { weights, values, begin: i * rule.size, end: (i + 1) * rule.size });
      }
    }
  };
}

/** Undefined if the integrand has no switch to cut at, or if the rule of this refinement is a sample. */
export function cutterOf(integrand: Integrand, refinement: number, kernels: Kernels): Cutter | undefined {
  const { draws, outputs } = integrand;
  const [laws, continuous] = [lawsOf(draws), continuousOf(draws)];
  const cuts = integrand.cuts?.filter((cut) => dependsOn([cut], continuous)) ?? [];
  const margins = [...switchesOf(outputs, continuous).margins, ...cuts];
  if (margins.length === 0 || !isProduct(laws, refinement)) return undefined;
  const evaluate = evaluatorOf({ ...integrand, outputs: margins }, kernels);
  return new Cutter(laws, orderAt(laws, refinement), evaluate, margins.length);
}

function repeated(column: Float64Array, times: number): Float64Array {
  if (times === 1) return column;
  const result = new Float64Array(column.length * times);
  for (let i = 0; i < times; i++) result.set(column, i * column.length);
  return result;
}

interface Averager {
  /** One column for each element of each output. */
  readonly means: (points: Points, count: number) => Float64Array[];
  /** Whether a finer quadrature would give the same. */
  readonly isExact: boolean;
  /** About how many exemplars each point takes. */
  readonly size: number;
}

/** Where the outputs are polynomials in the data, and a small rule is exact for them, `refinement` does not matter. */
export function averager(integrand: Integrand, refinement: number, kernels: Kernels): Averager {
  const laws = lawsOf(integrand.draws);
  const continuous = continuousOf(integrand.draws);
  const degree = Math.max(...integrand.outputs.map((output) => degreeIn(output, continuous)));
  const rule = polynomialRule(laws, degree, { width: POINT_WIDTH });
  const over = overData(integrand, refinement, kernels, rule);
  return {
    isExact: rule !== undefined || isExact(laws, refinement),
    size: rule?.size ?? quadratureSize(laws, refinement),
    means(points, count) {
      const means: Float64Array[] = [];
      over(points, count, (point, { weights, values, begin, end }) => {
        for (let k = 0; k < values.length; k++) {
          const column = values[k];
          let sum = 0;
          for (let i = begin; i < end; i++) sum += weights[i] * column[i];
          (means[k] ??= new Float64Array(count))[point] = sum;
        }
      });
      return means;
    },
  };
}
