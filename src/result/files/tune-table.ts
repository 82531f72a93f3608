/** A tuning as a table: a row for each trial, or for each step of the free schedule. */
import type { TuneResult } from "../tune.ts";

export function tuneTable({ best, trials }: TuneResult): { fields: string[]; data: unknown[][] } {
  if (best.schedule) return { fields: ["step", "rate"], data: [...best.schedule.entries()] };
  const names = Object.keys(best.settings);
  const own = ["status", "objective", "objective.error"];
  const tried = Array.from(trials?.values ?? [], (value, k) => [
    ...names.map((name) => trials!.settings[name][k]),
    ...(Number.isNaN(value) ? ["failed", undefined, undefined] : ["trial", value, trials!.errors[k]]),
  ]);
  return {
    // A constant may be called "status".
    fields: [...names.map((name) => (own.includes(name) ? `over.${name}` : name)), ...own],
    data: [
      [
        ...names.map((name) => best.settings[name].value),
        "best",
        best.objective?.value,
        best.objective?.error,
      ],
      ...tried,
    ],
  };
}
