/**
 * A step with a finite data process, as a grid carries it. The grid's axes are the rest of the state. Its step draws the
 * kind of edge independently, from the long-run law, so it has every move of the rule with the right mean, and serves to
 * lay a mesh and to find where nothing moves. Whatever depends on the order of the data comes from the edges, or from
 * walkers of the whole step.
 */
import type { Edge } from "../../../../chain/layers.ts";
import { take, variable } from "../../../../formula/build.ts";
import { sizeOf } from "../../../../formula/graph.ts";
import { substitute } from "../../../../formula/rewrite.ts";
import type { Modes } from "../../../../model/process/modes.ts";
import { withFormulas } from "../../../../model/process/rewrite.ts";
import type { Step } from "../../../../model/step.ts";
import { normalised } from "../../../../numerics/arrays.ts";
import { longRunOf, periodOf } from "../../../../numerics/finite-chain.ts";
import type { Process } from "../../scheme.ts";

export interface Carried extends Process {
  readonly step: Step;
  /** For each mode, in the order of `to`. */
  readonly edges: readonly (readonly Edge[])[];
  /** How many different sets of data the edges give. */
  readonly kinds: number;
}

const KIND = variable("long-run:kind");
/** The share of the draws that goes to a kind which only the first steps meet. */
const TRANSIENT = 1e-3;

export function carriedOf(whole: Step, modes: Modes): Carried {
  const { law } = longRunOf(modes);
  const numbers = new Map<string, number>();
  const [edges, shares]: [Edge[][], number[]] = [Array.from(law, () => []), []];
  const tables = modes.given.map((): number[] => []);
  modes.from.forEach((from, edge) => {
    const data = modes.given.map(({ variable: { shape }, values }) =>
      values.subarray(edge * sizeOf(shape), (edge + 1) * sizeOf(shape)),
    );
    const key = data.join();
    if (!numbers.has(key)) {
      numbers.set(key, shares.push(0) - 1);
      data.forEach((values, k) => tables[k].push(...values));
    }
    const [kind, probability] = [numbers.get(key)!, modes.probability[edge]];
    shares[kind] += law[from] * probability;
    edges[from].push({ to: modes.to[edge], probability, kind });
  });

  const kinds = shares.length;
  const parameters = modes.given.map(({ variable: { name, shape } }, k) => ({
    variable: variable(`kinds:${name}`, [kinds, ...shape]),
    values: Float64Array.from(tables[k]),
  }));
  const given = new Map(modes.given.map((own, k) => [own.variable.name, take(parameters[k].variable, KIND)]));
  const probabilities = normalised(Float64Array.from(shares, (share) => share || TRANSIENT / kinds));
  const step: Step = {
    ...withFormulas(modes.step, (formulas) => substitute(formulas, given)),
    parameters: [...modes.step.parameters.filter((own) => !given.has(own.variable.name)), ...parameters],
    // The exemplars of a batch have different rows, so none of them stands for the others.
    data: {
      batch: 1,
      draws: [
        ...modes.step.data.draws,
        { variable: KIND, law: { kind: "index", count: kinds, probabilities } },
      ],
    },
  };
  const labels = whole.state.flatMap((own) => own.labels);
  return {
    step,
    whole,
    kinds,
    edges: edges.map((own) => own.sort((a, b) => a.to - b.to)),
    columns: step.state.flatMap((own) => own.labels.map((label) => labels.indexOf(label))),
    layers: { start: modes.start, period: periodOf(modes, law) },
  };
}

/** The step of a `Carried`, or one made from it, under one kind of data. All kinds share their compiled code. */
export function ofKind(step: Step, kind: number): Step {
  return {
    ...step,
    parameters: [...step.parameters, { variable: KIND, values: Float64Array.of(kind) }],
    data: { ...step.data, draws: step.data.draws.filter((draw) => draw.variable.name !== KIND.name) },
  };
}
