/** Which walkers of a weighted ensemble carry the moments of one value, for as long as f64 can hold them. */
import { dot, total } from "../../numerics/arrays.ts";

/** A smaller chance is beyond any sample. The fourth moment only leads the way, and is followed down to the second chance. */
const [RARE, FOURTH] = [1e-7, 1e-20];
/** The first and the second moment are given up where their carriers have such a deviation, or the inverse as their chance. */
const LIMITS = [1e250, 1e100];
/** A moment that has fallen by this factor since half the steps or less will not rise again. In one stride, it has lost its carriers. */
const FADED = 1e-6;

export class Carriers {
  /** For the first and the second absolute moment: a bound on it from when it was given up, and until then undefined. */
  readonly bounds: (number | undefined)[] = [undefined, undefined];
  /** Whether the highest of these that is still followed lies mostly with rare walkers. */
  areRare = false;
  /** Whether the carriers of a moment that had not faded have all died in one stride, for want of walkers. */
  haveDied = false;
  readonly #isExplosive: boolean;
  readonly #mayLapse: boolean;
  /** The logarithms of both moments when they were last seen. */
  #last = [-Infinity, -Infinity];
  /** The logarithms of both moments, at steps that double. */
  readonly #history: { n: number; logarithms: number[] }[] = [];

  /**
   * Under a rule that `isExplosive`, a huge value is that of a walker about to overflow, and shows no growth. Behind a
   * switch, a moment `mayLapse` at once by the rule itself.
   */
  constructor(isExplosive: boolean, mayLapse: boolean) {
    this.#mayLapse = mayLapse || isExplosive;
    this.#isExplosive = isExplosive;
  }

  /** Raises each of `shares` to the sum of its walker's parts of the first, second and fourth moments, at step n. */
  raise(shares: Float64Array, values: Float64Array, chances: Float64Array, n: number): void {
    if (this.bounds[0] !== undefined) return;
    const { deviations, unit } = deviationsOf(values, chances);
    if (!(unit > 0 && unit < Infinity)) return this.#note([-Infinity, -Infinity], false, n);
    const order = this.bounds[1] === undefined ? 2 : 1;
    const limit = LIMITS[order - 1];
    const largest = this.#isExplosive ? Infinity : limit / unit;
    let first = 0;
    let second = 0;
    let fourth = 0;
    let rare = 0;
    let extreme = 0;
    for (let k = 0; k < chances.length; k++) {
      const chance = chances[k];
      const d = deviations[k];
      first += chance * d;
      second += chance * d * d;
      if (chance > FOURTH) fourth += chance * d * d * d * d;
      if (chance > RARE) continue;
      const part = order === 2 ? chance * d * d : chance * d;
      rare += part;
      if (chance * limit < 1 || d > largest) extreme += part;
    }
    const perFirst = 1 / first;
    const perSecond = order === 2 && second > 0 ? 1 / second : 0;
    const perFourth = order === 2 && fourth > 1 / Number.MAX_VALUE ? 1 / fourth : 0;
    for (let k = 0; k < chances.length; k++) {
      const d = deviations[k];
      const share =
        chances[k] * d * (perFirst + d * perSecond + (chances[k] > FOURTH ? d * d * d * perFourth : 0));
      if (share > shares[k] && share < Infinity) shares[k] = share;
    }

    const half = (order === 2 ? second : first) / 2;
    const logarithms = [Math.log(first) + Math.log(unit), Math.log(second) + 2 * Math.log(unit)];
    this.#note(logarithms, rare > half, n);
    if (extreme > half) this.bounds[order - 1] ??= this.#boundOn(order - 1, n);
  }

  #note(logarithms: number[], areRare: boolean, n: number): void {
    logarithms.forEach((now, i) => {
      if (this.#mayLapse || this.bounds[i] !== undefined || !(now < this.#last[i] + Math.log(FADED))) return;
      const bound = this.#boundOn(i, n);
      this.haveDied ||= bound === Infinity;
      if (this.areRare) this.bounds[i] = bound;
    });
    [this.#last, this.areRare] = [logarithms, areRare];
    if (n >= 2 * (this.#history.at(-1)?.n ?? 0)) this.#history.push({ n, logarithms });
  }

  /** On the future of the moment of order i + 1. */
  #boundOn(i: number, n: number): number {
    const before = this.#history.findLast((past) => 2 * past.n <= n)?.logarithms[i] ?? -Infinity;
    return this.#last[i] < before + Math.log(FADED) ? Math.exp(this.#last[i]) : Infinity;
  }
}

/** The distances from the weighted mean, over the largest of them, which is the `unit`. */
function deviationsOf(
  values: Float64Array,
  chances: Float64Array,
): { deviations: Float64Array; unit: number } {
  const count = chances.length;
  const deviations = new Float64Array(count);
  // Values are taken from that of the heaviest walker, so that equal ones have no deviation by rounding.
  let heaviest = 0;
  for (let k = 1; k < count; k++) if (chances[k] > chances[heaviest]) heaviest = k;
  for (let k = 0; k < count; k++) {
    const deviation = values[k] - values[heaviest];
    if (chances[k] > 0 && Number.isFinite(deviation)) deviations[k] = deviation;
  }
  const centre = dot(deviations, chances) / total(chances);
  let unit = 0;
  for (let k = 0; k < count; k++) unit = Math.max(unit, (deviations[k] = Math.abs(deviations[k] - centre)));
  for (let k = 0; k < count; k++) deviations[k] /= unit;
  return { deviations, unit };
}
