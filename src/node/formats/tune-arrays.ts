/** A tuning's arrays in an `.npz`. An estimate is an array, and another with `_error` after its name. */
import { schedulesOf } from "../../result/text/tune-summary.ts";
import type { Tuned, TuneResult } from "../../result/tune.ts";
import type { Known } from "../../result/types.ts";
import { type Entry, numbers, under } from "./npy.ts";

const estimate = (name: string, known: Known): Entry[] => [
  numbers(name, [known?.value ?? null], []),
  numbers(`${name}_error`, [known?.error ?? null], []),
];

function tunedEntries({ settings, objective, curve }: Tuned): Entry[] {
  return [
    ...estimate("objective", objective),
    ...Object.entries(settings).flatMap(([name, own]) => estimate(`settings/${name}`, own)),
    ...(curve
      ? (["steps", "rates", "objective"] as const).map((key) => numbers(`curve/${key}`, curve[key]))
      : []),
  ];
}

export function tuneEntries(result: TuneResult): Entry[] {
  const { best, trials } = result;
  const tried = trials && [
    ...Object.entries(trials.settings).map(([name, values]) => numbers(`settings/${name}`, values)),
    numbers("objective", trials.values),
    numbers("objective_error", trials.errors),
  ];
  return under("tune", [
    ...schedulesOf(result).flatMap(([name, tuned]) =>
      under(tuned === best ? "best" : name, tunedEntries(tuned)),
    ),
    ...(best.schedule ? [numbers("best/schedule", best.schedule)] : []),
    ...under("trials", tried ?? []),
  ]);
}
