/** A tuning's figures: the objective against each setting, or the schedules with their learning curves. */
import { dot, line, rectX, ruleX } from "@observablehq/plot";
import { countUpTo, evenly, indices } from "../numerics/arrays.ts";
import { extentOf } from "../result/binning.ts";
import { formatEstimate } from "../result/text/format.ts";
import { objectiveLabel, schedulesOf } from "../result/text/tune-summary.ts";
import type { Trials, TuneResult } from "../result/tune.ts";
import { type Axis, axisOver, curveAxis, pastLowStart, valueAt, valueAxis } from "./axis.ts";
import type { Composition } from "./figure.ts";
import { diamondLayer, HEADROOM, lineLayer, type Point, pointsOf } from "./layers/series.ts";
import type { Layer, Panel } from "./panel.ts";
import { COST_COLOUR, INK, LINE_WIDTH, LOOKS, SCHEDULES, TARGET_COLOUR } from "./theme.ts";
import type { Scale, Scales } from "./types.ts";

/** A range whose ends differ by this factor has a log axis. */
const WIDE = 10;
/** Near divergence an objective grows without bound. The axis ends at this many times the best. */
const CEILING = 1e3;
/** A trial within this share of the best is near it. */
const NEAR = 1e-3;
const STRETCHES = 6;

function objectiveAxis(result: TuneResult, values: number[], scale?: Scale): Axis {
  const finite = values.filter(Number.isFinite);
  const [low] = extentOf(finite);
  const isPositiveLoss = result.settings.minimize !== undefined && low > 0;
  const kept = finite.filter((value) => !isPositiveLoss || value <= CEILING * low);
  const isWide = isPositiveLoss && extentOf(kept)[1] >= WIDE * low;
  return valueAxis(objectiveLabel(result), kept, scale ?? (isWide ? "log" : undefined));
}

/** The trials near the best, and the better half of the others. The worse half would flatten the edge of a cloud. */
function betterHalf({ settings }: TuneResult, values: Float64Array): number[] {
  const sign = settings.minimize === undefined ? -1 : 1;
  const sorted = [...values].filter(Number.isFinite).sort((a, b) => sign * (a - b));
  const near = sorted.filter((value) => Math.abs(value - sorted[0]) <= NEAR * Math.abs(sorted[0])).length;
  return sorted.slice(0, Math.ceil((near + sorted.length) / 2));
}

/** The best trial in each stretch of a setting's axis: the edge of the cloud. */
function edgeOf({ settings }: TuneResult, x: Axis, xs: Float64Array, values: Float64Array): number[] {
  const bounds = evenly(0, 1, STRETCHES + 1).map((share) => valueAt(x, share));
  return indices(STRETCHES).map((i) => {
    const [least, most] = extentOf(values.filter((_, k) => countUpTo(bounds, xs[k]) === i + 1));
    return settings.minimize === undefined ? most : least;
  });
}

