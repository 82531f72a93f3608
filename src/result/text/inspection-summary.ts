/** What the terminal and the page say about an inspection, as text without any styling. */
import { listed } from "../../formula/wording.ts";
import type { Optimum } from "../inspection.ts";
import type { InspectResult } from "../types.ts";
import { counted, formatNumber } from "./format.ts";
import type { Verdict } from "./summary.ts";
import { ALL_WEIGHTS } from "./table.ts";

export const INSPECTION_HEADING = "What the rule looks like";

/** A list is cut short after this many numbers, and the optima after this many lines. */
const MOST = { numbers: 3, optima: 12, inBrief: 4 };
/** Against the range: a coordinate is shown to this. */
const RESOLUTION = 1e-5;

/** A label is empty where its text goes on from the line before. */
export type Finding = [label: string, text: string];

function listOf(texts: string[], most = MOST.numbers): string {
  if (texts.length === 1) return texts[0];
  return `(${(texts.length > most ? [...texts.slice(0, MOST.numbers), "…"] : texts).join(", ")})`;
}

const formatted = (values: number[]) => values.map((value) => formatNumber(value));
const numbers = (values: number[]) => listOf(formatted(values));

function placeOf({ model, range }: InspectResult, at: number[]): string {
  const rounded = at.map((x, k) => {
    const unit = 10 ** Math.floor(Math.log10(RESOLUTION * (range[k][1] - range[k][0])));
    return Math.round(x / unit) * unit;
  });
  return `${listOf(model.weights, ALL_WEIGHTS)} = ${listOf(formatted(rounded), ALL_WEIGHTS)}`;
}

function pointFindings(result: InspectResult): Finding[] {
  const { at, cost, drift, diffusion, meanSquare, moments } = result.point;
  const isSmall = diffusion !== null && at.length <= MOST.numbers;
  const rows = isSmall ? diffusion.map(numbers) : [`${numbers(meanSquare)} on the diagonal`];
  const higher = moments?.slice(2).map((moment) => (moment === null ? "—" : formatNumber(moment)));
  return [
    ["start", `${listOf(result.model.weights)} = ${numbers(at)}`],
    ...labelled("cost there", cost === null ? [] : [formatNumber(cost)]),
    ["drift <H>", numbers(drift)],
    ...labelled(at.length === 1 ? "diffusion <H²>" : "diffusion <H Hᵀ>", rows),
    ...labelled("<H³> to <H⁶>", higher ? [higher.join(", ")] : []),
  ];
}

function labelled(label: string, texts: string[]): Finding[] {
  return texts.map((text, k) => [k === 0 ? label : "", text]);
}

function optimumText(result: InspectResult, { at, cost, noiseFree, flat }: Optimum): string {
  const facts = [
    placeOf(result, at),
    cost !== null && `cost ${formatNumber(cost)}`,
    noiseFree && "free of noise",
    flat && "in a flat region",
  ];
  return facts.filter(Boolean).join(", ");
}

/** Where there is no room for all, those of lowest cost are shown. */
function optimumFindings(result: InspectResult, most: number): Finding[] {
  const { optima } = result;
  if (!optima) return [];
  if (optima.length === 0) return [["optima", "none in the range"]];
  const best = optima.toSorted((a, b) => (a.cost ?? 0) - (b.cost ?? 0)).slice(0, most);
  const texts = optima
    .filter((optimum) => best.includes(optimum))
    .map((optimum) => optimumText(result, optimum));
  const rest = optima.length > most ? [`and ${counted(optima.length - most, "other")}`] : [];
  return labelled(optima.length === 1 ? "optimum" : "optima", [...texts, ...rest]);
}

function noiseFreeFindings(result: InspectResult, most: number): Finding[] {
  const points = result.noiseFreePoints ?? [];
  const texts = points.slice(0, most).map(({ at, lyapunov, attracts }) => {
    const rates = attracts?.map((interval) => formatted(interval).join(" to "));
    const facts = [
      placeOf(result, at),
      lyapunov !== null && `Lyapunov exponent ${formatNumber(lyapunov)}`,
      rates && (rates.length > 0 ? `attracts at rates ${listed(rates)}` : "attracts at no rate"),
    ];
    return facts.filter(Boolean).join(", ");
  });
  const rest = points.length > most ? [`and ${counted(points.length - most, "other")}`] : [];
  return labelled(points.length === 1 ? "noise-free point" : "noise-free points", [...texts, ...rest]);
}

