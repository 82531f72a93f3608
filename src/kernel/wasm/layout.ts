/** How a program's lanes and spaces are laid out in vectors and in memory. */
import { type Format, FORMATS } from "../program/format.ts";
import { type Program, type Space, statementsOf } from "../program/program.ts";

export const VECTOR_BYTES = 16;
export const ADDRESS_BYTES = 4;
/** Columns and scratch of up to this size stay in the second-level cache. */
const CACHE_BYTES = 2 ** 18;
/** Enough lanes to hide the cost of a call, and few enough that calls are short. */
const MAX_CAPACITY = 512;
/** Past so many instructions, more vectors in flight only slow the compiler. */
const MAX_INSTRUCTIONS = 6000;

export interface LanePlan {
  readonly format: Format;
  /** Of a real or a word. */
  readonly bytes: number;
  /** In flight: each statement is printed once for each, so that their latencies overlap. */
  readonly vectors: number;
  /** In all those vectors. */
  readonly lanes: number;
  /** The lanes that the columns hold. */
  readonly capacity: number;
  /** In bytes: the start of each space (of a table, from its own address), and the distance from one of its elements to the next. */
  readonly spaces: Readonly<Record<Space, { readonly base: number; readonly stride: number }>>;
  /** The start of a list of 32-bit addresses, one for each of the program's arrays, that says where tables are. */
  readonly directory: number;
  /** The end of the work area. The constants, a vector each, are ahead of them from address 0. */
  readonly end: number;
}

export function lanePlanOf(program: Program): LanePlan {
  const { sizes } = program;
  const statements = statementsOf(program);
  const format = FORMATS[program.precision];
  const bytes = format.bits / 8;
  const fits = (vectors: number) =>
    vectors * statements.length <= MAX_INSTRUCTIONS &&
    vectors * VECTOR_BYTES * sizes.scratch <= 4 * CACHE_BYTES;
  const vectors = [4, 2].find(fits) ?? 1;
  const lanes = (vectors * VECTOR_BYTES) / bytes;
  const room = Math.min(MAX_CAPACITY, CACHE_BYTES / (sizes.column * bytes));
  const capacity = lanes * Math.max(1, Math.floor(room / lanes));

  const constants = statements.filter(({ kind }) => kind === "constant").length;
  const scratch = { base: Math.ceil(constants / vectors) * lanes * bytes, stride: lanes * bytes };
  const column = { base: scratch.base + sizes.scratch * scratch.stride, stride: capacity * bytes };
  const directory = column.base + sizes.column * column.stride;
  return {
    format,
    bytes,
    vectors,
    lanes,
    capacity,
    spaces: { scratch, column, table: { base: 0, stride: bytes } },
    directory,
    end: directory + ADDRESS_BYTES * program.arrays.length,
  };
}
