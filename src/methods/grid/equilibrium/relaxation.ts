/** How an equilibrium is approached: its relaxation time, its slow modes, and the current that keeps flowing in it. */
import { currentOf } from "../../../chain/current.ts";
import type { Mode } from "../../../chain/modes.ts";
import { ROUNDING } from "../../../estimate/error-terms.ts";
import type { Quantity } from "../../../estimate/quantity.ts";
import { type Distribution, interdecileRange } from "../../../estimate/state.ts";
import type { Equilibrium } from "../../../result/types.ts";
import type { GridReader } from "../readout.ts";
import type { StationarySolution } from "./stationary.ts";

const MODES_SHOWN = 3;
const CURRENT_POINTS = 25;

/**
 * Under a tail x^−α, ln |w| diffuses, and the modes form a continuum. Over a length L of ln |w|, the slowest falls
 * faster than the continuum's edge by a share of about (2π / α L)². This is that share, for a grid of these `nodes`.
 */
export function continuumShare(index: number, nodes: Float64Array, distribution: Distribution): number {
  const width = interdecileRange(distribution, 0);
  return ((2 * Math.PI) / (index * Math.log((nodes[nodes.length - 1] - nodes[0]) / width))) ** 2;
}

/** `cutOff` is the `continuumShare` under a heavy tail, and else 0. */
export function relaxationOf(slowest: Mode | undefined, cutOff: number, tolerance: number): Quantity {
  const time = slowest?.time ?? NaN;
  const errors = {
    solver: time * (slowest?.error ?? 0),
    truncation: 2 * time * cutOff,
    rounding: time * ROUNDING,
  };
  return { value: time, kind: "time", goal: tolerance * time, errors, isOptional: true };
}

/** Of the modes that an answer uses. None if a slower one was sighted and not found. */
export function modeTimesOf({ chain, modes }: StationarySolution): number[] {
  const used = modes.slice(0, chain.space.axes.length > 2 ? 1 : MODES_SHOWN);
  return used.filter(({ error }) => error < Infinity).map(({ time }) => time);
}

export function dynamicsOf(
  { chain, mass, modes }: StationarySolution,
  reader: GridReader,
  distribution: Distribution,
): Pick<Equilibrium, "current" | "modes"> {
  const { axes, layers } = chain.space;
  if (axes.length > 2 || layers) return {};
  const shown = modes
    .slice(0, MODES_SHOWN)
    .map((mode) => ({ relaxation: mode.time, period: mode.period, ...reader.shapeOf(mode.masses()) }));
  const box = axes.map(
    (_, axis) => [distribution.quantile(axis, 1e-3), distribution.quantile(axis, 1 - 1e-3)] as const,
  );
  const hasRoom = box.every(([low, high]) => low < high);
  return { modes: shown, ...(hasRoom && { current: currentOf(chain, mass, box, CURRENT_POINTS) }) };
}
