/** How a program's lanes and spaces are laid out in vectors and in memory. */
import { type Format, FORMATS } from "../program/format.ts";
import { allocate } from "../program/passes.ts";
import { type Program, type Space, type Statement, statementsOf } from "../program/program.ts";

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

/**
 * Moves the reals that a program assigns to into scratch memory. V8 orders a loop's instructions backwards from its
 * results. If those are locals, it finishes one vector's chain before it starts the next, and the processor waits on
 * every link; if they are stores, it interleaves the chains, which is up to twice as fast.
 */
export function variablesInMemory(program: Program): Program {
  const variableOf = (statement: Statement): number[] => {
    if (statement.kind === "assign") return [statement.to];
    return statement.kind === "apply" && statement.operation === "copy" ? [...statement.args] : [];
  };
  const mentions = (statement: Statement) =>
    variableOf(statement).filter((id) => program.types[id] === "real");
  const { starts, size } = allocate(program, mentions, () => 1);

  function rewrite(statement: Statement): Statement {
    if ("body" in statement) return { ...statement, body: statement.body.map(rewrite) };
    const [variable] = mentions(statement);
    if (variable === undefined) return statement;
    const address = { array: program.arrays.length, offset: starts.get(variable)!, terms: [] };
    if (statement.kind === "apply") return { kind: "load", address, to: statement.to, args: [] };
    return { kind: "store", address, args: statement.args };
  }

  return {
    ...program,
    arrays: [...program.arrays, { space: "scratch", start: program.sizes.scratch }],
    sizes: { ...program.sizes, scratch: program.sizes.scratch + size },
    setup: program.setup.map(rewrite),
    body: program.body.map(rewrite),
  };
}
