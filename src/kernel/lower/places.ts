/**
 * The formulas of an epoch, which find a walker's next row. Their values are whole and in range by construction, so they are
 * computed in words, and go from one look-up to the next with no check and no conversion.
 */
import type { Expr } from "../../formula/graph.ts";
import type { Value } from "../program/builder.ts";
import { type Counter, fixed } from "../program/program.ts";
import { holds } from "./elementwise.ts";
import { type Cell, Tensor } from "./tensor.ts";

export interface Place {
  /** A word or a row, if it is had as one. */
  readonly number?: Value;
  /** If it is an entry of a table: that entry plus a word, as a row. */
  readonly plus?: (offset: Value) => Value;
  /** If it is a word over a power of two: its whole part. */
  readonly floor?: Value;
}

interface Operand {
  readonly tensor: Tensor;
  readonly place?: Place;
  readonly counter?: Counter;
}

const wordOf = ({ tensor }: Operand) => tensor.at(fixed(0)).toWord();

/** If the node is a place: what is known of it, and its real made anew from its word, so that either may be read. */
export function asPlace(node: Expr, args: readonly Operand[]): Partial<Operand> {
  const isKnown = (arg: Operand, i: number) =>
    arg.place || arg.counter !== undefined || (node.op !== "take" && node.args[i].op === "constant");
  if (node.shape.length > 0 || !args.some((arg) => arg.place) || !args.every(isKnown)) return {};
  const place = placeOf(node, args);
  const { number } = place;
  return number?.type === "word"
    ? { place, tensor: Tensor.of(number.builder, [], [number.toReal()]) }
    : { place };
}

function placeOf(node: Expr, args: readonly Operand[]): Place {
  const [a, b, c] = args;
  if (node.op === "take") {
    const row = { number: b.place?.number ?? wordOf(b), count: a.tensor.shape[0], stride: 1 };
    return { plus: (offset) => a.tensor.builder.lookUp(a.tensor.stored(), row, offset) };
  }
  if (node.op === "floor") return { number: a.place?.floor };
  if (node.op === "add" && b.place?.plus) return { number: b.place.plus(wordOf(a)) };
  if (!args.some(({ place }) => place?.number?.type === "word")) return {};
  switch (node.op) {
    case "add":
      return { number: wordOf(a).add(wordOf(b)) };
    case "sub":
      return { number: difference(wordOf(a), wordOf(b)) };
    case "select":
      return { number: holds(a.tensor.at(fixed(0))).select(wordOf(b), wordOf(c)) };
    case "mul": {
      const [factor, other] = node.args[0].op === "constant" ? [node.args[0], b] : [node.args[1], a];
      if (factor.op !== "constant") return { number: wordOf(a).mul(wordOf(b)) };
      const bits = Math.log2(factor.values[0]);
      if (!Number.isInteger(bits)) return {};
      return bits < 0 ? { floor: wordOf(other).shr(-bits) } : { number: wordOf(other).shl(bits) };
    }
    default:
      return {};
  }
}

/** x − ((x >> k) << k) is the last k bits of x. */
function difference(x: Value, y: Value): Value {
  const [high, left] = y.origin.operation === "shl" ? y.origin.args! : [];
  const [whole, right] = high?.origin.operation === "shr" ? high.origin.args! : [];
  return whole === x && left === right ? x.and((1n << BigInt(left.origin.constant!)) - 1n) : x.sub(y);
}

/** For a part of a walker's key, which is held as a word. */
export function keyCell(initial: Tensor): Omit<Cell, "add"> {
  const { builder } = initial;
  const word = builder.mutable(wordOf({ tensor: initial }));
  return {
    get: () => Tensor.of(builder, [], [word.get().toReal()]),
    set: (tensor) => word.set(wordOf({ tensor })),
  };
}

/** Of an epoch's state, as it is read from its cell. */
export function placeIn(tensor: Tensor): Place {
  const { operation, args } = tensor.at(fixed(0)).origin;
  return operation === "toReal" ? { number: args![0] } : {};
}
