/**
 * Bumps of the rule in the weights: narrow peaks, dips and windows, beside which it is as if they were not there. Every grid may
 * step over one, and then all agree. A jump or a steep slope is no bump, since the nodes on its two sides differ.
 * They are found by interval arithmetic, on lines along each axis, as the thin slices of a draw are.
 */
import { outcomesAt, spreadOf } from "../../../estimate/step-check.ts";
import { add, mul, partsByName, variable } from "../../../formula/build.ts";
import type { Span } from "../../../formula/features.ts";
import { substitute } from "../../../formula/rewrite.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import { hasFewValues, type Slicer, slicerOf } from "../../../model/slices.ts";
import { type Interval, parameterBindings, type Step, variablesOf } from "../../../model/step.ts";
import { dot } from "../../../numerics/arrays.ts";
import { DEEPEST, profileOf } from "../../../numerics/profile.ts";
import type { Point } from "../../../quadrature/frozen-step.ts";
import { overData } from "../../../quadrature/outcomes.ts";
import { moveOf } from "../../../quadrature/transition.ts";
import type { Bump, MeshAxis, Need } from "./mesh.ts";

/** What is known of where learners are. `typical` is the size of a step along each axis. */
interface Ground {
  readonly points: readonly Point[];
  readonly typical: readonly number[];
  readonly n: number;
  /** Whether cells of its own would resolve a bump along this axis. */
  readonly isResolvable: boolean;
}

/** A bump with a smaller effect gets no cells of its own, and is left to the error. */
export const NOTABLE_BUMP = 1e-5;
/** In widths of the core: how far past it a bump counts, and a line reaches. A piece is thin against the whole line. */
const REACH = { bump: 0.5, line: 1.5 };
/** Among more thin pieces than this, as on a staircase, some hold a node of each grid. */
const MOST_PIECES = 128;
/** The flanks of a bump end a piece past this share of its height. */
const FOOT = 1e-4;
/** A bump that is this wide, in cells of the first grid and in steps, shows in the differences between levels. */
const SEEN = { cells: 1 / 2, steps: 1 / 4 };
/** A piece of its flank may be so many times as wide. */
const FLANK = 4;
/** The top of a pole is this narrow, in steps, and yet adds this share as much to their variance as any piece does. */
const POLE = { width: 1e-9, share: 0.01 };
const CELLS_A_PIECE = 2;
const UNIFORM = { kind: "uniform" } as const;

/** Those along one axis. A bump that lies alike on all the lines comes with its pieces. */
export function bumpsAlong(
  step: Step,
  axis: number,
  { range, core, spacing }: MeshAxis,
  ground: Ground,
  kernels: Kernels,
): Bump[] {
  const past = (widths: number): Interval => [
    core[0] - widths * (core[1] - core[0]),
    core[1] + widths * (core[1] - core[0]),
  ];
  const [low, high] = [Math.max(range[0], past(REACH.bump)[0]), Math.min(range[1], past(REACH.bump)[1])];
  const isNarrow = (at: number, width: number) =>
    width < Math.max(SEEN.cells * spacing.at(at), SEEN.steps * ground.typical[axis]);
  const lines = ground.points.map((point) => {
    const along = (ends: Interval) => slicerAlong(step, point, axis, ends, ground.n);
    if (!along([low, high])?.maySlice([], [])) return { point, runs: [] };
    const thin = thinPieces(along(past(REACH.line)), past(REACH.line)).filter(
      ([from, to]) => from > low && to < high && isNarrow((from + to) / 2, (to - from) / FLANK),
    );
    return { point, runs: thin.length > MOST_PIECES ? [] : runsOf(thin) };
  });
  const found = lines.map(({ point, runs }) =>
    runs.flatMap((run) => {
      const { pieces, isPole, ...size } = measured(step, point, axis, run, ground, kernels);
      const isInCore = size.at > core[0] && size.at < core[1];
      const bump = { ...size, isPole: isPole && isInCore };
      if (!(bump.effect > 0 && bump.effect < Infinity && isNarrow(bump.at, bump.width))) return [];
      const isAligned = lines.every((line) =>
        line.runs.some((other) => other[0][0] <= bump.at && bump.at <= other.at(-1)![1]),
      );
      if (isAligned) return [ground.isResolvable && bump.effect > NOTABLE_BUMP ? { ...bump, pieces } : bump];
      return isInCore ? [bump] : [];
    }),
  );
  // Each line crosses the same bumps.
  const crossings = found.filter((own) => own.length > 0).length;
  return found.flat().map((bump) => ({ ...bump, effect: bump.effect / crossings }));
}

