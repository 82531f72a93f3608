/** The question `tune`: its options, and its result. */
import { decimalOf } from "../../formula/decimal.ts";
import { plainText } from "../../formula/typography.ts";
import { quoted } from "../../formula/wording.ts";
import type { Pool } from "../../host/pool.ts";
import { describe } from "../../model/describe.ts";
import { ModelError } from "../../model/error.ts";
import { ruleWith } from "../../model/lower/lower.ts";
import type { Model } from "../../model/model.ts";
import { isRecord } from "../../model/record.ts";
import type { TuneResult } from "../../result/tune.ts";
import { QUESTION_KINDS, type QuestionKind } from "../../result/types.ts";
import { checkTuneOptions } from "../check.ts";
import { headerOf, inquire, questionOf, settingsOf } from "../inquiry.ts";
import type { EngineOptions } from "../options.ts";
import { oneOf, shown } from "../values.ts";
import { goalOf, type Tuning } from "./objective.ts";
import { tuneSchedule } from "./schedule.ts";
import { tuneSettings } from "./settings.ts";

function rangeOf(given: unknown, subject: string): [number, number] {
  const ends =
    typeof given === "string"
      ? plainText(given)
          .split(":")
          .map((end) => decimalOf(end.trim()))
      : given;
  if (Array.isArray(ends) && ends.length === 2 && ends.every(Number.isFinite) && ends[0] < ends[1])
    return [ends[0], ends[1]];
  const written = Array.isArray(given) ? `[${given.map(shown).join(", ")}]` : shown(given);
  throw new ModelError(`${subject} takes two numbers, as low:high with low < high, not ${written}.`);
}

function rangesOf(over: unknown): Record<string, [number, number]> {
  if (!isRecord(over))
    throw new ModelError(`over must be an object of names and ranges, not ${shown(over)}.`);
  return Object.fromEntries(
    Object.entries(over).map(([name, range]) => [name, rangeOf(range, `In over, ${quoted(name)}`)]),
  );
}

export async function tune<Q extends QuestionKind>(
  pool: Pool,
  question: Q,
  model: Model,
  given: unknown,
  defaults: EngineOptions,
): Promise<TuneResult<Q>> {
  const kind = oneOf(QUESTION_KINDS)(question, "question");
  const { over, schedule, minimize, maximize, onProgress, ...shared } = {
    ...defaults,
    ...checkTuneOptions(given ?? {}),
  };
  if ((over === undefined) === (schedule === undefined))
    throw new ModelError(
      "tune needs either over, such as rate=0.001:0.3, or schedule, such as 0:0.3, and not both.",
    );
  if (kind === "evolve" && shared.at?.length !== 1)
    throw new ModelError(
      "tune evolve needs one step in at, such as 1000: that at which the objective counts.",
    );
  if (shared.method && shared.method.length > 1)
    throw new ModelError("tune searches by one method. Name only one.");
  const goal = goalOf(kind, ruleWith(model, shared), minimize, maximize);
  const options = { ...shared, expect: kind === "passage" ? [] : [goal.formula] };
  const host = pool.host(options);
  await host.pause();
  let latest = 0;
  const tell: Tuning["tell"] = (task, done) =>
    onProgress?.({ task, done: (latest = Math.max(latest, done)) });
  const tuning = { goal, model, options, host, tell };

  const searched =
    over === undefined ? { schedule: rangeOf(schedule, "schedule") } : { over: rangesOf(over) };
  const { sample, ...outcome } = await (searched.over
    ? tuneSettings(tuning, searched.over)
    : tuneSchedule(tuning, searched.schedule));
  tell("done", 1);

  const chosen = Object.entries(outcome.best.settings).map(([name, { value }]) => [name, value]);
  const inquiry = inquire(
    model,
    { ...options, set: { ...options.set, ...sample.set, ...Object.fromEntries(chosen) } },
    host,
  );
  const asked = questionOf(kind, inquiry, options.at ?? []);
  const { method, tolerance: _ownDefault, ...common } = settingsOf(inquiry, asked, [outcome.method]);
  return {
    ...headerOf("tune", inquiry),
    model: { ...inquiry.record, formulas: describe(model, options).formulas },
    question,
    settings: {
      ...searched,
      [goal.sign > 0 ? "minimize" : "maximize"]: goal.formula,
      ...(options.method && { method }),
      ...common,
      set: options.set ?? {},
      expect: [],
      ...(options.tolerance !== undefined && { tolerance: options.tolerance }),
    },
    ...outcome,
  };
}
