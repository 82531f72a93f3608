/** A WebAssembly memory of fixed size, with routines that work in it. */
import {
  assemble,
  type Code,
  get,
  i32,
  lane,
  memory,
  op,
  PAGE_BYTES,
  set,
  type WasmFunction,
} from "../wasm/assembler.ts";
import { newMemory } from "../wasm/memory.ts";

export type Routine = (...parameters: number[]) => void;

/** Lays arrays out one after another. Reserve them all, then `open`. */
export class Workspace {
  #bytes = 0;
  #memory: WebAssembly.Memory | undefined;

  /** Returns the address. */
  reserve(bytes: number): number {
    const address = this.#bytes;
    this.#bytes += Math.ceil(bytes / 64) * 64;
    return address;
  }

  open(functions: readonly WasmFunction[]): Record<string, Routine> {
    this.#memory = newMemory(this.#bytes + PAGE_BYTES);
    const module = new WebAssembly.Module(assemble(functions));
    const { exports } = new WebAssembly.Instance(module, { env: { memory: this.#memory } });
    return exports as Record<string, Routine>;
  }

  reals(address: number, length: number): Float64Array {
    return new Float64Array(this.#memory!.buffer, address, length);
  }

  integers(address: number, length: number): Int32Array {
    return new Int32Array(this.#memory!.buffer, address, length);
  }
}

export const plus = (a: Code, b: Code): Code => op("i32.add", a, b);
export const times = (a: Code, factor: number): Code => op("i32.mul", a, i32(factor));
export const advance = (local: number, by: Code): Code => set(local, plus(get(local), by));
/** sum + a · b, in both lanes. */
export const multiplyAdd = (sum: Code, a: Code, b: Code): Code => op("f64x2.add", sum, op("f64x2.mul", a, b));
/** Adds a real to the one at `address + offset`. */
export const addTo = (address: number, offset: Code, amount: Code): Code =>
  memory("f64.store", address, offset, op("f64.add", memory("f64.load", address, offset), amount));
/** Adds a · b to the pair there. */
export const addProductTo = (address: number, offset: Code, a: Code, b: Code): Code =>
  memory("v128.store", address, offset, multiplyAdd(memory("v128.load", address, offset), a, b));
export const sumOfLanes = (pair: Code): Code =>
  op("f64.add", lane("f64x2.extract_lane", 0, pair), lane("f64x2.extract_lane", 1, pair));
