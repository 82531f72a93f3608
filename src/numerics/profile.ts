/**
 * A continuous law as a smooth density over an interval of a parameter t, in which its features are about one
 * unit wide. That form lets an integral be cut anywhere.
 */
import { columnsOf, concatenated, evenly, normalised, runningTotal } from "./arrays.ts";
import { gauss, MOST_GAUSS_NODES, type Rule } from "./gauss.ts";
import type { ContinuousLaw } from "./law.ts";
import { keepingRecentBy } from "./work.ts";

export interface Profile {
  readonly low: number;
  readonly high: number;
  readonly value: (t: number) => number;
  /** Up to a constant factor. */
  readonly density: (t: number) => number;
}

/** The uniform law gets as many units as the bulk of a normal one. */
const UNIFORM_LENGTH = 4;
/** Gauss nodes in each panel of a composite rule. */
const PANEL_NODES = 4;
const PANEL = gauss("uniform", PANEL_NODES);
/** Panels are this wide, over the order: 1.5 standard deviations at order 8, where they err by 1e-6. */
export const PANEL_SPAN = 12;
/** A composite rule is about as good as a Gauss rule whose order is this much lower. */
const SLICED_LEAD = 4;
/** A slice this thin that ends on 0 holds a pole. Its panels are even in ln t, each so long, and in all at most so long. */
const POLE = { sliver: 1e-15, fall: 6, depth: 280 };
/** Student's tail is followed until x² is at most e to this power, so that a fourth moment does not overflow. */
const FARTHEST_EXPONENT = 300;
/** For each unit of t and each order: a midpoint rule has one node in so many, and a Gauss rule so many nodes. */
const [MIDPOINT_SPAN, GAUSS_DENSITY] = [6, 0.4];
/** The table of a distribution function: its depth into the tails, its cells, and the fewest for a thin span. */
const TABLE = { depth: 24, cells: 8192, fewest: 16 };
/** Rare values are looked for this deep into the tails: to a probability of 1e-20. */
export const DEEPEST = 46;
/** The panels in each unit of t that give a span's mass to 1e-6, even that far out. */
const MASS_PANELS = 4;

/** The tails left out hold about e^−depth. */
export function profileOf(law: ContinuousLaw, depth: number): Profile {
  const plain = plainProfile(law, depth);
  if (!law.focus) return plain;
  // A pole within the width comes to lie π / 2 times the `units` away. The parameter stays 0 where it was, as at a law's end.
  const { at, width, units } = law.focus;
  const shift = Math.asinh(-at / width);
  const [low, high] = [plain.low, plain.high].map((t) => units * (Math.asinh((t - at) / width) - shift));
  const placeOf = (u: number) => 2 * width * Math.cosh(shift + u / units / 2) * Math.sinh(u / units / 2);
  const density = (u: number) => plain.density(placeOf(u)) * Math.cosh(shift + u / units);
  return { low, high, value: (u) => plain.value(placeOf(u)), density };
}

function plainProfile(law: ContinuousLaw, depth: number): Profile {
  switch (law.kind) {
    case "normal": {
      const high = Math.sqrt(2 * depth);
      return { low: -high, high, value: (t) => t, density: (t) => Math.exp((-t * t) / 2) };
    }
    case "uniform":
      return { low: 0, high: UNIFORM_LENGTH, value: (t) => t / UNIFORM_LENGTH, density: () => 1 };
    case "exponential":
      return {
        low: 0,
        high: Math.sqrt(2 * depth),
        value: (t) => (t * t) / 2,
        density: (t) => t * Math.exp((-t * t) / 2),
      };
    case "student":
      return studentProfile(law.df, depth);
  }
}

/** x = 2 sinh(t / 2) turns the power tail into an exponential one. Moments weigh that tail, so it goes twice as deep. */
function studentProfile(df: number, depth: number): Profile {
  const value = (t: number) => 2 * Math.sinh(t / 2);
  const farthest = Math.sqrt(df * Math.expm1(Math.min((4 * depth) / df, FARTHEST_EXPONENT)));
  const high = 2 * Math.asinh(farthest / 2);
  const density = (t: number) =>
    Math.cosh(t / 2) * Math.exp((-(df + 1) / 2) * Math.log1p(value(t) ** 2 / df));
  return { low: -high, high, value, density };
}

