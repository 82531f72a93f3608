/**
 * Λ(k) / k for several variables, from products of random matrices. Walkers carry unit vectors, and sum the logarithms of
 * their growth. For k > 0 they are cloned: weighed by their growth to the power k, and resampled, so that the rare
 * stretches which carry a moment stay in the sample. On a delay line that still errs low, by a few per cent of the rate.
 */
import {
  add,
  binary,
  constant,
  div,
  elements,
  mul,
  scalar,
  select,
  sum,
  take,
  unary,
  variable,
} from "../formula/build.ts";
import { type Expr, sizeOf } from "../formula/graph.ts";
import type { Block } from "../kernel/ensemble.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { type Draw, firstRate, type StateVariable, type Step } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";
import { standardError, studentPoint } from "../numerics/confidence.ts";
import { COST } from "../numerics/costs.ts";
import { momentsOf, standardDeviation } from "../numerics/moments.ts";
import { randomWords } from "../numerics/random.ts";
import type { Work } from "../numerics/work.ts";
import type { Estimate } from "../result/types.ts";
import { linearised, type Site } from "./linearised-step.ts";

/** Independent populations, whose scatter gives the error. */
const REPLICAS = 16;
/** The normal's point for 99.9 %. */
const SURELY = 3.29;
/** A run has so many equal parts. In the first, the vectors turn to the direction that grows fastest. */
const PARTS = 4;
const FEWEST_STEPS = 128;
/** The shortest run may always take this many times the work that was allowed. */
const OVERRUN = 8;
/**
 * A population has this share of the square root of its walker-steps, and at least so many walkers. Where those would
 * overrun the work by more, as with many weights, it has as few as `costly`, and its shortfall widens the error.
 */
const POPULATION = { share: 1 / 2, least: 32, costly: 4 };
/** Walkers are resampled when their weights' logarithms have spread by about this much. */
const SPREAD = 0.5;
/** A vector that is mapped to 0 counts as shrunk by this factor. */
const VANISHED = 1e-150;
/** Rare outcomes are drawn more often only if a step has no more finite draws than this. */
const MOST_TILTED = 64;

export function* productGrowth(
  step: Step,
  site: Site,
  order: number,
  { work, seed, isWide }: { work: number; seed: number; isWide?: boolean },
  kernels: Kernels,
): Work<Estimate> {
  const { walk, scaled } = unitVectorStep(step, site, order);
  const ensemble = kernels.ensemble(walk, { precision: "f64", seed });
  const resampling = order > 0 ? COST.resampling.element * (scaled.length + 4) : 0;
  const walkerSteps = work / (REPLICAS * (ensemble.work + resampling));
  const wanted = isWide
    ? walkerSteps / (FEWEST_STEPS + scaled.length)
    : POPULATION.share * Math.sqrt(walkerSteps);
  const affordable = Math.floor((OVERRUN * walkerSteps) / FEWEST_STEPS);
  const least = isWide
    ? POPULATION.least
    : Math.max(POPULATION.costly, Math.min(POPULATION.least, affordable));
  const size = order > 0 ? Math.max(Math.round(wanted), least) : 1;
  const length = Math.ceil(Math.max(walkerSteps / size, FEWEST_STEPS) / PARTS);
  // A state that dwarfs the vector, as the matrix of RLS does, makes even the shortest run take many times the work.
  const isDwarfed = scaled.length > OVERRUN * scaled.filter(Boolean).length;
  if (isDwarfed && OVERRUN * walkerSteps < (order > 0 ? Math.max(size, POPULATION.least) : 1) * FEWEST_STEPS)
    return { value: 0, error: Infinity };
  // A part of a recording says nothing of the rest.
  const { epochs } = step.data;
  if (epochs?.order === "cycle" && epochs.period > length) return { value: 0, error: Infinity };
  const block = ensemble.start(0, REPLICAS * size);
  const random = randomWords(seed);
  block.state.forEach((column, k) => scaled[k] && column.set(column.map(() => random() / 2 ** 31 - 1)));

  const logarithms = block.state[block.state.length - 1];
  const longest = Math.ceil(1e6 / (block.count * ensemble.work));
  /** For each part and replica, the sum of the logarithms of its mean weights; and Jensen's gap in that, for all. */
  const sums = Array.from({ length: PARTS }, () => new Float64Array(REPLICAS));
  let [gap, between] = [0, order > 0 ? 1 : longest];
  for (const [part, ofPart] of sums.entries()) {
    for (let left = length; left > 0;) {
      const steps = Math.min(between, left);
      left -= steps;
      ensemble.advance(block, steps);
      yield block.count * (steps * ensemble.work + resampling);
      const growths = ofPart.map((_, replica) =>
        order > 0 ? resample(block, replica * size, size, random() / 2 ** 32) : logarithms[replica],
      );
      growths.forEach((growth, replica) => (ofPart[replica] += growth));
      if (order > 0) {
        const spread = standardDeviation(momentsOf(logarithms.subarray(0, block.count)));
        between = spread > SPREAD ? Math.ceil(between / 2) : Math.min(between + 1, longest);
        if (part > 0) gap += logMeanExp(growths) - total(growths) / REPLICAS;
      }
      logarithms.fill(0);
    }
  }

  const scale = length * (order || 1);
  const [, early, middle, late] = sums;
  const rates = early.map((_, k) => (early[k] + middle[k] + late[k]) / (3 * scale));
  // A finite population falls short of the mean by about the gap. A faster direction shows only after 1 / rate steps.
  const shortfall = gap / (3 * scale);
  const drift = Math.abs(total(late) - total(early)) / (REPLICAS * scale);
  const sampling = studentPoint(SURELY, REPLICAS - 1) * standardError(momentsOf(rates));
  const turning = Math.min(1 / (3 * length), Math.max(...rates.map(Math.abs)) * PARTS);
  return {
    value: total(rates) / REPLICAS + shortfall,
    error: sampling + 2 * shortfall + drift / 2 + turning,
  };
}

