/** The commands that ask no question: `examples`, `figures` and `workbench`. */
import { type Command, InvalidArgumentError } from "commander";
import { printable } from "../../index.ts";
import type { Example } from "../../node/index.ts";
import { progressBar } from "../progress.ts";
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

export function addFigures(program: Command): void {
  program
    .command("figures")
    .usage("[NAME...] --out DIR")
    .argument("[names...]", "leen-moody-1 to -3, orr-leen-1 to -6 (default: all)")
    .summary("draw the figures of the two papers")
    .description(
      "Computes the nine figures of Leen and Moody (1992) and of Orr and Leen (1992), and writes each as SVG and PNG, and all on one page. The papers do not give their XOR slices, nor most rates. Ours were fitted to the text, so they illustrate the papers and do not confirm them.",
    )
    .requiredOption("--out <DIR>", "the folder to write to; it is made if need be")
    .addHelpText(
      "after",
      exampleLines({
        "figures --out figures": "Then open figures/index.html",
        "figures orr-leen-5 --out figures": "Only the second paper's figure 5",
      }),
    )
    .action(async (names: string[], { out }: { out: string }) => {
      const { writePaperFigures } = await import("../../node/index.ts");
      const bar = progressBar(process.stderr);
      const page = await writePaperFigures(out, { only: names, onProgress: bar?.update }).finally(bar?.clear);
      process.stderr.write(`wrote ${printable(page)}, and beside it each figure as SVG and PNG\n`);
    });
}

/** The year of the two papers. A port that stays the same keeps bookmarks working. */
const USUAL_PORT = 1992;
const LAST_PORT = 65_535;

function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= LAST_PORT) return Number(text);
  throw new InvalidArgumentError(`Write a whole number from 0 to ${LAST_PORT}.`);
}

export function addWorkbench(program: Command): void {
  program
    .command("workbench")
    .usage("[MODEL] [flags]")
    .summary("change the rule in a browser, and watch the density move")
    .description(
      "Serves the workbench to this machine alone, until Ctrl-C. Everything is computed in the browser, and no file is changed.",
    )
    .argument("[MODEL]", "a model file to open, or the name of a shipped example")
    .option("--port <N>", "the port to listen on; 0 for any that is free", portNumber, USUAL_PORT)
    .addHelpText(
      "after",
      exampleLines({
        workbench: "Browse the examples",
        "workbench my-rule.yaml": "Open a model of your own",
      }),
    )
    .action(async (model: string | undefined, { port }: { port: number }) => {
      const { serveWorkbench } = await import("../../node/index.ts");
      const { url } = await serveWorkbench({ model, port });
      process.stdout.write(`The workbench is at ${url} until you press Ctrl-C.\n`);
    });
}
