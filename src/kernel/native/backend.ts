/** The native back end. Its kernels read and write the caller's columns where they are. */
import { ModelError } from "../../model/error.ts";
import {
  type Backend,
  type Column,
  keepingRecent,
  type Kernel,
  type Partition,
  type Program,
} from "../program/program.ts";
import { vectorPlanOf } from "./layout.ts";
import { print, PROTOTYPE } from "./print.ts";
import type { Toolchain } from "./toolchain.ts";

/** A compiler's time grows faster than its input. It takes some ten seconds for so many statements. */
const MOST_STATEMENTS = 12_000;
/** Rows of scratch are found by 32-bit offsets. */
const MOST_WORK_BYTES = 2 ** 31;

export function createNativeBackend(toolchain: Toolchain): Backend {
  const narrowTables = new WeakMap<Float64Array, Float32Array>();
  /** Kernels take turns in these. */
  let work = new Uint8Array(0);
  let widths = new Int8Array(0);

  const compile = keepingRecent((program: Program) => {
    const layout = vectorPlanOf(program, toolchain.macros());
    if (layout.length > MOST_STATEMENTS || layout.workBytes > MOST_WORK_BYTES)
      throw new ModelError("This model's formulas are too large for the back end native. Use wasm.");
    const [run, partition] = toolchain.load(print(program, layout) + PARTITION, [
      PROTOTYPE,
      PARTITION_PROTOTYPE,
    ]);
    return { layout, run, partition };
  });

  /** Says of each column whether it holds doubles. A new array would take longer to make than a short call takes. */
  function widthsOf(columns: readonly Column[]): Int8Array {
    if (widths.length < columns.length) widths = new Int8Array(columns.length);
    for (let i = 0; i < columns.length; i++) widths[i] = Number(columns[i] instanceof Float64Array);
    return widths;
  }

  function narrow(values: Float64Array): Float32Array {
    if (!narrowTables.has(values)) narrowTables.set(values, new Float32Array(values));
    return narrowTables.get(values)!;
  }

  return (job) => {
    const { layout, run, partition } = compile(job.program);
    const isNarrow = layout.format.bits === 32;
    const tables = job.tables.map(({ values }) =>
      isNarrow && values instanceof Float64Array ? narrow(values) : values,
    );
    if (work.length < layout.workBytes) work = new Uint8Array(layout.workBytes);

    const values = new Int32Array(job.program.argumentCount);

    const kernel: Kernel = (inputs, count, outputs, args) => {
      const filled = (input: Column | number) =>
        typeof input === "number" ? new Float64Array(count).fill(input) : input;
      const columns = inputs.map(filled).concat(outputs);
      values.set(args);
      run([...columns, ...tables], widthsOf(columns), inputs.length, outputs.length, count, values, work);
    };
    return Object.assign(kernel, {
      partition: (key, staying, columns, count) =>
        partition(key, staying, columns, widthsOf(columns), columns.length, count),
    } satisfies { partition: Partition });
  };
}

/** `partition` in C. In JavaScript it takes half as long as all the steps of a simple rule do here. */
const PARTITION_PROTOTYPE =
  "int partition(const double *key, int staying, void **arrays, const char *is_wide, int columns, int count)";

/** The places are listed a batch at a time, with no branch, and then each column is seen to in turn. */
const PARTITION = `
#define EXCHANGE(type) \\
  for (int i = 0; i < found; i++) { \\
    type *cells = arrays[column], leaving = cells[places[i]]; \\
    cells[places[i]] = cells[stay - 1 - i], cells[stay - 1 - i] = leaving; \\
  }

${PARTITION_PROTOTYPE} {
  enum { BATCH = 1024 };
  int places[BATCH], stay = count;
  while (count > 0) {
    int found = 0;
    for (int end = count > BATCH ? count - BATCH : 0; count > end; found += key[count] != staying) places[found] = --count;
    for (int column = 0; column < columns; column++)
      if (is_wide[column]) EXCHANGE(unsigned long long) else EXCHANGE(word)
    stay -= found;
  }
  return stay;
}`;
