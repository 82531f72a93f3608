/** Each command's result, in format 1. */
import * as z from "zod/mini";
import type { Result } from "../parts.ts";
import { ANSWERS, backend, precision } from "./answers.ts";
import { INSPECTION } from "./inspection.ts";
import {
  estimate,
  fields,
  flag,
  interval,
  list,
  method,
  named,
  nullable,
  optional,
  real,
  reals,
  text,
} from "./values.ts";

const warnings = list(fields({ code: text, method: optional(method), message: text }));

const header = <Command extends string>(command: Command) => ({
  version: z.literal(1),
  command: z.literal(command),
  product: fields({ name: z.literal("weightspace"), version: text }),
  model: fields({
    name: optional(text),
    description: optional(text),
    weights: list(text),
    targets: named(text),
    definition: named(z.unknown()),
    table: optional(fields({ rows: real, checksum: text })),
    formulas: list(fields({ label: text, tex: text })),
  }),
  warnings,
});

const assignments = named(z.union([z.number(), text]));
const changes = { set: assignments, start: assignments };
const options = {
  ...changes,
  target: optional(text),
  at: optional(list(real)),
  expect: list(text),
  coordinate: optional(text),
  paths: real,
  maps: optional(flag),
  decibels: optional(flag),
  steps: optional(real),
  tolerance: optional(real),
  budget: optional(real),
  grid: optional(list(real)),
  walkers: real,
  seed: real,
  backend: z.enum(["auto", ...backend.options]),
  precision,
};

const verdict = z.enum(["good", "fair", "poor"]);
const answered = <Answer extends z.ZodMiniType>(answer: Answer) => ({
  results: z.partialRecord(method, answer),
  comparison: optional(z.partialRecord(method, fields({ against: method, distance: real, verdict }))),
});

const question = <Kind extends string, Answer extends z.ZodMiniType>(kind: Kind, answer: Answer) =>
  fields({
    ...header(kind),
    settings: fields({ method: list(method), ...options }),
    ...answered(answer),
    landscape: optional(fields({ axes: list(reals), cost: optional(reals), target: optional(reals) })),
  });

const failedPoint = fields({ settings: named(real), results: z.strictObject({}), warnings, failure: text });
const barrier = fields({
  method,
  settings: named(real),
  barrier: estimate,
  prefactor: real,
  rates: interval,
});

const sweep = <Kind extends string, Answer extends z.ZodMiniType>(kind: Kind, answer: Answer) =>
  fields({
    ...header("sweep"),
    question: z.literal(kind),
    settings: fields({
      over: named(list(real)),
      method: optional(list(method)),
      ...options,
      arrays: optional(flag),
    }),
    points: list(z.union([failedPoint, fields({ settings: named(real), ...answered(answer), warnings })])),
    barriers: list(barrier),
  });

export function resultSchema(): Pick<z.ZodMiniType<Result>, "safeParse"> {
  const evolve = question("evolve", ANSWERS.evolve);
  const equilibrium = question("equilibrium", ANSWERS.equilibrium);
  const passage = question("passage", ANSWERS.passage);
  const inspect = fields({
    ...header("inspect"),
    settings: fields({ ...changes, budget: optional(real) }),
    ...INSPECTION,
  });
  return z.discriminatedUnion("command", [
    evolve,
    equilibrium,
    passage,
    inspect,
    fields({
      ...header("report"),
      inspect: nullable(inspect),
      evolve: nullable(evolve),
      equilibrium: nullable(equilibrium),
      passage: nullable(passage),
    }),
    z.discriminatedUnion("question", [
      sweep("evolve", ANSWERS.evolve),
      sweep("equilibrium", ANSWERS.equilibrium),
      sweep("passage", ANSWERS.passage),
    ]),
  ]);
}
