/** Where the terms that the diffusion approximation leaves out are large. */
import { rect } from "@observablehq/plot";
import { extentOf, type Span } from "../../result/binning.ts";
import type { HigherTerms, Section } from "../../result/inspection.ts";
import type { InspectResult } from "../../result/types.ts";
import type { Composition } from "../figure.ts";
import { colourBands, fieldLayer } from "../layers/field.ts";
import { costProfile, planePanel } from "../layers/landscape.ts";
import { HEADROOM, lineLayer, pointsOf } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { INK, LOOKS } from "../theme.ts";
import { axesOf, landmarks, whichLines } from "./marks.ts";

const TITLES = { bulk: "for most learners", climb: "for a rare climb" };
/** A term counts as large from this share of the second on. */
const LARGE = 0.3;
const LEVELS = [0, 0.03, 0.1, LARGE, 1];
/** The axis reaches at least and at most this high. */
const TOP = { least: 0.5, most: 3 };
const WARNING = LOOKS["fokker-planck"].colour;

function linePanel(section: Section, { third, fourth }: HigherTerms, top: number): Panel {
  const [x] = axesOf(section);
  const span: Span = [0, top];
  const band: Layer = {
    marks: rect([0], { y1: LARGE, y2: top, fill: WARNING, fillOpacity: 0.08 }),
    key: { label: "large", colour: `${WARNING}30`, shape: "area" },
  };
  const curve = (label: string, values: Float64Array, dash?: string) =>
    lineLayer(pointsOf(section.axes[0], values), { label, colour: INK, dash });
  const curves = [curve("third term", third), curve("fourth term", fourth, "1 4")];
  return {
    x,
    y: { label: "over the second term", span },
    layers: [band, ...costProfile(section, x.span, { span }), ...curves],
  };
}

function mapPanel(result: InspectResult, section: Section, { third, fourth }: HigherTerms): Panel {
  const values = third.map((value, k) => Math.min(TOP.most, Math.max(value, fourth[k])));
  const bands = colourBands("burd", [0.5, 0.83], LEVELS, LEVELS.map(String));
  const label = "and up: the larger, over the second term";
  const shades = fieldLayer(label, { axes: section.axes, values }, result.range, bands);
  const panel = planePanel(section.weights, result.range, section, landmarks(result));
  return { ...panel, layers: [shades, ...panel.layers] };
}

export function higherTermsFigure(result: InspectResult): Composition | undefined {
  const [section] = result.sections;
  const { higherTerms } = section;
  if (!higherTerms) return undefined;
  const isPlane = section.weights.length === 2;
  const panels = (["bulk", "climb"] as const).map((kind) => {
    const terms = higherTerms[kind];
    const [, peak] = extentOf([0, ...terms.third, ...terms.fourth]);
    const top = Math.min(TOP.most, Math.max(TOP.least, HEADROOM * peak));
    const panel = isPlane ? mapPanel(result, section, terms) : linePanel(section, terms, top);
    return { ...panel, title: TITLES[kind] };
  });
  return {
    id: "inspect-higher-terms",
    title: "Where the diffusion approximation fails",
    caption: `It keeps two terms of the Kramers–Moyal series. Distrust it if learners spend their time where the next two are large (left); a lower rate helps. Along the climb of a rare escape (right) even small ones count, as they enter the exponent of its time.${whichLines({ ...result, sections: [section] })}`,
    panels,
    square: isPlane,
  };
}
