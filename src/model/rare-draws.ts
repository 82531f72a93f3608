/**
 * The rare values of each draw that the formulas single out: thin slices of a continuous law that a switch cuts off or a
 * narrow feature occupies, improbable outcomes of a finite one, and a table's gross rows. They are written into the law,
 * so that every quadrature gives them nodes of their own and their exact weight.
 */
import type { Bindings } from "../formula/evaluate.ts";
import { KINDS, piecesOf, type Span, type Watch, watchedArguments, watchesOf } from "../formula/features.ts";
import { type Expr, sizeOf, topological, type Variable } from "../formula/graph.ts";
import { Intervals } from "../formula/intervals.ts";
import { workOf } from "../formula/measure.ts";
import { dependents } from "../formula/rewrite.ts";
import { indices } from "../numerics/arrays.ts";
import { chancesOf, isContinuous } from "../numerics/cubature.ts";
import type { ContinuousLaw, IndexLaw } from "../numerics/law.ts";
import { DEEPEST, massOf, profileOf } from "../numerics/profile.ts";
import type { Draw } from "./step.ts";

/** A sample of a thousand has about ten points in a part of the data this likely, and its error shows on refinement. */
const RARE = 0.01;
/** In units of a law's profile: a feature is narrow if a piece is below the first, and it reaches as far as the second. */
const NARROW = { least: 1 / 24, most: 1 / 2 };
/** A row is gross if one of its values is so many standard deviations out. Normal data of any size has none. */
const GROSS = 8;
/** Each rare outcome takes points of its own in every sample. */
const MOST_OUTCOMES = 256;
/** A switch may also see finite draws of this many values, such as the sign of a Laplace draw. Each is tried. */
const FEW_VALUES = 4;
/** No bounds are taken on formulas of more scalar operations than this. */
export const MOST_BOUNDED = 2e5;

/** `known` has the parameters. A feature whose place depends on any other variable is left out. */
export function withRareValues(draws: readonly Draw[], roots: readonly Expr[], known: Bindings): Draw[] {
  const nodes = topological(roots);
  const slices = slicesOf(draws, nodes, known);
  return draws.map(({ variable, law }) => {
    if (isContinuous(law))
      return { variable, law: slices.has(variable) ? { ...law, slices: slices.get(variable) } : law };
    const rare = rareOutcomesOf(law, columnsReadBy(variable, nodes, known));
    return { variable, law: rare.length > 0 ? { ...law, rare } : law };
  });
}

/** The pieces of a narrow feature, from all those of a line. */
export function narrowOf(pieces: readonly Span[] = []): Span[] {
  const thinnerThan = (width: number) => pieces.filter(([from, to]) => to - from < width);
  return thinnerThan(NARROW.least).length > 0 ? thinnerThan(NARROW.most) : [];
}

function slicesOf(draws: readonly Draw[], nodes: readonly Expr[], known: Bindings): Map<Variable, Span[]> {
  const continuous = draws.flatMap(({ variable, law }) => (isContinuous(law) ? [{ variable, law }] : []));
  const few = draws.flatMap(({ variable, law }) =>
    law.kind === "index" && law.count <= FEW_VALUES ? [{ variable, count: law.count }] : [],
  );
  const [traced, others] = [continuous, few].map((some) => some.map(({ variable }) => variable));
  const candidates = nodes.filter((node) => KINDS[node.op]);
  // A batch's first exemplar stands for all.
  const given = new Map(known);
  for (const node of nodes) if (node.op === "loop") given.set(node.index.name, Float64Array.of(0));
  const named = new Set([...given.keys(), ...[...traced, ...others].map(({ name }) => name)]);
  const free = nodes.flatMap((node) => (node.op === "variable" && !named.has(node.name) ? [node] : []));
  const [random, moving] = [dependents(candidates, traced), dependents(candidates, free)];
  const watched = candidates.filter((node) => {
    const args = watchedArguments(node);
    return args.some((arg) => random.has(arg)) && !args.some((arg) => moving.has(arg));
  });
  const args = watched.flatMap(watchedArguments);
  if (watched.length === 0 || workOf(args) > MOST_BOUNDED) return new Map();

  const intervals = new Intervals(args, given, traced, others);
  const watches = watchesOf(watched, intervals);
  const seen = few.filter(({ variable }) => dependents(args, [variable]).size > 0);
  const found = continuous.map(({ variable, law }): [Variable, Span[]] => {
    const slots = intervals.slotsOf(variable);
    const own = watches.filter(({ source }) => source >= slots[0] && source < slots[0] + slots.length);
    const spans = indices(Math.max(1, ...seen.map(({ count }) => count))).flatMap((value) => {
      for (const { variable: finite, count } of seen)
        for (const slot of intervals.slotsOf(finite))
          intervals.low[slot] = intervals.high[slot] = value % count;
      return own.length > 0 ? slicesAlong(law, own, intervals) : [];
    });
    return [variable, disjoint(spans)];
  });
  return new Map(found.filter(([, spans]) => spans.length > 0));
}

