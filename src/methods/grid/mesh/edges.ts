/**
 * What a mesh must know of the places where noise vanishes. Beside such a point a step is in proportion to the distance,
 * so the weight diffuses in the logarithm of the distance, and its density is a power of it. Cells there are logarithmic.
 * A grid approaches an edge of the reachable region in the same way, and never has a node on it or beyond it.
 */
import { landingsOf, RARITY } from "../../../dynamics/landings.ts";
import { canTravel, type Region, regionOf } from "../../../dynamics/reachable.ts";
import { type StillPoint, stillPointBeyond, stillPointsOnLine } from "../../../dynamics/still-points.ts";
import type { Interval } from "../../../model/step.ts";
import type { Work } from "../../../numerics/work.ts";
import type { Box, Point } from "../../../quadrature/frozen-step.ts";
import type { QuestionKind } from "../../method.ts";
import type { Problem } from "../problem.ts";
import { type Focus, focusForFormulas } from "./logarithmic.ts";

export interface Edges {
  readonly region: Region;
  /** Of a single variable: those in the region. */
  readonly stillPoints: readonly StillPoint[];
  /** For each axis, what the range must stay within. */
  readonly bounds: Box;
  readonly foci: readonly Focus[];
}

/** With a larger exponent than this, even cells resolve the density beside a point. */
const WEAK = 3;
/** The cells about a focus leave this share of the mass unresolved, unless that takes them deeper than the second. */
const [UNRESOLVED, DEEPEST] = [1e-6, 1e-120];

/** `visited` begins with the start. `attractors` are those of the mean step. */
export function* edgesOf<K extends QuestionKind>(
  { step, scheme, question, host: { kernels } }: Problem<K>,
  visited: readonly Point[],
  box: Box,
  attractors: readonly Point[],
): Work<Edges> {
  const [start] = visited;
  const isLine = start.length === 1 && !step.scheduled;
  const found = isLine
    ? stillPointsOnLine(box, attractors, start, landingsOf(step, 0, RARITY.usual, kernels))
    : [];
  const sighting = { visited, box, stillPoints: found, isContinuous: scheme.clock === "continuous" };
  const region = regionOf(step, sighting, kernels);
  const limits = region.map(([low, high]): Interval => [low?.at ?? -Infinity, high?.at ?? Infinity]);
  const stillPoints: StillPoint[] = [];
  for (const at of found) {
    const isEdge = limits[0].includes(at[0]);
    const isWanted =
      isEdge || (question.kind === "equilibrium" && at[0] > limits[0][0] && at[0] < limits[0][1]);
    if (isWanted)
      stillPoints.push({ at, ...(yield* scheme.attraction(step, at, start[0] < at[0] ? -1 : 1, kernels)) });
  }
  // If a point takes all the learners that the pilot saw, a rare few may still end at another, on their other side.
  const ends = question.kind === "equilibrium" ? stillPoints.filter(({ attracts }) => attracts) : [];
  for (const side of ends.length > 0 ? ([-1, 1] as const) : []) {
    if (found.some(([at]) => side * (at - start[0]) >= 0)) continue;
    const at = stillPointBeyond(box, start, side, landingsOf(step, 0, RARITY.usual, kernels));
    if (!at || at[0] < limits[0][0] || at[0] > limits[0][1] || !canTravel(step, start, at, kernels)) continue;
    const attraction = yield* scheme.attraction(step, at, side > 0 ? -1 : 1, kernels);
    if (attraction.attracts) stillPoints.push({ at, ...attraction });
  }

  // Interpolation across a point that attracts keeps the moments of the mass that closes in on it.
  const attracts = (x: number) => stillPoints.some(({ at, attracts: own }) => at[0] === x && own !== false);
  // In several variables no growth rate is at hand for an edge, so it counts only if the pilot has kept clear of it.
  const isPressed = (x: number, [low, high]: Interval) =>
    !isLine && Math.min(Math.abs(low - x), Math.abs(high - x)) < 1e-9 * (high - low);
  const bounds = limits.map((ends, axis): Interval => {
    const [low, high] = ends.map((x, side) =>
      attracts(x) || isPressed(x, box[axis]) ? (2 * side - 1) * Infinity : x,
    );
    return [low, high];
  });
  const foci = stillPoints
    .filter(
      ({ at, exponent }) =>
        question.kind === "equilibrium" && Math.abs(exponent) < WEAK && !bounds[0].includes(at[0]),
    )
    .map(({ at, exponent }) => ({
      at: at[0],
      depth: Math.max(UNRESOLVED ** (1 / Math.abs(exponent)), DEEPEST),
    }));
  for (const [at] of question.kind === "equilibrium" ? [] : found)
    if (!bounds[0].includes(at)) foci.push(...focusForFormulas(step, question.kind, at, visited, kernels));
  return { region, stillPoints, bounds, foci };
}
