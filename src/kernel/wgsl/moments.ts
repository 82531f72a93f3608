/**
 * The moments of columns on the device. An invocation sums the powers of a thousand values, in a fixed order, about
 * their own mean and with Kahan's compensation; the host merges those in f64. So the rounding is that of one f32 beside
 * the spread, however many walkers there are, and however far their mean is from zero.
 */
import { fromSums, merged, type Moments, NO_MOMENTS, unitOf } from "../../numerics/moments.ts";
import type { Running } from "../async-ensemble.ts";
import { type Frame, realsOf } from "./frame.ts";
import { ACCESS_WORK } from "./kernel.ts";
import { KEYS, valuesOfKeys } from "./keys.ts";
import type { Session } from "./session.ts";
import { shader } from "./shader.ts";

/** Shorter chunks would leave the host more to merge than the device has to sum. */
const CHUNK = 1024;
/** The count, the least and the greatest key, the scale, the centre, Σ|d|, and Σ dᵏ for k from 1 to 4. */
const SUMMARY_WORDS = 10;
/** Three passes over a value and its mark. */
const VALUE_WORK = 6 * ACCESS_WORK + 60;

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
export interface Selection {
  readonly frame: Frame;
  readonly first: number;
  readonly columns: number;
  readonly lost: number;
  readonly lanes: number;
}

export async function* momentsOn(session: Session, selection: Selection): Running<Moments[]> {
  const { frame, first, columns, lost, lanes } = selection;
  const chunks = Math.ceil(lanes / CHUNK);
  const words = columns * chunks * SUMMARY_WORDS;
  const summaries = session.buffer("summaries", words);
  yield* session.run(summarizing(), {
    buffers: { frame: frame.buffer, summaries },
    args: { stride: frame.stride, firstColumn: first, lost, lanes, chunks },
    items: columns * chunks,
    work: CHUNK * VALUE_WORK,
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
