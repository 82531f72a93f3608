/**
 * Turns what a deposition holds into a row of runs. Each block of places that got a share sets its bits in a map. The map is
 * then read in order, but for its pages that have no bit.
 */
import { indices } from "../../numerics/arrays.ts";
import {
  type Code,
  doWhile,
  f64,
  forRange,
  get,
  i32,
  type Local,
  memory,
  op,
  set,
  type WasmFunction,
  when,
} from "../wasm/assembler.ts";
import { addTo, advance, plus, type Routine, times, type Workspace } from "./workspace.ts";

/** Addresses in a deposition. `corners` lists the first place of each block that got a share, and `marks` is 1 there. */
export interface Deposited {
  readonly masses: number;
  readonly linear: number | undefined;
  readonly marks: number;
  readonly corners: number;
  readonly cornerCount: number;
}

export interface Layout {
  readonly size: number;
  readonly strides: readonly number[];
  /** Of a block, along each axis. */
  readonly widths: readonly number[];
  /** For each place and one past the last, how many nodes come before it. Absent if every place is a node. */
  readonly before: Int32Array | undefined;
}

/** Rows as in `Rows`, one after another. */
export interface RowStore {
  /** Adds a row, and empties the deposition's masses. */
  readonly write: Routine;
  /** How many numbers of `runs` and of `values` are in use. Set them to 0 to start again. */
  readonly used: Int32Array;
  /** Another row is sure to fit while no more values than this are in use. */
  readonly room: number;
  readonly runs: Int32Array;
  readonly values: Float64Array;
  /** The linear masses, in the places of `values`. */
  readonly support: Float64Array | undefined;
  /** Of the last row: the summed sizes of the masses on places that are no nodes. */
  readonly withheld: Float64Array;
}

/** About the values of a block of rows. */
const ROOM = 2 ** 17;
/** A word of the map has 2⁵ bits, and a page has 2⁵ words. */
const BITS = 5;

type Addresses = Deposited &
  Record<"words" | "pages" | "used" | "runs" | "values" | "support" | "withheld" | "before", number>;

/** Reserves a store. Its `routine` must be among those with which the workspace is then opened. */
export function reserveRows(workspace: Workspace, deposited: Deposited, layout: Layout) {
  const { size, before } = layout;
  const [pages, capacity] = [(size >> (2 * BITS)) + 2, ROOM + 2 * size];
  const at: Addresses = {
    ...deposited,
    words: workspace.reserve((4 * pages) << BITS),
    pages: workspace.reserve(4 * pages),
    used: workspace.reserve(8),
    withheld: workspace.reserve(8),
    before: workspace.reserve(before?.byteLength ?? 0),
    runs: workspace.reserve(4 * capacity),
    values: workspace.reserve(8 * capacity),
    support: workspace.reserve(deposited.linear === undefined ? 0 : 8 * capacity),
  };
  const routine: WasmFunction = {
    name: "write",
    parameters: [],
    body: (local) => [mapBlocks(at, layout, local), readMap(at, pages, before !== undefined, local)],
  };
  function opened({ write }: Record<string, Routine>): RowStore {
    if (before) workspace.integers(at.before, before.length).set(before);
    return {
      write,
      used: workspace.integers(at.used, 2),
      room: ROOM,
      runs: workspace.integers(at.runs, capacity),
      values: workspace.reals(at.values, capacity),
      support: at.linear === undefined ? undefined : workspace.reals(at.support, capacity),
      withheld: workspace.reals(at.withheld, 1),
    };
  }
  return { routine, opened };
}

const integer = (address: number, offset: Code = i32(0)) => memory("i32.load", address, offset);
const put = (address: number, offset: Code, value: Code) => memory("i32.store", address, offset, value);
const minus = (a: Code, b: Code) => op("i32.sub", a, b);
const shifted = (a: Code, bits: number) => op("i32.shr_u", a, i32(bits));

