/** The IEEE 754 format of a program's reals. Its words are as wide. */
import type { Precision } from "../backend.ts";

export interface Format {
  readonly bits: 32 | 64;
  /** The bits after the binary point. */
  readonly fraction: number;
  /** What is added to the exponent in storing it. */
  readonly bias: number;
  /** The gap from 1 to the next real. */
  readonly epsilon: number;
  /** `toReal` and `toWord` take whole numbers of at most this many bits. */
  readonly wholeBits: number;
  /** The nearest real. */
  readonly round: (x: number) => number;
}

export const FORMATS: Record<Precision, Format> = {
  f32: { bits: 32, fraction: 23, bias: 127, epsilon: 2 ** -23, wholeBits: 31, round: Math.fround },
  f64: { bits: 64, fraction: 52, bias: 1023, epsilon: 2 ** -52, wholeBits: 52, round: (x) => x },
};

export function bitsOf(x: number, { bits }: Format): bigint {
  if (bits === 32) return BigInt(new Uint32Array(Float32Array.of(x).buffer)[0]);
  return new BigUint64Array(Float64Array.of(x).buffer)[0];
}

export function fromBits(word: bigint, { bits }: Format): number {
  if (bits === 32) return new Float32Array(Uint32Array.of(Number(word)).buffer)[0];
  return new Float64Array(BigUint64Array.of(word).buffer)[0];
}
