/**
 * Other wells, and level ground, where a few learners may stay for so long that they carry the mean. A share p of them
 * that needs τ steps from there adds p τ to it, so each trap is followed down to weights of 1 / τ and below.
 */
import { type Basin, farFieldOf, placeInWords } from "../../dynamics/far-field.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import type { Step } from "../../model/step.ts";
import { evenly, total } from "../../numerics/arrays.ts";
import { resultOf } from "../../numerics/work.ts";
import { type Direction, LEAST_WORTH, type Trap } from "./directions.ts";
import type { PassageLaw } from "./law.ts";

/** Each costs walkers, so only those are followed that seem to be worth the most time. */
const MOST_TRAPS = 4;
/** The estimate of a depth may be short by this factor. */
const LEEWAY = 1.5;
/** A trap reaches this share of the way back to where it is approached from. */
const HALF_WIDTH = 0.3;
/** Over the way to a trap. The last cell is the trap itself. */
const CUTS = evenly(-1, -1e-9, 32);

/** A direction towards each. Home is one too, since most learners may leave it and a few stay. */
export function trapsOf(
  step: Step,
  elements: readonly number[],
  start: readonly number[],
  kernels: Kernels,
): Direction[] {
  const { home, basins, ground } = resultOf(farFieldOf(step, start, 0, kernels));
  const origin = home?.at ?? start;
  const units = ground.stepSizesAt(origin);
  const weights = elements.filter((k) => k < units.length);
  const apart = (a: readonly number[], b: readonly number[]) =>
    total(weights.map((k) => ((a[k] - b[k]) / units[k]) ** 2));

  function towards({ kind, at }: Basin, from: readonly number[], longest: number): Direction {
    const square = apart(at, from);
    const form = weights.map((k) => ({
      element: k,
      centre: from[k],
      factor: (at[k] - from[k]) / units[k] ** 2 / square,
    }));
    const band = [1 - HALF_WIDTH, kind === "well" ? 1 + HALF_WIDTH : Infinity] as const;
    return {
      name: `${kind === "well" ? "the well" : "the level ground"} at ${placeInWords(step, at, weights)}`,
      forms: [form],
      cuts: CUTS,
      trap: { kind: kind as Trap["kind"], at, band, longest },
    };
  }

  // Those that run away never arrive, and so add nothing to the mean.
  const others = basins
    .filter(({ kind, at, matters }) => matters && kind !== "runaway" && apart(at, origin) > 1)
    .toSorted((a, b) => b.depth - b.climb - (a.depth - a.climb))
    .slice(0, MOST_TRAPS);
  const traps = others.map((basin) => {
    const { kind, depth, distance } = basin;
    const longest = Math.exp(LEEWAY * Math.max(0, depth)) * (1 + distance) ** 2;
    return towards(basin, origin, kind === "plateau" ? Infinity : longest);
  });
  if (!home || others.length === 0) return traps;
  const nearest = others.reduce((a, b) => (apart(b.at, origin) < apart(a.at, origin) ? b : a));
  return [...traps, towards(home, nearest.at, Infinity)];
}

/** What a run shows of one trap. */
interface Occupancy {
  /** The probability of being in it, over the second quarter and over the last. */
  readonly early: number;
  readonly held: number;
  /** That of being in it at some time, if it goes on filling as it does until the learners have arrived. */
  readonly share: number;
  /** Whether most of those under way are in it, so that the rate of leaving is its own. */
  readonly holdsMost: boolean;
  /** Whether it soon will, since those outside it are dwindling. */
  readonly willHoldMost: boolean;
}

/** `measure` is the place of its direction among the run's measures. */
export function occupancyOf({ tallies, steps }: PassageLaw, measure: number, mean: number): Occupancy {
  const [[early, earlyRest], [held, rest]] = [1, 3].map((k) => {
    const profiles = tallies.map(({ quarters }) => quarters[k].profiles[measure]);
    return [
      profiles.map((cells) => cells.at(-1)!),
      profiles.map((cells) => total(cells.subarray(0, -1))),
    ].map((times) => total(times) / tallies.length / (steps / 4));
  });
  const later = held > early ? (held - early) * (mean / (steps / 2)) : 0;
  return {
    early,
    held,
    share: Math.min(1, held + later),
    holdsMost: held > rest,
    willHoldMost: rest < earlyRest / 2,
  };
}

/** Whether a `share` of the learners, who need `time` from a trap, could change the mean. They may also arrive sooner. */
export function matters(share: number, time: number, mean: number): boolean {
  return share > 0 && share * Math.max(1, time / mean) > LEAST_WORTH;
}
