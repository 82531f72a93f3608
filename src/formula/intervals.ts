/**
 * Interval arithmetic on the graph: from bounds on the variables, bounds on every node. The graph is unrolled into scalar
 * operations, so that one pass takes well under a microsecond for a usual formula. Rounding is not directed: the bounds
 * show where to look, and no digit of an answer rests on their last bit.
 */
import { COST } from "../numerics/costs.ts";
import type { Bindings } from "./evaluate.ts";
import { type Expr, sizeOf, topological, type UnaryOp, type Variable } from "./graph.ts";
import { compute, isRow, places, UNARY } from "./operations.ts";

/** The source of a scalar that sees none of the traced variables, of one that sees several, and of one with no bounds. */
export const SOURCE = { none: -1, several: -2, unknown: -3 } as const;

/** Sets the bounds of slot `to` from those of `a`, `b` and `c`. */
type Operation = (low: number[], high: number[], to: number, a: number, b: number, c: number) => void;

export class Intervals {
  /** By slot. The caller sets those of the variables, and `run` sets the rest. */
  readonly low: number[] = [];
  readonly high: number[] = [];
  /** By slot: the slot of the one traced scalar that it depends on, or one of `SOURCE`. */
  readonly sources: number[] = [];
  /** Of all passes so far. */
  work = 0;
  readonly #program: { operation: Operation; to: number; a: number; b: number; c: number }[] = [];
  readonly #fixed = new Map<Expr, Float64Array>();
  readonly #slots = new Map<Expr | string, number[]>();

  /** A variable that is not `known`, `traced` or among the `others` has no bounds, and nor has the sum of a loop. */
  constructor(
    roots: readonly Expr[],
    known: Bindings,
    traced: readonly Variable[],
    others: readonly Variable[] = [],
  ) {
    for (const own of [...traced, ...others]) {
      const isTraced = traced.includes(own);
      const fresh = () => this.#slot(isTraced ? this.low.length : SOURCE.none);
      this.#slots.set(own.name, Array.from({ length: sizeOf(own.shape) }, fresh));
    }
    for (const node of topological(roots)) {
      const args = node.args.map((arg) => this.#fixed.get(arg));
      if (node.op === "variable") {
        if (known.has(node.name)) this.#fixed.set(node, known.get(node.name)!);
      } else if (node.op !== "loop" && args.every((arg) => arg !== undefined))
        this.#fixed.set(node, compute(node, args));
      else this.#slots.set(node, this.#unrolled(node));
    }
  }

  /** One for each element of a node under the roots. */
  slotsOf(node: Expr): number[] {
    const key = node.op === "variable" ? node.name : node;
    if (!this.#slots.has(key)) {
      const values = this.#fixed.get(node);
      const slots = values && Array.from(values, (value) => this.#slot(SOURCE.none, value, value));
      this.#slots.set(key, slots ?? this.#unknown(node));
    }
    return this.#slots.get(key)!;
  }

  set(slot: number, low: number, high: number): void {
    this.low[slot] = low;
    this.high[slot] = high;
  }

  get workOfPass(): number {
    return COST.bounds.pass + COST.bounds.operation * this.#program.length;
  }

  run(): void {
    const { low, high } = this;
    this.work += this.workOfPass;
    for (const { operation, to, a, b, c } of this.#program) {
      operation(low, high, to, a, b, c);
      if (Number.isNaN(low[to])) low[to] = -Infinity;
      if (Number.isNaN(high[to])) high[to] = Infinity;
    }
  }

  #slot(source: number, low = -Infinity, high = Infinity): number {
    this.low.push(low);
    this.high.push(high);
    return this.sources.push(source) - 1;
  }

  #unknown = (node: Expr) => Array<number>(sizeOf(node.shape)).fill(this.#slot(SOURCE.unknown));

  #apply(operation: Operation, a: number, b = a, c = a): number {
    const to = this.#slot(joinedSource(joinedSource(this.sources[a], this.sources[b]), this.sources[c]));
    this.#program.push({ operation, to, a, b, c });
    return to;
  }

