/** The operations of a loop program, and what each means. A back end must agree to the bit, NaN's payload aside. */
import { roundToEven } from "../../formula/operations.ts";
import { bitsOf, type Format, fromBits } from "./format.ts";

/** A real, an unsigned word, or a mask. */
export type Scalar = number | bigint | boolean;
/** A `row` is a word that only ever picks a row, so a back end may hold it where it computes addresses, outside its vectors. */
export type Type = "real" | "word" | "mask" | "row";

export function typeOf(value: Scalar): Type {
  return typeof value === "number" ? "real" : typeof value === "bigint" ? "word" : "mask";
}

/** For each operation, the type of its result (`same` is that of its last argument) and its meaning. */
export function operations(format: Format) {
  const { round } = format;
  const wrap = (word: bigint) => BigInt.asUintN(format.bits, word);
  return {
    copy: ["same", (a: Scalar) => a],
    select: ["same", (mask: boolean, a: Scalar, b: Scalar) => (mask ? a : b)],
    /** `select` against zero. */
    keep: ["real", (mask: boolean, a: number) => (mask ? a : 0)],

    add: ["real", (a: number, b: number) => round(a + b)],
    sub: ["real", (a: number, b: number) => round(a - b)],
    mul: ["real", (a: number, b: number) => round(a * b)],
    div: ["real", (a: number, b: number) => round(a / b)],
    neg: ["real", (a: number) => -a],
    abs: ["real", (a: number) => Math.abs(a)],
    sqrt: ["real", (a: number) => round(Math.sqrt(a))],
    nearest: ["real", roundToEven],
    /** These two give `a` if either side is NaN. */
    atMost: ["real", (a: number, b: number) => (b < a ? b : a)],
    atLeast: ["real", (a: number, b: number) => (a < b ? b : a)],

    lt: ["mask", (a: number, b: number) => a < b],
    le: ["mask", (a: number, b: number) => a <= b],
    eq: ["mask", (a: number, b: number) => a === b],
    ne: ["mask", (a: number, b: number) => a !== b],
    both: ["mask", (a: boolean, b: boolean) => a && b],
    either: ["mask", (a: boolean, b: boolean) => a || b],
    not: ["mask", (a: boolean) => !a],

    plus: ["word", (a: bigint, b: bigint) => wrap(a + b)],
    minus: ["word", (a: bigint, b: bigint) => wrap(a - b)],
    times: ["word", (a: bigint, b: bigint) => wrap(a * b)],
    and: ["word", (a: bigint, b: bigint) => a & b],
    or: ["word", (a: bigint, b: bigint) => a | b],
    xor: ["word", (a: bigint, b: bigint) => a ^ b],
    /** A shift is by a constant that is less than the width. */
    shl: ["word", (a: bigint, by: bigint) => wrap(a << by)],
    shr: ["word", (a: bigint, by: bigint) => a >> by],

    bits: ["word", (a: number) => bitsOf(a, format)],
    fromBits: ["real", (a: bigint) => fromBits(a, format)],
    /** These two are for whole numbers from 0 to 2^wholeBits − 1. */
    toWord: ["word", (a: number) => BigInt(a)],
    toReal: ["real", (a: bigint) => round(Number(a))],
  } as const;
}

type Operations = ReturnType<typeof operations>;
export type Operation = keyof Operations;

export function perform(table: Operations, operation: Operation, args: readonly Scalar[]): Scalar {
  return (table[operation][1] as (...args: Scalar[]) => Scalar)(...args);
}
