/**
 * The triangular factors of a sparse elimination, as dense fronts, and the solves with them. A front's pivot rows
 * hold multipliers left of the diagonal, pivots on it, and moves right of it; its later rows hold multipliers alone.
 * Multipliers and moves are stored with their signs turned, so a solve only adds.
 */
import { copyInto, indices } from "../../numerics/arrays.ts";
import {
  type Code,
  f64,
  forRange,
  get,
  i32,
  lane,
  type Local,
  memory,
  op,
  set,
  type WasmFunction,
  when,
} from "../wasm/assembler.ts";
import type { DenseMatrix } from "./dense.ts";
import { multiplyAdd, plus, type Routine, sumOfLanes, times, Workspace } from "./workspace.ts";

export interface FrontShape {
  /** Its pivots, and then the later nodes that they are tied to. */
  readonly nodes: Int32Array;
  readonly pivots: number;
}

/** Smaller entries are not passed on: their products would be subnormal numbers, which are a hundred times slower. */
const NEGLIGIBLE = 1e-290;

export class Fronts {
  readonly #shapes: readonly FrontShape[];
  readonly #addresses: { readonly nodes: number; readonly rows: number }[];
  readonly #routines: Record<string, Routine>;
  readonly #reals: Float64Array;
  readonly #x: Float64Array;
  readonly #local: number;

