/** Writes the columns that the user has chosen into a model, and takes out what it said of the old table. */
import { describeModel, ModelError, parseModel, parseNumber, type TableDescription } from "weightspace";
import { keysOf, lastPart } from "../../files.ts";
import type { Choice, Edit, Preview, Selection, Slot } from "../../protocol.ts";
import type { Reader } from "../subject.ts";
import { columnsIn, isTableOf, tableIn, widthOf } from "./recipients.ts";
import { type Change, entriesOf, sizedFor } from "./sizes.ts";
import { withKey } from "./text.ts";

/** So many predictors are named, in the order of their weights. More are counted. */
const MOST_NAMED = { name: 3, description: 12 };

type Filled = Slot & Selection;

const listed = (words: string[]) => new Intl.ListFormat("en-GB").format(words);

/** What stands under `columns` for one name. Among predictors, a column of words becomes a 1 or 0 for each but the first. */
function columnOf(slot: Filled, wasScalar: boolean, { columns, hasHeaders }: TableDescription): unknown {
  const items = slot.headers.map((header) => {
    const { isNumeric, categories = [] } = columns.find((each) => each.header === header)!;
    const column = hasHeaders ? header : Number(header);
    const valueOf = (text: string) =>
      isNumeric && Number.isFinite(parseNumber(text)) ? parseNumber(text) : text;
    const values = [...new Set(categories.map(valueOf))].sort((a, b) =>
      String(a).localeCompare(String(b), "en", { numeric: true }),
    );
    if (slot.category !== undefined) return { column, equals: valueOf(slot.category) };
    if (slot.coding === "one-hot") return { column, equals: values };
    return slot.takesMany && !isNumeric && values.length > 1 ? { column, equals: values.slice(1) } : column;
  });
  return !slot.takesMany || (wasScalar && widthOf(items) === 1 && typeof items[0] !== "object")
    ? items[0]
    : items;
}

/** A name such as "Linear regression on the Palmer penguins" keeps the part that tells of the rule. */
function retitled(text: string, file: string, slots: Filled[], { hasHeaders }: TableDescription): string {
  const keys = keysOf(text)!;
  const wordsFor = (role: Slot["role"], most = MOST_NAMED.description) => {
    const own = slots.filter((slot) => (slot.role === "outcome") === (role === "outcome"));
    const words = own.flatMap(({ headers, category }) =>
      headers.map(
        (header) =>
          `${hasHeaders ? "" : "column "}${header}${category === undefined ? "" : ` = ${category}`}`,
      ),
    );
    return words.length > most ? `${words.length} columns` : listed(words);
  };
  const [outcome, predictors] = [wordsFor("outcome"), wordsFor("predictors")];
  const old = typeof keys.name === "string" && !keys.name.includes(" against ") ? keys.name : "";
  const wasOfRule = tableIn(keys).file === undefined && tableIn(keys).rows === undefined;
  const rule = /^(.+?) on /.exec(old)?.[1] ?? (wasOfRule ? old : "");
  const briefly = wordsFor("predictors", MOST_NAMED.name);
  const subject = outcome ? `${outcome} against ${briefly}` : `${briefly} of ${file}`;
  const name = rule ? `${rule} on ${file}` : subject;
  const description = outcome
    ? `The rule learns ${outcome} from ${predictors}, in ${file}.`
    : `The rule reads ${predictors}, in ${file}.`;
  return withKey(withKey(text, "name", name), "description", description).replace(
    /^# weightspace .*\n/gm,
    "",
  );
}

/** A target that names a weight marks a place that the old data made interesting. */
function hasStaleTarget(keys: Record<string, unknown>): boolean {
  const words: string[] = JSON.stringify(keys.target ?? "").match(/[\p{L}\p{N}_]+/gu) ?? [];
  return keys.table !== undefined && entriesOf(keys.weights).some(([name]) => words.includes(name));
}

