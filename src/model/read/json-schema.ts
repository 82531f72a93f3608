/** The model file's outline as a JSON Schema, for editors. The build writes it to dist/model.schema.json. */
import * as z from "zod/mini";
import { OPTIMIZERS } from "./optimizer.ts";
import { PARTS, PIECES } from "./schema.ts";

type Json = z.core.JSONSchema.BaseSchema;

const VARIABLE = {
  start: "A number, a list, a formula of constants, or a distribution.",
  size: "16 for a vector, [3, 2] for a matrix. Default: the size of the start.",
  range: "[low, high]: where to look. It does not change the rule.",
};

const NOTATION = {
  decimal: "The decimal mark, for a file in which 1.234 or 1,234 could be read two ways.",
  sheet: "Of an .xlsx workbook. Default: the first.",
};

const DESCRIPTIONS: { [Part in keyof typeof PARTS]: Record<keyof (typeof PARTS)[Part]["shape"], string> } = {
  model: {
    weights: "Name → a start, or { start, size, range, clip }.",
    rate: "The learning rate: a positive number, or a formula of constants and the step n.",
    loss: "One exemplar's loss. Without update, H is minus its gradient.",
    update: "Weight → its H in w ← w + rate · H, for every weight.",
    data: "Name → a distribution, such as normal(0, 1). All are independent of each other.",
    noise: "Like data, but drawn once a step whatever the batch.",
    table: "A finite data set. Each exemplar is one row.",
    constants: "Name → a number, a list, a formula of the constants above it, or { file }.",
    let: "Name → a formula. It may use those above it.",
    target: "A condition, or name → condition. The first that holds wins.",
    state: "Name → { start, next, size, range }: what the rule remembers besides its weights.",
    batch: "H is the mean over this many exemplars. Default: 1.",
    momentum: "β in u ← βu + H, w ← w + rate · u. Default: 0.",
    optimizer: "nesterov, rmsprop, adam, adamw or amsgrad, or { name, … } with PyTorch's parameters.",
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
      "With rows, a list of names. With file, name → a header, { column, equals }, { except }, or a list of these.",
    rows: "A list of rows, whose cells are formulas of constants.",
    file: "A text, .xlsx, .npy or .wav file, relative to the model file. It may be packed with gzip.",
    standardize: "Columns to shift and scale to mean 0 and standard deviation 1.",
    order:
      "How the rows follow each other: random (with replacement, the default), shuffle (afresh each epoch), shuffle-once (each learner its own) or cycle.",
    test: "Rows that are never trained on, for test(…): a file with the same columns, or beside rows, a list of rows.",
    holdout: "The share of the rows to set aside for test(…), such as 0.2. The split is always the same.",
    missing: "Skips the rows in which a column that is used is empty, NA, NaN or ?.",
    header: "With false, the file has no headers, and columns go by position, from 0.",
    ...NOTATION,
  },
  optimizer: {
    name: "Which one. Its formulas and defaults are PyTorch's.",
    betas: "Of adam, adamw and amsgrad: the decay of the mean and of the mean square. Default: [0.9, 0.999].",
    eps: "Added to the root of the mean square. Default: 1e-8.",
    weight_decay:
      "λ: the gradient gains λw, or under adamw the weight loses rate · λw. Default: 0; 0.01 for adamw.",
    amsgrad: "Of adam and adamw: divides by the largest mean square so far.",
    alpha: "Of rmsprop: the decay of the mean square. Default: 0.99.",
    momentum: "Of nesterov (default: 0.9) and rmsprop (default: 0).",
    centered: "Of rmsprop: divides by the gradient's standard deviation.",
  },
  column: {
    column: "A header in the file.",
    equals:
      "The column is 1 where the file has this value, and else 0. A list of values gives a one-hot vector.",
    except: "A vector of all the columns that have a header, but for these.",
  },
  constant: {
    file: "A file of numbers, relative to the model file. One column or row is a vector; more are a matrix.",
    column: "Only this column: a header, or in a file without headers, a position from 0.",
    ...NOTATION,
  },
};

/** Supplies what zod cannot put into JSON: maps, checks of our own, and the descriptions. */
function override({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: Json }): void {
  const { def } = zodSchema._zod;
  if (def.type === "map")
    Object.assign(jsonSchema, { type: "object", additionalProperties: inJson(def.valueType) });
  if (zodSchema === PIECES.number) jsonSchema.type = "number";
  if (PIECES.optimizerNames.some((name) => name === zodSchema)) jsonSchema.enum = OPTIMIZERS;
  if (zodSchema === PIECES.anyArray)
    Object.assign(jsonSchema, {
      type: "array",
      items: { anyOf: [{ not: { type: "object" } }, inJson(PARTS.column)] },
    });
  if (zodSchema === PARTS.column)
    jsonSchema.oneOf = [{ required: ["column", "equals"] }, { required: ["except"], maxProperties: 1 }];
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
