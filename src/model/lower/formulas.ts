/**
 * The formulas that change as a learner runs: `let`, `loss`, `update`, `next`, targets. They are compiled once for the
 * step, where `mean` is over the batch, and once more for what is observed, where it is over all the data.
 */
import { reshape } from "../../formula/build.ts";
import { checkArity, nearlyWhole } from "../../formula/compile.ts";
import { gradient } from "../../formula/differentiate.ts";
import { type Expr, sizeOf, type Variable } from "../../formula/graph.ts";
import {
  type Call,
  childrenOf,
  fail,
  type Name,
  namesIn,
  type Slice,
  type Span,
  type Syntax,
} from "../../formula/syntax.ts";
import { brief, quoted, shapeInWords, suggestion } from "../../formula/wording.ts";
import type { Constants } from "./constants.ts";
import type { DelayLines } from "./delay.ts";
import { Scope } from "./scope.ts";

export interface Meanings {
  readonly weights: readonly Variable[];
  /** Weights, state, data, `n` and `rate`; and `cost`, if it is not to be the mean of the loss. */
  readonly names: ReadonlyMap<string, Expr>;
  mean(value: Expr, at: Span): Expr;
  /** The value of `test(formula)`. */
  test(formula: Syntax): Expr;
  readonly lines: DelayLines;
}

export class Formulas extends Scope {
  readonly #constants: Constants;
  readonly #meanings: Meanings;
  readonly #order: ReadonlyMap<string, number>;
  readonly #lets = new Map<string, Expr>();
  /** How many of the `let`s the formula at hand may use. */
  #visible = Infinity;
  #isInLoss = false;
  #meanLoss: Expr | undefined;
  #slopes: Expr[] | undefined;

  constructor(constants: Constants, meanings: Meanings) {
    super(constants.rule, constants.parameters);
    this.#constants = constants;
    this.#meanings = meanings;
    this.#order = new Map([...this.rule.lets.keys()].map((name, i) => [name, i]));
  }

