/** The questions as the library offers them. */
import { platform } from "#platform";
import { Pool } from "../host/pool.ts";
import type { QuestionKind } from "../methods/method.ts";
import type { Model } from "../model/model.ts";
import type { KramersMoyal } from "../result/inspection.ts";
import type { SweepResult } from "../result/sweep.ts";
import type { TuneResult } from "../result/tune.ts";
import type {
  EquilibriumResult,
  EvolveResult,
  InspectResult,
  Landscape,
  MethodName,
  PassageResult,
  ReportResult,
} from "../result/types.ts";
import { ask, type Results } from "./ask.ts";
import { checkEngineOptions, checkExpansionOptions, checkLandscapeOptions, checkOptions } from "./check.ts";
import { inquire, type Inquiry } from "./inquiry.ts";
import { expansion, inspection } from "./inspect.ts";
import { chosenLandscape } from "./landscape.ts";
import type {
  EngineOptions,
  InspectOptions,
  KramersMoyalOptions,
  LandscapeOptions,
  Options,
  SweepOptions,
  TuneOptions,
} from "./options.ts";
import { report as reportOn } from "./report.ts";
import { openSweep } from "./sweep/sweep.ts";

/** Keeps workers and compiled kernels warm between questions. An idle one does not keep a script from ending. */
export interface Engine {
  /** Where are the weights after the steps `at`? Without `at`, it picks steps that span the transient or the passage. */
  readonly evolve: <M extends MethodName = MethodName>(
    model: Model,
    options?: Options<M, EvolveResult>,
  ) => Promise<EvolveResult<M>>;
  /** Where do the weights settle? */
  readonly equilibrium: <M extends MethodName = MethodName>(
    model: Model,
    options?: Options<M, EquilibriumResult>,
  ) => Promise<EquilibriumResult<M>>;
  /** How long until the weights first reach a target, and which? */
  readonly passage: <M extends MethodName = MethodName>(
    model: Model,
    options?: Options<M, PassageResult>,
  ) => Promise<PassageResult<M>>;
  /** What do cost, drift and diffusion look like? Which rates are stable? */
  readonly inspect: (model: Model, options?: InspectOptions) => Promise<InspectResult>;
  /** The coefficients of the Kramers–Moyal expansion at the start. */
  readonly kramersMoyal: (model: Model, options?: KramersMoyalOptions) => Promise<KramersMoyal>;
  /** The cost and the targets over one or two weights. `null` if it has neither, or they would take too long. */
  readonly landscape: (model: Model, options: LandscapeOptions) => Promise<Landscape | null>;
  /** Every question that fits the model, by every method that fits the question. */
  readonly report: (model: Model, options?: Options<MethodName, ReportResult>) => Promise<ReportResult>;
  /** How does the answer to a question change with the settings in `over`? */
  readonly sweep: <Q extends QuestionKind, M extends MethodName = MethodName>(
    question: Q,
    model: Model,
    options: SweepOptions<Q, M>,
  ) => Promise<SweepResult<Q, M>>;
  /** Under which settings in `over`, or under which `schedule` of rates, is a mean least or greatest? */
  readonly tune: <Q extends QuestionKind>(
    question: Q,
    model: Model,
    options: TuneOptions,
  ) => Promise<TuneResult<Q>>;
  /** Ends the workers. Questions under way, and later ones, are rejected. */
  readonly close: () => void;
}

export function createEngine(engineOptions: EngineOptions = {}): Engine {
  const defaults = checkEngineOptions(engineOptions);
  const pool = new Pool(platform);

  async function open(model: Model, given: unknown = {}): Promise<Inquiry> {
    const options = { ...defaults, ...checkOptions(given) };
    const host = pool.host(options);
    await host.pause();
    return inquire(model, options, host);
  }

  /** A method that was asked for and does not fit is refused, so `results` has each of them. */
  function asking<K extends QuestionKind>(kind: K) {
    return async <M extends MethodName>(model: Model, options?: Options<M, Results[K]>) =>
      (await ask(kind, await open(model, options))) as Results<M>[K];
  }

  return {
    evolve: asking("evolve"),
    equilibrium: asking("equilibrium"),
    passage: asking("passage"),
    inspect: async (model, options) => inspection(await open(model, options)),
    async kramersMoyal(model, given = {}) {
      const { order, ...options } = checkExpansionOptions(given);
      return expansion(await open(model, options), order);
    },
    async landscape(model, given) {
      const { range, ...options } = checkLandscapeOptions(given);
      return chosenLandscape(await open(model, options), range);
    },
    report: async (model, options) => reportOn(await open(model, options)),
    async sweep(question, model, options) {
      const opened = await openSweep(pool, question, model, options, defaults);
      await opened.compute();
      return opened.result();
    },
    tune: async (question, model, options) =>
      (await import("./tune/tune.ts")).tune(pool, question, model, options, defaults),
    close: () => pool.close(),
  };
}

async function once<R>(use: (engine: Engine) => Promise<R>): Promise<R> {
  const engine = createEngine();
  try {
    return await use(engine);
  } finally {
    engine.close();
  }
}

/** Where are the weights after the steps `at`? */
export const evolve: Engine["evolve"] = (model, options) => once((engine) => engine.evolve(model, options));

/** Where do the weights settle? */
export const equilibrium: Engine["equilibrium"] = (model, options) =>
  once((engine) => engine.equilibrium(model, options));

/** How long until the weights first reach a target, and which? */
export const passage: Engine["passage"] = (model, options) =>
  once((engine) => engine.passage(model, options));

/** What do cost, drift and diffusion look like? Which rates are stable? */
export const inspect: Engine["inspect"] = (model, options) =>
  once((engine) => engine.inspect(model, options));

/** The coefficients of the Kramers–Moyal expansion at the start. */
export const kramersMoyal: Engine["kramersMoyal"] = (model, options) =>
  once((engine) => engine.kramersMoyal(model, options));

/** Every question that fits the model, by every method that fits the question. */
export const report: Engine["report"] = (model, options) => once((engine) => engine.report(model, options));

/** How does the answer to a question change with the settings in `over`? */
export const sweep: Engine["sweep"] = (question, model, options) =>
  once((engine) => engine.sweep(question, model, options));

/** Under which settings in `over`, or under which `schedule` of rates, is a mean least or greatest? */
export const tune: Engine["tune"] = (question, model, options) =>
  once((engine) => engine.tune(question, model, options));
