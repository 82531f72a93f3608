/** One question's numbers as a table for people: a row for each quantity, the methods side by side. */
import { answersOf, type Part, spreadOver } from "../parts.ts";
import { isPower, keyOf, quantitiesOf, type Quantity, unitsOf } from "../quantities.ts";
import { FEW_WEIGHTS, type Known, type MethodName } from "../types.ts";
import { counted, formatCount, formatEstimate, formatMeanTime } from "./format.ts";

/** How much of a result to show. */
export interface Room {
  steps: number;
  /** A table that is `detailed` shows a few more if that is all of them, and they stand at one step only. */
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
  /** The numbers behind them. */
  estimates: Known[];
  /** The step of the snapshot that it belongs to. */
  snapshot?: number;
}

export interface Table {
  methods: MethodName[];
  rows: Row[];
  /** What there was no room for. */
  omitted?: string;
}

/** Up to this many weights, as in a regression, each has a meaning of its own and none stands for the others. */
export const ALL_WEIGHTS = 12;

/** Whether a row says anything: most runs have nothing diverged, a sole target is reached if any is, and a restricted mean is most often the mean. */
function informs({ kind }: Quantity, estimates: Known[], part: Part): boolean {
  if (kind === "diverged") return estimates.some((estimate) => estimate && estimate.value > 0);
  if (kind === "restrictedMean" && part.command === "passage") {
    const { mean, arrives } = part.results.simulation ?? {};
    return !mean || mean.error === Infinity || arrives?.value !== 1;
  }
  if (kind === "target") return Object.keys(part.model.targets).length > 1;
  return (kind === "mean" && part.command === "passage") || estimates.some((estimate) => estimate !== null);
}

function choose(part: Part, all: Quantity[], room: Room): { shown: Quantity[]; omitted?: string } {
  const allSteps = [...new Set(all.flatMap(({ step }) => step ?? []))];
  const steps = spreadOver(allSteps, room.steps);
  const allWeights = part.command === "passage" ? ["T"] : part.model.weights;
  const isMany = allWeights.length > FEW_WEIGHTS && all.some(isPower);
  const isWhole = room.detailed > 0 && allWeights.length <= ALL_WEIGHTS && (isMany || steps.length <= 1);
  const weights = isWhole ? allWeights : allWeights.slice(0, room.weights);
  const detailed =
    part.command === "passage" ||
    (weights.length === allWeights.length && Math.max(1, steps.length) * weights.length <= room.detailed);
  const shown = all.filter(({ kind, name = "", step, level }) => {
    if (step !== undefined && !steps.includes(step)) return false;
    // A learning curve needs one row a step; the rest is shown at the last.
    if (isMany && step !== steps.at(-1) && (level || kind === "mean" || kind === "variance")) return false;
    if (kind === "cost") return !level || room.detailed > 0;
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

/** To arrive within a simulation's steps is not to arrive at all, so each has its row. */
const rowOf = (quantity: Quantity) => `${keyOf(quantity)} ${quantity.horizon}`;

export function tableOf(part: Part, room: Room): Table {
  const answers = answersOf(part);
  // Of very many weights, only the first can have rows.
  const first = new Set(["T", ...part.model.weights.slice(0, Math.max(ALL_WEIGHTS, room.weights))]);
  const mayShow = ({ kind, name = "" }: Quantity) =>
    first.has(name) || !["mean", "variance", "quantile"].includes(kind);
  const columns = answers.map(
    ({ answer }) =>
      new Map(
        quantitiesOf(answer)
          .filter(mayShow)
          .map((item) => [rowOf(item), item]),
      ),
  );
  const fullest = columns.toSorted((a, b) => b.size - a.size).at(0);
  const arrivals = columns.flatMap((column) => [...column].filter(([, { kind }]) => kind === "arrives"));
  const { shown, omitted } = choose(part, [...new Map([...arrivals, ...(fullest ?? [])]).values()], room);
  const rows = shown
    .map((quantity) => ({
      quantity,
      estimates: columns.map((column) => column.get(rowOf(quantity))?.estimate ?? null),
    }))
    .filter(({ quantity, estimates }) => informs(quantity, estimates, part))
    .map(({ quantity, estimates }, i, kept): Row => {
      const opens = part.command === "evolve" && quantity.step !== kept[i - 1]?.quantity.step;
      const { label, convert } = unitsOf(quantity, part.settings);
      const inUnits = estimates.map(convert);
      return {
        ...(part.command === "evolve" && { snapshot: quantity.step }),
        ...(opens && { step: formatCount(quantity.step ?? 0) }),
        label,
        cells: inUnits.map(
          part.command === "passage" && quantity.kind === "mean" ? formatMeanTime : formatEstimate,
        ),
        estimates: inUnits,
      };
    });
  return { methods: answers.map(({ method }) => method), rows, omitted };
}
