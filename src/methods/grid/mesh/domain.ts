/** The domain of a question: where the mass goes, by a pilot run, and the targets and wells that the pilot did not reach. */
import { type Basin, type FarField, farFieldOf } from "../../../dynamics/far-field.ts";
import {
  beforeRunaway,
  type Pilot,
  pilotOf,
  type PilotSnapshot,
  type QuantileSummary,
  settledSummary,
  SUMMARY_LEVELS,
  summaryOf,
} from "../../../dynamics/pilot.ts";
import { isInRegion, isPastTie } from "../../../dynamics/reachable.ts";
import { landingsFrom } from "../../../dynamics/step-size.ts";
import { findPoints } from "../../../dynamics/target-search.ts";
import { isCondition } from "../../../formula/measure.ts";
import { type Interval, stateSize, weightLabels } from "../../../model/step.ts";
import type { SharedWork } from "../../../numerics/work.ts";
import type { QuestionKind } from "../../method.ts";
import type { Problem } from "../problem.ts";
import { type Edges, edgesOf } from "./edges.ts";
import type { MeshSizing } from "./grading.ts";

type Point = readonly number[];
type Box = readonly Interval[];

export interface Domain {
  readonly sizing: MeshSizing;
  /** Points of the targets. */
  readonly targets: readonly Point[];
  /** A point of each target, and of each event that an expectation names, where one was found. */
  readonly events: readonly Point[];
  /** The starts that a map covers. */
  readonly mapped: Box;
  /** Whether the pilot saw all the time that is asked about. */
  readonly complete: boolean;
  /** Whether all its walkers arrived, so that an arrival is no rare event. */
  readonly hasArrived: boolean;
  readonly hasOverflows: boolean;
  /** The basins that could matter to this question. The mesh covers them. */
  readonly far: FarField;
  /** All the basins in the reachable region, however long it takes to get there. */
  readonly remote: readonly Basin[];
  readonly edges: Edges;
}

const VISITS_PER_SNAPSHOT = 6;
const MOST_SUMMARIES = 12;
/** Walkers that have not arrived by then, in a pilot that did not end, may be on their way to infinity. */
const TRUSTED_STEPS = 1024;
const PASSAGE_STEPS = 3072;
/** With fewer arrivals, the pilot says little of the way to the targets. */
const ENOUGH_ARRIVALS = 32;
const ENOUGH_WAITING = 100;
/** Against the pilot's own box: how far out an event that it did not see is looked for, and a barrier may be crossed in its time. */
const [RARE_REACH, BARRIER_REACH] = [8, 4];
/** By the number of axes: the most steps over which the core is stretched to a basin. A farther one gets wide cells. */
const RESOLVED_DISTANCE = [2e4, 400, 120];
const LIKELY_CLIMB = 40;

