/** Equilibria of every kind, maps and learning curves, from results written by hand. */
import { unzipSync } from "fflate";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import { summaryText } from "../../src/node/terminal/summary.ts";
import { csv } from "../../src/result/files/csv.ts";
import { npz } from "../../src/node/formats/npz.ts";
import { evenly, mesh } from "../../src/numerics/arrays.ts";
import { figures } from "../../src/plot/index.ts";
import { LOOKS } from "../../src/plot/theme.ts";
import { circulationOf } from "../../src/result/equilibrium.ts";
import { commandsOf } from "../../src/result/text/command.ts";
import { briefJson } from "../../src/result/files/json.ts";
import { lineOf, parsed, ruler, textsOf } from "./reading.js";
import { estimate, evolution, passage, resultOf, snapshot } from "./support.js";

const summaryOf = (result) => summaryText(result, { width: 100, paint: (_, text) => text });
const idsOf = (result) => figures(result).map(({ id }) => id);
const svgOf = (result, id) => figures(result).find((figure) => figure.id === id).svg;
const NO_QUANTILES = { 0.1: null, 0.5: null, 0.9: null };

function settled(more, { weights = ["w"], ...rest } = {}) {
  const answer = {
    ...snapshot(0, weights),
    exists: true,
    relaxation: null,
    tailIndex: null,
    effort: {},
    ...more,
  };
  return resultOf("equilibrium", { exact: answer }, { weights, ...rest });
}

describe("the current", () => {
  const axes = [evenly(-3, 3, 25), evenly(-300, 300, 25)];
  const [xs, ys] = mesh(axes);
  /** A normal density that turns clockwise at the speed `turn`, and flows inwards at the speed `sink`. */
  const flow = (turn, sink) => {
    const density = xs.map((x, k) => Math.exp(-(x ** 2 + (ys[k] / 100) ** 2) / 2));
    return [
      density.map((p, k) => p * ((turn * ys[k]) / 100 - sink * xs[k])),
      density.map((p, k) => p * (-100 * turn * xs[k] - sink * ys[k])),
    ];
  };
  const current = (turn, sink) => ({ axes, components: flow(turn, sink), drift: flow(0, 1) });

  test("circulates if it has no sources, and is not negligible", () => {
    expect(circulationOf(current(0.02, 0))).toBeCloseTo(0.02, 6);
    expect(circulationOf(current(1e-4, 0))).toBe(0);
    expect(circulationOf(current(0, 0.05))).toBe(0);
  });

  test("is drawn only then, the right way round", () => {
    const weights = ["a", "b"];
    expect(idsOf(settled({ current: current(0, 0.05) }, { weights }))).not.toContain("equilibrium-current");
    const svg = svgOf(settled({ current: current(1, 0) }, { weights }), "equilibrium-current");
    const [x, y] = [ruler(svg, "x"), ruler(svg, "y")];
    const arrows = [...parsed(svg).querySelectorAll('[aria-label="vector"] path')];
    expect(arrows.length).toBeGreaterThan(100);
    for (const arrow of arrows) {
      const transform = arrow.getAttribute("transform");
      const [, across, up] = transform.match(/translate\(([\d.]+),([\d.]+)\)/);
      const angle = (Number(transform.match(/rotate\((.+?)\)/)?.[1] ?? 0) * Math.PI) / 180;
      const [a, b] = [x(across), y(up) / 100];
      expect((Math.sin(angle) * b - Math.cos(angle) * a) / Math.hypot(a, b)).toBeCloseTo(1, 2);
    }
  });
});

test("a point is said in words, and no density is drawn of it", () => {
  const result = settled({ isPoint: true });
  expect(summaryOf(result)).toMatch(/all learners end on one point.*w = 0\.50/);
  expect(idsOf(result)).toEqual(["equilibrium-point"]);
});

test("a singular equilibrium is drawn as its distribution function", () => {
  const result = settled({}, { warnings: [{ code: "singular-density", message: "" }] });
  for (const [w, share] of lineOf(svgOf(result, "equilibrium-cumulative"), "exact"))
    expect(share).toBeCloseTo(Math.min(1, Math.max(0, w)), 3);
  expect(idsOf(result)).not.toContain("equilibrium-densities");
});