  #unrolled(node: Expr): number[] {
    if (node.op === "loop" || node.op === "put") return this.#unknown(node);
    if (node.op === "take") return this.#row(node.args[0], node.args[1], sizeOf(node.shape));
    const [a, b = a, c = a] = node.args.map((arg) => this.slotsOf(arg));
    switch (node.op) {
      case "gather":
        return Array.from(places(node.shape, node), (place) => a[place]);
      case "scatter": {
        const zero = this.#slot(SOURCE.none, 0, 0);
        const sums = Array<number>(sizeOf(node.shape)).fill(zero);
        places(node.args[0].shape, node).forEach((place, i) => {
          sums[place] = sums[place] === zero ? a[i] : this.#apply(OPERATIONS.add, sums[place], a[i]);
        });
        return sums;
      }
      case "largest":
        return [a.reduce((best, slot) => this.#apply(OPERATIONS.max, best, slot))];
      case "argmax":
        return [this.#slot(a.map((slot) => this.sources[slot]).reduce(joinedSource), 0, a.length - 1)];
      default:
        return a.map((slot, i) => {
          const operation = node.op === "mul" && slot === b[i] ? square : OPERATIONS[node.op as Elementwise];
          return this.#apply(operation, slot, b[i], c[i]);
        });
    }
  }

  /** A row that is not known exactly may be any. */
  #row(array: Expr, index: Expr, width: number): number[] {
    const [table, row, rows] = [this.#fixed.get(array), this.#fixed.get(index)?.[0], array.shape[0]];
    if (row !== undefined && isRow(row, rows))
      return this.slotsOf(array).slice(row * width, (row + 1) * width);
    if (!table) return Array<number>(width).fill(this.#slot(SOURCE.unknown));
    return Array.from({ length: width }, (_, j) => {
      let [least, most] = [Infinity, -Infinity];
      for (let i = j; i < table.length; i += width) {
        least = Math.min(least, table[i]);
        most = Math.max(most, table[i]);
      }
      const lookUp: Operation = (low, high, to, a) => {
        const isOne = low[a] === high[a];
        low[to] = isOne ? table[low[a] * width + j] : least;
        high[to] = isOne ? low[to] : most;
      };
      return this.#apply(lookUp, this.slotsOf(index)[0]);
    });
  }
}

export function joinedSource(a: number, b: number): number {
  if (a === SOURCE.none || b === SOURCE.none || a === b) return a === SOURCE.none ? b : a;
  return Math.min(a, b, SOURCE.several);
}

/** The least magnitude within an interval. */
export const nearest = (low: number, high: number) => Math.max(low, -high, 0);
/** The greatest. */
export const farthest = (low: number, high: number) => Math.max(-low, high);

/** An operation from its two bounds, as functions of the bounds of its arguments. */
type Bound = (aLow: number, aHigh: number, bLow: number, bHigh: number) => number;
const between =
  (least: Bound, most: Bound): Operation =>
  (low, high, to, a, b) => {
    low[to] = least(low[a], high[a], low[b], high[b]);
    high[to] = most(low[a], high[a], low[b], high[b]);
  };

const rising = (op: UnaryOp, from = -Infinity) =>
  between(
    (low) => UNARY[op](Math.max(low, from)),
    (_, high) => UNARY[op](high),
  );

/** For a function that is monotone in each argument. */
const atCorners = (
  f: (a: number, b: number) => number,
  low: number[],
  high: number[],
  to: number,
  a: number,
  b: number,
) => {
  const [p, q, r, s] = [f(low[a], low[b]), f(low[a], high[b]), f(high[a], low[b]), f(high[a], high[b])];
  low[to] = Math.min(p, q, r, s);
  high[to] = Math.max(p, q, r, s);
};

/** 0 · ∞ is 0 here, since an infinite bound is never attained. */
const times = (a: number, b: number) => a * b || 0;
const over = (a: number, b: number) => a / b;

const square = between(
  (low, high) => nearest(low, high) ** 2,
  (low, high) => farthest(low, high) ** 2,
);

/** A sine or cosine, with a crest at `crest`. */
function wave(f: (x: number) => number, crest: number): Operation {
  const holds = (low: number, high: number, phase: number) =>
    Math.ceil((low - phase) / (2 * Math.PI)) <= (high - phase) / (2 * Math.PI);
  return between(
    (low, high) => (holds(low, high, crest + Math.PI) ? -1 : Math.min(f(low), f(high))),
    (low, high) => (holds(low, high, crest) ? 1 : Math.max(f(low), f(high))),
  );
}

/** A condition, from whether it must hold and whether it may. */
type Test = (...bounds: Parameters<Bound>) => boolean;
const condition = (must: Test, may: Test) =>
  between(
    (p, q, r, s) => Number(must(p, q, r, s)),
    (p, q, r, s) => Number(may(p, q, r, s)),
  );
const areEqual: Test = (p, q, r, s) => p === q && q === r && r === s;
const overlap: Test = (p, q, r, s) => p <= s && r <= q;

type Elementwise = Exclude<
  Expr["op"],
  "constant" | "variable" | "gather" | "scatter" | "take" | "put" | "largest" | "argmax" | "loop"
>;

const OPERATIONS: Readonly<Record<Elementwise, Operation>> = {
  neg: between(
    (_, high) => -high,
    (low) => -low,
  ),
  abs: between(nearest, farthest),
  sign: rising("sign"),
  sqrt: rising("sqrt", 0),
  exp: rising("exp"),
  log: rising("log", 0),
  log1p: rising("log1p", -1),
  tanh: rising("tanh"),
  sigmoid: rising("sigmoid"),
  softplus: rising("softplus"),
  atan: rising("atan"),
  erf: rising("erf"),
  erfc: between(
    (_, high) => UNARY.erfc(high),
    (low) => UNARY.erfc(low),
  ),
  round: rising("round"),
  floor: rising("floor"),
  sin: wave(Math.sin, Math.PI / 2),
  cos: wave(Math.cos, 0),
  add(low, high, to, a, b) {
    low[to] = low[a] + low[b];
    high[to] = high[a] + high[b];
  },
  sub(low, high, to, a, b) {
    low[to] = low[a] - high[b];
    high[to] = high[a] - low[b];
  },
  mul: (low, high, to, a, b) => atCorners(times, low, high, to, a, b),
  div(low, high, to, a, b) {
    if (nearest(low[b], high[b]) > 0) atCorners(over, low, high, to, a, b);
    else low[to] = high[to] = NaN;
  },
  pow(low, high, to, a, b) {
    if (low[a] >= 0) return atCorners(Math.pow, low, high, to, a, b);
    const ends = [low[a], Math.min(high[a], 0), high[a]].map((base) => base ** low[b]);
    const isBounded = low[b] === high[b] && (low[b] > 0 || high[a] < 0);
    [low[to], high[to]] = isBounded ? [Math.min(...ends), Math.max(...ends)] : [NaN, NaN];
  },
  min: between(
    (p, _, r) => Math.min(p, r),
    (_, q, __, s) => Math.min(q, s),
  ),
  max: between(
    (p, _, r) => Math.max(p, r),
    (_, q, __, s) => Math.max(q, s),
  ),
  lt: condition(
    (_, q, r) => q < r,
    (p, _, __, s) => p < s,
  ),
  le: condition(
    (_, q, r) => q <= r,
    (p, _, __, s) => p <= s,
  ),
  eq: condition(areEqual, overlap),
  ne: condition(
    (p, q, r, s) => !overlap(p, q, r, s),
    (p, q, r, s) => !areEqual(p, q, r, s),
  ),
  not: condition(
    (p, q) => farthest(p, q) === 0,
    (p, q) => nearest(p, q) === 0,
  ),
  and: condition(
    (p, q, r, s) => nearest(p, q) > 0 && nearest(r, s) > 0,
    (p, q, r, s) => farthest(p, q) > 0 && farthest(r, s) > 0,
  ),
  or: condition(
    (p, q, r, s) => nearest(p, q) > 0 || nearest(r, s) > 0,
    (p, q, r, s) => farthest(p, q) > 0 || farthest(r, s) > 0,
  ),
  select(low, high, to, a, b, c) {
    const [mayHold, mayFail] = [farthest(low[a], high[a]) > 0, nearest(low[a], high[a]) === 0];
    low[to] = Math.min(mayHold ? low[b] : Infinity, mayFail ? low[c] : Infinity);
    high[to] = Math.max(mayHold ? high[b] : -Infinity, mayFail ? high[c] : -Infinity);
  },
};