export async function* domainOf<K extends QuestionKind>(problem: Problem<K>): SharedWork<Domain> {
  const { step, question, scheme, host } = problem;
  const at = question.kind === "evolve" ? question.at : [];
  const isPassage = question.kind === "passage";
  const { whole, columns } = problem.walked;
  const run = yield* pilotOf(whole, at, at.at(-1) ?? (isPassage ? PASSAGE_STEPS : Infinity), host.kernels);
  const pilot = scheme.trusted(alongAxes(run, columns), question);
  const isTrusted =
    question.kind === "evolve" || (isPassage && (pilot.snapshots.at(-1)?.n ?? 0) < PASSAGE_STEPS);
  const seen = isTrusted
    ? pilot.snapshots
    : beforeRunaway(pilot.snapshots, isPassage ? TRUSTED_STEPS : Infinity);
  const summaries = seen.map((snapshot) => summaryOf(snapshot));
  const start =
    summaries[0]?.map((quantiles) => quantiles[3]) ??
    pilot.arrivals[0] ??
    Array<number>(stateSize(step)).fill(0);
  const box = hullOf([
    start,
    ...summaries.flatMap((summary) =>
      [0, SUMMARY_LEVELS.length - 1].map((k) => summary.map((quantiles) => quantiles[k])),
    ),
  ]);

  const isLost = isPassage && pilot.arrivals.length < ENOUGH_ARRIVALS;
  const conditions = [...step.targets, ...step.expectations].map(({ value }) => value).filter(isCondition);
  const found = findPoints(
    step,
    conditions,
    grown(box, 1),
    isLost || question.maps ? Infinity : RARE_REACH,
    host.kernels,
  );
  const events = [...found, ...nearArrivals(pilot)];
  const known = hullOf([...cornersOf(box), ...events]);
  const isUnseen = isLost || (!isPassage && !pilot.complete);
  const n = seen.at(-1)?.n ?? 0;
  const visited = [start, ...seen.flatMap(visitsOf).filter((point) => isInside(point, box))];
  const landings = yield* landingsFrom(step, [...cornersOf(known), ...visited], n, host.kernels);
  const { home, basins: anywhere } = yield* farFieldOf(step, start, n, host.kernels);
  const wells = [...(home ? [home] : []), ...anywhere.filter(({ isNoiseFree }) => isNoiseFree)].map(
    ({ at }) => at,
  );
  const edges = yield* edgesOf(problem, visited, box, wells);
  const all = anywhere.filter(
    ({ at }) => isInRegion(edges.region, at, start) && !isPastTie(step, visited, at, host.kernels),
  );
  const isTimed = question.kind === "evolve" && pilot.complete;
  const basins = all.filter(
    (basin) =>
      isInside(basin.at, landings) ||
      (basin.matters &&
        (isTimed
          ? isInside(basin.barrier, grown(box, BARRIER_REACH))
          : !isPassage || basin.kind !== "runaway")),
  );
  // In a given time few learners cross a barrier. On one axis their way costs less than the level that wide cells would waste.
  const mayResolve = ({ kind, barrier }: Basin) =>
    !isTimed || (box.length === 1 && kind === "well" && isInside(barrier, grown(box, BARRIER_REACH)));
  const resolved = basins.filter(
    (basin) => !basin.isDead && mayResolve(basin) && isWorthResolving(basin, known),
  );
  const ways = await waysTo(resolved, problem, known, start, isUnseen);
  const ends = edges.stillPoints.flatMap(({ at, attracts }) =>
    attracts && question.kind === "equilibrium" ? [at] : [],
  );
  const landmarks = [...cornersOf(known), ...ways, ...ends];
  const settled = isUnseen && !isPassage && ways.length === 0 ? settledSummary(seen) : undefined;
  const mapped = hinted(problem, grown(hullOf(isLost ? landmarks : cornersOf(known)), 1.2)).map(
    (interval, a): Interval => (a < weightLabels(step).length ? interval : [start[a], start[a]]),
  );

  // A grid much coarser than where the mass waits would give the same wrong time at every level.
  const waiting = seen.findLastIndex(({ n, columns }) => n > 0 && columns[0].length >= ENOUGH_WAITING);
  const isWanted = (k: number) => (at.includes(seen[k].n) && seen[k].n > 0) || k === seen.length - 1;
  const wanted = summaries.filter((_, k) => (isPassage ? k === waiting : isWanted(k)));
  const hasArrived = isPassage && isTrusted && !isLost;
  const sizing = {
    start,
    visited,
    reach: hullOf([...cornersOf(landings), ...basins.map((basin) => basin.at)]),
    landmarks: [...landmarks, ...(question.maps ? cornersOf(mapped) : [])],
    summaries: [
      ...fewOf(settled ? wanted.with(-1, settled) : wanted),
      ...(step.startDraws.length > 0 ? summaries.slice(0, 1) : []),
    ],
    bounds: edges.bounds,
    foci: edges.foci,
    needs:
      scheme.needs && (yield* scheme.needs(step, question, grown(known, 1), pilot.arrivals, host.kernels)),
    lattices: [],
    isStepwise: isPassage || ways.length > 0 || found.length > 0,
    ...(hasArrived && ways.length === 0 && { aboutTargets: hullOf(events) }),
    n,
  };
  return {
    sizing: scheme.sized(sizing, step, question),
    targets: isPassage ? events : [],
    events: found,
    mapped,
    complete: pilot.complete || settled !== undefined,
    hasArrived,
    hasOverflows: pilot.hasOverflows,
    far: { home, basins },
    remote: all,
    edges,
  };
}

/** What a pilot saw of these `columns` of its state. */
function alongAxes(pilot: Pilot, columns: readonly number[]): Pilot {
  const chosen = <T>(all: readonly T[]) => columns.map((column) => all[column]);
  return {
    ...pilot,
    snapshots: pilot.snapshots.map((snapshot) => ({ ...snapshot, columns: chosen(snapshot.columns) })),
    arrivals: pilot.arrivals.map(chosen),
  };
}