test("Cauchy's tail is parallel to the slope of its index, and a light tail gets no plot", () => {
  const x = evenly(-12, 12, 241).map(Math.sinh);
  const marginals = {
    w: { kind: "density", x, y: x.map(() => 0), cumulative: x.map((w) => 0.5 + Math.atan(w) / Math.PI) },
  };
  expect(idsOf(settled({ marginals, tailIndex: estimate(Infinity) }))).not.toContain("equilibrium-tail");
  // This curve would not yet have reached a tail of that index.
  expect(idsOf(settled({ marginals, tailIndex: estimate(0.2) }))).not.toContain("equilibrium-tail");
  const svg = svgOf(settled({ marginals, tailIndex: estimate(1) }), "equilibrium-tail");
  const slopes = [...parsed(svg).querySelectorAll('[aria-label="line"] path')].map((path) => {
    const [x1, y1, x2, y2] = path
      .getAttribute("d")
      .match(/[\d.]+/g)
      .slice(-4);
    return (y2 - y1) / (x2 - x1);
  });
  expect(slopes).toEqual([expect.closeTo(slopes[1], 2), expect.any(Number)]);
  expect(textsOf(svg)).toContain("slope −1 (exact)");
});

test("every method's tail is measured from one centre", () => {
  const cauchy = (median) => {
    const x = evenly(-12, 12, 241).map((t) => median + Math.sinh(t));
    const cumulative = x.map((w) => 0.5 + Math.atan(w - median) / Math.PI);
    const marginals = { w: { kind: "density", x, y: x.map(() => 0), cumulative } };
    return settled({ marginals, tailIndex: estimate(1) }).results.exact;
  };
  const result = resultOf("equilibrium", { sde: cauchy(5), exact: cauchy(0) });
  const [{ svg, caption }] = figures(result, { only: ["equilibrium-tail"] });
  expect(caption).toContain("from the median by exact");
  const firstHeight = (method) =>
    Number(
      parsed(svg)
        .querySelector(`[aria-label="line"][stroke="${LOOKS[method].colour}"] path`)
        .getAttribute("d")
        .match(/[\d.]+/g)[1],
    );
  // Both curves begin at x = tan(0.2 π). Beyond it lie 0.6 of the one and 0.98 of the other, which is drawn higher.
  expect(firstHeight("exact") - firstHeight("sde")).toBeGreaterThan(5);
});