  /** Compiles these `let`s and those that they use. It goes in order, as a chain may be deeper than the stack. */
  define(names: Iterable<string>): void {
    const needed = new Set(names);
    const pending: [string, Syntax, number][] = [];
    for (const name of needed) {
      const [syntax, place] = [this.rule.lets.get(name), this.#order.get(name)!];
      if (!syntax || this.#lets.has(name)) continue;
      pending.push([name, syntax, place]);
      for (const used of namesIn(syntax)) if (this.#order.get(used)! < place) needed.add(used);
    }
    for (const [name, syntax, place] of pending.sort((a, b) => a[2] - b[2])) {
      if (!this.#lets.has(name)) this.#lets.set(name, this.#seeing(place, syntax));
    }
  }

  single(syntax: Syntax, what: string, advice = "Add its elements up with sum(…), or pick one."): Expr {
    const value = this.#seeing(Infinity, syntax);
    if (sizeOf(value.shape) > 1)
      fail(syntax, `${what} must be a single number, not ${shapeInWords(value.shape)}. ${advice}`);
    return reshape(value, []);
  }

  meanLoss(user: Span, usedAs: string): Expr {
    const { loss } = this.rule;
    if (!loss) fail(user, `${usedAs} needs a "loss", and this model has none.`);
    if (this.#isInLoss) fail(user, `${usedAs} is made from the loss, so the loss cannot use it.`);
    this.#isInLoss = true;
    this.#meanLoss ??= this.#meanings.mean(this.single(loss, "the loss"), loss);
    this.#isInLoss = false;
    return this.#meanLoss;
  }

  /** Of the mean loss, by each weight. */
  slopes(user: Span): Expr[] {
    const loss = this.meanLoss(user, "grad");
    return (this.#slopes ??= gradient(loss, this.#meanings.weights));
  }

  #seeing(visible: number, syntax: Syntax): Expr {
    const before = this.#visible;
    this.#visible = visible;
    const value = this.compile(syntax);
    this.#visible = before;
    return value;
  }

  protected lookUp(node: Name): Expr {
    const { name } = node;
    const value = this.#meanings.names.get(name) ?? this.#constants.get(name);
    if (value) return value;
    if (name === "cost") return this.meanLoss(node, "cost");
    const place = this.#order.get(name) ?? this.unknownName(node);
    if (place >= this.#visible) {
      const advice =
        place === this.#visible ? 'To carry a value from step to step, use "state".' : "Move it up.";
      fail(
        node,
        `${quoted(name)} is not defined yet: a formula under "let" may use only those above it. ${advice}`,
      );
    }
    this.define([name]);
    return this.#lets.get(name)!;
  }

  protected override callOther(call: Call): Expr {
    if (call.callee.name === "grad") return this.#grad(call);
    if (call.callee.name === "delay" && (call.args.length > 1 || !this.rule.names.has("delay")))
      return this.#delay(call);
    if (call.callee.name === "test" && (this.rule.table?.test || !this.rule.names.has("test")))
      return this.#test(call);
    if (call.callee.name !== "mean") return super.callOther(call);
    checkArity(call, ["x"]);
    const value = this.compile(call.args[0]);
    const size = sizeOf(value.shape);
    const uses = size > 1 ? this.#dataIn(call.args[0]) : "exemplar";
    const instead = `For the mean of its elements, write sum(…) / ${size}.`;
    if (uses === "none") fail(call, `mean(…) is over the data, and this has none. ${instead}`);
    if (uses === "averaged" && this.#degreeInMeans(call.args[0]) > 1)
      fail(
        call,
        `mean(…) is over the data, and this is made of means over the data already, as grad(…) is. ${instead} For a mean of each exemplar's gradient, write that gradient out.`,
      );
    return this.#meanings.mean(value, call);
  }

  /** Whether a formula uses an exemplar's own data, or data only within `mean`, `grad` and `cost`, or none. */
  #dataIn(syntax: Syntax): "exemplar" | "averaged" | "none" {
    const nodes = new Set<Syntax | Slice>([syntax]);
    let isAveraged = false;
    for (const node of nodes) {
      const name = node.kind === "name" ? node.name : "";
      if (this.rule.names.get(name) === "data") return "exemplar";
      const formula = this.rule.lets.get(name);
      if (isAveraging(node)) isAveraged = true;
      else for (const child of formula ? [formula] : childrenOf(node)) nodes.add(child);
    }
    return isAveraged ? "averaged" : "none";
  }

  /** 1 if a formula is linear in the means over the data that it holds. Its own mean is then the same whichever is taken first. */
  #degreeInMeans(root: Syntax): number {
    const known = new Map<Syntax | Slice, number>();
    const degreeOf = (node: Syntax | Slice): number => {
      if (isAveraging(node)) return 1;
      if (known.has(node)) return known.get(node)!;
      const formula = node.kind === "name" ? this.rule.lets.get(node.name) : undefined;
      const degrees = (formula ? [formula] : childrenOf(node)).map(degreeOf);
      let degree = degrees.reduce((a, b) => Math.max(a, b), 0) * (node.kind === "call" ? 2 : 1);
      if (node.kind === "chain") {
        degree = node.links.reduce((left, { operator }, k) => {
          const right = degrees[k + 1];
          if (operator === "+" || operator === "-") return Math.max(left, right);
          return operator === "*" ? left + right : (operator === "/" ? left : 2 * left) + 2 * right;
        }, degrees[0]);
      }
      known.set(node, degree);
      return degree;
    };
    return degreeOf(root);
  }

  #test(call: Call): Expr {
    checkArity(call, ["f"]);
    if (!this.rule.table?.test)
      fail(
        call.callee,
        'test(…) needs test rows, and this model has none. Add "test: FILE" or "holdout: 0.2" under "table".',
      );
    const value = this.#meanings.test(call.args[0]);
    if (this.#dataIn(call.args[0]) === "none")
      fail(
        call,
        'test(…) takes "cost" and mean(…) over the test rows, and this has neither. Write test(cost), or test(mean(…)).',
      );
    return value;
  }

  #delay(call: Call): Expr {
    checkArity(call, ["x", "length"]);
    const [x, length] = call.args.map((arg) => this.compile(arg));
    const values =
      this.fixed(length) ?? fail(call.args[1], "a delay line's length must be a formula of constants.");
    const count = length.shape.length === 0 ? (nearlyWhole(values[0]) ?? 0) : 0;
    if (count < 1) {
      const given = length.shape.length === 0 ? brief(values[0]) : shapeInWords(length.shape);
      fail(
        call.args[1],
        `a delay line's length counts x itself, so it must be a positive whole number, not ${given}. The value one step ago is delay(x, 2)[1].`,
      );
    }
    return this.#meanings.lines.delay(x, count, call);
  }

  #grad(call: Call): Expr {
    checkArity(call, ["weight"]);
    const [arg] = call.args;
    const names = this.#meanings.weights.map(({ name }) => name);
    if (arg.kind !== "name")
      fail(arg, `grad takes a weight's name. For one element, write grad(${names[0]})[0].`);
    if (!names.includes(arg.name))
      fail(arg, `${quoted(arg.name)} is not a weight. ${suggestion(arg.name, names, "weights")}`);
    return this.slopes(call)[names.indexOf(arg.name)];
  }
}

function isAveraging(node: Syntax | Slice): boolean {
  if (node.kind === "name") return node.name === "cost";
  return node.kind === "call" && ["mean", "grad"].includes(node.callee.name);
}
