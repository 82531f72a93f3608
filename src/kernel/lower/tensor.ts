/**
 * An array while it is being lowered. A short one is a list of registers. A long one is a rule for its elements, so
 * that a chain of operations becomes one loop, and is stored only when it would otherwise be computed twice.
 */
import { type Shape, sizeOf, stridesOf } from "../../formula/graph.ts";
import type { Builder, Value } from "../program/builder.ts";
import { type Affine, along, combine, fixed } from "../program/program.ts";

/** Longer arrays gain little by unrolling, as a loop's turn already serves several vectors. */
const LONGEST_UNROLLED = 16;

export const isShort = (shape: Shape) => sizeOf(shape) <= LONGEST_UNROLLED;

/** Builds `visit` for every element, with its index along each axis. */
export function eachIndex(
  builder: Builder,
  shape: Shape,
  visit: (axes: Affine[]) => void,
  unroll = isShort(shape),
) {
  const descend = (axes: Affine[]): void => {
    const length = shape[axes.length];
    if (axes.length === shape.length) visit(axes);
    else if (unroll || length === 1) for (let i = 0; i < length; i++) descend([...axes, fixed(i)]);
    else builder.loop(length, (counter) => descend([...axes, along(counter)]));
  };
  descend([]);
}

/** The same, with its flat index. */
export function eachElement(builder: Builder, shape: Shape, visit: (index: Affine) => void): void {
  eachIndex(builder, shape, (axes) => visit(combine(axes, stridesOf(shape))));
}

/** Builds code that adds something into an array. */
export type Term = (array: number) => void;

export interface Recipe {
  /** One element, unless this index needs the array to be stored. */
  readonly element?: (index: Affine) => Value | undefined;
  /** The array as a sum, where that is cheaper: padding, and gradients of parts, are mostly zero. */
  readonly terms?: readonly Term[];
  /** An array that holds it already. */
  readonly array?: () => number;
  /** The operations that a read repeats. */
  readonly cost?: number;
}

export class Tensor {
  readonly builder: Builder;
  readonly shape: Shape;
  /** Of the outermost scope in which it is known. */
  readonly depth: number;
  #recipe: Recipe;

  constructor(builder: Builder, shape: Shape, recipe: Recipe) {
    this.builder = builder;
    this.shape = shape;
    this.depth = builder.depth;
    this.#recipe = recipe;
  }

  static of(builder: Builder, shape: Shape, values: readonly Value[]): Tensor {
    const element = ({ offset, terms }: Affine) => (terms.length === 0 ? values[offset] : undefined);
    return new Tensor(builder, shape, { element });
  }

  static in(builder: Builder, shape: Shape, array: number): Tensor {
    return new Tensor(builder, shape, { array: () => array });
  }

  get cost(): number {
    return this.#recipe.cost ?? 0;
  }

  get isSum(): boolean {
    return this.#recipe.terms !== undefined;
  }

  at(index: Affine): Value {
    return this.#recipe.element?.(index) ?? this.builder.load(this.stored(), index);
  }

  /** Every element, of a short one. */
  values(): Value[] {
    return Array.from({ length: sizeOf(this.shape) }, (_, i) => this.at(fixed(i)));
  }

  terms(): readonly Term[] {
    const { builder } = this;
    const dense: Term = (array) =>
      eachElement(builder, this.shape, (i) =>
        builder.store(array, i, builder.load(array, i).add(this.at(i))),
      );
    return this.#recipe.terms ?? [dense];
  }

  /** Writes it into `array`, in the current scope. */
  copyTo(array: number): void {
    const { terms } = this.#recipe;
    eachElement(this.builder, this.shape, (i) => this.builder.store(array, i, terms ? 0 : this.at(i)));
    for (const term of terms ?? []) term(array);
  }

  /** The array that holds it, which is filled now if there is none. */
  stored(): number {
    if (this.#recipe.array) return this.#recipe.array();
    const array = this.builder.array("scratch", sizeOf(this.shape));
    this.builder.hoisted(this.depth, () => this.copyTo(array));
    this.#recipe = { array: () => array, element: isShort(this.shape) ? this.#recipe.element : undefined };
    return array;
  }

  /** Makes sure that reading it computes nothing. */
  settle(): void {
    if (this.cost > 0) this.stored();
  }
}

/** A short array is computed here and now. */
export function tensor(builder: Builder, shape: Shape, recipe: Recipe): Tensor {
  const described = new Tensor(builder, shape, recipe);
  return isShort(shape) ? Tensor.of(builder, shape, described.values()) : described;
}

/** An array that comes in from the caller's columns. */
export const columns = (builder: Builder, shape: Shape): Tensor =>
  Tensor.in(builder, shape, builder.array("column", sizeOf(shape)));

/** Puts it in new columns, after all those so far. */
export function output(tensor: Tensor): void {
  tensor.copyTo(columns(tensor.builder, tensor.shape).stored());
}

/** An array that changes: a walker's state, or a running sum. */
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
  const current = () => elements.map((element) => element.get());
  return {
    get: () => Tensor.of(builder, shape, current()),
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
