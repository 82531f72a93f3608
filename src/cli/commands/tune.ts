import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import type { QuestionKind } from "../../index.ts";
import { flag, type Flags, group, questionFlags } from "../flags.ts";
import { exampleLines } from "../wording.ts";

export interface TuneFlags extends Omit<Flags, "onProgress"> {
  over?: Record<string, string>;
  schedule?: string;
  minimize?: string;
  maximize?: string;
}

/** The questions' flags that ask for more than one number. */
const UNHEEDED = ["expect", "paths", "maps", "decibels"];

function range(text: string, earlier: TuneFlags["over"] = {}): TuneFlags["over"] {
  const [, name, ends] = /^\s*([^=]*[^=\s])\s*=(.+)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Write NAME=LOW:HIGH, such as rate=0.001:0.3.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError("That name is tuned already.");
  return { ...earlier, [name]: ends };
}

function tuneFlags(): Option[] {
  return group("The search:", [
    new Option("--minimize <FORMULA>", "the mean to make least (default: the cost; for passage, the time T)"),
    new Option("--maximize <FORMULA>", "the mean to make greatest; for a condition, its probability"),
    flag("--over <NAME=LOW:HIGH>", "search a constant, rate, batch or momentum (up to four times)", range),
    new Option("--schedule <LOW:HIGH>", "for evolve: free the rate of every step, within this range"),
  ]);
}

export function addTune(program: Command): void {
  const command = program
    .command("tune")
    .usage("COMMAND MODEL [flags]")
    .showHelpAfterError("Usage: weightspace tune evolve|equilibrium|passage MODEL --over NAME=LOW:HIGH")
    .summary("which rate, or which schedule, is best?")
    .description(
      "Finds the settings in --over, or the --schedule of rates, under which a mean is least or greatest. For evolve, --at gives the step that counts. --out tuned.yaml writes a model that runs with the result.",
    )
    .addArgument(
      new Argument("<COMMAND>", "the question").choices([
        "evolve",
        "equilibrium",
        "passage",
      ] satisfies QuestionKind[]),
    )
    .argument("<MODEL>", "a model file, or the name of a shipped example")
    .addHelpText(
      "after",
      exampleLines({
        "tune equilibrium tracking --minimize 'dot(v, v)' --over rate=0.001:0.3":
          "The best rate for a drifting system",
        "tune evolve lms-taps --at 500 --schedule 0:0.05 --out tuned.yaml --out schedule.png":
          "The best schedule, beside the usual forms",
      }),
    )
    .action(async (question: QuestionKind, model: string, flags: TuneFlags) => {
      const { answerTune } = await import("../answer.ts");
      await answerTune(question, model, flags);
    });
  const shared = questionFlags().filter((option) => !UNHEEDED.includes(option.name()));
  for (const option of [...tuneFlags(), ...shared]) command.addOption(option);
}