function mapBlocks(at: Addresses, { strides, widths }: Layout, local: Local): Code {
  const [k, corner, place, word] = indices(4).map(() => local("i32"));
  const width = widths[widths.length - 1];
  const lines = widths
    .slice(0, -1)
    .reduce((some, own, a) => some.flatMap((line) => indices(own).map((j) => line + j * strides[a])), [0]);
  const include = (address: number, bits: Code) =>
    put(address, get(word), op("i32.or", integer(address, get(word)), bits));
  const flagPage = (of: Code) => put(at.pages, times(shifted(of, 2 * BITS), 4), i32(1));
  // Shifts count modulo 32.
  const mapLine = (line: number) => [
    set(place, plus(get(corner), i32(line))),
    set(word, times(shifted(get(place), BITS), 4)),
    include(at.words, op("i32.shl", i32(2 ** width - 1), get(place))),
    include(at.words + 4, op("i32.shr_u", i32(2 ** (width - 1) - 1), minus(i32(31), get(place)))),
    flagPage(get(place)),
    flagPage(plus(get(place), i32(width - 1))),
  ];
  return [
    forRange(
      k,
      i32(0),
      times(integer(at.cornerCount), 4),
      4,
      set(corner, integer(at.corners, get(k))),
      put(at.marks, times(get(corner), 4), i32(0)),
      lines.map(mapLine),
    ),
    put(at.cornerCount, i32(0), i32(0)),
  ];
}

function readMap(at: Addresses, pages: number, isSubset: boolean, local: Local): Code {
  const [page, word, bits, place, node, next, first, run, value] = indices(9).map(() => local("i32"));
  const sums = [[at.masses, at.values], ...(at.linear === undefined ? [] : [[at.linear, at.support]])];
  const massIn = (address: number) => memory("f64.load", address, times(get(place), 8));
  const append = (of: (address: number) => Code) => [
    sums.map(([from, to]) => memory("f64.store", to, times(get(value), 8), of(from))),
    advance(value, i32(1)),
  ];
  /** The open run has the values from `first` on, and would go on with the node `next`. */
  const closeRun = when(
    minus(get(value), get(first)),
    put(at.runs, times(get(run), 4), minus(get(next), minus(get(value), get(first)))),
    when(
      op("i32.and", get(value), i32(1)),
      append(() => f64(0)),
    ),
    put(at.runs + 4, times(get(run), 4), minus(get(value), get(first))),
    advance(run, i32(2)),
    set(first, get(value)),
  );
  const keep = [
    when(minus(get(node), get(next)), closeRun),
    append(massIn),
    set(next, plus(get(node), i32(1))),
  ];
  const isNode = minus(integer(at.before + 4, times(get(place), 4)), get(node));
  const eachBit = doWhile(
    [
      set(place, plus(times(get(word), 8), op("i32.ctz", get(bits)))),
      set(node, isSubset ? integer(at.before, times(get(place), 4)) : get(place)),
      isSubset
        ? [
            when(isNode, keep),
            when(op("i32.eqz", isNode), addTo(at.withheld, i32(0), op("f64.abs", massIn(at.masses)))),
          ]
        : keep,
      sums.map(([from]) => memory("f64.store", from, times(get(place), 8), f64(0))),
      set(bits, op("i32.and", get(bits), minus(get(bits), i32(1)))),
    ],
    get(bits),
  );
  const eachWord = forRange(
    word,
    times(get(page), 2 ** BITS),
    times(plus(get(page), i32(4)), 2 ** BITS),
    4,
    set(bits, integer(at.words, get(word))),
    when(get(bits), put(at.words, get(word), i32(0)), eachBit),
  );
  return [
    [set(run, integer(at.used)), set(value, integer(at.used + 4)), set(first, get(value))],
    memory("f64.store", at.withheld, i32(0), f64(0)),
    forRange(
      page,
      i32(0),
      i32(4 * pages),
      4,
      when(integer(at.pages, get(page)), put(at.pages, get(page), i32(0)), eachWord),
    ),
    closeRun,
    [put(at.used, i32(0), get(run)), put(at.used + 4, i32(0), get(value))],
  ];
}
