/**
 * Builds a loop program. A pure statement is folded if its arguments are constants, merged with an equal one, and
 * placed in the outermost scope that has its arguments, which hoists it out of the loops in which it cannot change.
 */
import type { Precision } from "../backend.ts";
import { type Format, FORMATS } from "./format.ts";
import { type Operation, operations, perform, type Scalar, type Type, typeOf } from "./operations.ts";
import { type Declaration, finish } from "./passes.ts";
import {
  type Address,
  type Affine,
  checkSize,
  type Counter,
  type Job,
  type Loop,
  narrowed,
  type Register,
  type Rows,
  type Source,
  type Statement,
  type Table,
  fixed,
} from "./program.ts";

/** So many take about a second to build and print, and some 300 MB. */
const MAX_REGISTERS = 200_000;

interface Scope {
  readonly statements: Statement[];
  readonly known: Map<string, Value>;
  readonly counter?: Counter;
}

/** One of several rows, which may differ from lane to lane. */
export interface Row extends Rows {
  /** A word, or for a table a row. */
  readonly number: Value;
}

export interface Mutable {
  get(): Value;
  set(value: Operand): void;
}

const newScope = (counter?: Counter): Scope => ({ statements: [], known: new Map(), counter });

export class Builder {
  readonly format: Format;
  readonly #precision: Precision;
  readonly #argumentCount: number;
  readonly #operations: ReturnType<typeof operations>;
  readonly #types: Type[] = [];
  readonly #arrays: Declaration[] = [];
  readonly #tables = new Map<unknown, number>();
  /** The number of turns of each counter's loop; Infinity where arguments decide. */
  readonly #turns: number[];
  /** The setup, the body, and then the open loops. */
  #scopes = [newScope(), newScope()];

  constructor(precision: Precision, argumentCount = 0) {
    this.format = FORMATS[precision];
    this.#precision = precision;
    this.#argumentCount = argumentCount;
    this.#operations = operations(this.format);
    this.#turns = Array.from({ length: argumentCount }, () => Infinity);
  }

  get depth(): number {
    return this.#scopes.length - 1;
  }

  turns(counter: Counter): number {
    return this.#turns[counter];
  }

  value(operand: Operand): Value {
    if (operand instanceof Value) return operand;
    const value = typeof operand === "number" ? this.format.round(operand) : operand;
    const key = `${typeof value} ${Object.is(value, -0) ? "-0" : value}`;
    return this.#pure(key, 0, typeOf(value), { kind: "constant", value }, { constant: value });
  }

