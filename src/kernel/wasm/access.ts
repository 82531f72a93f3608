/** Prints a program's loads and stores. */
import { indices } from "../../numerics/arrays.ts";
import type { Address, Counter, Program, Rows } from "../program/program.ts";
import { type Code, get, i32, lane, type Local, memory, memoryLane, op, set } from "./assembler.ts";
import { ADDRESS_BYTES, type LanePlan, VECTOR_BYTES } from "./layout.ts";

type Location = [offset: number, pointer: Code];

/** What picks a row in each lane of a vector: a word, or for a register of type `row` each lane's own i32. */
export type Picker = { readonly word: Code } | { readonly lanes: readonly Code[] };

export interface Locals {
  readonly declare: Local;
  readonly counter: (counter: Counter) => number;
  /** The byte offset, in each column, of the lanes in flight. */
  readonly cursor: number;
}

export class Access {
  /** To be run once, before all else. */
  readonly prologue: Code[] = [];
  readonly #arrays: Program["arrays"];
  readonly #layout: LanePlan;
  readonly #locals: Locals;
  /** The local that holds each table's address. */
  readonly #tables = new Map<number, number>();
  /** By their first cell, the locals that hold the columns of tiny tables. */
  readonly #packed = new Map<string, number>();

  constructor({ arrays }: Program, layout: LanePlan, locals: Locals) {
    this.#arrays = arrays;
    this.#layout = layout;
    this.#locals = locals;
  }

  load(address: Address, row: Picker, vector: number): Code {
    const { bits } = this.#layout.format;
    const common = this.#arrays[address.array].space === "table";
    const { rows } = address;
    if (!rows)
      return memory(common ? `v128.load${bits}_splat` : "v128.load", ...this.#locate(address, vector));
    if (common && bits === 32 && rows.count <= 4 && address.terms.length === 0 && "word" in row)
      return this.#pick(address, rows, row.word);
    return this.#gather(this.#locateLanes(address, rows, row, vector));
  }

  store(address: Address, value: Code, row: Picker, vector: number): Code {
    if (!address.rows) return memory("v128.store", ...this.#locate(address, vector), value);
    return this.#locateLanes(address, address.rows, row, vector).map(([offset, pointer], i) =>
      memoryLane(`v128.store${this.#layout.format.bits}_lane`, offset, i, pointer, value),
    );
  }

  /** For each lane, as an i32. */
  lookUp({ array }: Address, bytes: number, row: Picker, offset: Picker): Code[] {
    const offsets = this.#lanesOf(offset);
    const load = bytes === 1 ? "i32.load8_u" : bytes === 2 ? "i32.load16_u" : "i32.load";
    const entry = (place: Code) =>
      memory(load, 0, op("i32.add", this.#origin(array), op("i32.mul", place, i32(bytes))));
    return this.#lanesOf(row).map((place, i) => op("i32.add", entry(place), offsets[i]));
  }

  #lanesOf(row: Picker): readonly Code[] {
    if ("lanes" in row) return row.lanes;
    const { bytes } = this.#layout;
    return indices(VECTOR_BYTES / bytes).map((i) => lane("i32x4.extract_lane", (i * bytes) / 4, row.word));
  }

  #gather([first, ...others]: readonly Location[]): Code {
    const { bits } = this.#layout.format;
    return others.reduce(
      (loaded, [offset, pointer], i) => memoryLane(`v128.load${bits}_lane`, offset, i + 1, pointer, loaded),
      memory(`v128.load${bits}_zero`, ...first),
    );
  }

  /** Four rows of f32 fit in a vector, from which one shuffle takes bytes 4·row + (0, 1, 2, 3) for every lane. */
  #pick(address: Address, { count, stride }: Rows, row: Code): Code {
    const key = JSON.stringify(address);
    if (!this.#packed.has(key)) {
      const cell = (i: number) => this.#locate({ ...address, offset: address.offset + i * stride }, 0);
      const local = this.#locals.declare("v128");
      this.#packed.set(key, local);
      this.prologue.push(set(local, this.#gather(Array.from({ length: count }, (_, i) => cell(i)))));
    }
    const [step, start] = [0x04040404, 0x03020100].map((bytes) => op("i32x4.splat", i32(bytes)));
    return op(
      "i8x16.swizzle",
      get(this.#packed.get(key)!),
      op("i32x4.add", op("i32x4.mul", row, step), start),
    );
  }

  /** What is known of an array's address only at run time. */
  #origin(array: number): Code {
    const { space } = this.#arrays[array];
    if (space !== "table") return space === "column" ? get(this.#locals.cursor) : i32(0);
    if (!this.#tables.has(array)) {
      const local = this.#locals.declare("i32");
      this.#tables.set(array, local);
      this.prologue.push(
        set(local, memory("i32.load", this.#layout.directory + ADDRESS_BYTES * array, i32(0))),
      );
    }
    return get(this.#tables.get(array)!);
  }

  #locate({ array, offset, terms }: Address, vector: number): Location {
    const { space, start } = this.#arrays[array];
    const { base, stride } = this.#layout.spaces[space];
    // A pointer is unsigned, so an index that counts down takes its start along.
    const inPointer = terms.some((term) => term.stride < 0) ? offset : 0;
    const pointer = terms.reduce(
      (sum, term) =>
        op("i32.add", sum, op("i32.mul", get(this.#locals.counter(term.counter)), i32(term.stride * stride))),
      op("i32.add", i32(inPointer * stride), this.#origin(array)),
    );
    return [
      base + (start + offset - inPointer) * stride + (space === "table" ? 0 : vector * VECTOR_BYTES),
      pointer,
    ];
  }

  #locateLanes(address: Address, rows: Rows, row: Picker, vector: number): Location[] {
    const { bytes, spaces } = this.#layout;
    const { space } = this.#arrays[address.array];
    const [offset, pointer] = this.#locate(address, vector);
    const rowBytes = i32(rows.stride * spaces[space].stride);
    return this.#lanesOf(row).map((place, i) => [
      offset + (space === "table" ? 0 : i * bytes),
      op("i32.add", pointer, op("i32.mul", place, rowBytes)),
    ]);
  }
}
