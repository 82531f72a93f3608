import type { Result } from "../index.ts";
import { briefJson } from "../result/files/json.ts";
import { oneLine } from "../result/text/format.ts";
import { writeEach } from "./replace-file.ts";
import { styleOf } from "./terminal/style.ts";
import { type WriteOptions, writeResult } from "./write-result.ts";

export interface PrintOptions extends WriteOptions {
  /** Prints JSON, without the arrays, in place of the tables and charts. */
  json?: boolean;
  /** Files to write as well, as by `writeResult`. */
  out?: readonly string[];
}

/** Prints a result as the command does: the answer on standard output, and the warnings on standard error. */
export async function printResult(result: Result, options: PrintOptions = {}): Promise<void> {
  const { json, out = [], width, xScale, yScale, model } = options;
  const { stdout, stderr } = process;
  const { summaryText, warningText } = await import("./terminal/summary.ts");
  stdout.write(json ? briefJson(result) : summaryText(result, styleOf(stdout), out.length === 0));
  for (const warning of result.warnings) stderr.write(warningText(warning, styleOf(stderr)));
  await writeEach(out, async (path) => {
    const written = await writeResult(result, path, { width, xScale, yScale, model });
    if (written.length === 0) stderr.write(`This result has no figure to write to ${oneLine(path)}.\n`);
    if (!json) for (const name of written) stderr.write(`wrote ${oneLine(name)}\n`);
  });
}
