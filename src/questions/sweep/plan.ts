/** What a sweep settles before any work: its points, the options that they share, and that some of them can be asked. */
import { quoted } from "../../formula/wording.ts";
import type { QuestionHost } from "../../host/pool.ts";
import { blockSize } from "../../methods/simulation/blocks.ts";
import { describe } from "../../model/describe.ts";
import { ModelError } from "../../model/error.ts";
import { ruleWith } from "../../model/lower/lower.ts";
import type { Model } from "../../model/model.ts";
import { packed } from "../../model/read/portable.ts";
import { spreadOver } from "../../result/parts.ts";
import type { SweepResult, SweepSettings } from "../../result/sweep.ts";
import type { QuestionKind } from "../../result/types.ts";
import { ask, posed } from "../ask.ts";
import { choose } from "../choose.ts";
import { headerOf, inquire, settingsOf } from "../inquiry.ts";
import { drawsSamples, traitsOf } from "../methods.ts";
import { sizeOf, sweptOf } from "./over.ts";
import { optionsAt, type SharedOptions, type SweepJob } from "./point.ts";

/** If none of so many points, evenly spread, can be asked, the mistake is taken to be in the sweep. */
const MOST_TRIALS = 100;

export interface Plan {
  readonly job: SweepJob;
  readonly header: Omit<SweepResult, "points" | "barriers" | "warnings">;
  /** How many threads one point can keep busy. */
  readonly width: number;
  /** Throws if this machine lacks the back end, which must not be recorded as a failure of each point. */
  readonly checkBackend: () => Promise<void>;
}

export interface Request {
  readonly question: QuestionKind;
  readonly model: Model;
  readonly over: unknown;
  readonly arrays: boolean | undefined;
  readonly options: SharedOptions;
}

export async function planSweep(request: Request, host: QuestionHost): Promise<Plan> {
  const { question, model, options } = request;
  const swept = sweptOf(request.over, ruleWith(model, options));
  const both = swept.find(({ name, option }) => Object.hasOwn(options[option] ?? {}, name));
  if (both)
    throw new ModelError(`${quoted(both.name)} is in both over and ${both.option}. Leave it out of one.`);

  const { inquiry, settings: sample } = await firstAskable({ ...request, swept }, host);
  const { method, tolerance: _ownDefault, ...common } = sample;
  const keepsArrays = Boolean(request.arrays || common.paths || common.maps);
  const settings: SweepSettings = {
    over: Object.fromEntries(swept.map(({ name, values }) => [name, values])),
    ...(options.method && { method }),
    ...common,
    set: options.set ?? {},
    start: options.start ?? {},
    ...(options.tolerance !== undefined && { tolerance: options.tolerance }),
    ...(keepsArrays && { arrays: true }),
  };
  const samples = method.map(traitsOf).some(drawsSamples);
  const blocks = Math.ceil(sample.walkers / blockSize(sample.walkers, 1, 1));
  return {
    // All points of `evolve` get the steps that were picked for the first.
    job: { question, model: packed(model), swept, options: { ...options, at: sample.at }, keepsArrays },
    header: {
      ...headerOf("sweep", inquiry),
      model: { ...inquiry.record, formulas: describe(model, options).formulas },
      question,
      settings,
    },
    width: samples ? blocks : 1,
    async checkBackend() {
      if (!samples || (sample.backend !== "native" && sample.backend !== "gpu")) return;
      const { set, start, order, backend, precision } = inquiry.options;
      const trial = {
        set,
        start,
        order,
        backend,
        precision,
        method: ["simulation" as const],
        at: [0],
        walkers: 1,
      };
      await ask("evolve", inquire(model, trial, host));
    },
  };
}

/** Throws the first point's mistake if there is none. */
async function firstAskable(request: Request & Pick<SweepJob, "swept">, host: QuestionHost) {
  const mistakes: ModelError[] = [];
  for (const index of spreadOver([...Array(sizeOf(request.swept)).keys()], MOST_TRIALS)) {
    try {
      await host.pause();
      const inquiry = inquire(request.model, optionsAt(request, index), host);
      const question = await posed(request.question, inquiry);
      const names = choose(inquiry.step, question, inquiry.options.method).map(({ name }) => name);
      return { inquiry, settings: settingsOf(inquiry, question, names) };
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      mistakes.push(error);
    }
  }
  throw mistakes[0];
}
