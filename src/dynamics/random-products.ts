/**
 * Λ(k) / k for several variables, from products of random matrices. Walkers carry unit vectors, and sum the logarithms of
 * their growth. For k > 0 they are cloned: weighed by their growth to the power k, and resampled, so that the rare
 * stretches which carry a moment stay in the sample. On a delay line that still errs low, by a few per cent of the rate.
 */
import { add, binary, div, mul, scalar, select, sum, unary, variable } from "../formula/build.ts";
import { degreeIn } from "../formula/measure.ts";
import { dependsOn, substitute } from "../formula/rewrite.ts";
import type { Block } from "../kernel/ensemble.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { firstRate, type StateVariable, type Step } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";
import { standardError, studentPoint } from "../numerics/confidence.ts";
import { COST } from "../numerics/costs.ts";
import { momentsOf, standardDeviation } from "../numerics/moments.ts";
import { randomWords } from "../numerics/random.ts";
import type { Work } from "../numerics/work.ts";
import { continuousOf } from "../quadrature/nodes.ts";
import type { Estimate } from "../result/types.ts";
import { linearised, type Site } from "./linearised-step.ts";
import { heat, tilt } from "./tilted-draws.ts";

/** Independent populations, whose scatter gives the error. */
const REPLICAS = 16;
/** The normal's points for 99.9 %, which a verdict needs, and for 99 %, which an error bar does. */
const [SURELY, LIKELY] = [3.29, 2.58];
/** A run has so many equal parts. In the first, the vectors turn to the direction that grows fastest. */
const PARTS = 4;
const FEWEST_STEPS = 128;
/** The shortest run may always take this many times the work that was allowed. */
const OVERRUN = 8;
/**
 * A population has this share of the square root of its walker-steps, and at least so many walkers. Where those would
 * overrun the work by more, as with many weights, it has as few as `costly`, and its shortfall widens the error.
 */
const POPULATION = { share: 1 / 2, least: 32, costly: 4, most: 8192 };
/** The least that a rough run has. */
const ROUGH = { steps: 16, walkers: 8 };
/** Walkers are resampled when their weights' logarithms have spread by about this much. */
const SPREAD = 0.5;
/** A factor that is no polynomial in the data is sampled as one of this degree, that of least squares. */
const USUAL_DEGREE = 2;
/** A vector that is mapped to 0 counts as shrunk by this factor. */
const VANISHED = 1e-150;
/** The part of a mean that no walker has met is taken to be at most so many times that of the heaviest one. */
const UNMET = 4;

/** For a high moment of independent data, where the rate must be known closely. */
export interface Aim {
  /** For each element of the state, the length that counts as 1. */
  readonly units: Float64Array;
  /** About how many steps the vectors take to turn to the direction that grows fastest. */
  readonly turning: number;
  /** Whether the run may be too short and too small for its error to hold. It then only shows where to look. */
  readonly isRough?: boolean;
}