  /** For `size` unknowns. Children come before their parent. */
  constructor(shapes: readonly FrontShape[], size: number) {
    const workspace = new Workspace();
    const x = workspace.reserve(8 * size);
    this.#local = workspace.reserve(8 * size);
    this.#addresses = shapes.map(({ nodes: { length }, pivots }) => ({
      nodes: workspace.reserve(4 * length),
      rows: workspace.reserve(8 * (length ** 2 - (length - pivots) ** 2)),
    }));
    const end = workspace.reserve(0);
    this.#routines = workspace.open(ROUTINES);
    const integers = workspace.integers(0, end / 4);
    shapes.forEach(({ nodes }, front) => integers.set(nodes, this.#addresses[front].nodes / 4));
    [this.#shapes, this.#reals, this.#x] = [shapes, workspace.reals(0, end / 8), workspace.reals(x, size)];
  }

  /** Keeps what `matrix` holds as the factors of one front. */
  store(front: number, { values, stride }: DenseMatrix): void {
    const { nodes, pivots } = this.#shapes[front];
    for (let row = 0, to = this.#addresses[front].rows / 8; row < nodes.length; row++) {
      const length = row < pivots ? nodes.length : pivots;
      copyInto(this.#reals, to, values, row * stride, length);
      to += length;
    }
  }

  /** x with L U x = b. */
  backward(b: Float64Array): Float64Array {
    return this.#solve(b, this.#routines.pullLower, this.#routines.pullUpper);
  }

  /** x with x L U = b. */
  forward(b: Float64Array): Float64Array {
    return this.#solve(b, this.#routines.pushUpper, this.#routines.pushLower);
  }

  #solve(b: Float64Array, up: Routine, down: Routine): Float64Array {
    const run = (pass: Routine, front: number) => {
      const [{ nodes, pivots }, at] = [this.#shapes[front], this.#addresses[front]];
      pass(this.#local, at.nodes, at.rows, 8 * nodes.length, 8 * pivots);
    };
    this.#x.set(b);
    for (let front = 0; front < this.#shapes.length; front++) run(up, front);
    for (let front = this.#shapes.length - 1; front >= 0; front--) run(down, front);
    return this.#x.slice();
  }
}

/** The unknowns start at address 0, and a front's own are copied to LOCAL. SIZE, PIVOTS and all indices are in bytes. */
const [LOCAL, NODES, ROWS, SIZE, PIVOTS] = indices(5);

/** What can be done with one row `i` of a front, on its columns `from` up to `to`. */
interface Row {
  readonly i: Code;
  /** The lesser of i and the number of pivots. */
  readonly lower: Code;
  /** y[i] += row · y */
  pull(from: Code, to: Code): Code;
  /** y += y[i] · row */
  push(from: Code, to: Code): Code;
  /** y[i] /= row[i] */
  readonly divide: Code;
}

interface Pass {
  readonly rows: number;
  readonly isDescending: boolean;
  body(row: Row): Code;
}

const after = (i: Code) => plus(i, i32(8));
const PASSES: Record<string, Pass> = {
  pullLower: { rows: SIZE, isDescending: false, body: (row) => row.pull(i32(0), row.lower) },
  pullUpper: {
    rows: PIVOTS,
    isDescending: true,
    body: (row) => [row.pull(after(row.i), get(SIZE)), row.divide],
  },
  pushUpper: {
    rows: PIVOTS,
    isDescending: false,
    body: (row) => [row.divide, row.push(after(row.i), get(SIZE))],
  },
  pushLower: { rows: SIZE, isDescending: true, body: (row) => row.push(i32(0), row.lower) },
};

const ROUTINES = Object.entries(PASSES).map(([name, pass]) => routine(name, pass));

const minus = (a: Code, b: Code) => op("i32.sub", a, b);
const inLocal = (index: Code) => plus(get(LOCAL), index);

function routine(name: string, pass: Pass): WasmFunction {
  return {
    name,
    parameters: ["i32", "i32", "i32", "i32", "i32"],
    body(local) {
      const [k, i, lower, start] = indices(4).map(() => local("i32"));
      const unknown = times(memory("i32.load", 0, plus(get(NODES), op("i32.shr_u", get(k), i32(1)))), 8);
      const copy = (to: Code, from: Code) =>
        forRange(k, i32(0), get(SIZE), 8, memory("f64.store", 0, to, memory("f64.load", 0, from)));
      const skipped = (rows: Code, length: number) =>
        op("i32.mul", op("i32.shr_u", rows, i32(3)), get(length));
      const oneRow = [
        set(i, pass.isDescending ? minus(get(pass.rows), after(get(k))) : get(k)),
        set(lower, get(i)),
        when(op("i32.gt_s", get(i), get(PIVOTS)), set(lower, get(PIVOTS))),
        set(
          start,
          plus(get(ROWS), plus(skipped(get(lower), SIZE), skipped(minus(get(i), get(lower)), PIVOTS))),
        ),
        pass.body(rowAt(get(start), get(i), get(lower), local)),
      ];
      return [
        copy(inLocal(get(k)), unknown),
        forRange(k, i32(0), get(pass.rows), 8, oneRow),
        copy(unknown, inLocal(get(k))),
      ];
    },
  };
}

function rowAt(start: Code, i: Code, lower: Code, local: Local): Row {
  const [j, held] = [local("i32"), local("v128")];
  const [entry, y, own] = [plus(start, get(j)), inLocal(get(j)), memory("f64.load", 0, inLocal(i))];
  const assign = (value: Code) => memory("f64.store", 0, inLocal(i), value);
  /** Two columns at a time, and then the odd one. */
  const along = (from: Code, to: Code, body: (load: "v128.load" | "v128.load64_zero") => Code) => [
    forRange(j, from, minus(to, i32(8)), 16, body("v128.load")),
    when(op("i32.lt_s", get(j), to), body("v128.load64_zero")),
  ];
  return {
    i,
    lower,
    pull: (from, to) => [
      set(held, memory("v128.load64_zero", 0, inLocal(i))),
      along(from, to, (load) =>
        set(held, multiplyAdd(get(held), memory(load, 0, entry), memory(load, 0, y))),
      ),
      assign(sumOfLanes(get(held))),
    ],
    push: (from, to) =>
      when(
        op("i32.eqz", op("f64.lt", op("f64.abs", own), f64(NEGLIGIBLE))),
        set(held, op("f64x2.splat", own)),
        along(from, to, (load) => {
          const sum = multiplyAdd(memory(load, 0, y), get(held), memory(load, 0, entry));
          return load === "v128.load"
            ? memory("v128.store", 0, y, sum)
            : memory("f64.store", 0, y, lane("f64x2.extract_lane", 0, sum));
        }),
      ),
    divide: assign(op("f64.div", own, memory("f64.load", 0, plus(start, i)))),
  };
}
