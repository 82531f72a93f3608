/**
 * A proof that no learner arrives: a box that holds the start, that no data can make a step leave, and that meets no target.
 * Interval arithmetic covers all the data at once, so it serves where no quadrature does, as for a clipped normal input.
 */
import { type Expr, sizeOf, type Variable } from "../formula/graph.ts";
import { Intervals } from "../formula/intervals.ts";
import { type Draw, type Interval, parameterBindings, type Step, variablesOf } from "../model/step.ts";
import type { Law } from "../numerics/law.ts";
import type { Box } from "../quadrature/frozen-step.ts";
import { lawsOf } from "../quadrature/nodes.ts";

/** A formula's bounds are too wide by about the width of the box, so that is cut into pieces: at most so many. */
const MOST_PIECES = 2000;
/** Formulas with more scalars of data than this are not tried. */
const MOST_DRAWN = 256;

export function shutsOutTargets(step: Step, box: Box): boolean {
  const { state, targets, data, startDraws } = step;
  const drawn = data.draws.reduce((count, { variable }) => count + sizeOf(variable.shape), 0);
  if (step.scheduled || drawn > MOST_DRAWN) return false;
  const isInside = (bounds: Box) =>
    box.every(([low, high], a) => bounds[a][0] >= low && bounds[a][1] <= high);
  if (
    !isInside(
      boundsOf(
        step,
        state.map(({ start }) => start),
        [],
        startDraws,
      )([]),
    )
  )
    return false;

  const roots = [...state.map(({ next }) => next), ...targets.map(({ value }) => value)];
  const boundsOver = boundsOf(step, roots, variablesOf(step), data.draws);
  const pieces = [box];
  for (let count = 0; pieces.length > 0 && count < MOST_PIECES; count++) {
    const piece = pieces.pop()!;
    const bounds = boundsOver(piece);
    const isClear = bounds.slice(box.length).every(([low, high]) => low === 0 && high === 0);
    if (!isClear || !isInside(bounds)) pieces.push(...halvesOf(piece, box));
  }
  return pieces.length === 0;
}

/** For a box of the `inputs`, bounds on each scalar of the `roots` under any values of the `draws`. */
function boundsOf(step: Step, roots: Expr[], inputs: Variable[], draws: readonly Draw[]): (box: Box) => Box {
  const variables = [...inputs, ...draws.map(({ variable }) => variable)];
  const intervals = new Intervals(roots, parameterBindings(step), [], variables);
  const [given, wanted] = [variables, roots].map((nodes) => nodes.flatMap((node) => intervals.slotsOf(node)));
  const supports = lawsOf(draws).map(supportOf);
  return (box) => {
    [...box, ...supports].forEach(([low, high], k) => intervals.set(given[k], low, high));
    intervals.run();
    return wanted.map((slot) => [intervals.low[slot], intervals.high[slot]]);
  };
}

function supportOf(law: Law): Interval {
  if (law.kind === "index") return [0, law.count - 1];
  if (law.kind === "uniform") return [0, 1];
  return [law.kind === "exponential" ? 0 : -Infinity, Infinity];
}

/** Across the axis along which the piece is widest, against the whole. */
function halvesOf(piece: Box, whole: Box): Box[] {
  const shares = piece.map(([low, high], a) => (high - low) / (whole[a][1] - whole[a][0]));
  const axis = shares.indexOf(Math.max(...shares));
  const [low, high] = piece[axis];
  return [piece.with(axis, [low, (low + high) / 2]), piece.with(axis, [(low + high) / 2, high])];
}
