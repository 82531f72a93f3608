import { type Command, InvalidArgumentError } from "commander";
import { exampleLines } from "../wording.ts";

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
