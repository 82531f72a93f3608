/**
 * The least of an objective over a few settings. It scans their ranges, descends from each dip of the scan, and
 * does the same along each setting's whole range through the best. Then it
 * walks each setting away from the best, with the others free, until the objective is worse beyond both errors.
 */
import { indices } from "../../numerics/arrays.ts";
import { simplexMinimum, type Valued } from "../../numerics/minimize.ts";
import type { Estimate } from "../../result/types.ts";
import type { Dimension } from "./dimension.ts";
import { dipsAlong, isWorse, openCells } from "./line-scan.ts";

export interface Score extends Valued {
  /** Whether a better answer might give it a value that it lacks, or rule out the one that it has. */
  readonly isUnsure?: boolean;
}

export interface Trial extends Score {
  readonly values: readonly number[];
}

export interface Found {
  readonly best: Trial;
  readonly settings: Record<string, Estimate>;
  /** The best of another dip, and whether it cannot be told from the best. */
  readonly rival: (Trial & { readonly isTied: boolean }) | undefined;
  /** Whether there are more dips than the trials could resolve or follow. The errors then span those. */
  readonly isRough: boolean;
  /** The settings whose walk ended where the objective had no value. */
  readonly besideFailure: readonly string[];
  /** Whether it ran out of trials. Each error then spans the whole range. */
  readonly isCut: boolean;
}

interface Scan {
  /** It has so many times its usual points, and the `guesses`. */
  readonly density: number;
  readonly guesses?: readonly (readonly number[])[];
  /** From how many of its dips a descent starts. With 1, no others are looked for. */
  readonly dips?: number;
}

export const FAILED: Valued = { value: Infinity, error: 0 };

/** By the number of settings: the points of a scan, and about how many trials a search takes if its errors are not tiny. */
const SCAN = [0, 13, 25, 48, 80];
export const USUAL_TRIALS = [0, 40, 160, 400, 800];
/** The bases of Halton's sequence. */
const PRIMES = [2, 3, 5, 7];
const MOST_DIPS = 3;
/** Of [0, 1]: the least step of a walk, and the distance within which a bound is tried and two dips are one. */
const [RESOLUTION, NEAR] = [1e-5, 0.03];
const MOST_ROUNDS = 20;
/** Of the trials that are allowed, the share that may go into looking for other dips. */
const EXPLORING = 0.6;
/** A dip on a line is ruled out if it lies above the best by this many times the most that a descent from another gained. */
const MARGIN = 2;
/** A descent is given up if so many stages, of so many moves for each setting, that gain as its last did would not reach the best. */
const [PATIENCE, STAGE] = [10, 10];
/** A narrow valley takes long to follow. So descents pause after so many stages, until all dips have been seen. */
const STAGES = 2;
/** Where between two dips a ridge is looked for. */
const BETWEEN = [0.1, 0.3, 0.5, 0.8];

function halton(index: number, base: number): number {
  return index === 0 ? 0 : ((index % base) + halton(Math.floor(index / base), base)) / base;
}

export class SettingSearch {
  readonly #dimensions: readonly Dimension[];
  readonly #objective: (values: readonly number[]) => Promise<Score>;
  readonly #most: number;
  readonly #trials = new Map<string, Trial>();
  #best: Trial = { ...FAILED, values: [] };
  #isCut = false;
  /** Where descents ended, and those of them that may be as low as the best. */
  readonly #settled: Trial[] = [];
  #twins: Trial[] = [];
  /** Where brief descents stopped, and how low each may yet get. */
  readonly #paused = new Map<Trial, Valued>();
  /** Trials beside which a lower dip is not ruled out. */
  #doubted: Trial[] = [];

