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
  type When,
  withoutLastWhen,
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
  .map(([array, type], i) => `const ${type} *restrict table${array} = arrays[inputs + outputs + ${i}];`)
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
    const vectors = indices(this.#layout.vectors);
    const hasRow = (statement: Statement) =>
      statement.kind === "lookUp" ||
      statement.args.some((register) => this.#program.types[register] === "row");
    const runs: Statement[][] = [];
    statements.forEach((statement, i) =>
      i > 0 && hasRow(statement) && hasRow(statements[i - 1])
        ? runs.at(-1)!.push(statement)
        : runs.push([statement]),
    );
    // The rows of one vector fit in the general registers, so they are used up before the next vector's are found.
    const print = (run: Statement[]) =>
      run.length === 1
        ? [this.#statement(run[0], vectors)]
        : vectors.flatMap((vector) => run.map((statement) => this.#statement(statement, [vector])));
    return runs.flatMap(print).join("\n");
  }

  #statement(statement: Statement, vectors: readonly number[]): string {
    switch (statement.kind) {
      case "loop":
        return this.#loop(statement);
      case "when":
        return `if (${this.#any(statement)}) {\n${this.#block(statement.body)}\n}`;
      case "store":
        return vectors
          .map((vector) => {
            const [value, row] = statement.args.map((register) => this.#name(register, vector));
            return this.#store(statement.address, value, row, vector);
          })
          .join(" ");
      default:
        return (this.#uniform.has(statement.to) ? [0] : vectors)
          .map((vector) => `${this.#name(statement.to, vector)} = ${this.#compute(statement, vector)};`)
          .join(" ");
    }
  }

  #any({ args: [mask] }: When): string {
    const masks = indices(this.#layout.vectors).map((vector) => this.#name(mask, vector));
    return `__builtin_expect(any(${masks.reduce((a, b) => `either(${a}, ${b})`)}), 0)`;
  }

  #loop({ counter, range: turns, body }: Loop): string {
    const [from, to] = typeof turns === "number" ? [0, turns] : turns.map((end) => `i${end}`);
    const { usual, seldom } = withoutLastWhen(body);
    const [i, head] = [`i${counter}`, `for (long i${counter} = ${from}; i${counter} < ${to}; i${counter}++)`];
    if (!seldom) return `${head} {\n${this.#block(body)}\n}`;
    const any = this.#any(seldom);
    return `${head} {\ndo {\n${this.#block(usual)}\n} while (!${any} && ++${i} < ${to});\nif (${i} == ${to}) break;\n${this.#block(seldom.body)}\n}`;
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
        return `(${type}s)${this.#load(definition.address, definition.args[0], vector)}`;
      case "lookUp": {
        const isRow = this.#program.types[definition.args[1]] === "row";
        return `LOOK_UP(table${definition.address.array}, ${isRow ? args[1] : `rows_of(${args[1]})`}, ${args[0]})`;
      }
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

  #load(address: Address, picker: Register, vector: number): string {
    const row = this.#name(picker, vector);
    const { rows, offset, terms } = address;
    const cell = this.#cell(address, vector);
    if (!this.#isCommon(address))
      return rows ? `gather((real *)&${cell}, ${row} * (${rows.stride} * GROUP), 1)` : cell;
    if (!rows) return `spread(${cell})`;
    if (this.#program.types[picker] === "row") return `gather_rows(&${cell}, ${row}, ${rows.stride})`;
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

/** The numbers of the tables that a program reads, in the order of a job's, each with the type of its entries. */
function tablesOf(program: Program): [array: number, type: string][] {
  const read = statementsOf(program).flatMap((line): [number, string][] =>
    "address" in line
      ? [[line.address.array, line.kind === "lookUp" ? `__UINT${8 * line.bytes}_TYPE__` : "real"]]
      : [],
  );
  return [...new Map(read)]
    .filter(([array]) => program.arrays[array].space === "table")
    .sort(([a], [b]) => a - b);
}

export const print = (program: Program, layout: VectorPlan): string => new Printer(program, layout).print();
