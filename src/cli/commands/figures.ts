import type { Command } from "commander";
import { printable } from "../../index.ts";
import { progressBar } from "../progress.ts";
import { exampleLines } from "../wording.ts";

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
