/** What the terminal and the page say about a tuning, as text without any styling. */
import { listed } from "../../formula/wording.ts";
import { spreadOver } from "../parts.ts";
import { BASELINES, type Tuned, type TuneResult } from "../tune.ts";
import { counted, formatCount, formatEstimate, formatNumber } from "./format.ts";
import { targetOf } from "./summary.ts";

const SHOWN_RATES = 6;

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

/** Each has a label, an estimate and a remark. */
export function tuneRows(result: TuneResult): [string, string, string][] {
  const { best, settings } = result;
  if (best.schedule) {
    return schedulesOf(result).map(([name, tuned]) => [
      name,
      formatEstimate(tuned.objective),
      Object.entries(tuned.settings)
        .map(([key, estimate]) => `${key} = ${formatEstimate(estimate)}`)
        .join(", "),
    ]);
  }
  const rows = Object.entries(best.settings).map(([name, estimate]): [string, string, string] => {
    const range = settings.over![name].map((end) => formatNumber(end)).join(" to ");
    const place = Object.hasOwn(best.onBound, name) ? `the ${best.onBound[name]} end of` : "within";
    return [name, formatEstimate(estimate), `${place} ${range}`];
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
