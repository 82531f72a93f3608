/** How a program's lanes are laid out in the processor's vectors. */
import { ModelError } from "../../model/error.ts";
import { type Format, FORMATS } from "../program/format.ts";
import { type Program, statementsOf } from "../program/program.ts";

export type InstructionSet = "avx512" | "avx2" | "sse2" | "neon";

/** From the best, each with the macro that shows it and the bytes of its vectors. */
const INSTRUCTION_SETS = [
  { set: "avx512", macro: "__AVX512DQ__", vectorBytes: 64 },
  { set: "avx2", macro: "__AVX2__", vectorBytes: 32 },
  { set: "sse2", macro: "__x86_64__", vectorBytes: 16 },
  { set: "neon", macro: "__aarch64__", vectorBytes: 16 },
] as const;

/** Scratch of up to this size stays in the second-level cache. */
const CACHE_BYTES = 2 ** 18;
/** Past so many statements of C, more vectors in flight only slow the compiler. */
const MOST_INTERLEAVED = 2000;

export interface VectorPlan {
  readonly set: InstructionSet;
  readonly format: Format;
  readonly vectorBytes: number;
  /** Of one vector. */
  readonly lanes: number;
  /** In flight: each statement is printed once for each, so that their latencies overlap. */
  readonly vectors: number;
  /** The statements that are printed. */
  readonly length: number;
  /** Of the work area: scratch and columns for the vectors in flight, and room to align them. */
  readonly workBytes: number;
}

export function vectorPlanOf(program: Program, macros: ReadonlySet<string>): VectorPlan {
  const found = INSTRUCTION_SETS.find(({ macro }) => macros.has(macro));
  if (!found) throw new ModelError("The back end native runs on x86-64 and 64-bit Arm alone. Use wasm.");
  const { set, vectorBytes } = found;
  const { scratch, column } = program.sizes;
  const format = FORMATS[program.precision];
  const statements = statementsOf(program).length;
  const fits = (vectors: number) =>
    vectors * statements <= MOST_INTERLEAVED && vectors * vectorBytes * scratch <= CACHE_BYTES;
  const vectors = [4, 2].find(fits) ?? 1;
  return {
    set,
    format,
    vectorBytes,
    lanes: (8 * vectorBytes) / format.bits,
    vectors,
    length: vectors * statements,
    workBytes: (vectors * (scratch + column) + 1) * vectorBytes,
  };
}
