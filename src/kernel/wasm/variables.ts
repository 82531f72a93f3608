/**
 * Moves the reals that a program assigns to into scratch memory. V8 orders a loop's instructions backwards from its
 * results. If those are locals, it finishes one vector's chain before it starts the next, and the processor waits on
 * every link; if they are stores, it interleaves the chains, which is up to twice as fast.
 */
import { allocate } from "../program/allocate.ts";
import type { Program, Statement } from "../program/program.ts";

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
