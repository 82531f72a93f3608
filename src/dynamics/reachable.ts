/**
 * The region that a rule can reach from its start. A weight that is only ever multiplied stays positive, and a map that
 * folds an interval into itself stays in it, whatever the same formulas would do outside. An edge is a value that no
 * step moves, or a fold. It counts if no step crosses it from where learners have been seen, even under data as
 * rare as 1e-18.
 */
import type { Kernels } from "../kernel/kernels.ts";
import type { Interval, Step } from "../model/step.ts";
import { evenly } from "../numerics/arrays.ts";
import { once } from "../numerics/work.ts";
import type { Box, Point } from "../quadrature/frozen-step.ts";
import { extentOf, type Landings, landingsOf, RARITY, startBox } from "./landings.ts";

interface Edge {
  readonly at: number;
  /** Whether no step moves a weight that is on it. Otherwise it is the furthest that a step lands. */
  readonly isStill: boolean;
  /** Whether rarer data than that does cross it, or usual data from further out. */
  readonly isPorous: boolean;
}

/** For each state variable, the edges below and above, where it has any. */
export type Region = readonly (readonly [low: Edge | undefined, high: Edge | undefined])[];

/** What is known of where the rule goes. */
interface Sighting {
  /** States that learners have visited, and a box about them. */
  readonly visited: readonly Point[];
  readonly box: Box;
  /** Points that no exemplar moves. */
  readonly stillPoints: readonly Point[];
  /** Whether the steps are those of a diffusion, which never jumps over a still edge, and knows no fold. */
  readonly isContinuous: boolean;
}

/** Usual steps are tried this many times as far from an edge as learners have been seen. */
const BEYOND = 2;
/** So many visited states are tried, each at these shares of the way from an edge. */
const TRIED = 12;
const SHARES = [1e-6, 1e-3, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1];
/** A folding map closes its interval within so many steps. The ends of an image are sought on ever finer scans. */
const [MOST_FOLDS, SCAN, ZOOMS] = [6, 33, 8];
/** A larger table makes those scans cost as much as a grid, and is not searched for folds. */
const LARGEST_TABLE = 1024;
/** Against the size of the numbers. */
const ROUNDING = 16 * Number.EPSILON;

export function regionOf(step: Step, sighting: Sighting, kernels: Kernels): Region {
  const { visited, box, stillPoints, isContinuous } = sighting;
  if (step.scheduled) return box.map(() => [undefined, undefined]);
  const [usual, remote, utmost] = Object.values(RARITY).map((rarity) => {
    let landings: Landings | undefined;
    return (point: Point) => (landings ??= landingsOf(step, 0, rarity, kernels))(point);
  });
  const starts = startBox(step, kernels);
  const some = Array.from(evenly(0, visited.length - 1, TRIED), (k) => visited[Math.round(k)]);
  const ranges = step.state.flatMap(({ labels, range }) => labels.map((_, i) => range?.[i] ?? []));

  const edgeOf = (axis: number, side: 1 | -1): Edge | undefined => {
    const [start, far] = side > 0 ? [starts[axis][0], box[axis][1]] : [starts[axis][1], box[axis][0]];
    const places = box.length === 1 ? stillPoints.map(([at]) => at) : [0, 1, -1, ...ranges[axis]];
    const others = box.length === 1 ? some.slice(0, 1) : some;
    for (const at of places.filter((x) => side * (start - x) > 0).sort((a, b) => side * (b - a))) {
      const holds = (landings: Landings, reach: number, shares = SHARES) =>
        others.every((point) =>
          shares.every((share) => {
            const from = at + share * reach * (far - at);
            const slack = ROUNDING * Math.max(Math.abs(at), Math.abs(from));
            return landings(point.with(axis, from))[axis].every(
              (x) => !((share > 0 ? side * (at - x) : Math.abs(at - x)) > slack),
            );
          }),
        );
      if (!holds(usual, 0, [0])) continue;
      if (isContinuous) return { at, isStill: true, isPorous: false };
      if (holds(remote, 1))
        return { at, isStill: true, isPorous: !holds(utmost, 1) || !holds(usual, BEYOND) };
    }
    return undefined;
  };
  const edges = box.map((_, axis) => [edgeOf(axis, 1), edgeOf(axis, -1)] as const);
  const isLarge = step.data.draws.some(({ law }) => law.kind === "index" && law.count > LARGEST_TABLE);
  if (box.length > 1 || isContinuous || step.state[0].clipped || isLarge) return edges;
  const folded = foldedInterval(utmost, starts[0]);
  if (!folded) return edges;
  const [low, high] = folded.map((at): Edge => {
    const still = stillPoints.find(([x]) => Math.abs(x - at) <= 1e-9 * (folded[1] - folded[0]));
    return { at: still?.[0] ?? at, isStill: still !== undefined, isPorous: false };
  });
  return [[low, high]];
}

