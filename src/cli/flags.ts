/** The questions' flags. They only turn text into the library's options, and the library judges the values. */
import { InvalidArgumentError, Option } from "commander";
import { type MethodName, methodNames, type Options, parseNumber } from "../index.ts";
import type { WriteOptions } from "../node/index.ts";
import { listed } from "./wording.ts";

/** Where the answer goes. */
export interface OutputFlags extends Pick<WriteOptions, "width" | "xScale" | "yScale"> {
  json?: boolean;
  out?: string[];
}

/** Tells those from the options of the question. */
export function splitFlags<F extends OutputFlags>(flags: F): [OutputFlags, Omit<F, keyof OutputFlags>] {
  const { json, out, width, xScale, yScale, ...options } = flags;
  return [{ json, out, width, xScale, yScale }, options];
}

export interface Flags extends Omit<Options<MethodName, never>, "onResult">, OutputFlags {}

const SCALES = ["linear", "log"];

type Assignments = Record<string, number | string>;

function number(text: string, whole = false): number {
  const value = parseNumber(text, { whole });
  if (Number.isNaN(value)) throw new InvalidArgumentError("Write a number, such as 500, 0.01 or 1e-3.");
  return value;
}

const real = (text: string) => number(text);
export const count = (text: string) => number(text, true);

/** PowerShell hands an unquoted `1,2` over as `1 2`. In `1 000` the space is no such comma. */
export const withCommasBack = (list: string): string => list.replace(/(?<=[\w.]) (?=-?[\w.])(?!0\d)/g, ",");

function counts(text: string): number[] {
  if (/\d,0\d/.test(text))
    throw new InvalidArgumentError("A comma separates two numbers. Write 1000, not 1,000.");
  return withCommasBack(text).split(",").map(count);
}

export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];
const names = (text: string, earlier: string[] = []) => [
  ...earlier,
  ...withCommasBack(text)
    .trim()
    .split(/\s*,\s*/),
];
const steps = (text: string, earlier?: string) =>
  withCommasBack(earlier === undefined ? text : `${earlier},${text}`);

function soleTarget(text: string, earlier?: string): string {
  if (earlier === undefined) return text;
  throw new InvalidArgumentError(
    'Give one --target. Join conditions with "or", or name several in the model.',
  );
}

function assignment(text: string, earlier: Assignments = {}): Assignments {
  const [, name, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Write NAME=VALUE, with no spaces around the =.");
  const plain = parseNumber(value);
  return { ...earlier, [name.trim()]: Number.isNaN(plain) ? value : plain };
}

export function group(heading: string, options: Option[]): Option[] {
  return options.map((option) => option.helpGroup(heading));
}

export function flag<T>(term: string, meaning: string, parse: (text: string, earlier: T) => T): Option {
  return new Option(term, meaning).argParser(parse);
}

/** Every question takes every flag, so that a command line can be reused with another question. */
export function questionFlags(): Option[] {
  return [
    ...group("The question:", [
      flag(
        "--method <A,B>",
        `${listed(methodNames, "or")}; several run side by side (default: the best that fits)`,
        names,
      ),
      flag("--at <STEPS>", "the steps to report, as 10,100 or low:high:count or low:high:count:log", steps),
      flag(
        "--expect <FORMULA>",
        "also report the mean of a formula, such as cost; for a condition, its probability (repeats)",
        repeated,
      ),
      new Option(
        "--coordinate <FORMULA>",
        "for splitting: a number that grows on the way to the target (default: the target's margin)",
      ),
      flag("--paths <K>", "keep K simulated paths, for plots and files", count),
      new Option(
        "--maps",
        "for passage: also answer from every start, for plots and files (one or two weights)",
      ),
    ]),
    ...group("Changes to the model:", [
      flag("--set <NAME=VALUE>", "replace a constant, rate, batch or momentum (repeats)", assignment),
      flag("--start <NAME=VALUE>", "replace a start (repeats)", assignment),
      flag("--target <CONDITION>", "replace the targets", soleTarget),
      new Option("--order <NAME>", "random, shuffle, shuffle-once or cycle, for the rows of a table"),
    ]),
    ...group("Effort:", [
      flag(
        "--tolerance <ERROR>",
        "the error to work towards (default: 1e-3, 1e-2 for several state variables, 0.1 for splitting)",
        real,
      ),
      flag("--budget <SECONDS>", "the counted work after which a question gives up (default: 60)", real),
      flag("--grid <N[,N]>", "fix the nodes along each state variable (default: adaptive)", counts),
      flag("--walkers <N>", "the learners in a simulation (default: 100000)", count),
      flag("--steps <N>", "the longest that a simulated passage or equilibrium runs", count),
      flag("--seed <N>", "the seed of a simulation (default: 1)", count),
      flag("--threads <N>", "the cores to use; it changes no digit (default: all)", count),
      new Option("--backend <NAME>", "auto, wasm, native or gpu, for a simulation (default: auto)"),
      new Option("--precision <NAME>", "f32 or f64, for a simulation (default: f64; on a GPU, f32)"),
    ]),
    ...group("Output:", [
      new Option("--decibels", "show the cost and --expect as 10 log10, in tables and plots"),
      ...outputFlags(),
    ]),
  ];
}

export function outputFlags(): Option[] {
  return [
    new Option("--json", "print the result as JSON, and nothing else"),
    flag(
      "--out <FILE>",
      "also write a .json, .csv, .npz, .svg, .png or .html file; 'a-{figure}.png' writes each figure to its own (repeats)",
      repeated,
    ),
    flag("--width <PIXELS>", "the width of the figures in an .svg or .png (default: 960)", count),
    new Option(
      "--x-scale <SCALE>",
      "of the horizontal axes of the figures in --out (default: by their values)",
    ).choices(SCALES),
    new Option("--y-scale <SCALE>", "of their upright axes").choices(SCALES),
  ];
}
