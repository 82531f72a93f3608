/** One point of a sweep. It is the single question, asked in the same way on any thread or machine. */
import type { QuestionHost } from "../../host/pool.ts";
import { isLackOfMemory } from "../../kernel/wasm/memory.ts";
import { type PortableModel, unpacked } from "../../model/read/portable.ts";
import { withoutArrays } from "../../result/files/json.ts";
import type { SweepPoint } from "../../result/sweep.ts";
import type { QuestionKind } from "../../result/types.ts";
import { gather, posed } from "../ask.ts";
import type { CheckedOptions } from "../check.ts";
import { choose } from "../choose.ts";
import { inquire } from "../inquiry.ts";
import type { Progress } from "../options.ts";
import { settingsAt, type Swept } from "./over.ts";

/** Without those that belong to the call, and change no digit. */
export type SharedOptions = Omit<CheckedOptions, "threads" | "signal" | "onProgress" | "onResult">;

/** Plain data, on which a point's digits depend alone. */
export interface SweepJob {
  readonly question: QuestionKind;
  readonly model: PortableModel;
  readonly swept: readonly Swept[];
  readonly options: SharedOptions;
  readonly keepsArrays: boolean;
}

export function optionsAt(
  { swept, options }: Pick<SweepJob, "swept" | "options">,
  index: number,
): SharedOptions {
  const settings = settingsAt(swept, index);
  const changed = (option: Swept["option"]) => ({
    ...options[option],
    ...Object.fromEntries(
      swept.flatMap((each) => (each.option === option ? [[each.name, settings[each.name]]] : [])),
    ),
  });
  return { ...options, set: changed("set"), start: changed("start") };
}

export type PointSolver = (index: number, onProgress?: (progress: Progress) => void) => Promise<SweepPoint>;

export function pointSolver(job: SweepJob, host: QuestionHost): PointSolver {
  const model = unpacked(job.model);
  return async (index, onProgress) => {
    const settings = settingsAt(job.swept, index);
    try {
      const inquiry = inquire(model, { ...optionsAt(job, index), onProgress }, host);
      const question = await posed(job.question, inquiry);
      const methods = choose(inquiry.step, question, job.options.method);
      const { results, comparison, warnings } = await gather(inquiry, question, methods);
      const kept = job.keepsArrays ? results : withoutArrays(results);
      return { settings, results: kept, ...(comparison && { comparison }), warnings };
    } catch (error) {
      // An abort is no failure of the point: this throws it again.
      await host.pause();
      // Nor is this machine's limit, which a store would keep as the answer for every other.
      if (isLackOfMemory(error)) throw error;
      return { settings, results: {}, failure: (error as Error).message, warnings: [] };
    }
  };
}
