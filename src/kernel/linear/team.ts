/**
 * Threads that share the parts of one call of a routine, in one WebAssembly memory. The caller posts the call on a board
 * and takes parts like any helper, so it never waits for one to start. A part writes only what no other touches, and
 * how a call is parted depends on its arguments alone, so the digits do not depend on who does what.
 */
import { ModelError } from "../../model/error.ts";
import { NO_TOOLCHAIN, type Toolchain } from "../native/toolchain.ts";

export type Routine = (...parameters: number[]) => void;

/** C that does what one routine does, to the bit. Its first parameter is the memory. */
export interface NativeTwin {
  readonly name: string;
  readonly prototype: string;
  readonly source: string;
}

/** All that a thread needs to call the routines of one workspace. */
export interface Bench {
  readonly id: number;
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly twin?: NativeTwin;
}

export interface Invitation {
  readonly bench: Bench;
  readonly board: SharedArrayBuffer;
}

/** What a thread has for linear algebra, beside itself. */
export interface Team {
  readonly toolchain: Toolchain;
  /** Sees to it that so many idle threads, if there are such, know of a call of this much work. Absent if there are none. */
  readonly invite?: (invitation: Invitation, helpers: number, work: number) => void;
}

export const ALONE: Team = { toolchain: NO_TOOLCHAIN };

/** The routines in the order of the module's exports, with the twin in the place of its own if it can be built. */
export function routinesOf({ module, memory, twin }: Bench, toolchain: Toolchain): Record<string, Routine> {
  const { exports } = new WebAssembly.Instance(module, { env: { memory } });
  const routines = { ...exports } as Record<string, Routine>;
  if (!twin) return routines;
  try {
    const [[native], bytes] = [toolchain.load(twin.source, [twin.prototype]), new Uint8Array(memory.buffer)];
    routines[twin.name] = (...parameters) => native(bytes, ...parameters);
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
  }
  return routines;
}

/** In bytes: more than V8 lets pile up outside its heap before it collects. */
const MOST_BALLAST = 2 ** 27;

/**
 * V8 does not count a shared memory, and so would be in no hurry to collect a thread's hold on it. Each thread therefore
 * holds a buffer beside it that does count. Its pages are never touched, and take no room.
 */
export function ballastFor({ buffer }: WebAssembly.Memory): ArrayBuffer {
  return new ArrayBuffer(Math.min(buffer.byteLength, MOST_BALLAST));
}

/** The integers of the board. The ticket holds the bench's id above the number of parts that nobody has taken. */
const [TICKET, UNFINISHED, FAILED, ROUTINE, PARAMETERS] = [0, 16, 32, 33, 34];
/** The parameters follow, as reals, from this byte on. */
const [FIRST_PARAMETER, BOARD_BYTES] = [192, 320];
const PART_BITS = 12;
const MOST_PARTS = 2 ** PART_BITS - 1;
const MOST_BENCHES = 2 ** (31 - PART_BITS);
/** How often a thread looks at the board before it sleeps. It takes about as long as to be woken. */
const SPINS = 8000;

let benches = 0;

export const newBenchId = (): number => (benches = (benches + 1) % MOST_BENCHES);

export class Board {
  readonly buffer: SharedArrayBuffer;
  readonly #words: Int32Array;
  readonly #parameters: Float64Array;

  constructor(buffer = new SharedArrayBuffer(BOARD_BYTES)) {
    this.buffer = buffer;
    this.#words = new Int32Array(buffer);
    this.#parameters = new Float64Array(buffer, FIRST_PARAMETER);
  }

  /** Calls `routines[routine]` once for each part, and returns when all are done. */
  share(bench: number, routines: Routine[], routine: number, parts: number, parameters: number[]): void {
    const words = this.#words;
    this.#parameters.set(parameters);
    [words[ROUTINE], words[PARAMETERS], words[UNFINISHED], words[FAILED]] = [
      routine,
      parameters.length,
      parts,
      0,
    ];
    Atomics.store(words, TICKET, (bench << PART_BITS) | parts);
    Atomics.notify(words, TICKET);
    this.work(bench, routines);
    for (let left; (left = Atomics.load(words, UNFINISHED)) > 0;) this.#await(UNFINISHED, left, Infinity);
    if (words[FAILED]) throw new Error("A routine of linear algebra failed.");
  }

  /** Does parts for as long as this bench has any. */
  work(bench: number, routines: readonly Routine[]): void {
    const words = this.#words;
    for (let ticket; (ticket = Atomics.load(words, TICKET)) >> PART_BITS === bench && ticket & MOST_PARTS;) {
      if (Atomics.compareExchange(words, TICKET, ticket, ticket - 1) !== ticket) continue;
      try {
        routines[words[ROUTINE]](
          (ticket & MOST_PARTS) - 1,
          ...this.#parameters.subarray(0, words[PARAMETERS]),
        );
      } catch {
        words[FAILED] = 1;
      }
      if (Atomics.sub(words, UNFINISHED, 1) === 1) Atomics.notify(words, UNFINISHED);
    }
  }

  /** The bench that has parts to take, or undefined if none has within about so many milliseconds. */
  next(patience: number): number | undefined {
    const before = Atomics.load(this.#words, TICKET);
    if (!(before & MOST_PARTS)) this.#await(TICKET, before, patience);
    const ticket = Atomics.load(this.#words, TICKET);
    return ticket & MOST_PARTS ? ticket >> PART_BITS : undefined;
  }

  #await(word: number, value: number, patience: number): void {
    for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(this.#words, word) !== value) return;
    Atomics.wait(this.#words, word, value, patience);
  }
}
