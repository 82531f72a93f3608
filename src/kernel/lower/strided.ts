/** Operations that move elements by a fixed pattern, or reduce them. */
import { sizeOf, type Extreme, type Gather, type Scatter } from "../../formula/graph.ts";
import { combine, fixed, stridesOf, unravel } from "../program/affine.ts";
import type { Affine } from "../program/program.ts";
import { ELEMENTWISE } from "./elementwise.ts";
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
