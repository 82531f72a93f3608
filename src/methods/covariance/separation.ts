/** A formula of the step's number n and of other things, as Σₖ φₖ(n) gₖ, where each φ is a scalar and no g depends on n. */
import { add, div, gather, mul, neg, scalar, scatter } from "../../formula/build.ts";
import { type Expr, totalSize, type Variable } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependents } from "../../formula/rewrite.ts";
import { stateSize, type Step, variablesOf } from "../../model/step.ts";
import { COST } from "../../numerics/costs.ts";
import { sourcesOf } from "../../quadrature/sources.ts";

/** The most terms of a formula, and the most that the square of a step's table of noise may have as its side. */
const MOST = { terms: 8, side: 320 };
/** A table pays for itself after so many steps for each of its columns. */
const STEPS_FOR_EACH_COLUMN = 4;

export interface Term {
  readonly factor: Expr;
  readonly part: Expr;
}

const ONE = scalar(1);

/** The terms of each source of a small affine step, and the work of one step, if a loop over so many steps should use them. */
export function separatedSources(step: Step, steps: number): { terms: Term[][]; work: number } | undefined {
  const size = stateSize(step);
  if (size * (size + 1) > MOST.side * 2 || steps < (STEPS_FOR_EACH_COLUMN * (size + 1) * (size + 2)) / 2)
    return undefined;
  const { outputs, draws } = sourcesOf(step);
  const variables = variablesOf(step);
  if (step.state.some(({ next }) => degreeIn(next, variables) > 1)) return undefined;
  const others = [...variables, ...draws.map(({ variable }) => variable)];
  const terms = outputs.map((output) => separated(output, step.n, others));
  if (!terms.every((own) => own !== undefined)) return undefined;
  const count = totalSize(terms.flat().map(({ part }) => part));
  const side = count * (size + 1);
  if (side > MOST.side) return undefined;
  return {
    terms,
    work: COST.covariance.loop + COST.algebra.term * (side ** 2 / 4 + 2 * size * (size + count) ** 2),
  };
}

function separated(output: Expr, n: Variable, others: readonly Variable[]): Term[] | undefined {
  const [timed, mixed] = [dependents([output], [n]), dependents([output], others)];
  const found = new Map<Expr, Term[] | undefined>();
  const of = (node: Expr) => (timed.has(node) ? found.get(node) : [{ factor: ONE, part: node }]);
  const mapped = (terms: Term[], map: (part: Expr) => Expr) =>
    terms.map(({ factor, part }) => ({ factor, part: map(part) }));
  const termsOf = (node: Expr): Term[] | undefined => {
    if (!mixed.has(node) && node.shape.length === 0) return [{ factor: node, part: ONE }];
    const args = node.args.map(of);
    if (!args.every((own) => own !== undefined)) return undefined;
    const [a, b] = args;
    const times = (p: Expr, q: Expr) => (p === ONE ? q : q === ONE ? p : mul(p, q));
    switch (node.op) {
      case "neg":
        return mapped(a, neg);
      case "add":
        return [...a, ...b];
      case "sub":
        return [...a, ...mapped(b, neg)];
      case "mul":
        return a.flatMap((p) =>
          b.map((q) => ({ factor: times(p.factor, q.factor), part: mul(p.part, q.part) })),
        );
      case "div":
        if (b.length > 1) return undefined;
        return a.map(({ factor, part }) => ({
          factor: b[0].factor === ONE ? factor : div(factor, b[0].factor),
          part: div(part, b[0].part),
        }));
      case "gather":
        return mapped(a, (part) => gather(part, node.shape, node));
      case "scatter":
        return mapped(a, (part) => scatter(part, node.shape, node));
      default:
        return undefined;
    }
  };
  for (const node of timed) {
    const terms = termsOf(node);
    const parts = new Map<Expr, Expr>();
    for (const { factor, part } of terms ?? [])
      parts.set(factor, parts.has(factor) ? add(parts.get(factor)!, part) : part);
    found.set(
      node,
      terms && parts.size <= MOST.terms
        ? Array.from(parts, ([factor, part]) => ({ factor, part }))
        : undefined,
    );
  }
  return of(output);
}
