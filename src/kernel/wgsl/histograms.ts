/** Histograms of columns on the device. Counts, minima and maxima of words do not depend on the order of the lanes. */
import { concatenated } from "../../numerics/arrays.ts";
import type { Cells } from "../../numerics/histogram.ts";
import type { Running } from "../async-ensemble.ts";
import { ACCESS_WORK } from "./kernel.ts";
import { KEYS, keysBelow, valuesOfKeys } from "./keys.ts";
import type { Selection } from "./moments.ts";
import type { Session } from "./session.ts";
import { shader } from "./shader.ts";

/** A bisection of some thousand edges, and three atomic operations. */
const VALUE_WORK = 32 * ACCESS_WORK;

const ARGUMENTS = ["stride", "firstColumn", "lost", "firstLane", "lanes", "edgeCount"] as const;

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

/** The counts, then the greatest keys, then the complements of the least, so that all begin at 0. */
const binning = () =>
  shader({
    buffers: { frame: "read", edges: "read", cells: "atomic" },
    args: ARGUMENTS,
    functions: CELL_OF,
    body: `
      let column = item / lanes;
      let lane = firstLane + item % lanes;
      if (frame[lost * stride + lane] != 0u) { return; }
      let key = keyOf(frame[(firstColumn + column) * stride + lane]);
      let size = edgeCount + 1u;
      let cell = 3u * column * size + cellOf(column, key);
      atomicAdd(&cells[cell], 1u);
      atomicMax(&cells[cell + size], key);
      atomicMax(&cells[cell + 2u * size], ~key);`,
  });

const binningPairs = () =>
  shader({
    buffers: { frame: "read", edges: "read", cells: "atomic" },
    args: ARGUMENTS,
    functions: CELL_OF,
    body: `
      let lane = firstLane + item;
      if (frame[lost * stride + lane] != 0u) { return; }
      let side = edgeCount - 1u;
      // Before the first edge these wrap round, and so lie outside as well.
      let i = cellOf(0u, keyOf(frame[firstColumn * stride + lane])) - 1u;
      let j = cellOf(1u, keyOf(frame[(firstColumn + 1u) * stride + lane])) - 1u;
      if (i < side && j < side) { atomicAdd(&cells[i * side + j], 1u); }`,
  });

/** Lanes of a selection, and ascending edges for each of its columns: as many for one as for another. */
export interface Binning extends Omit<Selection, "columns"> {
  readonly firstLane: number;
  readonly edges: readonly Float64Array[];
}

async function* tally(
  session: Session,
  counting: ReturnType<typeof binning>,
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
  yield* session.run(counting, { buffers, args, items, work: VALUE_WORK });
  return session.read(buffers.cells, [{ start: 0, words }]);
}

/** For each column, what falls into the cells of a `Histogram` with those edges. */
export async function* histogramsOn(session: Session, wanted: Binning): Running<Cells[]> {
  const { edges, lanes } = wanted;
  const size = edges[0].length + 1;
  const all = yield* tally(session, binning(), wanted, {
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
  return tally(session, binningPairs(), wanted, {
    items: wanted.lanes,
    words: (wanted.edges[0].length - 1) ** 2,
  });
}