/** How deep into the tails a rule of this order looks: from 5.7 standard deviations of a normal law on. */
export function depthOf(order: number): number {
  return Math.max(16, 8 * Math.log2(order) - 6);
}

/** The best rule of this order for a smooth integrand. */
export function smoothRule(law: ContinuousLaw, order: number): Rule {
  return law.kind === "student" ? evenRule(law, order) : gauss(law.kind, Math.min(order, MOST_GAUSS_NODES));
}

/** The profile that a rule of this order covers: as deep as `depthOf` says, and out to all of the law's slices. */
export function coveredProfile(law: ContinuousLaw, order: number): Profile {
  const profile = profileOf(law, depthOf(order));
  if (!law.slices) return profile;
  const [[first], [, last]] = [law.slices[0], law.slices.at(-1)!];
  return { ...profile, low: Math.min(profile.low, first), high: Math.max(profile.high, last) };
}

interface Panels {
  readonly order: number;
  readonly thin: boolean;
}

export function panelNodeCount(ends: readonly number[], { order, thin }: Panels): number {
  let count = 0;
  for (let piece = 1; piece < ends.length; piece++)
    count += panelsIn(ends[piece] - ends[piece - 1], order, thin);
  return PANEL_NODES * count;
}

/**
 * Writes Gauss panels between each pair of `ends` into a rule, from `first` on. Their weights do not sum to 1. Where some pieces are
 * `thin`, even those get more panels as the order grows, so that refinement shows their error.
 */
export function writePanelNodes(
  { density, value }: Profile,
  ends: readonly number[],
  { order, thin }: Panels,
  { nodes, weights }: Rule,
  first = 0,
): void {
  for (let piece = 1, index = first; piece < ends.length; piece++) {
    const from = ends[piece - 1];
    const to = ends[piece];
    const length = to - from;
    const count = panelsIn(length, order, thin);
    // Even panels would creep towards a pole so slowly that the other pieces' faster convergence would hide it.
    const isAtPole = thin && length < POLE.sliver && from * to === 0;
    const fall = Math.min(POLE.fall, POLE.depth / count);
    for (let panel = 0; panel < count; panel++) {
      for (let node = 0; node < PANEL_NODES; node++) {
        const place = panel + PANEL.nodes[node];
        const t = isAtPole ? (from + to) * Math.exp(-fall * place) : from + (length / count) * place;
        nodes[index] = value(t);
        weights[index++] =
          (isAtPole ? fall * Math.abs(t) : length / count) * PANEL.weights[node] * density(t);
      }
    }
  }
}

/** Gauss panels over a whole profile, which end at the `cuts`. Their weights do not sum to 1. */
export function panelRule(profile: Profile, order: number, cuts: readonly number[] = []): Rule {
  const ends = [profile.low, ...cuts.toSorted((a, b) => a - b), profile.high];
  const whole = { order, thin: false };
  const [nodes, weights] = columnsOf(2, panelNodeCount(ends, whole));
  writePanelNodes(profile, ends, whole, { nodes, weights });
  return { nodes, weights };
}

const panelsIn = (length: number, order: number, thin: boolean) =>
  Math.ceil((Math.max(length, thin && length > 0 ? 1 : 0) * order) / PANEL_SPAN);

function slicedEnds(law: ContinuousLaw, { low, high }: Profile): number[] {
  const ends = [low];
  for (const [from, to] of law.slices!)
    ends.push(from, ...(from < 0 && to > 0 && to - from < POLE.sliver ? [0] : []), to);
  return [...ends, high];
}

/** How many nodes `slicedRule` has. */
export function slicedSize(law: ContinuousLaw, order: number): number {
  const ends = slicedEnds(law, coveredProfile(law, order));
  return panelNodeCount(ends, { order: order + SLICED_LEAD, thin: true });
}

/** For a law with slices: a composite rule, in which each slice has panels of its own. */
export function slicedRule(law: ContinuousLaw, order: number): Rule {
  const profile = coveredProfile(law, order);
  const [nodes, weights] = columnsOf(2, slicedSize(law, order));
  writePanelNodes(
    profile,
    slicedEnds(law, profile),
    { order: order + SLICED_LEAD, thin: true },
    { nodes, weights },
  );
  return { nodes, weights: normalised(weights) };
}

