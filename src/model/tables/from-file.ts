/** What a model asks of a data file: the columns of its table, or the value of a constant. */
import { quoted, withCommas } from "../../formula/wording.ts";
import { ModelError } from "../error.ts";
import { DATA_FILE_TOO_LONG, LONGEST_DATA_FILE, MOST_ITEMS } from "../limits.ts";
import type { Value } from "../read/definition.ts";
import { type ColumnOutline, type ConstantOutline, selectionOf, type TableOutline } from "../read/schema.ts";
import type { Site } from "../read/site.ts";
import { isRecord } from "../record.ts";
import type { DataFile } from "./cell.ts";
import type { BinaryData, Content } from "./decode.ts";
import { type Field, isArray, readColumns, type Reading } from "./read.ts";
import type { Column, Rows } from "./table.ts";

/** What the data file that a model names holds, or undefined if there is none. */
export type ReadFile = (name: string) => string | BinaryData | undefined;

function contentOf(file: string, readFile: ReadFile | undefined, site: Site): Content {
  if (!readFile) {
    throw site.mistake(
      `${quoted(file)} cannot be read from here. Pass "readFile", or use readModel from "weightspace/node".`,
    );
  }
  let content: unknown;
  try {
    content = readFile(file);
  } catch (error) {
    throw error instanceof ModelError ? site.mistake(error.reason) : error;
  }
  if (content === undefined) throw site.mistake(`there is no file ${quoted(file)}.`);
  if (typeof content === "string" && content.length > LONGEST_DATA_FILE)
    throw site.mistake(DATA_FILE_TOO_LONG);
  if (typeof content === "string" || (isRecord(content) && ("shape" in content || "sheets" in content)))
    return content as Content;
  throw site.mistake('"readFile" must give text, or what "await decodeFile(bytes, name)" gave.');
}

function opened(keys: ConstantOutline, site: Site, readFile: ReadFile | undefined): Omit<DataFile, "role"> {
  const { file: name, decimal, sheet } = keys;
  return { name, content: contentOf(name, readFile, site.at("file")), site, decimal, sheet };
}

function fieldOf(item: unknown, site: Site): Field {
  if (typeof item !== "object") return { header: String(item as string | number), site };
  const { column, equals, except } = selectionOf(item, site);
  if (except && (column !== undefined || equals !== undefined))
    throw site
      .at("except")
      .mistake(
        '"except" stands alone. To join columns, list them: [{ except: … }, { column: …, equals: … }].',
        "key",
      );
  if (except) return { except: except.map((header, i) => ({ header, site: site.at("except", i) })), site };
  if (column === undefined)
    throw site.mistake('"column" is missing. Write { column: …, equals: … } or { except: […] }.');
  if (equals === undefined)
    throw site.mistake('"equals" is missing. For the numbers in a column, write its header alone.');
  const values = [equals].flat();
  if (values.length === 0) throw site.at("equals").mistake("this list needs a value.");
  const twice = values.findIndex((value, i) => values.indexOf(value) < i);
  if (twice >= 0)
    throw site.at("equals", twice).mistake(`${quoted(String(values[twice]))} is given twice. Remove one.`);
  return { header: column, site: site.at("column"), test: { equals: values, site: site.at("equals") } };
}

function fieldsOf(column: ColumnOutline, site: Site): Field[] {
  if (typeof column === "string" || !("length" in column)) return [fieldOf(column, site)];
  if (column.length === 0) throw site.mistake("this list needs a header.");
  return Array.from(column, (item, i) => fieldOf(item, site.at(i)));
}

const isScalar = (column: ColumnOutline) =>
  typeof column === "string" || (!("length" in column) && !column.except && !Array.isArray(column.equals));

/** The training rows, and the test rows if there is a file of them. */
export function tableFromFile(
  outline: TableOutline & { file: string },
  columns: Map<string, ColumnOutline>,
  site: Site,
  readFile: ReadFile | undefined,
): [Rows, Rows?] {
  const lists = Array.from(columns, ([name, column]) => fieldsOf(column, site.at("columns", name)));
  const file: DataFile = { ...opened(outline, site, readFile), role: "table", header: outline.header };
  const rowsOf = (read: Reading): Rows => {
    const entries = Array.from(columns, ([name, column], k): [string, Column] => {
      const { width, values } = read.columns[k];
      return [name, { shape: isScalar(column) ? [] : [width], values }];
    });
    return { columns: new Map(entries), dropped: read.dropped };
  };
  const drop = outline.missing === "drop";
  const read = readColumns(file, lists, drop);
  if (outline.test === undefined) return [rowsOf(read)];
  const test = testFile(outline, file, site.at("test"), readFile);
  // The columns that "except" left are asked for by name, since the test file may have them in another order.
  const named = read.columns.map(({ fields }) => fields);
  const header = isArray(test.content) ? undefined : read.hasHeaders;
  return [rowsOf(read), rowsOf(readColumns({ ...test, header }, named, drop))];
}

/** Given by its name alone, it has the training file's decimal mark, and if both are workbooks, its sheet. */
function testFile(
  { test }: TableOutline,
  training: DataFile,
  site: Site,
  readFile: ReadFile | undefined,
): DataFile {
  const like = { ...training, isTest: true };
  if (typeof test === "string") {
    const content = contentOf(test, readFile, site);
    const sheet = typeof content === "string" || isArray(content) ? undefined : training.sheet;
    return { ...like, name: test, content, sheet };
  }
  const keys = test instanceof Map ? Object.fromEntries(test) : {};
  const { file, sheet, decimal = training.decimal, ...others } = keys;
  if (
    typeof file !== "string" ||
    typeof sheet === "object" ||
    (decimal !== undefined && decimal !== "." && decimal !== ",") ||
    Object.keys(others).length > 0
  )
    throw site.mistake(
      'beside "file", "test" is the name of a file too, or { file: …, sheet: …, decimal: … }.',
    );
  return { ...like, ...opened({ file, sheet, decimal: decimal as DataFile["decimal"] }, site, readFile) };
}

/** An array keeps its shape. Of other files, one column or one row makes a vector, and more make a matrix. */
export function constantFromFile(
  outline: ConstantOutline,
  site: Site,
  readFile: ReadFile | undefined,
): Value {
  const { column } = outline;
  const source = opened(outline, site, readFile);
  const shape =
    typeof source.content !== "string" && "shape" in source.content ? source.content.shape : undefined;
  const file: DataFile = { ...source, role: "constant", header: typeof column === "string" && !shape };
  const field: Field =
    column === undefined
      ? { except: [], site: site.at("file") }
      : { header: String(column), site: site.at("column") };
  const [{ width, values }] = readColumns(file, [[field]], false).columns;
  if (values.length > MOST_ITEMS)
    throw site
      .at("file")
      .mistake(
        `a constant may hold ${withCommas(MOST_ITEMS)} numbers at most. Put ${file.name} under "table".`,
      );
  const rows = values.length / width;
  const dimensions = column === undefined ? (shape?.length ?? (rows > 1 && width > 1 ? 2 : 1)) : 1;
  if (dimensions < 2) return dimensions === 0 ? values[0] : Array.from(values);
  return Array.from({ length: rows }, (_, row) =>
    Array.from(values.subarray(row * width, (row + 1) * width)),
  );
}
