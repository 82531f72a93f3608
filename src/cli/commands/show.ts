import type { Command } from "commander";
import { ModelError } from "../../index.ts";
import { outputFlags, type OutputFlags } from "../flags.ts";
import { exampleLines } from "../wording.ts";

export function addShow(program: Command): void {
  const command = program
    .command("show")
    .usage("RESULT [flags]")
    .summary("print or draw a saved result")
    .description(
      "Prints a result that was saved with --out NAME.json, or the finished points of a sweep's --store, and writes it in other formats. It computes nothing.",
    )
    .argument("<RESULT>", "the saved file, or a store")
    .addHelpText("after", exampleLines({ "show escape.json --out escape.png": "Draw yesterday's long run" }))
    .action(async (path: string, { json, out = [], ...drawing }: OutputFlags) => {
      const { checkOutput, printResult, readResult } = await import("../../node/index.ts");
      const result = await readResult(path);
      for (const name of out) checkOutput(name, { ...drawing, command: result.command });
      await printResult(result, { json, out, ...drawing }).catch((error: unknown) => {
        // Reading checks the kind of each field, but not that the lengths and names in one match those in another.
        if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
        throw new ModelError(
          `${path} cannot be shown: its parts do not fit together (${error.message}). If it was edited, save the result again.`,
        );
      });
    });
  for (const flag of outputFlags()) command.addOption(flag);
}
