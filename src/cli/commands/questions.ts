/** The commands that ask a question of a model. */
import type { Command } from "commander";
import type { Result } from "../../index.ts";
import { type Flags, questionFlags } from "../flags.ts";
import { exampleLines } from "../wording.ts";

interface Question {
  /** Of the command, and of the library's function. */
  name: Exclude<Result["command"], "sweep" | "tune">;
  summary: string;
  description: string;
  /** Whether a flag bears on it. It takes the others too, but its help leaves them out. Default: all do. */
  heeds?: (flag: string) => boolean;
  /** Arguments → what they answer. */
  examples: Record<string, string>;
}

const QUESTIONS: Question[] = [
  {
    name: "report",
    summary: "ask every question that fits, and check the answers",
    description:
      "Asks every question that fits the model, by exact (or else moments), fokker-planck and simulation, and says how far they agree. It picks the steps to show by itself, and uses fewer learners than a single question.",
    examples: {
      "report penguins": "A short summary",
      "report xor-line --set rate=0.05 --out xor.html":
        "One page with the formulas, tables and plots, at another rate",
    },
  },
  {
    name: "evolve",
    summary: "where are the weights after n steps?",
    description:
      "Where the weights are after each of the steps in --at: their means, variances, quantiles and densities. Without --at, it picks steps that span the transient, or the passage to the target.",
    heeds: (flag) => !["coordinate", "maps", "steps"].includes(flag),
    examples: {
      "evolve xor-line --at 10,100,1000": "The distribution at three steps",
      "evolve xor-plane --at 10,34,100 --out densities.png": "Two weights, drawn on the contours of the cost",
      "evolve lms-taps --at 0:500:51 --expect 'dot(v, v)' --out curve.csv": "A learning curve, as a table",
    },
  },
  {
    name: "equilibrium",
    summary: "where do they settle?",
    description:
      "Where the weights settle: the long-run average from the start, and how heavy its tails are.",
    heeds: (flag) => !["at", "coordinate", "maps"].includes(flag),
    examples: {
      "equilibrium lms-1d": "The spread that is left when learning is over",
      "equilibrium double-well --expect 'w > 0' --out density.svg":
        "The share of time spent in the right-hand well",
    },
  },
  {
    name: "passage",
    summary: "how long until they first reach the target?",
    description:
      "The time T at which the weights first reach a target, and which target it is. With --at, also the probability of arriving within those steps.",
    heeds: (flag) => !["expect", "decibels"].includes(flag),
    examples: {
      "passage xor-line --method exact,simulation": "The exact answer, checked by a simulation",
      "passage double-well --set rate=0.05 --at 1000,1e6":
        "A rare escape, and its chance within a given time",
      "passage competitive --maps --out maps.png": "Which optimum it finds, and how soon, from every start",
      "passage lms-1d --start v=1 --target 'abs(v) < 0.1'": "Another start and another target",
    },
  },
  {
    name: "inspect",
    summary: "what do cost, drift and diffusion look like?",
    description:
      "The rule itself: its cost, drift and diffusion, its optima, whether it has an effective potential, where the diffusion approximation fails, and which rates are stable.",
    heeds: (flag) =>
      ["set", "start", "order", "budget", "json", "out", "width", "x-scale", "y-scale"].includes(flag),
    examples: {
      "inspect xor-line": "The optima, and which of them is free of noise",
      "inspect lms-1d --set rate=0.05 --out potential.png": "The effective potential beside the cost",
      "inspect lms-taps --set taps=128": "The largest stable rate",
    },
  },
];

export function addQuestions(program: Command): void {
  for (const question of QUESTIONS) addQuestion(program, question);
}

function addQuestion(
  program: Command,
  { name, summary, description, heeds = () => true, examples }: Question,
): void {
  const command = program
    .command(name)
    .usage("MODEL [flags]")
    .summary(summary)
    .description(description)
    .argument("<MODEL>", "a model file, or the name of a shipped example")
    .addHelpText("after", exampleLines(examples))
    .action(async (model: string, flags: Flags) => {
      const { answer } = await import("../answer.ts");
      await answer(name, model, flags);
    });
  for (const flag of questionFlags()) command.addOption(flag.hideHelp(!heeds(flag.name())));
}
