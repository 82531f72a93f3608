import { describe, expect, it } from "vitest";
import { chainOf } from "../../src/chain/chain.ts";
import { movedOnto } from "../../src/chain/restriction.ts";
import { coordinatesOf, gridAxis, nodeAt, onBox, onNodes, spaceOf, subsetOf } from "../../src/chain/space.ts";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { exactRows } from "../../src/methods/grid/exact/rows.ts";
import { onKeptNodes, TooFewNodes } from "../../src/methods/grid/mesh/kept-nodes.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { evenly, total } from "../../src/numerics/arrays.ts";

const box = spaceOf([0, 1].map(() => gridAxis(evenly(-4, 4, 41))));
const within = (radius) => {
  const [xs, ys] = coordinatesOf(box);
  return Uint8Array.from(xs, (x, place) => Math.hypot(x, ys[place]) < radius);
};

describe("a space that leaves nodes out", () => {
  const disc = subsetOf(box, within(1.1));

  it("has the moves of the whole box among its own nodes, and withholds the others", () => {
    const model = {
      weights: { a: 0, b: 0 },
      data: { x: "choice([-1, 2])" },
      update: { a: "x", b: "a" },
      rate: 0.3,
    };
    const step = lower(defineModel(model), {});
    const [whole, part] = [box, disc].map((space) => {
      const build = exactRows.prepare({ step, space, refinement: 1, support: true }, createKernels());
      return chainOf("steps", space, [build({ n: 0, first: 0, count: space.size })]);
    });
    const f = coordinatesOf(disc)[0].map((x, node) => Math.sin(x + node));
    const inside = onBox(
      disc,
      f.map(() => 1),
    );
    const [ofF, ofOne] = [onBox(disc, f), inside].map((values) =>
      onNodes(disc, whole.generator.pull(values, 0)),
    );
    part.generator.pull(f, 0).forEach((change, node) => {
      expect(change).toBeCloseTo(ofF[node] - f[node] * ofOne[node], 12);
      expect(part.withheld[node]).toBeGreaterThanOrEqual(Math.abs(ofOne[node]) - 1e-12);
    });
    expect(Math.max(...part.withheld)).toBeGreaterThan(0.5);
  });

  it("moves a mass from outside to the nearest node", () => {
    const all = new Float64Array(box.size);
    all[box.strides[0] * 40 + 21] = 0.25;
    const { masses, displaced } = movedOnto(disc, all);
    expect([displaced, total(masses)]).toEqual([0.25, 0.25]);
    expect(coordinatesOf(disc)[0][masses.indexOf(0.25)]).toBeCloseTo(1, 12);
  });
});

/** Stands for a question whose answer is the integral of a bell of this width. Nodes at the rim withhold all their moves. */
const bell = (width) =>
  async function* ({ space }) {
    const [xs, ys] = coordinatesOf(space);
    const nodes = xs.map(
      (x, node) => (0.04 * Math.exp(-(x ** 2 + ys[node] ** 2) / width ** 2)) / (Math.PI * width ** 2),
    );
    const isAtRim = (place) =>
      [-1, 1, -box.strides[0], box.strides[0]].some((by) => nodeAt(space, place + by) < 0);
    const withheld = space.kept && Float64Array.from(space.kept.places, isAtRim);
    yield 0;
    const quantities = new Map([["sum", { kind: "size", value: total(nodes), goal: 0.01, errors: {} }]]);
    return { quantities, size: space.size, worth: { nodes, withheld, displaced: 0 } };
  };

async function solved(solver) {
  const work = solver({ space: box });
  for (let next = await work.next(); ; next = await work.next())
    if (next.done) return { size: next.value.size, ...next.value.quantities.get("sum") };
}

describe("the choice of nodes", () => {
  const guess = { firstNodes: () => within(1), tailAt: () => 0 };
  const question = { kind: "equilibrium", tolerance: 0.01 };

  it("drops those of least worth from the next level, and counts them in the error", async () => {
    const solver = onKeptNodes(bell(0.6), question);
    const [first, second] = [await solved(solver), await solved(solver)];
    expect([first.size, first.errors]).toEqual([box.size, {}]);
    expect(second.size).toBeLessThan(box.size / 4);
    expect(1 - second.value).toBeGreaterThan(1e-8);
    expect(second.errors.truncation).toBeGreaterThan(1 - second.value);
  });

  it("takes nodes back where a first guess falls short", async () => {
    const { value, errors } = await solved(onKeptNodes(bell(0.6), question, guess));
    expect(1 - value).toBeLessThan(errors.truncation);
    expect(errors.truncation).toBeLessThan(1e-3);
  });

  it("gives a first guess up if the box is too small for it", async () => {
    await expect(solved(onKeptNodes(bell(3), question, guess))).rejects.toThrow(TooFewNodes);
  });
});
