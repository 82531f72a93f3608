/** The keys of a model and the kinds of their values. What the values say is checked later. */
import * as z from "zod/mini";
import { listed, nearest, quoted, suggestion } from "../../formula/wording.ts";
import type { ModelError } from "../error.ts";
import { MOST_MISTAKES } from "../limits.ts";
import { isRecord } from "../record.ts";
import { ORDERS } from "../step.ts";
import type { Path, Site } from "./site.ts";

const expected = (what: string) => ({
  error: ({ input }: { input?: unknown }) =>
    input === undefined ? `is missing. It should be ${what}.` : `should be ${what}.`,
});

/** Users' names as keys. zod's records pass over `__proto__`; its maps do not. */
function named<Entry extends z.ZodMiniType>(entry: Entry, example: string) {
  const asMap = z.transform((value) => (isRecord(value) ? new Map(Object.entries(value)) : value));
  return z.pipe(asMap, z.map(z.string(), entry, expected(`names with their values, as in ${example}`)));
}

function keyed<Shape extends z.core.$ZodLooseShape>(shape: Shape, what: string) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? unknownKey(issue.keys[0], Object.keys(shape), issue.input)
        : expected(what).error(issue),
  });
}

/** What other programs call an optimiser's parameters. */
const OPTIMIZER_SLIPS: readonly (readonly [RegExp, string])[] = [
  [/^(beta|b|β)_?[12]$/, 'Give both, as in "betas: [0.9, 0.999]".'],
  [/^epsilon$/, 'Write "eps".'],
  [/^rho$/, 'Write "alpha".'],
  [/^(lr|learning_rate|rate)$/, 'The learning rate is the model\'s own key "rate".'],
];

function unknownKey(key: string, keys: string[], given: Record<string, unknown> = {}): string {
  if (key === "order" && keys.includes("table"))
    return 'unknown key "order". It belongs under "table": indent it there.';
  if (key === "shuffle" && (keys.includes("table") || keys.includes("order")))
    return 'unknown key "shuffle". Write "order: shuffle" under "table".';
  if (["test", "holdout"].includes(key) && keys.includes("table"))
    return `unknown key ${quoted(key)}. It belongs under "table": indent it there.`;
  const elsewhere = keys.includes("betas") && OPTIMIZER_SLIPS.find(([pattern]) => pattern.test(key));
  if (elsewhere) return `unknown key ${quoted(key)}. ${elsewhere[1]}`;
  const written = Object.keys(given);
  const above = written[written.indexOf(key) - 1];
  if (given[above] === null && nearest(key, keys) === undefined)
    return `unknown key ${quoted(key)}. If it belongs under ${quoted(above)}, indent it.`;
  const advice = /^\w+:\S/.test(key)
    ? 'Put a space after the ":".'
    : settingSuggestion(key, keys, "keys here");
  return `unknown key ${quoted(key)}. ${advice}`;
}

const number = z.custom<number>((value) => typeof value === "number");
const formula = (what = "a number or a formula") => z.union([number, z.string()], expected(what));
const value = (what = "a number, a formula or a list") =>
  z.union([number, z.string(), z.array(z.unknown())], expected(what));
/** YAML reads `2007` and `true` as no strings. */
const text = (what: string) =>
  z.pipe(z.union([z.string(), number, z.boolean()], expected(what)), z.transform(String));

const variable = {
  start: value("a number, a list, a formula or a distribution"),
  size: z.optional(value("a whole number, or [rows, columns]")),
  range: z.optional(value("[low, high]")),
};
const weight = keyed({ ...variable, clip: z.optional(z.boolean(expected("true or false"))) }, "a start");
const state = keyed({ ...variable, next: value("a formula") }, "{ start: …, next: … }");

