/**
 * A first guess at the nodes that matter, before any chain is built. Learners get to a point with a probability of about
 * exp(−V), where V is the least action of a path from the start (Freidlin and Wentzell). A stretch δ against a mean step b
 * costs |b| |δ| − b · δ, with lengths in standard deviations of the step. The search settles the points of a coarse
 * lattice in the order of V. No number in an answer comes from it: the chain checks what was left out.
 */
import { hasKinks, isCondition } from "../../../../formula/measure.ts";
import type { Kernels } from "../../../../kernel/kernels.ts";
import { type Interval, type Step, variablesOf } from "../../../../model/step.ts";
import { columnsOf, dot, indices, mesh } from "../../../../numerics/arrays.ts";
import { COST } from "../../../../numerics/costs.ts";
import { GOLDEN } from "../../../../numerics/random.ts";
import type { Work } from "../../../../numerics/work.ts";
import { asColumns, type Point } from "../../../../quadrature/frozen-step.ts";
import { overData, type OverData } from "../../../../quadrature/outcomes.ts";
import { targetIndex } from "../../../../quadrature/transition.ts";
import { componentsOf, entry, Normal } from "../normal-step.ts";

export interface Search {
  readonly start: Point;
  /**
   * The region holds these points, and all that are no more than `depth` harder to reach than the hardest of them. Any
   * point of the same target, or of the same event among the expectations, serves in the place of one.
   */
  readonly goals: readonly Point[];
  readonly depth: number;
  /** The points below this action must be few as well, or there is a way out. */
  readonly closedTo: number;
  /** The search does not leave these. */
  readonly limits: readonly Interval[] | undefined;
  /** It gives up on more volume than this, in standard deviations of the first step. */
  readonly mostVolume: number;
  readonly tolerance: number;
}

export interface Region {
  readonly box: readonly Interval[];
  /** Along each axis, the least of the step's `widthAlong`. */
  readonly widths: readonly number[];
  /** Its volume, and the mean of the step's own over it. */
  readonly volume: number;
  readonly stepVolume: number;
  holds(point: Float64Array): boolean;
}

/** The spacing of the lattice, in standard deviations of the first step. */
const SPACING = 2;
/** A lattice has few directions, so a stretch this near to the mean step's, as a cosine, is free. */
const FREE = 0.9;
/** The action of a stretch from inside a target. Only a long step gets across one. */
const ABSORBED = 4;
/** Where the action climbs faster than this into a target, the density falls too fast to be interpolated across its edge. */
const STEEP = 1.7;
/** Learners whose mean step is longer than this, in standard deviations, leap over the points of any path. */
const FASTEST = 6;
/** Points are settled in bands of this much action. */
const BAND = 1;
/**
 * The most by which the law of a smooth step may depart from a cubic over two standard deviations, in such deviations.
 * The trapezoid rule is of first order across a jump, and narrow levels could agree by chance.
 */
const ROUGH = 2e-3;
/** The direction in which that is tried. It lies in no plane that a formula is likely to name. */
const OBLIQUE = [1, 0.87, -0.71];
const FOURTH_DIFFERENCE = [1, -4, 6, -4, 1];

interface Site {
  readonly index: readonly number[];
  action: number;
  /** That of the last stretch of the way there, for each standard deviation. */
  slope: number;
  /** The mean and the covariance of the whole mixture, as one entry of columns; and whether a target holds it. */
  law?: { readonly columns: number[][]; readonly isAbsorbed: boolean };
}