function settingPanel(
  result: TuneResult,
  { settings, values, errors }: Trials,
  name: string,
  { xScale, yScale }: Scales,
): Panel {
  const [xs, range, best] = [settings[name], result.settings.over![name], result.best.settings[name]];
  const { colour } = LOOKS[result.search.method];
  const all = indices(xs.length).sort((a, b) => xs[a] - xs[b]);
  const isAlone = Object.keys(settings).length === 1;
  const isWide = range[0] > 0 && range[1] >= WIDE * range[0];
  const x = axisOver(name, [...range, ...xs], xScale ?? (isWide ? "log" : "linear"));
  const held = isAlone ? [...values] : [...betterHalf(result, values), ...edgeOf(result, x, xs, values)];
  const y = objectiveAxis(result, held, yScale);
  const shown = all.filter((k) => Number.isFinite(values[k]));
  const pointAt = (k: number): Point => [xs[k], values[k]];
  const failed = all.filter((k) => Number.isNaN(values[k])).map((k) => xs[k]);
  const [x1, x2] = [Math.max(range[0], best.value - best.error), Math.min(range[1], best.value + best.error)];
  const layers: Layer[] = [
    {
      marks: rectX([0], { x1, x2, fill: TARGET_COLOUR, fillOpacity: 0.3 }),
      key: { label: "cannot be told from the best", colour: TARGET_COLOUR, shape: "area" },
    },
    {
      marks: [
        isAlone ? line(all.map(pointAt), { stroke: colour, strokeWidth: LINE_WIDTH / 2 }) : null,
        ruleX(shown, {
          x: (k: number) => xs[k],
          y1: (k: number) => Math.max(values[k] - errors[k], -Number.MAX_VALUE),
          y2: (k: number) => Math.min(values[k] + errors[k], Number.MAX_VALUE),
          stroke: colour,
          strokeOpacity: isAlone ? 1 : 0.3,
        }),
        dot(shown.map(pointAt), { r: 2.2, fill: colour, fillOpacity: isAlone ? 1 : 0.45 }),
      ],
      key: { label: `trials by ${result.search.method}`, colour, shape: "dot" },
    },
  ];
  if (failed.length > 0) {
    layers.push({
      marks: dot(failed, { x: failed, frameAnchor: "top", dy: 6, r: 2.5, stroke: COST_COLOUR }),
      key: { label: "diverges, or has no bound", colour: COST_COLOUR, shape: "ring" },
    });
  }
  layers.push(diamondLayer("the best", INK, [[best.value, result.best.objective?.value ?? NaN]]));
  return { x, y, layers, remark: `${name} = ${formatEstimate(best)}` };
}

function scheduleFigure(
  result: TuneResult,
  rates: readonly number[],
  { xScale, yScale }: Scales,
): Composition {
  const curves = schedulesOf(result)
    .flatMap(([label, { curve }]) => (curve ? [{ curve, key: { label, ...SCHEDULES[label] } }] : []))
    .toReversed();
  const x: Axis = { label: "step n", span: [0, rates.length], log: xScale === "log", whole: true };
  const free = pointsOf(indices(rates.length), rates);
  const top = extentOf([...rates, ...curves.flatMap(({ curve }) => [...curve.rates.subarray(0, -1)])])[1];
  const ofRates = curves
    .filter(({ key }) => key.label !== "free")
    .map(({ curve, key }) => lineLayer(pointsOf(curve.steps, curve.rates), key));
  const objectives = curves.map(({ curve }) => [...curve.objective]);
  // The curves are compared by their ends, which a linear axis would crowd together.
  const [least, most] = extentOf(objectives.flatMap(pastLowStart));
  const isWide = least > 0 && most >= WIDE * least;
  const y = curveAxis(objectiveLabel(result), objectives, [], yScale ?? (isWide ? "log" : undefined));
  const ofMeans = curves.map(({ curve, key }) => lineLayer(pointsOf(curve.steps, curve.objective), key));
  const rateLayers = [...ofRates, lineLayer(free, { label: "free", ...SCHEDULES.free })];
  return {
    id: "tune-schedules",
    title: "The schedules, and their learning curves",
    caption:
      "Each is the best of its form within the range. Only the last step counts, so the best may lag until then.",
    panels: [
      { x, y: axisOver("rate", [...rates, top], yScale, [0, HEADROOM * top]), layers: rateLayers },
      ...(curves.length > 0 ? [{ x, y, layers: ofMeans }] : []),
    ],
  };
}

export function tuneFigures(result: TuneResult, scales: Scales): Composition[] {
  const { trials, best } = result;
  if (best.schedule) return [scheduleFigure(result, best.schedule, scales)];
  // A result that was saved from `--json` has no trials.
  if (!trials) return [];
  const panels = Object.keys(trials.settings).map((name) => settingPanel(result, trials, name, scales));
  const caption =
    panels.length > 1
      ? "Each dot is one trial. The other settings vary among them, so go by the edge of the cloud. The worst are off the scale."
      : "Each dot is one trial, with its error as a bar.";
  return [
    {
      id: "tune-settings",
      title: "The objective against each setting",
      caption,
      panels,
      columns: panels.length === 4 ? 2 : panels.length,
    },
  ];
}
