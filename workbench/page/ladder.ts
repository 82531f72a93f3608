/** The values that a slider stops at. They are round, so that a link and a command stay short. */
import { range, ticks } from "d3-array";
import type { Knob } from "../protocol.ts";

const NOTCHES_A_DECADE = 48;
/** In decades below and above the model's own. */
const RATES = [-1.3, 1];
const STEPS = [-2, 2];

function geometric(middle: number, [below, above]: number[]): number[] {
  const powers = range(below, above + 1e-9, 1 / NOTCHES_A_DECADE);
  return powers.map((power) => Number((middle * 10 ** power).toPrecision(2)));
}

function stops({ name, written, isWhole }: Knob): number[] {
  const size = Math.abs(written);
  if (name === "rate") return geometric(written, RATES);
  if (name === "momentum" && size < 1) return ticks(0, 0.99, 100);
  if (isWhole) return geometric(1, [0, Math.log10(Math.max(64, 8 * size))]).map(Math.round);
  if (written === 0) return ticks(0, 1, 100);
  // A number a little under 1 is most often a decay or a correlation.
  if (written > 0.5 && written < 1) return ticks(0, 1, 100).slice(0, -1);
  return ticks(0, 4 * size, 100).map((value) => Math.sign(written) * value + 0);
}

const ordered = (values: number[]) => [...new Set(values)].sort((a, b) => a - b);

export const ladderOf = (knob: Knob): number[] => ordered([knob.written, ...stops(knob)]);

/** For an end of the search for the best rate. */
export const rateLadder = (usual: number): number[] => ordered([usual, ...geometric(usual, STEPS)]);

export function stepLadder(usual: number, most: number): number[] {
  return ordered([usual, ...geometric(usual, STEPS).map(Math.ceil)]).filter((steps) => steps <= most);
}
