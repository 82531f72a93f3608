/** Which walkers are lost, and which have left. Both go by counts of words, which no order of the lanes changes. */
import type { Exits, Running } from "../async-ensemble.ts";
import { OVERFLOWED } from "../ensemble.ts";
import { UNDER_WAY } from "../walk/programs.ts";
import type { DeviceBlock } from "./block.ts";
import { INFINITY, MAGNITUDE } from "./expressions.ts";
import { Frame } from "./frame.ts";
import { ACCESS_WORK } from "./kernel.ts";
import type { Session } from "./session.ts";
import { shader } from "./shader.ts";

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

/** The tally holds how many stay, the first that overflowed, and then a count for each step and each way to leave. */
const HEADER = 2;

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

/** So many walkers left at this step, for this target or as `OVERFLOWED`. */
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