/** One weight has no spread to speak of. */
function filterFindings({ minimumCost, eigenvalueSpread, misadjustment, model }: InspectResult): Finding[] {
  const figures = {
    "minimum cost": minimumCost,
    "eigenvalue spread": model.weights.length > 1 ? eigenvalueSpread : undefined,
    misadjustment,
  };
  return Object.entries(figures).flatMap(([label, value]) =>
    labelled(label, value === undefined ? [] : [formatNumber(value)]),
  );
}

function potentialText({ potentialConditions, model }: InspectResult): string[] {
  if (!potentialConditions) return [];
  const { hold, curl } = potentialConditions;
  if (hold)
    return [
      model.weights.length === 1
        ? "hold, as always for the drift and noise of one weight"
        : "hold: Z has no curl",
    ];
  if (curl === null) return ["do not apply: some direction has no noise, so Z does not exist"];
  return [`fail: the curl of Z reaches ${formatNumber(curl, 2)}`];
}

/** With what each is the limit for. */
function limitsOf({ stability }: InspectResult): { name: string; limit: number | null; isBound: boolean }[] {
  if (!stability) return [];
  const { mean, meanSquare, almostSure } = stability;
  const limits = { "the mean": mean, "the mean square": meanSquare, "single runs": almostSure };
  return Object.entries(limits).map(([name, limit]) => ({
    name,
    limit,
    isBound: stability.isUpperBound === true && name === "the mean square",
  }));
}

function limitText(limit: number | null): string {
  if (limit === null) return "not known";
  if (limit === 0) return "none";
  return limit === Infinity ? "all" : `up to ${formatNumber(limit)}`;
}

/** A report is `brief`: it leaves out the start and the range. */
export function findingsOfRule(result: InspectResult, brief: boolean): Finding[] {
  const range = result.range.map((interval) => interval.map((end) => formatNumber(end, 3)).join(" to "));
  return [
    ...(brief ? [] : [...pointFindings(result), ...labelled("range", [listOf(range)])]),
    ...optimumFindings(result, brief ? MOST.inBrief : MOST.optima),
    ...noiseFreeFindings(result, brief ? MOST.inBrief : MOST.optima),
    ...(brief ? [] : filterFindings(result)),
    ...labelled("potential conditions", potentialText(result)),
    ...labelled(
      "stable rates",
      limitsOf(result).map(
        ({ name, limit, isBound }) => `${limitText(limit)}${isBound ? ", or less," : ""} for ${name}`,
      ),
    ),
  ];
}

/** On which side of each limit the rate lies. One verdict, or none if no limit is known. */
export function stabilityVerdicts(result: InspectResult): Verdict[] {
  const { hasMemory, largestRate, isUpperBound, meanSquare } = result.stability ?? {};
  const rate = largestRate ?? result.rate;
  const where = (side: (limit: number) => boolean) =>
    limitsOf(result).flatMap(({ name, limit, isBound }) =>
      limit !== null && side(limit) && !(isBound && rate < limit) ? name : [],
    );
  const [below, above] = [where((limit) => rate < limit), where((limit) => rate >= limit)];
  if (below.length + above.length === 0) return [];
  const clauses = [
    ...(below.length > 0 ? [`stable for ${listed(below)}`] : []),
    ...(above.length > 0 ? [`unstable for ${listed(above)}`] : []),
  ];
  // A rate that is stable for the mean alone may be far too high.
  const isOpen = above.length === 0 && (meanSquare === null || isUpperBound === true);
  const doubt = isOpen ? " Whether it is for the mean square is not known." : "";
  const premise = hasMemory
    ? ""
    : " This assumes that inputs which multiply the weights are independent from step to step.";
  const grade = above.length === 0 && !isOpen ? "good" : below.length === 0 ? "poor" : "fair";
  const text = `The ${largestRate === undefined ? "rate" : "largest rate"} ${formatNumber(rate)} is ${clauses.join(", but ")}.${doubt}${premise}`;
  return [{ grade, text }];
}
