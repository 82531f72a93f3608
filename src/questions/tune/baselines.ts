/** The usual forms of a schedule. Each is searched by its first and last rate, so that it keeps within the range. */
import type { BaselineName } from "../../result/tune.ts";
import type { Estimate } from "../../result/types.ts";

export interface Form {
  readonly name: BaselineName;
  /** What is searched. */
  readonly ends: readonly string[];
  /** The rate at the share t of the way from the first step to the last. NaN if the form cannot have these ends. */
  rateAt(ends: readonly number[], t: number): number;
  /** `span` is the number of the last step. */
  formula(ends: readonly number[], span: number): string;
  /** Default: the ends. */
  settings?(ends: Record<string, Estimate>, span: number): Record<string, Estimate>;
}

/** c and n0 of the c / (n + n0) that has these ends. */
function inverseThrough([first, last]: readonly number[], span: number): [number, number] {
  const n0 = first > last ? (span * last) / (first - last) : Infinity;
  return [first * n0, n0];
}

export const FORMS: readonly Form[] = [
  { name: "constant", ends: ["rate"], rateAt: ([rate]) => rate, formula: ([rate]) => `${rate}` },
  {
    name: "linear",
    ends: ["first", "last"],
    rateAt: ([first, last], t) => last + (first - last) * (1 - t),
    formula: ([first, last], span) => `${last} + (${first} - ${last}) * max(0, 1 - n / ${span})`,
  },
  {
    name: "cosine",
    ends: ["first", "last"],
    rateAt: ([first, last], t) => last + ((first - last) * (1 + Math.cos(Math.PI * t))) / 2,
    formula: ([first, last], span) =>
      `${last} + (${first} - ${last}) * (1 + cos(pi * min(1, n / ${span}))) / 2`,
  },
  {
    name: "inverse",
    ends: ["first", "last"],
    rateAt: ([first, last], t) => (first > last && last > 0 ? 1 / ((1 - t) / first + t / last) : NaN),
    formula(ends, span) {
      const [c, n0] = inverseThrough(ends, span);
      return `${c} / (n + ${n0})`;
    },
    settings({ first, last }, span) {
      const own = inverseThrough([first.value, last.value], span);
      // Both fall with the first rate and rise with the last.
      const corners = [-1, 1].map((side) =>
        inverseThrough([first.value - side * first.error, Math.max(0, last.value + side * last.error)], span),
      );
      const [c, n0] = own.map((value, k) => ({
        value,
        error: corners[1][1] < Infinity ? Math.max(value - corners[0][k], corners[1][k] - value) : Infinity,
      }));
      return { c, n0 };
    },
  },
];