export const needOf = (pieces: readonly Span[]): Need => ({
  places: pieces.map(([from, to]) => (from + to) / 2),
  widths: pieces.map(([from, to]) => (to - from) / CELLS_A_PIECE),
});

/** Its first draw is the place on the line through a point. */
function slicerAlong(
  step: Step,
  point: Point,
  axis: number,
  [low, high]: Interval,
  n: number,
): Slicer | undefined {
  const [origin, course] = ["origin", "course"].map((name) => variable(`line:${name}`, [point.length]));
  const share = variable("line:share");
  const line = add(origin, mul(share, course));
  const moves = substitute(
    step.state.map(({ next }) => next),
    partsByName(line, variablesOf(step)),
  );
  const known = new Map(parameterBindings(step))
    .set(step.n.name, Float64Array.of(n))
    .set(origin.name, Float64Array.from(point.with(axis, low)))
    .set(course.name, new Float64Array(point.length).fill(high - low, axis, axis + 1));
  const draws = [
    { variable: share, law: UNIFORM },
    ...step.data.draws.filter(({ law }) => hasFewValues(law)),
  ];
  return slicerOf(draws, moves, known);
}

function thinPieces(slicer: Slicer | undefined, [low, high]: Interval): Span[] {
  const { law } = slicer?.drawsAt([])[0] ?? {};
  const placeOf = (t: number) => low + profileOf(UNIFORM, DEEPEST).value(t) * (high - low);
  return (law && "slices" in law ? (law.slices ?? []) : []).map(([from, to]) => [placeOf(from), placeOf(to)]);
}

/** Pieces that touch, together. */
function runsOf(pieces: readonly Span[]): Span[][] {
  const runs: Span[][] = [];
  for (const piece of pieces)
    if (runs.at(-1)?.at(-1)?.[1] === piece[0]) runs.at(-1)!.push(piece);
    else runs.push([piece]);
  return runs;
}

/** A piece's height is how far the mean and the deviation of a step there lie outside those on the two sides, in steps. */
function measured(
  step: Step,
  point: Point,
  axis: number,
  run: readonly Span[],
  { typical, n }: Ground,
  kernels: Kernels,
): Required<Bump> {
  const over = overData(moveOf(step), 1, kernels);
  const stepAt = (x: number) => {
    const from = point.with(axis, x);
    const columns = outcomesAt(over, [...from, n]);
    return from.flatMap((own, k) => {
      const { mean, variance } = spreadOf(columns[k]);
      return [mean - own, Math.sqrt(variance)].map((size) => (typical[k] > 0 ? size / typical[k] : 0));
    });
  };
  const widths = Float64Array.from(run, ([from, to]) => to - from);
  const middles = run.map(([from, to]) => (from + to) / 2);
  const [before, after] = [run[0][0] - widths[0] / 2, run.at(-1)![1] + widths.at(-1)! / 2].map(stepAt);
  const heights = Float64Array.from(middles, (x) =>
    Math.max(
      0,
      ...stepAt(x).map((y, k) =>
        Math.max(y - Math.max(before[k], after[k]), Math.min(before[k], after[k]) - y),
      ),
    ),
  );
  const [peak, area] = [Math.max(...heights), dot(heights, widths)];
  const top = heights.indexOf(peak);
  const squares = heights.map((height, k) => height ** 2 * widths[k]);
  return {
    at: middles[top],
    isPole: widths[top] < POLE.width * typical[axis] && squares[top] > POLE.share * Math.max(...squares),
    width: area / peak,
    // A drift b over a length l changes a density by the factor exp(2 b l / σ²).
    effect: (2 * area) / typical[axis],
    pieces: run.filter((_, k) => Math.max(...heights.subarray(Math.max(k - 1, 0), k + 2)) >= FOOT * peak),
  };
}
