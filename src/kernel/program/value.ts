/** A register while a program is being built, with the operations as methods: `x.mul(x).add(1)`. */
import type { Builder } from "./builder.ts";
import type { Operation, Scalar, Type } from "./operations.ts";
import type { Register } from "./program.ts";

export type Operand = Value | Scalar;

export interface Origin {
  readonly constant?: Scalar;
  readonly operation?: Operation;
  readonly args?: readonly Value[];
}

export class Value {
  readonly builder: Builder;
  readonly register: Register;
  readonly type: Type;
  /** Of the scope in which it is computed. */
  readonly depth: number;
  readonly origin: Origin;

  constructor(builder: Builder, register: Register, type: Type, depth: number, origin: Origin) {
    this.builder = builder;
    this.register = register;
    this.type = type;
    this.depth = depth;
    this.origin = origin;
  }

  /** Any operation, with this as its first argument. */
  apply(operation: Operation, ...others: Operand[]): Value {
    return this.builder.apply(operation, this, ...others);
  }

  add(other: Operand): Value {
    return this.apply(this.type === "word" ? "plus" : "add", other);
  }
  sub(other: Operand): Value {
    return this.apply(this.type === "word" ? "minus" : "sub", other);
  }
  mul(other: Operand): Value {
    return this.apply(this.type === "word" ? "times" : "mul", other);
  }
  div(other: Operand): Value {
    return this.apply("div", other);
  }
  /** `other − this`. */
  subFrom(other: number): Value {
    return this.builder.apply("sub", other, this);
  }
  neg(): Value {
    return this.apply("neg");
  }
  abs(): Value {
    return this.apply("abs");
  }
  sqrt(): Value {
    return this.apply("sqrt");
  }
  nearest(): Value {
    return this.apply("nearest");
  }
  /** NaN stays NaN. */
  clamp(low: number, high: number): Value {
    return this.apply("atLeast", low).apply("atMost", high);
  }

  lt(other: Operand): Value {
    return this.apply("lt", other);
  }
  gt(other: Operand): Value {
    return this.builder.apply("lt", other, this);
  }
  eq(other: Operand): Value {
    return this.apply("eq", other);
  }
  ne(other: Operand): Value {
    return this.apply("ne", other);
  }
  not(): Value {
    return this.apply("not");
  }
  select(then: Operand, otherwise: Operand): Value {
    return this.apply("select", then, otherwise);
  }

  and(other: Operand): Value {
    return this.apply(this.type === "mask" ? "both" : "and", other);
  }
  or(other: Operand): Value {
    return this.apply(this.type === "mask" ? "either" : "or", other);
  }
  xor(other: Operand): Value {
    return this.apply("xor", other);
  }
  shl(by: number): Value {
    return this.apply("shl", BigInt(by));
  }
  shr(by: number): Value {
    return this.apply("shr", BigInt(by));
  }

  bits(): Value {
    return this.apply("bits");
  }
  fromBits(): Value {
    return this.apply("fromBits");
  }
  toWord(): Value {
    return this.apply("toWord");
  }
  toReal(): Value {
    return this.apply("toReal");
  }
}
