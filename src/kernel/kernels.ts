/** The compiler, as methods see it. */
import { totalSize } from "../formula/graph.ts";
import { ModelError } from "../model/error.ts";
import type { Step } from "../model/step.ts";
import { columnsOf } from "../numerics/arrays.ts";
import type { BackendChoice, BackendName, Evaluator, Formulas, Precision } from "./backend.ts";
import type { Ensemble, EnsembleOptions, Load } from "./ensemble.ts";
import type { Team } from "./linear/team.ts";
import { createEvaluator } from "./lower/lower.ts";
import { createNativeBackend } from "./native/backend.ts";
import { NO_TOOLCHAIN, type Toolchain } from "./native/toolchain.ts";
import { type Backend, flatten, type Job, type Kernel } from "./program/program.ts";
import { createEnsemble, steppingJob } from "./walk/simulator.ts";
import { createWasmBackend } from "./wasm/backend.ts";
import { Gpu } from "./wgsl/gpu.ts";
import type { WebGpu } from "./wgsl/open.ts";

/** One for each thread. It keeps what it has compiled, and new values of parameters compile nothing. */
export interface Kernels {
  evaluator(formulas: Formulas): Evaluator;
  ensemble(step: Step, options: EnsembleOptions): Ensemble;
  /** Gives an `AsyncEnsemble`. For the back end `gpu`, `ensemble` gives one on the processor that replays its walkers. */
  readonly gpu: Gpu;
  /** For products and eliminations. Only the calling thread of a question has helpers. */
  readonly team: Team;
  /** Where `load` is to run. It throws if that was asked for by name, and is absent. */
  backendFor(step: Step, asked: { backend: BackendChoice; precision: Precision }, load: Load): BackendName;
}

export interface Backends {
  /** Runs all that is not asked of another. Default: WebAssembly. */
  readonly portable?: Backend;
  readonly toolchain?: Toolchain;
  readonly webGpu?: WebGpu;
}

export function createKernels({
  portable = createWasmBackend(),
  toolchain = NO_TOOLCHAIN,
  webGpu,
}: Backends = {}): Kernels {
  const native = createNativeBackend(toolchain);
  // The calling thread has built it already. If this one cannot, WebAssembly gives the same digits.
  const fastest: Backend = (job) => kernelIfAble(native, job) ?? portable(job);
  return {
    evaluator: (formulas) => createEvaluator(portable, formulas),
    ensemble: (step, options) =>
      createEnsemble(portable, step, options, options.backend === "native" ? fastest : portable),
    gpu: new Gpu(webGpu),
    team: { toolchain },
    backendFor(step, { backend, precision }, { call, work }) {
      const job = () => steppingJob(step, precision, call);
      if (backend === "auto") return compileIfWorth(native, job, work) ? "native" : "wasm";
      if (backend === "native") native(job());
      return backend;
    },
  };
}

/** Compiled formulas, for one point at a time: from the elements of the inputs to those of the outputs. */
export function pointwise(kernels: Kernels, formulas: Formulas): (point: readonly number[]) => number[] {
  const evaluate = kernels.evaluator(formulas);
  const outputs = columnsOf(totalSize(formulas.outputs), 1);
  return (point) => {
    evaluate(point, 1, outputs);
    return outputs.map((column) => column[0]);
  };
}

/**
 * In nanoseconds of WebAssembly: the work that pays for starting a compiler, and for each statement of a program. Each
 * is some four times what it costs, since the compiler has one core and the work may have many.
 */
const PAYS = { start: 8e8, statement: 3e6 };

/** Undefined if there is no way to compile it. */
function kernelIfAble(backend: Backend, job: Job): Kernel | undefined {
  try {
    return backend(job);
  } catch (error) {
    if (error instanceof ModelError) return undefined;
    throw error;
  }
}

/** Compiles the job if `work` pays for that, and says whether it did. It never goes by cores, the clock or the cache. */
function compileIfWorth(native: Backend, makeJob: () => Job, work: number): boolean {
  if (work < PAYS.start) return false;
  const job = makeJob();
  const pays = work >= PAYS.start + PAYS.statement * flatten(job.program.body).length;
  return pays && kernelIfAble(native, job) !== undefined;
}
