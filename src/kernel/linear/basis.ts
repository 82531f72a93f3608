/** An orthonormal basis of long vectors, by classical Gram–Schmidt done twice, which needs only two sums over threads. */
import { indices, lengthOf } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import type { Basis } from "../../numerics/krylov.ts";
import {
  type Code,
  f64,
  forRange,
  get,
  i32,
  type Local,
  memory,
  op,
  set,
  type WasmFunction,
} from "../wasm/assembler.ts";
import { ALONE, type Team } from "./team.ts";
import { addProductTo, advance, multiplyAdd, plus, sumOfLanes, Workspace } from "./workspace.ts";

/** A part has about this many entries of each vector, so that its piece of the newest stays in the first-level cache. */
const CHUNK = 2048;
const MOST_CHUNKS = 256;
/** The pairs that one turn of a loop takes. */
const UNROLLED = 4;
/** Room that is never written to costs nothing. */
const FIRST_CAPACITY = 66;

export class SharedBasis implements Basis {
  readonly #length: number;
  readonly #team: Team;
  readonly #parts: number;
  /** The entries of a part, and of a vector with its padding of zeros. */
  readonly #chunk: number;
  readonly #pitch: number;
  #count = 0;
  #passes = 2;
  #capacity = 0;
  #workspace!: Workspace;
  #vectors: Float64Array = new Float64Array(0);
  /** Each part's overlaps with the vectors. The first row also holds the coefficients of a combination. */
  #sums!: Float64Array;

  constructor(length: number, team = ALONE) {
    [this.#length, this.#team] = [length, team];
    this.#parts = Math.min(Math.ceil(length / CHUNK), MOST_CHUNKS);
    this.#chunk = 2 * UNROLLED * Math.ceil(length / this.#parts / (2 * UNROLLED));
    this.#pitch = this.#parts * this.#chunk;
  }

  /** From then on a new vector takes so many `passes` of Gram–Schmidt. */
  clear(passes = 2): void {
    [this.#count, this.#passes] = [0, passes];
  }

  at(k: number): Float64Array {
    return this.#vectors.subarray(k * this.#pitch, k * this.#pitch + this.#length);
  }

  extend(vector: Float64Array): number[] {
    const [count, rest] = [this.#count, this.#spare()];
    rest.set(vector);
    const overlaps = indices(count).fill(0);
    for (let pass = 0; pass < this.#passes && count > 0; pass++) {
      this.#run("overlap");
      for (let k = 0; k < count; k++) {
        let sum = 0;
        for (let part = 0; part < this.#parts; part++) sum += this.#sums[part * count + k];
        overlaps[k] += sum;
        this.#sums[k] = -sum;
      }
      this.#run("combine");
    }
    const length = lengthOf(rest);
    for (let i = 0; i < rest.length; i++) rest[i] /= length;
    this.#count++;
    return [...overlaps, length];
  }

  combined(coefficients: ArrayLike<number>): Float64Array {
    const sum = this.#spare();
    this.#sums.set(coefficients);
    this.#run("combine", coefficients.length);
    return sum.slice();
  }

  /** The place of the next vector, with zeros in it. */
  #spare(): Float64Array {
    if (this.#count === this.#capacity) {
      const [held, pitch] = [this.#vectors, this.#pitch];
      this.#capacity = Math.max(FIRST_CAPACITY, 2 * this.#capacity);
      this.#workspace = new Workspace(this.#parts > 1 ? this.#team : ALONE);
      const vectors = this.#workspace.reserve(8 * this.#capacity * pitch);
      const sums = this.#workspace.reserve(8 * this.#capacity * this.#parts);
      this.#workspace.open(ROUTINES);
      this.#vectors = this.#workspace.reals(vectors, this.#capacity * pitch);
      this.#sums = this.#workspace.reals(sums, this.#capacity * this.#parts);
      this.#vectors.set(held);
    }
    this.#vectors.fill(0, this.#count * this.#pitch, (this.#count + 1) * this.#pitch);
    return this.at(this.#count);
  }

  #run(routine: string, count = this.#count): void {
    const [chunk, pitch] = [8 * this.#chunk, 8 * this.#pitch];
    const parameters = [chunk, pitch, 8 * count, this.#count * pitch, this.#sums.byteOffset];
    this.#workspace.share(routine, this.#parts, COST.basis * count * this.#pitch, parameters);
  }
}

/** All but the part are in bytes. The vectors start at address 0. */
const [PART, CHUNK_OF, PITCH, COUNT, SPARE, SUMS] = indices(6);

/** For each vector: `before`, then `body` on each pair of the part with the addresses of it and of the spare's, then `after`. */
function overVectors(
  local: Local,
  before: (k: Code) => Code,
  body: (pair: number, own: Code, spare: Code) => Code,
  after: (k: Code) => Code = () => [],
): Code {
  const [k, own, spare, first, end] = indices(5).map(() => local("i32"));
  return [
    set(own, op("i32.mul", get(PART), get(CHUNK_OF))),
    set(first, plus(get(SPARE), get(own))),
    set(end, plus(get(first), get(CHUNK_OF))),
    forRange(
      k,
      i32(0),
      get(COUNT),
      8,
      before(get(k)),
      forRange(
        spare,
        get(first),
        get(end),
        16 * UNROLLED,
        indices(UNROLLED).map((pair) => body(pair, get(own), get(spare))),
        advance(own, i32(16 * UNROLLED)),
      ),
      after(get(k)),
      advance(own, op("i32.sub", get(PITCH), get(CHUNK_OF))),
    ),
  ];
}

const parameters = indices(6).map(() => "i32" as const);
const pairAt = (pair: number, address: Code) => memory("v128.load", 16 * pair, address);

const ROUTINES: readonly WasmFunction[] = [
  {
    name: "overlap",
    parameters,
    body(local) {
      const sums = indices(UNROLLED).map(() => local("v128"));
      const whole = sums.map(get).reduce((a, b) => op("f64x2.add", a, b));
      const row = plus(get(SUMS), op("i32.mul", get(PART), get(COUNT)));
      return overVectors(
        local,
        () => sums.map((sum) => set(sum, op("f64x2.splat", f64(0)))),
        (pair, own, spare) =>
          set(sums[pair], multiplyAdd(get(sums[pair]), pairAt(pair, own), pairAt(pair, spare))),
        (k) => memory("f64.store", 0, plus(row, k), sumOfLanes(whole)),
      );
    },
  },
  {
    name: "combine",
    parameters,
    body(local) {
      const factor = local("v128");
      return overVectors(
        local,
        (k) => set(factor, memory("v128.load64_splat", 0, plus(get(SUMS), k))),
        (pair, own, spare) => addProductTo(16 * pair, spare, get(factor), pairAt(pair, own)),
      );
    },
  },
];
