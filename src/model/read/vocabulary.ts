/** The words of the model file, for an editor. */
import { FUNCTIONS } from "../../formula/functions.ts";
import { DISTRIBUTIONS } from "../lower/distributions.ts";
import { RESERVED } from "./names.ts";
import { PARTS } from "./schema.ts";

/** Something that a formula can call, with the names of its arguments. A last "…" stands for any number more. */
interface Callable {
  name: string;
  parameters: string[];
}

export interface Vocabulary {
  /** Those of the file itself, and of a weight, a variable of state, the table, one of its columns, and a constant from a file. */
  keys: Record<"model" | "weight" | "state" | "table" | "column" | "constant", string[]>;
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
    functions: [
      ...Array.from(FUNCTIONS, ([name, { parameters }]) => ({ name, parameters: [...parameters] })),
      { name: "mean", parameters: ["x"] },
      { name: "grad", parameters: ["w"] },
      { name: "delay", parameters: ["x", "length"] },
    ],
    distributions: [...DISTRIBUTIONS].flatMap(([name, { forms }]) =>
      forms.map((parameters) => ({ name, parameters: [...parameters] })),
    ),
    reserved: Object.fromEntries(RESERVED),
  };
}
