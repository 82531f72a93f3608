/** The operations of a loop program as vector instructions. A mask is a lane of all ones or all zeros. */
import type { Format } from "../program/format.ts";
import type { Operation } from "../program/operations.ts";
import { f64, i32, op, type Code } from "./assembler.ts";

/** The amount of a shift is an i32, and every other operand a vector. */
export function instruction(operation: Operation, [a, b, c]: readonly Code[], format: Format): Code {
  const [real, word] = format.bits === 32 ? (["f32x4", "i32x4"] as const) : (["f64x2", "i64x2"] as const);
  // There is no conversion between i64x2 and f64x2, but the low bits of 2^52 + k are k.
  const shifter = () => op("f64x2.splat", f64(2 ** 52));
  const signs = () => (format.bits === 32 ? op("i32x4.splat", i32(2 ** 31)) : op("f64x2.splat", f64(-0)));
  switch (operation) {
    case "copy":
    case "bits":
    case "fromBits":
      return a;
    case "select":
      return op("v128.bitselect", b, c, a);
    // V8 would make the mask of the sign bit anew for every `neg` and `abs`, but hoists this one.
    case "neg":
      return op("v128.xor", a, signs());
    case "abs":
      return op("v128.and", a, op("v128.not", signs()));
    case "sqrt":
    case "nearest":
      return op(`${real}.${operation}`, a);
    case "add":
    case "sub":
    case "mul":
    case "div":
    case "lt":
    case "le":
    case "eq":
    case "ne":
      return op(`${real}.${operation}`, a, b);
    case "atMost":
      return op(`${real}.pmin`, a, b);
    case "atLeast":
      return op(`${real}.pmax`, a, b);
    case "keep":
    case "both":
    case "and":
      return op("v128.and", a, b);
    case "either":
    case "or":
      return op("v128.or", a, b);
    case "xor":
      return op("v128.xor", a, b);
    case "not":
      return op("v128.not", a);
    case "plus":
      return op(`${word}.add`, a, b);
    case "minus":
      return op(`${word}.sub`, a, b);
    case "times":
      return op(`${word}.mul`, a, b);
    case "shl":
      return op(`${word}.shl`, a, b);
    case "shr":
      return op(`${word}.shr_u`, a, b);
    case "toWord":
      if (format.bits === 32) return op("i32x4.trunc_sat_f32x4_s", a);
      return op("v128.xor", op("f64x2.add", a, shifter()), shifter());
    case "toReal":
      if (format.bits === 32) return op("f32x4.convert_i32x4_s", a);
      return op("f64x2.sub", op("v128.or", a, shifter()), shifter());
  }
}
