/** Deposits weighted points on the nodes of a grid, by piecewise polynomials along each axis. */
import { indices } from "../../numerics/arrays.ts";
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
import { type Deposited, type Layout, reserveRows, type RowStore } from "./row-store.ts";
import {
  addProductTo,
  addTo,
  advance,
  multiplyAdd,
  plus,
  type Routine,
  times,
  Workspace,
} from "./workspace.ts";

/** One axis, cut into cells. A point x in a cell has the local coordinate s = (x − origin) · scale. */
export interface Cells {
  /** How many nodes a cell's point is deposited on: an even number, or 1 on a lattice. */
  readonly width: number;
  /** The least x of each cell but the first. */
  readonly edges: Float64Array;
  readonly origin: Float64Array;
  readonly scale: Float64Array;
  /** The first of its `width` nodes. */
  readonly first: Int32Array;
  /** The node that gets 1 − s under linear interpolation; the next gets s. */
  readonly lower: Int32Array;
  /** For each cell, for each power of s from 0 to width − 1, its coefficient in each node's share. */
  readonly coefficients: Float64Array;
}

/** How many points one call takes. */
const CAPACITY = 4096;

/** For each cell. Memory that a search does not touch costs little. */
const BUCKETS = 8;

/** Even intervals of x, which shorten the search for its cell. That of x is ⌊(x − low) · scale⌋, or the nearest. */
interface Buckets {
  readonly low: number;
  readonly scale: number;
  /** How many edges lie in earlier ones. */
  readonly firsts: Int32Array;
  /** A power of two, above the number of edges in any. The edges are padded by it, so that the search needs no bounds. */
  readonly searched: number;
}

function bucketsOf(edges: Float64Array): Buckets {
  const count = BUCKETS * (edges.length + 1);
  const low = edges[0] ?? 0;
  const spread = count / (edges[edges.length - 1] - low);
  const scale = Number.isFinite(spread) ? spread : 0;
  const firsts = new Int32Array(count + 1);
  for (const edge of edges) firsts[Math.min(count - 1, Math.trunc((edge - low) * scale)) + 1]++;
  let most = 0;
  for (let bucket = 1; bucket <= count; bucket++) {
    most = Math.max(most, firsts[bucket]);
    firsts[bucket] += firsts[bucket - 1];
  }
  return { low, scale, firsts: firsts.subarray(0, count), searched: 2 ** Math.ceil(Math.log2(most + 1)) };
}

interface AxisAddresses extends Record<Exclude<keyof Cells, "width">, number> {
  readonly column: number;
  readonly width: number;
  readonly buckets: Buckets;
  /** Where their `firsts` are. */
  readonly firsts: number;
  readonly stride: number;
}

interface Addresses extends Deposited {
  readonly axes: readonly AxisAddresses[];
  readonly weights: number;
  readonly exits: number;
  readonly absorbed: number;
}

interface Wanted {
  readonly exits: number;
  readonly linear: boolean;
  readonly rows?: Pick<Layout, "before"> | undefined;
}

export class Deposition {
  /** What each node has been given. */
  readonly masses: Float64Array;
  /** The same under linear interpolation, if that was asked for. */
  readonly linear: Float64Array | undefined;
  /** What has left by each exit. Points that are NaN take the last. */
  readonly absorbed: Float64Array;
  /** Where its masses become rows, if that was asked for. */
  readonly rows: RowStore | undefined;
  readonly #columns: Float64Array[];
  readonly #spread: Routine;

  /** `strides[a]` is the distance between neighbours along axis a, among `size` nodes. The last is 1. */
  constructor(
    axes: readonly Cells[],
    strides: readonly number[],
    size: number,
    { exits, linear, rows }: Wanted,
  ) {
    const workspace = new Workspace();
    // Linear interpolation at the last node adds zeros one line further on.
    const padded = size + 2 * strides[0] + 2;
    const at: Addresses = {
      axes: axes.map((cells, a) => reserveAxis(workspace, cells, strides[a])),
      weights: workspace.reserve(8 * CAPACITY),
      exits: workspace.reserve(8 * CAPACITY),
      absorbed: workspace.reserve(8 * exits),
      masses: workspace.reserve(8 * padded),
      linear: linear ? workspace.reserve(8 * padded) : undefined,
      marks: workspace.reserve(rows ? 4 * size : 0),
      corners: workspace.reserve(rows ? 4 * size : 0),
      cornerCount: workspace.reserve(4),
    };
    const widths = axes.map(({ width }) => width);
    const store = rows && reserveRows(workspace, at, { size, strides, widths, before: rows.before });
    const routines = workspace.open([
      spreadRoutine(at, exits, rows !== undefined),
      ...(store ? [store.routine] : []),
    ]);
    this.#spread = routines.spread;
    this.rows = store?.opened(routines);
    axes.forEach((cells, a) => copyAxis(workspace, cells, at.axes[a]));
    const columns = [...at.axes.map((axis) => axis.column), at.exits, at.weights];
    this.#columns = columns.map((address) => workspace.reals(address, CAPACITY));
    this.masses = workspace.reals(at.masses, size + 1);
    this.linear = at.linear === undefined ? undefined : workspace.reals(at.linear, size + 1);
    this.absorbed = workspace.reals(at.absorbed, exits);
  }

