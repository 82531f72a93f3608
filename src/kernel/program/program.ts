/**
 * The loop program: what one lane (a walker, a point) does, as plain data. Back ends only print it. No lane sees
 * another, so a back end may run any number side by side.
 */
import { stridesOf } from "../../formula/graph.ts";
import { ModelError } from "../../model/error.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { keepingRecentBy } from "../../numerics/work.ts";
import type { Precision } from "../backend.ts";
import type { Operation, Scalar, Type } from "./operations.ts";

/** Registers are numbered from 0. Each is written by one statement, or else only by `assign`s. */
export type Register = number;

/** A 32-bit integer that is the same in all lanes: first the program's arguments, then the counters of its loops. */
export type Counter = number;

/** offset + Σ stride · counter. */
export interface Affine {
  readonly offset: number;
  readonly terms: readonly { readonly counter: Counter; readonly stride: number }[];
}

/**
 * `table` is read-only, and common to all lanes. `scratch` is the lane's own. `column` is the lane's entry in each
 * of the columns through which the caller passes values in and out.
 */
export type Space = "table" | "scratch" | "column";

export interface Rows {
  readonly count: number;
  /** The elements from one row to the next. */
  readonly stride: number;
}

export interface Address extends Affine {
  readonly array: number;
  /** If present, the statement's last argument is a word or a row that picks one of these, in each lane. */
  readonly rows?: Rows;
}

export interface Loop {
  readonly kind: "loop";
  readonly counter: Counter;
  /** How many turns, from 0; or the arguments that hold the first value and the end. */
  readonly range: number | readonly [from: Counter, to: Counter];
  readonly args: readonly [];
  readonly body: readonly Statement[];
}

/** The body is needed only where the mask holds. It must be harmless elsewhere, where it may run too. */
export interface When {
  readonly kind: "when";
  readonly args: readonly [mask: Register];
  readonly body: readonly Statement[];
}

/** What a statement that writes a register does. */
export type Source =
  | { readonly kind: "constant"; readonly value: Scalar }
  | { readonly kind: "apply"; readonly operation: Operation }
  | { readonly kind: "assign" }
  /** As a word. */
  | { readonly kind: "count"; readonly counter: Counter }
  | { readonly kind: "load"; readonly address: Address }
  /** As a row: an entry of a table of whole numbers, each of so many `bytes`, plus the word that is the first argument. */
  | { readonly kind: "lookUp"; readonly address: Address; readonly bytes: number };

export type Definition = Source & { readonly to: Register; readonly args: readonly Register[] };

/** Stores its first argument. */
export interface Store {
  readonly kind: "store";
  readonly address: Address;
  readonly args: readonly Register[];
}

export type Statement = Definition | Store | Loop | When;

export interface Program {
  readonly precision: Precision;
  readonly argumentCount: number;
  readonly types: readonly Type[];
  /** Where each array starts. Scratch arrays that are never needed together overlap, and each table is apart. */
  readonly arrays: readonly { readonly space: Space; readonly start: number }[];
  /** In elements. */
  readonly sizes: Readonly<Record<Exclude<Space, "table">, number>>;
  /** The same in every lane, so that it may be run once for all. */
  readonly setup: readonly Statement[];
  readonly body: readonly Statement[];
}

/** Reals, or the whole numbers that `lookUp` reads. */
export type Table = Float64Array | Uint8Array | Uint16Array | Uint32Array;

const narrowTables = new WeakMap<Float64Array, Table>();

/** Whole numbers in the fewest bytes, so that more of them stay in the cache. */
export function narrowed(table: Float64Array): Table {
  if (!narrowTables.has(table)) {
    const most = largestMagnitude(table);
    narrowTables.set(
      table,
      new (most < 2 ** 8 ? Uint8Array : most < 2 ** 16 ? Uint16Array : Uint32Array)(table),
    );
  }
  return narrowTables.get(table)!;
}

/** A program and the contents of its tables, which can be replaced without a new compilation, but never written to. */
export interface Job {
  readonly program: Program;
  readonly tables: readonly { readonly array: number; readonly values: Table }[];
}

/** Reals, or words as their 32-bit parts with the lowest first. */
export type Column = Float64Array | Uint32Array;

