/**
 * Ground on which only data rarer than 1e-18 moves the weights, as where a ReLU has died. Where the steps die out slowly, as for a
 * centre of k-means that lies ever further out, the way there grows harder faster than the wait does. So it counts only where it
 * lies just past ground on which steps are common.
 */
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { evenly, indices } from "../numerics/arrays.ts";
import { randomWords } from "../numerics/random.ts";
import type { Point } from "../quadrature/frozen-step.ts";
import { isUnbounded, lawsOf } from "../quadrature/nodes.ts";
import { type Ground, type ProfilePoint, wayOf } from "./ground.ts";
import { landingsOf, RARITY } from "./landings.ts";
import type { MeanStep } from "./mean-step.ts";

/** So many lines lead out, in no more weights than this. */
const [LINES, MOST_WEIGHTS] = [256, 3];
/** In steps: the places on each, a twentieth apart. */
const DISTANCES = evenly(0, Math.log(2000), 153).map(Math.exp);
/** It must begin within so many places of the last one that usual data moves. */
const GAP = 3;
/** So many ways there are tried, the shortest first. */
const TRIED = 8;

/** Under the search's small quadrature. */
export function isAtRest(field: MeanStep, point: Point): boolean {
  const { mean, variance } = field.at(point);
  return mean.every((x) => x === 0) && variance.every((v) => v === 0);
}

/** The place outside the targets that is easiest to reach `from` a whole state, and the way there. `unit` is a step of each weight. */
export function deadGroundOf(
  step: Step,
  ground: Ground,
  { from, unit, n }: { from: Point; unit: Point; n: number },
  kernels: Kernels,
): { at: Point; way: ProfilePoint[] } | undefined {
  if (unit.length > MOST_WEIGHTS || !isUnbounded(lawsOf(step.data.draws))) return undefined;
  const whole = (weights: Point) => [...weights, ...from.slice(unit.length)];
  const [isMoved, mayBeMoved] = [RARITY.remote, RARITY.utmost].map((rarity) => {
    const landings = landingsOf(step, n, rarity, kernels);
    return (point: Point) => {
      const landed = landings(whole(point));
      return point.some((x, k) => landed[k].some((next) => next !== x));
    };
  });
  const isOpen = (point: Point) =>
    !ground.isInTarget(point) && point.every((x, k) => x >= ground.walls[k][0] && x <= ground.walls[k][1]);
  const random = randomWords(unit.length);
  const edges = indices(unit.length === 1 ? 2 : LINES).flatMap((line) => {
    const offsets = unit.map(() => (unit.length === 1 ? 2 * line - 1 : random() / 2 ** 31 - 1));
    const pointAt = (t: number) =>
      unit.map((size, k) => from[k] + (t * size * offsets[k]) / Math.hypot(...offsets));
    const first = DISTANCES.findIndex((t) => isAtRest(ground.field, pointAt(t)) || !isOpen(pointAt(t)));
    if (first < 1) return [];
    const past = Array.from(DISTANCES.subarray(first, first + GAP), pointAt);
    const at = past.every(isOpen) && past.find((point) => !isMoved(point));
    return at && mayBeMoved(at) ? [{ first, at, edge: pointAt(DISTANCES[first - 1]) }] : [];
  });
  return edges
    .sort((a, b) => a.first - b.first)
    .slice(0, TRIED)
    .filter(({ edge }) => ground.mayLead(from, whole(edge)))
    .map(({ at, edge }) => ({ at, way: ground.profileBetween(from, edge) }))
    .sort((a, b) => wayOf(a.way).climb - wayOf(b.way).climb)
    .at(0);
}
