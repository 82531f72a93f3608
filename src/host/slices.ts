import { isSliced, type Making } from "../methods/method.ts";

/** Slices shorter than this many milliseconds are run together. It changes when a thread listens, and no output. */
const SHORTEST_SLICE = 2;

export type Slices<Output> = AsyncGenerator<number | void, Output, void>;

/** One piece of a task, slice by slice, whether or not the task slices its work. */
export async function* inSlices<Piece, Output>(
  compute: (piece: Piece) => Making<Output>,
  piece: Piece,
): Slices<Output> {
  let began = performance.now();
  const output = compute(piece);
  if (!isSliced(output)) return output;
  for (let slice = await output.next(); ; slice = await output.next()) {
    if (slice.done) return slice.value;
    if (performance.now() - began < SHORTEST_SLICE) continue;
    yield slice.value;
    began = performance.now();
  }
}
