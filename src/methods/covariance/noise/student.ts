/**
 * A polynomial of a Student draw has its first two moments in common with the same polynomial of a finite draw: the
 * Gauss rule of Student's law. Where the law lacks a moment, the rule is given a made-up one. The work is then done
 * with two such rules, and whatever differs between them depends on a moment that does not exist.
 */
import { binary, scalar, select } from "../../../formula/build.ts";
import type { Expr } from "../../../formula/graph.ts";
import { degreeIn } from "../../../formula/measure.ts";
import { substitute } from "../../../formula/rewrite.ts";
import type { Draw } from "../../../model/step.ts";
import { gauss, type Rule } from "../../../numerics/gauss.ts";
import type { Random } from "../../../quadrature/sources.ts";

/** Which of the two made-up values the missing moments get. */
export type Guess = 1 | 2;

export function withoutStudent({ output, draws }: Random, guess: Guess): Random {
  const values = new Map<string, Expr>();
  const finite = draws.map((draw): Draw => {
    const { law, variable } = draw;
    const degree = law.kind === "student" ? degreeIn(output, [variable]) : Infinity;
    if (law.kind !== "student" || degree === Infinity) return draw;
    const { nodes, weights } = studentRule(law.df, degree + 1, guess);
    const choose = (others: Expr, node: number, k: number) =>
      select(binary("eq", variable, scalar(k)), scalar(node), others);
    values.set(variable.name, nodes.reduce(choose, scalar(0)));
    return { variable, law: { kind: "index", count: nodes.length, probabilities: weights } };
  });
  return { output: substitute([output], values)[0], draws: finite };
}

/** The recurrence's a(k) rests on the moment of degree 2k + 1, and b(k) on that of degree 2k. */
function studentRule(df: number, count: number, guess: Guess): Rule {
  const a = (k: number) => (2 * k + 1 < df ? 0 : guess - 1);
  const b = (k: number) =>
    2 * k < df ? Math.sqrt((k * df * (df - k + 1)) / ((df - 2 * k) * (df - 2 * k + 2))) : guess;
  return gauss({ a, b }, count);
}
