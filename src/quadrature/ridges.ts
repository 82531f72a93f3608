/**
 * Narrow smooth features that lie across several draws, such as that of exp(−(y − w x)² / 2σ²) for a small σ. Each line
 * through the data meets such a ridge at a place of its own, which interval arithmetic finds.
 */
import type { Bindings } from "../formula/evaluate.ts";
import {
  isGentle,
  isSmooth,
  KINDS,
  piecesOf,
  type Span,
  summitOf,
  watchedArguments,
  watchesOf,
} from "../formula/features.ts";
import { type Expr, topological, type Variable } from "../formula/graph.ts";
import { Intervals, SOURCE } from "../formula/intervals.ts";
import { dependents } from "../formula/rewrite.ts";
import { hasFewValues, MOST_BOUNDED, sizeOfPass } from "../model/slices.ts";
import type { Draw } from "../model/step.ts";
import { product } from "../numerics/arrays.ts";
import { isContinuous } from "../numerics/cubature.ts";
import { depthOf, massOf, type Profile, profileOf } from "../numerics/profile.ts";
import { continuousOf, lawsOf } from "./nodes.ts";

/** Summits are sought among no more continuous draws than this, and for no more operations. */
const SUMMITS = { draws: 16, operations: 4 };

export interface Ridges {
  /** Whether there may be one anywhere in this box of the inputs. It takes one pass over the formulas. */
  mayExist(low: readonly number[], high: readonly number[]): boolean;
  /** The pieces on which the formulas are resolved, of the line through `data` along one of its scalars. */
  piecesOn(point: readonly number[], data: readonly number[], along: number, profile: Profile): Span[];
  /** For each narrow peak in several draws at once, the middle of its top and that top's probability. `data` gives the finite draws. */
  summitsAt(point: readonly number[], data: readonly number[]): { chance: number; data: number[] }[];
  /** The work of all calls so far. */
  spent(): number;
}

/**
 * Undefined if no operation could make one, or if a pass has more scalars than the `most`. Switches, and what the slices of
 * single draws cover, count only with `everyWatch`.
 */
export function ridgesOf(
  draws: readonly Draw[],
  roots: readonly Expr[],
  known: Bindings,
  inputs: readonly Variable[],
  { everyWatch = false, most = MOST_BOUNDED } = {},
): Ridges | undefined {
  const [laws, traced] = [lawsOf(draws), continuousOf(draws)];
  const isSliceable = !everyWatch && laws.every((law) => isContinuous(law) || hasFewValues(law));
  if (isSliceable && laws.filter(isContinuous).length < 2) return undefined;
  const random = dependents(roots, traced);
  const watched = topological(roots).filter((node) => {
    const kind = KINDS[node.op];
    return (
      kind && (everyWatch || isSmooth({ kind })) && watchedArguments(node).some((arg) => random.has(arg))
    );
  });
  const args = watched.flatMap(watchedArguments);
  if (watched.length === 0 || sizeOfPass(args) > most) return undefined;
  const finite = draws.filter(({ law }) => !isContinuous(law)).map(({ variable }) => variable);
  const intervals = new Intervals(args, known, traced, [...finite, ...inputs]);
  const watches = watchesOf(watched, intervals).filter(
    ({ source }) => !isSliceable || source === SOURCE.several,
  );
  if (watches.length === 0) return undefined;

  const inputSlots = inputs.flatMap((input) => intervals.slotsOf(input));
  const dataSlots = draws.flatMap(({ variable }) => intervals.slotsOf(variable));
  const ranges = laws.map((law) => {
    if (!isContinuous(law)) return [0, law.count - 1];
    const { low, high, value } = profileOf(law, depthOf(1));
    return [value(low), value(high)];
  });
  function moveTo(point: readonly number[], data: readonly number[]): void {
    inputSlots.forEach((slot, k) => intervals.set(slot, point[k], point[k]));
    dataSlots.forEach((slot, k) => intervals.set(slot, data[k], data[k]));
  }
  return {
    spent: () => intervals.work,
    mayExist(low, high) {
      inputSlots.forEach((slot, k) => intervals.set(slot, low[k], high[k]));
      dataSlots.forEach((slot, k) => intervals.set(slot, ranges[k][0], ranges[k][1]));
      return !isGentle(watches, intervals);
    },
    piecesOn(point, data, along, profile) {
      moveTo(point, data);
      const place = (from: number, to: number) =>
        intervals.set(dataSlots[along], profile.value(from), profile.value(to));
      return piecesOf(watches, intervals, place, [profile.low, profile.high]) ?? [];
    },
    summitsAt(point, data) {
      const sides = laws.flatMap((law, axis) =>
        isContinuous(law) ? [{ axis, ...profileOf(law, depthOf(1)) }] : [],
      );
      if (sides.length > SUMMITS.draws) return [];
      const whole = sides.map(({ low, high }): Span => [low, high]);
      const place = (box: readonly Span[]) =>
        sides.forEach(({ axis, value }, k) =>
          intervals.set(dataSlots[axis], value(box[k][0]), value(box[k][1])),
        );
      moveTo(point, data);
      place(whole);
      const peaked = watches.filter(
        ({ kind, source }) => source === SOURCE.several && ["exponential", "quotient"].includes(kind),
      );
      const steep = peaked.filter((watch) => !isGentle([watch], intervals)).slice(0, SUMMITS.operations);
      return steep.flatMap((watch) => {
        const box = summitOf(watch, intervals, place, whole);
        if (!box) return [];
        const middle = [...data];
        sides.forEach(({ axis, value }, k) => (middle[axis] = value((box[k][0] + box[k][1]) / 2)));
        return {
          chance: product(sides.map((side, k) => massOf(side, box[k]) / massOf(side, whole[k]))),
          data: middle,
        };
      });
    },
  };
}