  /** Adds points `begin` to `end − 1`. `columns` has their coordinates, their exits (−1 to stay), and their weights, which count `factor` times. */
  add(columns: readonly Float64Array[], begin: number, end: number, factor = 1): void {
    for (let first = begin; first < end; first += CAPACITY) {
      const count = Math.min(CAPACITY, end - first);
      for (let k = 0; k < columns.length; k++) {
        const source = columns[k];
        const target = this.#columns[k];
        if (count > 48) target.set(source.subarray(first, first + count));
        else for (let i = 0; i < count; i++) target[i] = source[first + i];
      }
      this.#spread(count, factor);
    }
  }

  /** What the nodes and the exits have been given. It starts again from nothing. */
  take(): { mass: Float64Array; absorbed: Float64Array } {
    const taken = { mass: this.masses.slice(0, -1), absorbed: this.absorbed.slice() };
    for (const sums of [this.masses, this.linear, this.absorbed]) sums?.fill(0);
    // A row of zeros clears the list of blocks.
    this.rows?.used.fill(0);
    this.rows?.write();
    return taken;
  }
}

function reserveAxis(workspace: Workspace, cells: Cells, stride: number): AxisAddresses {
  const buckets = bucketsOf(cells.edges);
  const room = (part: Exclude<keyof Cells, "width">) => workspace.reserve(cells[part].byteLength);
  return {
    width: cells.width,
    stride,
    buckets,
    firsts: workspace.reserve(buckets.firsts.byteLength),
    column: workspace.reserve(8 * CAPACITY),
    edges: workspace.reserve(8 * (cells.edges.length + buckets.searched)),
    origin: room("origin"),
    scale: room("scale"),
    first: room("first"),
    lower: room("lower"),
    coefficients: room("coefficients"),
  };
}

function copyAxis(workspace: Workspace, cells: Cells, at: AxisAddresses): void {
  const { firsts, searched } = at.buckets;
  workspace
    .reals(at.edges, cells.edges.length + searched)
    .fill(Infinity)
    .set(cells.edges);
  workspace.integers(at.firsts, firsts.length).set(firsts);
  for (const part of ["origin", "scale", "coefficients"] as const) {
    workspace.reals(at[part], cells[part].length).set(cells[part]);
  }
  for (const part of ["first", "lower"] as const)
    workspace.integers(at[part], cells[part].length).set(cells[part]);
}

/** A node's share along one axis, as vectors: a pair of adjacent nodes in each on the last axis, else one in both lanes. */
interface Stencil {
  readonly shares: readonly Code[];
  readonly stride: number;
}

const splat = (value: Code): Code => op("f64x2.splat", value);
/** The vector forms take one instruction each, since they need not mind NaN. */
const clamped = (value: Code, low: number, high: number): Code =>
  lane(
    "f64x2.extract_lane",
    0,
    op("f64x2.pmax", op("f64x2.pmin", splat(value), splat(f64(high))), splat(f64(low))),
  );
const pair = (low: Code, high: Code): Code => lane("f64x2.replace_lane", 1, splat(low), high);

