/** The WebAssembly back end. Its kernels take turns in one memory, so that making many does not use more. */
import { ModelError } from "../../model/error.ts";
import { type Backend, type Job, keepingRecent, type Program } from "../program/program.ts";
import { type Admission, Heap, MAX_BYTES, tableBytes } from "./heap.ts";
import { variablesInMemory } from "./layout.ts";
import { print } from "./print.ts";

export function createWasmBackend(): Backend {
  const heap = new Heap();
  let resident: (Admission & { job: Job }) | undefined;

  const compile = keepingRecent((program: Program) => {
    const { binary, layout, constants } = print(variablesInMemory(program));
    return { module: new WebAssembly.Module(binary), layout, constants };
  });

  return (job) => {
    const { module, layout, constants } = compile(job.program);
    if (layout.end + tableBytes(job, layout) > MAX_BYTES)
      throw new ModelError("The model's tables and arrays need more than the limit of 2 GB.");
    const { bytes, lanes: group, capacity, spaces } = layout;
    const parts = bytes / 4;
    const startOf = (column: number) => spaces.column.base / bytes + column * capacity;

    return (inputs, count, outputs, args) => {
      if (resident?.job !== job) resident = { job, ...heap.admit(job, module, layout, constants) };
      const { reals, words, run } = resident;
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
        run(lanes, ...args);
        outputs.forEach((output, column) => {
          const start = startOf(firstOutput + column);
          if (output instanceof Float64Array) output.set(reals.subarray(start, start + lanes), from);
          else output.set(words.subarray(start * parts, (start + lanes) * parts), from * parts);
        });
      }
    };
  };
}
