import { expect, test } from "vitest";
import { dipsOf, zerosOfSquares } from "../../src/dynamics/still-points.ts";
import { evenly, mesh } from "../../src/numerics/arrays.ts";

function zerosOf(square, nodes) {
  const squaresAt = (points) => points.map(square);
  return zerosOfSquares(nodes, squaresAt(nodes), squaresAt).map(({ at }) => at);
}

test("the zeros of a mean square are located between the nodes", () => {
  const found = zerosOf((w) => Math.sin(w) ** 2 * (2 + w / 5), evenly(-1, 7, 41));
  expect(found).toEqual([0, Math.PI, 2 * Math.PI].map((zero) => expect.closeTo(zero, 8)));
});

test("a zero midway between two nodes is found once", () => {
  expect(zerosOf((w) => w * w, evenly(-2.5, 2.5, 6))).toEqual([expect.closeTo(0, 12)]);
});

test("faint noise, and the edge of a still region, are no isolated zero", () => {
  expect(zerosOf((w) => w * w + 1e-8, evenly(-1.03, 1, 21))).toEqual([]);
  expect(
    zerosOf((w) => Math.max(Math.abs(w) - 0.5, 0) ** 2, evenly(-1.03, 1, 21)).filter(
      (w) => Math.abs(w) > 0.5,
    ),
  ).toEqual([]);
});

test("on a plane, a line of zeros dips at each of its nearest nodes", () => {
  const [, y] = mesh([evenly(0, 2, 3), evenly(0, 4, 5)]);
  const axes = [3, 5].map((length) => ({ length, first: 1, last: length - 2 }));
  expect(
    dipsOf(
      y.map((at) => Math.abs(at - 2.2)),
      axes,
    ),
  ).toEqual([2, 7, 12]);
});
