/** Takes a block through a program that takes steps, in short calls. */
import { SLICE } from "../../numerics/costs.ts";
import type { Block, Departures } from "../ensemble.ts";
import type { Column, Kernel, Partition } from "../program/program.ts";
import { EPOCH, UNDER_WAY } from "./programs.ts";

/** But in fewer steps than this, copying the state in and out would take much of the time. */
const FEWEST_STEPS = 64;
/**
 * Walkers that have arrived ride along until the round ends: this many steps, or this share of those so far, or as
 * many as make so many ns of work for the whole block, beside which a call costs little.
 */
const ROUND = { steps: 48, share: 1 / 16, work: 50_000 };
/** Fewer walkers than this take about as long. */
const FEWEST_LANES = 64;

export class Stepper {
  readonly #kernel: Kernel;
  readonly #work: number;
  /** Room for what a passage's program returns, which is kept for the next block. */
  #results = new Float64Array(0);

  /** `work` is that of one step of one walker. */
  constructor(kernel: Kernel, work: number) {
    this.#kernel = kernel;
    this.#work = work;
  }

  advance(block: Block, steps: number): void {
    const columns = [...block.generator, ...block.state];
    for (const end = block.n + steps; block.n < end;) this.#call(block, end - block.n, columns, columns);
  }

  /** Those that leave gather behind those that stay. The time of an overflow is as the program gives it. */
  pass(block: Block, steps: number): Departures {
    const [end, size, room] = [block.n + steps, block.count, block.walkers.length];
    if (this.#results.length < 2 * room) this.#results = new Float64Array(2 * room);
    const [standing, times] = [0, room].map((start) => this.#results.subarray(start, start + room));
    const inputs = [...block.generator, ...block.state];
    const outputs = [...inputs, standing, times];
    const moved = [...outputs, block.walkers];
    do {
      const { n, count } = block;
      this.#call(block, Math.min(end - n, this.#round(block)), inputs, outputs);
      block.count = (this.#kernel.partition ?? partition)(standing, UNDER_WAY, moved, count);
      for (let i = block.count; i < count; i++) times[i] += n;
    } while (block.n < end && block.count > 0);
    block.n = end;
    return {
      walkers: block.walkers.slice(block.count, size),
      times: times.slice(block.count, size),
      targets: new Int32Array(standing.subarray(block.count, size)),
    };
  }

  #round({ n, count }: Block): number {
    const work = this.#work * Math.max(count, FEWEST_LANES);
    return Math.floor(Math.max(ROUND.steps, n * ROUND.share, ROUND.work / work));
  }

  /** Takes at most `steps`. */
  #call(block: Block, steps: number, inputs: readonly Column[], outputs: readonly Column[]): void {
    const from = block.n % EPOCH;
    const taken = Math.min(steps, EPOCH - from, Math.max(FEWEST_STEPS, Math.floor(SLICE.call / this.#work)));
    this.#kernel(inputs, block.count, outputs, [Math.floor(block.n / EPOCH), from, from + taken]);
    block.n += taken;
  }
}

function exchange(column: Column, parts: number, places: readonly number[], count: number): void {
  for (let part = 0; part < parts; part++) {
    for (let i = 0; i < places.length; i++) {
      const here = parts * places[i] + part;
      const there = parts * (count - 1 - i) + part;
      const leaving = column[here];
      column[here] = column[there];
      column[there] = leaving;
    }
  }
}

const partition: Partition = (key, staying, columns, count) => {
  const places: number[] = [];
  for (let i = count - 1; i >= 0; i--) if (key[i] !== staying) places.push(i);
  for (const column of columns) exchange(column, column.length / key.length, places, count);
  return count - places.length;
};
