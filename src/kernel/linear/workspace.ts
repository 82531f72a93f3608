/** A WebAssembly memory of fixed size, with routines that work in it. */
import { once } from "../../numerics/work.ts";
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
import {
  ALONE,
  ballastFor,
  type Bench,
  Board,
  type NativeTwin,
  newBenchId,
  type Routine,
  routinesOf,
  type Team,
} from "./team.ts";

export type { Routine };

/** In nanoseconds: a call of less work is over before a helper has seen it, and each helper wants this much. */
const WORTH_A_HELPER = 25_000;

/** Modules for a memory of one thread, and for a shared one. V8 keeps the code that it has optimised with them. */
const modules = [false, true].map(() => new WeakMap<readonly WasmFunction[], WebAssembly.Module>());
const board = once(() => new Board());

/** Lays arrays out one after another. Reserve them all, then `open`. */
export class Workspace {
  ballast: ArrayBuffer | undefined;
  readonly #team: Team;
  #bytes = 0;
  #bench: Bench | undefined;
  #names: string[] = [];
  #routines: Routine[] = [];

  constructor(team = ALONE) {
    this.#team = team;
  }

  /** Returns the address. */
  reserve(bytes: number): number {
    const address = this.#bytes;
    this.#bytes += Math.ceil(bytes / 64) * 64;
    return address;
  }

  /** The same list of `functions` is compiled only once. */
  open(functions: readonly WasmFunction[], twin?: NativeTwin): Record<string, Routine> {
    const isShared = this.#team.invite !== undefined;
    const compiled = modules[Number(isShared)];
    const module = compiled.get(functions) ?? new WebAssembly.Module(assemble(functions, isShared));
    compiled.set(functions, module);
    const bytes = this.#bytes + PAGE_BYTES;
    this.#bench = { id: newBenchId(), module, memory: newMemory(bytes, bytes, isShared), twin };
    if (isShared) this.ballast = ballastFor(this.#bench.memory);
    const routines = routinesOf(this.#bench, this.#team.toolchain);
    [this.#names, this.#routines] = [Object.keys(routines), Object.values(routines)];
    return routines;
  }

  /** Calls a routine with each number below `parts` and then the `parameters`, on as many threads as the `work` pays for. */
  share(name: string, parts: number, work: number, parameters: number[]): void {
    const [bench, routine, { invite }] = [this.#bench!, this.#names.indexOf(name), this.#team];
    const helpers = Math.min(parts, Math.floor(work / WORTH_A_HELPER)) - 1;
    if (invite && helpers > 0) {
      invite({ bench, board: board().buffer }, helpers, work);
      board().share(bench.id, this.#routines, routine, parts, parameters);
    } else for (let part = 0; part < parts; part++) this.#routines[routine](part, ...parameters);
  }

  reals(address: number, length: number): Float64Array {
    return new Float64Array(this.#bench!.memory.buffer, address, length);
  }

  narrowReals(address: number, length: number): Float32Array {
    return new Float32Array(this.#bench!.memory.buffer, address, length);
  }

  integers(address: number, length: number): Int32Array {
    return new Int32Array(this.#bench!.memory.buffer, address, length);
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
