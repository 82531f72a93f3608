/** What the trials along one setting's range show: their dips, and the cells that are too wide to tell what is in them. */
import type { Valued } from "../../numerics/minimize.ts";

/** A trial with a value, at its place in [0, 1]. */
export interface Placed extends Valued {
  readonly place: number;
}

/** A whole wave of the objective is resolved if it has so many cells. */
const WAVE = 6;

export const isWorse = (a: Valued, b: Valued): boolean => a.value - a.error > b.value + b.error;

/** The indices of the dips and the peaks, in turn. A rise or fall within the errors does not count. */
function turnsOf(line: readonly Placed[]): { at: number; isDip: boolean }[] {
  const turns: { at: number; isDip: boolean }[] = [];
  let [low, high] = [0, 0];
  for (const [k, own] of line.entries()) {
    if (own.value < line[low].value) low = k;
    if (own.value > line[high].value) high = k;
    const last = turns.at(-1);
    if (!last?.isDip && isWorse(own, line[low])) turns.push({ at: low, isDip: true });
    else if (last?.isDip !== false && isWorse(line[high], own)) turns.push({ at: high, isDip: false });
    else continue;
    [low, high] = [k, k];
  }
  const last = turns.at(-1);
  return last ? [...turns, { at: last.isDip ? high : low, isDip: !last.isDip }] : [];
}

/** How far a convex dip may sink below its lowest trial: each side's secant, carried across the other cell. */
function depthAt(line: readonly Placed[], k: number): number {
  if (k === 0 || k === line.length - 1) return 0;
  const [left, own, right] = line.slice(k - 1, k + 2);
  const ratio = (right.place - own.place) / (own.place - left.place);
  return Math.max((left.value - own.value) * ratio, (right.value - own.value) / ratio);
}

export function dipsAlong<Own extends Placed>(line: readonly Own[]): Own[] {
  return turnsOf(line).flatMap(({ at, isDip }) => (isDip ? [line[at]] : []));
}

/**
 * The cells, wider than `least`, of waves that have too few, and of dips that may sink as low as `best`. The dip at the
 * place `settled` is known. The line ascends by place.
 */
export function openCells<Own extends Placed>(
  line: readonly Own[],
  best: Valued,
  settled: number,
  least: number,
): [Own, Own][] {
  const turns = turnsOf(line);
  const open = new Set<number>();
  for (const [j, { at, isDip }] of turns.entries()) {
    const end = turns[j + 2]?.at ?? Infinity;
    if (turns.length > 3 && end - at < WAVE) for (let k = at; k < end; k++) open.add(k);
    const { value, error, place } = line[at];
    const depth = isDip && place !== settled ? depthAt(line, at) : 0;
    if (depth > error && !isWorse({ value: value - depth, error }, best)) open.add(at - 1).add(at);
  }
  return [...open]
    .map((k): [Own, Own] => [line[k], line[k + 1]])
    .filter(([a, b]) => b.place - a.place > least);
}
