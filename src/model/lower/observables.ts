/** Targets and expectations: formulas of the state, with data only inside a mean over all of it. */
import { div, mul, scalar, take, variable } from "../../formula/build.ts";
import { MOST_OPERATIONS, TOO_MANY_OPERATIONS } from "../../formula/compile.ts";
import { type Expr, sizeOf, topological, totalSize, type Variable } from "../../formula/graph.ts";
import { degreeIn, hasKinks, isCondition } from "../../formula/measure.ts";
import { dependsOn, substitute, sumOver, usedBy } from "../../formula/rewrite.ts";
import { fail, namesIn, type Span, type Syntax } from "../../formula/syntax.ts";
import { quoted } from "../../formula/wording.ts";
import { type Cubature, exactRule, isContinuous, productWithin } from "../../numerics/cubature.ts";
import type { Law } from "../../numerics/law.ts";
import { stratifiedRule } from "../../numerics/strata.ts";
import { withRareValues } from "../rare-draws.ts";
import { optionSite } from "../read/settings.ts";
import { valueReader } from "../read/value.ts";
import type { Draw, MeanRule, Step } from "../step.ts";
import { withRowsCondensed } from "./condensed-rows.ts";
import type { Constants } from "./constants.ts";
import { DelayLines } from "./delay.ts";
import { type Exemplar, overTestRows } from "./draws.ts";
import { Formulas, type Meanings } from "./formulas.ts";
import { quadraticMeanOf } from "./quadratic-mean.ts";
import { inLongRun, type Memory } from "./steady-data.ts";

/** Every learner pays for each point, at each step at which the mean is wanted. */
const APPROXIMATE_POINTS = 4096;
const MOST_EXACT_POINTS = 2 ** 16;
/** A rule with fewer points is not worth having. */
const FEWEST_POINTS = 16;
/** Over more draws than this, the mean of a quadratic is written out, and takes no rule. */
const MANY_DRAWS = 16;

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
  exemplar: Exemplar,
  memory: Memory,
  { expect = [], coordinate, coarseMeans = false }: Observation,
): Pick<Step, "targets" | "expectations" | "progress" | "approximateMeans" | "meanRules"> {
  const { draws, data, chains } = exemplar;
  const population = new Population(constants, coarseMeans);
  const everyLines: DelayLines[] = [];
  const readValue = valueReader(constants.rule.names);
  const formulasOver = (own: Exemplar, remembered: Memory, test: Meanings["test"]) => {
    const lines = new DelayLines(undefined, memory.lines);
    everyLines.push(lines);
    return new Formulas(constants, {
      weights,
      names: new Map([...names, ...own.data]),
      mean(value, at) {
        const steady = inLongRun(value, own, remembered, lines, constants, weights, at);
        return population.mean(steady.value, steady.draws, at);
      },
      test,
      lines,
    });
  };
  let overTest: Formulas | undefined;
  const test = (formula: Syntax): Expr => {
    if (!overTest) {
      const { exemplar: own, moved } = overTestRows(exemplar, exemplar.table!.test!, constants);
      const remembered = memory.remembered.map((each) => ({ ...each, next: moved(each.next) }));
      overTest = formulasOver(own, { ...memory, remembered }, test);
    }
    return overTest.compile(formula);
  };
  const formulas = formulasOver(exemplar, memory, test);
  const observed = (syntax: Syntax, what: string, advice?: string): Expr => {
    const value = formulas.single(syntax, what, advice);
    const [stray] =
      everyLines
        .flatMap((lines) => [...lines.all])
        .find(([call, line]) => !memory.lines.all.has(call) && dependsOn([value], [line.variable])) ?? [];
    const loose = usedBy([value], [...draws, ...chains]).at(0)?.variable;
    if (stray && !loose)
      fail(
        stray,
        'a learner keeps this line only if the model has it. Name it under "let", and use that name here.',
      );
    if (!loose) return value;
    const nodes = new Set(topological([value]));
    const sharers = [...data].filter(([, datum]) => dependsOn([datum], [loose]));
    const [name] = sharers.find(([, datum]) => nodes.has(datum)) ?? sharers[0];
    return fail(
      syntax,
      `${what} may use data only inside mean(…), and this uses ${quoted(name)} outside it. For the mean over the data, put mean(…) around what depends on it.`,
    );
  };
  const condensed = (value: Expr) => withRowsCondensed(value, constants, population.approximate);
  const targets = Array.from(constants.rule.targets, ([name, { syntax }]) => {
    const value = observed(syntax, "a target", "Compare one number, as in norm(w) < 0.1.");
    if (!isCondition(value))
      fail(syntax, "a target is a condition, and this is a number. Compare it, as in abs(w - 1) < 0.1.");
    return { name, value: condensed(value) };
  });
  const expectations = expect.map((name) => ({
    name,
    value: condensed(observed(readValue(name, optionSite("--expect")), "an expectation")),
  }));
  // Read first, since a rough mean in the measure of progress makes no answer less accurate.
  const meanRules = [...population.approximate];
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
    approximateMeans: meanRules.length > 0,
    meanRules,
  };
}

