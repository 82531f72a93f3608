/**
 * The least of an objective over a few settings. It scans their ranges, descends from each dip of the scan, and then
 * walks each setting away from the best, with the others free, until the objective is worse beyond both errors.
 */
import type { Interval } from "../../model/step.ts";
import { indices } from "../../numerics/arrays.ts";
import { simplexMinimum, type Valued } from "../../numerics/minimize.ts";
import type { Estimate } from "../../result/types.ts";

/** A setting's range, as the image of [0, 1]. */
export interface Dimension {
  readonly name: string;
  readonly range: Interval;
  readonly isWhole: boolean;
  valueAt(u: number): number;
  placeOf(value: number): number;
}

export interface Trial extends Valued {
  readonly values: readonly number[];
}

export interface Found {
  readonly best: Trial;
  readonly settings: Record<string, Estimate>;
  /** For one setting: the best of another dip. */
  readonly rival: Trial | undefined;
  /** The settings whose walk ended where the objective had no value. */
  readonly besideFailure: readonly string[];
  /** Whether it ran out of trials. Each error then spans the whole range. */
  readonly isCut: boolean;
}

interface Scan {
  /** It has so many times its usual points, and the `guesses`. */
  readonly density: number;
  readonly guesses?: readonly (readonly number[])[];
  /** From how many of its dips a descent starts. */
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
const DIGITS = 9;
/** A range of one sign whose ends differ by this factor is searched by logarithms. */
const WIDE = 10;

/** With a `pole` outside the range, equal steps multiply the distance from it. By default it is 0, for a wide range. */
export function dimensionOf(name: string, range: Interval, isWhole = false, pole?: number): Dimension {
  const [low, high] = range;
  const origin = pole ?? (high / low >= WIDE || low / high >= WIDE ? 0 : undefined);
  const span = origin === undefined ? NaN : Math.log((high - origin) / (low - origin));
  const isLog = Number.isFinite(span);
  return {
    name,
    range,
    isWhole,
    valueAt(u) {
      if (u <= 0 || u >= 1) return u <= 0 ? low : high;
      const share = isLog ? Math.expm1(u * span) / Math.expm1(span) : u;
      const value = low + share * (high - low);
      if (isWhole) return Math.round(value);
      // A narrow range far from 0 needs more digits.
      const digits = DIGITS + Math.max(0, Math.ceil(Math.log10(Math.abs(value) / (high - low))));
      return Math.min(high, Math.max(low, Number(value.toPrecision(Math.min(digits, 17)))));
    },
    placeOf(value) {
      const share = (value - low) / (high - low);
      return Math.min(1, Math.max(0, isLog ? Math.log1p(share * Math.expm1(span)) / span : share));
    },
  };
}

function halton(index: number, base: number): number {
  return index === 0 ? 0 : ((index % base) + halton(Math.floor(index / base), base)) / base;
}

const isWorse = (a: Valued, b: Valued) => a.value - a.error > b.value + b.error;

export class SettingSearch {
  readonly #dimensions: readonly Dimension[];
  readonly #objective: (values: readonly number[]) => Promise<Valued>;
  readonly #most: number;
  readonly #trials = new Map<string, Trial>();
  #best: Trial = { ...FAILED, values: [] };
  #isCut = false;

  constructor(
    dimensions: readonly Dimension[],
    objective: (values: readonly number[]) => Promise<Valued>,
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
    const dips: Trial[] = [];
    for (const start of this.#dips().slice(0, mostDips)) dips.push(await this.#settle(start, size));

    let edges: Trial[][] = [];
    for (let round = 1; ; round++) {
      const before = this.#best;
      edges = [];
      for (const i of indices(count)) edges.push([await this.#walk(i, -1), await this.#walk(i, 1)]);
      if (!isWorse(before, this.#best)) break;
      this.#isCut ||= round === MOST_ROUNDS;
      if (this.#isCut) break;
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
      rival: this.#rivalAmong(dips),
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

  async #settle(start: Trial, size: number): Promise<Trial> {
    const [all, continuous] = [indices(this.#dimensions.length), this.#continuous()];
    const least = RESOLUTION / 10;
    const rough =
      continuous.length < all.length ? await this.#descend(start, all, { size, least: NEAR / 10 }) : start;
    let found = await this.#descend(rough, continuous, { size, least });
    for (const [i, u] of this.#placesOf(found).entries()) {
      if (Math.min(u, 1 - u) > NEAR) continue;
      const onBound = await this.#try(found.values.with(i, this.#dimensions[i].range[Math.round(u)]));
      if (onBound.value > found.value) continue;
      if (found === this.#best) this.#best = onBound;
      found = onBound;
    }
    return found;
  }

  /** The trials that cannot be told from the best. */
  #ties(): Trial[] {
    return this.trials.filter((trial) => !isWorse(trial, this.#best));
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
    for (let stride = Math.max(RESOLUTION, offsetOf(inner) / 2), count = 1; ; stride *= 2, count *= 2) {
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
          : offsetOf(outer) - offsetOf(inner) > Math.max(2 * RESOLUTION, offsetOf(outer) / 2.5);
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
    const held = [...this.#ties(), ...(isWhole ? [] : edges)].map(({ values }) => values[i]);
    return (this.#isCut ? range : held).reduce(
      (most, x) => Math.max(most, Math.abs(x - this.#best.values[i])),
      0,
    );
  }

  /** A dip is another one if the objective is worse on the way to the best. With more settings a valley may lead round. */
  #rivalAmong(dips: readonly Trial[]): Trial | undefined {
    const best = this.#best;
    if (this.#isCut || this.#dimensions.length > 1) return undefined;
    for (const dip of dips.filter((own) => this.#distance(own, best) > NEAR)) {
      const between = ({ values: [x] }: Trial) => (x - dip.values[0]) * (x - best.values[0]) < 0;
      if (this.trials.some((trial) => between(trial) && isWorse(trial, dip))) return dip;
    }
    return undefined;
  }
}
