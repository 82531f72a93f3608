/** What the figures of an inspection share. */
import { type Span, spanOf } from "../../result/binning.ts";
import type { Section } from "../../result/inspection.ts";
import type { InspectResult } from "../../result/types.ts";
import type { Axis } from "../axis.ts";
import { diamondLayer, type Point, ringLayer } from "../layers/series.ts";
import type { Layer } from "../panel.ts";
import { INK, TARGET_COLOUR } from "../theme.ts";

/** An axis leaves out the most extreme of its values, if they would squeeze the rest by this factor. */
const OUTLIERS = { share: 0.02, squeeze: 4 };
/** In pixels: wide enough to go round an optimum that it lies on. */
const START_RADIUS = 7;

export function axesOf({ weights, axes }: Pick<Section, "weights" | "axes">): Axis[] {
  return axes.map((axis, k) => ({ label: weights[k], span: [axis[0], axis[axis.length - 1]] }));
}

/** For a curve that may have a pole. */
export function spanOfCurve(values: Float64Array): Span {
  const sorted = values.filter(Number.isFinite).sort();
  const skipped = Math.floor(OUTLIERS.share * sorted.length);
  const [whole, most] = [spanOf(sorted), spanOf(sorted.subarray(skipped, sorted.length - skipped))];
  return whole[1] - whole[0] > OUTLIERS.squeeze * (most[1] - most[0]) ? most : whole;
}

/** The optima and the start. `place` says where in the panel a point of weight space goes. */
export function landmarks(
  { optima, point }: InspectResult,
  place = ([x, y]: number[]): Point => [x, y],
): Layer[] {
  const shown = point.at.length <= 2 ? (optima ?? []) : [];
  const marked = (label: string, colour: string, isNoiseFree: boolean): Layer[] => {
    const points = shown.filter(({ noiseFree }) => noiseFree === isNoiseFree).map(({ at }) => place(at));
    return points.length > 0 ? [diamondLayer(label, colour, points)] : [];
  };
  return [
    ...marked("optimum", INK, false),
    ...marked("optimum, free of noise", TARGET_COLOUR, true),
    ringLayer("start", [place(point.at)], START_RADIUS),
  ];
}

/** What a caption must add where a section is only a line through weight space. */
export function whichLines({ sections, model: { weights } }: InspectResult): string {
  if (sections[0].weights.length === weights.length) return "";
  const which = sections.length === 1 ? "the first" : `each of the first ${sections.length}`;
  return ` Along ${which} of ${weights.length} weights, with the others at their start.`;
}
