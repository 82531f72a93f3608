import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import type { QuestionKind } from "../../index.ts";
import { count, flag, type Flags, group, questionFlags, repeated, withCommasBack } from "../flags.ts";
import { exampleLines } from "../wording.ts";

export interface SweepFlags extends Omit<Flags, "onProgress"> {
  over: Record<string, string>;
  arrays?: boolean;
  store?: string;
  slurm?: boolean;
  sbatch?: string[];
  tasks?: number;
  detach?: boolean;
}

function range(text: string, earlier: SweepFlags["over"] = {}): SweepFlags["over"] {
  const [, name, values] = /^\s*([^=]*[^=\s])\s*=(.+)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Write NAME=VALUES, such as rate=0.2:0.05:8:log.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError("That name is swept already.");
  return { ...earlier, [name]: withCommasBack(values) };
}

function sweepFlags(): Option[] {
  return [
    ...group("The sweep:", [
      flag(
        "--over <NAME=VALUES>",
        "a constant, rate, batch, momentum or start, and a,b,c or low:high:count or low:high:count:log (repeats, for all combinations)",
        range,
      ).makeOptionMandatory(),
      new Option("--arrays", "keep each point's densities and curves, for .json and .npz files"),
      new Option("--store <DIR>", "keep each finished point there, and compute only what is missing"),
    ]),
    ...group("On a cluster:", [
      new Option("--slurm", "submit what --store lacks as a job array, wait, and collect"),
      flag("--sbatch <OPTION>", "pass a long option on, as in --sbatch=--time=30 (repeats)", repeated),
      flag("--tasks <N>", "the most tasks in the array (default: 100)", count),
      new Option("--detach", "do not wait; the same command collects later"),
    ]),
  ];
}

export function addSweep(program: Command): void {
  const command = program
    .command("sweep")
    .usage("COMMAND MODEL --over NAME=VALUES [flags]")
    .showHelpAfterError("Usage: weightspace sweep evolve|equilibrium|passage MODEL --over NAME=VALUES")
    .summary("how does an answer change with a setting?")
    .description(
      "Asks one question at every combination of the values in --over. A point that fails or diverges is recorded as such, and the rest go on.",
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
        "sweep passage double-well --over rate=0.2:0.02:8:log --out escape.png":
          "Escape time against the rate, and the barrier",
        "sweep equilibrium lms-taps --method moments --over rate=0.02:0.5:13 --over batch=1,2,4,8 --out map.png":
          "Where a filter is stable",
        "sweep passage double-well --over rate=0.2:0.02:200:log --store runs/well --slurm --sbatch=--time=30":
          "On a cluster; the same command resumes it",
      }),
    )
    .action(async (question: QuestionKind, model: string, flags: SweepFlags) => {
      const { answerSweep } = await import("../sweep.ts");
      await answerSweep(question, model, flags);
    });
  for (const option of [...sweepFlags(), ...questionFlags()]) command.addOption(option);

  // What --slurm has each task run. Its output is the task's log.
  program.command("sweep-task <FOLDER>", { hidden: true }).action(async (folder: string) => {
    const { runSlurmTask } = await import("../../node/index.ts");
    await runSlurmTask(folder, (line) => process.stderr.write(`${line}\n`));
  });
}
