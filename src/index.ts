/** The public list. What is here is promised to keep working. */
export { type Mistake, ModelError, type Position } from "./model/error.ts";
export { checkModel, defineModel, type Model, type ModelDefinition, parseModel } from "./model/model.ts";
export {
  createEngine,
  type Engine,
  equilibrium,
  evolve,
  inspect,
  kramersMoyal,
  passage,
  report,
} from "./questions/engine.ts";
export { type Lms, lms, type LmsOptions } from "./questions/lms.ts";
export type {
  EngineOptions,
  InspectOptions,
  KramersMoyalOptions,
  Options,
  Progress,
} from "./questions/options.ts";
export type { KramersMoyal } from "./result/inspection.ts";
export type {
  Comparison,
  Equilibrium,
  EquilibriumResult,
  Estimate,
  Evolution,
  EvolveResult,
  InspectResult,
  MethodName,
  Passage,
  PassageResult,
  ReportResult,
  Result,
  Snapshot,
  State,
  Warning,
} from "./result/types.ts";
