/** Moments and histograms of columns on the device. Neither depends on the order in which the lanes run. */
import { concatenated } from "../../numerics/arrays.ts";
import type { Cells } from "../../numerics/histogram.ts";
import { fromSums, merged, type Moments, NO_MOMENTS, unitOf } from "../../numerics/moments.ts";
import type { Running } from "../ensemble.ts";
import { ACCESS_WORK } from "./kernel.ts";
import { type Frame, realsOf, type Session } from "./session.ts";
import { shader } from "./shader.ts";

/** A bisection of some thousand edges, and three atomic operations. */
const BINNING_WORK = 32 * ACCESS_WORK;
/** Shorter chunks would leave the host more to merge than the device has to sum. */
const CHUNK = 1024;
/** The count, the least and the greatest key, the scale, the centre, Σ|d|, and Σ dᵏ for k from 1 to 4. */
const SUMMARY_WORDS = 10;
/** Three passes over a value and its mark. */
const SUMMING_WORK = 6 * ACCESS_WORK + 60;
const SIGN = 2 ** 31;

/**
 * Words that sort as the reals do, with NaN beyond the infinities and −0 equal to 0. They compare exactly on any
 * device, and WGSL's atomic minimum and maximum take words alone.
 */
const KEYS = `
  fn keyOf(bits: u32) -> u32 { return select(bits + ${SIGN}u, 0u - bits, bits >= ${SIGN}u); }
  fn bitsOf(key: u32) -> u32 { return select(0u - key, key - ${SIGN}u, key >= ${SIGN}u); }`;

function valuesOfKeys(keys: Uint32Array): Float32Array {
  return new Float32Array(keys.map((key) => (key >= SIGN ? key - SIGN : -key)).buffer);
}

/** For each value, the key of the greatest f32 that is not above it. */
function keysBelow(values: Float64Array): Uint32Array {
  const nearest = new Float32Array(values);
  return new Uint32Array(nearest.buffer).map(
    (bits, i) => (bits >= SIGN ? -bits : bits + SIGN) - Number(nearest[i] > values[i]),
  );
}

const summarizing = () =>
  shader({
    buffers: { frame: "read", summaries: "write" },
    args: ["stride", "firstColumn", "lost", "lanes", "chunks"],
    functions: `${KEYS}
      fn opaque(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ call.zero); }
      fn opaque4(x: vec4f) -> vec4f { return bitcast<vec4f>(bitcast<vec4u>(x) ^ vec4u(call.zero)); }`,
    body: `
      let column = (firstColumn + item / chunks) * stride;
      let marks = lost * stride;
      var count = 0u;
      var low = 0xffffffffu;
      var high = 0u;
      for (var lane = item % chunks; lane < lanes; lane += chunks) {
        if (frame[marks + lane] != 0u) { continue; }
        count++;
        low = min(low, keyOf(frame[column + lane]));
        high = max(high, keyOf(frame[column + lane]));
      }

      // A power of two that brings the values near 1, so that their fourth powers neither overflow nor vanish.
      let exponent = max(bitsOf(low) << 1u, bitsOf(high) << 1u) >> 24u;
      let scale = bitcast<f32>((254u - clamp(exponent, 1u, 253u)) << 23u);
      let least = opaque(bitcast<f32>(bitsOf(low)) * scale);
      var excess = 0f;
      for (var lane = item % chunks; lane < lanes; lane += chunks) {
        if (frame[marks + lane] != 0u) { continue; }
        excess += opaque(opaque(bitcast<f32>(frame[column + lane]) * scale) - least);
      }
      let centre = opaque(least + excess / f32(max(count, 1u)));

      var absolute = 0f;
      var sums = vec4f();
      var dropped = vec4f();
      for (var lane = item % chunks; lane < lanes; lane += chunks) {
        if (frame[marks + lane] != 0u) { continue; }
        let d = opaque(opaque(bitcast<f32>(frame[column + lane]) * scale) - centre);
        let terms = opaque4(vec4f(d, d * d, d * d * d, d * d * d * d) - dropped);
        let next = opaque4(sums + terms);
        dropped = opaque4(opaque4(next - sums) - terms);
        sums = next;
        absolute += abs(d);
      }

      let at = item * ${SUMMARY_WORDS}u;
      summaries[at] = count;
      summaries[at + 1u] = low;
      summaries[at + 2u] = high;
      summaries[at + 3u] = bitcast<u32>(scale);
      summaries[at + 4u] = bitcast<u32>(centre);
      summaries[at + 5u] = bitcast<u32>(absolute);
      for (var k = 0u; k < 4u; k++) { summaries[at + 6u + k] = bitcast<u32>(sums[k]); }`,
  });

function momentsOfSummary(summary: Uint32Array): Moments {
  const [count] = summary;
  if (count === 0) return NO_MOMENTS;
  const [scale, centre, absolute, ...sums] = realsOf(summary.subarray(3));
  const [low, high] = valuesOfKeys(summary.subarray(1, 3));
  if (low === high) return { ...NO_MOMENTS, count, low, high, mean: low };
  const perUnit = 1 / (scale * unitOf({ low, high }));
  const powers = sums.map((sum, k) => sum * perUnit ** (k + 1));
  return fromSums({ count, low, high }, centre / scale, absolute * perUnit, powers);
}

