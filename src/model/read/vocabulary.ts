/** The words of the model file, for an editor. */
import { FUNCTIONS } from "../../formula/functions.ts";
import { DISTRIBUTIONS } from "../lower/distributions.ts";
import { ORDERS } from "../step.ts";
import { RESERVED } from "./names.ts";
import { OPTIMIZERS } from "./optimizer.ts";
import { PARTS } from "./schema.ts";

/** Something that a formula can call, with the names of its arguments. A last "…" stands for any number more. */
interface Callable {
  name: string;
  parameters: string[];
}

export interface Vocabulary {
  /** Those of the file itself, and of a weight, a variable of state, the table, one of its columns, a constant from a file, and the optimiser. */
  keys: Record<"model" | "weight" | "state" | "table" | "column" | "constant" | "optimizer", string[]>;
  /** Key → the words that it takes. */
  choices: Record<string, string[]>;
  /** One entry for each way to call one. */
  functions: Callable[];
  /** One entry for each way to call one. */
  distributions: Callable[];
  /** Reserved name → what it means. */
  reserved: Record<string, string>;
}

export function vocabulary(): Vocabulary {
  const keys = Object.entries(PARTS).map(([part, { shape }]) => [
    part,
    Object.keys(shape).filter((key) => key !== "$schema"),
  ]);
  return {
    keys: Object.fromEntries(keys) as Vocabulary["keys"],
    choices: { optimizer: [...OPTIMIZERS], order: [...ORDERS] },
    functions: [
      ...[...FUNCTIONS].flatMap(([name, { parameters, ofOne }]) => [
        { name, parameters: [...parameters] },
        ...(ofOne ? [{ name, parameters: ["x"] }] : []),
      ]),
      { name: "mean", parameters: ["x"] },
      { name: "grad", parameters: ["w"] },
      { name: "delay", parameters: ["x", "length"] },
      { name: "test", parameters: ["f"] },
    ],
    distributions: [...DISTRIBUTIONS].flatMap(([name, { forms }]) =>
      forms.map((parameters) => ({ name, parameters: [...parameters] })),
    ),
    reserved: Object.fromEntries(RESERVED),
  };
}
