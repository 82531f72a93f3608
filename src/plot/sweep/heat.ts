/** A measure over two settings: a cell for each point. */
import { rect } from "@observablehq/plot";
import { countUpTo, evenly } from "../../numerics/arrays.ts";
import { spanOf } from "../../result/binning.ts";
import type { Measure } from "../../result/measures.ts";
import type { SweepPoint } from "../../result/sweep.ts";
import { formatNumber } from "../../result/text/format.ts";
import type { MethodName } from "../../result/types.ts";
import { type Band, colours } from "../layers/field.ts";
import type { Layer, Panel } from "../panel.ts";
import { FILL_OPACITY } from "../theme.ts";
import { type Gap, gapOf, GAPS } from "./gaps.ts";
import type { Setting } from "./settings.ts";

const BANDS = 12;
/** Positive values that cover this factor are shaded by their logarithms. */
const LOG_RATIO = 8;

/** What a shade of the legend has room for. */
const labelOf = (x: number, digits: number) =>
  Math.abs(x) >= 1e4 || (x !== 0 && Math.abs(x) < 0.01)
    ? x.toExponential(digits - 1).replace("+", "")
    : formatNumber(x, digits);

/** Even steps through the values that are shown, for all of a figure's panels. Each starts at its label. */
export function bandsOf(measure: Measure): Band[] {
  const values = [...measure.estimates].flatMap(([method, byPoint]) =>
    [...byPoint].flatMap(([point, estimate]) => (gapOf(measure, point, method) ? [] : [estimate.value])),
  );
  const [low, high] = spanOf(values, 0);
  const log = low > 0 && high >= LOG_RATIO * low;
  const edges = log
    ? evenly(Math.log(low), Math.log(high), BANDS + 1).map(Math.exp)
    : evenly(low, high, BANDS + 1);
  const starts = Array.from(edges.subarray(0, BANDS));
  const digits = [2, 3, 4].find((each) => new Set(starts.map((x) => labelOf(x, each))).size === BANDS) ?? 4;
  return colours("ylgnbu", [0.05, 0.95], BANDS).map((colour, k) => {
    const label = labelOf(Math.abs(starts[k]) < 1e-9 * (high - low) && !log ? 0 : starts[k], digits);
    return { from: Number(label), colour, label };
  });
}

export interface Sheet {
  /** Across and up. */
  settings: Setting[];
  points: SweepPoint[];
  method: MethodName;
}

export function heatPanel(measure: Measure, bands: Band[], { settings, points, method }: Sheet): Panel {
  const [across, up] = settings;
  const starts = bands.map(({ from }) => from);
  const cells = points.map((point) => {
    const estimate = measure.estimates.get(method)?.get(point);
    const [[x1, x2], [y1, y2]] = [across.cellOf(point), up.cellOf(point)];
    const { colour } = bands[Math.max(0, countUpTo(starts, estimate?.value ?? 0) - 1)];
    return { x1, x2, y1, y2, colour, gap: gapOf(measure, point, method) };
  });
  const corners = { x1: "x1", x2: "x2", y1: "y1", y2: "y2", shapeRendering: "crispEdges" };
  const shaded: Layer = {
    marks: rect(
      cells.filter(({ gap }) => !gap),
      { ...corners, fill: { value: "colour", scale: null } },
    ),
    key: { label: "or more", shades: bands },
  };
  const gaps = (Object.keys(GAPS) as Gap[]).flatMap((kind) => {
    const own = cells.filter(({ gap }) => gap === kind);
    const marks = rect(own, { ...corners, fill: GAPS[kind].colour, fillOpacity: FILL_OPACITY });
    return own.length > 0 ? [{ marks, key: GAPS[kind] }] : [];
  });
  return { x: across.axis, y: up.axis, layers: [shaded, ...gaps] };
}
