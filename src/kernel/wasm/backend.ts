/** The WebAssembly back end. Its kernels take turns in one memory, so that making many does not use more. */
import { ModelError } from "../../model/error.ts";
import type { Backend, Job, Program } from "../program/program.ts";
import { PAGE_BYTES } from "./assembler.ts";
import { print, type Printed } from "./print.ts";
import { variablesInMemory } from "./variables.ts";

/** How many compiled programs are kept. A question needs fewer than ten. */
const CACHE_SIZE = 64;
/** Addresses are computed in signed 32-bit integers. */
const MAX_BYTES = 2 ** 31;

interface Compiled extends Omit<Printed, "binary"> {
  readonly run: (lanes: number, ...args: number[]) => void;
}

function keyOf(program: Program): string {
  // JSON has no big integers, infinities, NaN or −0, and constants are all in the setup.
  const setup = program.setup.map((statement) =>
    statement.kind === "constant"
      ? `${statement.to} ${Object.is(statement.value, -0) ? "-0" : statement.value}`
      : statement,
  );
  return JSON.stringify({ ...program, setup });
}

export function createWasmBackend(): Backend {
  const memory = new WebAssembly.Memory({ initial: 0 });
  /** From the least recently used. */
  const cache = new Map<string, Compiled>();
  let resident: { job: Job; reals: Float32Array | Float64Array; words: Uint32Array } | undefined;

  function instantiate(program: Program): Compiled {
    const { binary, layout, constants } = print(variablesInMemory(program));
    if (layout.end > MAX_BYTES)
      throw new ModelError("The model's tables and arrays need more than the limit of 2 GB.");
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary), { env: { memory } });
    return { layout, constants, run: exports.run as Compiled["run"] };
  }

  function compile(program: Program): Compiled {
    const key = keyOf(program);
    const compiled = cache.get(key) ?? instantiate(program);
    cache.delete(key);
    cache.set(key, compiled);
    if (cache.size > CACHE_SIZE) cache.delete(cache.keys().next().value!);
    return compiled;
  }

  function moveIn(job: Job, { layout, constants }: Compiled) {
    const missing = layout.end - memory.buffer.byteLength;
    if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
    const { buffer } = memory;
    const reals = layout.bytes === 4 ? new Float32Array(buffer) : new Float64Array(buffer);
    new Uint8Array(buffer).set(constants);
    for (const { start, values } of job.tables)
      reals.set(values, layout.spaces.table.base / layout.bytes + start);
    return { job, reals, words: new Uint32Array(buffer) };
  }

  return (job) => {
    const compiled = compile(job.program);
    const { bytes, lanes: group, capacity, spaces } = compiled.layout;
    const parts = bytes / 4;
    const startOf = (column: number) => spaces.column.base / bytes + column * capacity;

    return (inputs, count, outputs, args) => {
      if (resident?.job !== job) resident = moveIn(job, compiled);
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