/** Undefined if the region is too large, a target lies up a steep slope, or the step is not smooth and of full rank all over it. */
export function* regionOf(step: Step, search: Search, kernels: Kernels): Work<Region | undefined> {
  const { start, goals, limits } = search;
  const size = start.length;
  const components = componentsOf(step);
  const over = overData(components, 1, kernels);
  const conditions = [...step.targets, ...step.expectations].map(({ value }) => value).filter(isCondition);
  const { inputs, parameters } = components;
  const test = kernels.evaluator({ inputs, parameters, outputs: [targetIndex(step), ...conditions] });
  const tested = (points: readonly Float64Array[]) => {
    const columns = columnsOf(1 + conditions.length, points[0].length);
    test([...points, 0], points[0].length, columns);
    return { targets: columns[0], met: columns.slice(1) };
  };
  const frame = new Normal(size).set(mixturesAt(over, asColumns([start])).laws[0], 0);
  if (!(frame.volume > 0 && frame.volume < Infinity)) return undefined;
  const lattice = new Lattice(start, frame);
  const [law, drift, stretch] = [new Normal(size), new Float64Array(size), new Float64Array(size)];

  const sites = new Map<number, Site>();
  const pending = new Set<Site>();
  const reach = (index: readonly number[], offset: readonly number[], action: number, slope = 0) => {
    const key = lattice.keyOf(index, offset);
    const site = sites.get(key) ?? { index: index.map((k, a) => k + offset[a]), action: Infinity, slope };
    if (!(action < site.action)) return;
    if (site.action === Infinity) sites.set(key, site);
    site.action = action;
    site.slope = slope;
    pending.add(site);
  };
  /** The length of the mean step, which is left in `drift`. */
  const speedOf = (own: Normal, point: Point) => {
    point.forEach((x, a) => (drift[a] = own.mean[a] - x));
    return own.whiten(drift);
  };
  const spread = ({ index, action, law: own }: Site, point: Point) => {
    if (limits?.some(([low, high], a) => point[a] < low || point[a] > high)) return;
    const [speed, from] = [
      speedOf(law.set(own!.columns, 0), point),
      action + (own!.isAbsorbed ? ABSORBED : 0),
    ];
    const landing = speed > SPACING / 2 ? lattice.nearest(law.mean) : undefined;
    for (const { offset, displacement } of lattice.neighbours) {
      stretch.set(displacement);
      const length = law.whiten(stretch);
      const climb = Math.max(0, FREE * speed * length - dot(drift, stretch));
      reach(index, offset, from + climb, climb / length || 0);
      if (landing) reach(landing, offset, from + (length * length) / 2, length);
    }
  };

  const origin = start.map(() => 0);
  reach(origin, origin, 0);
  const actionAt = (point: ArrayLike<number>) =>
    sites.get(lattice.keyOf(lattice.nearest(point), origin))?.action ?? Infinity;
  /** For each condition, the least action at which it has been met. */
  const easiest = conditions.map(() => Infinity);
  const meets = goals.map((goal) => tested(asColumns([goal])).met.findLastIndex(([isMet]) => isMet));
  const hardest = () =>
    Math.max(0, ...goals.map((goal, k) => Math.min(actionAt(goal), easiest[meets[k]] ?? Infinity)));
  const mostSites = search.mostVolume / SPACING ** size;
  for (let band = 0, settled = 0; pending.size > 0;) {
    const wave = [...pending].filter(({ action }) => action <= band);
    if (wave.length === 0) {
      if (band >= Math.max(hardest() + search.depth, search.closedTo)) break;
      band = [...pending].reduce((least, { action }) => Math.min(least, action), Infinity) + BAND;
      continue;
    }
    const fresh = wave.filter((site) => !site.law);
    const excess = Math.max(1, band / (hardest() + search.depth)) ** size;
    if ((settled += fresh.length) > mostSites * excess || !fresh.every(lattice.holds)) return undefined;
    if (fresh.length > 0) {
      const points = asColumns(fresh.map(({ index }) => lattice.pointOf(index)));
      const [{ laws, outcomes }, { targets, met }] = [mixturesAt(over, points), tested(points)];
      if (!laws.every((columns) => law.set(columns, 0).volume > 0 && law.mean.every(Number.isFinite)))
        return undefined;
      if (
        fresh.some(
          (site, i) =>
            site.action < BAND && speedOf(law.set(laws[i], 0), lattice.pointOf(site.index)) > FASTEST,
        )
      )
        return undefined;
      for (const [k, column] of met.entries()) {
        const first = easiest[k] < Infinity ? [] : fresh.filter((_, i) => column[i]);
        if (first.length === 0) continue;
        easiest[k] = band;
        if (k < step.targets.length && first.every(({ slope }) => slope > STEEP)) return undefined;
      }
      fresh.forEach((site, i) => (site.law = { columns: laws[i], isAbsorbed: targets[i] >= 0 }));
      yield COST.density.law * outcomes;
    }
    for (const site of wave) pending.delete(site);
    for (const site of wave) spread(site, lattice.pointOf(site.index));
    yield COST.density.stretch * (wave.length * lattice.neighbours.length + pending.size);
  }

  const level = hardest() + search.depth;
  if (level === Infinity) return undefined;
  const held = [...sites.values()].filter((site) => site.law && site.action <= level);
  const points = asColumns(held.map(({ index }) => lattice.pointOf(index)));
  const { widths, stepVolume, roughness, outcomes } = survey(over, points, frame);
  yield COST.density.law * outcomes;
  const mayJump = step.state.some(({ next }) => hasKinks(next, variablesOf(step)));
  if (!(roughness <= (mayJump ? search.tolerance / 10 : ROUGH))) return undefined;
  return {
    box: points.map((column, a) => {
      const half = Math.max(...lattice.neighbours.map(({ displacement }) => displacement[a])) / 2;
      return [column.reduce((x, y) => Math.min(x, y)) - half, column.reduce((x, y) => Math.max(x, y)) + half];
    }),
    widths,
    volume: held.length * SPACING ** size * frame.volume,
    stepVolume,
    holds: (point) => actionAt(point) <= level,
  };
}

