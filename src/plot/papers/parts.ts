/** What several of the papers' figures draw or say. */
import { dot, line } from "@observablehq/plot";
import type { InspectResult, MethodName, State } from "../../index.ts";
import { evenly } from "../../numerics/arrays.ts";
import { TARGET_RADIUS } from "../../papers/experiments.ts";
import { spanOf } from "../../result/binning.ts";
import type { Marginal } from "../../result/types.ts";
import type { Composition } from "../figure.ts";
import { diamondLayer, lineLayer, type Point, pointsOf, ringLayer } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { LINE_WIDTH, LOOKS, TARGET_COLOUR } from "../theme.ts";

export interface Drawing extends Omit<Composition, "id"> {
  /** Which of its settings are our reconstruction. */
  settings: string;
}

/** Said of every figure of the XOR network. */
export const fitted = (slice: "line" | "plane") =>
  `Our reconstruction: the paper does not give its ${slice}, so we fitted one to what its text says. The figure illustrates the paper and does not confirm it.`;

/** Costs that differ by less than this are the same. */
const SAME_COST = 1e-9;
const CIRCLE_POINTS = 49;
export const TARGET_KEY = { label: "target", colour: TARGET_COLOUR };

/** A result leaves out the arrays that it cannot give, but the experiments ask only for those that it can. */
export function present<T>(value: T | null | undefined): T {
  if (value === undefined || value === null)
    throw new Error("an experiment did not give all that its figure shows.");
  return value;
}

export const marginalOfV = ({ marginals }: State): Marginal => present(marginals).v;

/** For one weight they are points on the cost; for two, in the plane. */
function optimaOf({ optima }: InspectResult): Record<"global" | "local", Point[]> {
  const all = present(optima).map(({ at, cost }) => ({ at, cost: present(cost) }));
  const highestGlobal = Math.min(...all.map(({ cost }) => cost)) + SAME_COST;
  const points = (some: typeof all) => some.map(({ at, cost }): Point => [at[0], at[1] ?? cost]);
  return {
    global: points(all.filter(({ cost }) => cost <= highestGlobal)),
    local: points(all.filter(({ cost }) => cost > highestGlobal)),
  };
}

export function optimumLayers(rule: InspectResult): Layer[] {
  const { global, local } = optimaOf(rule);
  return [diamondLayer("global optimum", TARGET_COLOUR, global), ringLayer("local optimum", local)];
}

/** The ε-neighbourhoods of the global optima of two weights. */
export function targetCircles(rule: InspectResult): Layer[] {
  const angles = [...evenly(0, 2 * Math.PI, CIRCLE_POINTS)];
  return optimaOf(rule).global.map(([x, y]) =>
    lineLayer(
      angles.map((angle) => [x + TARGET_RADIUS * Math.cos(angle), y + TARGET_RADIUS * Math.sin(angle)]),
      TARGET_KEY,
    ),
  );
}

/** The cost along a line through the XOR network's weights. */
export function costPanel(rule: InspectResult): Panel {
  const [{ axes, cost }] = rule.sections;
  return {
    title: "Cost",
    x: { label: "v", span: rule.range[0] },
    y: { label: "cost", span: spanOf(present(cost)) },
    layers: [
      { marks: line(pointsOf(axes[0], present(cost)), { strokeWidth: LINE_WIDTH }) },
      ...optimumLayers(rule),
    ],
  };
}

/** A learner's steps, one dot each. */
export function trailLayer(method: MethodName, points: Point[]): Layer {
  const { colour } = LOOKS[method];
  return {
    marks: [line(points, { stroke: colour, strokeWidth: 1.3 }), dot(points, { r: 2.2, fill: colour })],
    key: { label: method, colour, shape: "line" },
  };
}