/** Means over all the data, as sums over a finite rule that is held in parameters. */
class Population {
  /** The rules of the means that were not exact. */
  readonly approximate: MeanRule[] = [];
  readonly #constants: Constants;
  readonly #isCoarse: boolean;
  #means = 0;

  /** A coarse population approximates with a quarter of the points, and other ones. */
  constructor(constants: Constants, isCoarse: boolean) {
    this.#constants = constants;
    this.#isCoarse = isCoarse;
  }

  mean(value: Expr, all: readonly Draw[], at: Span): Expr {
    const used = usedBy([value], all);
    if (used.length === 0) return value;
    const known = new Map(this.#constants.parameters.all.map((own) => [own.variable.name, own.values]));
    const draws = withRareValues(used, [value], known);
    for (const draw of draws) checkTails(value, draw, at);
    const closed =
      totalSize(draws.map((draw) => draw.variable)) > MANY_DRAWS && quadraticMeanOf(value, draws);
    if (closed) return closed;
    const index = variable(`point:${this.#means++}`);
    const laws = draws.flatMap((draw) => Array<Law>(sizeOf(draw.variable.shape)).fill(draw.law));
    if (FEWEST_POINTS * laws.length > MOST_OPERATIONS)
      fail(at, `there is too much data for a mean over all of it: ${TOO_MANY_OPERATIONS}.`);
    const [law] = laws;
    if (
      draws.length === 1 &&
      draws[0].variable.shape.length === 0 &&
      law.kind === "index" &&
      !law.probabilities
    ) {
      const [term] = substitute([value], new Map([[draws[0].variable.name, index]]));
      return div(sumOver(index, law.count, term), scalar(law.count));
    }
    const continuous = draws.filter((draw) => isContinuous(draw.law)).map((draw) => draw.variable);
    const exact = exactRule(
      laws,
      degreeIn(value, continuous),
      Math.min(MOST_EXACT_POINTS, MOST_OPERATIONS / laws.length),
    );
    const rule = this.#held(draws, exact ?? this.#approximateRule(laws, hasKinks(value, continuous)), index);
    if (!exact) this.approximate.push(rule);
    return meanUnder(rule, value);
  }

  #approximateRule(laws: Law[], isKinked: boolean): Cubature {
    const points = Math.min(APPROXIMATE_POINTS, 2 ** Math.floor(Math.log2(MOST_OPERATIONS / laws.length)));
    // Gauss rules are poor at a kink, and two of them may even agree.
    const ruleOf = (size: number, seed: number) =>
      (isKinked ? undefined : productWithin(laws, size)) ??
      stratifiedRule(laws, 2 ** Math.floor(Math.log2(size)), seed);
    const fine = ruleOf(points, 1);
    return this.#isCoarse ? ruleOf(Math.ceil(fine.size / 4), 2) : fine;
  }

  #held(draws: Draw[], cubature: Cubature, index: Variable): MeanRule {
    const { size, weights, columns } = cubature;
    const remaining = [...columns];
    const points = draws.map(({ variable: { shape } }) => {
      const own = remaining.splice(0, sizeOf(shape));
      const rows = new Float64Array(size * own.length).map(
        (_, i) => own[i % own.length][Math.floor(i / own.length)],
      );
      return this.#constants.derived([size, ...shape], rows);
    });
    const areAlike = weights.every((weight) => weight === weights[0]);
    return {
      index,
      draws,
      cubature,
      points,
      weights: areAlike ? undefined : this.#constants.derived([size], weights),
    };
  }
}

function meanUnder({ index, draws, cubature, points, weights }: MeanRule, value: Expr): Expr {
  const rows = new Map(draws.map((draw, k) => [draw.variable.name, take(points[k], index)]));
  const [term] = substitute([value], rows);
  // A plain count keeps `mean(…) == 1` true when the condition always holds.
  if (!weights) return div(sumOver(index, cubature.size, term), scalar(cubature.size));
  const total = cubature.weights.reduce((sum, weight) => sum + weight);
  return div(sumOver(index, cubature.size, mul(take(weights, index), term)), scalar(total));
}

/** A finite rule would give a finite number for a mean that does not exist. */
function checkTails(value: Expr, { variable: drawn, law }: Draw, at: Span): void {
  if (law.kind !== "student") return;
  const degree = degreeIn(value, [drawn]);
  if (degree < law.df || degree === Infinity) return;
  fail(
    at,
    `the mean of this over all the data is not finite: student(${law.df}) has no moments of degree ${degree}.`,
  );
}
