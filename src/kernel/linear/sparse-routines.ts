/** The WebAssembly of a sparse matrix's products. Each routine takes one band of its rows. */
import { indices } from "../../numerics/arrays.ts";
import { keepingRecentBy } from "../../numerics/work.ts";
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
import { addProductTo, addTo, advance, plus, sumOfLanes, times } from "./workspace.ts";

/** Smaller masses are not moved: their products would be subnormal numbers, which are a hundred times slower. */
export const NEGLIGIBLE = 1e-220;

/** The memory starts with the addresses of these, and then has the table of the bands. */
export const ARRAYS = [
  "firstRun",
  "firstValue",
  "runs",
  "pairs",
  "diagonal",
  "input",
  "output",
  "values",
] as const;
/** A band's line of the table: its fields, and the address at which column 0 of its window would be. */
export const FIELDS = ["top", "bottom", "left", "right", "window"] as const;

const [PART, SHIFT] = [0, 1];

/** Each is read where it is used, since registers are few. */
const array = (name: (typeof ARRAYS)[number]) => memory("i32.load", 4 * ARRAYS.indexOf(name), i32(0));
const field = (name: (typeof FIELDS)[number], band: number) =>
  memory("i32.load", 4 * (ARRAYS.length + FIELDS.indexOf(name)), times(get(band), 4 * FIELDS.length));
const real = (base: Code, index: number) => plus(base, times(get(index), 8));

/** Runs `body` on each pair of values of `row`, with the address of its columns in the vector at `base`, and the pair. */
type EachPair = (row: number, base: number, local: Local, body: (address: Code, pair: Code) => Code) => Code;

const pairAt = (value: number, bytes: number): Code =>
  bytes === 8
    ? memory("v128.load", 0, get(value))
    : op("f64x2.promote_low_f32x4", memory("v128.load64_zero", 0, get(value)));

const byPairs =
  (bytes: number): EachPair =>
  (row, base, local, body) => {
    const [pair, last, value, address] = indices(4).map(() => local("i32"));
    const first = (next: number) =>
      memory("i32.load", 4 * next, plus(array("firstValue"), times(get(row), 4)));
    return [
      set(value, plus(array("values"), times(first(0), bytes))),
      set(last, plus(array("pairs"), times(first(1), 2))),
      forRange(
        pair,
        plus(array("pairs"), times(first(0), 2)),
        get(last),
        4,
        set(address, plus(get(base), memory("i32.load", 0, get(pair)))),
        body(get(address), pairAt(value, bytes)),
        advance(value, i32(2 * bytes)),
      ),
    ];
  };

const byRuns =
  (bytes: number): EachPair =>
  (row, base, local, body) => {
    const [run, last, value, address, end] = indices(5).map(() => local("i32"));
    const entry = (starts: "firstRun" | "firstValue", next: number, items: "runs" | "values") =>
      plus(
        array(items),
        times(
          memory("i32.load", 4 * next, plus(array(starts), times(get(row), 4))),
          items === "runs" ? 8 : bytes,
        ),
      );
    return [
      set(value, entry("firstValue", 0, "values")),
      set(last, entry("firstRun", 1, "runs")),
      forRange(
        run,
        entry("firstRun", 0, "runs"),
        get(last),
        8,
        set(address, plus(get(base), times(memory("i32.load", 0, get(run)), 8))),
        set(end, plus(get(address), times(memory("i32.load", 4, get(run)), 8))),
        doWhile(
          [
            body(get(address), pairAt(value, bytes)),
            advance(value, i32(2 * bytes)),
            advance(address, i32(16)),
          ],
          op("i32.lt_u", get(address), get(end)),
        ),
      ),
    ];
  };

function ownTerm(row: number): Code {
  const factor = op("f64.add", memory("f64.load", 0, real(array("diagonal"), row)), get(SHIFT));
  return op("f64.mul", factor, memory("f64.load", 0, real(array("input"), row)));
}

const eachRow = (row: number, ...body: Code[]) =>
  forRange(row, field("top", PART), field("bottom", PART), 1, ...body);

