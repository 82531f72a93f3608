/**
 * The mean and the variance of one step of each weight, at any weights, under a small fixed quadrature. It serves
 * searches that look at thousands of far points, and no number in an answer comes from it.
 */
import { div, mul, scalar, sub } from "../formula/build.ts";
import { totalSize } from "../formula/graph.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { formulaWork } from "../kernel/work.ts";
import { type Step, weightLabels } from "../model/step.ts";
import { columnsOf, dot } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { type Cubature, isContinuous, sampledRule } from "../numerics/cubature.ts";
import { once } from "../numerics/work.ts";
import type { Point } from "../quadrature/frozen-step.ts";
import { confirmingRefinement, lawsOf, quadratureAt, quadratureSize } from "../quadrature/nodes.ts";
import { overFewestDraws } from "../quadrature/sources.ts";
import { inputsOf } from "../quadrature/transition.ts";

export interface StepMoments {
  readonly mean: Float64Array;
  readonly variance: Float64Array;
}

export interface MeanStep {
  /** Under momentum β a step is counted with all that it adds later, which is 1 / (1 − β) times as much. */
  at(weights: Point): StepMoments;
  /** The work of one point, and of all so far. */
  readonly work: number;
  spent: number;
  /** The same under two far finer rules, where the data is continuous and has so few variables that those can be afforded. */
  readonly finer?: () => readonly MeanStep[];
}

/** Data with more nodes than this is sampled. */
const MOST_NODES = 512;
/** The second of the finer rules has so many times the refinement of the first. */
const FINER = 1.3;
/** Each exemplar meets the `state` of another walker, after so many steps: enough to fill a delay line. */
const WARM_UP = 64;

/** At step `n` of a schedule. */
export function meanStepOf(step: Step, n: number, kernels: Kernels): MeanStep {
  const pace = step.momentum ? div(step.rate, sub(scalar(1), step.momentum)) : step.rate;
  const { outputs, draws, exemplars } = overFewestDraws(
    step.H.map((update) => mul(pace, update)),
    step,
  );
  const [laws, count] = [lawsOf(draws), weightLabels(step).length];
  const hasMemory = step.state.some(({ role }) => role === "state");
  const isSampled = hasMemory || quadratureSize(laws, 1) > MOST_NODES;
  const usual = isSampled ? sampledRule(laws, MOST_NODES, 0) : quadratureAt(laws, 1);
  const others = hasMemory
    ? warmedUp(step, usual.size, kernels).slice(count)
    : Array<number>(totalSize(inputsOf(step)) - 1 - count).fill(0);
  const inputs = [...inputsOf(step), ...draws.map(({ variable }) => variable)];
  const evaluate = kernels.evaluator({ inputs, outputs, parameters: step.parameters });
  const under = ({ size, weights, columns }: Cubature): MeanStep => {
    const moves = columnsOf(count, size);
    return {
      work: COST.call + size * (formulaWork(outputs) + laws.length + count * COST.quadrature.factor),
      spent: 0,
      at(point) {
        this.spent += this.work;
        evaluate([...point, ...others, n, ...columns], size, moves);
        const mean = new Float64Array(count);
        const variance = new Float64Array(count);
        for (let k = 0; k < count; k++) {
          mean[k] = dot(weights, moves[k]);
          variance[k] = squaresAbout(mean[k], moves[k], weights) / exemplars;
        }
        return { mean, variance };
      },
    };
  };
  if (isSampled || !laws.some(isContinuous)) return under(usual);
  const finer = once(() =>
    [1, FINER].map((ratio) => under(quadratureAt(laws, ratio * confirmingRefinement(laws)))),
  );
  return { ...under(usual), finer };
}

function squaresAbout(mean: number, values: Float64Array, weights: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += weights[i] * (values[i] - mean) * (values[i] - mean);
  return sum;
}

function warmedUp(step: Step, count: number, kernels: Kernels): Float64Array[] {
  const ensemble = kernels.ensemble({ ...step, expectations: [] }, { precision: "f64", seed: 0 });
  const block = ensemble.start(0, count);
  ensemble.advance(block, WARM_UP);
  return block.state.map((column) => column.slice(0, count));
}
