/** The cost, the drift and the diffusion over the range. */
import { line } from "@observablehq/plot";
import { brokenLine, evenly, mesh } from "../../numerics/arrays.ts";
import type { Section } from "../../result/inspection.ts";
import type { InspectResult } from "../../result/types.ts";
import { axisOver } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { arrowLayer } from "../layers/field.ts";
import { planePanel } from "../layers/landscape.ts";
import { lineLayer, pointsOf, type Point, zeroLayer } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { FAINT_INK, LOOKS } from "../theme.ts";
import type { Scales } from "../types.ts";
import { axesOf, landmarks, spanOfCurve, whichLines } from "./marks.ts";

const COLOUR = LOOKS.exact.colour;
/** Along each axis of a plane. */
const ARROWS = 19;
const ELLIPSES = 13;
const OUTLINE = 24;
/** The longest half-axis of an ellipse, against the distance between two. */
const FULLNESS = 0.48;

function linePanels(result: InspectResult, section: Section, { xScale, yScale }: Scales): Panel[] {
  const { axes, cost, drift, diffusion } = section;
  const [xs] = axes;
  const weight = result.model.weights.indexOf(section.weights[0]);
  const [{ label: name, span }] = axesOf(section);
  const x = axisOver(name, span, xScale, span);
  const panel = (label: string, values: Float64Array, fromZero: boolean): Panel => {
    const [low, high] = spanOfCurve(values);
    const y = axisOver(label, [...values], yScale, [fromZero ? Math.min(low, -0.04 * high) : low, high]);
    const colour = values === cost ? FAINT_INK : COLOUR;
    const curve = lineLayer(pointsOf(xs, values), { label, colour });
    const marks = landmarks(result, (at) => [at[weight], brokenLine(xs, values, at[weight])]);
    const zero = values === cost ? [] : [zeroLayer()];
    return { x, y, layers: [...zero, { marks: curve.marks }, ...marks] };
  };
  return [
    ...(cost ? [panel("cost", cost, false)] : []),
    panel("drift <H>", drift[0], false),
    panel("diffusion <H²>", diffusion[0][0], true),
  ];
}

/** About `count` of the mesh's points along each axis, evenly, away from its edges; and any array's values there. */
function thinned({ axes }: Section, count: number) {
  const { length } = axes[0];
  const stride = Math.max(1, Math.round(length / count));
  const middle = length >> 1;
  const kept = Float64Array.from(axes[0].keys()).filter(
    (i) => (i - middle) % stride === 0 && Math.abs(i - middle) <= middle - stride / 2,
  );
  const [rows, columns] = mesh([kept, kept]);
  const finite = (value: number) => (Number.isFinite(value) ? value : 0);
  return {
    axes: axes.map((axis) => kept.map((i) => axis[i])),
    of: (values: Float64Array) => rows.map((i, k) => finite(values[i * length + columns[k]])),
  };
}

/** A drift spans many decades, and its direction matters where it is weak too: so its size is shown by its root. */
function driftArrows(section: Section): Layer {
  const { axes, of } = thinned(section, ARROWS);
  const [across, up] = section.drift.map(of);
  const components = [across, up].map((part) =>
    part.map((value, k) => value / Math.sqrt(Math.hypot(across[k], up[k])) || 0),
  );
  return arrowLayer({ axes, components });
}

/** The image of a circle under the Cholesky factor of B, in units of the distance between two ellipses. */
function diffusionEllipses(section: Section): Layer {
  const { axes, of } = thinned(section, ELLIPSES);
  const [[a, b], [, c]] = section.diffusion.map((row) => row.map(of));
  const [[xs, ys], [dx, dy]] = [mesh(axes), axes.map((axis) => axis[1] - axis[0])];
  const sizes = a.map((_, k) => Math.sqrt(Math.max(a[k] / dx ** 2, c[k] / dy ** 2)));
  const largest = Math.max(...sizes);
  const outlines = [...sizes.keys()].flatMap((k): Point[] => {
    const scale = FULLNESS / Math.sqrt(sizes[k] * largest);
    const shear = b[k] / Math.sqrt(a[k]) || 0;
    const rest = Math.sqrt(Math.max(0, c[k] - shear ** 2));
    const outline = Array.from(evenly(0, 2 * Math.PI, OUTLINE + 1), (angle): Point => [
      xs[k] + scale * Math.sqrt(a[k]) * Math.cos(angle),
      ys[k] + scale * (shear * Math.cos(angle) + rest * Math.sin(angle)),
    ]);
    return [...outline, [NaN, NaN]];
  });
  return { marks: line(outlines, { stroke: COLOUR, strokeWidth: 1, fill: COLOUR, fillOpacity: 0.15 }) };
}

function planePanels(result: InspectResult, section: Section): Panel[] {
  const panel = (title: string, layer: Layer): Panel => ({
    ...planePanel(section.weights, result.range, section, [layer, ...landmarks(result)]),
    title,
  });
  return [panel("drift", driftArrows(section)), panel("diffusion matrix", diffusionEllipses(section))];
}

export function coefficientFigure(result: InspectResult, scales: Scales): Composition {
  const [first] = result.sections;
  const common = {
    id: "inspect-coefficients",
    title: first.cost ? "Cost, drift and diffusion" : "Drift and diffusion",
  };
  if (first.weights.length === 2) {
    const caption =
      "Arrows point along the mean update, and ellipses have the shape of its mean square. Sizes are compressed, so that small ones show.";
    return { ...common, caption, panels: planePanels(result, first), square: true };
  }
  const rows = result.sections.map((section) => linePanels(result, section, scales));
  const caption = `The drift is the mean update, and the diffusion its mean square.${whichLines(result)}`;
  return { ...common, caption, panels: rows.flat(), columns: rows[0].length };
}
