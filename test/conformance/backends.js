// The back ends that must pass this folder's tests. Every call may be awaited.
import { describe } from "vitest";
import { interpret } from "../kernel/interpreter.ts";
import { createNativeBackend } from "../../src/kernel/native/backend.ts";
import { createEnsemble } from "../../src/kernel/walk/simulator.ts";
import { createWasmBackend } from "../../src/kernel/wasm/backend.ts";
import { toolchainOf, withCompiler } from "../host/compiler.js";
import { PRECISIONS, tabulate } from "../kernel/support.js";
import * as gpu from "./gpu.js";

function onProcessor(backend) {
  return {
    suite: describe,
    precisions: PRECISIONS,
    /** Whether it keeps to IEEE 754. If not, it may flush subnormals to 0, and its quotients may err by 2.5 ulps. */
    isExact: true,
    tabulate: (...args) => tabulate(backend, ...args),
    ensemble: (step, options) => createEnsemble(backend, step, options),
  };
}

/** Too slow for all but small tests, and not one that a user can choose. */
export const INTERPRETER = { ...onProcessor(interpret), name: "interpreter", randomFormulas: 10 };

const wasm = createWasmBackend();

/** As in the product, it takes the steps and leaves the rest to WebAssembly. */
export function nativeWith(toolchain) {
  const native = createNativeBackend(toolchain);
  return { ...onProcessor(native), ensemble: (step, options) => createEnsemble(wasm, step, options, native) };
}

export const WASM = { ...onProcessor(wasm), name: "wasm", randomFormulas: 100 };

/** `randomFormulas` is how many it can afford to compile. */
export const BACKENDS = [
  WASM,
  { ...nativeWith(toolchainOf()), name: "native", suite: withCompiler, randomFormulas: 4 },
  {
    name: "gpu",
    suite: gpu.withGpu,
    precisions: ["f32"],
    isExact: false,
    randomFormulas: 12,
    tabulate: gpu.tabulate,
    ensemble: gpu.ensemble,
  },
];

/** Declares `tests(backend, precision)` for each back end, in each of its precisions. */
export function onEach(backends, tests) {
  for (const backend of backends)
    for (const precision of backend.precisions)
      backend.suite(`${backend.name} in ${precision}`, () => tests(backend, precision));
}
