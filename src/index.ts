/** The public list. What is here is promised to keep working. */
export { parseNumber } from "./formula/decimal.ts";
export { type Mistake, ModelError, type Position } from "./model/error.ts";
export { checkModel, defineModel, type Model, type ModelDefinition, parseModel } from "./model/model.ts";
export { type Vocabulary, vocabulary } from "./model/read/vocabulary.ts";
export { type BinaryData, decodeFile } from "./model/tables/decode.ts";
export { describeTable, type TableDescription, type TableReading } from "./model/tables/first-look.ts";
export { describeModel, type ModelDescription, refusals } from "./questions/describe.ts";
export {
  createEngine,
  type Engine,
  equilibrium,
  evolve,
  inspect,
  kramersMoyal,
  passage,
  report,
  sweep,
  tune,
} from "./questions/engine.ts";
export type { Order } from "./model/step.ts";
export { type Lms, lms, type LmsOptions } from "./questions/lms.ts";
export type {
  EngineOptions,
  InspectOptions,
  KramersMoyalOptions,
  LandscapeOptions,
  Options,
  Progress,
  SweepOptions,
  SweepProgress,
  TuneOptions,
  TuneProgress,
} from "./questions/options.ts";
export { summarize, type Summary } from "./result/text/digest.ts";
export { printable } from "./result/text/format.ts";
export { methodNames, version } from "./result/types.ts";
export type { KramersMoyal } from "./result/inspection.ts";
export type { Result } from "./result/parts.ts";
export { serialize } from "./result/files/json.ts";
export type { Barrier, SweepPoint, SweepResult } from "./result/sweep.ts";
export type { Baseline, Best, Tuned, TuneResult } from "./result/tune.ts";
export type {
  Comparison,
  Equilibrium,
  EquilibriumResult,
  Estimate,
  Evolution,
  EvolveResult,
  InspectResult,
  Landscape,
  MethodName,
  Passage,
  PassageResult,
  QuestionKind,
  ReportResult,
  Snapshot,
  State,
  Warning,
} from "./result/types.ts";
