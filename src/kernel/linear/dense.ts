/**
 * A dense matrix with the two routines in which an elimination spends its time. Threads share them by strips of rows.
 * Each entry takes its terms one by one, in order, so neither the strips nor the width of the vectors change a digit.
 */
import { indices } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import {
  call,
  type Code,
  doWhile,
  forRange,
  get,
  i32,
  lane,
  memory,
  op,
  set,
  type WasmFunction,
  when,
} from "../wasm/assembler.ts";
import { ALONE, type NativeTwin } from "./team.ts";
import { addTo, advance, multiplyAdd, plus, times, Workspace } from "./workspace.ts";

/** From the first index up to, but not including, the second. */
export type Span = readonly [number, number];

/** A tile of 4 × 4 sums, with its operands, just fits x86's sixteen vector registers. */
export const TILE = 4;
/** A panel of this depth and width is 192 kB, and stays in the second-level cache. */
export const DEPTH = 64;
const WIDTH = 384;
/** The rows of one part. */
const STRIP = 32;
/** A smaller matrix is not worth threads. */
const LEAST_SHARED = 200;
/** In nanoseconds of WebAssembly: the work that pays for finding a compiler, and for one build. */
const WORTH_COMPILING = 6e8;

export class DenseMatrix {
  /** Entry (i, j) is `values[i * stride + j]`. */
  readonly values: Float64Array;
  stride = 0;
  readonly #workspace: Workspace;

  /** With room for `most` rows and columns, for about this much `work`. */
  constructor(most: number, team = ALONE, work = 0) {
    const workspace = (this.#workspace = new Workspace(most >= LEAST_SHARED ? team : ALONE));
    const length = most * strideFor(most);
    workspace.reserve(8 * length);
    workspace.open(ROUTINES, work >= WORTH_COMPILING ? NATIVE_UPDATE : undefined);
    this.values = workspace.reals(0, length);
  }

  /** Makes it a square of zeros. */
  reset(size: number): void {
    this.stride = strideFor(size);
    this.values.fill(0, 0, size * this.stride);
  }

  /** A[rows, columns] += A[rows, inner] · A[inner, columns] */
  update(rows: Span, inner: Span, columns: Span): void {
    for (let k = inner[0]; k < inner[1]; k += DEPTH)
      this.#share("update", rows, [k, Math.min(k + DEPTH, inner[1])], columns);
  }

  /** Replaces B = A[rows, pivots] by M with M (D − U) = B, where D + U is the upper triangle of A[pivots, pivots]. */
  divide(rows: Span, pivots: Span): void {
    this.#share("divide", rows, pivots, pivots);
  }

  #share(routine: string, [top, bottom]: Span, [first, end]: Span, [left, right]: Span): void {
    const terms = (bottom - top) * (end - first) * (right - left);
    if (terms === 0) return;
    const parameters = [top, bottom, first, end, left, right, 8 * this.stride];
    this.#workspace.share(
      routine,
      Math.ceil((bottom - top) / STRIP),
      COST.elimination.product * terms,
      parameters,
    );
  }
}

/** An odd number of cache lines, so that the rows of a panel do not evict each other. */
function strideFor(size: number): number {
  return 8 * (Math.ceil(size / 8) | 1);
}