/** Some columns of a frame, in those of its first `lanes` where the column `lost` is 0. */
interface Selection {
  readonly frame: Frame;
  readonly first: number;
  readonly columns: number;
  readonly lost: number;
  readonly lanes: number;
}

/**
 * The moments of columns on the device. An invocation sums the powers of a thousand values, in a fixed order, about
 * their own mean and with Kahan's compensation; the host merges those in f64. So the rounding is that of one f32 beside
 * the spread, however many walkers there are, and however far their mean is from zero.
 */
export async function* momentsOn(session: Session, selection: Selection): Running<Moments[]> {
  const { frame, first, columns, lost, lanes } = selection;
  const chunks = Math.ceil(lanes / CHUNK);
  const words = columns * chunks * SUMMARY_WORDS;
  const summaries = session.buffer("summaries", words);
  yield* session.run(summarizing(), {
    buffers: { frame: frame.buffer, summaries },
    args: { stride: frame.stride, firstColumn: first, lost, lanes, chunks },
    items: columns * chunks,
    work: CHUNK * SUMMING_WORK,
  });
  const all = await session.read(summaries, [{ start: 0, words }]);
  const moments = Array.from({ length: columns }, () => NO_MOMENTS);
  for (let item = 0; item < columns * chunks; item++) {
    const summary = all.subarray(item * SUMMARY_WORDS, (item + 1) * SUMMARY_WORDS);
    const column = Math.floor(item / chunks);
    moments[column] = merged(moments[column], momentsOfSummary(summary));
  }
  return moments;
}

/** Cell i of a column holds edges[i − 1] < x ≤ edges[i]. */
const CELL_OF = `${KEYS}
  fn cellOf(column: u32, key: u32) -> u32 {
    var low = 0u;
    var high = call.edgeCount;
    while (low < high) {
      let middle = (low + high) / 2u;
      if (edges[column * call.edgeCount + middle] < key) { low = middle + 1u; } else { high = middle; }
    }
    return low;
  }`;

const counter = (body: string) =>
  shader({
    buffers: { frame: "read", edges: "read", cells: "atomic" },
    args: ["stride", "firstColumn", "lost", "firstLane", "lanes", "edgeCount"],
    functions: CELL_OF,
    body,
  });

/** The counts, then the greatest keys, then the complements of the least, so that all begin at 0. */
const BINNING = `
  let column = item / lanes;
  let lane = firstLane + item % lanes;
  if (frame[lost * stride + lane] != 0u) { return; }
  let key = keyOf(frame[(firstColumn + column) * stride + lane]);
  let size = edgeCount + 1u;
  let cell = 3u * column * size + cellOf(column, key);
  atomicAdd(&cells[cell], 1u);
  atomicMax(&cells[cell + size], key);
  atomicMax(&cells[cell + 2u * size], ~key);`;

const BINNING_PAIRS = `
  let lane = firstLane + item;
  if (frame[lost * stride + lane] != 0u) { return; }
  let side = edgeCount - 1u;
  // Before the first edge these wrap round, and so lie outside as well.
  let i = cellOf(0u, keyOf(frame[firstColumn * stride + lane])) - 1u;
  let j = cellOf(1u, keyOf(frame[(firstColumn + 1u) * stride + lane])) - 1u;
  if (i < side && j < side) { atomicAdd(&cells[i * side + j], 1u); }`;

/** Lanes of a selection, and ascending edges for each of its columns: as many for one as for another. */
export interface Binning extends Omit<Selection, "columns"> {
  readonly firstLane: number;
  readonly edges: readonly Float64Array[];
}

async function* tally(
  session: Session,
  body: string,
  { frame, first, lost, firstLane, lanes, edges }: Binning,
  { items, words }: { items: number; words: number },
): Running<Uint32Array> {
  const keys = keysBelow(concatenated(edges));
  const buffers = {
    frame: frame.buffer,
    edges: session.buffer("edges", keys.length),
    cells: session.zeros("cells", words),
  };
  session.write(buffers.edges, 0, keys);
  const args = {
    stride: frame.stride,
    firstColumn: first,
    lost,
    firstLane,
    lanes,
    edgeCount: edges[0].length,
  };
  yield* session.run(counter(body), { buffers, args, items, work: BINNING_WORK });
  return session.read(buffers.cells, [{ start: 0, words }]);
}

/** For each column, what falls into the cells of a `Histogram` with those edges. */
export async function* histogramsOn(session: Session, wanted: Binning): Running<Cells[]> {
  const { edges, lanes } = wanted;
  const size = edges[0].length + 1;
  const all = yield* tally(session, BINNING, wanted, {
    items: edges.length * lanes,
    words: 3 * edges.length * size,
  });
  const part = (index: number) => all.subarray(index * size, (index + 1) * size);
  return edges.map((_, column) => ({
    counts: part(3 * column),
    highs: valuesOfKeys(part(3 * column + 1)),
    lows: valuesOfKeys(part(3 * column + 2).map((complement) => ~complement)),
  }));
}

/** For two columns, the counts between their edges, row by row. */
export function jointOn(session: Session, wanted: Binning): Running<Uint32Array> {
  return tally(session, BINNING_PAIRS, wanted, {
    items: wanted.lanes,
    words: (wanted.edges[0].length - 1) ** 2,
  });
}
