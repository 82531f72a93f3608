import { Resvg } from "@resvg/resvg-js";
import { decode } from "fast-png";
import { describe, expect, test } from "vitest";
import { valueAxis } from "../../src/plot/axis.ts";
import { figures } from "../../src/plot/index.ts";
import { lineOf, parsed, ruler, textsOf } from "./reading.js";
import { estimate, evolution, HOSTILE, passage, resultOf, snapshot } from "./support.js";

describe("passage times", () => {
  test.each([300, 1e16])("the line is the exponential density, for a mean of %d", (mean) => {
    const [{ svg }] = figures(resultOf("passage", { exact: passage(mean), simulation: passage(mean) }));
    const points = lineOf(svg, "exact");
    expect(points.at(-1)[0]).toBeGreaterThan(4 * mean);
    // The first bin has the step 0, at which none arrives.
    for (const [t, density] of points.slice(1)) expect(density * mean).toBeCloseTo(Math.exp(-t / mean), 2);
    expect(textsOf(svg)).toEqual(expect.arrayContaining(["exact", "simulation", "P(T ≤ n)"]));
  });

  test("says so when none arrives", () => {
    const [{ svg }] = figures(resultOf("passage", { exact: passage(100, { arrives: 0 }) }));
    expect(textsOf(svg)).toContain("none arrives in this time");
  });
});

test("a density is drawn where it is, at its height", () => {
  const [{ svg }] = figures(resultOf("evolve", { exact: evolution([snapshot(3)]) }));
  const points = lineOf(svg, "exact");
  expect([points[0][0], points.at(-1)[0]]).toEqual([expect.closeTo(3, 3), expect.closeTo(4, 3)]);
  for (const [, density] of points) expect(density).toBeCloseTo(1, 3);
});

test("a joint density on uneven axes is drawn the right way up", () => {
  const joint = {
    x: Float64Array.of(0, 0.1, 0.7, 0.8, 0.9),
    y: Float64Array.of(10, 10.2, 10.25, 10.3, 10.6, 11),
    values: new Float64Array(30),
  };
  joint.values[3 * 6 + 2] = 1;
  const weights = ["a", "b"];
  const [{ svg }] = figures(
    resultOf("evolve", { exact: evolution([snapshot(0, weights, { joint })]) }, { weights }),
  );
  const image = parsed(svg).querySelector("image");
  const { data, width, height } = decode(Buffer.from(image.getAttribute("href").split(",")[1], "base64"));
  const inked = [...Array(width * height).keys()].filter((k) => data[4 * k + 3] > 0);
  const middle = (values, count, from, size) =>
    Number(image.getAttribute(from)) +
    (image.getAttribute(size) * (Math.min(...values) + Math.max(...values) + 1)) / (2 * count);
  const x = ruler(
    svg,
    "x",
  )(
    middle(
      inked.map((k) => k % width),
      width,
      "x",
      "width",
    ),
  );
  const y = ruler(
    svg,
    "y",
  )(
    middle(
      inked.map((k) => Math.floor(k / width)),
      height,
      "y",
      "height",
    ),
  );
  expect(Math.abs(x - 0.8)).toBeLessThan(0.02);
  expect(Math.abs(y - 10.25)).toBeLessThan(0.02);
});

test("many snapshots add a map and a trend, and many weights add no panels", () => {
  const over = (weights) => {
    const snapshots = Array.from({ length: 30 }, (_, n) => snapshot(n, weights));
    return figures(resultOf("evolve", { exact: evolution(snapshots) }, { weights }));
  };
  const named = (count) => Array.from({ length: count }, (_, k) => `w[${k}]`);
  expect(over(["w"]).map(({ id }) => id)).toEqual([
    "evolve-densities",
    "evolve-density-map",
    "evolve-spread",
  ]);
  expect(over(named(100)).map(({ height }) => height)).toEqual(over(named(20)).map(({ height }) => height));
});

test("a distribution function of 200,000 atoms is drawn", () => {
  const x = Float64Array.from({ length: 2e5 }, (_, k) => k);
  const marginals = {
    w: { kind: "masses", x, y: x.map(() => 5e-6), cumulative: x.map((k) => (k + 1) * 5e-6) },
  };
  const answer = { ...snapshot(0, ["w"], { marginals }), exists: true, effort: {} };
  const warnings = [{ code: "singular-density", message: "" }];
  const [{ id }] = figures(resultOf("equilibrium", { exact: answer }, { warnings }), {
    only: ["equilibrium-cumulative"],
  });
  expect(id).toBe("equilibrium-cumulative");
  expect(valueAxis("T", [...x], "log")).toMatchObject({ log: true });
});

test("users' text stays text", () => {
  const snapshots = [1, 2, 3, 4].map((n) =>
    snapshot(n, ["constructor"], { expect: { "a<b & c": estimate(n), [HOSTILE]: estimate(n) } }),
  );
  const drawn = figures(
    resultOf(
      "evolve",
      { exact: evolution(snapshots) },
      { weights: ["constructor"], expect: ["a<b & c", HOSTILE] },
    ),
  );
  const { svg } = drawn.find(({ id }) => id === "evolve-expectations");
  expect(textsOf(svg)).toContain("a<b & c");
  expect(svg).not.toContain("<script");
  expect(new Resvg(svg, { font: { loadSystemFonts: false } }).width).toBe(960);
});

describe("awkward results give figures that a strict renderer draws", () => {
  const nothing = {
    mean: { w: null },
    variance: { w: null },
    quantiles: { w: { 0.1: null, 0.5: null, 0.9: null } },
    marginals: undefined,
  };
  const one = Float64Array.of(1);
  const runaway = {
    steps: Float64Array.of(0, 1, 2, 3),
    learners: [{ w: Float64Array.of(1, -1e150, 1.7e308) }],
  };
  const farTarget = {
    axes: [Float64Array.of(1e6, 2e6, 3e6)],
    target: Float64Array.of(0, 1, 0),
    cost: Float64Array.of(1, Infinity, 1),
  };
  test.each([
    ["T = 0", resultOf("passage", { exact: passage(0), simulation: passage(0), descent: passage(0) })],
    [
      "few arrive",
      resultOf("passage", {
        exact: passage(1e9, { arrives: 1e-30 }),
        simulation: passage(50, { arrives: 0 }),
      }),
    ],
    [
      "all overflow",
      resultOf("evolve", {
        simulation: evolution(
          [1, 2, 3, 4].map((n) => snapshot(n, ["w"], n > 1 ? { ...nothing, diverged: 1 } : {})),
          { paths: runaway },
        ),
      }),
    ],
    [
      "a single point",
      resultOf("evolve", {
        exact: evolution([
          snapshot(0, ["w"], { marginals: { w: { kind: "masses", x: one, y: one, cumulative: one } } }),
        ]),
      }),
    ],
    [
      "a target out of view",
      resultOf(
        "equilibrium",
        { exact: { ...snapshot(0), exists: true, effort: {} } },
        { landscape: farTarget },
      ),
    ],
  ])("%s", (_, result) => {
    const drawn = figures(result);
    expect(drawn.length).toBeGreaterThan(0);
    for (const { svg, height } of drawn) {
      expect(svg).not.toMatch(/NaN|undefined|Infinity/);
      expect(new Resvg(svg, { font: { loadSystemFonts: false } }).render().height).toBe(height);
    }
  });
});
