/** The model file's outline as a JSON Schema, for editors. The build writes it to dist/model.schema.json. */
import * as z from "zod/mini";
import { PARTS, PIECES } from "./schema.ts";

type Json = z.core.JSONSchema.BaseSchema;

const VARIABLE = {
  start: "A number, a list, a formula of constants, or a distribution.",
  size: "16 for a vector, [3, 2] for a matrix. Default: the size of the start.",
  range: "[low, high]: where to look. It does not change the rule.",
};

const DESCRIPTIONS: { [Part in keyof typeof PARTS]: Record<keyof (typeof PARTS)[Part]["shape"], string> } = {
  model: {
    weights: "Name → a start, or { start, size, range, clip }.",
    rate: "The learning rate: a positive number, or a formula of constants and the step n.",
    loss: "One exemplar's loss. Without update, H is minus its gradient.",
    update: "Weight → its H in w ← w + rate · H, for every weight.",
    data: "Name → a distribution, such as normal(0, 1). All are independent.",
    table: "A finite data set. One row is drawn for each exemplar.",
    constants: "Name → a number, a list, or a formula of the constants above it.",
    let: "Name → a formula. It may use those above it.",
    target: "A condition, or name → condition. The first that holds wins.",
    state: "Name → { start, next, size, range }: what the rule remembers besides its weights.",
    batch: "H is the mean over this many exemplars. Default: 1.",
    momentum: "β in u ← βu + H, w ← w + rate · u. Default: 0.",
    rule: "Under sign, one weight, chosen at random, moves by rate · sign(H). Default: gradient.",
    name: "Shown with results.",
    description: "Shown with results.",
    version: "Of the file's format.",
    $schema: "Where an editor finds this schema.",
  },
  weight: {
    ...VARIABLE,
    clip: "Makes the range part of the rule: the weight is clipped to it after each step.",
  },
  state: { ...VARIABLE, next: "Its value after the step." },
  table: {
    columns:
      "With rows, a list of names. With file, name → a header, a list of headers, or { column, equals }.",
    rows: "A list of rows, whose cells are formulas of constants.",
    file: "A CSV or TSV file, relative to the model file.",
    standardize: "Columns to shift and scale to mean 0 and standard deviation 1.",
    missing: "Skips the rows in which a column that is used is empty, NA or NaN.",
  },
  column: {
    column: "A header in the file.",
    equals: "The column is 1 where the file has this value, and else 0.",
  },
};

/** Supplies what zod cannot put into JSON: maps, checks of our own, and the descriptions. */
function override({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: Json }): void {
  const { def } = zodSchema._zod;
  if (def.type === "map")
    Object.assign(jsonSchema, { type: "object", additionalProperties: inJson(def.valueType) });
  if (zodSchema === PIECES.number) jsonSchema.type = "number";
  if (zodSchema === PIECES.anyArray) jsonSchema.type = "array";
  const part = Object.entries(PARTS).find(([, schema]) => schema === zodSchema)?.[0] as keyof typeof PARTS;
  for (const [key, description] of Object.entries(part ? DESCRIPTIONS[part] : {}))
    Object.assign(jsonSchema.properties![key], { description });
}

function inJson(schema: z.core.$ZodType): Json {
  const json = z.toJSONSchema(schema, { target: "draft-07", io: "input", unrepresentable: "any", override });
  return { ...json, $schema: undefined };
}

/** In draft 7, which editors read best. It knows keys and kinds of values; `checkModel` knows formulas too. */
export function jsonSchema(): Json {
  return {
    ...inJson(PARTS.model),
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A weightspace model",
    anyOf: [{ required: ["loss"] }, { required: ["update"] }],
  };
}