  constructor(
    dimensions: readonly Dimension[],
    objective: (values: readonly number[]) => Promise<Score>,
    mostTrials: number,
  ) {
    [this.#dimensions, this.#objective, this.#most] = [dimensions, objective, mostTrials];
  }

  get trials(): Trial[] {
    return [...this.#trials.values()];
  }

  /** Undefined if no trial had a value. */
  async run({ density, guesses = [], dips: mostDips = MOST_DIPS }: Scan): Promise<Found | undefined> {
    const count = this.#dimensions.length;
    const points = density * SCAN[count];
    for (const values of guesses) await this.#try(values);
    for (let k = 0; k < points; k++)
      await this.#tryAt(count === 1 ? [k / (points - 1)] : indices(count).map((i) => halton(k, PRIMES[i])));
    if (this.#best.value === Infinity) return undefined;
    const size = points ** (-1 / count) / 2;
    for (const start of this.#dips().slice(0, mostDips)) await this.#settle(start, size, mostDips > 1);
    for (let isNew = mostDips > 1; isNew && !this.#isCut;) {
      const centre = this.#best;
      this.#doubted = [];
      for (const i of indices(count)) await this.#explore(centre, i, density * SCAN[1]);
      isNew = isWorse(centre, this.#best) && this.#distance(centre, this.#best) > NEAR;
    }
    for (const [dip, hope] of [...this.#paused].sort(([a], [b]) => a.value - b.value)) {
      if (isWorse(hope, this.#best)) continue;
      this.#settled.splice(this.#settled.indexOf(dip), 1);
      if (this.#isSpent() && dip !== this.#best) this.#doubted.push(dip);
      else await this.#settle(dip, NEAR / 10);
    }
    const others = this.#settled.filter((dip) => this.#distance(dip, this.#best) > 10 * RESOLUTION);
    const twins: Trial[] = [];
    for (const dip of others) if (!isWorse(await this.#floorOf(dip), this.#best)) twins.push(dip);
    this.#twins = twins;
    const rival = await this.#rivalAmong(others);

    let edges: Trial[][] = indices(count).map(() => []);
    for (let round = 1; !this.#isOpen(); round++) {
      const before = this.#best;
      edges = [];
      for (const i of indices(count)) edges.push([await this.#walk(i, -1), await this.#walk(i, 1)]);
      if (!isWorse(before, this.#best)) break;
      this.#isCut ||= round === MOST_ROUNDS;
      if (this.#isCut) break;
      this.#twins = [];
      await this.#settle(this.#best, NEAR);
    }
    const best = this.#best;
    return {
      best,
      settings: Object.fromEntries(
        this.#dimensions.map(({ name }, i) => [
          name,
          { value: best.values[i], error: this.#errorOf(i, edges[i]) },
        ]),
      ),
      rival:
        rival && this.#distance(rival, best) > NEAR
          ? { ...rival, isTied: this.#ties().includes(rival) }
          : undefined,
      isRough: this.#doubted.length > 0,
      besideFailure: this.#dimensions
        .filter((_, i) => !this.#isCut && edges[i].some(({ value }) => value === Infinity))
        .map(({ name }) => name),
      isCut: this.#isCut,
    };
  }

  async #try(values: readonly number[]): Promise<Trial> {
    const known = this.#trials.get(values.join());
    if (known) return known;
    this.#isCut ||= this.#trials.size >= this.#most;
    if (this.#isCut) return { ...FAILED, values };
    const trial = { ...(await this.#objective(values)), values };
    this.#trials.set(values.join(), trial);
    // A wide error must not win by its luck.
    if (trial.value + trial.error < this.#best.value + this.#best.error) this.#best = trial;
    return trial;
  }

  #tryAt(places: readonly number[]): Promise<Trial> {
    return this.#try(this.#dimensions.map((dimension, i) => dimension.valueAt(places[i])));
  }

  #placesOf({ values }: Pick<Trial, "values">): number[] {
    return this.#dimensions.map((dimension, i) => dimension.placeOf(values[i]));
  }

  #distance(a: Trial, b: Trial): number {
    const from = this.#placesOf(a);
    return Math.hypot(...this.#placesOf(b).map((u, i) => u - from[i]));
  }

  /** The trials so far that none of their nearest neighbours beats, the best first. */
  #dips(): Trial[] {
    const all = this.trials.sort((a, b) => a.value - b.value || 0);
    return all.filter((trial, k) => {
      const nearest = all
        .map((other, rank) => ({ rank, distance: this.#distance(trial, other) }))
        .sort((a, b) => a.distance - b.distance)
        .slice(1, 1 + 2 * this.#dimensions.length);
      return trial.value < Infinity && nearest.every(({ rank }) => rank > k);
    });
  }

  /** Whether no value is ruled out. With several settings, a dip that was not followed may lead anywhere. */
  #isOpen(): boolean {
    return this.#isCut || (this.#doubted.length > 0 && this.#dimensions.length > 1);
  }

  #isSpent(): boolean {
    return this.#trials.size >= EXPLORING * this.#most;
  }

  /** Scans one setting's range through `centre`, more finely where that is needed, and descends from the dips. */
  async #explore(centre: Trial, i: number, points: number): Promise<void> {
    const dimension = this.#dimensions[i];
    const isAlone = this.#dimensions.length === 1;
    const met = new Set([centre]);
    const visit = async (u: number) => met.add(await this.#try(centre.values.with(i, dimension.valueAt(u))));
    const line = () =>
      [...met]
        .filter(({ value }) => value < Infinity)
        .map((trial) => ({ ...trial, trial, place: dimension.placeOf(trial.values[i]) }))
        .sort((a, b) => a.place - b.place);
    for (let k = 0; k < points; k++) await visit(k / (points - 1));
    for (let before = 0; met.size > before && !this.#isCut;) {
      before = met.size;
      for (const [a, b] of openCells(line(), this.#best, dimension.placeOf(centre.values[i]), RESOLUTION)) {
        if (this.#isSpent()) this.#doubted.push(a.trial, b.trial);
        else await visit((a.place + b.place) / 2);
      }
    }
    const dips = dipsAlong(line()).filter(({ trial }) => trial !== centre);
    let gain = 0;
    for (const [rank, { trial }] of dips.sort((a, b) => a.value - b.value).entries()) {
      const hope = { value: trial.value - (isAlone ? 0 : MARGIN * gain), error: trial.error };
      if (rank >= MOST_DIPS && isWorse(hope, this.#best)) break;
      if (this.#isSpent() && trial !== this.#best) this.#doubted.push(trial);
      else gain = Math.max(gain, trial.value - (await this.#settle(trial, 1 / (4 * met.size), true)).value);
    }
  }

  /** A descent ends short of the bottom, by less than the objective rises within the resolution. */
  async #floorOf(dip: Trial): Promise<Valued> {
    const places = this.#placesOf(dip);
    let rise = 0;
    for (const i of this.#continuous().filter((k) => places[k] > 0 && places[k] < 1)) {
      const beside = this.#dimensions[i].valueAt(places[i] + RESOLUTION);
      const { value } = await this.#try(dip.values.with(i, beside));
      if (value < Infinity) rise += Math.abs(value - dip.value);
    }
    return { value: dip.value - rise, error: dip.error };
  }

  /** Moves the settings `free` alone. */
  #descend(
    { values }: Pick<Trial, "values">,
    free: readonly number[],
    limits: Parameters<typeof simplexMinimum>[2],
  ): Promise<Trial> {
    if (free.length === 0) return this.#try(values);
    const places = this.#placesOf({ values });
    const moved = (u: number[]) =>
      values.map((own, i) => (free.includes(i) ? this.#dimensions[i].valueAt(u[free.indexOf(i)]) : own));
    const start = free.map((i) => places[i]);
    return simplexMinimum((u) => this.#try(moved(u)), start, limits);
  }

  #continuous(): number[] {
    return indices(this.#dimensions.length).filter((i) => !this.#dimensions[i].isWhole);
  }

  async #settle(start: Trial, size: number, isBrief = false): Promise<Trial> {
    const [all, continuous] = [indices(this.#dimensions.length), this.#continuous()];
    const least = RESOLUTION / 10;
    const rough =
      continuous.length < all.length ? await this.#descend(start, all, { size, least: NEAR / 10 }) : start;
    const knownAt = (trial: Trial) =>
      this.#settled.find((dip) => dip.value <= trial.value && this.#distance(dip, trial) < size / 10);
    const history: number[] = [];
    let hope: Valued = FAILED;
    const isPaused = () => isBrief && history.length > STAGES * STAGE * all.length;
    const suffices = (trial: Valued) => {
      history.push(trial.value);
      const gain = (history.at(-STAGE * all.length) ?? Infinity) - trial.value;
      hope = { value: trial.value - PATIENCE * gain, error: trial.error };
      return isPaused() || isWorse(hope, this.#best) || knownAt(trial as Trial) !== undefined;
    };
    let found = await this.#descend(rough, continuous, { size, least, suffices });
    const known = knownAt(found);
    if (known) return known;
    for (const [i, u] of this.#placesOf(found).entries()) {
      if (Math.min(u, 1 - u) > NEAR) continue;
      const onBound = await this.#try(found.values.with(i, this.#dimensions[i].range[Math.round(u)]));
      if (onBound.value > found.value) continue;
      if (found === this.#best) this.#best = onBound;
      found = onBound;
    }
    this.#settled.push(found);
    if (isPaused()) this.#paused.set(found, hope);
    return found;
  }

  /** The trials that cannot be told from the best. */
  #ties(): Trial[] {
    return this.trials.filter((trial) => !isWorse(trial, this.#best) || this.#twins.includes(trial));
  }

  /** The first trial to one `side` of the ties that is worse whatever the others are; or the last, on the bound. */
  async #walk(i: number, side: 1 | -1): Promise<Trial> {
    const dimension = this.#dimensions[i];
    const others = this.#continuous().filter((k) => k !== i);
    const centre = this.#placesOf(this.#best)[i];
    const offsetOf = (trial: Trial) => side * (dimension.placeOf(trial.values[i]) - centre);
    const ties = this.#ties();
    let inner = ties.reduce((far, trial) => (offsetOf(trial) > offsetOf(far) ? trial : far), this.#best);
    const profile = (value: number) => {
      const size = Math.max(
        RESOLUTION,
        Math.abs(dimension.placeOf(value) - dimension.placeOf(inner.values[i])),
      );
      const suffices = (trial: Valued) => !isWorse(trial, this.#best);
      return this.#descend({ values: inner.values.with(i, value) }, others, {
        size,
        least: size / 100,
        suffices,
      });
    };
    const end = dimension.range[(1 + side) / 2];
    // Strides and their accuracy go by the width of the last dip, not by the way to it.
    const home = Math.max(0, ...this.#twins.map(offsetOf));
    for (
      let stride = Math.max(RESOLUTION, (offsetOf(inner) - home) / 2), count = 1;
      ;
      stride *= 2, count *= 2
    ) {
      if (inner.values[i] === end) return inner;
      const value = dimension.isWhole
        ? inner.values[i] + side * Math.min(count, Math.abs(end - inner.values[i]))
        : dimension.valueAt(centre + side * (offsetOf(inner) + stride));
      let outer = await profile(value);
      if (!isWorse(outer, this.#best)) {
        inner = outer;
        continue;
      }
      const isOpen = () =>
        dimension.isWhole
          ? Math.abs(outer.values[i] - inner.values[i]) > 1
          : offsetOf(outer) - offsetOf(inner) > Math.max(2 * RESOLUTION, (offsetOf(outer) - home) / 2.5);
      while (isOpen() && !this.#isCut) {
        const middle = (outer.values[i] + inner.values[i]) / 2;
        const trial = await profile(dimension.isWhole ? Math.round(middle) : middle);
        if (isWorse(trial, this.#best)) outer = trial;
        else inner = trial;
      }
      return outer;
    }
  }

  /** The best lies between the `edges`, and a whole one is among the ties. */
  #errorOf(i: number, edges: readonly Trial[]): number {
    const { range, isWhole } = this.#dimensions[i];
    const held = [...this.#ties(), ...this.#doubted, ...(isWhole ? [] : edges)].map(
      ({ values }) => values[i],
    );
    if (edges.some(({ value }) => value === Infinity))
      held.push(...edges.map((edge, k) => this.#firstSure(i, edge, k === 0 ? -1 : 1)));
    return (this.#isOpen() ? range : held).reduce(
      (most, x) => Math.max(most, Math.abs(x - this.#best.values[i])),
      0,
    );
  }

  /** From an `edge` outwards, the first value of a setting at which a trial was sure of itself; or the end of the range. */
  #firstSure(i: number, edge: Trial, side: 1 | -1): number {
    if (!edge.isUnsure) return this.#best.values[i];
    const beyond = this.trials
      .filter(({ isUnsure, values }) => !isUnsure && side * (values[i] - edge.values[i]) > 0)
      .map(({ values }) => side * values[i]);
    return side * Math.min(side * this.#dimensions[i].range[(1 + side) / 2], ...beyond);
  }

  /** A dip is another one if the objective is worse on the way to the best, even with the other settings free to lead round. */
  async #rivalAmong(dips: readonly Trial[]): Promise<Trial | undefined> {
    const to = this.#placesOf(this.#best);
    const far = dips.filter((own) => this.#distance(own, this.#best) > NEAR);
    for (const dip of far.sort((a, b) => a.value - b.value).slice(0, MOST_DIPS)) {
      const from = this.#placesOf(dip);
      const gaps = from.map((u, i) => Math.abs(to[i] - u));
      const others = this.#continuous().filter((i) => i !== gaps.indexOf(Math.max(...gaps)));
      const suffices = (trial: Valued) => !isWorse(trial, dip);
      for (const share of BETWEEN) {
        const start = await this.#tryAt(from.map((u, i) => u + share * (to[i] - u)));
        const lowest = await this.#descend(start, others, { size: NEAR, least: RESOLUTION, suffices });
        if (this.#isCut) return undefined;
        if (isWorse(lowest, dip)) return dip;
      }
    }
    return undefined;
  }
}
