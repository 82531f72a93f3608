/** The identities by which a program is simplified while it is built. */
import type { Value } from "./builder.ts";
import type { Operation, Scalar } from "./operations.ts";

const is = (value: Value, constant: Scalar) => value.origin.constant === constant;

/** The arguments of `value`, if `operation` made it. */
const madeBy = (value: Value, operation: Operation) =>
  value.origin.operation === operation ? value.origin.args : undefined;

/** x, or −x where `zero` is −0. */
const withSignBit = (x: Value, zero: Value) => x.bits().xor(zero.bits()).fromBits();

/**
 * An equal value that is simpler, if there is one. Only the sign of a zero can differ. These identities undo what
 * lowering adds: zeros from padding, and conversions there and back.
 */
export function simplify(operation: Operation, [a, b, c]: readonly Value[]): Value | undefined {
  switch (operation) {
    case "add":
      if (is(a, 0)) return b;
      if (is(b, 0)) return a;
      return madeBy(b, "neg") ? a.sub(b.neg()) : madeBy(a, "neg") && b.sub(a.neg());
    case "sub":
      return is(b, 0) ? a : madeBy(b, "neg") && a.add(b.neg());
    case "mul":
      return is(a, 1) ? b : is(b, 1) ? a : undefined;
    case "plus":
    case "shl":
    case "shr":
      return is(b, 0n) ? a : undefined;
    case "minus": {
      // x − ((x >> k) << k) is the last k bits of x.
      const [high, left] = madeBy(b, "shl") ?? [];
      const [x, right] = (high && madeBy(high, "shr")) ?? [];
      return x === a && left === right ? a.and((1n << BigInt(left.origin.constant!)) - 1n) : undefined;
    }
    case "either":
      return is(a, false) ? b : undefined;
    case "neg":
    case "not":
      return madeBy(a, operation)?.[0];
    case "bits":
      return madeBy(a, "fromBits")?.[0];
    case "toWord":
      return madeBy(a, "toReal")?.[0];
    case "ne": {
      const kept = madeBy(a, "keep");
      return kept && is(kept[1], 1) && is(b, 0) ? kept[0] : undefined;
    }
    case "select":
      if (is(a, true) || b === c) return b;
      if (is(a, false)) return c;
      if (madeBy(b, "neg")?.[0] === c) return withSignBit(c, a.apply("keep", -0));
      if (madeBy(c, "neg")?.[0] === b) return withSignBit(b, a.select(0, -0));
      return Object.is(c.origin.constant, 0) ? a.apply("keep", b) : undefined;
    default:
      return undefined;
  }
}
