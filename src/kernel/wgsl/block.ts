/**
 * Walkers on the device, one to a lane. Their columns are those of the walkers' programs: the generator's words, the
 * state, and what a program returns. Two more follow, which the programs do not see.
 */
import { sizeOf } from "../../formula/graph.ts";
import type { Step } from "../../model/step.ts";
import { total } from "../../numerics/arrays.ts";
import type { Running } from "../async-ensemble.ts";
import type { Block } from "../ensemble.ts";
import { GENERATOR_WORDS } from "../library/generator.ts";
import { Frame, realsOf } from "./frame.ts";
import type { Session } from "./session.ts";
import { shader } from "./shader.ts";

/** A passage returns how it stands, and since when. */
const PASSAGE_RESULTS = 2;

/** Where each kind of column begins. */
export interface Columns {
  readonly state: number;
  /** Those of a passage; or n, and then the expectations. */
  readonly results: number;
  /** 1 if the state is not finite, and else 0. */
  readonly lost: number;
  /** The walker's place in the block as it began. */
  readonly place: number;
  readonly count: number;
}

export function columnsOfWalker({ state, expectations }: Step): Columns {
  const results = GENERATOR_WORDS + total(state.map(({ variable }) => sizeOf(variable.shape)));
  const lost = results + Math.max(PASSAGE_RESULTS, 1 + expectations.length);
  return { state: GENERATOR_WORDS, results, lost, place: lost + 1, count: lost + 2 };
}

export interface DeviceBlock {
  readonly columns: Columns;
  frame: Frame;
  n: number;
  count: number;
  /** The number of the walker that began in this place. */
  readonly walkerAt: (place: number) => number;
}

const naming = () =>
  shader({
    buffers: { frame: "write" },
    args: ["stride", "place", "walkerLow", "walkerHigh", "seedLow", "seedHigh"],
    body: `
      frame[item] = walkerLow + item;
      frame[stride + item] = walkerHigh + u32(walkerLow + item < item);
      frame[2u * stride + item] = seedLow;
      frame[3u * stride + item] = seedHigh;
      frame[place * stride + item] = item;`,
  });

const highHalf = (whole: number) => Math.floor(whole / 2 ** 32);

/** What `unstartedBlock` makes on the host. */
export async function* unstarted(
  session: Session,
  columns: Columns,
  { first, count, seed }: { first: number; count: number; seed: number },
): Running<DeviceBlock> {
  const frame = new Frame(session, "walkers", columns.count, count);
  const halves = { walkerLow: first, walkerHigh: highHalf(first), seedLow: seed, seedHigh: highHalf(seed) };
  yield* session.run(naming(), {
    buffers: { frame: frame.buffer },
    args: { stride: count, place: columns.place, ...halves },
    items: count,
    work: columns.state,
  });
  return { columns, frame, n: 0, count, walkerAt: (place) => first + place };
}

export function uploaded(session: Session, columns: Columns, block: Block): DeviceBlock {
  const { n, count, walkers, generator, state } = block;
  const frame = new Frame(session, "walkers", columns.count, count);
  [...generator, ...state].forEach((column, i) => frame.write(i, column.subarray(0, count)));
  frame.write(
    columns.place,
    new Uint32Array(count).map((_, place) => place),
  );
  return { columns, frame, n, count, walkerAt: (place) => walkers[place] };
}

/** The first `count` lanes, in the order of their places: that of the lanes is left to chance by a passage. */
export async function downloaded(block: DeviceBlock, count = block.count): Promise<Block> {
  const { columns, frame, n, walkerAt } = block;
  const [places] = await frame.words(columns.place, 1, 0, count);
  const lanes = places.map((_, lane) => lane).sort((a, b) => places[a] - places[b]);
  const words = (await frame.words(0, columns.results, 0, count)).map((column) =>
    lanes.map((lane) => column[lane]),
  );
  return {
    n,
    count,
    walkers: Float64Array.from(lanes, (lane) => walkerAt(places[lane])),
    generator: words.slice(0, columns.state),
    state: words.slice(columns.state).map((column) => new Float64Array(realsOf(column))),
  };
}
