/** The compiler, as methods see it. */
import type { Step } from "../model/step.ts";
import type { Evaluator, Formulas } from "./backend.ts";
import type { Ensemble, EnsembleOptions } from "./ensemble.ts";
import { createEvaluator } from "./evaluator.ts";
import { createEnsemble } from "./walk/simulator.ts";
import { createWasmBackend } from "./wasm/backend.ts";

/** One for each thread. It keeps what it has compiled, and new values of parameters compile nothing. */
export interface Kernels {
  evaluator(formulas: Formulas): Evaluator;
  ensemble(step: Step, options: EnsembleOptions): Ensemble;
}

export function createKernels(backend = createWasmBackend()): Kernels {
  return {
    evaluator: (formulas) => createEvaluator(backend, formulas),
    ensemble: (step, options) => createEnsemble(backend, step, options),
  };
}
