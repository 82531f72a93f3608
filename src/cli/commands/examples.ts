import type { Command } from "commander";
import type { Example } from "../../node/index.ts";
import { exampleLines } from "../wording.ts";

function listing(examples: Example[]): string {
  const width = Math.max(...examples.map(({ name }) => name.length));
  return examples.map(({ name, title }) => `${name.padEnd(width)}  ${title}\n`).join("");
}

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
      const { exampleText, listExamples } = await import("../../node/index.ts");
      process.stdout.write(name === undefined ? listing(listExamples()) : exampleText(name));
    });
}
