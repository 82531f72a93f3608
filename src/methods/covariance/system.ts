/** From a step to its start's moments, and to the linear step that its moments follow. */
import type { Variable } from "../../formula/graph.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import { ModelError } from "../../model/error.ts";
import { notANumber } from "../../model/lower/not-a-number.ts";
import { stateSize, type Step, variablesOf } from "../../model/step.ts";
import {
  applied,
  columnOf,
  diagonalOf,
  identity,
  type Matrix,
  plus,
  plusIdentity,
  resized,
  times,
} from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { joined, openMove, sourcesOf } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import { exactly, jacobianOf, type Linear, type Moments, symmetric } from "./linear.ts";
import { averagingOf } from "./noise/averaging.ts";
import type { Average, Setting, Tools } from "./noise/terms.ts";

export function* startMoments(step: Step, setting: Setting): Work<Moments & { isExact: boolean }> {
  const { state, startDraws: draws, parameters } = step;
  const output = joined(state.map(({ start }) => start));
  const averaging = averagingOf({ output, draws, inputs: [], context: [], parameters }, setting);
  const { mean, noise } = yield* averaging.at([]);
  const covariance = symmetric(yield* noise(new Float64Array(0), identity(1)));
  return { ...exactly(mean.values, covariance), isExact: averaging.isExact };
}

/** The mean slopes and the noise of a step's sources, as a formula that is affine in `inputs`, for each `context`. */
export function sourceAveraging(
  step: Step,
  inputs: Variable[],
  context: Variable[],
  setting: Setting,
  { outputs, draws, exemplars } = sourcesOf(step),
) {
  const affine = { output: joined(outputs), draws, inputs, context, parameters: step.parameters };
  const averaging = averagingOf(affine, setting);
  return {
    ...averaging,
    *at(values: readonly number[]): Work<Average> {
      const { mean, noise } = yield* averaging.at(values);
      if (inputs.length > 0 && !mean.values.every(Number.isFinite)) throw unaveraged(step, values[0]);
      return {
        mean,
        *noise(origin, second) {
          return times(yield* noise(origin, second), 1 / exemplars);
        },
      };
    },
  };
}

function unaveraged(step: Step, n: number): ModelError {
  const state = new Float64Array(stateSize(step)).fill(1);
  return (
    notANumber(step, state, n) ??
    new ModelError(
      "The update is not finite for some of the data, which its mean cannot leave out. If it divides by the data, add a small constant to the divisor; or use --method simulation.",
    )
  );
}

/** The slopes of the move along the state and along the sources, at a state, an n and the sources' values. */
export function moveSlopes(step: Step, { kernels, algebra }: Tools) {
  const { variables, next } = openMove(step);
  const formulas = { inputs: [...inputsOf(step), ...variables], parameters: step.parameters };
  const [own, driven] = [variablesOf(step), variables].map((along) =>
    jacobianOf(joined(next), along, formulas, kernels),
  );
  return (point: readonly number[]): Move => {
    const move = { own: own(point), driven: driven(point) };
    algebra.charge(1e4 + 20 * move.own.values.length);
    return move;
  };
}

interface Move {
  readonly own: Matrix;
  readonly driven: Matrix;
}

/** The step that `move` makes of sources with this average. */
export function linearOf(
  { own, driven }: Move,
  { mean, noise }: Average,
  feedsBack: boolean,
  { algebra }: Tools,
): Linear {
  return {
    drift: plus(plusIdentity(own, -1), algebra.product(driven, resized(mean, mean.rows, own.columns))),
    push: applied(driven, columnOf(mean, own.columns)),
    stored: diagonalOf(own).map((x) => Number(x !== 1)),
    feedsBack,
    *noise(origin, second) {
      return algebra.sandwich(driven, yield* noise(origin, second));
    },
  };
}

/** For a step that is affine in its state: the linear step at each n. Without `feedback`, the noise is that at the mean. */
export function affineSystem(step: Step, setting: Setting, feedback: boolean) {
  const averaging = sourceAveraging(step, variablesOf(step), [step.n], setting);
  const move = moveSlopes(step, setting);
  const sourcesChange = dependsOn(sourcesOf(step).outputs, [step.n]);
  let average: Average | undefined;
  return {
    isExact: averaging.isExact,
    *at(n: number): Work<Linear> {
      if (!average || sourcesChange) average = yield* averaging.at([n]);
      const { rows, columns } = average.mean;
      const point = [...new Float64Array(columns - 1), n, ...new Float64Array(rows)];
      return linearOf(move(point), average, feedback && averaging.isMultiplicative, setting);
    },
  };
}
