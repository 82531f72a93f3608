/** From a pilot run to a survey of where the mass goes. */
import type { Work } from "../../chain/chain.ts";
import type { Interval } from "../../model/step.ts";
import type { QuestionKind } from "../method.ts";
import { latticeSeen } from "./lattice.ts";
import { type Pilot, pilotOf, type Sighting } from "./pilot.ts";
import type { Problem } from "./problem.ts";
import { BULK, type Bulk, type Survey } from "./survey.ts";
import { findTargets } from "./target-search.ts";

export interface Scouting {
  readonly survey: Survey;
  /** Points of the targets. */
  readonly targets: readonly (readonly number[])[];
  /** Whether the pilot saw all the time that is asked about. */
  readonly complete: boolean;
}

const VISITS_PER_SIGHTING = 6;
const RUNAWAY = 1e6;
const MOST_BULKS = 12;
/** Walkers that have not arrived by then, in a pilot that did not end, may be on their way to infinity. */
const TRUSTED_STEPS = 1024;
/** With fewer arrivals, the pilot says little of the way to the targets. */
const ENOUGH_ARRIVALS = 32;

export function* scout<K extends QuestionKind>({ step, question, scheme, host }: Problem<K>): Work<Scouting> {
  const at = question.kind === "evolve" ? question.at : [];
  const pilot = yield* pilotOf(step, at, at.at(-1) ?? Infinity, host.kernels);
  const isPassage = question.kind === "passage";
  const seen =
    question.kind === "evolve" || (isPassage && pilot.complete)
      ? pilot.sightings
      : beforeRunaway(pilot.sightings, isPassage ? TRUSTED_STEPS : Infinity);
  const bulks = seen.map(bulkOf);
  const start =
    bulks[0]?.map((quantiles) => quantiles[3]) ??
    pilot.arrivals[0] ??
    step.state.flatMap(({ labels }) => labels.map(() => 0));
  const box = start.map((x, a): Interval => {
    const ends = [x, ...bulks.flatMap((bulk) => [bulk[a][0], bulk[a][BULK.length - 1]])];
    return [Math.min(...ends), Math.max(...ends)];
  });
  const isInBox = (point: readonly number[]) => point.every((x, a) => x >= box[a][0] && x <= box[a][1]);
  const visited = [start, ...seen.flatMap(visitsOf).filter(isInBox)];

  const isLost = isPassage && pilot.arrivals.length < ENOUGH_ARRIVALS;
  const searched = box.map(([low, high]): Interval => (low < high ? [low, high] : [low - 1, high + 1]));
  const targets = isLost ? findTargets(step, searched, host.kernels) : [];
  const ranges = step.state.flatMap(({ labels, range }) => labels.map((_, i) => range?.[i]));
  const hinted =
    isLost || question.kind === "equilibrium" ? box.map((interval, a) => ranges[a] ?? interval) : box;
  const corners = [box, hinted].flatMap((intervals) =>
    [0, 1].map((side) => intervals.map((interval) => interval[side])),
  );
  const wanted = isPassage
    ? []
    : bulks.filter((_, k) => (at.includes(seen[k].n) && seen[k].n > 0) || k === seen.length - 1);
  const survey = {
    start,
    visited,
    landmarks: [...corners, ...targets, ...nearArrivals(pilot)],
    bulks: [...fewOf(wanted), ...(step.startDraws.length > 0 ? bulks.slice(0, 1) : [])],
    lattices: start.map((_, a) =>
      scheme.takesSteps && seen.length > 0 ? latticeSeen(step, pilot, a) : undefined,
    ),
    n: seen.at(-1)?.n ?? 0,
  };
  return { survey, targets: [...targets, ...pilot.arrivals.slice(0, 1)], complete: pilot.complete };
}

/** The survey, with what a first grid has found. */
export function revised(survey: Survey, bulks: readonly Bulk[]): Survey {
  const points = bulks.flatMap((bulk) => BULK.map((_, k) => bulk.map((quantiles) => quantiles[k])));
  return { ...survey, bulks: fewOf(bulks), visited: [...survey.visited, ...points] };
}

/** The sightings up to step `last`, and up to the time at which the middle of the ensemble has left its early scale far behind. */
function beforeRunaway(sightings: readonly Sighting[], last: number): Sighting[] {
  const sizes = sightings.map((sighting) =>
    Math.max(...bulkOf(sighting).flatMap((quantiles) => quantiles.slice(2, -2).map(Math.abs))),
  );
  const early = Math.max(...sizes.slice(0, 3)) || Infinity;
  const end = sightings.findIndex(({ n }, k) => n > last || sizes[k] > RUNAWAY * early);
  return end < 0 ? [...sightings] : sightings.slice(0, end);
}

function bulkOf({ columns }: Sighting): Bulk {
  return columns.map((column) => {
    const sorted = column.toSorted();
    return BULK.map((p) => sorted[Math.round(p * (sorted.length - 1))]);
  });
}

function visitsOf({ columns }: Sighting): number[][] {
  const count = Math.min(VISITS_PER_SIGHTING, columns[0].length);
  return Array.from({ length: count }, (_, i) => columns.map((column) => column[i]));
}

/** A box about most of the landings in a target: a few may have jumped far into it. */
function nearArrivals({ arrivals }: Pilot): number[][] {
  if (arrivals.length === 0) return [];
  const bulk = bulkOf({
    n: 0,
    columns: arrivals[0].map((_, a) => Float64Array.from(arrivals, (point) => point[a])),
  });
  return [1, BULK.length - 2].map((k) => bulk.map((quantiles) => quantiles[k]));
}

function fewOf(bulks: readonly Bulk[]): Bulk[] {
  const every = Math.ceil(bulks.length / MOST_BULKS);
  return bulks.filter((_, k) => k === 0 || (bulks.length - 1 - k) % every === 0);
}
