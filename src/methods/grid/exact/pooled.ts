/** A batch that only averages its exemplars, as a few draws of the same law. It then needs no sample of batches. */
import { add, div, mul, scalar, take, variable } from "../../../formula/build.ts";
import type { Expr } from "../../../formula/graph.ts";
import { degreeIn } from "../../../formula/measure.ts";
import { substitute } from "../../../formula/rewrite.ts";
import type { Step } from "../../../model/step.ts";
import { indices, normalised, runningTotal } from "../../../numerics/arrays.ts";
import { finiteCombinations, isContinuous, productRule } from "../../../numerics/cubature.ts";
import { isProduct, lawsOf } from "../../../quadrature/nodes.ts";
import { openMove, type Sources, sourcesOf } from "../../../quadrature/sources.ts";

/** The most kinds of exemplars, and of their tallies in a batch. */
const [MOST_KINDS, MOST_TALLIES] = [8, 4096];

type Pool = Pick<Sources, "outputs" | "draws"> & Partial<Pick<Step, "parameters">>;

/** A step whose `next` has the same law, without a batch if that can be. */
export function pooled(step: Step): Step {
  const sources = sourcesOf(step);
  const pool = sources.exemplars > 1 && (normalPool(sources) ?? tallied(step, sources));
  if (!pool) return step;
  const { outputs, draws, parameters = [] } = pool;
  const open = openMove(step);
  const next = substitute(open.next, new Map(open.variables.map(({ name }, i) => [name, outputs[i]])));
  return {
    ...step,
    data: { draws, batch: 1 },
    parameters: [...step.parameters, ...parameters],
    state: step.state.map((own, i) => ({ ...own, next: next[i], walked: undefined })),
    H: outputs.slice(0, step.H.length),
  };
}

/** The mean of B normal draws is one normal draw over √B, which serves for a batch that is affine in them. */
function normalPool({ outputs, draws, exemplars }: Sources): Pool | undefined {
  const drawn = draws.map((draw) => draw.variable);
  const isNormal = draws.every(({ law }) => law.kind === "normal");
  if (!isNormal || outputs.some((output) => degreeIn(output, drawn) > 1)) return undefined;
  const root = scalar(Math.sqrt(exemplars));
  return { outputs: substitute(outputs, new Map(drawn.map((own) => [own.name, div(own, root)]))), draws };
}

/** With few kinds of exemplars, a batch is told by how many it has of each, and those counts are multinomial. */
function tallied(step: Step, { outputs, draws, exemplars }: Sources): Pool | undefined {
  const laws = lawsOf(draws);
  const isFew = !laws.some(isContinuous) && finiteCombinations(laws) <= MOST_KINDS;
  if (!isFew || draws.some((draw) => draw.variable.shape.length > 0)) return undefined;
  if (isProduct(lawsOf(step.data.draws), 1)) return undefined;
  const kinds = productRule(laws, 1);
  const count = indices(kinds.size - 1).reduce((ways, k) => (ways * (exemplars + k + 1)) / (k + 1), 1);
  if (count > MOST_TALLIES) return undefined;
  const logFactorials = runningTotal(Float64Array.from(indices(exemplars + 1), (k) => Math.log(k || 1)));
  const chanceOf = (tally: readonly number[]) =>
    Math.exp(
      tally.reduce(
        (sum, times, k) => sum + times * Math.log(kinds.weights[k]) - logFactorials[times],
        logFactorials[exemplars],
      ),
    );
  const tallies = talliesOf(exemplars, kinds.size).filter((tally) => chanceOf(tally) > 0);
  const probabilities = normalised(Float64Array.from(tallies, chanceOf));
  const drawn = variable("batch:tally");
  const parameters = indices(kinds.size).map((k) => ({
    variable: variable(`batch:share:${k}`, [tallies.length]),
    values: Float64Array.from(tallies, (tally) => tally[k] / exemplars),
  }));
  const ofKinds = indices(kinds.size).map((k): Expr[] =>
    substitute(outputs, new Map(draws.map((draw, j) => [draw.variable.name, scalar(kinds.columns[j][k])]))),
  );
  return {
    outputs: outputs.map((_, i) =>
      parameters.map((shares, k) => mul(take(shares.variable, drawn), ofKinds[k][i])).reduce(add),
    ),
    draws: [{ variable: drawn, law: { kind: "index", count: tallies.length, probabilities } }],
    parameters,
  };
}

/** Every way to share out `total` among so many kinds. */
function talliesOf(total: number, kinds: number): number[][] {
  if (kinds === 1) return [[total]];
  return indices(total + 1).flatMap((last) =>
    talliesOf(total - last, kinds - 1).map((rest) => [...rest, last]),
  );
}
