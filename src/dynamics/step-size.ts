/** The length over which the chain's solutions can change, as the rule itself sets it. */
import { elements, mul, sub } from "../formula/build.ts";
import { gradient } from "../formula/differentiate.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Draw, Step } from "../model/step.ts";
import { averager } from "../quadrature/outcomes.ts";
import { inputsOf, targetIndex } from "../quadrature/transition.ts";

export interface StepSizes {
  /** For each axis, at each point: the root mean square of one step. */
  readonly sizes: Float64Array[];
  /** Likewise of the step's slope along the axis. A solution one step earlier varies faster by that share. */
  readonly stretches: Float64Array[];
  /** At each point, the index of the target that holds it, or −1. */
  readonly targets: Float64Array;
}

export type Measure = (points: readonly (readonly number[])[]) => StepSizes;

export function stepSizes(step: Step, n: number, kernels: Kernels): Measure {
  const moves = step.state.flatMap(({ variable, next }) => elements(sub(next, variable)));
  const slopes = step.state.flatMap(({ variable, next }) =>
    elements(sub(next, variable)).map((move, i) => elements(gradient(move, [variable])[0])[i]),
  );
  const outputs = [...[...moves, ...slopes].map((value) => mul(value, value)), targetIndex(step)];
  const { means } = averager(
    {
      inputs: inputsOf(step),
      draws: step.data.draws.map(withoutHeavyTail),
      outputs,
      parameters: step.parameters,
    },
    1,
    kernels,
  );
  return (points) => {
    const columns = moves.map((_, axis) => Float64Array.from(points, (point) => point[axis]));
    const found = means([...columns, n], points.length);
    const roots = found.slice(0, -1).map((squares) => squares.map(Math.sqrt));
    return {
      sizes: roots.slice(0, moves.length),
      stretches: roots.slice(moves.length),
      targets: found[found.length - 1].map(Math.round),
    };
  };
}

/** A grid must resolve the peak of Student's density, which is about as wide as a normal one, whatever its variance. */
function withoutHeavyTail(draw: Draw): Draw {
  return draw.law.kind === "student" ? { ...draw, law: { kind: "normal" } } : draw;
}
