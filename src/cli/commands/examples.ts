import type { Command } from "commander";
import { exampleLines } from "../help.ts";

export function addExamples(program: Command): void {
  program
    .command("examples")
    .usage("[NAME]")
    .summary("list the shipped models, or print one to start from")
    .description("Lists the shipped models, or prints the file of one.")
    .argument("[NAME]", "a shipped model")
    .addHelpText(
      "after",
      exampleLines({ "examples double-well > my-rule.yaml": "Start a model of your own" }),
    )
    .action(async (name?: string) => {
      const { exampleText, listExamples } = await import("../../node/examples.ts");
      process.stdout.write(
        name === undefined ? JSON.stringify(await listExamples()) : await exampleText(name),
      );
    });
}
