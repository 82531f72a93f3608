/**
 * Walkers on the device, one to a lane. Their columns are those of the walkers' programs: the generator's words, the
 * state, and what a program returns. Two more follow, which the programs do not see.
 */
import { totalSize } from "../../formula/graph.ts";
import type { Step } from "../../model/step.ts";
import { type Block, type Exits, OVERFLOWED, type Running } from "../ensemble.ts";
import { GENERATOR_WORDS } from "../library/generator.ts";
import { UNDER_WAY } from "../walk/programs.ts";
import { INFINITY, MAGNITUDE } from "./expressions.ts";
import { ACCESS_WORK } from "./kernel.ts";
import { Frame, realsOf, type Session } from "./session.ts";
import { shader } from "./shader.ts";

/** The tally holds how many stay, the first that overflowed, and then a count for each step and each way to leave. */
const HEADER = 2;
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
  const results = GENERATOR_WORDS + totalSize(state.map(({ variable }) => variable));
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

// Losses and exits are found by counts of words, which no order of the lanes changes.

/** A shader keeps the least of some places as the greatest complement, so that 0 stands for none. */
const walkersAt = (block: DeviceBlock, complement: number) =>
  complement === 0 ? new Float64Array(0) : Float64Array.of(block.walkerAt(~complement >>> 0));

const marking = () =>
  shader({
    buffers: { frame: "write", firstNaN: "atomic" },
    args: ["stride", "state", "results", "lost", "place", "n"],
    body: `
      var largest = 0u;
      for (var column = state; column < results; column++) {
        largest = max(largest, frame[column * stride + item] & ${MAGNITUDE});
      }
      frame[lost * stride + item] = u32(largest >= ${INFINITY});
      frame[results * stride + item] = n;
      if (largest > ${INFINITY}) { atomicMax(&firstNaN[0], ~frame[place * stride + item]); }`,
  });

/** Fills the columns `lost` and n. Returns the first walker whose state has a NaN, if any has. */
export async function* markLost(session: Session, block: DeviceBlock): Running<Float64Array> {
  const { frame, columns, count } = block;
  const firstNaN = session.zeros("tally", 1);
  const [n] = new Uint32Array(Float32Array.of(block.n).buffer);
  yield* session.run(marking(), {
    buffers: { frame: frame.buffer, firstNaN },
    args: { ...columns, stride: frame.stride, n },
    items: count,
    work: columns.count * ACCESS_WORK,
  });
  const [complement] = await session.read(firstNaN, [{ start: 0, words: 1 }]);
  return walkersAt(block, complement);
}

const sifting = () =>
  shader({
    buffers: { frame: "read", kept: "write", tally: "atomic" },
    args: ["stride", "results", "place", "ways"],
    body: `
      let standing = i32(bitcast<f32>(frame[results * stride + item]));
      if (standing == ${UNDER_WAY}) {
        let lane = atomicAdd(&tally[0], 1u);
        for (var column = 0u; column < results; column++) {
          kept[column * stride + lane] = frame[column * stride + item];
        }
        kept[place * stride + lane] = frame[place * stride + item];
        return;
      }
      if (standing == ${OVERFLOWED}) { atomicMax(&tally[1], ~frame[place * stride + item]); }
      let elapsed = u32(bitcast<f32>(frame[(results + 1u) * stride + item]));
      atomicAdd(&tally[${HEADER}u + elapsed * ways + u32(standing - (${OVERFLOWED}))], 1u);`,
  });

/** After a passage's program has run from the step `began`: counts those that left, and closes the ranks. */
export async function* sift(
  session: Session,
  block: DeviceBlock,
  { began, targets }: { began: number; targets: number },
): Running<Exits & { lost: Float64Array }> {
  const { frame, columns } = block;
  const ways = targets - OVERFLOWED;
  const words = HEADER + (block.n - began + 1) * ways;
  const tally = session.zeros("tally", words);
  const kept = new Frame(session, frame.name === "walkers" ? "kept" : "walkers", columns.count, frame.stride);
  yield* session.run(sifting(), {
    buffers: { frame: frame.buffer, kept: kept.buffer, tally },
    args: { ...columns, stride: frame.stride, ways },
    items: block.count,
    work: 2 * columns.count * ACCESS_WORK,
  });
  const counts = await session.read(tally, [{ start: 0, words }]);
  [block.frame, block.count] = [kept, counts[0]];
  const cells = counts.subarray(HEADER);
  const used = [...cells.keys()].filter((i) => cells[i] > 0);
  const exitOf = (i: number) => (i % ways) + OVERFLOWED;
  return {
    times: Float64Array.from(used, (i) =>
      exitOf(i) === OVERFLOWED ? Infinity : began + Math.floor(i / ways),
    ),
    targets: Int32Array.from(used, exitOf),
    counts: Float64Array.from(used, (i) => cells[i]),
    lost: walkersAt(block, counts[1]),
  };
}
