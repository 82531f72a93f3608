/** Prints a loop program as a C function that works through the columns. Only numbers of the model reach the text. */
import { indices } from "../../numerics/arrays.ts";
import type { Scalar } from "../program/operations.ts";
import { uniformRegisters } from "../program/passes.ts";
import {
  type Address,
  type Definition,
  type Loop,
  type Program,
  type Register,
  type Statement,
  statementsOf,
} from "../program/program.ts";
import { constant, expression } from "./expressions.ts";
import type { VectorPlan } from "./layout.ts";
import { prelude } from "./prelude.ts";

/**
 * `arrays` holds the inputs, the outputs and then the tables. `is_wide` says of each input and output whether it holds
 * doubles, and not words.
 */
export const PROTOTYPE =
  "void run(void **arrays, const char *is_wide, int inputs, int outputs, int count, const int *arguments, void *work)";

class Printer {
  readonly #program: Program;
  readonly #layout: VectorPlan;
  readonly #uniform: ReadonlySet<Register>;
  readonly #constants = new Map<Register, Scalar>();
  /** The columns of tiny tables, each of which is kept in a vector. */
  readonly #packed: string[] = [];

  constructor(program: Program, layout: VectorPlan) {
    this.#program = program;
    this.#layout = layout;
    this.#uniform = uniformRegisters(program);
  }

  print(): string {
    const { setup, body, sizes, argumentCount, types } = this.#program;
    const [first, each] = [this.#block(setup), this.#block(body)];
    const registers = new Set(statementsOf(this.#program).flatMap((line) => ("to" in line ? [line.to] : [])));
    return `${prelude(this.#layout)}
${PROTOTYPE} {
reals *restrict scratch = (reals *)(((unsigned long)work + sizeof(reals) - 1) & -sizeof(reals));
reals *restrict column = scratch + ${sizes.scratch}l * VECTORS;
${tablesOf(this.#program)
  .map((array, i) => `const real *restrict table${array} = arrays[inputs + outputs + ${i}];`)
  .join("\n")}
${indices(argumentCount)
  .map((i) => `const long i${i} = arguments[${i}];`)
  .join("\n")}
${this.#packed.map((cells, i) => `const reals packed${i} = {${cells}};`).join("\n")}
${[...registers]
  .map(
    (register) =>
      `${types[register]}s ${this.#vectorsOf(register)
        .map((k) => this.#name(register, k))
        .join(", ")};`,
  )
  .join("\n")}
${first}
for (long first = 0; first < count; first += GROUP) {
for (long i = 0; i < inputs; i++) fetch(column + i * VECTORS, LANES_OF(i));
${each}
for (long i = 0; i < outputs; i++)
deliver(column + (${sizes.column} - outputs + i) * VECTORS, LANES_OF(inputs + i));
}
}
`;
  }

  #vectorsOf(register: Register): number[] {
    return indices(this.#uniform.has(register) ? 1 : this.#layout.vectors);
  }

  #name(register: Register, vector: number): string {
    return `r${register}_${this.#uniform.has(register) ? 0 : vector}`;
  }

  #block(statements: readonly Statement[]): string {
    return statements.map((statement) => this.#statement(statement)).join("\n");
  }

  #statement(statement: Statement): string {
    const vectors = indices(this.#layout.vectors);
    switch (statement.kind) {
      case "loop":
        return this.#loop(statement);
      case "when": {
        const mask = vectors
          .map((vector) => this.#name(statement.args[0], vector))
          .reduce((a, b) => `either(${a}, ${b})`);
        return `if (__builtin_expect(any(${mask}), 0)) {\n${this.#block(statement.body)}\n}`;
      }
      case "store":
        return vectors
          .map((vector) => {
            const [value, row] = statement.args.map((register) => this.#name(register, vector));
            return this.#store(statement.address, value, row, vector);
          })
          .join(" ");
      default:
        return this.#vectorsOf(statement.to)
          .map((vector) => `${this.#name(statement.to, vector)} = ${this.#compute(statement, vector)};`)
          .join(" ");
    }
  }

  #loop({ counter, range: turns, body }: Loop): string {
    const [from, to] = typeof turns === "number" ? [0, turns] : turns.map((end) => `i${end}`);
    return `for (long i${counter} = ${from}; i${counter} < ${to}; i${counter}++) {\n${this.#block(body)}\n}`;
  }

  #compute(definition: Definition, vector: number): string {
    const args = definition.args.map((register) => this.#name(register, vector));
    const type = this.#program.types[definition.to];
    switch (definition.kind) {
      case "constant":
        this.#constants.set(definition.to, definition.value);
        return constant(definition.value, this.#layout.format);
      case "assign":
        return args[0];
      case "count":
        return `WORDS(i${definition.counter})`;
      case "load":
        return `(${type}s)${this.#load(definition.address, args[0], vector)}`;
      case "apply":
        if (definition.operation === "shl" || definition.operation === "shr")
          args[1] = String(this.#constants.get(definition.args[1]));
        return expression(definition.operation, args, type, this.#layout.format);
    }
  }

  #isCommon({ array }: Address): boolean {
    return this.#program.arrays[array].space === "table";
  }

  /** A real of a table, or else a vector. */
  #cell(address: Address, vector: number): string {
    const { array, offset, terms } = address;
    const { space, start } = this.#program.arrays[array];
    const index = [start + offset, ...terms.map(({ counter, stride }) => `${stride} * i${counter}`)].join(
      " + ",
    );
    return space === "table" ? `table${array}[${index}]` : `${space}[(${index}) * VECTORS + ${vector}]`;
  }

  #load(address: Address, row: string, vector: number): string {
    const { rows, offset, terms } = address;
    const cell = this.#cell(address, vector);
    if (!this.#isCommon(address))
      return rows ? `gather((real *)&${cell}, ${row} * (${rows.stride} * GROUP), 1)` : cell;
    if (!rows) return `spread(${cell})`;
    if (rows.count > this.#layout.lanes || terms.length > 0)
      return `gather(&${cell}, ${row} * ${rows.stride}, 0)`;
    const cells = indices(rows.count)
      .map((i) => this.#cell({ ...address, offset: offset + i * rows.stride }, 0))
      .join(", ");
    if (!this.#packed.includes(cells)) this.#packed.push(cells);
    return `SHUFFLE(packed${this.#packed.indexOf(cells)}, (integers)${row})`;
  }

  #store(address: Address, value: string, row: string, vector: number): string {
    const cell = this.#cell(address, vector);
    if (!address.rows) return `${cell} = (reals)${value};`;
    return `scatter((real *)&${cell}, ${row} * (${address.rows.stride} * GROUP), ${value});`;
  }
}

/** The numbers of the tables that a program reads, in the order of a job's. */
function tablesOf(program: Program): number[] {
  const { arrays } = program;
  const read = new Set(
    statementsOf(program).flatMap((line) => ("address" in line ? [line.address.array] : [])),
  );
  return indices(arrays.length).filter((array) => read.has(array) && arrays[array].space === "table");
}

export const print = (program: Program, layout: VectorPlan): string => new Printer(program, layout).print();
