/**
 * Writes WebAssembly modules, in the style of the folded text format:
 * `set(sum, op("f64.add", get(sum), memory("f64.load", 8, get(address))))`.
 */
import { checkSize } from "../program/program.ts";
import { LANE, MEMORY, MEMORY_LANE, PLAIN } from "./opcodes.ts";

/** Bytes, nested as they were put together. */
export type Code = number | readonly Code[];

const TYPES = { i32: 0x7f, f64: 0x7c, v128: 0x7b };
type ValueType = keyof typeof TYPES;
/** Declares one more local, which starts at zero. */
export type Local = (type: ValueType) => number;

export const PAGE_BYTES = 65536;
/** Of one function and one memory, in every engine: the limits of the WebAssembly JavaScript Interface. Parameters count as locals. */
const MOST = { locals: 50_000, bytes: 7_654_321, pages: 65_536 };
const NO_RESULT = 0x40;
const END = 0x0b;

/** LEB128. */
function unsigned(value: number): Code {
  return value < 0x80 ? value : [(value & 0x7f) | 0x80, unsigned(value >>> 7)];
}

function signed(value: number): Code {
  return value >= -0x40 && value < 0x40 ? value & 0x7f : [(value & 0x7f) | 0x80, signed(value >> 7)];
}

export const op = (name: keyof typeof PLAIN, ...operands: Code[]): Code => [operands, PLAIN[name]];
export const get = (local: number): Code => [0x20, unsigned(local)];
export const set = (local: number, value: Code): Code => [value, 0x21, unsigned(local)];
export const tee = (local: number, value: Code): Code => [value, 0x22, unsigned(local)];
/** Calls the function in this place of the module. */
export const call = (index: number, ...operands: Code[]): Code => [operands, 0x10, unsigned(index)];
export const i32 = (value: number): Code => [0x41, signed(value | 0)];
export const f64 = (value: number): Code => [0x44, [...new Uint8Array(Float64Array.of(value).buffer)]];

/** A load from, or a store to, `offset` bytes past the first operand. No alignment is promised. */
export function memory(name: keyof typeof MEMORY, offset: number, ...operands: Code[]): Code {
  return [operands, MEMORY[name], 0, unsigned(offset)];
}

export function lane(name: keyof typeof LANE, index: number, ...operands: Code[]): Code {
  return [operands, LANE[name], index];
}

export function memoryLane(
  name: keyof typeof MEMORY_LANE,
  offset: number,
  index: number,
  ...operands: Code[]
): Code {
  return [operands, MEMORY_LANE[name], 0, unsigned(offset), index];
}

export function when(condition: Code, ...body: Code[]): Code {
  return [condition, 0x04, NO_RESULT, body, END];
}

/** `do body while (condition)`. */
export function doWhile(body: Code, condition: Code): Code {
  return [0x03, NO_RESULT, body, condition, 0x0d, 0, END];
}

/** `for (counter = from; counter < to; counter += stride) body`, in signed i32. `to` is evaluated at each turn. */
export function forRange(counter: number, from: Code, to: Code, stride: number, ...body: Code[]): Code {
  const more = op("i32.lt_s", get(counter), to);
  const next = set(counter, op("i32.add", get(counter), i32(stride)));
  return [set(counter, from), when(more, doWhile([body, next], more))];
}

/** `forRange` by ones of `body; if (condition) then`, as an inner loop that is left for `then`. */
export function forRangeUnless(
  counter: number,
  from: Code,
  to: Code,
  body: Code,
  condition: Code,
  then: Code,
): Code {
  const more = op("i32.lt_s", tee(counter, op("i32.add", get(counter), i32(1))), to);
  const [block, leaveIf, leave] = [0x02, 0x0d, 0x0c];
  // A branch names its target by how many blocks lie between: 1 is the block around the inner loop, and 3 the `when`.
  const inner = [0x03, NO_RESULT, body, condition, leaveIf, 1, more, leaveIf, 0, leave, 3, END];
  const outer = doWhile([block, NO_RESULT, inner, END, then], more);
  return [set(counter, from), when(op("i32.lt_s", get(counter), to), outer)];
}

export interface WasmFunction {
  readonly name: string;
  /** They are locals 0, 1, …. */
  readonly parameters: readonly ValueType[];
  /** Called once. */
  body(local: Local): Code;
}

function flatten(code: Code, bytes: number[] = []): number[] {
  if (typeof code === "number") bytes.push(code);
  else for (let i = 0; i < code.length; i++) flatten(code[i], bytes);
  return bytes;
}

const list = (items: readonly Code[]): Code => [unsigned(items.length), items];
const text = (name: string): Code => list([...new TextEncoder().encode(name)]);

function signature({ parameters }: WasmFunction): Code {
  return [0x60, list(parameters.map((type) => TYPES[type])), list([])];
}

function definition(wasmFunction: WasmFunction): Code {
  const locals: Code[] = [];
  const body = wasmFunction.body(
    (type) => wasmFunction.parameters.length + locals.push([1, TYPES[type]]) - 1,
  );
  checkSize(wasmFunction.parameters.length + locals.length, MOST.locals, "numbers held at once");
  const bytes = flatten([list(locals), body, END]);
  checkSize(bytes.length, MOST.bytes, "bytes");
  return list(bytes);
}

/** A module that exports `functions` by name, and imports its memory as `{ env: { memory } }`. */
export function assemble(functions: readonly WasmFunction[], isShared = false): Uint8Array<ArrayBuffer> {
  const header = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const section = (id: number, items: readonly Code[]): Code => [id, list(flatten(list(items)))];
  const types = section(1, functions.map(signature));
  const limits = isShared ? [0x03, 0, unsigned(MOST.pages)] : [0x00, 0];
  const imports = section(2, [[text("env"), text("memory"), 0x02, limits]]);
  const indices = functions.map((_, index) => unsigned(index));
  const exports = functions.map(({ name }, index) => [text(name), 0x00, indices[index]]);
  const code = section(10, functions.map(definition));
  return new Uint8Array(flatten([header, types, imports, section(3, indices), section(7, exports), code]));
}
