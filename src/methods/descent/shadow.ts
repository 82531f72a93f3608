/** What rounding has done to a path, by a second one that is put off by one rounding at every step. */
import type { Path } from "../../dynamics/descent.ts";

/** A path comes to rest within four such gaps of its limit, and a step may round several times. */
const SAFETY = 16;

export class Shadow {
  /** For each variable, a bound on the path's error so far. Where descent is chaotic it grows to the path's size. */
  readonly doubts: number[];
  readonly #path: Path;
  #state: readonly number[];

  constructor(path: Path) {
    this.#path = path;
    this.#state = path.state;
    this.doubts = path.state.map(() => 0);
  }

  /** Takes the step that the path has just taken. The nudge is away from 0, so that symmetries are kept. */
  follow(): void {
    const { next, n, state, sizes } = this.#path;
    this.#state = next(this.#state, n - 1).map((x, k) => x + Math.sign(x) * Number.EPSILON * sizes[k]);
    this.#state.forEach((x, k) => {
      this.doubts[k] = Math.max(this.doubts[k], SAFETY * Math.abs(x - state[k]));
    });
  }
}
