/** Prints a loop program as a module whose function `run(lanes, ...arguments)` works through the columns. */
import { indices } from "../../numerics/arrays.ts";
import { bitsOf, type Format } from "../program/format.ts";
import type { Operation, Scalar } from "../program/operations.ts";
import { allocate, uniformRegisters } from "../program/passes.ts";
import {
  checkSize,
  type Definition,
  type Loop,
  type Program,
  type Register,
  type Statement,
  statementsOf,
  type When,
  withoutLastWhen,
} from "../program/program.ts";
import { Access, type Picker } from "./access.ts";
import {
  assemble,
  type Code,
  doWhile,
  f64,
  forRange,
  forRangeUnless,
  get,
  i32,
  type Local,
  memory,
  op,
  set,
  tee,
  when,
} from "./assembler.ts";
import { type LanePlan, lanePlanOf, VECTOR_BYTES } from "./layout.ts";

export interface Printed {
  readonly binary: Uint8Array<ArrayBuffer>;
  readonly layout: LanePlan;
  /** To be put at address 0. Loading a constant is faster than `v128.const`. */
  readonly constants: Uint8Array;
}

const LANE_COUNT = 0;
/**
 * V8 takes time for each branch times each statement, and memory for each branch times each local, and a program
 * cannot end until V8 has finished. This many of the first take two seconds. A local counts as `local` statements.
 */
const EFFORT = { most: 6e7, local: 5 };

function checkBranches(program: Program, locals: number): void {
  const statements = statementsOf(program);
  const most = Math.floor(EFFORT.most / (statements.length + EFFORT.local * locals));
  const branches = statements.filter((statement) => "body" in statement).length;
  checkSize(branches, most, "loops and branches for their length (a sine has two)");
}

class Printer {
  readonly #program: Program;
  readonly #layout: LanePlan;
  readonly #access: Access;
  readonly #local: Local;
  readonly #constants: ReadonlyMap<Register, { readonly value: Scalar; readonly address: number }>;
  readonly #places: ReadonlyMap<Register, number>;
  /** The locals of each place, one for each vector. */
  readonly #locals: number[][];
  /** Those of each register of type `row`: for each vector, one for each lane. */
  readonly #rows = new Map<Register, number[][]>();
  readonly #uniform: ReadonlySet<Register>;
  /** The local of each argument and of each open loop's counter, and those that closed loops have left. */
  readonly #counters: number[];
  readonly #spareCounters: number[] = [];
  readonly #cursor: number;

