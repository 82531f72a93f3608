/** The formulas that are evaluated before a run: constants, sizes, ranges, and the arguments of distributions. */
import { knownValues } from "../../formula/build.ts";
import { nearlyWhole } from "../../formula/compile.ts";
import type { Expr, Shape } from "../../formula/graph.ts";
import { fail, type Name, type Syntax } from "../../formula/syntax.ts";
import { brief, quoted, shapeInWords } from "../../formula/wording.ts";
import { RESERVED } from "../read/names.ts";
import type { Rule } from "../read/rule.ts";
import { Parameters, Scope } from "./scope.ts";

export interface Numbers {
  readonly shape: Shape;
  readonly values: Float64Array;
  /** The same as a formula: literal if it was written so, and otherwise one parameter. */
  readonly value: Expr;
}

export class Constants extends Scope {
  readonly #defined = new Map<string, Expr>();

  constructor(rule: Rule) {
    super(rule, new Parameters());
    for (const [name, syntax] of rule.constants) {
      const { shape, values } = this.evaluate(syntax);
      this.#defined.set(name, this.parameters.add(name, shape, values));
    }
  }

  get(name: string): Expr | undefined {
    return this.#defined.get(name);
  }

  finite(syntax: Syntax): Numbers {
    const { shape, values, value } = this.evaluate(syntax);
    if (!values.every(Number.isFinite)) fail(syntax, "this is infinite, and must be a finite number.");
    if (value.op === "variable" || knownValues(value)) return { shape, values, value };
    return { shape, values, value: this.derived(shape, values) };
  }

  /** A parameter that has no name in the model. */
  derived(shape: Shape, values: Float64Array): Expr {
    return this.parameters.add(`derived:${this.parameters.all.length}`, shape, values);
  }

  number(syntax: Syntax, what: string): number {
    const { shape, values } = this.evaluate(syntax);
    if (shape.length > 0) fail(syntax, `${what} must be a single number, not ${shapeInWords(shape)}.`);
    return values[0];
  }

  /** Whole and positive. */
  counts(syntax: Syntax, what: string): number[] {
    return Array.from(this.evaluate(syntax).values, (value) => {
      const count = nearlyWhole(value) ?? 0;
      return count > 0
        ? count
        : fail(syntax, `${what} must be a positive whole number, not ${brief(value)}.`);
    });
  }

  /** They may be infinite. */
  evaluate(syntax: Syntax): Numbers {
    const value = this.compile(syntax);
    const values = this.fixed(value)!;
    this.spend(values.length, syntax);
    if (values.some(Number.isNaN)) fail(syntax, "this is not a number (NaN), as from 0 / 0 or sqrt(-1).");
    return { shape: value.shape, values, value };
  }

  protected lookUp(node: Name): Expr {
    const { name } = node;
    const value = this.#defined.get(name);
    if (value) return value;
    if (this.rule.constants.has(name))
      fail(node, `${quoted(name)} is not defined yet. A constant may use only those above it.`);
    const kind = this.rule.names.get(name) ?? RESERVED.get(name);
    if (!kind) this.unknownName(node);
    return fail(
      node,
      `${quoted(name)} is ${kind}, and only constants can be used here. Combine them under "let".`,
    );
  }
}
