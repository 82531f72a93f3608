/**
 * A loop program in f32 as a compute shader, with one lane to an invocation. Scratch arrays lie in a buffer, since
 * WGSL promises a function only 8 KB. Element e of a lane is at e · stride + lane, so that neighbours read neighbours.
 */
import { type Address, type Definition, flatten, type Program, type Statement } from "../program/program.ts";
import { EXPRESSIONS, literal, word } from "./expressions.ts";
import { type Shader, shader } from "./shader.ts";

export type ProgramShader = Shader<"column" | "scratch" | "tables", string>;

/**
 * `tableStarts` says where each table lies in the one buffer that holds them all. The shader's arguments are
 * `firstColumn`, the strides `columnStride` and `scratchStride`, and then the program's own: `c0`, `c1`, …
 */
export function print(program: Program, tableStarts: ReadonlyMap<number, number>): ProgramShader {
  function place({ array, offset, terms, rows }: Address, args: readonly string[]): string {
    const { space, start } = program.arrays[array];
    const index = [
      word((tableStarts.get(array) ?? start) + offset),
      ...terms.map(({ counter, stride }) => `${word(stride)} * c${counter}`),
      ...(rows ? [`${word(rows.stride)} * ${args.at(-1)}`] : []),
    ].join(" + ");
    return {
      table: `tables[${index}]`,
      scratch: `scratch[(${index}) * scratchStride + slot]`,
      column: `column[(firstColumn + ${index}) * columnStride + item]`,
    }[space];
  }

  function value(definition: Definition, args: readonly string[]): string {
    switch (definition.kind) {
      case "constant":
        return literal(definition.value);
      case "apply":
        return EXPRESSIONS[definition.operation](args[0], args[1], args[2]);
      case "assign":
        return args[0];
      case "count":
        return `c${definition.counter}`;
      case "load":
        return place(definition.address, args);
      case "lookUp":
        return `${place(definition.address, args)} + ${args[0]}`;
    }
  }

  function line(statement: Statement): string {
    const args = statement.args.map((register) => `r${register}`);
    if (statement.kind === "loop") {
      const { range, body } = statement;
      const counter = `c${statement.counter}`;
      const [from, to] = typeof range === "number" ? [0, range].map(word) : range.map((end) => `c${end}`);
      return `for (var ${counter} = ${from}; ${counter} < ${to}; ${counter}++) {\n${lines(body)}\n}`;
    }
    if (statement.kind === "when") return `if (${args[0]}) {\n${lines(statement.body)}\n}`;
    if (statement.kind === "store") return `${place(statement.address, args)} = ${args[0]};`;
    return `${statement.kind === "assign" ? "" : "let "}r${statement.to} = ${value(statement, args)};`;
  }

  const lines = (block: readonly Statement[]): string => block.map(line).join("\n");
  const statements = [...program.setup, ...program.body];
  const assigned = new Set(flatten(statements).flatMap((each) => (each.kind === "assign" ? each.to : [])));
  const variables = [...assigned].map(
    (to) => `var r${to}: ${program.types[to] === "mask" ? "bool" : "u32"};`,
  );
  const own = Array.from({ length: program.argumentCount }, (_, counter) => `c${counter}`);
  return shader({
    buffers: { column: "write", scratch: "write", tables: "read" },
    args: ["firstColumn", "columnStride", "scratchStride", ...own],
    body: ["let zero = call.zero;", ...variables, lines(statements)].join("\n"),
  });
}
