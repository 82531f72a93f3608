/** One question's numbers as a table for people: a row for each quantity, the methods side by side. */
import { counted, formatCount, formatEstimate } from "./format.ts";
import { answersOf, type Part, spreadOver } from "./parts.ts";
import { keyOf, labelOf, type Quantity, quantitiesOf } from "./quantities.ts";
import type { Known, MethodName } from "./types.ts";

/** How much of a result to show. */
export interface Room {
  steps: number;
  weights: number;
  /** Quantiles are shown while there are at most this many distributions: steps × weights. */
  detailed: number;
}

export interface Row {
  /** The step, on the first row of a snapshot. */
  step?: string;
  label: string;
  /** One for each method. */
  cells: string[];
}

export interface Table {
  methods: MethodName[];
  rows: Row[];
  /** What there was no room for. */
  omitted?: string;
}

/** Whether a row says anything: most runs have nothing diverged, and a sole target is reached if any is. */
function informs({ kind }: Quantity, estimates: Known[], part: Part): boolean {
  if (kind === "diverged") return estimates.some((estimate) => estimate && estimate.value > 0);
  if (kind === "target") return Object.keys(part.model.targets).length > 1;
  return (kind === "mean" && part.command === "passage") || estimates.some((estimate) => estimate !== null);
}

function choose(part: Part, all: Quantity[], room: Room): { shown: Quantity[]; omitted?: string } {
  const allSteps = [...new Set(all.flatMap(({ step }) => step ?? []))];
  const steps = spreadOver(allSteps, room.steps);
  const allWeights = part.command === "passage" ? ["T"] : part.model.weights;
  const weights = allWeights.slice(0, room.weights);
  const detailed = part.command === "passage" || Math.max(1, steps.length) * weights.length <= room.detailed;
  const shown = all.filter(({ kind, name = "", step }) => {
    if (step !== undefined && !steps.includes(step)) return false;
    if (kind === "quantile") return detailed && weights.includes(name);
    return kind === "mean" || kind === "variance" ? weights.includes(name) : true;
  });
  const shares = [
    ...(steps.length < allSteps.length ? [`${steps.length} of ${counted(allSteps.length, "step")}`] : []),
    ...(weights.length < allWeights.length
      ? [`${weights.length} of ${counted(allWeights.length, "weight")}`]
      : []),
  ];
  return shares.length > 0 ? { shown, omitted: `${shares.join(" and ")} shown` } : { shown };
}

export function tableOf(part: Part, room: Room): Table {
  const answers = answersOf(part);
  const columns = answers.map(
    ({ answer }) => new Map(quantitiesOf(answer).map((item) => [keyOf(item), item])),
  );
  const { shown, omitted } = choose(part, [...(columns.at(0)?.values() ?? [])], room);
  const rows = shown
    .map((quantity) => ({
      quantity,
      estimates: columns.map((column) => column.get(keyOf(quantity))?.estimate ?? null),
    }))
    .filter(({ quantity, estimates }) => informs(quantity, estimates, part))
    .map(({ quantity, estimates }, i, kept): Row => {
      const opens = part.command === "evolve" && quantity.step !== kept[i - 1]?.quantity.step;
      return {
        ...(opens && { step: formatCount(quantity.step ?? 0) }),
        label: labelOf(quantity),
        cells: estimates.map(formatEstimate),
      };
    });
  return { methods: answers.map(({ method }) => method), rows, omitted };
}