/** Each watch sees one scalar of a draw, so all its scalars can move together. */
function slicesAlong(law: ContinuousLaw, watches: readonly Watch[], intervals: Intervals): Span[] {
  const profile = profileOf(law, DEEPEST);
  const whole: Span = [profile.low, profile.high];
  const slots = [...new Set(watches.map(({ source }) => source))];
  const place = (from: number, to: number) => {
    for (const slot of slots)
      [intervals.low[slot], intervals.high[slot]] = [profile.value(from), profile.value(to)];
  };
  const piecesFor = (areSwitches: boolean) => {
    const some = watches.filter(({ kind }) => (kind === "switch") === areSwitches);
    return piecesOf(some, intervals, place, whole) ?? [];
  };
  const cut = piecesFor(true);
  const least = cut.length > 1 ? RARE * massOf(profile, whole) : 0;
  return [...cut.filter((piece) => massOf(profile, piece) < least), ...narrowOf(piecesFor(false))];
}

/** The same ground, split at every end, in order. */
function disjoint(spans: readonly Span[]): Span[] {
  const ends = [...new Set(spans.flat())].sort((a, b) => a - b);
  return ends
    .slice(1)
    .map((to, k): Span => [ends[k], to])
    .filter(([from, to]) => spans.some((span) => span[0] <= from && to <= span[1]));
}

/** The tables whose row is this draw, or one exemplar's element of it. */
function columnsReadBy({ name }: Variable, nodes: readonly Expr[], known: Bindings): Float64Array[] {
  const isDraw = (node: Expr): boolean =>
    node.op === "variable"
      ? node.name === name
      : ["take", "gather"].includes(node.op) && isDraw(node.args[0]!);
  const tables = nodes.flatMap((node) => {
    if (node.op !== "take" || !isDraw(node.args[1]) || sizeOf(node.shape) === 0) return [];
    const [table] = node.args;
    return (table.op === "variable" ? known.get(table.name) : table.op === "constant" && table.values) || [];
  });
  return [...new Set(tables)];
}

function rareOutcomesOf(law: IndexLaw, tables: readonly Float64Array[]): number[] {
  if (law.probabilities && law.count <= MOST_OUTCOMES)
    return indices(law.count).filter((i) => law.probabilities![i] < RARE / (law.count - 1));
  if (law.count <= GROSS ** 2) return [];
  const chances = chancesOf(law);
  const gross = new Map<number, number>();
  for (const table of tables) {
    if (!grossRows.has(table)) grossRows.set(table, grossRowsOf(table, chances));
    for (const [row, out] of grossRows.get(table)!) gross.set(row, Math.max(out, gross.get(row) ?? 0));
  }
  const worst = [...gross].sort((a, b) => b[1] - a[1]).slice(0, MOST_OUTCOMES);
  return worst.map(([row]) => row).sort((a, b) => a - b);
}

/** A model is lowered many times over the same table. */
const grossRows = new WeakMap<Float64Array, Map<number, number>>();

/** For each gross row, how many deviations out it is. One outlier hides lesser ones, so the search is repeated without it. */
function grossRowsOf(table: Float64Array, chances: Float64Array): Map<number, number> {
  const [weights, width] = [chances.slice(), table.length / chances.length];
  const gross = new Map<number, number>();
  for (let before = -1; before < gross.size && gross.size < MOST_OUTCOMES;) {
    before = gross.size;
    const mass = weights.reduce((sum, weight) => sum + weight);
    const [means, squares] = [new Float64Array(width), new Float64Array(width)];
    for (let row = 0, i = 0; row < weights.length; row++)
      for (let j = 0; j < width; j++) means[j] += (weights[row] / mass) * table[i++];
    for (let row = 0, i = 0; row < weights.length; row++)
      for (let j = 0; j < width; j++) squares[j] += (weights[row] / mass) * (table[i++] - means[j]) ** 2;
    for (let row = 0, i = 0; row < weights.length; row++) {
      let out = 0;
      for (let j = 0; j < width; j++) out = Math.max(out, (table[i++] - means[j]) ** 2 / squares[j] || 0);
      if (weights[row] === 0 || out <= GROSS ** 2) continue;
      gross.set(row, Math.sqrt(out));
      weights[row] = 0;
    }
  }
  return gross;
}
