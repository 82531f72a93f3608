/** A field over two variables: a quantity as bands of colour between levels, or a vector as arrows. */
import { contour, frame, identity, scale, vector } from "@observablehq/plot";
import { brokenLine, evenly, largestMagnitude, mesh } from "../../numerics/arrays.ts";
import type { Span } from "../../result/binning.ts";
import { speedsOf } from "../../result/equilibrium.ts";
import type { Current } from "../../result/types.ts";
import type { Layer } from "../panel.ts";
import { INK } from "../theme.ts";

const SIDE = 120;
/** In cells of the picture. It rounds off the steps of a coarser mesh. */
const BLUR = 1;
/** A hidden point may have this share in the value at a place that is shown. */
const TRACE = 0.02;
/** The longest arrow, in pixels. */
const LONGEST = 17;
/** A current under this share of the strongest gets no arrow. */
const FAINTEST = 0.04;

/** Row-major over two `axes`, which need not be even. */
interface Field {
  axes: Float64Array[];
  values: Float64Array;
}

/** From the lowest up. A band starts at its `from`, but the first has no lower end. */
export interface Band {
  from: number;
  colour: string;
  label: string;
}

/** A band from each of `starts`, in even steps through a `part` of one of Plot's colour schemes. */
export function colourBands(
  scheme: "blues" | "burd" | "ylgnbu",
  part: Span,
  starts: number[],
  labels: string[],
): Band[] {
  const colour = scale({ color: { type: "linear", scheme, domain: [0, 1] } });
  const shares = evenly(...part, Math.max(2, starts.length));
  return starts.map((from, k) => ({ from, colour: colour.apply(shares[k]) as string, label: labels[k] }));
}

/** On an even mesh over `spans`, as Plot wants it: x changing fastest, values at cells' middles. */
function resampled({ axes: [xs, ys], values }: Field, spans: Span[]) {
  const [across, up] = spans.map((span) => evenly(...span, SIDE));
  const strips = Array.from(xs, (_, i) => {
    const strip = values.subarray(i * ys.length, (i + 1) * ys.length);
    return up.map((y) => brokenLine(ys, strip, y));
  });
  const rows = Array.from(up, (_, j) => strips.map((strip) => strip[j]));
  const [[x1, x2], [y1, y2]] = spans.map(([low, high]) => {
    const half = (high - low) / (SIDE - 1) / 2;
    return [low - half, high + half];
  });
  return {
    samples: rows.flatMap((row) => Array.from(across, (x) => brokenLine(xs, row, x))),
    // Each cell has its sample, so Plot need not search for the nearest.
    grid: { width: SIDE, height: SIDE, x1, x2, y1, y2, interpolate: "none" as const },
  };
}

/** Hides the points at which `values` is 1, and with them all that a field takes from their neighbours. */
export function maskLayer(label: string, colour: string, field: Field, spans: Span[]): Layer {
  const { samples, grid } = resampled(field, spans);
  const marks = contour(samples, { ...grid, value: identity, thresholds: [TRACE], blur: BLUR, fill: colour });
  return { marks, key: { label, colour, shape: "patch" } };
}

/** The values are finite. */
export function fieldLayer(label: string, field: Field, spans: Span[], bands: Band[]): Layer {
  const { samples, grid } = resampled(field, spans);
  const [lowest, ...others] = bands;
  const marks = [
    frame({ fill: lowest.colour }),
    contour(samples, {
      ...grid,
      value: identity,
      thresholds: others.map(({ from }) => from),
      blur: BLUR,
      fill: { value: others.map(({ colour }) => colour), scale: null },
    }),
  ];
  return { marks, key: { label, shades: bands } };
}

/** The mesh fills a square panel, so a direction in its cells is a direction on the page. */
export function arrowLayer({ axes, components }: Pick<Current, "axes" | "components">): Layer {
  const [[xs, ys], speeds] = [mesh(axes), speedsOf(axes, components)];
  const [dx, dy] = axes.map((axis) => axis[1] - axis[0]);
  const strongest = largestMagnitude(speeds);
  const arrows = vector(
    [...speeds.keys()].filter((k) => speeds[k] >= FAINTEST * strongest),
    {
      x: (k: number) => xs[k],
      y: (k: number) => ys[k],
      rotate: (k: number) => (180 / Math.PI) * Math.atan2(components[0][k] / dx, components[1][k] / dy),
      length: { value: (k: number) => LONGEST * Math.sqrt(speeds[k] / strongest), scale: null },
      stroke: INK,
      strokeWidth: 1,
    },
  );
  return { marks: arrows };
}
