/**
 * The moments of a small affine step under a schedule. The step is z ← z + E(n) z + D(n) g(z, x), where the sources g do not
 * depend on n (`separation.ts`). So the means over the data are taken once, E and D are compiled for many n at a time, and
 * a step is a few loops over plain arrays.
 */
import { add, elements, mul, sub, variable } from "../../formula/build.ts";
import { gradient } from "../../formula/differentiate.ts";
import { substitute } from "../../formula/rewrite.ts";
import { type Step, variablesOf } from "../../model/step.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { diagonalOf, type Matrix, zeros } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { openMove, sourcesOf } from "../../quadrature/sources.ts";
import { alongSteps, LARGEST, type Moments, ROUNDING } from "./linear.ts";
import type { Average, Setting } from "./noise/terms.ts";
import type { Term } from "./separation.ts";
import { sourceAveraging } from "./system.ts";

const AT_ONCE = 512;
/** The noise is tabulated about a new origin once the terms of a variance are this many times their sum. */
const MOST_CANCELLATION = 100;

/** Takes steps from n towards `stop`, and says how far it came. It stops short of an overflow. */
export type Stepper = (from: Moments, n: number, stop: number) => Work<{ moments: Moments; n: number }>;

export function* stepperOf(
  step: Step,
  { terms, work }: { terms: Term[][]; work: number },
  setting: Setting,
  feedback: boolean,
): Work<{ isExact: boolean; advance: Stepper }> {
  const variables = variablesOf(step);
  const sources = { ...sourcesOf(step), outputs: terms.flat().map(({ part }) => part) };
  const averaging = sourceAveraging(step, variables, [step.n], setting, sources);
  const average = yield* averaging.at([0]);
  const standIns = terms.map((own, k) => own.map(({ part }, j) => variable(`term:${k}:${j}`, part.shape)));
  const move = openMove(step);
  const sums = terms.map((own, k) => own.map(({ factor }, j) => mul(factor, standIns[k][j])).reduce(add));
  const next = substitute(move.next, new Map(move.variables.map(({ name }, k) => [name, sums[k]])));
  const rows = next.flatMap((own, k) => elements(sub(own, variables[k])));
  const slopes = rows.flatMap((row) => gradient(row, [...variables, ...standIns.flat()]));
  const movesFrom = alongSteps(step, slopes, AT_ONCE, setting.kernels);
  const loop = new Loop(average, feedback && averaging.isMultiplicative);
  yield* loop.tabulate(undefined);
  return {
    isExact: averaging.isExact,
    *advance(from, first, stop) {
      let [moments, n] = [from, first];
      while (n < stop) {
        const count = Math.min(AT_ONCE, stop - n);
        const moves = movesFrom(n, count);
        const own = {
          ...moments,
          mean: moments.mean.slice(),
          covariance: { ...moments.covariance, values: moments.covariance.values.slice() },
          sizes: moments.sizes.slice(),
          rounding: moments.rounding + count * ROUNDING.step,
        };
        for (let k = 0; k < count; k++) {
          if (!loop.readNoise(own)) {
            yield* loop.tabulate(own.mean);
            yield setting.algebra.bill();
            loop.readNoise(own);
          }
          loop.advance(own, moves, k);
        }
        yield count * work;
        if (!(
          largestMagnitude(own.mean) < LARGEST && largestMagnitude(diagonalOf(own.covariance)) < LARGEST ** 2
        ))
          break;
        [moments, n] = [own, n + count];
      }
      return { moments, n };
    },
  };
}

class Loop {
  readonly #average: Average;
  /** 1 if the spread of the state adds to the noise, else 0. */
  readonly #feedback: number;
  /** The numbers of state variables, and of sources. */
  readonly #size: number;
  readonly #count: number;
  /** From the lower triangle of the second moment of (z − origin, 1) to that of the sources' covariance. */
  readonly #table: Matrix;
  readonly #origin: Float64Array;
  readonly #second: Float64Array;
  /** The sources' covariance N, and room for G, D, D N, G C and the mean's change. */
  readonly #noise: Float64Array;
  readonly #room: Record<"G" | "D" | "DN" | "GC" | "change", Float64Array>;

