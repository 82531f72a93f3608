/** Where to look, along the weights for which the model gives no range. */
import { MOST_SEARCHED, type Zero, zerosOfDrift } from "../dynamics/fixed-points.ts";
import { firstRunaway, pilotOf, type PilotSnapshot, summaryOf, unlessUndefined } from "../dynamics/pilot.ts";
import { workOf } from "../formula/measure.ts";
import type { Interval } from "../model/step.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Box, FrozenStep, Point } from "../quadrature/frozen-step.ts";
import { isAffine, sharpened } from "./zeros.ts";

/** The share of the walkers left out on each side. */
const STRAYS = 0.02;
/** Optima are sought so many times the walkers' spread around them, and then their size, until some are found. */
const REACHES = { spread: [3, 100], size: [3, 100, 1e4, 1e8] };
/** A box is searched only if it is this many times as wide as the last along some weight. */
const WIDER = 4;
/** More optima than this are a pattern that goes on, and no reason to widen the range. */
const MOST_TAKEN_IN = 8;
/** Added on each side, against the width. */
const MARGIN = 0.3;
/** Against its distance from 0: a narrower range would leave differences too few digits. */
const NARROWEST = 1e-7;

/** It takes in the zero that is `known`, if that is an optimum. */
export function* rangeOf(frozen: FrozenStep, known: Zero | undefined): Work<Interval[]> {
  const { step, start } = frozen;
  const declared = step.state.flatMap(({ role, labels, range }) =>
    role === "weight" ? labels.map((_, i) => range?.[i]) : [],
  );
  if (declared.every((interval) => interval !== undefined)) return declared;

  const visited = [start, ...cornersOf(yield* pilotSnapshots(frozen))];
  const seen = declared.map((_, k) => hull(visited, k));
  const isSearched = declared.length <= MOST_SEARCHED && !(known && isAffine(frozen));
  const optima = [
    ...(isSearched ? optimaAround(frozen, seen, declared) : []),
    ...(known?.stable ? [known.at] : []),
  ];
  return declared.map((interval, k) => interval ?? withMargin(hull([...visited, ...optima], k)));
}

/** None, if walkers reach a place where the rule has no value: such a rule is worth a look too. */
function* pilotSnapshots({ step, kernels, start }: FrozenStep): Work<readonly PilotSnapshot[]> {
  const steps = Math.ceil(
    ALLOWANCE.pilot.range / (workOf(step.state.map(({ next }) => next)) + COST.pilot.weight * start.length),
  );
  const pilot = yield* unlessUndefined(pilotOf({ ...step, targets: [] }, [], Math.max(steps, 2), kernels));
  return pilot?.snapshots ?? [];
}

/** Two corners for each snapshot. Of walkers that run away, only the first step counts. */
function cornersOf(snapshots: readonly PilotSnapshot[]): Point[] {
  const summaries = snapshots.map((snapshot) => summaryOf(snapshot, [STRAYS, 1 - STRAYS]));
  const kept = firstRunaway(summaries) < Infinity ? summaries.slice(0, 2) : summaries;
  return kept.flatMap((summary) => [0, 1].map((side) => summary.map((ends) => ends[side])));
}

function optimaAround(frozen: FrozenStep, seen: Box, declared: readonly (Interval | undefined)[]): Point[] {
  const sizes = seen.map(([low, high]) => Math.max(high - low, Math.abs(low), Math.abs(high)) || 1);
  const spreads = seen.map(([low, high], k) => Math.max(high - low, NARROWEST * sizes[k]));
  const reaches = [
    ...REACHES.spread.map((reach) => spreads.map((spread) => reach * spread)),
    ...REACHES.size.map((reach) => sizes.map((size) => reach * size)),
  ];
  let [most, last]: [Zero[], number[]] = [[], sizes.map(() => 0)];
  for (const [k, by] of reaches.entries()) {
    if (most.length > 0 && k > REACHES.spread.length) break;
    if (by.every((length, i) => length < WIDER * last[i])) continue;
    last = by;
    const box = seen.map(([low, high], i): Interval => declared[i] ?? [low - by[i], high + by[i]]);
    const found = zerosOfDrift(frozen.step, box, frozen.kernels);
    if (found.filter(({ stable }) => stable).length > MOST_TAKEN_IN) break;
    const effort = { refinement: 1, work: ALLOWANCE.search.fixedPoints };
    const optima = sharpened(frozen, found, box, effort).zeros.filter(({ stable }) => stable);
    if (optima.length > most.length) most = optima;
  }
  return most.filter(({ flat }) => !flat).map(({ at }) => at);
}

function hull(points: readonly Point[], axis: number): Interval {
  const values = points.map((point) => point[axis]);
  return [Math.min(...values), Math.max(...values)];
}

function withMargin([low, high]: Interval): Interval {
  const margin = MARGIN * Math.max(high - low, NARROWEST * Math.abs(low)) || 1;
  return [low - margin, high + margin];
}
