/** `Syntax` → the graph, with every shape checked. A subclass says what the names mean. */
import {
  axisFirst,
  binary,
  commonShape,
  neg,
  numbers,
  sameShape,
  scalar,
  stack,
  strided,
  take,
  unary,
} from "./build.ts";
import { type Caller, FUNCTIONS } from "./functions.ts";
import { type BinaryOp, type Expr, type Shape, sizeOf } from "./graph.ts";
import {
  type Call,
  fail,
  type Indexing,
  type Link,
  type Name,
  type Operator,
  type Slice,
  type Span,
  type Syntax,
} from "./syntax.ts";
import { brief, listed, shapeInWords, withCommas } from "./wording.ts";

export const MOST_OPERATIONS = 10_000_000;
export const TOO_MANY_OPERATIONS = `one step may take ${withCommas(MOST_OPERATIONS)} scalar operations at most`;

/** Each takes some 50 µs to differentiate and lower, whatever its size. */
const MOST_OPERATORS = 50_000;

/** `>` and `>=` swap their sides. */
const OPERATIONS: Readonly<Record<Operator, BinaryOp>> = {
  or: "or",
  and: "and",
  "<": "lt",
  "<=": "le",
  ">": "lt",
  ">=": "le",
  "==": "eq",
  "!=": "ne",
  "+": "add",
  "-": "sub",
  "*": "mul",
  "/": "div",
  "^": "pow",
};

/** Refuses a call with the wrong number of arguments. A last parameter "…" stands for any number more. */
export function checkArity({ callee, args }: Call, parameters: readonly string[], otherwise = ""): void {
  const fits =
    parameters.at(-1) === "…" ? args.length >= parameters.length - 1 : args.length === parameters.length;
  if (fits) return;
  const given = `${args.length} argument${args.length === 1 ? "" : "s"}`;
  fail(
    callee,
    `${callee.name} does not take ${given}. Write ${callee.name}(${parameters.join(", ")})${otherwise}.`,
  );
}

/** The shape to which all of these broadcast. */
export function fittingShape(shapes: readonly Shape[], at: Span): Shape {
  return commonShape(...shapes) ?? fail(at, `the sizes do not fit: ${listed(shapes.map(shapeInWords))}.`);
}

export abstract class Compiler {
  #operations = 0;
  #operators = 0;

  protected abstract lookUp(name: Name): Expr;
  /** A call of anything but one of `FUNCTIONS`. */
  protected abstract callOther(call: Call): Expr;
  /** The elements of `value`, if it is made of constants alone. */
  protected abstract fixed(value: Expr): Float64Array | undefined;

  compile(node: Syntax): Expr {
    const value = this.#compileMaybeEmpty(node);
    if (sizeOf(value.shape) === 0) fail(node, "this has no elements. Only concat takes an empty vector.");
    return value;
  }

  /** Counts scalar operations before they are built, so that too many are refused at once. */
  spend(operations: number, at: Span): void {
    this.#operations += operations;
    if (this.#operations > MOST_OPERATIONS) fail(at, `this is too large: ${TOO_MANY_OPERATIONS}.`);
  }

  #compileMaybeEmpty(node: Syntax): Expr {
    switch (node.kind) {
      case "number":
        return scalar(node.value);
      case "name":
        return node.name === "pi" ? scalar(Math.PI) : this.lookUp(node);
      case "prefix": {
        const operand = this.compile(node.operand);
        this.#fit([operand], node);
        return node.operator === "-" ? neg(operand) : unary("not", operand);
      }
      case "chain":
        return node.links.reduce((left, link) => this.#link(left, link), this.compile(node.first));
      case "list":
        return this.#list(node.items, node);
      case "index":
        return this.#index(node);
      case "call":
        return this.#call(node);
    }
  }

  #fit(args: Expr[], at: Span): void {
    const shapes = args.map((arg) => arg.shape);
    this.spend(sizeOf(fittingShape(shapes, at)), at);
    if (args.some(({ op }) => op !== "constant") && ++this.#operators > MOST_OPERATORS)
      fail(
        at,
        `formulas may have ${withCommas(MOST_OPERATORS)} operators at most. Write repeated terms as vectors.`,
      );
  }

  #link(left: Expr, link: Link): Expr {
    const right = this.compile(link.operand);
    this.#fit([left, right], link);
    // A known exponent is compiled in, so that a whole one becomes a product.
    const exponent = link.operator === "^" ? this.fixed(right) : undefined;
    if (exponent) return binary("pow", left, numbers(exponent, right.shape));
    const op = OPERATIONS[link.operator];
    return link.operator.startsWith(">") ? binary(op, right, left) : binary(op, left, right);
  }

