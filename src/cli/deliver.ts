/** Sends a result where the flags say. */
import type { Result } from "../index.ts";
import { writeResult } from "../node/write-result.ts";
import { briefJson } from "../result/files/json.ts";
import { oneLine } from "../result/text/format.ts";
import type { OutputFlags } from "./flags.ts";
import { styleOf } from "./terminal/style.ts";
import { summaryText, warningText } from "./terminal/summary.ts";

export async function deliver(result: Result, { json, out = [], width }: OutputFlags): Promise<void> {
  const { stdout, stderr } = process;
  stdout.write(json ? briefJson(result) : summaryText(result, styleOf(stdout), out.length === 0));
  for (const warning of result.warnings) stderr.write(warningText(warning, styleOf(stderr)));
  for (const path of out) {
    const written = await writeResult(result, path, { width });
    if (written.length === 0) stderr.write(`This result has no figure to write to ${oneLine(path)}.\n`);
    if (!json) for (const name of written) stderr.write(`wrote ${oneLine(name)}\n`);
  }
}
