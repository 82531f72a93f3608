import type { Sliced } from "../methods/method.ts";

/** Slices shorter than this many milliseconds are run together. It changes when a thread listens, and no output. */
const SHORTEST_SLICE = 2;

/** One piece of a task, slice by slice, whether or not the task slices its work. */
export function* inSlices<Piece, Output>(
  compute: (piece: Piece) => Output | Sliced<Output>,
  piece: Piece,
): Sliced<Output> {
  let began = performance.now();
  const output = compute(piece);
  if (!isSliced(output)) return output;
  for (let slice = output.next(); ; slice = output.next()) {
    if (slice.done) return slice.value;
    if (performance.now() - began < SHORTEST_SLICE) continue;
    yield slice.value;
    began = performance.now();
  }
}

function isSliced<Output>(output: Output | Sliced<Output>): output is Sliced<Output> {
  return Object.prototype.toString.call(output) === "[object Generator]";
}