/** Updates a strip of `rows` rows, `columns` columns at a time. A single column uses one lane of each vector. */
function tileRoutine(rows: number, columns: number): WasmFunction {
  const [FACTORS, OPERANDS, SUMS, DEPTH_OF, WIDTH_OF, ROW_BYTES] = indices(6);
  const load = columns === 1 ? "v128.load64_zero" : "v128.load";
  return {
    name: `tile${rows}x${columns}`,
    parameters: ["i32", "i32", "i32", "i32", "i32", "i32"],
    body(local) {
      const vectors = indices(Math.ceil(columns / 2));
      const sums = indices(rows).map(() => vectors.map(() => local("v128")));
      const operands = vectors.map(() => local("v128"));
      const [factor, left, right, end] = [local("v128"), local("i32"), local("i32"), local("i32")];
      const below = (address: number, row: number) =>
        row === 0 ? get(address) : plus(get(address), times(get(ROW_BYTES), row));
      const store = (row: number, v: number) =>
        columns === 1
          ? memory("f64.store", 0, below(SUMS, row), lane("f64x2.extract_lane", 0, get(sums[row][v])))
          : memory("v128.store", 16 * v, below(SUMS, row), get(sums[row][v]));
      const oneTerm = [
        vectors.map((v) => set(operands[v], memory(load, 16 * v, get(right)))),
        sums.map((line, row) => [
          set(factor, memory("v128.load64_splat", 0, below(left, row))),
          line.map((sum, v) => set(sum, multiplyAdd(get(sum), get(factor), get(operands[v])))),
        ]),
        advance(left, i32(8)),
        advance(right, get(ROW_BYTES)),
      ];
      const oneTile = [
        sums.map((line, row) => line.map((sum, v) => set(sum, memory(load, 16 * v, below(SUMS, row))))),
        set(left, get(FACTORS)),
        set(right, get(OPERANDS)),
        doWhile(oneTerm, op("i32.lt_u", get(left), get(end))),
        sums.map((line, row) => line.map((_, v) => store(row, v))),
        [OPERANDS, SUMS].map((address) => advance(address, i32(8 * columns))),
        advance(WIDTH_OF, i32(-columns)),
      ];
      return [set(end, plus(get(FACTORS), times(get(DEPTH_OF), 8))), doWhile(oneTile, get(WIDTH_OF))];
    },
  };
}

const [PART, TOP, BOTTOM, FIRST, END, LEFT, RIGHT, PITCH] = indices(8);
const parameters = indices(8).map(() => "i32" as const);
/** The places of routines in the module. The four of tiles come first. */
const [tileIndex, PANEL] = [(rows: number, columns: number) => 2 * Number(rows > 1) + Number(columns > 1), 4];

const minus = (a: Code, b: Code) => op("i32.sub", a, b);
const entry = (row: number, column: number) =>
  plus(op("i32.mul", get(row), get(PITCH)), times(get(column), 8));
/** Sets `end` to `length` past `start`, but no further than `limit`. */
const setEnd = (end: number, start: number, length: number, limit: number): Code => [
  set(end, plus(get(start), i32(length))),
  when(op("i32.gt_s", get(end), get(limit)), set(end, get(limit))),
];
const takeStrip = (end: number): Code => [
  advance(TOP, times(get(PART), STRIP)),
  setEnd(end, TOP, STRIP, BOTTOM),
  set(BOTTOM, get(end)),
];
const callPanel = (end: number, left: number, right: number): Code =>
  call(PANEL, ...[PART, TOP, BOTTOM, FIRST, end, left, right, PITCH].map(get));

/** The update of some rows, whatever the part. */
const panel: WasmFunction = {
  name: "panel",
  parameters,
  body(local) {
    const [row, middle] = [local("i32"), local("i32")];
    const depth = minus(get(END), get(FIRST));
    const tiles = (rows: number, columns: number, from: number, to: number) =>
      when(
        op("i32.lt_s", get(from), get(to)),
        call(
          tileIndex(rows, columns),
          entry(row, FIRST),
          entry(FIRST, from),
          entry(row, from),
          depth,
          minus(get(to), get(from)),
          get(PITCH),
        ),
      );
    const strip = (rows: number) => [tiles(rows, TILE, LEFT, middle), tiles(rows, 1, middle, RIGHT)];
    return [
      set(
        middle,
        plus(get(LEFT), times(op("i32.shr_u", minus(get(RIGHT), get(LEFT)), i32(Math.log2(TILE))), TILE)),
      ),
      forRange(row, get(TOP), minus(get(BOTTOM), i32(TILE - 1)), TILE, strip(TILE)),
      forRange(row, get(row), get(BOTTOM), 1, strip(1)),
    ];
  },
};

