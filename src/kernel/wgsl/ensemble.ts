/** An ensemble in f32 whose walkers stay on the device. It holds one block at a time, until it is closed. */
import type { Step } from "../../model/step.ts";
import type { Cells } from "../../numerics/histogram.ts";
import type { Moments } from "../../numerics/moments.ts";
import { once } from "../../numerics/work.ts";
import type { AsyncEnsemble, Block, Exits, Running } from "../ensemble.ts";
import { evaluatorJob } from "../lower/lower.ts";
import { advanceProgram, EPOCH, passageProgram, startProgram } from "../walk/programs.ts";
import { expectationFormulas } from "../walk/simulator.ts";
import {
  type Columns,
  columnsOfWalker,
  type DeviceBlock,
  downloaded,
  markLost,
  sift,
  unstarted,
  uploaded,
} from "./block.ts";
import type { Device } from "./device.ts";
import { checkWords, DeviceKernel } from "./kernel.ts";
import { type Binning, histogramsOn, jointOn, momentsOn } from "./reductions.ts";
import { Session } from "./session.ts";

/** Walkers that have arrived ride along until the round ends: this many steps, or this share of those so far. */
const [SHORTEST_ROUND, ROUND_SHARE] = [64, 1 / 8];
/** A round's tally has a word for each step and each target. */
const TALLY_WORDS = 2 ** 16;

export class DeviceEnsemble implements AsyncEnsemble<DeviceBlock> {
  /** The most walkers that a block should have. */
  readonly capacity: number;
  readonly adapter: Device["adapter"];
  readonly #session: Session;
  readonly #step: Step;
  readonly #seed: number;
  readonly #columns: Columns;
  readonly #kernels: Record<"start" | "advance" | "pass" | "observe", () => DeviceKernel>;

  constructor(device: Device, step: Step, seed: number) {
    const { lanes, workingWords } = device.limits;
    this.#columns = columnsOfWalker(step);
    checkWords("the state of one learner takes", this.#columns.count, workingWords);
    this.capacity = Math.min(lanes, Math.floor(workingWords / this.#columns.count));
    this.adapter = device.adapter;
    this.#session = new Session(device);
    this.#step = step;
    this.#seed = seed;
    this.#kernels = {
      start: once(() => new DeviceKernel(this.#session, startProgram(step, "f32"))),
      advance: once(() => new DeviceKernel(this.#session, advanceProgram(step, "f32"))),
      pass: once(() => new DeviceKernel(this.#session, passageProgram(step, "f32"))),
      observe: once(() => new DeviceKernel(this.#session, evaluatorJob(expectationFormulas(step), "f32"))),
    };
  }

  async *start(first: number, count: number): Running<DeviceBlock> {
    // Formulas that do not fit are refused now, and not after all the steps.
    if (this.#step.expectations.length > 0) this.#kernels.observe();
    const block = yield* unstarted(this.#session, this.#columns, { first, count, seed: this.#seed });
    yield* this.#kernels.start().run(block.frame, { lanes: count });
    return block;
  }

  resume(block: Block): DeviceBlock {
    return uploaded(this.#session, this.#columns, block);
  }

  save(block: DeviceBlock, count?: number): Promise<Block> {
    return downloaded(block, count);
  }

  async *advance(block: DeviceBlock, until: number): Running {
    while (block.n < until) {
      yield* this.#walk(this.#kernels.advance(), block, until - block.n);
      yield block.n;
    }
  }

  async *round(block: DeviceBlock, until: number): Running<Exits & { lost: Float64Array }> {
    const [began, targets] = [block.n, this.#step.targets.length];
    const length = Math.min(Math.max(SHORTEST_ROUND, began * ROUND_SHARE), TALLY_WORDS / (targets + 1));
    yield* this.#walk(this.#kernels.pass(), block, Math.min(until - began, Math.ceil(length)));
    return yield* sift(this.#session, block, { began, targets });
  }

  async *moments(block: DeviceBlock, elements: number): Running<{ moments: Moments[]; lost: Float64Array }> {
    const { frame, count: lanes, columns } = block;
    const expectations = this.#step.expectations.length;
    const lost = yield* markLost(this.#session, block);
    const of = (first: number, count: number) =>
      momentsOn(this.#session, { frame, first, columns: count, lost: columns.lost, lanes });
    const moments = yield* of(columns.state, elements);
    if (expectations === 0) return { moments, lost };
    yield* this.#kernels.observe().run(frame, { lanes, firstColumn: columns.state });
    return { moments: [...moments, ...(yield* of(columns.results + 1, expectations))], lost };
  }

  expectations({ frame, columns }: DeviceBlock, count: number): Promise<Float64Array[]> {
    return frame.reals(columns.results + 1, this.#step.expectations.length, 0, count);
  }

  async values(
    { frame, columns }: DeviceBlock,
    elements: number,
    from: number,
    to: number,
  ): Promise<Float64Array[]> {
    const [lost] = await frame.words(columns.lost, 1, from, to);
    const state = await frame.reals(columns.state, elements, from, to);
    return state.map((column) => column.filter((_, lane) => lost[lane] === 0));
  }

  histograms(block: DeviceBlock, from: number, edges: readonly Float64Array[]): Running<Cells[]> {
    return histogramsOn(this.#session, binningOf(block, from, edges));
  }

  joint(block: DeviceBlock, from: number, edges: readonly Float64Array[]): Running<Uint32Array> {
    return jointOn(this.#session, binningOf(block, from, edges));
  }

  close(): void {
    this.#session.close();
  }

  /** Takes some steps, and no more than `most`. */
  async *#walk(kernel: DeviceKernel, block: DeviceBlock, most: number): Running {
    const from = block.n % EPOCH;
    const steps = Math.min(most, EPOCH - from, kernel.longestRun(block.count));
    const args = [Math.floor(block.n / EPOCH), from, from + steps];
    yield* kernel.run(block.frame, { lanes: block.count, args, steps });
    block.n += steps;
  }
}

function binningOf(
  { frame, columns, count }: DeviceBlock,
  from: number,
  edges: readonly Float64Array[],
): Binning {
  return { frame, first: columns.state, lost: columns.lost, firstLane: from, lanes: count - from, edges };
}