/** The words among the predictors, each of which has a weight of its own. */
function indicatorsIn(columns: unknown[]): string[] {
  const items = columns.filter(Array.isArray).flat() as { column?: string; equals?: string[] }[];
  return items.flatMap(({ column, equals }) =>
    equals ? `${column} gives a 1 or 0 for ${listed(equals)}.` : [],
  );
}

/** For a new regression. Its standardized predictors and its bias each add 1 to the input's power, which bounds a stable rate. */
function rateFor(changes: Change[]): number {
  const power = changes.reduce((sum, { to }) => sum + (to === "scalar" ? 1 : to), 0);
  return Number((0.2 / power).toPrecision(1));
}

export function withTable(
  path: string,
  { reading, table: seen }: Preview,
  choice: Choice,
  readFile: Reader,
): Edit {
  const { recipient, selections, isStandardized } = choice;
  const [keys, file] = [keysOf(recipient.text)!, lastPart(path)];
  const [old, before] = [tableIn(keys), new Map(columnsIn(keys))];
  const slots = recipient.slots
    .map((slot, k) => ({ ...slot, ...selections[k] }))
    .filter(({ headers }) => headers.length > 0);
  const fromOf = (name: string) => (before.has(name) ? widthOf(before.get(name)) : undefined);
  const columns = new Map(
    slots.map((slot) => [slot.name, columnOf(slot, fromOf(slot.name) === "scalar", seen)]),
  );
  const changes = Array.from(columns, ([name, column]) => ({
    name,
    from: fromOf(name),
    to: widthOf(column)!,
  }));

  const isScaled = ({ name, role, coding, category }: Filled) =>
    !coding &&
    category === undefined &&
    (role === "outcome" ? [old.standardize].flat().includes(name) : isStandardized);
  const standardize = slots.filter(isScaled).map(({ name }) => name);
  const isSameFile = isTableOf(keys, path);
  const table = {
    file: isSameFile ? old.file : path,
    sheet: reading.sheet,
    // Headers that are numbers could be taken for positions.
    header: seen.hasHeaders
      ? slots.some(({ headers }) => headers.some((header) => /^\d+$/.test(header))) || undefined
      : false,
    decimal: reading.decimal,
    columns,
    standardize: standardize.length > 0 ? standardize : undefined,
    order: old.order,
    holdout: old.holdout,
    test: isSameFile ? old.test : undefined,
  };

  const isSame = isSameFile && JSON.stringify([...before]) === JSON.stringify([...columns]);
  const isStale = !isSame && hasStaleTarget(keys);
  let text = isSame ? recipient.text : retitled(recipient.text, file, slots, seen);
  if (isStale) text = withKey(text, "target", undefined);
  const drawn = entriesOf(keys.data).filter(([name]) => !columns.has(name));
  if (slots.some(({ isDrawn }) => isDrawn))
    text = withKey(text, "data", drawn.length > 0 ? new Map(drawn) : undefined);
  if (recipient.isNew) text = withKey(text, "rate", rateFor(changes));
  // If no sizes fit, the library says below what is wrong.
  text = sizedFor(text, changes, readFile) ?? text;
  try {
    const lenient = withKey(text, "table", { ...table, missing: "drop" });
    const { rows, dropped = 0, test } = describeModel(parseModel(lenient, { readFile })).table!;
    const count = (number: number) => `${number.toLocaleString("en")} row${number === 1 ? "" : "s"}`;
    const news = [
      `The model now learns from ${count(rows)} of ${file}${test ? `, and is tested on ${count(test.rows)}` : ""}.`,
      ...(dropped > 0 ? [`It skips ${count(dropped)} with a missing value.`] : []),
      ...indicatorsIn([...columns.values()]),
      ...(isStale ? ["The old table's target is removed."] : []),
    ];
    return {
      text: dropped > 0 || test?.dropped ? lenient : withKey(text, "table", table),
      notice: news.join(" "),
    };
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    return { notice: `The model cannot take these columns: ${error.reason}` };
  }
}
