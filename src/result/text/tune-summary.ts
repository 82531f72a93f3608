/** What the terminal and the page say about a tuning, as text without any styling. */
import { listed } from "../../formula/wording.ts";
import { spreadOver } from "../parts.ts";
import { BASELINES, type Tuned, type TuneResult } from "../tune.ts";
import type { Known } from "../types.ts";
import { counted, formatCount, formatEstimate, formatNumber, formatWithin } from "./format.ts";
import { targetOf } from "./summary.ts";

const SHOWN_RATES = 6;
const DIGITS = { from: 10, to: 16, by: 2 };

export function tuneHeading({ settings: { over } }: TuneResult): string {
  return `The best ${over ? listed(Object.keys(over)) : "schedule"}`;
}

/** "mean of the cost". */
export function objectiveLabel({ question, settings: { minimize, maximize } }: TuneResult): string {
  const formula = minimize ?? maximize;
  if (question === "passage" && formula !== "T") return `chance of ${formula} first`;
  return `mean of ${formula === "cost" ? "the cost" : formula}`;
}

export function tunePreface(result: TuneResult): string[] {
  const { question, settings } = result;
  const when = {
    evolve: ` at step ${formatCount(settings.at?.[0] ?? 0)}`,
    equilibrium: " in the long run",
    passage: "",
  };
  const aim = `The ${settings.minimize === undefined ? "greatest" : "least"} ${objectiveLabel(result)}${when[question]}.`;
  return [question === "passage" ? `${aim} ${targetOf(result)}.` : aim];
}

/** The best of each kind that it has: the free schedule first, then the baselines. */
export function schedulesOf({ best, baselines = {} }: TuneResult): [name: string, tuned: Tuned][] {
  return [
    ["free", best],
    ...BASELINES.flatMap((name): [string, Tuned][] => (baselines[name] ? [[name, baselines[name]]] : [])),
  ];
}

/** With as many more digits as it takes to show the differences that exceed the errors. */
function toldApart(estimates: readonly Known[]): string[] {
  const differ = (a: Known, b: Known) => a && b && Math.abs(a.value - b.value) > a.error + b.error;
  let texts = estimates.map(formatEstimate);
  const isBlurred = () =>
    estimates.some((a, i) => estimates.some((b, j) => texts[i] === texts[j] && differ(a, b)));
  for (let digits = DIGITS.from; digits <= DIGITS.to && isBlurred(); digits += DIGITS.by)
    texts = estimates.map((own) => formatWithin(own, digits));
  return texts;
}

/** Each has a label, an estimate and a remark. */
export function tuneRows(result: TuneResult): [string, string, string][] {
  const { best, settings } = result;
  if (best.schedule) {
    const schedules = schedulesOf(result);
    const objectives = toldApart(schedules.map(([, tuned]) => tuned.objective));
    return schedules.map(([name, tuned], k) => [
      name,
      objectives[k],
      Object.entries(tuned.settings)
        .map(([key, estimate]) => `${key} = ${formatEstimate(estimate)}`)
        .join(", "),
    ]);
  }
  const rows = Object.entries(best.settings).map(([name, estimate]): [string, string, string] => {
    const range = settings.over![name].map((end) => formatNumber(end)).join(" to ");
    const place = Object.hasOwn(best.onBound, name) ? `the ${best.onBound[name]} end of` : "within";
    // A wide error leaves the value no digits, though it is still the one to use.
    const found =
      estimate.error > Math.abs(estimate.value) ? `, found at ${formatNumber(estimate.value)}` : "";
    return [name, formatEstimate(estimate), `${place} ${range}${found}`];
  });
  return [...rows, [objectiveLabel(result), formatEstimate(best.objective), ""]];
}

/** A few of the free rates. */
export function tuneFindings({ best: { schedule } }: TuneResult): string[] {
  if (!schedule) return [];
  const rates = spreadOver([...schedule.entries()], SHOWN_RATES).map(
    ([n, rate]) => `${formatNumber(rate, 3)} at n = ${formatCount(n)}`,
  );
  return [`The free rate is ${listed(rates)}.`];
}

/** How it was found, and what that does not show. */
export function tuneEffort({
  search: { by, method, evaluations, failures, walkers },
  method: checker,
}: TuneResult): string {
  const way = { settings: "", adjoint: " and its adjoint", knots: ", over a few knots" }[by];
  const each = walkers ? `, each of ${counted(walkers, "learner")}` : "";
  const lost = failures ? ` Of these, ${formatCount(failures)} diverged or had no bound.` : "";
  const limit =
    by === "settings"
      ? "A narrow optimum between the trials could be missed."
      : "The free schedule is a local optimum.";
  return `Found in ${counted(evaluations, "evaluation")} by ${method}${way}${each}.${lost} The best was checked afresh by ${checker}. ${limit}`;
}
