/**
 * Probability as shades. A cell's shade tells how much of the probability lies in denser cells, so one
 * legend serves a spike and a broad cloud, a fine grid and a small sample.
 */
import type { RenderFunction } from "@observablehq/plot";
import { encode } from "fast-png";
import type { MethodName } from "../../index.ts";
import { brokenLine, countUpTo, evenly, runningTotal } from "../../numerics/arrays.ts";
import type { Span } from "../../result/binning.ts";
import type { Surface } from "../../result/types.ts";
import type { Layer } from "../panel.ts";
import { LOOKS } from "../theme.ts";

/** Regions named in the legend, by the percentage of the probability that they hold. */
const REGIONS = [50, 90, 99];
/** Under 1, so that the thin outskirts can be seen. */
const CONTRAST = 0.4;
/** Up to this intensity a method's colour grows more opaque, and from there darker. */
const SOLID = 0.75;
/** The picture has about a cell for each node that it shows, within these bounds. */
const CELLS = { least: 48, most: 200 };
/** Against the span: how far a lone node's density reaches. */
const SLIVER = 1e-9;

/** Cells that fill a panel's frame evenly: `columns[i][j]`, from the left and from the bottom. */
type Cells = Float64Array[];

/** For each cell, the share of the probability that lies in cells no denser than it. */
export function ranked(cells: Cells): Cells {
  const sorted = Float64Array.from(cells.flatMap((column) => [...column])).sort();
  const below = runningTotal(sorted);
  const all = below[below.length - 1];
  return cells.map((column) =>
    column.map((mass) => (mass > 0 ? below[countUpTo(sorted, mass) - 1] / all : 0)),
  );
}

/** Red, green, blue and opacity, from 0 to 255. */
function shade(colour: string, rank: number): number[] {
  const intensity = rank ** CONTRAST;
  const lightness = 1 - (0.45 * Math.max(0, intensity - SOLID)) / (1 - SOLID);
  const channels = [1, 3, 5].map((at) => lightness * Number.parseInt(colour.slice(at, at + 2), 16));
  return [...channels, 255 * Math.min(1, intensity / SOLID)].map(Math.round);
}

function imageAddress(colour: string, ranks: Cells): string {
  const [width, height] = [ranks.length, ranks[0].length];
  const data = new Uint8Array(4 * width * height);
  ranks.forEach((column, i) =>
    column.forEach((rank, j) => data.set(shade(colour, rank), 4 * ((height - 1 - j) * width + i))),
  );
  const bytes = Array.from(encode({ width, height, data }), (byte) => String.fromCharCode(byte));
  return `data:image/png;base64,${btoa(bytes.join(""))}`;
}

export function heatLayer(method: MethodName, ranks: Cells): Layer {
  const { colour } = LOOKS[method];
  const render: RenderFunction = (_index, _scales, _values, frame, { document }) => {
    const image = document.createElementNS("http://www.w3.org/2000/svg", "image");
    const attributes = {
      x: frame.marginLeft,
      y: frame.marginTop,
      width: frame.width - frame.marginLeft - frame.marginRight,
      height: frame.height - frame.marginTop - frame.marginBottom,
      preserveAspectRatio: "none",
      href: imageAddress(colour, ranks),
    };
    for (const [name, value] of Object.entries(attributes)) image.setAttribute(name, String(value));
    return image;
  };
  const shades = REGIONS.map((percent) => {
    const hex = shade(colour, 1 - percent / 100).map((channel) => channel.toString(16).padStart(2, "0"));
    return { colour: `#${hex.join("")}`, label: `${percent} %` };
  });
  return { marks: render, key: { label: method, shades } };
}

export const HOW_TO_READ_SHADES =
  "Each shade in the legend bounds the densest region that holds that share of the learners.";

/** Moves densities at `nodes`, each holding half-way to its neighbours, to masses in even cells over `span`. */
function rebinning(nodes: Float64Array, span: Span): (densities: ArrayLike<number>) => Float64Array {
  const inView = countUpTo(nodes, span[1]) - countUpTo(nodes, span[0]);
  const edges = evenly(...span, Math.min(CELLS.most, Math.max(CELLS.least, inView)) + 1);
  const last = nodes.length - 1;
  const reach =
    last > 0
      ? [nodes[1] - nodes[0], nodes[last] - nodes[last - 1]]
      : [SLIVER, SLIVER].map((part) => part * (span[1] - span[0]));
  const padded = Float64Array.from([nodes[0] - reach[0], ...nodes, nodes[last] + reach[1]]);
  const bounds = padded.slice(1).map((node, i) => (node + padded[i]) / 2);
  return (densities) => {
    const upTo = runningTotal(
      bounds.map((bound, i) => (i === 0 ? 0 : densities[i - 1] * (bound - bounds[i - 1]))),
    );
    const atEdges = edges.map((edge) => brokenLine(bounds, upTo, edge));
    return atEdges.slice(1).map((mass, i) => mass - atEdges[i]);
  };
}

/** The probability in each cell of a picture over `spans`. */
export function cellsOf({ x, y, values }: Surface, spans: Span[]): Cells {
  const [alongX, alongY] = [rebinning(x, spans[0]), rebinning(y, spans[1])];
  const strips = Array.from(x, (_, i) => alongY(values.subarray(i * y.length, (i + 1) * y.length)));
  const rows = Array.from(strips[0], (_, j) => alongX(strips.map((strip) => strip[j])));
  return Array.from(rows[0], (_, i) => Float64Array.from(rows, (row) => row[i]));
}
