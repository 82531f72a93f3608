/** What all of a model's formulas share: its parameters, and the words for a name that cannot be used. */
import { knownValues, variable } from "../../formula/build.ts";
import { Compiler } from "../../formula/compile.ts";
import { evaluate } from "../../formula/evaluate.ts";
import { FUNCTIONS } from "../../formula/functions.ts";
import type { Expr, Shape, Variable } from "../../formula/graph.ts";
import { type Call, fail, type Name } from "../../formula/syntax.ts";
import { nearest, quoted, suggestion } from "../../formula/wording.ts";
import { RESERVED } from "../read/names.ts";
import type { Rule } from "../read/rule.ts";
import type { Parameter } from "../step.ts";
import { DISTRIBUTIONS } from "./distributions.ts";

/** The values that are fixed during a run but not compiled in. */
export class Parameters {
  readonly all: Parameter[] = [];
  readonly #values = new Map<string, Float64Array>();
  /** The nodes that are known to be made of parameters alone, or known not to be. */
  readonly #isFixed = new Map<Expr, boolean>();

  add(name: string, shape: Shape, values: Float64Array, inF32?: Float64Array): Variable {
    const parameter = { variable: variable(name, shape), values, ...(inF32 && { inF32 }) };
    this.all.push(parameter);
    this.#values.set(name, values);
    return parameter.variable;
  }

  /** The elements of `value`, if it is made of parameters alone. */
  valuesOf(value: Expr): Float64Array | undefined {
    return knownValues(value) ?? (this.isFixed(value) ? evaluate([value], this.#values)[0] : undefined);
  }

  /** Whether it depends on parameters alone. */
  isFixed(root: Expr): boolean {
    const stack = [root];
    for (let node = stack.pop(); node; node = stack.pop()) {
      const args: readonly Expr[] = node.args;
      const open = args.filter((arg) => !this.#isFixed.has(arg));
      if (open.length > 0) stack.push(node, ...open);
      else if (node.op === "variable") this.#isFixed.set(node, this.#values.has(node.name));
      else
        this.#isFixed.set(
          node,
          args.every((arg) => this.#isFixed.get(arg)),
        );
    }
    return this.#isFixed.get(root)!;
  }
}

/** The functions that have a meaning only as a learner runs. */
const RUNNING = ["mean", "grad", "delay", "test"];

/** Other programs' names for what is here. */
const SYNONYMS = new Map(
  Object.entries({
    ln: "log(x)",
    pow: "a^b",
    sgn: "sign(x)",
    where: "if(condition, a, b)",
    maximum: "max(a, b)",
    minimum: "min(a, b)",
    matmul: "dot(a, b)",
    logistic: "sigmoid(x)",
    softmax: "exp(x - logsumexp(x))",
    tan: "sin(x) / cos(x)",
    acos: "pi / 2 - asin(x)",
    inv: "solve(A, b) for the product of A's inverse and b",
    gaussian: "normal(mean, sd)",
    N: "normal(mean, sd)",
  }),
);

export abstract class Scope extends Compiler {
  readonly rule: Rule;
  readonly parameters: Parameters;

  constructor(rule: Rule, parameters: Parameters) {
    super();
    this.rule = rule;
    this.parameters = parameters;
  }

  protected fixed(value: Expr): Float64Array | undefined {
    return this.parameters.valuesOf(value);
  }

  protected unknownName(node: Name): never {
    const { name } = node;
    const names = [...this.rule.names.keys(), ...RESERVED.keys()];
    const split = names.find((first) => name.startsWith(first) && names.includes(name.slice(first.length)));
    let advice = suggestion(name, names, "names");
    if (FUNCTIONS.has(name)) advice = `To call the function, write ${name}(…).`;
    else if (name === "e")
      advice = `Define it under "let"; or for Euler's number, write exp(1).${this.rule.loss ? ' The mean of the loss is "cost".' : ""}`;
    else if (name === "π") advice = "Write pi.";
    else if (name === "loss" && this.rule.loss)
      advice = 'Its mean is "cost"; to use the loss itself, name it under "let".';
    else if (split) advice += ` For a product, write "${split} * ${name.slice(split.length)}".`;
    return fail(node, `unknown name ${quoted(name)}. ${advice}`);
  }

  protected callOther({ callee }: Call): Expr {
    const { name } = callee;
    // These are likely names for a constant, and then a product is meant.
    const isOwn = this.rule.names.has(name) && ["delay", "markov", "test"].includes(name);
    if (DISTRIBUTIONS.has(name) && !isOwn) {
      fail(
        callee,
        `a distribution must stand alone, under "data" or as a start. Name ${name}(…) under "data", and use that name here.`,
      );
    }
    if (RUNNING.includes(name) && !isOwn)
      fail(callee, `${name}(…) cannot be used in a formula of constants.`);
    if (this.rule.names.has(name) || RESERVED.has(name)) {
      fail(
        callee,
        `${quoted(name)} is not a function. For a product, write "${name} * (…)"; for an element, "${name}[0]".`,
      );
    }
    const functions = [...FUNCTIONS.keys(), ...RUNNING, ...DISTRIBUTIONS.keys()];
    const meant = nearest(name, functions);
    const others = meant ? `Did you mean ${quoted(meant)}?` : `The functions are ${functions.join(", ")}.`;
    return fail(
      callee,
      `unknown function ${quoted(name)}. ${SYNONYMS.has(name) ? `Write ${SYNONYMS.get(name)}.` : others}`,
    );
  }
}
