/** Where to look, along the weights for which the model gives no range. */
import { MOST_SEARCHED, zerosOfDrift } from "../dynamics/fixed-points.ts";
import { firstRunaway, pilotOf, type PilotSnapshot, summaryOf, unlessUndefined } from "../dynamics/pilot.ts";
import { workOf } from "../formula/measure.ts";
import type { Interval } from "../model/step.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Box, FrozenStep, Point } from "../quadrature/frozen-step.ts";

/** The share of the walkers left out on each side. */
const STRAYS = 0.02;
/** Optima are sought this far around the walkers, against their spread or size, until some are found. */
const REACHES = [3, 100, 1e4];
/** More optima than this are a pattern that goes on, and no reason to widen the range. */
const MOST_TAKEN_IN = 8;
/** Added on each side, against the width. */
const MARGIN = 0.3;
/** Against its distance from 0: a narrower range would leave differences too few digits. */
const NARROWEST = 1e-3;

/** It takes in the optima that are `known`. */
export function* rangeOf(frozen: FrozenStep, known: readonly Point[]): Work<Interval[]> {
  const { step, start } = frozen;
  const declared = step.state.flatMap(({ role, labels, range }) =>
    role === "weight" ? labels.map((_, i) => range?.[i]) : [],
  );
  if (declared.every((interval) => interval !== undefined)) return declared;

  const visited = [start, ...cornersOf(yield* pilotSnapshots(frozen))];
  const seen = declared.map((_, k) => hull(visited, k));
  const optima = declared.length <= MOST_SEARCHED ? optimaAround(frozen, seen, declared) : known;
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

function optimaAround(
  { step, kernels }: FrozenStep,
  seen: Box,
  declared: readonly (Interval | undefined)[],
): Point[] {
  for (const reach of REACHES) {
    const box = seen.map(([low, high], k): Interval => {
      const by = reach * Math.max(high - low, Math.abs(low), Math.abs(high), 1);
      return declared[k] ?? [low - by, high + by];
    });
    const zeros = zerosOfDrift(step, box, kernels).filter(({ stable }) => stable);
    if (zeros.length > MOST_TAKEN_IN) return [];
    if (zeros.length > 0) return zeros.filter(({ flat }) => !flat).map(({ at }) => at);
  }
  return [];
}

function hull(points: readonly Point[], axis: number): Interval {
  const values = points.map((point) => point[axis]);
  return [Math.min(...values), Math.max(...values)];
}

function withMargin([low, high]: Interval): Interval {
  const margin = MARGIN * Math.max(high - low, NARROWEST * Math.abs(low)) || 1;
  return [low - margin, high + margin];
}
