import { expect, test } from "vitest";
import { Spacing } from "../../src/methods/grid/mesh/mesh.ts";
import { GridRefinement } from "../../src/methods/grid/refine.ts";
import { Meter } from "../../src/numerics/work.ts";
import { evolved, expectCovers } from "./support.js";

const AXIS = {
  core: [-1, 1],
  range: [-1, 1],
  clipped: true,
  bounds: [-Infinity, Infinity],
  anchor: 0,
  spacing: new Spacing([{ places: [-1, 1], widths: [0.1, 0.1] }], 0),
  span: 1,
  granularity: 0,
};

/** Refines a stand-in for a solver, whose truth is 0 and whose goal is 1. Returns the levels that it was asked for. */
async function refined(valueAt, firstWork, { budget = 1e12, widest = 1 } = {}) {
  const asked = [];
  async function* solver({ space, refinement }) {
    asked.push(refinement);
    yield firstWork * refinement;
    return {
      quantities: new Map([["x", { value: valueAt(refinement), goal: 1, errors: {}, kind: "real" }]]),
      occupation: space.axes.map(({ nodes }) => nodes.map(() => 0)),
      entries: space.size,
      answer: (known) => ({ result: known("x"), warnings: [] }),
    };
  }
  const problem = {
    step: { data: { draws: [] } },
    question: { kind: "evolve", tolerance: 0.01 },
    scheme: { convergence: () => ({ order: 6 }) },
  };
  let answer;
  for await (const update of new GridRefinement(problem, solver, [AXIS], new Meter(budget)).run())
    ({ answer } = update);
  expectCovers(answer.result, 0, widest);
  return asked;
}

const [CHEAP, DEAR] = [1e5, 1e8];

test("two dear levels that agree get their error from a coarser one", async () => {
  expect(await refined((refinement) => 0.1 * refinement ** -4, DEAR)).toEqual([1, 2, 0.5]);
});

test("cheap levels, and levels that differ, go on to a finer one", async () => {
  expect(await refined((refinement) => 0.1 * refinement ** -4, CHEAP)).toEqual([1, 2, 4]);
  expect(await refined((refinement) => 3 * refinement ** -4, DEAR)).toEqual([1, 2, 4]);
});

test("a coarser level shows that two agree by chance", async () => {
  const asked = await refined((refinement) => (refinement === 1 ? 2 : 8 * refinement ** -2), DEAR);
  expect(asked.slice(0, 4)).toEqual([1, 2, 0.5, 4]);
});

test("it still gives them an error, where no finer one can be afforded", async () => {
  const valueAt = (refinement) => (refinement === 1 ? 2 : 8 * refinement ** -2);
  expect(await refined(valueAt, DEAR, { budget: 5 * DEAR, widest: 100 })).toEqual([1, 2, 0.5]);
});

test("errors hold on a plane that stops at its second grid", async () => {
  const model = {
    weights: { a: 1, b: 0 },
    data: { x: "normal(0, 1)", y: "normal(0, 1)" },
    update: { a: "x - a", b: "y + 0.3 * x * y - b" },
    rate: 0.2,
  };
  // Σ μ² (1 − μ)^2k over the steps, for each unit of the noise's variance.
  const gain = (0.2 ** 2 * (1 - 0.8 ** 160)) / (1 - 0.8 ** 2);
  const { snapshots, codes } = await evolved(model, { at: 80 });
  expect(codes).toEqual([]);
  expectCovers(snapshots[0].variance.a, gain, 0.01 * gain);
  expectCovers(snapshots[0].variance.b, 1.09 * gain, 0.01 * gain);
});