/** The points start + `SPACING` · L k, for whole numbers k and the root L of the first step's covariance. */
class Lattice {
  /** The point itself is among them. */
  readonly neighbours: { offset: number[]; displacement: number[] }[];
  readonly #start: Point;
  readonly #frame: Normal;
  /** Keys are small integers, which a `Map` finds fastest. */
  readonly #span: number;
  readonly #scratch: Float64Array;

  constructor(start: Point, frame: Normal) {
    [this.#start, this.#frame, this.#span] = [start, frame, 2 ** Math.floor(30 / start.length)];
    this.#scratch = new Float64Array(start.length);
    const columns = mesh(start.map(() => Float64Array.of(-1, 0, 1)));
    this.neighbours = indices(columns[0].length).map((i) => {
      const offset = columns.map((column) => column[i] | 0);
      return { offset, displacement: this.#displacementOf(offset) };
    });
  }

  readonly holds = ({ index }: Site): boolean => index.every((k) => Math.abs(k) < this.#span / 2 - 1);

  keyOf(index: readonly number[], offset: readonly number[]): number {
    let key = 0;
    for (let a = 0; a < index.length; a++) key = key * this.#span + index[a] + offset[a];
    return key;
  }

  pointOf(index: readonly number[]): number[] {
    return this.#displacementOf(index).map((x, a) => this.#start[a] + x);
  }

  nearest(point: ArrayLike<number>): number[] {
    const z = this.#scratch;
    for (let a = 0; a < z.length; a++) z[a] = point[a] - this.#start[a];
    this.#frame.whiten(z);
    return this.#start.map((_, a) => Math.round(z[a] / SPACING) + 0);
  }

  #displacementOf(index: readonly number[]): number[] {
    return index.map((_, a) => {
      let sum = 0;
      for (let b = 0; b <= a; b++) sum += this.#frame.root[entry(a, b)] * index[b];
      return SPACING * sum;
    });
  }
}

/** At each point, the mean and the covariance of a step over all its components. */
function mixturesAt(
  over: OverData,
  points: readonly Float64Array[],
): { laws: number[][][]; outcomes: number } {
  const laws: number[][][] = [];
  let outcomes = 0;
  over([...points, 0], points[0].length, (_, { weights, values, begin, end }) => {
    const law = values.map((column) => {
      let mean = 0;
      for (let i = begin; i < end; i++) mean += weights[i] * column[i];
      return [mean];
    });
    for (let a = 0; a < points.length; a++)
      for (let b = 0; b <= a; b++)
        for (let i = begin; i < end; i++)
          law[points.length + entry(a, b)][0] +=
            weights[i] * (values[a][i] - law[a][0]) * (values[b][i] - law[b][0]);
    laws.push(law);
    outcomes += end - begin;
  });
  return { laws, outcomes };
}

/** Over the components at these points: their narrowest widths, their mean volume, and their largest fourth difference. */
function survey(over: OverData, points: readonly Float64Array[], frame: Normal) {
  const [size, count, taps] = [points.length, points[0].length, FOURTH_DIFFERENCE.length];
  const lines = columnsOf(size, count * taps).map((column, a) => {
    const spacing = (OBLIQUE[a] * SPACING * frame.root[entry(a, a)]) / (taps - 1);
    return column.map((_, k) => {
      const site = Math.floor(k / taps);
      // Sites in a row would all try the same few places along the other axes.
      return points[a][site] + ((k % taps) - taps / 2 + ((site * GOLDEN) % 1)) * spacing;
    });
  });
  const [law, widths] = [new Normal(size), points.map(() => Infinity)];
  let [stepVolume, roughness, outcomes] = [0, 0, 0];
  let differences = new Float64Array(0);
  over([...lines, 0], count * taps, (k, { weights, values, begin, end }) => {
    const [tap, width] = [k % taps, values.length];
    if (k === 0) differences = new Float64Array((end - begin) * width);
    if (tap === 0) differences.fill(0);
    for (let i = begin, at = 0; i < end; i++, at += width) {
      if (weights[i] === 0) continue;
      for (let j = 0; j < width; j++) differences[at + j] += FOURTH_DIFFERENCE[tap] * values[j][i];
      if (tap < taps - 1) continue;
      stepVolume += (weights[i] * law.set(values, i).volume) / count;
      for (let a = 0; a < size; a++) {
        const own = law.widthAlong(a);
        widths[a] = Math.min(widths[a], own);
        roughness = Math.max(roughness, Math.abs(differences[at + a]) / own);
        for (let b = 0; b <= a; b++)
          roughness = Math.max(
            roughness,
            Math.abs(differences[at + size + entry(a, b)]) / (own * law.widthAlong(b)),
          );
      }
    }
    outcomes += end - begin;
  });
  return { widths, stepVolume, roughness, outcomes };
}
