/** A model as plain data, which can go to another thread or into a file, and needs no other file there. */
import type { Syntax } from "../../formula/syntax.ts";
import { defineModel, type Model } from "../model.ts";
import { isRecord } from "../record.ts";
import type { Column } from "../tables/table.ts";
import type { ModelDefinition, Value } from "./definition.ts";

export interface PortableModel {
  /** If `columns` stand for its `table`, it has none, or one with only an `order`. */
  readonly definition: Record<string, unknown>;
  /** Of a table that came from a file or from arrays, as the rule sees them: complete rows, standardized. */
  readonly columns?: ReadonlyMap<string, Column>;
  /** Its test rows, likewise. */
  readonly test?: ReadonlyMap<string, Column>;
}

const numbersIn = (syntax: Syntax): Value =>
  syntax.kind === "list" ? syntax.items.map(numbersIn) : (syntax as { value: number }).value;

/** A constant that came from a file is written out. */
function withConstantsWritten({ definition, rule }: Model): Model["definition"] {
  const given = Object.entries(definition.constants ?? {});
  if (!given.some(([, value]) => isRecord(value))) return definition;
  const written = given.map(([name, value]) => [
    name,
    isRecord(value) ? numbersIn(rule.constants.get(name)!) : value,
  ]);
  return { ...definition, constants: Object.fromEntries(written) };
}

export function packed(model: Model): PortableModel {
  const [definition, { table, order }] = [withConstantsWritten(model), model.rule];
  if (!table || !("columns" in table)) return { definition };
  const { table: _source, ...rest } = definition;
  return {
    definition: { ...rest, ...(order !== "random" && { table: { order } }) },
    columns: table.columns,
    ...(table.test && { test: table.test.columns }),
  };
}

function cellsOf({ shape, values }: Column): Float64Array | Float64Array[] {
  if (shape.length === 0) return values;
  const [width] = shape;
  return Array.from({ length: values.length / width }, (_, row) =>
    values.subarray(row * width, (row + 1) * width),
  );
}

const arraysOf = (columns: ReadonlyMap<string, Column>) =>
  Object.fromEntries(Array.from(columns, ([name, column]) => [name, cellsOf(column)]));

export function unpacked({ definition, columns, test }: PortableModel): Model {
  const table = columns && {
    ...(definition.table as object | undefined),
    columns: arraysOf(columns),
    ...(test && { test: arraysOf(test) }),
  };
  return defineModel({ ...definition, ...(table && { table }) } as ModelDefinition);
}