const update: WasmFunction = {
  name: "update",
  parameters,
  body(local) {
    const [from, to] = [local("i32"), local("i32")];
    return [
      takeStrip(to),
      forRange(from, get(LEFT), get(RIGHT), WIDTH, setEnd(to, from, WIDTH, RIGHT), callPanel(END, from, to)),
    ];
  },
};

/** A tile's width of columns at a time: the terms of the columns before them, and then their own triangle. */
const divide: WasmFunction = {
  name: "divide",
  parameters,
  body(local) {
    const [from, to, row, k, j] = indices(5).map(() => local("i32"));
    const multiplier = local("f64");
    const load = (i: number, column: number) => memory("f64.load", 0, entry(i, column));
    const oneEntry = [
      set(multiplier, op("f64.div", load(row, k), load(k, k))),
      memory("f64.store", 0, entry(row, k), get(multiplier)),
      forRange(
        j,
        plus(get(k), i32(1)),
        get(to),
        1,
        addTo(0, entry(row, j), op("f64.mul", get(multiplier), load(k, j))),
      ),
    ];
    return [
      takeStrip(to),
      forRange(
        from,
        get(FIRST),
        get(END),
        TILE,
        setEnd(to, from, TILE, END),
        when(op("i32.gt_s", get(from), get(FIRST)), callPanel(from, from, to)),
        forRange(k, get(from), get(to), 1, forRange(row, get(TOP), get(BOTTOM), 1, oneEntry)),
      ),
    ];
  },
};

const ROUTINES = [
  ...[1, TILE].flatMap((rows) => [1, TILE].map((columns) => tileRoutine(rows, columns))),
  panel,
  update,
  divide,
];

const PROTOTYPE =
  "void update(char *memory, int part, int top, int bottom, int first, int end, int left, int right, int pitch)";

/** With the widest vectors that the processor has. Each tile of columns serves the whole strip from the first-level cache. */
const NATIVE_UPDATE: NativeTwin = {
  name: "update",
  prototype: PROTOTYPE,
  source: `
#if defined __AVX512F__
enum { LANES = 8, VECTORS = 4 };
#elif defined __AVX__
enum { LANES = 4, VECTORS = 2 };
#else
enum { LANES = 2, VECTORS = 2 };
#endif
typedef double wide __attribute__((vector_size(8 * LANES), aligned(8)));

#define AT(type, i, j) ((type *)(memory + (long)(i) * pitch + 8 * (j)))
#define EACH(index, count) _Pragma("GCC unroll 4") for (int index = 0; index < count; index++)
#define TILES(type, rows, vectors) \\
  for (; i + rows <= bottom; i += rows) { \\
    type sums[rows][vectors]; \\
    EACH(r, rows) EACH(v, vectors) sums[r][v] = AT(type, i + r, j)[v]; \\
    for (int k = first; k < end; k++) \\
      EACH(r, rows) EACH(v, vectors) sums[r][v] += *AT(double, i + r, k) * AT(type, k, j)[v]; \\
    EACH(r, rows) EACH(v, vectors) AT(type, i + r, j)[v] = sums[r][v]; \\
  }
#define COLUMNS(type, vectors) \\
  for (int width = vectors * sizeof(type) / 8; j + width <= right; j += width) { \\
    int i = top; \\
    TILES(type, ${TILE}, vectors) TILES(type, 1, vectors) \\
  }

${PROTOTYPE} {
  top += part * ${STRIP};
  if (bottom > top + ${STRIP}) bottom = top + ${STRIP};
  int j = left;
  COLUMNS(wide, VECTORS) COLUMNS(wide, 1) COLUMNS(double, 1)
}`,
};
