/** A sweep's figures: curves for one setting, heat maps for two, and for more, a heat map for each value of the rest. */
import { type Measure, measuresOf, whenOf } from "../../result/measures.ts";
import { spreadOver } from "../../result/parts.ts";
import { methodsOf, placeOf, type Slice, slicesAlong, type SweepResult } from "../../result/sweep.ts";
import { FEW_WEIGHTS } from "../../result/types.ts";
import type { Composition } from "../figure.ts";
import { whichSteps } from "../figures/trends.ts";
import type { Scales } from "../types.ts";
import { learningPanels } from "./learning.ts";
import { arrheniusPanel, bandsOf, curvePanel, heatPanel } from "./panels.ts";
import { type Setting, settingsOf } from "./settings.ts";

const MOST_CURVES = 9;
/** In one panel. More colours could not be told apart. */
const MOST_OVERLAID = 10;
const MOST_MAPS = 4;
/** Of one figure that has a panel for each slice. */
const MOST_PANELS = 12;

const isOfAllWeights = ({ kind }: Measure) => kind === "expect" || kind === "cost";
const columnsFor = (panels: number) => (panels === 4 ? 2 : Math.min(3, panels));

/** As many as there is room for, and what the caption must say if that is not all. */
function someOf(slices: Slice[], room: number): { slices: Slice[]; remark: string } {
  const remark =
    slices.length > room
      ? ` ${room} of the ${slices.length} combinations of the other settings are shown.`
      : "";
  return { slices: spreadOver(slices, room), remark };
}

function curveFigure(
  sweep: SweepResult,
  measures: Measure[],
  setting: Setting,
  { xScale, yScale }: Scales,
): Composition {
  const methods = methodsOf(sweep);
  const panels = measures
    .slice(0, MOST_CURVES)
    .map((measure) => curvePanel(measure, setting.on(xScale), sweep.points, methods, yScale));
  return {
    id: "sweep-curves",
    title: `Against ${setting.axis.label}${whenOf(sweep)}`,
    caption: "Each bar is the error of an estimate. It may be too short to see.",
    panels,
    columns: columnsFor(panels.length),
  };
}

/** Of `evolve`: each point's whole curve. The setting with the most values gives the colours, and the rest the panels. */
function learningFigure(
  sweep: SweepResult,
  all: Measure[],
  settings: Setting[],
  scales: Scales,
): Composition | undefined {
  if (sweep.question !== "evolve" || (sweep.settings.at?.length ?? 0) < 2) return undefined;
  const [setting] = settings.toSorted((a, b) => b.count - a.count);
  const asked = all.filter(isOfAllWeights);
  const measures = (asked.length > 0 ? asked : all.filter(({ kind }) => kind !== "diverged")).slice(
    0,
    MOST_MAPS,
  );
  const room = Math.ceil(MOST_PANELS / (measures.length * methodsOf(sweep).length));
  const { slices, remark } = someOf(slicesAlong(sweep.points, [setting.name]), room);
  const values = spreadOver(
    sweep.settings.over[setting.name].toSorted((a, b) => a - b),
    MOST_OVERLAID,
  );
  const omitted =
    values.length < setting.count ? ` ${values.length} of its ${setting.count} values are shown.` : "";
  const panels = measures.flatMap((measure) =>
    learningPanels(sweep, measure, { setting, values, slices }, scales),
  );
  return {
    id: "sweep-learning",
    title: "The learning curves",
    caption: `There is a curve for each ${setting.axis.label}.${omitted}${remark}${whichSteps(sweep.settings.at ?? [])}`,
    panels,
    columns: columnsFor(
      panels.length / measures.length > 1 ? Math.round(panels.length / measures.length) : panels.length,
    ),
  };
}

function heatFigures(
  sweep: SweepResult,
  measures: Measure[],
  all: Setting[],
  { xScale, yScale }: Scales,
): Composition[] {
  const longest = all.toSorted((a, b) => b.count - a.count).slice(0, 2);
  const settings = all
    .filter((setting) => longest.includes(setting))
    .map((setting, k) => setting.on([xScale, yScale][k]));
  const names = settings.map(({ name }) => name);
  return measures.slice(0, MOST_MAPS).map((measure, k) => {
    const methods = methodsOf(sweep).filter((method) => measure.estimates.has(method));
    const { slices, remark } = someOf(
      slicesAlong(sweep.points, names),
      Math.ceil(MOST_PANELS / methods.length),
    );
    const bands = bandsOf(measure);
    const panels = slices.flatMap(({ settings: others, points }) =>
      methods.map((method) => ({
        ...heatPanel(measure, bands, settings, points, method),
        title: placeOf(others),
        remark: method,
      })),
    );
    return {
      id: `sweep-map-${k}`,
      title: `${measure.label.replace(/^./, (first) => first.toUpperCase())}${whenOf(sweep)}`,
      caption: `Each cell is one point. Where it diverges, some or all learners run off to infinity.${remark}`,
      panels,
      columns: methods.length === 2 ? 2 : columnsFor(panels.length),
    };
  });
}

function arrheniusFigure(
  sweep: SweepResult,
  measures: Measure[],
  settings: Setting[],
): Composition | undefined {
  const mean = measures.find(({ kind }) => kind === "mean");
  const hasRates = settings.some(({ name, count }) => name === "rate" && count > 1);
  if (sweep.question !== "passage" || !mean || !hasRates) return undefined;
  const { slices, remark } = someOf(slicesAlong(sweep.points, ["rate"]), MOST_PANELS);
  const panels = slices.flatMap((slice) => arrheniusPanel(mean, slice, sweep.barriers));
  return {
    id: "sweep-barrier",
    title: "The mean time against 1 / rate",
    caption: `An escape over a barrier B takes about exp(B / rate) steps: a straight line of slope B. The law is drawn where the points bear it out.${remark}`,
    panels,
    columns: columnsFor(panels.length),
  };
}

export function sweepFigures(sweep: SweepResult, scales: Scales): (Composition | undefined)[] {
  const [all, settings] = [measuresOf(sweep), settingsOf(sweep)];
  // Beside the cost, one of many weights says little.
  const isLarge = sweep.model.weights.length > FEW_WEIGHTS && all.some(isOfAllWeights);
  const measures = all.filter(({ kind }) => !isLarge || (kind !== "mean" && kind !== "variance"));
  const against =
    settings.length === 1
      ? [curveFigure(sweep, measures, settings[0], scales)]
      : heatFigures(sweep, measures, settings, scales);
  return [
    learningFigure(sweep, measures, settings, scales),
    arrheniusFigure(sweep, measures, settings),
    ...against,
  ];
}