/**
 * Runs a job in `count` lanes. Its columns are filled from `inputs`, where a number holds in every lane, and the
 * last of them are copied back to `outputs`. A column may be both.
 */
export interface Kernel {
  (
    inputs: readonly (Column | number)[],
    count: number,
    outputs: readonly Column[],
    args: readonly number[],
  ): void;
  /** If the back end has a faster one of its own. */
  readonly partition?: Partition;
}

/**
 * Moves the lanes whose `key` is not the whole number `staying` behind the others, in all of `columns`, and returns
 * how many stay. From the last to the first, each changes places with the last that is left. The key may be one of
 * the columns, and all have room for as many lanes as it.
 */
export type Partition = (
  key: Float64Array,
  staying: number,
  columns: readonly Column[],
  count: number,
) => number;

export type Backend = (job: Job) => Kernel;

/** Every statement, each before those in its body. */
export function flatten(statements: readonly Statement[], flat: Statement[] = []): Statement[] {
  for (const statement of statements) {
    flat.push(statement);
    if ("body" in statement) flatten(statement.body, flat);
  }
  return flat;
}

export const statementsOf = ({ setup, body }: Pick<Program, "setup" | "body">): Statement[] =>
  flatten(body, flatten(setup));

/**
 * A loop's body, parted from the `when` that ends it, if one does. If the rest is a loop of its own, a compiler keeps its
 * registers for that, and hoists out of it whatever only the `when` changes.
 */
export function withoutLastWhen(body: readonly Statement[]): { usual: readonly Statement[]; seldom?: When } {
  const last = body.at(-1);
  return last?.kind === "when" ? { usual: body.slice(0, -1), seldom: last } : { usual: body };
}

export const fixed = (offset: number): Affine => ({ offset, terms: [] });

export const along = (counter: Counter, stride = 1, offset = 0): Affine => ({
  offset,
  terms: [{ counter, stride }],
});

/** offset + Σ strides[i] · indices[i]. */
export function combine(indices: readonly Affine[], strides: readonly number[], offset = 0): Affine {
  const sums = new Map<Counter, number>();
  indices.forEach((index, i) => {
    offset += index.offset * strides[i];
    for (const { counter, stride } of index.terms)
      sums.set(counter, (sums.get(counter) ?? 0) + stride * strides[i]);
  });
  const terms = [...sums].map(([counter, stride]) => ({ counter, stride }));
  return { offset, terms: terms.filter(({ stride }) => stride !== 0) };
}

/** The index along each axis for a flat index, unless a counter carries from one axis into the next. */
export function unravel(
  flat: Affine,
  shape: readonly number[],
  turns: (counter: Counter) => number,
): Affine[] | undefined {
  const axes = stridesOf(shape).map((unit, axis) => {
    const digit = (value: number) => Math.trunc(value / unit) % (axis === 0 ? Infinity : shape[axis]);
    const terms = flat.terms.map(({ counter, stride }) => ({ counter, stride: digit(stride) }));
    return { offset: digit(flat.offset), terms };
  });
  const fits = ({ offset, terms }: Affine, axis: number) => {
    const reach = (side: typeof Math.min) =>
      terms.reduce((sum, { counter, stride }) => sum + side(0, stride * (turns(counter) - 1)), offset);
    return reach(Math.min) >= 0 && reach(Math.max) < shape[axis];
  };
  return axes.every(fits) ? axes : undefined;
}

/** Throws unless a program has at most `most` of these `things`. */
export function checkSize(count: number, most: number, things: string): void {
  if (count <= most) return;
  throw new ModelError(
    `The formulas compile to more than the limit of ${most} ${things}. Write repeated terms as vectors.`,
  );
}

function keyOf(program: Program): string {
  // JSON has no big integers, infinities, NaN or −0, and constants are all in the setup.
  const setup = program.setup.map((statement) =>
    statement.kind === "constant"
      ? `${statement.to} ${Object.is(statement.value, -0) ? "-0" : statement.value}`
      : statement,
  );
  return JSON.stringify({ ...program, setup });
}

/** `compile`, but only for a program that is not among the most recent. */
export const keepingRecent = <Compiled>(compile: (program: Program) => Compiled) =>
  keepingRecentBy(keyOf, compile);