/** About how many nodes `evenRule` has. */
export function evenSize(law: ContinuousLaw, order: number): number {
  return evenCount(profileOf(law, depthOf(order)), order);
}

const evenCount = ({ low, high }: Profile, order: number) =>
  Math.ceil(((high - low) * order) / MIDPOINT_SPAN);

/** A rule whose nodes close up in proportion to the order, as an integrand with kinks needs. */
export function evenRule(law: ContinuousLaw, order: number): Rule {
  const profile = profileOf(law, depthOf(order));
  const { low, high, value, density } = profile;
  const count = evenCount(profile, order);
  // The midpoint rule converges faster than any power where the density fades at both ends.
  const fades = law.kind === "normal" || law.kind === "student";
  // Each order must have a rule of its own, or two levels would agree for no good reason.
  const nodes = Math.ceil(GAUSS_DENSITY * (high - low) * order);
  const base = fades
    ? midpoints(count)
    : nodes <= MOST_GAUSS_NODES
      ? gauss("uniform", nodes)
      : panels(Math.ceil(nodes / PANEL_NODES));
  const ts = base.nodes.map((node) => low + (high - low) * node);
  return { nodes: ts.map(value), weights: normalised(ts.map((t, i) => density(t) * base.weights[i])) };
}

function midpoints(count: number): Rule {
  const nodes = Float64Array.from({ length: count }, (_, i) => (i + 0.5) / count);
  return { nodes, weights: nodes.map(() => 1 / count) };
}

function panels(count: number): Rule {
  const { nodes, weights } = PANEL;
  const length = count * PANEL_NODES;
  return {
    nodes: Float64Array.from(
      { length },
      (_, i) => (Math.floor(i / PANEL_NODES) + nodes[i % PANEL_NODES]) / count,
    ),
    weights: Float64Array.from({ length }, (_, i) => weights[i % PANEL_NODES] / count),
  };
}

type Span = readonly [from: number, to: number];

/** The integral of the density over a span of t. */
export function massOf({ density }: Profile, [from, to]: Span): number {
  const { nodes, weights } = panels(Math.max(1, Math.ceil((to - from) * MASS_PANELS)));
  return (
    (to - from) * nodes.reduce((sum, node, i) => sum + weights[i] * density(from + (to - from) * node), 0)
  );
}

/**
 * The inverse of the distribution function, given that t lies in one of the `spans` if there are any. It comes from a
 * table, and is good to about 1e-6, which suits sampled points.
 */
export function quantileFunction(
  law: ContinuousLaw,
  spans?: readonly Span[],
): (probability: number) => number {
  return spans ? tabulated(law, spans) : wholeQuantileFunction(law);
}

const wholeQuantileFunction = keepingRecentBy(
  (law: ContinuousLaw) => (law.kind === "student" ? String(law.df) : law.kind),
  (law) => tabulated(law),
);

function tabulated(law: ContinuousLaw, spans?: readonly Span[]): (probability: number) => number {
  const { low, high, value, density } = (spans ? profileOf : plainProfile)(law, TABLE.depth);
  const counts = (spans ?? [[low, high]]).map(([from, to]) => {
    const count = Math.max(TABLE.fewest, Math.round(TABLE.cells * Math.min(1, (to - from) / (high - low))));
    return { from, width: (to - from) / count, count };
  });
  const starts = concatenated(
    counts.map(({ from, width, count }) => evenly(from, from + width * (count - 1), count)),
  );
  const widths = concatenated(counts.map(({ width, count }) => new Float64Array(count).fill(width)));
  const masses = normalised(starts.map((t, i) => widths[i] * density(t + widths[i] / 2)));
  const cumulative = runningTotal(masses);
  const last = masses.length - 1;
  // Equal shares of probability lead straight to a cell, which spares most of a search.
  const firsts = new Int32Array(last + 2);
  for (let share = 0, cell = 0; share < firsts.length; share++) {
    while (cell < last && cumulative[cell] <= share / (last + 1)) cell++;
    firsts[share] = cell;
  }
  return (probability) => {
    let cell = firsts[Math.floor(probability * (last + 1))];
    while (cumulative[cell] < probability && cell < last) cell++;
    const share = Math.min(1, Math.max(0, (cumulative[cell] - probability) / masses[cell])) || 0;
    return value(starts[cell] + (1 - share) * widths[cell]);
  };
}