  apply(operation: Operation, ...operands: Operand[]): Value {
    const args = operands.map((operand) => this.value(operand));
    const constants = args.map(({ origin }) => origin.constant);
    if (constants.every((constant) => constant !== undefined))
      return this.value(perform(this.#operations, operation, constants));
    const simpler = simplify(operation, args);
    if (simpler) return simpler;
    const [result] = this.#operations[operation];
    const type = result === "same" ? args[args.length - 1].type : result;
    const key = `${operation} ${args.map(({ register }) => register).join()}`;
    const depth = Math.max(...args.map((arg) => arg.depth));
    return this.#pure(key, depth, type, { kind: "apply", operation }, { operation, args });
  }

  /** A counter or an argument, as a word. */
  count(counter: Counter): Value {
    return this.#pure(`count ${counter}`, this.#depthOf(counter), "word", { kind: "count", counter }, {});
  }

  mutable(initial: Operand): Mutable {
    const cell = this.#register(this.value(initial).type, this.depth, {});
    const set = (value: Operand) =>
      this.#emit({ kind: "assign", to: cell.register, args: [this.value(value).register] });
    set(initial);
    const copy = { kind: "apply", operation: "copy" } as const;
    return { set, get: () => this.#define(this.depth, cell.type, copy, { args: [cell] }) };
  }

  /** The same value, read back in this scope, so that what depends on it is not hoisted out. */
  pinned(value: Value): Value {
    return this.mutable(value).get();
  }

  /** A new array. Columns are laid out in the order in which they are asked for. */
  array(space: "scratch" | "column", size: number): number {
    return this.#arrays.push({ space, size }) - 1;
  }

  /** A read-only array, made once for each `key`. */
  table(key: unknown, make: () => Table): number {
    let array = this.#tables.get(key);
    if (array === undefined) {
      const values = make();
      array = this.#arrays.push({ space: "table", size: values.length, values }) - 1;
      this.#tables.set(key, array);
    }
    return array;
  }

  isTable(array: number): boolean {
    return this.#arrays[array].space === "table";
  }

  load(array: number, index: Affine, row?: Row, type: Type = "real"): Value {
    const source = { kind: "load", address: address(array, index, row) } as const;
    const args = row ? [row.number] : [];
    if (!this.isTable(array)) return this.#define(this.depth, type, source, { args });
    const depth = Math.max(
      row?.number.depth ?? 0,
      ...index.terms.map(({ counter }) => this.#depthOf(counter)),
    );
    return this.#pure(JSON.stringify([source.address, row?.number.register]), depth, type, source, { args });
  }

  /** The entry at `row` of a table of whole numbers, plus the word `offset`. */
  lookUp(table: number, row: Row, offset: Value): Value {
    const values = narrowed(this.#arrays[table].values as Float64Array);
    const place = address(
      this.table(values, () => values),
      fixed(0),
      row,
    );
    const source = { kind: "lookUp", address: place, bytes: values.BYTES_PER_ELEMENT } as const;
    return this.#define(this.depth, "row", source, { args: [offset, row.number] });
  }

  store(array: number, index: Affine, value: Operand, row?: Row): void {
    const args = [this.value(value), ...(row ? [row.number] : [])].map(({ register }) => register);
    this.#emit({ kind: "store", address: address(array, index, row), args });
  }

  loop(range: Loop["range"], build: (counter: Counter) => void): void {
    const counter = this.#turns.push(typeof range === "number" ? range : Infinity) - 1;
    const body = this.#nested(newScope(counter), () => build(counter));
    this.#emit({ kind: "loop", counter, range, args: [], body });
  }

  /** Code that is needed only where `mask` holds, and is harmless elsewhere. */
  when(mask: Value, build: () => void): void {
    this.#emit({ kind: "when", args: [mask.register], body: this.#nested(newScope(), build) });
  }

  /** `then(x)` where `mask` holds and `otherwise` elsewhere, for a `then` that is costly and seldom needed. */
  seldom(mask: Value, x: Value, then: (x: Value) => Value[], otherwise: Value[]): Value[] {
    const results = otherwise.map((value) => this.mutable(value));
    this.when(mask, () =>
      then(this.pinned(x)).forEach((value, i) => results[i].set(mask.select(value, otherwise[i]))),
    );
    return results.map((result) => result.get());
  }

  /** Builds in an enclosing scope, ahead of the loops that are open inside it. */
  hoisted<T>(depth: number, build: () => T): T {
    const scopes = this.#scopes;
    this.#scopes = scopes.slice(0, depth + 1);
    const result = build();
    this.#scopes = scopes;
    return result;
  }

  finish(): Job {
    const [setup, body] = this.#scopes.map(({ statements }) => statements);
    const draft = { precision: this.#precision, argumentCount: this.#argumentCount, types: this.#types };
    return finish({ ...draft, setup, body }, this.#arrays);
  }

  #depthOf(counter: Counter): number {
    return counter < this.#argumentCount ? 0 : this.#scopes.findIndex((scope) => scope.counter === counter);
  }

  #nested(scope: Scope, build: () => void): Statement[] {
    this.#scopes.push(scope);
    build();
    this.#scopes.pop();
    return scope.statements;
  }

  #emit(statement: Statement, depth = this.depth): void {
    this.#scopes[depth].statements.push(statement);
  }

  #register(type: Type, depth: number, origin: Origin): Value {
    checkSize(this.#types.length + 1, MAX_REGISTERS, "instructions");
    return new Value(this, this.#types.push(type) - 1, type, depth, origin);
  }

  #define(depth: number, type: Type, source: Source, origin: Origin): Value {
    const value = this.#register(type, depth, origin);
    const args = origin.args?.map(({ register }) => register) ?? [];
    this.#emit({ to: value.register, args, ...source }, depth);
    return value;
  }

  #pure(key: string, depth: number, type: Type, source: Source, origin: Origin): Value {
    const { known } = this.#scopes[depth];
    const value = known.get(key) ?? this.#define(depth, type, source, origin);
    known.set(key, value);
    return value;
  }
}

function address(array: number, { offset, terms }: Affine, row: Row | undefined): Address {
  return { array, offset, terms, rows: row && { count: row.count, stride: row.stride } };
}

export type Operand = Value | Scalar;

export interface Origin {
  readonly constant?: Scalar;
  readonly operation?: Operation;
  readonly args?: readonly Value[];
}

/** A register while a program is being built, with the operations as methods: `x.mul(x).add(1)`. */
export class Value {
  readonly builder: Builder;
  readonly register: Register;
  readonly type: Type;
  /** Of the scope in which it is computed. */
  readonly depth: number;
  readonly origin: Origin;

  constructor(builder: Builder, register: Register, type: Type, depth: number, origin: Origin) {
    this.builder = builder;
    this.register = register;
    this.type = type;
    this.depth = depth;
    this.origin = origin;
  }

  /** Any operation, with this as its first argument. */
  apply(operation: Operation, ...others: Operand[]): Value {
    return this.builder.apply(operation, this, ...others);
  }

  add(other: Operand): Value {
    return this.apply(this.type === "word" ? "plus" : "add", other);
  }
  sub(other: Operand): Value {
    return this.apply(this.type === "word" ? "minus" : "sub", other);
  }
  mul(other: Operand): Value {
    return this.apply(this.type === "word" ? "times" : "mul", other);
  }
  div(other: Operand): Value {
    return this.apply("div", other);
  }
  /** `other − this`. */
  subFrom(other: number): Value {
    return this.builder.apply("sub", other, this);
  }
  neg(): Value {
    return this.apply("neg");
  }
  abs(): Value {
    return this.apply("abs");
  }
  sqrt(): Value {
    return this.apply("sqrt");
  }
  nearest(): Value {
    return this.apply("nearest");
  }
  /** NaN stays NaN. */
  clamp(low: number, high: number): Value {
    return this.apply("atLeast", low).apply("atMost", high);
  }

  lt(other: Operand): Value {
    return this.apply("lt", other);
  }
  gt(other: Operand): Value {
    return this.builder.apply("lt", other, this);
  }
  eq(other: Operand): Value {
    return this.apply("eq", other);
  }
  ne(other: Operand): Value {
    return this.apply("ne", other);
  }
  not(): Value {
    return this.apply("not");
  }
  select(then: Operand, otherwise: Operand): Value {
    return this.apply("select", then, otherwise);
  }

  and(other: Operand): Value {
    return this.apply(this.type === "mask" ? "both" : "and", other);
  }
  or(other: Operand): Value {
    return this.apply(this.type === "mask" ? "either" : "or", other);
  }
  xor(other: Operand): Value {
    return this.apply("xor", other);
  }
  shl(by: number): Value {
    return this.apply("shl", BigInt(by));
  }
  shr(by: number): Value {
    return this.apply("shr", BigInt(by));
  }

  bits(): Value {
    return this.apply("bits");
  }
  fromBits(): Value {
    return this.apply("fromBits");
  }
  toWord(): Value {
    return this.apply("toWord");
  }
  toReal(): Value {
    return this.apply("toReal");
  }
}

const is = (value: Value, constant: Scalar) => value.origin.constant === constant;

/** The arguments of `value`, if `operation` made it. */
const madeBy = (value: Value, operation: Operation) =>
  value.origin.operation === operation ? value.origin.args : undefined;

/** x, or −x where `zero` is −0. */
const withSignBit = (x: Value, zero: Value) => x.bits().xor(zero.bits()).fromBits();

/**
 * An equal value that is simpler, if there is one. Only the sign of a zero can differ. These identities undo what
 * lowering adds: zeros from padding, and conversions there and back.
 */
function simplify(operation: Operation, [a, b, c]: readonly Value[]): Value | undefined {
  switch (operation) {
    case "add":
      if (is(a, 0)) return b;
      if (is(b, 0)) return a;
      return madeBy(b, "neg") ? a.sub(b.neg()) : madeBy(a, "neg") && b.sub(a.neg());
    case "sub":
      return is(b, 0) ? a : madeBy(b, "neg") && a.add(b.neg());
    case "mul":
      return is(a, 1) ? b : is(b, 1) ? a : undefined;
    case "plus":
    case "shl":
    case "shr":
      return is(b, 0n) ? a : undefined;
    case "either":
      return is(a, false) ? b : undefined;
    case "neg":
    case "not":
      return madeBy(a, operation)?.[0];
    case "bits":
      return madeBy(a, "fromBits")?.[0];
    case "toWord":
      return madeBy(a, "toReal")?.[0];
    case "ne": {
      const kept = madeBy(a, "keep");
      return kept && is(kept[1], 1) && is(b, 0) ? kept[0] : undefined;
    }
    case "select":
      if (is(a, true) || b === c) return b;
      if (is(a, false)) return c;
      if (madeBy(b, "neg")?.[0] === c) return withSignBit(c, a.apply("keep", -0));
      if (madeBy(c, "neg")?.[0] === b) return withSignBit(b, a.select(0, -0));
      return Object.is(c.origin.constant, 0) ? a.apply("keep", b) : undefined;
    default:
      return undefined;
  }
}
