/** Finds a point of a target, or of a rare event, where no walker of the pilot has. */
import type { Expr } from "../formula/graph.ts";
import type { Evaluator } from "../kernel/backend.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Interval, Step } from "../model/step.ts";
import { columnsOf, evenly, mesh } from "../numerics/arrays.ts";
import { inputsOf, marginOf } from "../quadrature/transition.ts";

/** Points along each axis of one scan, by the number of axes. */
const SCAN = [0, 513, 49, 17];
/** The box grows by this factor, this many times. */
const [GROWTH, MOST_GROWTHS] = [3, 20];
const MOST_ZOOMS = 14;

/** For each condition that holds somewhere within `reach` times `box`, the point where it does that is about the nearest to the middle. */
export function findPoints(
  step: Step,
  conditions: readonly Expr[],
  box: readonly Interval[],
  reach: number,
  kernels: Kernels,
): number[][] {
  return conditions.flatMap((value) => {
    const outputs = [value, marginOf(value)];
    const evaluate = kernels.evaluator({ inputs: inputsOf(step), outputs, parameters: step.parameters });
    const middle = box.map(([low, high]) => (low + high) / 2);
    for (let growths = 0; growths <= MOST_GROWTHS && GROWTH ** (growths - 1) < reach; growths++) {
      const point = zoom(
        evaluate,
        middle,
        box.map(([low, high]) => (GROWTH ** growths * (high - low)) / 2),
      );
      if (point) return [point];
    }
    return [];
  });
}

/** Scans a box, and then ever smaller ones about the point that falls least short. */
function zoom(
  evaluate: Evaluator,
  origin: readonly number[],
  radii: readonly number[],
): number[] | undefined {
  const count = SCAN[origin.length];
  let centre = origin;
  for (let zooms = 0; zooms < MOST_ZOOMS; zooms++) {
    const scale = (4 / count) ** zooms;
    const points = mesh(centre.map((x, a) => evenly(x - scale * radii[a], x + scale * radii[a], count)));
    const [inside, missing] = columnsOf(2, points[0].length);
    evaluate([...points, 0], inside.length, [inside, missing]);
    const distance = (i: number) =>
      Math.hypot(...points.map((column, a) => (column[i] - origin[a]) / radii[a]));
    const isFound = inside.some((holds) => holds !== 0);
    const scores = isFound ? inside.map((holds, i) => (holds === 0 ? Infinity : distance(i))) : missing;
    const best = scores.reduce(
      (least, score, i) => (score < scores[least] || Number.isNaN(scores[least]) ? i : least),
      0,
    );
    centre = points.map((column) => column[best]);
    if (isFound) return [...centre];
  }
  return undefined;
}
