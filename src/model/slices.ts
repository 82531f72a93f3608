/**
 * The thin slices of each continuous draw that some formulas single out: those that a switch cuts off, and those that a
 * narrow smooth feature occupies. Only operations that see one continuous scalar count here.
 */
import type { Bindings } from "../formula/evaluate.ts";
import {
  isGentle,
  isSmooth,
  KINDS,
  piecesOf,
  type Span,
  type Watch,
  watchedArguments,
  watchesOf,
} from "../formula/features.ts";
import { type Expr, topological, totalSize, type Variable } from "../formula/graph.ts";
import { Intervals } from "../formula/intervals.ts";
import { dependents, dependsOn } from "../formula/rewrite.ts";
import { indices } from "../numerics/arrays.ts";
import { isContinuous } from "../numerics/cubature.ts";
import type { Law } from "../numerics/law.ts";
import { DEEPEST, massOf, type Profile, profileOf } from "../numerics/profile.ts";
import type { Draw } from "./step.ts";

/**
 * Below these probabilities, what lies past a jump or a kink is rare. A sample of a thousand has ten points in the first,
 * and its error shows on refinement. What a kink adds starts from nothing, so one point serves.
 */
export const RARE = { jump: 0.01, kink: 0.001 };
/** In units of a law's profile: a feature is narrow if a piece is below the first, and it reaches as far as the second. */
const NARROW = { least: 1 / 24, most: 1 / 2 };
/** Where the density is below this, thin pieces are only the foot of something that lies past the profile's end. */
const REMOTE = 1e-16;
/** An operation may also see finite draws of this many values, such as the sign of a Laplace draw. Each is tried. */
const FEW_VALUES = 4;
/** No bounds are taken on formulas of more scalar operations than this. */
export const MOST_BOUNDED = 5e4;

export const hasFewValues = (law: Law) => law.kind === "index" && law.count <= FEW_VALUES;

/** The pieces of a narrow feature, from all those of a line. */
export function narrowOf({ density }: Profile, pieces: readonly Span[] = []): Span[] {
  const thinnerThan = (width: number) =>
    pieces.filter(([from, to]) => to - from < width && density((from + to) / 2) > REMOTE);
  return thinnerThan(NARROW.least).length > 0 ? thinnerThan(NARROW.most) : [];
}

export interface Slicer {
  /** Whether there may be a slice anywhere in this box of the inputs. It takes one pass over the formulas. */
  maySlice(low: readonly number[], high: readonly number[]): boolean;
  /** At this point of the inputs. A draw that gains no slice is returned as it is. */
  drawsAt(point: readonly number[]): Draw[];
  /** The work of all calls so far. */
  spent(): number;
}

/**
 * Without `inputs`, it finds the slices whose place the `known` variables fix. With them, it finds the narrow features that
 * move with them; switches that move are left to the cutting of the rule. Undefined if no operation could make a slice.
 */
