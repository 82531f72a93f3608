/** The passage from every start: how long it takes, and where it ends. */
import type { MethodName, PassageResult } from "../../index.ts";
import { type Span, spanOf } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { formatNumber, percent } from "../../result/text/format.ts";
import type { Mapped, Maps } from "../../result/types.ts";
import { axisOver, logTicks, valueAxis } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { type Band, colourBands, fieldLayer, maskLayer } from "../layers/field.ts";
import { planePanel, targetBands } from "../layers/landscape.ts";
import { curveLayer, pointsOf, shareAxis } from "../layers/series.ts";
import type { Panel } from "../panel.ts";
import type { Scales } from "../types.ts";

const MOST_TARGETS = 3;
/** Targets that are missed less often than this, from every start, count as certain. */
const CERTAIN = 1e-3;
const MOST_TIME_BANDS = 8;
const CHANCES = [0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99];
const NEVER_COLOUR = "#d9dde2";
const UNKNOWN_COLOUR = "#e8cfc4";

interface Mapping {
  method: MethodName;
  maps: Maps;
}

const spansOf = ({ axes }: Maps) => axes.map((axis) => spanOf(axis, 0));
const isTime = (steps: number) => 0 < steps && steps < Infinity;

/** NaN where the method has no value: a result then holds `blank`, with an error as large. */
const known = ({ values, errors }: Mapped, blank: number) =>
  values.map((value, i) => (value === blank && errors[i] >= blank ? NaN : value));
const meansOf = ({ mean }: Maps) => known(mean, Infinity);
const chancesOf = ({ targets }: Maps, name: string) => known(targets[name], 0.5);

/** Target → the title of its panel. If every learner arrives, the second of two maps would only mirror the first. */
function targetsOf(all: Mapping[]): [name: string, title: string][] {
  const names = Object.keys(all[0].maps.targets);
  const isMissed = all.some(({ maps }) => {
    const [first, ...others] = names.map((name) => chancesOf(maps, name));
    return first.some((chance, i) => others.reduce((sum, other) => sum + other[i], chance) < 1 - CERTAIN);
  });
  if (names.length === 1) return isMissed ? [[names[0], "P(arrives)"]] : [];
  if (names.length === 2 && !isMissed) return [[names[0], `P(${names[0]} before ${names[1]})`]];
  return names.slice(0, MOST_TARGETS).map((name) => [name, `P(${name} first)`]);
}

function linePanels(
  { model, landscape }: PassageResult,
  all: Mapping[],
  { xScale, yScale }: Scales,
): Panel[] {
  const [span] = spansOf(all[0].maps);
  const x = axisOver(`start of ${model.weights[0]}`, span, xScale, span);
  const layersOf = (pick: (maps: Maps) => Float64Array) => [
    ...targetBands(landscape, "x", span),
    ...all.map(({ method, maps }) => curveLayer(method, pointsOf(maps.axes[0], pick(maps)))),
  ];
  const means = all.flatMap(({ maps }) => [...meansOf(maps)]);
  const times = means.filter(isTime).map((steps) => Math.max(1, steps));
  const mean: Panel = {
    title: "Mean of T",
    x,
    y: valueAxis("steps", times, yScale),
    layers: layersOf((maps) => meansOf(maps).map((steps) => (isTime(steps) ? steps : NaN))),
    note: times.length > 0 ? undefined : means.some(Number.isNaN) ? "not known" : "none arrives",
  };
  const chances = targetsOf(all).map(([name, title]): Panel => {
    const layers = layersOf((maps) => chancesOf(maps, name));
    return { title, x, y: shareAxis("probability", layers, 1, yScale), layers };
  });
  return [mean, ...chances];
}

/** In log(1 + T), which has room for the 0 inside a target. Starts from which none arrives lie above the last band. */
function timeBands(all: Mapping[]): { bands: Band[]; never: number } {
  const means = all.flatMap(({ maps }) => [...meansOf(maps)]);
  const [least, most]: Span = spanOf(means.filter(isTime), 0);
  const times = [0, ...logTicks([Math.max(1, least), Math.max(1, most)], MOST_TIME_BANDS)];
  const labels = times.map((time) =>
    time >= 1e4 ? time.toExponential().replace("+", "") : formatNumber(time),
  );
  const bands = colourBands("ylgnbu", [0.02, 0.85], times.map(Math.log1p), labels);
  const never = Math.log1p(most) + 1;
  if (means.includes(Infinity)) bands.push({ from: never - 0.5, colour: NEVER_COLOUR, label: "never" });
  return { bands, never };
}

function planePanels({ model, landscape }: PassageResult, all: Mapping[]): Panel[] {
  const { bands, never } = timeBands(all);
  const chances = colourBands("blues", [0, 0.85], CHANCES, CHANCES.map(percent));
  const names = model.weights.map((weight) => `start of ${weight}`);
  return all.flatMap(({ method, maps }) => {
    const [{ axes }, spans] = [maps, spansOf(maps)];
    const hiding = (values: Float64Array) => {
      const unknown = values.map((value) => Number(Number.isNaN(value)));
      return maskLayer("not known", UNKNOWN_COLOUR, { axes, values: unknown }, spans);
    };
    const panel = (title: string, label: string, values: Float64Array, shades: Band[]): Panel => ({
      ...planePanel(names, spans, landscape && { ...landscape, cost: undefined }, [
        fieldLayer(label, { axes, values: values.map((value) => value || 0) }, spans, shades),
        ...(values.some(Number.isNaN) ? [hiding(values)] : []),
      ]),
      title: all.length > 1 ? `${title}, by ${method}` : title,
    });
    const means = meansOf(maps).map((steps) => Math.min(Math.log1p(steps), never));
    return [
      panel("Mean of T", "steps or more", means, bands),
      ...targetsOf(all).map(([name, title]) => panel(title, "or more", chancesOf(maps, name), chances)),
    ];
  });
}

export function mapFigure(part: PassageResult, scales: Scales): Composition | undefined {
  const all = answersOf(part).flatMap(({ method, answer: { maps } }) => (maps ? [{ method, maps }] : []));
  const dimensions = all.at(0)?.maps.axes.length;
  if (dimensions !== 1 && dimensions !== 2) return undefined;
  const across = 1 + targetsOf(all).length;
  return {
    id: "passage-maps",
    title: "From every start",
    caption: `The mean of T is over the learners that arrive.${dimensions === 2 && all.length === 1 ? ` The method is ${all[0].method}.` : ""}`,
    ...(dimensions === 1
      ? { panels: linePanels(part, all, scales) }
      : { panels: planePanels(part, all), square: true, columns: across > 1 ? across : undefined }),
  };
}