const header = text("a column's header");
const label = z.union([z.string(), number, z.boolean()], expected("text or a number"));
const selection = keyed(
  {
    column: z.optional(header),
    equals: z.optional(z.union([label, z.array(label)], expected("text, a number, or a list of them"))),
    except: z.optional(z.array(header, expected("a list of headers, as in [label]"))),
  },
  "a header, { column: …, equals: … } or { except: […] }",
);
const anyArray = z.custom<ArrayLike<unknown>>(
  (column) => Array.isArray(column) || ArrayBuffer.isView(column),
);
const column = z.union(
  [header, anyArray, selection],
  expected("a header, a list of headers, { column: …, equals: … } or { except: […] }"),
);
const columnNames = z.array(text("a column's name"), expected("a list of columns' names, as in [x]"));
const file = z.string(expected("the name of a data file"));
const notation = {
  decimal: z.optional(z.enum([".", ","], expected('"." or ",", in quotes'))),
  sheet: z.optional(text("the name of a sheet")),
};
const constant = keyed(
  {
    file,
    column: z.optional(z.union([z.string(), number], expected("a header, or a position from 0"))),
    ...notation,
  },
  "{ file: … }",
);
const rows = z.array(z.array(z.unknown(), expected("a list of cells")), expected("a list of rows"));
const table = keyed(
  {
    columns: z.union(
      [columnNames, named(column, "{ x: header }")],
      expected("a list of names, or names with their headers, as in { x: header }"),
    ),
    rows: z.optional(rows),
    file: z.optional(file),
    standardize: z.optional(columnNames),
    order: z.optional(z.enum(ORDERS, expected(listed(ORDERS.map(quoted), "or")))),
    test: z.optional(
      z.union(
        [file, rows, named(column, "{ x: [1, 2] }")],
        expected(
          'the name of a data file, or a list of rows. To set a share of the rows aside, use "holdout"',
        ),
      ),
    ),
    holdout: z.optional(
      z.custom<number>((share) => typeof share === "number", expected("a share of the rows, such as 0.2")),
    ),
    missing: z.optional(z.literal("drop", expected('"drop"'))),
    header: z.optional(z.boolean(expected("true or false"))),
    ...notation,
  },
  '"columns" with "rows" or "file"',
);

const optimizer = keyed(
  {
    name: z.string(expected("the name of an optimizer, such as adam")),
    betas: z.optional(value("two numbers, as in [0.9, 0.999]")),
    eps: z.optional(formula()),
    weight_decay: z.optional(formula()),
    amsgrad: z.optional(z.boolean(expected("true or false"))),
    alpha: z.optional(formula()),
    momentum: z.optional(formula()),
    centered: z.optional(z.boolean(expected("true or false"))),
  },
  "{ name: … }",
);
const optimizerName = z.string();

const condition = z.string(expected("a condition, such as w > 1"));

/** The commonest keys come first, as a message lists only some. */
const model = keyed(
  {
    weights: named(z.union([weight, value()], expected("a start, or { start: …, range: … }")), "{ w: 0 }"),
    rate: formula("a positive number, or a formula of constants and n"),
    loss: z.optional(formula("a formula")),
    update: z.optional(named(value(), "w: x - w")),
    data: z.nullish(named(z.string(expected("a distribution, such as normal(0, 1)")), "x: normal(0, 1)")),
    table: z.optional(table),
    constants: z.nullish(
      named(
        z.union([value(), constant], expected("a number, a formula, a list or { file: … }")),
        "{ sigma: 1 }",
      ),
    ),
    let: z.nullish(named(value(), "z: w * x")),
    target: z.optional(
      z.union([condition, named(condition, "left: w < 0")], expected("a condition, such as w > 1")),
    ),
    state: z.nullish(named(state, "m: { start: 0, next: m + x }")),
    noise: z.nullish(named(z.string(expected("a distribution, such as normal(0, 1)")), "kick: normal(0, 1)")),
    batch: z.optional(formula("a whole number")),
    momentum: z.optional(formula()),
    optimizer: z.optional(
      z.union([optimizerName, optimizer], expected("a name such as adam, or { name: …, eps: … }")),
    ),
    rule: z.optional(z.enum(["gradient", "sign"], expected('"gradient" or "sign"'))),
    name: z.nullish(text("text")),
    description: z.nullish(text("text")),
    version: z.optional(z.literal(1, expected("1"))),
    $schema: z.optional(z.string(expected("the path of a JSON Schema"))),
  },
  'a list of keys with their values, such as "weights", "loss" and "rate"',
);

