/** The WebAssembly back end. Its kernels take turns in one memory, so that making many does not use more. */
import { ModelError } from "../../model/error.ts";
import { type Backend, type Job, keepingRecent, type Program } from "../program/program.ts";
import { Heap, MAX_BYTES, tableBytes, type Views } from "./heap.ts";
import { variablesInMemory } from "./layout.ts";
import { print, type Printed } from "./print.ts";

interface Compiled extends Omit<Printed, "binary"> {
  readonly run: (lanes: number, ...args: number[]) => void;
}

export function createWasmBackend(): Backend {
  const heap = new Heap();
  let resident: (Views & { job: Job }) | undefined;

  function instantiate(program: Program): Compiled {
    const { binary, layout, constants } = print(variablesInMemory(program));
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary), {
      env: { memory: heap.memory },
    });
    return { layout, constants, run: exports.run as Compiled["run"] };
  }

  const compile = keepingRecent(instantiate);

  return (job) => {
    const compiled = compile(job.program);
    const { layout, constants } = compiled;
    if (layout.end + tableBytes(job, layout) > MAX_BYTES)
      throw new ModelError("The model's tables and arrays need more than the limit of 2 GB.");
    const { bytes, lanes: group, capacity, spaces } = layout;
    const parts = bytes / 4;
    const startOf = (column: number) => spaces.column.base / bytes + column * capacity;

    return (inputs, count, outputs, args) => {
      if (resident?.job !== job) resident = { job, ...heap.admit(job, layout, constants) };
      const { reals, words } = resident;
      const firstOutput = job.program.sizes.column - outputs.length;
      for (let from = 0; from < count; from += capacity) {
        const lanes = Math.min(capacity, count - from);
        const padded = Math.ceil(lanes / group) * group;
        inputs.forEach((input, column) => {
          const start = startOf(column);
          if (typeof input === "number") reals.fill(input, start, start + padded);
          else if (input instanceof Uint32Array)
            words.set(input.subarray(from * parts, (from + lanes) * parts), start * parts);
          else {
            reals.set(input.subarray(from, from + lanes), start);
            // What was left in the spare lanes could be subnormal, and slow them all.
            for (let spare = lanes; spare < padded; spare++) reals[start + spare] = input[from];
          }
        });
        compiled.run(lanes, ...args);
        outputs.forEach((output, column) => {
          const start = startOf(firstOutput + column);
          if (output instanceof Float64Array) output.set(reals.subarray(start, start + lanes), from);
          else output.set(words.subarray(start * parts, (start + lanes) * parts), from * parts);
        });
      }
    };
  };
}
