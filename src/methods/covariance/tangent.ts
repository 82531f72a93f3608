/** The linear step about a point of the path of descent, for a rule that is not affine. */
import { workOf } from "../../formula/measure.ts";
import { ModelError } from "../../model/error.ts";
import { type Step, variablesOf } from "../../model/step.ts";
import { identity, rowsOf, times, zeros } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { averager } from "../../quadrature/mean.ts";
import { randomSources } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import { probed } from "./jacobian.ts";
import type { Linear } from "./linear.ts";
import { linearOf, moveSlopes, type Setting, sourceAveraging } from "./system.ts";

export interface Tangent {
  readonly isExact: boolean;
  /** It moves the distance from `state`, whose mean stays 0. Undefined where the rule overflows. */
  at(state: readonly number[], n: number): Work<Linear | undefined>;
}

export function tangentOf(step: Step, setting: Setting): Tangent {
  const inputs = inputsOf(step);
  const { output, draws } = randomSources(step);
  const { probe, slopes } = probed(output, variablesOf(step));
  const integrand = { inputs: [...inputs, probe], draws, outputs: slopes, parameters: step.parameters };
  const meanSlopes = averager(integrand, setting.refinement, setting.kernels);
  const sources = sourceAveraging(step, [], inputs, setting);
  const move = moveSlopes(step, setting);
  const [count] = output.shape;
  const probes = rowsOf(identity(count));
  const work = 2e4 + count * meanSlopes.size * (workOf(slopes) + 4 * count);
  return {
    isExact: meanSlopes.isExact && sources.isExact,
    *at(state, n) {
      // The work is told first, so that what is far too much is never begun.
      yield work;
      const mean = zeros(count, state.length + 1);
      meanSlopes.means([...state, n, ...probes], count).forEach((column, j) => {
        column.forEach((slope, i) => (mean.values[i * mean.columns + j] = slope));
      });
      const here = yield* sources.at([...state, n]);
      if (!here.mean.values.every(Number.isFinite)) return undefined;
      if (mean.values.some(Number.isNaN))
        throw new ModelError(
          `The method gaussian does not fit: at step ${n} the rule has no slope where the weights are. Use --method simulation.`,
        );
      const covariance = yield* here.noise(new Float64Array(0), identity(1));
      const noise: Linear["noise"] = function* (_, second) {
        yield covariance.values.length;
        return times(covariance, second.values.at(-1)!);
      };
      return linearOf(move([...state, n, ...here.mean.values]), { mean, noise }, false, setting);
    },
  };
}