/** The linearised step, with v put back to length 1. Its last variable sums the logarithm of a walker's weight. */
function unitVectorStep(step: Step, site: Site, order: number): { walk: Step; scaled: boolean[] } {
  const { state, parameters } = linearised(step, site);
  const [power, pace, logarithm] = ["power", "pace", "logarithm"].map((name) => variable(`growth:${name}`));
  // Momentum is measured by the move that it makes, which has the weights' unit.
  const squares = state
    .filter(({ scaled }) => scaled)
    .map(({ role, next }) => (role === "momentum" ? mul(pace, next) : next))
    .map((part) => sum(mul(part, part)));
  const length = unary("sqrt", squares.reduce(add));
  const isGone = binary("lt", length, scalar(VANISHED));
  const tilted = order > 0 ? tilt(step.data.draws) : { draws: step.data.draws, logRatio: scalar(0) };
  const growth = mul(power, unary("log", binary("max", length, scalar(VANISHED))));
  const next = add(logarithm, add(growth, tilted.logRatio));
  const plain = { walked: undefined, range: undefined, clipped: false };
  const moved = state.map(({ scaled, ...own }): StateVariable =>
    scaled ? { ...own, ...plain, next: select(isGone, own.variable, div(own.next, length)) } : own,
  );
  const walk: Step = {
    ...step,
    state: [
      ...moved,
      { ...plain, variable: logarithm, role: "state", labels: ["growth"], start: scalar(0), next },
    ],
    parameters: [
      ...parameters,
      { variable: power, values: Float64Array.of(order || 1) },
      { variable: pace, values: Float64Array.of(firstRate(step) || 1) },
    ],
    data: { ...step.data, draws: tilted.draws },
    targets: [],
    expectations: [],
  };
  return { walk, scaled: state.flatMap(({ scaled, labels }) => labels.map(() => scaled)) };
}

/** Finite draws with every outcome made common, and the logarithm of the likelihood ratio that undoes it. */
function tilt(draws: readonly Draw[]): { draws: readonly Draw[]; logRatio: Expr } {
  const isUneven = ({ law }: Draw) => law.kind === "index" && law.probabilities !== undefined;
  const count = total(draws.filter(isUneven).map((draw) => sizeOf(draw.variable.shape)));
  let logRatio: Expr = scalar(0);
  const tilted = draws.map((draw) => {
    const { law } = draw;
    if (law.kind !== "index" || !law.probabilities || count > MOST_TILTED) return draw;
    const least = 1 / (16 * count * law.count);
    const raised = law.probabilities.map((p) => (p > 0 ? Math.max(p, least) : 0));
    const mass = total(raised);
    const probabilities = raised.map((p) => p / mass);
    const ratios = constant(law.probabilities.map((p, k) => (p > 0 ? Math.log(p / probabilities[k]) : 0)));
    for (const index of elements(draw.variable)) logRatio = add(logRatio, take(ratios, index));
    return { ...draw, law: { kind: law.kind, count: law.count, probabilities } };
  });
  return { draws: tilted, logRatio };
}

function logMeanExp(logarithms: Float64Array): number {
  const top = logarithms.reduce((a, b) => Math.max(a, b));
  return top + Math.log(total(logarithms.map((x) => Math.exp(x - top))) / logarithms.length);
}

/** Systematic resampling of one population. Walkers keep their own random streams. Returns ln(its mean weight). */
function resample({ state }: Block, first: number, size: number, phase: number): number {
  const logarithms = state[state.length - 1].subarray(first, first + size);
  const mean = logMeanExp(logarithms);
  const parents = new Int32Array(size);
  for (let child = 0, parent = -1, reached = 0; child < size; child++) {
    while (reached <= child + phase && parent < size - 1) reached += Math.exp(logarithms[++parent] - mean);
    parents[child] = parent;
  }
  for (const column of state.slice(0, -1)) {
    const old = column.slice(first, first + size);
    for (let child = 0; child < size; child++) column[first + child] = old[parents[child]];
  }
  return mean;
}
