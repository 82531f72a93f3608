/** Cells that shrink in proportion to their distance from a point, beside which the density is a power of it. */
import { valuesAt } from "../../../estimate/state.ts";
import { degreeIn } from "../../../formula/measure.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import { type Step, variablesOf } from "../../../model/step.ts";
import { largestMagnitude } from "../../../numerics/arrays.ts";
import type { Point } from "../../../quadrature/frozen-step.ts";
import type { QuestionKind } from "../../method.ts";
import { closestTo, type Need } from "./mesh.ts";

/** A point inside the range, towards which cells are logarithmic as far as this share of the way from the start. */
export interface Focus {
  readonly at: number;
  readonly depth: number;
}

/** Logarithmic cells are one step wide, but they cover the way to a focus in no more than so many, and to an edge in no narrower ones. */
const [MOST_CELLS, LEAST_SHARE] = [200, 0.08];
/** A formula is followed towards a point over so many halvings of the distance. */
const HALVINGS = 400;
/** Its change over one of them counts from this share of the largest, if that is this many times what a straight line has. */
const [LEAST_CHANGE, STEEP] = [1e-6, 64];
/** The cells go on for this factor past the last change, and past the square of the pilot's nearest approach. */
const MARGIN = { formula: 1 / 8, pilot: 1e-6 };

/**
 * The focus that a still point of one variable needs, if a target or an expectation keeps changing on the way into it,
 * as `abs(w) < 1e-12` and `log(w)` do. `visited` begins with the start.
 */
export function focusForFormulas(
  step: Step,
  kind: QuestionKind,
  at: number,
  visited: readonly Point[],
  kernels: Kernels,
): Focus[] {
  const reach = Math.abs(visited[0][0] - at);
  const depths = [...step.targets, ...step.expectations]
    .filter(({ value }) => reach > 0 && degreeIn(value, variablesOf(step)) === Infinity)
    .flatMap(({ value }) =>
      [-reach, reach].map((way) => {
        const places = Float64Array.from({ length: HALVINGS }, (_, k) => at + way * 0.5 ** k);
        const values = valuesAt(step, value, [places.filter((x) => x !== at)], 0, kernels);
        const changes = values.subarray(1).map((next, k) => Math.abs(next - values[k]));
        const largest = largestMagnitude(changes.filter(Number.isFinite));
        const last = changes.findLastIndex(
          (size, k) => size > largest * Math.max(LEAST_CHANGE, STEEP * 0.5 ** k),
        );
        return last < 0 ? Infinity : MARGIN.formula * 0.5 ** last;
      }),
    );
  const nearest = Math.min(...visited.map(([x]) => Math.abs(x - at) / reach));
  const depth = Math.max(Math.min(...depths), kind === "evolve" ? MARGIN.pilot * nearest ** 2 : 0);
  return depth < 1 ? [{ at, depth }] : [];
}

/**
 * Logarithmic cells from `at + reach` in to `depth` times that distance, and even ones within. `share` is the size of a
 * step there against the distance, and `slope` the most that a cell may have.
 */
export function logarithmicNeed(
  at: number,
  reach: number,
  depth: number,
  share: number,
  slope: number,
): Need {
  const least = Math.max(depth * Math.abs(reach), closestTo(at, reach));
  const length = Math.log(Math.abs(reach) / least);
  const relative = Math.min(Math.max(share || 0, depth > 0 ? length / MOST_CELLS : 0, LEAST_SHARE), slope);
  const distances = [least];
  for (let distance = Math.abs(reach), k = 0; distance > least; distance /= ++k < 10 ? 2 : 1024)
    distances.splice(1, 0, distance);
  const knots = [[at, least], ...distances.map((distance) => [at + Math.sign(reach) * distance, distance])];
  if (reach < 0) knots.reverse();
  return { places: knots.map(([place]) => place), widths: knots.map(([, distance]) => relative * distance) };
}