describe("maps", () => {
  /** A time of NaN is not known. */
  const mapped = (values, unknown) => ({
    values: values.map((value) => (Number.isNaN(value) ? unknown : value)),
    errors: values.map((value) => (Number.isNaN(value) ? unknown : 0.25)),
  });
  const withMaps = (axes, time) => {
    const times = mesh(axes)[0].map((_, k) => time(...mesh(axes).map((column) => column[k])));
    const maps = {
      axes,
      mean: mapped(times, Infinity),
      targets: {
        target: mapped(
          times.map((t) => (Number.isNaN(t) ? t : Number(t < Infinity))),
          0.5,
        ),
      },
    };
    const result = resultOf(
      "passage",
      { exact: passage(50, { maps }) },
      { weights: ["a", "b"].slice(0, axes.length) },
    );
    return { ...result, settings: { ...result.settings, maps: true } };
  };
  const plane = withMaps([evenly(0, 1, 2), evenly(10, 12, 3)], (a, b) =>
    a === 1 && b === 12 ? Infinity : 100 * a + b,
  );

  test("of one weight are drawn against the start", () => {
    const walk = withMaps([evenly(0, 10, 11)], (a) => a * (10 - a));
    const points = lineOf(svgOf(walk, "passage-maps"), "exact");
    expect(points.length).toBe(9);
    for (const [a, time] of points) expect(time).toBeCloseTo(a * (10 - a), 2);
  });

  test("of two tell never from late", () => {
    const svg = svgOf(plane, "passage-maps");
    expect(textsOf(svg)).toContain("never");
    expect(svg).not.toMatch(/NaN|undefined/);
  });

  test("tell what is not known from never, and from an even chance", () => {
    const axis = evenly(0, 4, 5);
    const textsFor = (axes, time) => textsOf(svgOf(withMaps(axes, time), "passage-maps"));
    const partly = textsFor([axis, axis], (a, b) => (a > 2 ? NaN : 10 + b));
    expect(partly).toContain("not known");
    expect(partly.join()).not.toMatch(/never|P\(arrives\)/);
    expect(textsFor([axis, axis], () => NaN)).toContain("not known");
    expect(textsFor([axis], () => NaN)).toContain("not known");
    expect(textsFor([axis], () => Infinity)).toContain("none arrives");
    expect(textsOf(svgOf(plane, "passage-maps"))).not.toContain("not known");
  });

  test("of two targets need one panel for both, unless some learners reach neither", () => {
    const titlesWith = (arrives) => {
      const result = withMaps([evenly(0, 1, 5)], () => 10);
      const { maps } = result.results.exact;
      const chances = (shareOf) => mapped(maps.axes[0].map((a) => arrives * shareOf(a)));
      maps.targets = { low: chances((a) => 1 - a), high: chances((a) => a) };
      return textsOf(svgOf(result, "passage-maps")).filter((text) => text.startsWith("P("));
    };
    expect(titlesWith(1)).toEqual(["P(low before high)"]);
    expect(titlesWith(0.9)).toEqual(["P(low first)", "P(high first)"]);
  });

  test("go to the files with their starts, and not to --json", () => {
    const { data } = Papa.parse(csv(plane), { header: true, dynamicTyping: true });
    const rows = data.filter(({ quantity }) => quantity === "mapMean").slice(0, -1);
    expect(rows.map(({ value }) => value)).toEqual([10, 11, 12, 110, 111]);
    for (const { at, at2, value, error } of rows) expect([value, error]).toEqual([100 * at + at2, 0.25]);
    expect(Buffer.from(unzipSync(npz(plane))["passage/exact/maps/targets.npy"]).toString("latin1")).toMatch(
      /\(1, ?2, ?3,?\)/,
    );
    expect(JSON.parse(briefJson(plane)).results.exact).not.toHaveProperty("maps");
    expect(commandsOf(plane, "m")[0]).toMatch(/ --maps$/);
  });
});

test("a method with only a mean passage time is drawn beside the others", () => {
  const result = resultOf("passage", { exact: passage(50), splitting: passage(60, { curve: undefined }) });
  const svg = svgOf(result, "passage-times");
  expect(
    parsed(svg).querySelector(`[aria-label="dot"][fill="${LOOKS.splitting.colour}"] circle`),
  ).not.toBeNull();
});

describe("many weights", () => {
  const weights = Array.from({ length: 1024 }, (_, k) => `w[${k}]`);
  const snapshots = [0, 1, 2, 3, 4].map((n) =>
    snapshot(n, weights, {
      marginals: undefined,
      cost: { mean: estimate(10 ** -n, 10 ** -n / 2), quantiles: NO_QUANTILES },
    }),
  );
  const linear = resultOf("evolve", { moments: evolution(snapshots) }, { weights });
  const result = { ...linear, settings: { ...linear.settings, decibels: true } };

  test("the learning curve is drawn first, in decibels on request", () => {
    const [{ id, svg }] = figures(result);
    expect(id).toBe("evolve-cost");
    expect(lineOf(svg, "moments").map(([, cost]) => cost)).toEqual(
      [0, -10, -20, -30, -40].map((dB) => expect.closeTo(dB, 2)),
    );
  });

  test("the summary is short, and half a power is three decibels", () => {
    expect(summaryOf(result).split("\n").length).toBeLessThan(35);
    expect(summaryOf(result)).toMatch(/2 +mean of the cost, dB +-20 ± 4\n/);
  });
});
