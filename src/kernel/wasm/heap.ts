/**
 * The one memory in which all kernels take turns. Its low end is the work area of whichever ran last. Above that,
 * tables stay where they were put, so that kernels which alternate, or which share a table, do not copy it again.
 */
import { total } from "../../numerics/arrays.ts";
import type { Job, Table } from "../program/program.ts";
import { PAGE_BYTES } from "./assembler.ts";
import { ADDRESS_BYTES, type LanePlan, VECTOR_BYTES } from "./layout.ts";
import { newMemory } from "./memory.ts";

/** Addresses are computed in signed 32-bit integers. */
export const MAX_BYTES = 2 ** 31;
/** There is room for this many times the tables of the largest job. When that is full, all are dropped. */
const ROOM = 4;
/** A memory may grow to twice what was first asked of it, and to this at least. Then a larger one takes its place. */
const LEAST_CAPACITY = 2 ** 24;

const aligned = (bytes: number) => Math.ceil(bytes / VECTOR_BYTES) * VECTOR_BYTES;

const entryBytes = (table: Table, { bytes }: LanePlan) =>
  table instanceof Float64Array ? bytes : table.BYTES_PER_ELEMENT;

export const tableBytes = ({ tables }: Job, layout: LanePlan) =>
  total(tables.map(({ values }) => aligned(values.length * entryBytes(values, layout))));

/** A kernel's function, and the memory that it works in. */
export interface Admission {
  readonly run: (lanes: number, ...args: number[]) => void;
  readonly reals: Float32Array | Float64Array;
  readonly words: Uint32Array;
}

export class Heap {
  #memory: WebAssembly.Memory | undefined;
  #capacity = 0;
  /** Each module's instance in this memory. */
  #instances = new WeakMap<WebAssembly.Module, WebAssembly.Instance>();
  /** The address of each table that is here, by the bytes of its reals. */
  #addresses = new Map<number, WeakMap<Table, number>>();
  /** Of the tables' room: where it starts, how far it is filled, and where it ends. */
  #start = 0;
  #filled = 0;
  #end = 0;

  /** Lays out the work area for `job`, with the address of each of its tables in the directory. */
  admit(job: Job, module: WebAssembly.Module, layout: LanePlan, constants: Uint8Array): Admission {
    this.#makeRoom(job, layout);
    const memory = this.#memoryOf(this.#end);
    const { buffer } = memory;
    const reals = layout.bytes === 4 ? new Float32Array(buffer) : new Float64Array(buffer);
    const words = new Uint32Array(buffer);
    new Uint8Array(buffer).set(constants);
    const addresses = this.#addresses.get(layout.bytes) ?? new WeakMap<Table, number>();
    this.#addresses.set(layout.bytes, addresses);
    for (const { array, values } of job.tables) {
      if (!addresses.has(values)) {
        addresses.set(values, this.#filled);
        if (values instanceof Float64Array) reals.set(values, this.#filled / layout.bytes);
        else new Uint8Array(buffer).set(new Uint8Array(values.buffer), this.#filled);
        this.#filled += aligned(values.length * entryBytes(values, layout));
      }
      words[layout.directory / ADDRESS_BYTES + array] = addresses.get(values)!;
    }
    const instance = this.#instances.get(module) ?? new WebAssembly.Instance(module, { env: { memory } });
    this.#instances.set(module, instance);
    return { reals, words, run: instance.exports.run as Admission["run"] };
  }

  #makeRoom(job: Job, layout: LanePlan): void {
    const here = this.#addresses.get(layout.bytes);
    const absent = { ...job, tables: job.tables.filter(({ values }) => !here?.has(values)) };
    const room = Math.max(this.#end - this.#start, PAGE_BYTES, ROOM * tableBytes(job, layout));
    const endFrom = (start: number) => Math.min(MAX_BYTES, start + room);
    if (layout.end > this.#start || this.#filled + tableBytes(absent, layout) > endFrom(this.#start)) {
      const widest = Math.max(this.#start, aligned(layout.end));
      this.#start = widest + tableBytes(job, layout) > MAX_BYTES ? aligned(layout.end) : widest;
      this.#filled = this.#start;
      this.#addresses.clear();
    }
    this.#end = endFrom(this.#start);
  }

  #memoryOf(bytes: number): WebAssembly.Memory {
    if (!this.#memory || bytes > this.#capacity) {
      const capacity = Math.min(MAX_BYTES, Math.max(LEAST_CAPACITY, 2 * bytes));
      this.#memory = newMemory(bytes, capacity);
      this.#capacity = capacity;
      this.#instances = new WeakMap();
      this.#filled = this.#start;
      this.#addresses.clear();
    }
    const missing = bytes - this.#memory.buffer.byteLength;
    if (missing > 0) this.#memory.grow(Math.ceil(missing / PAGE_BYTES));
    return this.#memory;
  }
}
