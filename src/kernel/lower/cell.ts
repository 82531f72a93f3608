/** An array that changes: a walker's state, or a running sum. */
import { sizeOf, type Shape } from "../../formula/graph.ts";
import type { Builder } from "../program/builder.ts";
import { isShort, Tensor } from "./tensor.ts";

export interface Cell {
  /** A long one is read in place, so that the tensor holds only until the cell next changes. */
  get(): Tensor;
  set(value: Tensor): void;
  add(value: Tensor): void;
}

export const zeros = (builder: Builder, shape: Shape) =>
  new Tensor(builder, shape, { element: () => builder.value(0) });

function shortCell(initial: Tensor): Cell {
  const { builder, shape } = initial;
  const elements = initial.values().map((value) => builder.mutable(value));
  return {
    get: () =>
      Tensor.of(
        builder,
        shape,
        elements.map((element) => element.get()),
      ),
    set: (value) => value.values().forEach((next, i) => elements[i].set(next)),
    add: (value) => value.values().forEach((term, i) => elements[i].set(elements[i].get().add(term))),
  };
}

function longCell(initial: Tensor): Cell {
  const { builder, shape } = initial;
  const array = builder.array("scratch", sizeOf(shape));
  initial.copyTo(array);
  return {
    get: () => Tensor.in(builder, shape, array),
    set: (value) => value.copyTo(array),
    add: (value) => value.terms().forEach((term) => term(array)),
  };
}

export const cell = (initial: Tensor): Cell =>
  isShort(initial.shape) ? shortCell(initial) : longCell(initial);
