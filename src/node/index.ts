/** `weightspace/node`: models from files, and results to files. */
export { type Example, exampleText, listExamples } from "./examples.ts";
export { type PrintOptions, printResult } from "./print-result.ts";
export { readModel } from "./read-model.ts";
export { readResult } from "./read-result.ts";
export { checkOutput, type WriteOptions, writeResult } from "./write-result.ts";
export { type StoreOptions, sweepInStore } from "./sweep/in-store.ts";
export { type SlurmOptions, sweepOnSlurm } from "./sweep/on-slurm.ts";
export type { SlurmStatus } from "./sweep/survey.ts";
export { runSlurmTask } from "./sweep/task.ts";
export { serveWorkbench, type Workbench } from "./workbench.ts";

/**
 * Writes the papers' figures into a folder, as SVG and PNG and on one page, whose path it returns.
 * `only` names some of them. In a report of progress, `done` is the share of the figures that are drawn.
 */
export async function writePaperFigures(
  folder: string,
  options: { only?: readonly string[]; onProgress?: (progress: { task: string; done: number }) => void } = {},
): Promise<string> {
  const { writeFigures } = await import("./write-figures.ts");
  return writeFigures(folder, options.only ?? [], options.onProgress);
}
