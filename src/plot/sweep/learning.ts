/** A measure of `evolve` against the step, with a curve for each value of one setting. */
import { dot, scale } from "@observablehq/plot";
import type { MethodName } from "../../index.ts";
import { evenly } from "../../numerics/arrays.ts";
import { extentOf } from "../../result/binning.ts";
import { courseOf, type Measure } from "../../result/measures.ts";
import { placeOf, type Slice, statusOf, type SweepPoint, type SweepResult } from "../../result/sweep.ts";
import { formatNumber } from "../../result/text/format.ts";
import { curveAxis } from "../axis.ts";
import { FEW_SNAPSHOTS, timeAxisOf } from "../figures/trends.ts";
import { lineLayer, pointsOf } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import type { Scales } from "../types.ts";
import type { Setting } from "./settings.ts";

/** The part of the colour scheme that shows on paper. */
const COLOURS = [0.05, 0.85] as const;
/** The room above the other curves, against their range, in which one that diverges is seen to leave. */
const TAKE_OFF = 0.4;
const DIVERGING_DASH = "5 3";

interface Overlay {
  setting: Setting;
  /** Those of the setting that are drawn, ascending. */
  values: number[];
  slices: Slice[];
}

function diverges(point: SweepPoint, method: MethodName): boolean {
  return statusOf(point, method) === "diverges" || point.warnings.some(({ code }) => code === "unstable");
}

/** A panel for each slice and method, all on the same axes. Those hold the curves that do not diverge, if there are any. */
export function learningPanels(
  sweep: SweepResult,
  measure: Measure,
  { setting, values, slices }: Overlay,
  { xScale, yScale }: Scales,
): Panel[] {
  const groups = slices.flatMap(({ settings, points }) =>
    [...measure.estimates.keys()].map((method) => {
      const curves = values.flatMap((value, rank) => {
        const point = points.find((each) => each.settings[setting.name] === value);
        const course = point ? courseOf(sweep, measure, point, method) : [];
        if (!point || course.length === 0) return [];
        const [steps, heights] = [course.map(({ step }) => step), course.map((each) => each.value)];
        return { value, rank, steps, heights, diverges: diverges(point, method) };
      });
      return { title: placeOf(settings), remark: method, curves };
    }),
  );
  const all = groups.flatMap(({ curves }) => curves);
  const stable = all.filter((curve) => !curve.diverges).flatMap(({ heights }) => heights);
  const [low, high] = extentOf(stable);
  const inView = (height: number) => Math.max(low, Math.min(height, high + TAKE_OFF * (high - low)));
  const held = all.map(({ heights }) => (low < high ? heights.map(inView) : heights));
  const x = timeAxisOf(sweep.settings.at ?? [], xScale);
  const y = curveAxis(measure.label, held, [], sweep.settings.decibels ? "linear" : yScale);

  const colours = scale({ color: { type: "linear", scheme: "plasma", domain: [0, 1] } });
  const shares = evenly(...COLOURS, Math.max(2, values.length));
  const digits = [3, 6].find(
    (each) => new Set(values.map((value) => formatNumber(value, each))).size === values.length,
  );
  return groups.map(({ curves, ...heading }) => {
    const layers = curves.flatMap((curve): Layer[] => {
      const colour = colours.apply(shares[curve.rank]) as string;
      const name = `${setting.axis.label} = ${formatNumber(curve.value, digits ?? 15)}`;
      const key = curve.diverges ? { label: `${name}, diverges`, dash: DIVERGING_DASH } : { label: name };
      const points = pointsOf(curve.steps, curve.heights);
      const marks = points.length <= FEW_SNAPSHOTS ? dot(points, { r: 2.5, fill: colour }) : null;
      return [lineLayer(points, { ...key, colour }), { marks }];
    });
    return { ...heading, x, y, layers };
  });
}
