/** Reading and writing the row of an array that is known only at run time. */
import { type Put, sizeOf, type Take } from "../../formula/graph.ts";
import { along, combine } from "../program/affine.ts";
import type { Row, Value } from "../program/builder.ts";
import type { Affine, Counter } from "../program/program.ts";
import { eachElement, isShort, tensor, Tensor, type Term } from "./tensor.ts";

export interface RowIndex {
  readonly value: Value;
  /** It is known to be a whole number from 0 to one less than this; Infinity if nothing is known. */
  readonly below: number;
  /** The loop that it counts, if it does. */
  readonly counter?: Counter;
}

/** A row that is safe to touch, and whether it is the one asked for. */
function checked({ value, below }: RowIndex, rows: number, stride: number): { row: Row; exists: Value } {
  const exists =
    below <= rows
      ? value.builder.value(true)
      : value
          .nearest()
          .clamp(0, rows - 1)
          .eq(value);
  return { exists, row: { number: exists.select(value, 0).toWord(), count: rows, stride } };
}

export function take({ shape }: Take, source: Tensor, index: RowIndex): Tensor {
  const { builder } = source;
  const [rows, stride] = [source.shape[0], sizeOf(shape)];
  const { counter } = index;
  if (counter !== undefined && index.below <= rows) {
    const element = (i: Affine) => source.at(combine([along(counter), i], [stride, 1]));
    source.settle();
    return tensor(builder, shape, { element });
  }
  const { row, exists } = checked(index, rows, stride);
  const array = source.stored();
  return tensor(builder, shape, { element: (i) => exists.select(builder.load(array, i, row), NaN), cost: 1 });
}

export function put({ shape }: Put, source: Tensor, index: RowIndex): Tensor {
  const { builder } = source;
  const [rows, stride] = [shape[0], sizeOf(source.shape)];
  const { row, exists } = checked(index, rows, stride);
  const background = exists.select(0, NaN);
  if (isShort(shape)) {
    const rowAt = (i: number) => source.values().map((value) => index.value.eq(i).select(value, background));
    return Tensor.of(builder, shape, Array.from({ length: rows }, (_, i) => rowAt(i)).flat());
  }
  const term: Term = (array) =>
    eachElement(builder, source.shape, (i) =>
      builder.store(array, i, builder.load(array, i, row).add(source.at(i)), row),
    );
  const others = index.below <= rows ? [] : new Tensor(builder, shape, { element: () => background }).terms();
  return tensor(builder, shape, { terms: [term, ...others], cost: 1 + source.cost });
}