/** The parts of a model that have keys of their own. */
export const PARTS = { model, weight, state, table, column: selection, constant, optimizer };
/** The checks that are not zod's own. */
export const PIECES = { number, anyArray, optimizerNames: [optimizerName, optimizer.shape.name] };

export type Outline = z.output<typeof model>;
export type TableOutline = z.output<typeof table>;
export type ColumnOutline = z.output<typeof column>;
export type ConstantOutline = z.output<typeof constant>;

/** An item of a list of headers. Such a list may also be a long array of numbers, so its items are checked only here. */
export function selectionOf(item: unknown, site: Site): z.output<typeof selection> {
  const { data, error } = selection.safeParse(item);
  if (data) return data;
  const [issue] = error.issues.flatMap((each) => causesOf(each, []));
  throw issue.path.length === 0 && issue.code !== "unrecognized_keys"
    ? site.mistake(`this ${issue.message}`)
    : worded(issue, site);
}

/** The definition if it has the right outline, or else all that is wrong with that. */
export function outlineOf(definition: unknown, site: Site): Outline | ModelError[] {
  const { version, product, command } = isRecord(definition) ? definition : ({} as Record<string, unknown>);
  if (product && command)
    return [site.mistake('this is a saved result, not a model. "weightspace show" opens it.')];
  if (typeof version === "number" && version > 1)
    return [
      site.at("version").mistake("this model was written for a newer weightspace. Update the package."),
    ];
  const { data, error } = model.safeParse(definition);
  if (data) return data;
  // A misspelt key is also a missing one, and explains it.
  const issues = error.issues.flatMap((issue) => causesOf(issue, []));
  const isUnknown = (issue: z.core.$ZodIssue) => Number(issue.code === "unrecognized_keys");
  return issues
    .toSorted((a, b) => isUnknown(b) - isUnknown(a))
    .slice(0, MOST_MISTAKES)
    .map((issue) => worded(issue, site));
}

/** A union's issue is that of the choice whose type was right, if there is one. */
function causesOf(issue: z.core.$ZodIssue, prefix: PropertyKey[]): z.core.$ZodIssue[] {
  const path = [...prefix, ...issue.path];
  const isDeeper = (inner: z.core.$ZodIssue) => inner.path.length > 0 || inner.code === "unrecognized_keys";
  const meant =
    issue.code === "invalid_union" ? issue.errors.find((issues) => issues.every(isDeeper)) : undefined;
  return meant ? meant.flatMap((inner) => causesOf(inner, path)) : [{ ...issue, path }];
}

function worded(issue: z.core.$ZodIssue, site: Site): ModelError {
  const path = issue.path as Path;
  if (issue.code === "unrecognized_keys")
    return site.at(...path, issue.keys[0]).mistake(issue.message, "key");
  const key = path.at(-1);
  const subject = key === undefined ? "a model" : typeof key === "number" ? "this" : quoted(key);
  return site.at(...path).mistake(`${subject} ${issue.message}`);
}

/** What other programs call the rate. */
const RATES = /^(learning[_ -]?rate|step[_ -]?size|lr|mu|eta|alpha|[μµηα])$/i;

/** `suggestion`, for an unknown key or setting. */
export function settingSuggestion(word: string, known: readonly string[], plural: string): string {
  return suggestion(RATES.test(word) && known.includes("rate") ? "rate" : word, known, plural);
}
