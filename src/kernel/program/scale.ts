/**
 * Turns μ·(a·b) into (μ·a)·b, for a μ from the setup, wherever a·b is needed in no other way. Backpropagation makes
 * every slope a chain of products that starts at the output's error, so the rate then multiplies that once, and not
 * each weight's slope. Only the rounding changes, and the number of products never grows.
 */
import { type Definition, flatten, type Program, type Register, type Statement } from "./program.ts";

const isProduct = (statement: Statement): statement is Definition =>
  statement.kind === "apply" && statement.operation === "mul";

/** The products that are only ever needed times some μ, with that μ. */
function absorbing({ setup, body }: Program): Map<Register, Register> {
  const fixed = new Set(setup.flatMap((statement) => ("to" in statement ? [statement.to] : [])));
  /** Undefined for a register that is needed as it is, or with two factors. */
  const wanted = new Map<Register, Register | undefined>();
  const want = (register: Register, factor?: Register) =>
    wanted.set(register, wanted.has(register) && wanted.get(register) !== factor ? undefined : factor);
  const factors = new Map<Register, Register>();
  for (const statement of flatten(body).toReversed()) {
    const [a, b] = statement.args;
    if (!isProduct(statement)) statement.args.forEach((register) => want(register));
    else if (fixed.has(a)) want(b, a);
    else {
      const factor = wanted.get(statement.to);
      if (factor !== undefined) factors.set(statement.to, factor);
      want(a, factor);
      want(b);
    }
  }
  return factors;
}

export function scaledEarly(program: Program): Program {
  const factors = absorbing(program);
  const types = [...program.types];
  const aliases = new Map<Register, Register>();

  function rewrite(statements: readonly Statement[]): Statement[] {
    const block: Statement[] = [];
    const products = new Map<string, Register>();
    function scaled(factor: Register, register: Register): Register {
      if (factors.has(register)) return register;
      const args = [factor, aliases.get(register) ?? register];
      const key = args.join();
      if (!products.has(key)) {
        products.set(key, types.push("real") - 1);
        block.push({ kind: "apply", operation: "mul", to: types.length - 1, args });
      }
      return products.get(key)!;
    }
    for (const statement of statements) {
      const [a, b] = statement.args;
      const args = statement.args.map((register) => aliases.get(register) ?? register);
      if ("body" in statement) block.push({ ...statement, body: rewrite(statement.body) });
      else if (!isProduct(statement)) block.push({ ...statement, args });
      else if (factors.has(statement.to))
        block.push({ ...statement, args: [scaled(factors.get(statement.to)!, a), args[1]] });
      else aliases.set(statement.to, scaled(aliases.get(a) ?? a, b));
    }
    return block;
  }

  return { ...program, body: rewrite(program.body), types };
}