const push = (eachPair: EachPair): WasmFunction => ({
  name: "push",
  parameters: ["i32", "f64"],
  body(local) {
    const [row, window, mass] = [local("i32"), local("i32"), local("v128")];
    const own = real(array("input"), row);
    return [
      set(window, field("window", PART)),
      forRange(
        row,
        field("left", PART),
        field("right", PART),
        1,
        memory("f64.store", 0, real(get(window), row), f64(0)),
      ),
      eachRow(
        row,
        when(
          op("f64.gt", op("f64.abs", memory("f64.load", 0, own)), f64(NEGLIGIBLE)),
          set(mass, memory("v128.load64_splat", 0, own)),
          eachPair(row, window, local, (address, pair) => addProductTo(0, address, get(mass), pair)),
          addTo(0, real(get(window), row), ownTerm(row)),
        ),
      ),
    ];
  },
});

/** Sums the windows over the columns that are a band's own rows. */
const gather: WasmFunction = {
  name: "gather",
  parameters: ["i32", "i32"],
  body(local) {
    const COUNT = 1;
    const [band, column, from, to, window, output] = indices(6).map(() => local("i32"));
    const narrow = (end: number, order: "i32.lt_s" | "i32.gt_s", other: Code) =>
      when(op(order, get(end), other), set(end, other));
    return [
      set(output, array("output")),
      eachRow(column, memory("f64.store", 0, real(get(output), column), f64(0))),
      forRange(
        band,
        i32(0),
        get(COUNT),
        1,
        [set(from, field("top", PART)), narrow(from, "i32.lt_s", field("left", band))],
        [set(to, field("bottom", PART)), narrow(to, "i32.gt_s", field("right", band))],
        set(window, field("window", band)),
        forRange(
          column,
          get(from),
          get(to),
          1,
          addTo(0, real(get(output), column), memory("f64.load", 0, real(get(window), column))),
        ),
      ),
    ];
  },
};

/** What a routine that sums over each row adds up: from a pair of the input and of the row, after `before`. */
interface Summand {
  readonly before?: Code;
  readonly term: (input: Code, pair: Code) => Code;
  readonly last?: Code;
}

const rowSums = (
  name: string,
  eachPair: EachPair,
  summandOf: (row: number, local: Local) => Summand,
): WasmFunction => ({
  name,
  parameters: ["i32", "f64"],
  body(local) {
    const [row, input, sum] = [local("i32"), local("i32"), local("v128")];
    const { before = [], term, last = f64(0) } = summandOf(row, local);
    return [
      set(input, array("input")),
      eachRow(
        row,
        before,
        set(sum, op("f64x2.splat", f64(0))),
        eachPair(row, input, local, (address, pair) =>
          set(sum, op("f64x2.add", get(sum), term(memory("v128.load", 0, address), pair))),
        ),
        memory("f64.store", 0, real(array("output"), row), op("f64.add", sumOfLanes(get(sum)), last)),
      ),
    ];
  },
});

const byMagnitude = (x: Code, pair: Code) => op("f64x2.mul", x, op("f64x2.abs", pair));

function changes(row: number, local: Local): Summand {
  const [own, scale, change] = indices(3).map(() => local("v128"));
  const value = memory("f64.load", 0, real(array("input"), row));
  const unit = op("f64.max", op("f64.abs", value), f64(1));
  return {
    before: [set(own, op("f64x2.splat", value)), set(scale, op("f64x2.splat", op("f64.div", f64(1), unit)))],
    // The rate comes first, so that the 0 which pads a run is not lost to an overflow.
    term: (x, pair) => [
      set(change, op("f64x2.mul", op("f64x2.sub", x, get(own)), get(scale))),
      op("f64x2.mul", byMagnitude(get(change), pair), get(change)),
    ],
  };
}

export const routinesFor = keepingRecentBy(
  JSON.stringify,
  ({ isPaired, bytes }: { isPaired: boolean; bytes: number }) => {
    const eachPair = (isPaired ? byPairs : byRuns)(bytes);
    return [
      push(eachPair),
      gather,
      rowSums("pull", eachPair, (row) => ({
        term: (x, pair) => op("f64x2.mul", x, pair),
        last: ownTerm(row),
      })),
      rowSums("magnitudes", eachPair, () => ({ term: byMagnitude })),
      rowSums("changes", eachPair, changes),
    ];
  },
);
