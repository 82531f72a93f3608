/** The command line that gives a result again. */
import { inspectionsOf, partsOf, type Result } from "../parts.ts";
import type { SweepSettings } from "../sweep.ts";
import type { TuneSettings } from "../tune.ts";
import type { Settings } from "../types.ts";

/** For a POSIX shell. */
function shellWord(word: string): string {
  return /^[\w,.:=+/-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

const assignments = (values: Settings["set"]) =>
  Object.entries(values).map(([name, value]) => `${name}=${value}`);

/** `low:high:count` where that says the same in less. */
function stepsText(steps: number[]): string {
  const even = steps.length > 4 && steps.every((step, k) => step === steps[0] + k * (steps[1] - steps[0]));
  return even ? `${steps[0]}:${steps[steps.length - 1]}:${steps.length}` : steps.join(",");
}

function flagsOf(settings: Partial<SweepSettings>): Record<string, unknown> {
  const { over = {}, method, set = {}, start = {}, at, grid, paths, ...rest } = settings;
  return {
    over: Object.entries(over).map(([name, values]) => `${name}=${values.join()}`),
    method: method?.join(","),
    set: assignments(set),
    start: assignments(start),
    at: at?.length ? stepsText(at) : undefined,
    grid: grid?.join(","),
    paths: paths || undefined,
    ...rest,
  };
}

/** A range is one word. */
function withRangesWritten({ over = {}, schedule, ...rest }: TuneSettings): Partial<SweepSettings> {
  const ranges = Object.entries(over).map(([name, range]) => [name, [range.join(":")]]);
  return { over: Object.fromEntries(ranges), ...(schedule && { schedule: schedule.join(":") }), ...rest };
}

/** One command for each question, with `file` standing for the model. */
export function commandsOf(result: Result, file: string): string[] {
  const asked =
    result.command === "sweep"
      ? [{ command: `sweep ${result.question}`, settings: result.settings }]
      : result.command === "tune"
        ? [{ command: `tune ${result.question}`, settings: withRangesWritten(result.settings) }]
        : [...inspectionsOf(result), ...partsOf(result)];
  const model = shellWord(file.startsWith("-") ? `./${file}` : file);
  return asked.map(({ command, settings }) => {
    const flags = Object.entries(flagsOf(settings)).flatMap(([name, value]) =>
      value === true
        ? `--${name}`
        : ([value ?? []].flat() as (string | number)[]).flatMap((each) => [
            `--${name}`,
            shellWord(String(each)),
          ]),
    );
    return ["weightspace", command, model, ...flags].join(" ");
  });
}
