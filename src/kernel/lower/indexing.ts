/** Operations that move elements, by a fixed pattern or by a row that is known only at run time, or reduce them. */
import {
  type Extreme,
  type Gather,
  type Put,
  type Scatter,
  sizeOf,
  stridesOf,
  type Take,
} from "../../formula/graph.ts";
import type { Row, Value } from "../program/builder.ts";
import { type Affine, along, combine, type Counter, fixed, unravel } from "../program/program.ts";
import { ELEMENTWISE } from "./elementwise.ts";
import type { Place } from "./places.ts";
import { eachElement, eachIndex, isShort, tensor, Tensor, type Term } from "./tensor.ts";

export function gather({ shape, strides, offset }: Gather, source: Tensor): Tensor {
  const { builder } = source;
  if (sizeOf(shape) > sizeOf(source.shape) || strides.some((stride, axis) => stride === 0 && shape[axis] > 1))
    source.settle();
  const element = (index: Affine) => {
    const axes = unravel(index, shape, (counter) => builder.turns(counter));
    return axes && source.at(combine(axes, strides, offset));
  };
  return tensor(builder, shape, { element, cost: source.cost });
}

export function scatter({ shape, strides, offset }: Scatter, source: Tensor): Tensor {
  const { builder } = source;
  const unroll = isShort(source.shape);
  const read = (axes: Affine[]) => source.at(combine(axes, stridesOf(source.shape)));
  if (unroll && isShort(shape)) {
    const sums = Array.from({ length: sizeOf(shape) }, () => builder.value(0));
    eachIndex(builder, source.shape, (axes) => {
      const target = combine(axes, strides, offset).offset;
      sums[target] = sums[target].add(read(axes));
    });
    return Tensor.of(builder, shape, sums);
  }
  // The axes of stride 0 are summed in a register, inside the loops over the others.
  const kept = source.shape.map((length, axis) => (strides[axis] === 0 ? 1 : length));
  const summed = source.shape.map((length, axis) => (strides[axis] === 0 ? length : 1));
  const addRow = (array: number, outer: Affine[]) => {
    const target = combine(outer, strides, offset);
    const sum = builder.mutable(builder.load(array, target));
    const add = (inner: Affine[]) =>
      sum.set(sum.get().add(read(inner.map((index, axis) => (strides[axis] === 0 ? index : outer[axis])))));
    eachIndex(builder, summed, add, unroll);
    builder.store(array, target, sum.get());
  };
  const term: Term = (array) => eachIndex(builder, kept, (outer) => addRow(array, outer), unroll);
  return tensor(builder, shape, { terms: [term], cost: 1 + source.cost });
}

export function extreme({ op }: Extreme, source: Tensor): Tensor {
  const { builder } = source;
  const [largest, place, position] = [source.at(fixed(0)), 0, 0].map((initial) => builder.mutable(initial));
  eachElement(builder, source.shape, (index) => {
    const [value, best] = [source.at(index), largest.get()];
    largest.set(op === "largest" ? ELEMENTWISE.max(best, value) : best.apply("atLeast", value));
    place.set(value.gt(best).select(position.get(), place.get()));
    position.set(position.get().add(1));
  });
  return Tensor.of(builder, [], [(op === "largest" ? largest : place).get()]);
}

export interface RowIndex {
  readonly value: Value;
  /** It is known to be a whole number from 0 to one less than this; Infinity if nothing is known. */
  readonly below: number;
  /** The loop that it counts, if it does. */
  readonly counter?: Counter;
  /** Present if it comes of a walker's epoch alone, and so is sure to be a row. */
  readonly place?: Place;
}

/** A row that is safe to touch, and whether it is the one asked for. */
function checked(
  { value, below, place }: RowIndex,
  rows: number,
  stride: number,
): { row: Row; exists: Value } {
  if (place)
    return { exists: value.builder.value(true), row: { number: value.toWord(), count: rows, stride } };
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
  const number = (builder.isTable(array) && index.place?.number) || row.number;
  return tensor(builder, shape, {
    element: (i) => exists.select(builder.load(array, i, { ...row, number }), NaN),
    cost: 1,
  });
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