function spreadRoutine(at: Addresses, exits: number, records: boolean): WasmFunction {
  return {
    name: "spread",
    parameters: ["i32", "f64"],
    body(local) {
      const [point, corner, lower, exit] = [local("i32"), local("i32"), local("i32"), local("i32")];
      const weight = op("f64.mul", get(1), memory("f64.load", at.weights, get(point)));
      const isNaN = at.axes.map(({ column }) => {
        const x = memory("f64.load", column, get(point));
        return op("f64.ne", x, x);
      });
      const axes = at.axes.map((axis, a) => locate(axis, point, a === at.axes.length - 1, local));
      const nodeOf = (part: "first" | "lower") =>
        axes
          .map(({ cell }, a) =>
            times(memory("i32.load", at.axes[a][part], times(get(cell), 4)), at.axes[a].stride),
          )
          .reduce(plus);
      const share = (address: number, node: number, kind: "full" | "linear") => {
        const stencils = axes.map((axis) => axis[kind]);
        return deposit(address, node, splat(weight), stencils, local);
      };
      const stay = [
        axes.map(({ code }) => code),
        set(corner, nodeOf("first")),
        records ? record(at, corner) : [],
        set(corner, times(get(corner), 8)),
        share(at.masses, corner, "full"),
        at.linear === undefined
          ? []
          : [set(lower, times(nodeOf("lower"), 8)), share(at.linear, lower, "linear")],
      ];
      return forRange(
        point,
        i32(0),
        times(get(0), 8),
        8,
        set(exit, op("i32.trunc_sat_f64_s", memory("f64.load", at.exits, get(point)))),
        when(
          isNaN.reduce((a, b) => op("i32.or", a, b)),
          set(exit, i32(exits - 1)),
        ),
        when(op("i32.ge_s", get(exit), i32(0)), addTo(at.absorbed, times(get(exit), 8), weight)),
        when(op("i32.lt_s", get(exit), i32(0)), stay),
      );
    },
  };
}

/** Finds the point's cell by a search without branches, and its nodes' shares by Horner's rule. */
function locate(axis: AxisAddresses, point: number, last: boolean, local: Local) {
  const [x, s, cell, table] = [local("f64"), local("f64"), local("i32"), local("i32")];
  const real = (address: number) => memory("f64.load", address, times(get(cell), 8));
  const { low, scale, firsts, searched } = axis.buckets;
  const place = op("f64.mul", op("f64.sub", get(x), f64(low)), f64(scale));
  const bucket = op("i32.trunc_sat_f64_s", clamped(place, 0, firsts.length - 1));
  const halvings = indices(Math.log2(searched)).map((level) => {
    const half = searched >> (level + 1);
    const isBelow = op("f64.lt", get(x), real(axis.edges + 8 * (half - 1)));
    return advance(cell, times(op("i32.eqz", isBelow), half));
  });
  const search = [
    set(x, clamped(memory("f64.load", axis.column, get(point)), -1e307, 1e307)),
    set(cell, memory("i32.load", axis.firsts, times(bucket, 4))),
    halvings,
    set(s, op("f64.mul", op("f64.sub", get(x), real(axis.origin)), real(axis.scale))),
  ];
  const stencil = (shares: Code[]): Stencil => ({ shares, stride: last ? 2 : axis.stride });
  if (axis.width === 1) {
    const whole = stencil([last ? pair(f64(1), f64(0)) : splat(f64(1))]);
    return { cell, code: search, full: whole, linear: whole };
  }
  const pairs = indices(axis.width / 2).map(() => local("v128"));
  const coefficient = (power: number, k: number) =>
    memory("v128.load", axis.coefficients + 8 * (power * axis.width + 2 * k), get(table));
  const horner = pairs.map((share, k) =>
    set(
      share,
      indices(axis.width - 1).reduceRight(
        (sum, power) => multiplyAdd(coefficient(power, k), sum, splat(get(s))),
        coefficient(axis.width - 1, k),
      ),
    ),
  );
  const lanes = pairs.flatMap((share) => [0, 1].map((k) => splat(lane("f64x2.extract_lane", k, get(share)))));
  const rest = op("f64.sub", f64(1), get(s));
  return {
    cell,
    code: [search, set(table, times(get(cell), 8 * axis.width ** 2)), horner],
    full: stencil(last ? pairs.map(get) : lanes),
    linear: stencil(last ? [pair(rest, get(s))] : [splat(rest), splat(get(s))]),
  };
}

/** Adds `weight` times the product of the axes' shares to a block of nodes. */
function deposit(
  address: number,
  corner: number,
  weight: Code,
  axes: readonly Stencil[],
  local: Local,
): Code {
  const [{ shares, stride }, ...rest] = axes;
  const factor = local("v128");
  const parts = shares.map((share, k) => {
    const node = address + 8 * k * stride;
    if (rest.length > 0) return deposit(node, corner, op("f64x2.mul", get(factor), share), rest, local);
    return addProductTo(node, get(corner), get(factor), share);
  });
  return [set(factor, weight), parts];
}

function record(at: Addresses, corner: number): Code {
  const mark = times(get(corner), 4);
  const count = memory("i32.load", at.cornerCount, i32(0));
  return when(
    op("i32.eqz", memory("i32.load", at.marks, mark)),
    memory("i32.store", at.marks, mark, i32(1)),
    memory("i32.store", at.corners, times(count, 4), get(corner)),
    memory("i32.store", at.cornerCount, i32(0), plus(count, i32(1))),
  );
}
