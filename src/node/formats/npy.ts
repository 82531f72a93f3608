/** NumPy's arrays, and its zip of them. */
import { strToU8, zipSync } from "fflate";
import { product } from "../../numerics/arrays.ts";

/** With the version. The header's length follows, in two bytes. */
const MAGIC = strToU8("\x93NUMPY\x01\x00", true);
const PREAMBLE = MAGIC.length + 2;
const ALIGNMENT = 64;

interface NumPyArray {
  values: Float64Array | Uint32Array;
  shape: number[];
  dtype?: "f8" | `U${number}`;
}

export type Entry = [name: string, array: NumPyArray];

/** NumPy has no null, so NaN stands for it. */
export function numbers(
  name: string,
  values: Float64Array | (number | null)[],
  shape = [values.length],
): Entry {
  return [
    name,
    { values: values instanceof Float64Array ? values : Float64Array.from(values, (x) => x ?? NaN), shape },
  ];
}

/** NumPy's strings are code points, padded with zeros to one length. */
export function texts(name: string, values: string[]): Entry {
  const points = values.map((text) => Array.from(text, (character) => character.codePointAt(0) ?? 0));
  const length = Math.max(1, ...points.map((each) => each.length));
  const padded = new Uint32Array(length * values.length);
  points.forEach((each, i) => padded.set(each, i * length));
  return [name, { values: padded, shape: [values.length], dtype: `U${length}` }];
}

export const under = (folder: string | number, entries: Entry[]) =>
  entries.map(([name, array]): Entry => [`${folder}/${name}`, array]);

/** The lists' arrays of one name, which have one shape, behind the `leading` axes. NaN stands for one that is missing. */
export function stacked(lists: Entry[][], leading: number[]): Entry[] {
  const stacks = new Map<string, NumPyArray>();
  lists.forEach((entries, k) => {
    for (const [name, { values, shape }] of entries) {
      const whole = [...leading, ...shape];
      const stack = stacks.get(name) ?? { values: new Float64Array(product(whole)).fill(NaN), shape: whole };
      stack.values.set(values, k * values.length);
      stacks.set(name, stack);
    }
  });
  return [...stacks];
}

/** Version 1.0 of `numpy.lib.format`. The npm package npyjs aligns the data to 8 bytes, where the format asks for 64. */
function npy({ values, shape, dtype = "f8" }: NumPyArray): Uint8Array {
  const sizes = shape.map((size) => `${size},`).join("");
  const header = `{'descr':'<${dtype}','fortran_order':False,'shape':(${sizes})}`;
  const start = ALIGNMENT * Math.ceil((PREAMBLE + header.length + 1) / ALIGNMENT);
  const file = new Uint8Array(start + values.byteLength);
  file.set(MAGIC);
  new DataView(file.buffer).setUint16(MAGIC.length, start - PREAMBLE, true);
  file.set(strToU8(`${header.padEnd(start - PREAMBLE - 1)}\n`), PREAMBLE);
  file.set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength), start);
  return file;
}

export function zipped(entries: Entry[]): Uint8Array {
  const files = entries.map(([name, array]) => [`${name}.npy`, npy(array)]);
  // Zip's earliest date, so that one result always makes the same bytes.
  return zipSync(Object.fromEntries(files), { level: 1, mtime: new Date(1980, 0, 2) });
}
