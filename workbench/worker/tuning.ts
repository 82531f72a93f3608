/** The search for the best rate. */
import {
  type ModelDescription,
  ModelError,
  type QuestionKind,
  refusals,
  type TuneOptions,
} from "weightspace";
import type { Offer, Settings, Span } from "../protocol.ts";
import { MOST_DRAWN, VIEWS } from "../views.ts";
import { inPageWords } from "./advice.ts";
import type { Job, Watcher } from "./passes.ts";
import type { Findings } from "./picture.ts";
import { measureOf } from "./plan.ts";
import type { Variant } from "./subject.ts";

/** In seconds of one core: for the search, and again for the check of its best. */
const BUDGET = 8;
/** Of a passage's grids, which would otherwise take most of a minute. */
const TOLERANCE = 0.02;
/** Against the model's own rate. One with a schedule has none, and gets the wide range. */
const REACH: Span = [1 / 20, 10];
const WIDE: Span = [1e-4, 1];

/** A passage comes first unless it would have to be simulated at rates where it all but never ends, and a cost will do. */
export function aimsOf({ targets, stateVariables, definition }: ModelDescription): QuestionKind[] {
  const others: QuestionKind[] = ["evolve", "equilibrium"];
  if (Object.keys(targets).length === 0) return others;
  return stateVariables > MOST_DRAWN && definition.loss !== undefined
    ? [...others, "passage"]
    : ["passage", ...others];
}

export function aimOf({ aim }: Settings, written: ModelDescription): QuestionKind {
  const aims = aimsOf(written);
  return aims.find((each) => each === aim) ?? aims[0];
}

export function usualRates({ scalars: { rate } }: ModelDescription): Span {
  return rate > 0 ? (REACH.map((factor) => Number((factor * rate).toPrecision(2))) as Span) : WIDE;
}

interface Search {
  question: QuestionKind;
  options: TuneOptions;
}

export function tuningPlan(
  variant: Variant,
  steps: number,
  settings: Settings,
): Search & { offers: Offer[] } {
  const { model, changes, written, description } = variant;
  const question = aimOf(settings, written);
  const usual = usualRates(written);
  const { lowest = usual[0], highest = usual[1], effort = 1, methods } = settings;
  if (!(lowest > 0 && lowest < highest))
    throw new ModelError("The lowest rate must be above 0, and below the highest rate.");
  const { rate: _searched, ...set } = changes.set;
  const measure = question === "passage" ? undefined : (variant.measure ?? measureOf(description));
  // Any option of a simulation would keep the search from a quicker method.
  const common = { ...changes, set, at: question === "evolve" ? steps : undefined };
  const refused = refusals(question, model, { ...common, set: { ...set, rate: lowest }, expect: measure });
  const method = VIEWS.best.methods.find((each) => methods?.includes(each) && refused[each] === null);
  const offers = VIEWS.best.methods.map((each) => ({
    method: each,
    isOn: each === method,
    refusal: refused[each] && inPageWords(refused[each], "best"),
  }));
  const over = { rate: [lowest, highest] } as const;
  const options: TuneOptions = {
    ...common,
    over,
    minimize: measure,
    method,
    budget: effort * BUDGET,
    tolerance: question === "passage" ? TOLERANCE / effort : undefined,
  };
  return { question, options, offers };
}

export async function tunedPass(
  { engine, variant: { model, file }, signal }: Pick<Job, "engine" | "variant" | "signal">,
  { question, options }: Search,
  watch: Watcher,
): Promise<Findings> {
  const onProgress: TuneOptions["onProgress"] = ({ done }) => watch({ done }, undefined);
  const part = await engine.tune(question, model, { ...options, signal, onProgress });
  return { view: "best", quality: "final", file, part };
}