export function slicerOf(
  draws: readonly Draw[],
  roots: readonly Expr[],
  known: Bindings,
  inputs?: readonly Variable[],
): Slicer | undefined {
  const nodes = topological(roots);
  const continuous = draws.flatMap(({ variable, law }) =>
    isContinuous(law) ? [{ variable, profile: profileOf(law, DEEPEST) }] : [],
  );
  const traced = continuous.map(({ variable }) => variable);
  const few = draws.filter(({ law }) => hasFewValues(law));
  const others = [...few.map(({ variable }) => variable), ...(inputs ?? [])];
  // A batch's first exemplar stands for all.
  const given = new Map(known);
  for (const node of nodes) if (node.op === "loop") given.set(node.index.name, Float64Array.of(0));
  const named = new Set([...given.keys(), ...[...traced, ...others].map(({ name }) => name)]);
  const free = nodes.flatMap((node) => (node.op === "variable" && !named.has(node.name) ? [node] : []));
  const candidates = nodes.filter(({ op }) => KINDS[op] && (!inputs || isSmooth({ kind: KINDS[op] })));
  const [random, unknown, moving] = [traced, free, inputs ?? traced].map((some) =>
    dependents(candidates, some),
  );
  const watched = candidates.filter((node) => {
    const sees = (set: Set<Expr>) => watchedArguments(node).some((arg) => set.has(arg));
    return sees(random) && sees(moving) && !sees(unknown);
  });
  const args = watched.flatMap(watchedArguments);
  if (watched.length === 0 || sizeOfPass(args) > MOST_BOUNDED) return undefined;

  const intervals = new Intervals(args, given, traced, others);
  const watches = watchesOf(watched, intervals).filter(({ source }) => source >= 0);
  if (watches.length === 0) return undefined;
  const lines = continuous.flatMap(({ variable, profile }) => {
    const slots = intervals.slotsOf(variable);
    const own = watches.filter(({ source }) => source >= slots[0] && source < slots[0] + slots.length);
    return own.length > 0 ? [{ variable, profile, watches: own }] : [];
  });
  const finite = few.flatMap(({ variable, law }) =>
    law.kind === "index" && dependsOn(args, [variable])
      ? [{ slots: intervals.slotsOf(variable), count: law.count }]
      : [],
  );
  const inputSlots = inputs?.flatMap((input) => intervals.slotsOf(input)) ?? [];

  function maySlice(low: readonly number[], high: readonly number[]): boolean {
    inputSlots.forEach((slot, k) => intervals.set(slot, low[k], high[k]));
    for (const { slots, count } of finite) for (const slot of slots) intervals.set(slot, 0, count - 1);
    for (const { profile, watches: own } of lines)
      for (const { source } of own)
        intervals.set(source, profile.value(profile.low), profile.value(profile.high));
    return !isGentle(watches, intervals);
  }

  function drawsAt(point: readonly number[]): Draw[] {
    if (!maySlice(point, point)) return [...draws];
    return draws.map((draw) => {
      const [line, { law }] = [lines.find(({ variable }) => variable === draw.variable), draw];
      if (!line || !isContinuous(law)) return draw;
      const spans = indices(Math.max(1, ...finite.map(({ count }) => count))).flatMap((value) => {
        for (const { slots, count } of finite)
          for (const slot of slots) intervals.set(slot, value % count, value % count);
        return slicesAlong(line.profile, line.watches, intervals);
      });
      if (spans.length === 0) return draw;
      return { ...draw, law: { ...law, slices: disjoint([...(law.slices ?? []), ...spans]) } };
    });
  }
  return { maySlice, drawsAt, spent: () => intervals.work };
}

/** The scalars of one pass, in which a loop's body counts once and a table not at all. */
export const sizeOfPass = (roots: readonly Expr[]) =>
  totalSize(topological(roots).filter(({ args }) => args.length > 0));

/** Each watch sees one scalar of a draw, so all its scalars can move together. */
function slicesAlong(profile: Profile, watches: readonly Watch[], intervals: Intervals): Span[] {
  const whole: Span = [profile.low, profile.high];
  const place = (from: number, to: number) => {
    const [low, high] = [profile.value(from), profile.value(to)];
    for (const { source } of watches) intervals.set(source, low, high);
  };
  // One watch with too many pieces, as a fine staircase has, must not hide those of the others.
  const piecesFor = (some: readonly Watch[]): Span[] => {
    const tried = (few: readonly Watch[]) => (few.length > 0 ? piecesOf(few, intervals, place, whole) : []);
    return tried(some) ?? (some.length > 1 ? tried(some.filter((watch) => tried([watch]))) : undefined) ?? [];
  };
  const cut = (["jump", "kink"] as const).flatMap((kind) => {
    const pieces = piecesFor(watches.filter((watch) => watch.kind === kind));
    const least = pieces.length > 1 ? RARE[kind] * massOf(profile, whole) : 0;
    return pieces.filter((piece) => massOf(profile, piece) < least);
  });
  return [...cut, ...narrowOf(profile, piecesFor(watches.filter(isSmooth)))];
}

/** The same ground, split at every end, in order. */
function disjoint(spans: readonly Span[]): Span[] {
  const ends = [...new Set(spans.flat())].sort((a, b) => a - b);
  return ends
    .slice(1)
    .map((to, k): Span => [ends[k], to])
    .filter(([from, to]) => spans.some((span) => span[0] <= from && to <= span[1]));
}