export function* productGrowth(
  step: Step,
  site: Site,
  order: number,
  { work, seed, isWide, aim }: { work: number; seed: number; isWide?: boolean; aim?: Aim },
  kernels: Kernels,
): Work<Estimate> {
  const { walk, scaled } = unitVectorStep(step, site, order, aim?.units);
  const ensemble = kernels.ensemble(walk, { precision: "f64", seed });
  const resampling = order > 0 ? COST.resampling.element * (scaled.length + 4) : 0;
  const walkerSteps = work / (REPLICAS * (ensemble.work + resampling));
  const [walkers, fewest] = aim
    ? aimedRun(walkerSteps, aim)
    : [populationFor(walkerSteps, scaled.length, isWide), FEWEST_STEPS];
  const size = order > 0 ? walkers : 1;
  const length = Math.ceil(Math.max(walkerSteps / size, fewest) / PARTS);
  // A state that dwarfs the vector, as the matrix of RLS does, makes even the shortest run take many times the work.
  const isDwarfed = scaled.length > OVERRUN * scaled.filter(Boolean).length;
  if (isDwarfed && OVERRUN * walkerSteps < (order > 0 ? Math.max(size, POPULATION.least) : 1) * FEWEST_STEPS)
    return { value: 0, error: Infinity };
  // A part of a recording says nothing of the rest.
  const { epochs } = step.data;
  if (epochs?.order === "cycle" && epochs.period > length) return { value: 0, error: Infinity };
  const block = ensemble.start(0, REPLICAS * size);
  const random = randomWords(seed);
  block.state.forEach(
    (column, k) => scaled[k] && column.set(column.map(() => (random() / 2 ** 31 - 1) * (aim?.units[k] ?? 1))),
  );

  const logarithms = block.state[block.state.length - 1];
  const longest = Math.ceil(1e6 / (block.count * ensemble.work));
  /** For each part and replica, the sum of the logarithms of its mean weights; and Jensen's gap in that, for all. */
  const sums = Array.from({ length: PARTS }, () => new Float64Array(REPLICAS));
  let [gap, heaviest, between] = [0, -Infinity, order > 0 ? 1 : longest];
  for (const [part, ofPart] of sums.entries()) {
    for (let left = length; left > 0;) {
      const steps = Math.min(between, left);
      left -= steps;
      ensemble.advance(block, steps);
      yield block.count * (steps * ensemble.work + resampling);
      if (aim && part > 0) for (let i = 0; i < block.count; i++) heaviest = Math.max(heaviest, logarithms[i]);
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
  const sampling = studentPoint(aim ? LIKELY : SURELY, REPLICAS - 1) * standardError(momentsOf(rates));
  const value = total(rates) / REPLICAS + shortfall;
  if (aim) {
    const unmet = (UNMET * Math.exp(heaviest - Math.max(0, order * value))) / (3 * scale * block.count);
    return { value, error: sampling + 2 * shortfall + drift / 2 + unmet };
  }
  const turning = Math.min(1 / (3 * length), Math.max(...rates.map(Math.abs)) * PARTS);
  return { value, error: sampling + 2 * shortfall + drift / 2 + turning };
}

function populationFor(walkerSteps: number, variables: number, isWide = false): number {
  if (isWide) return Math.max(Math.round(walkerSteps / (FEWEST_STEPS + variables)), POPULATION.least);
  const affordable = Math.floor((OVERRUN * walkerSteps) / FEWEST_STEPS);
  const least = Math.max(POPULATION.costly, Math.min(POPULATION.least, affordable));
  return Math.max(Math.round(POPULATION.share * Math.sqrt(walkerSteps)), least);
}

/** The population, which leaves each part of the run the steps to turn, and the fewest steps. */
function aimedRun(walkerSteps: number, { turning, isRough }: Aim): [number, number] {
  const fewest = isRough ? Math.min(ROUGH.steps + PARTS * turning, FEWEST_STEPS) : FEWEST_STEPS;
  const wanted = Math.min(Math.round(walkerSteps / (fewest + PARTS * turning)), POPULATION.most);
  return [Math.max(wanted, isRough ? ROUGH.walkers : POPULATION.least), fewest];
}

/** The linearised step, with v put back to length 1. Its last variable sums the logarithm of a walker's weight. */
function unitVectorStep(
  step: Step,
  site: Site,
  order: number,
  units?: Float64Array,
): { walk: Step; scaled: boolean[] } {
  const { state, parameters, draws, logRatio } = sampled(step, site, order, units !== undefined);
  const [power, pace, logarithm] = ["power", "pace", "logarithm"].map((name) => variable(`growth:${name}`));
  let end = 0;
  const measures = state.flatMap(({ variable: { name, shape }, labels }) => {
    const values = units?.subarray(end, (end += labels.length)).map((unit) => 1 / unit);
    return values ? [{ variable: variable(`growth:measure:${name}`, shape), values }] : [];
  });
  // Without units, momentum is measured by the move that it makes, which has the weights' unit.
  const squares = state
    .map(({ role, next }, k) =>
      units ? mul(measures[k].variable, next) : role === "momentum" ? mul(pace, next) : next,
    )
    .filter((_, k) => state[k].scaled)
    .map((part) => sum(mul(part, part)));
  const length = unary("sqrt", squares.reduce(add));
  const isGone = binary("lt", length, scalar(VANISHED));
  const growth = mul(power, unary("log", binary("max", length, scalar(VANISHED))));
  const next = add(logarithm, add(growth, logRatio));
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
      ...measures,
      { variable: power, values: Float64Array.of(order || 1) },
      { variable: pace, values: Float64Array.of(firstRate(step) || 1) },
    ],
    data: { ...step.data, draws },
    targets: [],
    expectations: [],
  };
  return { walk, scaled: state.flatMap(({ scaled, labels }) => labels.map(() => scaled)) };
}

/** The linearised step with the draws that a moment of this order needs, and the logarithm of their likelihood ratio. */
function sampled(step: Step, site: Site, order: number, isHeated: boolean) {
  const { state, parameters } = linearised(step, site);
  const { draws } = step.data;
  if (!isHeated) return { state, parameters, ...(order > 0 ? tilt(draws) : { draws, logRatio: scalar(0) }) };
  const images = state.map((own) => (own.scaled ? own.next : own.variable));
  const tilted = tilt(draws.filter((draw) => dependsOn(images, [draw.variable])));
  const degree = Math.max(...images.map((image) => degreeIn(image, continuousOf(tilted.draws))));
  const heated = heat(tilted.draws, order * (degree < Infinity ? degree : USUAL_DEGREE));
  const next = substitute(images, heated.louder);
  return {
    state: state.map((own, k) => ({ ...own, next: next[k], walked: undefined })),
    parameters: [...parameters, ...heated.parameters],
    draws: heated.draws,
    logRatio: add(tilted.logRatio, heated.logRatio),
  };
}

function logMeanExp(logarithms: Float64Array): number {
  let [top, mass] = [-Infinity, 0];
  for (let i = 0; i < logarithms.length; i++) top = Math.max(top, logarithms[i]);
  for (let i = 0; i < logarithms.length; i++) mass += Math.exp(logarithms[i] - top);
  return top + Math.log(mass / logarithms.length);
}

/**
 * Systematic resampling of one population, in place: further children take the places of walkers that have none. Walkers
 * keep their own random streams. Returns ln(its mean weight).
 */
function resample({ state }: Block, first: number, size: number, phase: number): number {
  const logarithms = state[state.length - 1].subarray(first, first + size);
  const mean = logMeanExp(logarithms);
  const [parents, places]: number[][] = [[], []];
  for (let walker = 0, child = 0, reached = 0; walker < size; walker++) {
    reached += Math.exp(logarithms[walker] - mean);
    const end = walker === size - 1 ? size : Math.min(Math.ceil(reached - phase), size);
    if (!(child < end)) places.push(first + walker);
    else for (child++; child < end; child++) parents.push(first + walker);
  }
  for (let k = 0; k < state.length - 1; k++) {
    const column = state[k];
    for (let i = 0; i < parents.length; i++) column[places[i]] = column[parents[i]];
  }
  return mean;
}
