/** Indices that are affine in the counters of loops. */
import type { Affine, Counter } from "./program.ts";

export const fixed = (offset: number): Affine => ({ offset, terms: [] });

export const along = (counter: Counter, stride = 1, offset = 0): Affine => ({
  offset,
  terms: [{ counter, stride }],
});

/** offset + Σ strides[i] · indices[i]. */
export function combine(indices: readonly Affine[], strides: readonly number[], offset = 0): Affine {
  const sums = new Map<Counter, number>();
  indices.forEach((index, i) => {
    offset += index.offset * strides[i];
    for (const { counter, stride } of index.terms)
      sums.set(counter, (sums.get(counter) ?? 0) + stride * strides[i]);
  });
  const terms = [...sums].map(([counter, stride]) => ({ counter, stride }));
  return { offset, terms: terms.filter(({ stride }) => stride !== 0) };
}

/** The strides of a row-major array. */
export function stridesOf(shape: readonly number[]): number[] {
  return shape.map((_, axis) => shape.slice(axis + 1).reduce((size, length) => size * length, 1));
}

/** The index along each axis for a flat index, unless a counter carries from one axis into the next. */
export function unravel(
  flat: Affine,
  shape: readonly number[],
  turns: (counter: Counter) => number,
): Affine[] | undefined {
  const axes = stridesOf(shape).map((unit, axis) => {
    const digit = (value: number) => Math.trunc(value / unit) % (axis === 0 ? Infinity : shape[axis]);
    const terms = flat.terms.map(({ counter, stride }) => ({ counter, stride: digit(stride) }));
    return { offset: digit(flat.offset), terms };
  });
  const fits = ({ offset, terms }: Affine, axis: number) => {
    const reach = (side: typeof Math.min) =>
      terms.reduce((sum, { counter, stride }) => sum + side(0, stride * (turns(counter) - 1)), offset);
    return reach(Math.min) >= 0 && reach(Math.max) < shape[axis];
  };
  return axes.every(fits) ? axes : undefined;
}
