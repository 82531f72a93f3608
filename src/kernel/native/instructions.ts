/**
 * What the vector extensions of GCC and Clang cannot say, or say slowly, as C with a line of assembly each. No header
 * is included for it: `immintrin.h` alone takes longer to read than a kernel takes to compile.
 */
import type { InstructionSet, VectorPlan } from "./layout.ts";

/** For each function, the statements that set its result `y`. */
type Bodies = Record<keyof typeof SIGNATURES, string>;

const SIGNATURES = {
  lt: ["masks", "reals a, reals b"],
  le: ["masks", "reals a, reals b"],
  eq: ["masks", "reals a, reals b"],
  ne: ["masks", "reals a, reals b"],
  both: ["masks", "masks m, masks n"],
  either: ["masks", "masks m, masks n"],
  not: ["masks", "masks m"],
  any: ["int", "masks m"],
  pick: ["reals", "masks m, reals a, reals b"],
  keep: ["reals", "masks m, reals a"],
  root: ["reals", "reals a"],
  atMost: ["reals", "reals a, reals b"],
  atLeast: ["reals", "reals a, reals b"],
} as const;

/** Where a mask is a vector, with lanes of all ones or all zeros. */
const BY_VECTORS = {
  lt: "y = (masks)(a < b)",
  le: "y = (masks)(a <= b)",
  eq: "y = (masks)(a == b)",
  ne: "y = (masks)(a != b)",
  both: "y = m & n",
  either: "y = m | n",
  not: "y = ~m",
  pick: "y = (reals)((m & (words)a) | (~m & (words)b))",
  keep: "y = (reals)(m & (words)a)",
};

const neon = (shape: string): Bodies => ({
  ...BY_VECTORS,
  any: `__asm__("umaxp %0.4s, %1.4s, %1.4s" : "=w"(m) : "w"(m)); y = ((doublewords)m)[0] != 0`,
  root: `__asm__("fsqrt %0.${shape}, %1.${shape}" : "=w"(y) : "w"(a))`,
  atMost: "y = pick(lt(b, a), b, a)",
  atLeast: "y = pick(lt(a, b), b, a)",
});

/** On x86, `min` and `max` give their last operand, which is written first, if either is NaN. */
const sse2 = (shape: string): Bodies => ({
  ...BY_VECTORS,
  any: `__asm__("movmskps %1, %0" : "=r"(y) : "x"(m))`,
  root: `__asm__("sqrt${shape} %1, %0" : "=x"(y) : "x"(a))`,
  atMost: `y = b; __asm__("min${shape} %1, %0" : "+x"(y) : "x"(a))`,
  atLeast: `y = b; __asm__("max${shape} %1, %0" : "+x"(y) : "x"(a))`,
});

const avx2 = (shape: string): Bodies => ({
  ...BY_VECTORS,
  any: `__asm__("vmovmskps %1, %0" : "=r"(y) : "x"(m))`,
  root: `__asm__("vsqrt${shape} %1, %0" : "=v"(y) : "v"(a))`,
  atMost: `__asm__("vmin${shape} %1, %2, %0" : "=v"(y) : "v"(a), "v"(b))`,
  atLeast: `__asm__("vmax${shape} %1, %2, %0" : "=v"(y) : "v"(a), "v"(b))`,
});

/** A mask is a bit for each lane, in a register of its own kind. `size` is the suffix for so many bits. */
function avx512(shape: string, size: string): Bodies {
  const compare = (test: string) => `__asm__("vcmp${test}${shape} %2, %1, %0" : "=Yk"(y) : "v"(a), "v"(b))`;
  const join = (logic: string) => `__asm__("k${logic}${size} %2, %1, %0" : "=Yk"(y) : "Yk"(m), "Yk"(n))`;
  return {
    ...avx2(shape),
    lt: compare("lt"),
    le: compare("le"),
    eq: compare("eq"),
    ne: compare("neq"),
    both: join("and"),
    either: join("or"),
    not: `__asm__("knot${size} %1, %0" : "=Yk"(y) : "Yk"(m))`,
    any: "y = m",
    pick: `__asm__("vblendm${shape} %2, %3, %0%{%1%}" : "=v"(y) : "Yk"(m), "v"(a), "v"(b))`,
    keep: `__asm__("vmova${shape} %2, %0%{%1%}%{z%}" : "=v"(y) : "Yk"(m), "v"(a))`,
  };
}

const SETS: Record<InstructionSet, Record<32 | 64, () => [masks: string, Bodies]>> = {
  avx512: { 32: () => ["unsigned short", avx512("ps", "w")], 64: () => ["unsigned char", avx512("pd", "b")] },
  avx2: { 32: () => ["words", avx2("ps")], 64: () => ["words", avx2("pd")] },
  sse2: { 32: () => ["words", sse2("ps")], 64: () => ["words", sse2("pd")] },
  neon: { 32: () => ["words", neon("4s")], 64: () => ["words", neon("2d")] },
};

/** Defines the type `masks`, and a function for each of the signatures. */
export function instructions({ set, format }: VectorPlan): string {
  const [masks, bodies] = SETS[set][format.bits]();
  const functions = Object.entries(SIGNATURES).map(
    ([name, [type, parameters]]) =>
      `INLINE ${type} ${name}(${parameters}) { ${type} y; ${bodies[name as keyof Bodies]}; return y; }`,
  );
  return [`typedef ${masks} masks;`, ...functions].join("\n");
}
