/**
 * Variables that only ever move by whole multiples of one spacing, as under the sign rule (Leen and Moody, eq. 21). A
 * grid on such a lattice needs no interpolation and no refinement.
 *
 * The lattice is read from a pilot's positions, so it is also found for momentum, for `state`, and where the formulas
 * do not prove it. It is a conjecture, which the rows of a chain then check.
 */
import { LATTICE_SLACK } from "../kernel/linear/deposition.ts";
import { firstRate, type Interval, type Step } from "../model/step.ts";
import type { Pilot } from "./pilot.ts";

/** The points (k + phase) / density, for whole k. Dividing makes 7 steps of 0.1 exactly 0.7. */
export interface Lattice {
  readonly density: number;
  readonly phase: number;
}

/** A spacing this much smaller than the distances seen is taken for rounding. */
const MOST_POINTS = 2 ** 16;
/** Of one step, against the start and the rate. */
const ROUNDING = 1e-14;

export function latticeThrough(point: number, spacing: number): Lattice {
  const offset = point / spacing - Math.round(point / spacing);
  return { density: 1 / spacing, phase: Math.abs(offset) < 1e-9 ? 0 : offset };
}

export function isOn({ density, phase }: Lattice, x: number): boolean {
  const index = x * density - phase;
  return Math.abs(index - Math.round(index)) < LATTICE_SLACK;
}

/** The lattice on which the pilot found one state variable, if it found one. The chain's rows then check it. */
export function latticeSeen(step: Step, pilot: Pilot, axis: number): Lattice | undefined {
  const origin = pilot.snapshots[0].columns[axis][0];
  const rate = firstRate(step);
  const distances = pilot.snapshots.flatMap(({ columns }) =>
    Array.from(columns[axis], (x) => Math.abs(x - origin)),
  );
  const farthest = distances.reduce((a, b) => Math.max(a, b), 0);
  if (farthest === 0) return latticeThrough(origin, rate);
  let spacing = step.signRule ? rate : farthest;
  for (const distance of distances) {
    // Euclid's algorithm. Its result is then made to divide the farthest distance, so that no error builds up.
    for (
      let rest = distance;
      (rest = Math.abs(rest - spacing * Math.round(rest / spacing))) > 1e-10 * farthest;
    ) {
      if (rest < farthest / MOST_POINTS) return undefined;
      [rest, spacing] = [spacing, rest];
    }
    spacing = farthest / Math.round(farthest / spacing);
  }
  // Beside one huge excursion all else would pass for rounding, but the first move that is seen is none.
  const first = distances.find(
    (distance) => distance > ROUNDING * Math.max(Math.abs(origin), Math.abs(rate)),
  );
  if (first !== undefined && first < spacing / 2) return undefined;
  const multiple = Math.round(spacing / rate);
  const lattice = latticeThrough(
    origin,
    Math.abs(spacing / rate - multiple) < 1e-9 ? multiple * rate : spacing,
  );
  return distances.every((distance) => isOn(lattice, origin + distance)) ? lattice : undefined;
}

/** The lattice's points that cover an interval: at least two. */
export function latticeNodes({ density, phase }: Lattice, [low, high]: Interval): Float64Array {
  const first = Math.floor(low * density - phase + LATTICE_SLACK);
  const last = Math.ceil(high * density - phase - LATTICE_SLACK);
  return Float64Array.from(
    { length: Math.max(last - first + 1, 2) },
    (_, k) => (first + k + phase) / density,
  );
}