  constructor(program: Program, layout: LanePlan, constants: readonly Constant[], local: Local) {
    this.#program = program;
    this.#layout = layout;
    this.#local = local;
    this.#uniform = uniformRegisters(program);
    this.#constants = new Map(
      constants.map(({ to, value }, i) => [to, { value, address: i * VECTOR_BYTES }]),
    );
    const mentions = (statement: Statement) => [
      ...statement.args,
      ...("to" in statement ? [statement.to] : []),
    ];
    const { starts, size } = allocate(program, mentions, () => 1);
    checkBranches(program, size + program.arrays.filter(({ space }) => space === "table").length);
    this.#places = starts;
    this.#locals = indices(size).map(() => indices(layout.vectors).map(() => local("v128")));
    this.#counters = indices(program.argumentCount).map((argument) => LANE_COUNT + 1 + argument);
    this.#cursor = local("i32");
    this.#access = new Access(program, layout, {
      declare: local,
      counter: (counter) => this.#counters[counter],
      cursor: this.#cursor,
    });
  }

  print(): Code {
    const { bytes, lanes } = this.#layout;
    const next = tee(this.#cursor, op("i32.add", get(this.#cursor), i32(lanes * bytes)));
    const more = op("i32.lt_u", next, op("i32.mul", get(LANE_COUNT), i32(bytes)));
    const code = [this.#block(this.#program.setup), doWhile(this.#block(this.#program.body), more)];
    return [this.#access.prologue, code];
  }

  #block(statements: readonly Statement[]): Code {
    return statements.map((statement) => this.#statement(statement));
  }

  #statement(statement: Statement): Code {
    const vectors = indices(this.#layout.vectors);
    switch (statement.kind) {
      case "loop":
        return this.#loop(statement);
      case "when":
        return when(this.#any(statement), this.#block(statement.body));
      case "store":
        return vectors.map((vector) => {
          const [value, row] = statement.args;
          return this.#access.store(
            statement.address,
            this.#read(value, vector),
            this.#picker(row, vector),
            vector,
          );
        });
      case "lookUp": {
        const [offset, row] = statement.args;
        const entries = vectors.map((vector) =>
          this.#access.lookUp(
            statement.address,
            statement.bytes,
            this.#picker(row, vector),
            this.#picker(offset, vector),
          ),
        );
        const locals = entries.map((lanes) => lanes.map(() => this.#local("i32")));
        this.#rows.set(statement.to, locals);
        return entries.map((lanes, vector) => lanes.map((entry, i) => set(locals[vector][i], entry)));
      }
      default: {
        const locals = this.#locals[this.#places.get(statement.to)!];
        return (this.#uniform.has(statement.to) ? [0] : vectors).map((vector) =>
          set(locals[vector], this.#compute(statement, vector)),
        );
      }
    }
  }

  #any({ args: [mask] }: When): Code {
    const masks = indices(this.#layout.vectors).map((vector) => this.#read(mask, vector));
    return op(
      "v128.any_true",
      masks.reduce((a, b) => op("v128.or", a, b)),
    );
  }

  #loop({ counter, range: turns, body }: Loop): Code {
    const local = (this.#counters[counter] = this.#spareCounters.pop() ?? this.#local("i32"));
    const [from, to] =
      typeof turns === "number" ? [i32(0), i32(turns)] : turns.map((end) => get(this.#counters[end]));
    const { usual, seldom } = withoutLastWhen(body);
    const code = seldom
      ? forRangeUnless(local, from, to, this.#block(usual), this.#any(seldom), this.#block(seldom.body))
      : forRange(local, from, to, 1, this.#block(body));
    this.#spareCounters.push(local);
    return code;
  }

  #read(register: Register, vector: number): Code {
    return get(this.#locals[this.#places.get(register)!][this.#uniform.has(register) ? 0 : vector]);
  }

  #picker(register: Register | undefined, vector: number): Picker {
    if (register === undefined) return { lanes: [] };
    const locals = this.#rows.get(register);
    return locals ? { lanes: locals[vector].map(get) } : { word: this.#read(register, vector) };
  }

  #compute(definition: Exclude<Definition, { kind: "lookUp" }>, vector: number): Code {
    const args = definition.args.map((register) => this.#read(register, vector));
    switch (definition.kind) {
      case "constant":
        return memory("v128.load", this.#constants.get(definition.to)!.address, i32(0));
      case "assign":
        return args[0];
      case "count": {
        const count = get(this.#counters[definition.counter]);
        return this.#layout.format.bits === 32
          ? op("i32x4.splat", count)
          : op("i64x2.splat", op("i64.extend_i32_u", count));
      }
      case "load":
        return this.#access.load(definition.address, this.#picker(definition.args[0], vector), vector);
      case "apply":
        if (definition.operation === "shl" || definition.operation === "shr")
          args[1] = i32(Number(this.#constants.get(definition.args[1])!.value));
        if (definition.operation === "select" && Object.is(this.#constants.get(definition.args[1])?.value, 0))
          return op("v128.andnot", args[2], args[0]);
        return instruction(definition.operation, args, this.#layout.format);
    }
  }
}

type Constant = Extract<Definition, { kind: "constant" }>;

function constantPool(constants: readonly Constant[], format: Format): Uint8Array {
  const pool = new BigUint64Array(2 * constants.length);
  constants.forEach(({ value }, i) => {
    const word = typeof value === "number" ? bitsOf(value, format) : value === true ? -1n : BigInt(value);
    pool.fill(format.bits === 32 ? word | (word << 32n) : word, 2 * i, 2 * i + 2);
  });
  return new Uint8Array(pool.buffer);
}

export function print(program: Program): Printed {
  const layout = lanePlanOf(program);
  const constants = program.setup.filter((statement) => statement.kind === "constant");
  const parameters = indices(1 + program.argumentCount).map(() => "i32" as const);
  const binary = assemble([
    { name: "run", parameters, body: (local) => new Printer(program, layout, constants, local).print() },
  ]);
  return { binary, layout, constants: constantPool(constants, layout.format) };
}

/** A mask is a lane of all ones or all zeros. The amount of a shift is an i32, and every other operand a vector. */
function instruction(operation: Operation, [a, b, c]: readonly Code[], format: Format): Code {
  const [real, word] = format.bits === 32 ? (["f32x4", "i32x4"] as const) : (["f64x2", "i64x2"] as const);
  // There is no conversion between i64x2 and f64x2, but the low bits of 2^52 + k are k.
  const shifter = () => op("f64x2.splat", f64(2 ** 52));
  const signs = () => (format.bits === 32 ? op("i32x4.splat", i32(2 ** 31)) : op("f64x2.splat", f64(-0)));
  switch (operation) {
    case "copy":
    case "bits":
    case "fromBits":
      return a;
    case "select":
      return op("v128.bitselect", b, c, a);
    // V8 would make the mask of the sign bit anew for every `neg` and `abs`, but hoists this one.
    case "neg":
      return op("v128.xor", a, signs());
    case "abs":
      return op("v128.and", a, op("v128.not", signs()));
    case "sqrt":
    case "nearest":
      return op(`${real}.${operation}`, a);
    case "add":
    case "sub":
    case "mul":
    case "div":
    case "lt":
    case "le":
    case "eq":
    case "ne":
      return op(`${real}.${operation}`, a, b);
    case "atMost":
      return op(`${real}.pmin`, a, b);
    case "atLeast":
      return op(`${real}.pmax`, a, b);
    case "keep":
    case "both":
    case "and":
      return op("v128.and", a, b);
    case "either":
    case "or":
      return op("v128.or", a, b);
    case "xor":
      return op("v128.xor", a, b);
    case "not":
      return op("v128.not", a);
    case "plus":
      return op(`${word}.add`, a, b);
    case "minus":
      return op(`${word}.sub`, a, b);
    case "times":
      return op(`${word}.mul`, a, b);
    case "shl":
      return op(`${word}.shl`, a, b);
    case "shr":
      return op(`${word}.shr_u`, a, b);
    case "toWord":
      if (format.bits === 32) return op("i32x4.trunc_sat_f32x4_s", a);
      return op("v128.xor", op("f64x2.add", a, shifter()), shifter());
    case "toReal":
      if (format.bits === 32) return op("f32x4.convert_i32x4_s", a);
      return op("f64x2.sub", op("v128.or", a, shifter()), shifter());
  }
}
