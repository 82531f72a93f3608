/** The mean over the data of some formulas. */
import { degreeIn } from "../formula/measure.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { continuousOf, isExact, lawsOf, polynomialRule, quadratureSize } from "./nodes.ts";
import { type Integrand, overData, type Points } from "./outcomes.ts";

export interface Averager {
  /** One column for each element of each output. */
  readonly means: (points: Points, count: number) => Float64Array[];
  /** Whether a finer quadrature would give the same. */
  readonly isExact: boolean;
  /** About how many exemplars each point takes. */
  readonly size: number;
}

/** About how many numbers the outputs take at each point. */
const POINT_WIDTH = 64;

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