/** The sizing, with what a first grid has found. */
export function revised(sizing: MeshSizing, summaries: readonly QuantileSummary[]): MeshSizing {
  const points = summaries.flatMap((summary) =>
    SUMMARY_LEVELS.map((_, k) => summary.map((quantiles) => quantiles[k])),
  );
  return { ...sizing, summaries: fewOf(summaries), visited: [...sizing.visited, ...points] };
}

/**
 * Points about the basins, and on the ways to them. In several variables a way that the pilot `isUnseen` to take leads
 * over a saddle, which is a zero of the drift. On one axis the way is plain, and a given range is cheap to cover.
 */
async function waysTo<K extends QuestionKind>(
  basins: readonly Basin[],
  problem: Problem<K>,
  known: Box,
  start: Point,
  isUnseen: boolean,
): Promise<Point[]> {
  const { step, question, host } = problem;
  const places = basins.map(({ kind, at, barrier }) => (kind === "well" ? at : barrier));
  const isHinted = isUnseen && start.length === 1 && question.kind !== "passage" && step.state[0].range;
  const mayTurn = isUnseen && start.length > 1 && (question.kind === "passage" || places.length > 0);
  if (mayTurn) {
    const { zerosOfDrift } = await import("../../../dynamics/fixed-points.ts");
    const hull = hullOf([...cornersOf(known), ...places]);
    const longest = Math.max(...hull.map(([low, high]) => high - low));
    const square = hull.map(([low, high]): Interval => [
      (low + high - longest) / 2,
      (low + high + longest) / 2,
    ]);
    const zeros = zerosOfDrift(step, hinted(problem, grown(square, 1.5)), host.kernels);
    places.push(...zeros.filter(({ flat }) => !flat && zeros.length > 1).map(({ at }) => at));
  }
  const spread = known.map(([low, high]) => (high - low) / 8);
  return [
    ...places.flatMap((at) => [-1, 1].map((side) => start.map((x, a) => (at[a] ?? x) + side * spread[a]))),
    ...(isHinted ? cornersOf(hinted(problem, known)) : []),
  ];
}

/** On a straight line through several variables, a long climb says little. Wide cells then show whether mass gets there. */
function isWorthResolving({ at, distance, climb }: Basin, known: Box): boolean {
  const isLikely = known.length === 1 || climb < LIKELY_CLIMB || isInside(at, grown(known, BARRIER_REACH));
  return isLikely && distance <= RESOLVED_DISTANCE[known.length - 1];
}

const isInside = (point: Point, box: Box) => point.every((x, a) => x >= box[a][0] && x <= box[a][1]);

/** The model's own range, where it gives one. */
function hinted<K extends QuestionKind>({ step }: Problem<K>, box: Box): Box {
  const ranges = step.state.flatMap(({ labels, range }) => labels.map((_, i) => range?.[i]));
  return box.map((interval, a) => ranges[a] ?? interval);
}

function hullOf(points: readonly Point[]): Box {
  return points[0].map((_, a) => [
    Math.min(...points.map((point) => point[a])),
    Math.max(...points.map((point) => point[a])),
  ]);
}

function cornersOf(box: Box): Point[] {
  return [0, 1].map((side) => box.map((interval) => interval[side]));
}

/** About its middle. A side of no length gets the length 2. */
function grown(box: Box, factor: number): Box {
  return box.map(([low, high]) => {
    const half = factor * ((high - low) / 2 || 1);
    return [(low + high) / 2 - half, (low + high) / 2 + half];
  });
}

function visitsOf({ columns }: PilotSnapshot): Point[] {
  const count = Math.min(VISITS_PER_SNAPSHOT, columns[0].length);
  return Array.from({ length: count }, (_, i) => columns.map((column) => column[i]));
}

/** A box about most of the landings in a target: a few may have jumped far into it. */
function nearArrivals({ arrivals }: Pilot): Point[] {
  if (arrivals.length === 0) return [];
  const summary = summaryOf({
    columns: arrivals[0].map((_, a) => Float64Array.from(arrivals, (point) => point[a])),
  });
  return [1, SUMMARY_LEVELS.length - 2].map((k) => summary.map((quantiles) => quantiles[k]));
}

function fewOf(summaries: readonly QuantileSummary[]): QuantileSummary[] {
  const every = Math.ceil(summaries.length / MOST_SUMMARIES);
  return summaries.filter((_, k) => k === 0 || (summaries.length - 1 - k) % every === 0);
}
