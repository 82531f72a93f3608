/** The reference back end: one lane after another, one statement at a time. */
import { FORMATS } from "../../src/kernel/program/format.ts";
import { operations, perform, type Scalar } from "../../src/kernel/program/operations.ts";
import type {
  Address,
  Column,
  Definition,
  Job,
  Kernel,
  Program,
  Space,
  Statement,
} from "../../src/kernel/program/program.ts";

/** The tables by their arrays' numbers, and the lane's own spaces. */
type Memory = Record<Exclude<Space, "table">, Scalar[]> & { readonly table: ReadonlyMap<number, Scalar[]> };

function runLane(program: Program, memory: Memory, counters: number[]): void {
  const table = operations(FORMATS[program.precision]);
  const registers: Scalar[] = [];

  function locate({ array, offset, terms, rows }: Address, args: readonly Scalar[]) {
    const { space, start } = program.arrays[array];
    if (rows && Number(args.at(-1)) >= rows.count) throw new RangeError(`There is no row ${args.at(-1)}.`);
    const row = rows ? rows.stride * Number(args.at(-1)) : 0;
    const index = terms.reduce(
      (sum, { counter, stride }) => sum + stride * counters[counter],
      start + offset + row,
    );
    return { cells: space === "table" ? memory.table.get(array)! : memory[space], index };
  }

  function compute(definition: Definition, args: readonly Scalar[]): Scalar {
    switch (definition.kind) {
      case "constant":
        return definition.value;
      case "apply":
        return perform(table, definition.operation, args);
      case "assign":
        return args[0];
      case "count":
        return BigInt(counters[definition.counter]);
      case "load": {
        const { cells, index } = locate(definition.address, args);
        return cells[index];
      }
      case "lookUp": {
        const { cells, index } = locate(definition.address, args);
        return BigInt(cells[index]) + BigInt(args[0]);
      }
    }
  }

  function run(statement: Statement): void {
    const args = statement.args.map((register) => registers[register]);
    if (statement.kind === "loop") {
      const { counter, range, body } = statement;
      const [from, to] = typeof range === "number" ? [0, range] : range.map((end) => counters[end]);
      for (counters[counter] = from; counters[counter] < to; counters[counter]++) body.forEach(run);
    } else if (statement.kind === "when") {
      if (args[0]) statement.body.forEach(run);
    } else if (statement.kind === "store") {
      const { cells, index } = locate(statement.address, args);
      cells[index] = args[0];
    } else registers[statement.to] = compute(statement, args);
  }

  program.setup.forEach(run);
  program.body.forEach(run);
}

export function interpret({ program, tables }: Job): Kernel {
  const { bits, round } = FORMATS[program.precision];
  const table = new Map(tables.map(({ array, values }) => [array, Array.from(values, round)]));
  const words = (column: Uint32Array) =>
    bits === 32 ? column : new BigUint64Array(column.buffer, column.byteOffset, column.length / 2);

  function read(column: Column | number, lane: number): Scalar {
    if (column instanceof Uint32Array) return BigInt(words(column)[lane]);
    return round(typeof column === "number" ? column : column[lane]);
  }

  function write(column: Column, lane: number, value: Scalar): void {
    if (column instanceof Uint32Array && bits === 64) words(column)[lane] = BigInt(value);
    else column[lane] = Number(value);
  }

  return (inputs, count, outputs, args) => {
    for (let lane = 0; lane < count; lane++) {
      const column = inputs.map((input) => read(input, lane));
      runLane(program, { table, scratch: [], column }, [...args]);
      outputs.forEach((output, i) => write(output, lane, column[program.sizes.column - outputs.length + i]));
    }
  };
}
