/** Targets and expectations: formulas of the state, with data only inside a mean over all of it. */
import { type Expr, topological } from "../../formula/graph.ts";
import { isCondition } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import { fail, namesIn, type Syntax } from "../../formula/syntax.ts";
import { quoted } from "../../formula/wording.ts";
import { optionSite } from "../read/settings.ts";
import { valueReader } from "../read/value.ts";
import type { Step } from "../step.ts";
import type { Constants } from "./constants.ts";
import type { Exemplar } from "./draws.ts";
import { Formulas, type Meanings } from "./formulas.ts";
import { Population } from "./population.ts";

export interface Observation {
  /** Formulas whose means are wanted. */
  readonly expect?: readonly string[];
  /** A formula that grows on the way to a target. */
  readonly coordinate?: string;
  /** Approximates means over the data with fewer points, and other ones, to show the error of doing so. */
  readonly coarseMeans?: boolean;
}

export function observablesOf(
  constants: Constants,
  { weights, names }: Pick<Meanings, "weights" | "names">,
  { draws, data }: Exemplar,
  { expect = [], coordinate, coarseMeans = false }: Observation,
): Pick<Step, "targets" | "expectations" | "progress" | "approximateMeans"> {
  const population = new Population(draws, constants, coarseMeans);
  const readValue = valueReader(constants.rule.names);
  const variables = draws.map((draw) => draw.variable);
  const formulas = new Formulas(constants, {
    weights,
    names: new Map([...names, ...data]),
    mean: (value, at) => population.mean(value, at),
  });
  const observed = (syntax: Syntax, what: string, advice?: string): Expr => {
    const value = formulas.single(syntax, what, advice);
    const loose = variables.find((draw) => dependsOn([value], [draw]));
    if (!loose) return value;
    const nodes = new Set(topological([value]));
    const sharers = [...data].filter(([, datum]) => dependsOn([datum], [loose]));
    const [name] = sharers.find(([, datum]) => nodes.has(datum)) ?? sharers[0];
    return fail(
      syntax,
      `${what} may use data only inside mean(…), and this uses ${quoted(name)} outside it. For the mean over the data, put mean(…) around what depends on it.`,
    );
  };
  const targets = Array.from(constants.rule.targets, ([name, { syntax }]) => {
    const value = observed(syntax, "a target", "Compare one number, as in norm(w) < 0.1.");
    if (!isCondition(value))
      fail(syntax, "a target is a condition, and this is a number. Compare it, as in abs(w - 1) < 0.1.");
    return { name, value };
  });
  const expectations = expect.map((name) => ({
    name,
    value: observed(readValue(name, optionSite("--expect")), "an expectation"),
  }));
  // Read first, since a rough mean in the measure of progress makes no answer less accurate.
  const approximateMeans = population.isApproximate;
  const measure = (syntax: Syntax): Expr => {
    const value = observed(syntax, "the measure of progress", "Give one number, as in -norm(w - 1).");
    if (isCondition(value))
      fail(
        syntax,
        "the measure of progress is a number that grows towards the target, and this is a condition.",
      );
    if (namesIn(syntax).includes("n")) fail(syntax, "the measure of progress may not use n.");
    return value;
  };
  return {
    targets,
    expectations,
    progress:
      coordinate === undefined ? undefined : measure(readValue(coordinate, optionSite("--coordinate"))),
    approximateMeans,
  };
}
