/** How wide the cells are along one axis. */
import { TooLarge } from "../../../chain/chain.ts";
import type { Interval } from "../../../model/step.ts";
import { brokenLine } from "../../../numerics/arrays.ts";

const MOST_ALONG_AXIS = 2 ** 22;

/** Widths that are wanted at some ascending places, and on the straight line between them. */
export interface Need {
  readonly places: readonly number[];
  readonly widths: readonly number[];
}

/** The widest cells that meet every need, and that grow by no more than `slope` per unit of distance. */
export class Spacing {
  readonly #places: number[];
  readonly #widths: number[];
  readonly #slope: number;

  constructor(needs: readonly Need[], slope: number) {
    const places = [...new Set(needs.flatMap((need) => need.places))].sort((a, b) => a - b);
    const within = (need: Need, x: number) => x >= need.places[0] && x <= need.places[need.places.length - 1];
    const widths = places.map((x) =>
      Math.min(
        ...needs.filter((need) => within(need, x)).map((need) => brokenLine(need.places, need.widths, x)),
      ),
    );
    const limit = (k: number, from: number) =>
      (widths[k] = Math.min(widths[k], widths[from] + slope * Math.abs(places[k] - places[from])));
    for (let k = 1; k < places.length; k++) limit(k, k - 1);
    for (let k = places.length - 2; k >= 0; k--) limit(k, k + 1);
    [this.#places, this.#widths, this.#slope] = [places, widths, slope];
  }

  at(x: number): number {
    const beyond = Math.max(0, this.#places[0] - x, x - this.#places[this.#places.length - 1]);
    // No cell is so narrow that rounding would blur its ends.
    return Math.max(brokenLine(this.#places, this.#widths, x) + this.#slope * beyond, 1e-9 * Math.abs(x));
  }

  /** About how many cells cover a range, or `most` if they are more. */
  cellsOver([low, high]: Interval, most: number): number {
    let count = 1;
    for (let x = low; x < high && count < most; count++) x += this.at(x + this.at(x) / 2);
    return count;
  }

  /**
   * Nodes from `anchor` outwards, `resolution` to a width, until they cover `range`. A wider range only adds nodes.
   * With `walls` they end exactly on the range's ends.
   */
  nodes(anchor: number, range: Interval, resolution: number, walls: boolean): number[] {
    const [below, above] = [-1, 1].map((direction, side) => {
      const nodes = [anchor];
      for (let x = anchor; direction * (range[side] - x) > 0; nodes.push(x)) {
        if (nodes.length > MOST_ALONG_AXIS) throw new TooLarge();
        const stride = direction / resolution;
        x += stride * this.at(x + (stride * this.at(x)) / 2);
      }
      return walls ? endingOn(nodes, range[side]) : nodes;
    });
    return [...below.slice(1).reverse(), ...above];
  }
}

function endingOn(nodes: readonly number[], wall: number): number[] {
  const [first, last] = [nodes[0], nodes[nodes.length - 1]];
  return nodes.map((x, k) =>
    k === nodes.length - 1 ? wall : first + ((x - first) * (wall - first)) / (last - first),
  );
}
