/** The length over which the chain's solutions can change, as the rule itself sets it. */
import { elements, mul, sub } from "../formula/build.ts";
import { gradient } from "../formula/differentiate.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Draw, Step } from "../model/step.ts";
import { dot, evenly } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { once, type Work } from "../numerics/work.ts";
import { asColumns, type Box, type Point } from "../quadrature/frozen-step.ts";
import { averager, overData, type OverData } from "../quadrature/outcomes.ts";
import { inputsOf, moveOf, targetIndex } from "../quadrature/transition.ts";

interface StepSizes {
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

/** So many points are tried, and a landing is far if it is so many times as far as the mean one. */
const [TRIED, FAR] = [24, 30];
/** The mean step is followed from a far landing for so many steps. */
const FOLLOWED = 256;

/**
 * A box that holds these points, and the far landings of single steps from them. A rare impulse lands where no pilot
 * goes, and a grid that held it at its end would count it as an ordinary step.
 */
export function* landingsFrom(step: Step, points: readonly Point[], n: number, kernels: Kernels): Work<Box> {
  const columns = asColumns(
    Array.from(evenly(0, points.length - 1, TRIED), (k, i) => points[i < 2 ? i : Math.round(k)]),
  );
  const box = columns.map((column): [number, number] => [Math.min(...column), Math.max(...column)]);
  const move = { ...moveOf(step), draws: step.data.draws.map(withoutHeavyTail) };
  const widths = box.map(([low, high]) => high - low || Infinity);
  let outcomes = 0;
  const over = overData(move, 1, kernels);
  const overStates = once(() => overData({ ...move, outputs: move.outputs.slice(0, -1) }, 1, kernels));
  const farthest = new Map<number, Point>();
  over([...columns, n], TRIED, (point, { weights, values, begin, end }) => {
    outcomes += end - begin;
    box.forEach((ends, axis) => {
      const lengthOf = (i: number) => Math.abs(values[axis][i] - columns[axis][point]);
      let usual = 0;
      for (let i = begin; i < end; i++) usual += weights[i] * Math.min(lengthOf(i), widths[axis]);
      for (let i = begin; i < end; i++) {
        const isFar = lengthOf(i) > FAR * usual && lengthOf(i) < Infinity && values[box.length][i] < 0;
        if (!isFar || (values[axis][i] >= ends[0] && values[axis][i] <= ends[1])) continue;
        const side = values[axis][i] < ends[0] ? 0 : 1;
        ends[side] = values[axis][i];
        farthest.set(
          2 * axis + side,
          box.map((_, a) => values[a][i]),
        );
      }
    });
  });
  // A variable that has jumped may take the others far away over the next steps, as a switch of regime does.
  for (const landing of box.length > 1 ? farthest.values() : []) {
    const path = meanPath(overStates(), landing, n);
    box.forEach((ends, axis) => {
      const places = path.map((point) => point[axis]);
      const strides = places.slice(1).map((x, k) => Math.abs(x - places[k]));
      const isRunaway = !(strides[FOLLOWED - 1] < Math.max(...strides));
      const [low, high, margin] = [Math.min(...places), Math.max(...places), FAR * (ends[1] - ends[0])];
      if (!isRunaway && low < ends[0] - margin) ends[0] = low;
      if (!isRunaway && high > ends[1] + margin) ends[1] = high;
    });
  }
  yield outcomes * COST.quadrature.value * (1 + (box.length > 1 ? (farthest.size * FOLLOWED) / TRIED : 0));
  return box;
}

function meanPath(over: OverData, start: Point, n: number): Point[] {
  const path = [start];
  for (let k = 0; k < FOLLOWED && path[k].every(Number.isFinite); k++)
    over([...asColumns([path[k]]), n], 1, (_, { weights, values, begin, end }) => {
      path.push(start.map((_x, a) => dot(weights.subarray(begin, end), values[a].subarray(begin, end))));
    });
  return path;
}

/** A grid must resolve the peak of Student's density, which is about as wide as a normal one, whatever its variance. */
function withoutHeavyTail(draw: Draw): Draw {
  return draw.law.kind === "student" ? { ...draw, law: { kind: "normal" } } : draw;
}