  constructor(average: Average, feedsBack: boolean) {
    const [size, count] = [average.mean.columns - 1, average.mean.rows];
    [this.#average, this.#feedback, this.#size, this.#count] = [average, Number(feedsBack), size, count];
    this.#table = zeros((count * (count + 1)) / 2, ((size + 1) * (size + 2)) / 2);
    this.#origin = new Float64Array(size);
    this.#second = new Float64Array(this.#table.columns);
    this.#noise = new Float64Array(count * count);
    const room = (columns: number) => new Float64Array(size * columns);
    this.#room = { G: room(size), D: room(count), DN: room(count), GC: room(size), change: room(1) };
  }

  /** All of the table about 0, or the columns that change with a new `origin`. */
  *tabulate(origin: Float64Array | undefined): Work<void> {
    const [size, count, { columns, values }] = [this.#size, this.#count, this.#table];
    if (origin) this.#origin.set(origin);
    for (let i = origin ? size : 0; i <= size; i++)
      for (let j = 0; j <= i; j++) {
        const unit = zeros(size + 1);
        unit.values[i * (size + 1) + j] = unit.values[j * (size + 1) + i] = 1;
        const noise = yield* this.#average.noise(this.#origin.slice(), unit);
        for (let a = 0, row = 0; a < count; a++)
          for (let b = 0; b <= a; b++)
            values[row++ * columns + (i * (i + 1)) / 2 + j] = noise.values[a * count + b];
      }
  }

  /** Finds N at these moments. False if the mean is so far from the origin that N has lost digits. */
  readNoise({ mean, covariance }: Moments): boolean {
    const size = this.#size;
    const count = this.#count;
    const origin = this.#origin;
    const second = this.#second;
    const noise = this.#noise;
    const { columns, values } = this.#table;
    const last = columns - size - 1;
    for (let i = 0, k = 0; i < size; i++) {
      const offset = mean[i] - origin[i];
      second[last + i] = offset;
      for (let j = 0; j <= i; j++)
        second[k++] = offset * (mean[j] - origin[j]) + this.#feedback * covariance.values[i * size + j];
    }
    second[columns - 1] = 1;
    let isSound = true;
    for (let a = 0, at = 0; a < count; a++) {
      for (let b = 0; b <= a; b++, at += columns) {
        let sum = 0;
        for (let k = 0; k < columns; k++) sum += values[at + k] * second[k];
        noise[a * count + b] = noise[b * count + a] = sum;
      }
      // Only the terms of the mean's offset go with a new origin.
      let terms = values[at - 1];
      for (let i = 0; i < size; i++)
        terms += values[at - columns + (i * (i + 3)) / 2] * second[last + i] * second[last + i];
      if (terms > MOST_CANCELLATION * Math.abs(noise[a * count + a])) isSound = false;
    }
    return isSound;
  }

  /** One step in place. Entry k of the columns `moves` has the rows of (E D). */
  advance({ mean, covariance, sizes }: Moments, moves: readonly Float64Array[], k: number): void {
    const size = this.#size;
    const count = this.#count;
    const noise = this.#noise;
    const { G, D, DN, GC, change } = this.#room;
    const C = covariance.values;
    const M = this.#average.mean.values;
    for (let i = 0; i < size; i++) {
      const first = i * (size + count);
      let push = 0;
      for (let a = 0; a < count; a++) {
        D[i * count + a] = moves[first + size + a][k];
        push += D[i * count + a] * M[a * (size + 1) + size];
      }
      let terms = Math.abs(push) + (moves[first + i][k] === 0 ? 0 : Math.abs(mean[i]));
      for (let j = 0; j < size; j++) {
        let sum = moves[first + j][k];
        for (let a = 0; a < count; a++) sum += D[i * count + a] * M[a * (size + 1) + j];
        G[i * size + j] = sum;
        push += sum * mean[j];
        terms += Math.abs(sum * mean[j]);
      }
      change[i] = push;
      for (let j = 0; j < size; j++) {
        let sum = 0;
        for (let l = 0; l < size; l++) sum += G[i * size + l] * C[j * size + l];
        GC[i * size + j] = sum;
      }
      let own = 0;
      for (let b = 0; b < count; b++) {
        let sum = 0;
        for (let a = 0; a < count; a++) sum += D[i * count + a] * noise[b * count + a];
        DN[i * count + b] = sum;
        own += sum * D[i * count + b];
      }
      // The terms of each step count for as long as their variable keeps them.
      sizes[i] = sizes[i] / (1 + Math.min(Math.abs(G[i * size + i]), 1)) + terms + Math.sqrt(Math.abs(own));
    }
    for (let i = 0; i < size; i++) {
      mean[i] += change[i];
      for (let j = 0; j <= i; j++) {
        let sum = GC[i * size + j] + GC[j * size + i];
        for (let l = 0; l < size; l++) sum += GC[i * size + l] * G[j * size + l];
        for (let b = 0; b < count; b++) sum += DN[i * count + b] * D[j * count + b];
        C[j * size + i] = C[i * size + j] += sum;
      }
    }
  }
}