  #list(items: readonly Syntax[], at: Span): Expr {
    if (items.every((item) => item.kind === "number"))
      return numbers(Float64Array.from(items, (item) => item.value));
    const rows = items.map((item) => this.compile(item));
    const odd = rows.findIndex((row) => !sameShape(row.shape, rows[0].shape));
    if (odd >= 0) {
      const [found, first] = [shapeInWords(rows[odd].shape), shapeInWords(rows[0].shape)];
      fail(items[odd], `the sizes do not fit: this is ${found}, and the list's first item is ${first}.`);
    }
    this.spend(rows.length * sizeOf(rows[0].shape), at);
    return stack(rows);
  }

  #call(call: Call): Expr {
    const builtin = FUNCTIONS.get(call.callee.name);
    if (!builtin) return this.callOther(call);
    const ofOne = call.args.length === 1 ? builtin.ofOne : undefined;
    if (!ofOne)
      checkArity(call, builtin.parameters, builtin.ofOne && `, or ${call.callee.name}(x) over an array`);
    const joins = call.callee.name === "concat";
    const args = call.args.map((arg) => (joins ? this.#compileMaybeEmpty(arg) : this.compile(arg)));
    this.spend(
      args.reduce((size, arg) => size + sizeOf(arg.shape), 0),
      call,
    );
    if (ofOne) return ofOne(args[0]);
    const caller: Caller = {
      fit: (...arrays) => this.#fit(arrays, call),
      spend: (operations) => this.spend(operations, call),
      lengths: (size) => this.#lengths(size, call),
      fail: (reason) => fail(call, reason),
    };
    return builtin.apply(args, caller);
  }

  #wholeNumbers(value: Expr, at: Span, what: string): number[] {
    const values = this.fixed(value) ?? fail(at, `${what} must be a formula of constants.`);
    return Array.from(
      values,
      (x) => nearlyWhole(x) ?? fail(at, `${what} must be a whole number, not ${brief(x)}.`),
    );
  }

  #lengths(size: Expr, at: Span): number[] {
    if (size.shape.length > 1 || sizeOf(size.shape) > 2)
      fail(at, "a size is one number, or [rows, columns].");
    const lengths = this.#wholeNumbers(size, at, "a size");
    if (lengths.some((length) => length < 0)) fail(at, "a size cannot be negative.");
    if (sizeOf(lengths) > MOST_OPERATIONS) this.spend(sizeOf(lengths), at);
    return lengths;
  }

  #single(node: Syntax): Expr {
    const value = this.compile(node);
    if (value.shape.length > 0) fail(node, `an index is a single number, not ${shapeInWords(value.shape)}.`);
    return value;
  }

  #index({ array, subscripts }: Indexing): Expr {
    let value = this.compile(array);
    let axis = 0;
    const whole = shapeInWords(value.shape);
    for (const subscript of subscripts) {
      if (axis >= value.shape.length) fail(subscript, `there is one index too many for ${whole}.`);
      if (sizeOf(value.shape) === 0) break;
      if (subscript.kind === "slice") value = this.#slice(value, axis++, subscript);
      else value = take(axisFirst(value, axis), this.#position(subscript, value.shape[axis]));
      this.spend(sizeOf(value.shape), subscript);
    }
    return value;
  }

  #position(node: Syntax, length: number): Expr {
    const index = this.#single(node);
    if (!this.fixed(index)) return index;
    const [place] = this.#wholeNumbers(index, node, "an index");
    if (place < -length || place >= length) {
      fail(node, `there is no element ${place} among ${length}: they are numbered from 0 to ${length - 1}.`);
    }
    return scalar(place < 0 ? place + length : place);
  }

  #slice(array: Expr, axis: number, slice: Slice): Expr {
    const length = array.shape[axis];
    const [from, to, by = 1] = slice.bounds.map(
      (bound) => bound && this.#wholeNumbers(this.#single(bound), bound, "a slice's bound")[0],
    );
    if (by === 0) fail(slice, "a slice's step cannot be 0.");
    const [low, high] = by > 0 ? [0, length] : [-1, length - 1];
    const within = (place: number) => Math.min(Math.max(place < 0 ? place + length : place, low), high);
    const first = from === undefined ? (by > 0 ? low : high) : within(from);
    const last = to === undefined ? (by > 0 ? high : low) : within(to);
    return strided(array, axis, first, Math.max(0, Math.ceil((last - first) / by)), by);
  }
}

/** The whole number that `x` is but for rounding, as in `0.3 / 0.1`. */
export function nearlyWhole(x: number): number | undefined {
  const whole = Math.round(x);
  return Math.abs(x - whole) <= 4 * Number.EPSILON * Math.abs(x) ? whole : undefined;
}
