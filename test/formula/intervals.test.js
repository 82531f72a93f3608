import { expect, test } from "vitest";
import { binary, select, unary, variable } from "../../src/formula/build.ts";
import { evaluate } from "../../src/formula/evaluate.ts";
import { Intervals } from "../../src/formula/intervals.ts";
import { BINARY, UNARY } from "../../src/formula/operations.ts";

const [a, b] = [variable("a"), variable("b")];
const NODES = [
  ...Object.keys(UNARY).map((op) => [op, unary(op, a)]),
  ...Object.keys(BINARY).map((op) => [op, binary(op, a, b)]),
  ["a square", binary("mul", a, a)],
  ["select", select(binary("lt", a, b), a, unary("neg", b))],
];
const SPANS = [
  [-7, -2],
  [-3, 0],
  [-0.5, 2],
  [0, 0],
  [0, 1.5],
  [2, 2],
  [1, 8],
];
const across = ([low, high]) => Array.from({ length: 7 }, (_, k) => low + ((high - low) * k) / 6);

test.each(NODES)("the bounds of %s hold every value, and close on a point", (_, node) => {
  const intervals = new Intervals([node], new Map(), [a, b]);
  const boundsOn = (...spans) => {
    [a, b].forEach((own, k) => intervals.set(intervals.slotsOf(own)[0], ...spans[k]));
    intervals.run();
    const [slot] = intervals.slotsOf(node);
    return [intervals.low[slot], intervals.high[slot]];
  };
  const valueAt = (x, y) =>
    evaluate(
      [node],
      new Map([
        ["a", Float64Array.of(x)],
        ["b", Float64Array.of(y)],
      ]),
    )[0][0];
  for (const [p, q] of SPANS.flatMap((first) => SPANS.map((second) => [first, second]))) {
    const [low, high] = boundsOn(p, q);
    const values = across(p).flatMap((x) => across(q).map((y) => valueAt(x, y)));
    expect(values.filter((value) => value < low || value > high)).toEqual([]);
  }
  expect(boundsOn([1.25, 1.25], [3, 3])).toEqual([valueAt(1.25, 3), valueAt(1.25, 3)]);
});
