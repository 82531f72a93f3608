#!/usr/bin/env node
/**
 * The command. Everything but the definition of its flags is imported late, to keep `--help` quick.
 * Nothing listens for Ctrl-C, so the system ends the process at once, even in the middle of a kernel.
 */

import { Command, CommanderError } from "commander";
import { ModelError, printable, version } from "../index.ts";
import { addExamples, addFigures, addWorkbench } from "./commands/extras.ts";
import { addQuestions } from "./commands/questions.ts";
import { addShow } from "./commands/show.ts";
import { addSweep } from "./commands/sweep.ts";
import { addTune } from "./commands/tune.ts";
import { withinAddressLimit } from "./relaunch.ts";
import { exampleLines } from "./wording.ts";

const ANSWERED = 0;
const FAILED = 1;
const BAD_INPUT = 2;

/** Commander's complaint, and what was probably meant. */
const HINTS: [RegExp, string][] = [
  // A stray argument is a flag whose hyphens were pasted as a dash, or a part of a value with spaces.
  [
    /too many arguments/,
    "A flag starts with two plain hyphens, and a value with spaces in it needs straight quotes.",
  ],
  [
    /unknown option '--(.*rate|lr|mu|batch.*|momentum)\b/,
    "The model's numbers are changed with --set, as in --set rate=0.01 --set batch=32.",
  ],
  [/unknown option '--(db|dB)'/, "For decibels, write --decibels."],
  [
    /unknown option '--[^']+'\n$/,
    "A constant of the model is changed with --set NAME=VALUE. --help lists the flags.",
  ],
  [
    /unknown command '(new|init|create)'/,
    "To start a model of your own: weightspace examples NAME > my.yaml",
  ],
];

/** A hint takes the place of Commander's guess, which goes by spelling alone. */
function withHint(error: string): string {
  const [, hint] = HINTS.find(([complaint]) => complaint.test(error)) ?? [];
  return hint ? `${error.replace(/^\(Did you mean .*\n/m, "")}${hint}\n` : error;
}

function program(): Command {
  const command = new Command("weightspace")
    .usage("COMMAND [flags]")
    .description(
      "Where the weights of a stochastic learning rule go, where they settle, and how long they take.\n" +
        "MODEL is a model file, or the name of a shipped example.",
    )
    .version(version, "--version", "print the version")
    .helpOption("-h, --help", "print this help")
    .helpCommand("help [COMMAND]", "print a command's flags and examples")
    .configureHelp({
      subcommandTerm: (each) => `${each.name()} ${each.usage().replace(/ ?\[(flags|options)\] ?/, "")}`,
    })
    .configureOutput({ outputError: (text, write) => write(withHint(printable(text))) })
    .exitOverride()
    .addHelpText(
      "after",
      exampleLines({
        "report penguins --out penguins.html": "Everything about a model, on one page",
        "passage xor-line --method exact,simulation": "How long it takes to leave a local optimum",
        "examples double-well > my-rule.yaml": "Start a model of your own",
      }),
    );
  for (const add of [addQuestions, addSweep, addTune, addShow, addWorkbench, addFigures, addExamples])
    add(command);
  return command;
}

/** Says what went wrong, with no stack trace, and returns the exit status. */
function complain(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? ANSWERED : BAD_INPUT;
  const message = printable(error instanceof Error ? error.message : String(error));
  process.stderr.write(error instanceof ModelError ? `${message}\n` : `weightspace failed: ${message}\n`);
  return error instanceof ModelError ? BAD_INPUT : FAILED;
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exitCode = complain(error);
});
// If standard error is closed, there is nowhere left to say so.
process.stderr.on("error", () => {});
process.on("uncaughtException", (error) => process.exit(complain(error)));

withinAddressLimit(() => program().parseAsync()).catch((error: unknown) => {
  // Not `process.exit`, which would cut short what is still on its way into a pipe.
  process.exitCode = complain(error);
});
