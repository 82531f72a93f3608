/** NumPy's `.npy`: a line of text that gives the type, the order and the shape, and then the numbers. */
import { parse } from "npyjs";
import { ModelError } from "../../error.ts";
import type { NumberArray } from "../decode.ts";

/** Truth values, whole numbers and floats: the byte order, the kind and the bytes of each. */
const REAL_TYPE = /'descr': *'([<>|])(b(?=1)|[iu]|f(?!1))([1248])'/d;
/** A plain array's header is a tenth as long. */
const LONGEST_HEADER = 1024;

/** The library takes little-endian numbers alone, and would make a list of truth values. */
function asLittleEndian(bytes: Uint8Array, { 1: order, 2: kind, 3: digit, indices }: RegExpExecArray) {
  const [copy, size] = [new Uint8Array(bytes), Number(digit)];
  copy.set(new TextEncoder().encode(kind === "b" ? "<u" : "<"), indices![1]![0]);
  if (order === ">")
    for (let i = copy.indexOf(0x0a, 12) + 1; i < copy.length; i += size) copy.subarray(i, i + size).reverse();
  return copy.buffer;
}

function parsed(buffer: ArrayBuffer) {
  try {
    return parse(buffer);
  } catch {
    return undefined;
  }
}

export function readNpy(bytes: Uint8Array, name: string): NumberArray {
  const type = REAL_TYPE.exec(String.fromCharCode(...bytes.subarray(0, LONGEST_HEADER)));
  if (!type) {
    const remedy = "Save a plain array, as with numpy.save(path, a.astype(float)).";
    throw new ModelError(
      `${name} holds no real numbers, but text, objects, records or complex ones. ${remedy}`,
    );
  }
  const array = parsed(asLittleEndian(bytes, type));
  const isWhole = (count: number) => Number.isInteger(count) && count >= 0;
  const data = array?.data as unknown as ArrayLike<number | bigint>;
  if (!array?.shape.every(isWhole) || array.shape.reduce((a, b) => a * b, 1) !== data.length)
    throw new ModelError(`${name} is damaged, or cut short: its numbers do not fill its shape.`);
  const { shape, fortranOrder } = array;
  if (shape.length > 2)
    throw new ModelError(
      `${name} has ${shape.length} dimensions, and a table has two. Save a.reshape(len(a), -1).`,
    );
  const [rows = 1, width = 1] = shape;
  const [down, across] = fortranOrder ? [1, rows] : [width, 1];
  return { shape, at: (row, column) => Number(data[row * down + column * across]) };
}
