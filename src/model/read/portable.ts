/** A model as plain data, which can go to another thread or into a file, and needs no other file there. */
import { defineModel, type Model } from "../model.ts";
import type { Column } from "../tables/table.ts";
import type { ModelDefinition } from "./definition.ts";

export interface PortableModel {
  /** Without a `table` if `columns` stand for it. */
  readonly definition: Record<string, unknown>;
  /** Of a table that came from a file or from arrays, as the rule sees them: complete rows, standardized. */
  readonly columns?: ReadonlyMap<string, Column>;
}

export function packed(model: Model): PortableModel {
  const [{ definition }, { table }] = [model, model.rule];
  if (!table || !("columns" in table)) return { definition };
  const { table: _source, ...rest } = definition;
  return { definition: rest, columns: table.columns };
}

function cellsOf({ shape, values }: Column): Float64Array | Float64Array[] {
  if (shape.length === 0) return values;
  const [width] = shape;
  return Array.from({ length: values.length / width }, (_, row) =>
    values.subarray(row * width, (row + 1) * width),
  );
}

export function unpacked({ definition, columns }: PortableModel): Model {
  const table = columns && {
    columns: Object.fromEntries(Array.from(columns, ([name, column]) => [name, cellsOf(column)])),
  };
  return defineModel({ ...definition, ...(table && { table }) } as ModelDefinition);
}
