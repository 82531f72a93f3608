/** A table's columns, from arrays in memory. */
import { quoted, withCommas } from "../../formula/wording.ts";
import type { ColumnOutline } from "../read/schema.ts";
import type { Site } from "../read/site.ts";
import type { Column } from "./table.ts";

const isArray = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || ArrayBuffer.isView(value);

/** A column of vectors, row after row. A million arrays of their own would take longer to make than to read. */
export class FlatRows extends Float64Array {
  width = 1;
}

const cellMistake = (site: Site, [width]: readonly number[]) =>
  site.mistake(
    `this should be ${width === undefined ? "a finite number" : `a list of ${width} finite numbers`}.`,
  );

function copyOf(column: Float64Array, site: Site): Column {
  const shape = column instanceof FlatRows ? [column.width] : [];
  const values = new Float64Array(column);
  for (let i = 0; i < values.length; i++)
    if (Math.abs(values[i]) === Infinity) throw cellMistake(site.at(Math.floor(i / (shape[0] ?? 1))), shape);
  return { shape, values };
}

/** A copy, with NaN for a missing value. */
function numbersOf(column: ColumnOutline, site: Site): Column {
  if (!isArray(column)) throw site.mistake('a header needs a "file" to look in. Add one to the table.');
  const shape = isArray(column[0]) ? [column[0].length] : [];
  const [width = 1] = shape;
  if (!(column.length * width > 0)) throw site.mistake("this column is empty.");
  if (column instanceof Float64Array) return copyOf(column, site);
  const values = new Float64Array(column.length * width);
  for (let row = 0; row < column.length; row++) {
    const cell = column[row];
    const fits = isArray(cell) ? cell.length === shape[0] : shape.length === 0;
    for (let j = 0; j < width; j++) {
      const value = (isArray(cell) ? cell[j] : cell) ?? NaN;
      if (fits && typeof value === "number" && Math.abs(value) !== Infinity) values[row * width + j] = value;
      else throw cellMistake(site.at(row), shape);
    }
  }
  return { shape, values };
}

export function fromArrays(
  arrays: Map<string, ColumnOutline>,
  drop: boolean,
  site: Site,
): { columns: Map<string, Column>; dropped: number } {
  const columns = new Map(Array.from(arrays, ([name, array]) => [name, numbersOf(array, site.at(name))]));
  const rowsIn = ({ shape: [width = 1], values }: Column) => values.length / width;
  const [[firstName, first]] = columns;
  const incomplete = new Uint8Array(rowsIn(first));
  let dropped = 0;
  for (const [name, column] of columns) {
    if (rowsIn(column) !== rowsIn(first)) {
      const counts = `this one has ${withCommas(rowsIn(column))}, and ${quoted(firstName)} has ${withCommas(rowsIn(first))}`;
      throw site.at(name).mistake(`columns must be of one length: ${counts}.`);
    }
    const { values } = column;
    for (let i = 0; i < values.length; i++) {
      if (!Number.isNaN(values[i])) continue;
      const row = Math.floor(i / (column.shape[0] ?? 1));
      if (!drop)
        throw site
          .at(name, row)
          .mistake('this value is missing. To skip such rows, add "missing: drop" to the table.');
      dropped += 1 - incomplete[row];
      incomplete[row] = 1;
    }
  }
  if (!incomplete.includes(0)) throw site.mistake("every row has a missing value.");
  if (dropped === 0) return { columns, dropped };
  const complete = ({ shape, values }: Column) => ({
    shape,
    values: values.filter((_, i) => !incomplete[Math.floor(i / (shape[0] ?? 1))]),
  });
  return { columns: new Map(Array.from(columns, ([name, column]) => [name, complete(column)])), dropped };
}
