/** A formula as it was written. */

/** Where text came from. */
export interface Source {
  /** The error for a mistake in `range` of the text, or in all of it. */
  mistake(reason: string, range?: Range): Error;
}

export interface Range {
  readonly start: number;
  readonly end: number;
}

export interface Span {
  readonly source: Source;
  /** Absent for a number or a list that was not read from a formula's text. */
  readonly range?: Range;
}

export type Operator = "or" | "and" | "<" | "<=" | ">" | ">=" | "==" | "!=" | "+" | "-" | "*" | "/" | "^";

export interface Name extends Span {
  readonly kind: "name";
  readonly name: string;
}

export interface Call extends Span {
  readonly kind: "call";
  readonly callee: Name;
  readonly args: readonly Syntax[];
}

/** Operators of one precedence, applied from the left. It is flat, so that a long sum is not a deep tree. */
export interface Chain extends Span {
  readonly kind: "chain";
  readonly first: Syntax;
  readonly links: readonly Link[];
}

/** Its span is the operator's. */
export interface Link extends Span {
  readonly operator: Operator;
  readonly operand: Syntax;
}

export interface Slice extends Span {
  readonly kind: "slice";
  readonly bounds: readonly [from?: Syntax, to?: Syntax, by?: Syntax];
}

export interface Indexing extends Span {
  readonly kind: "index";
  readonly array: Syntax;
  readonly subscripts: readonly (Syntax | Slice)[];
}

export type Syntax =
  | Name
  | Call
  | Chain
  | Indexing
  | (Span & { readonly kind: "number"; readonly value: number })
  | (Span & { readonly kind: "list"; readonly items: readonly Syntax[] })
  | (Span & { readonly kind: "prefix"; readonly operator: "-" | "not"; readonly operand: Syntax });

/** How tightly each operator binds. A minus sign in front lies between `*` and `^`. */
export const PRECEDENCE = {
  or: 1,
  and: 2,
  not: 3,
  "<": 4,
  "<=": 4,
  ">": 4,
  ">=": 4,
  "==": 4,
  "!=": 4,
  "+": 5,
  "-": 5,
  "*": 6,
  "/": 6,
  negation: 7,
  "^": 8,
} as const;

export function fail({ source, range }: Span, reason: string): never {
  throw source.mistake(reason, range);
}

export function childrenOf(node: Syntax | Slice): readonly (Syntax | Slice)[] {
  switch (node.kind) {
    case "call":
      return node.args;
    case "chain":
      return [node.first, ...node.links.map((link) => link.operand)];
    case "index":
      return [node.array, ...node.subscripts];
    case "slice":
      return node.bounds.filter((bound) => bound !== undefined);
    case "list":
      return node.items;
    case "prefix":
      return [node.operand];
    default:
      return [];
  }
}

/** The names in a formula. That of a function is given as `name()`. */
export function namesIn(node: Syntax | Slice): string[] {
  if (node.kind === "name") return [node.name];
  const inner = childrenOf(node).flatMap(namesIn);
  return node.kind === "call" ? [`${node.callee.name}()`, ...inner] : inner;
}