/** The least interval about the start that steps do not leave, if a few of them close it and a wider one is left. */
function foldedInterval(landings: Landings, start: Interval): Interval | undefined {
  const imageOf = (interval: Interval): Interval => {
    const [low, high] = [0, 1].map((side) => furthestLanding(landings, interval, side));
    return [Math.min(low, interval[0]), Math.max(high, interval[1])];
  };
  const holds = ([low, high]: Interval, image: Interval) =>
    image[1] - image[0] <= (high - low) * (1 + 1e-12) && high > low;
  let interval = start;
  for (let fold = 0; fold < MOST_FOLDS && interval[1] - interval[0] < Infinity; fold++) {
    const image = imageOf(interval);
    if (holds(interval, image)) {
      const margin = (interval[1] - interval[0]) / 2;
      const wider = [interval[0] - margin, interval[1] + margin] as const;
      return holds(wider, imageOf(wider)) ? undefined : interval;
    }
    interval = image;
  }
  return undefined;
}

/** The lowest (side 0) or highest (side 1) landing from an interval of one variable. */
function furthestLanding(landings: Landings, [low, high]: Interval, side: number): number {
  const sign = 2 * side - 1;
  let best = -Infinity;
  for (let zoom = 0; zoom < ZOOMS; zoom++) {
    const places = evenly(low, high, SCAN);
    const reached = places.map((x) => sign * extentOf(landings([x])[0])[side]);
    best = Math.max(best, ...reached);
    const top = reached.indexOf(Math.max(...reached));
    if (top <= 0 || top === SCAN - 1) break;
    [low, high] = [places[top - 1], places[top + 1]];
  }
  return sign * best;
}

/** A point that a search has put just outside, against its way from the `start`, counts as on the edge. */
export function isInRegion(region: Region, point: Point, start: Point): boolean {
  return region.every(([low, high], axis) => {
    const inner = point[axis] + 1e-3 * (start[axis] - point[axis]);
    return inner >= (low?.at ?? -Infinity) && inner <= (high?.at ?? Infinity);
  });
}

/**
 * Whether the way to `point` would swap two weights whose order no step changes, as that of two centres of k-means on a line. Steps
 * under the most extreme data are tried from beside the tie, abreast of that point and of the `visited` ones. The start is the first.
 */
export function isPastTie(step: Step, visited: readonly Point[], point: Point, kernels: Kernels): boolean {
  const [start] = visited;
  if (step.scheduled || step.startDraws.length > 0 || step.state.some(({ role }) => role !== "weight"))
    return false;
  const landings = once(() => landingsOf(step, 0, RARITY.utmost, kernels));
  const places = [point, ...Array.from(evenly(0, visited.length - 1, TRIED), (k) => visited[Math.round(k)])];
  const staysBelow = (i: number, j: number) =>
    places.every((place) =>
      SHARES.every((share) => {
        const [middle, half] = [(place[i] + place[j]) / 2, share * Math.abs(place[j] - place[i])];
        const landed = landings()(place.with(i, middle - half).with(j, middle + half));
        return landed[i].every((x, k) => x < landed[j][k]);
      }),
    );
  return start.some((x, i) => start.some((y, j) => x < y && point[i] > point[j] && staysBelow(i, j)));
}

/** Whether steps under the most extreme data can follow the line between two states, from end to end. */
export function canTravel(
  step: Step,
  from: Point,
  to: Point,
  kernels: Kernels,
  rarity: number = RARITY.utmost,
): boolean {
  const landings = landingsOf(step, 0, rarity, kernels);
  const axes = from.flatMap((x, axis) => (to[axis] === x ? [] : [axis]));
  const spread = landings(from).map((landed) => extentOf(landed).reduce((low, high) => high - low));
  const lead = axes.reduce((a, b) =>
    Math.abs(to[b] - from[b]) / spread[b] > Math.abs(to[a] - from[a]) / spread[a] ? b : a,
  );
  let furthest = 0;
  return evenly(0, 1, 4 * SCAN).every((share) => {
    const point = from.map((x, axis) => x + share * (to[axis] - x));
    const ends = extentOf(landings(point)[lead]).map((x) => (x - from[lead]) / (to[lead] - from[lead]));
    furthest = Math.max(furthest, ...ends);
    return furthest > share || share === 1;
  });
}
