import type { Sliced } from "../methods/method.ts";

/** One piece of a task, slice by slice, whether or not the task slices its work. */
export function* inSlices<Piece, Output>(
  compute: (piece: Piece) => Output | Sliced<Output>,
  piece: Piece,
): Sliced<Output> {
  const output = compute(piece);
  return isSliced(output) ? yield* output : output;
}

function isSliced<Output>(output: Output | Sliced<Output>): output is Sliced<Output> {
  return Object.prototype.toString.call(output) === "[object Generator]";
}
