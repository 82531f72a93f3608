/** Fits the upright axis of a panel of distributions to what is drawn in it. */
import { formatNumber } from "../../result/text/format.ts";
import type { Layer, Panel } from "../panel.ts";

/** An upright axis ends at this many times the greatest height. */
export const HEADROOM = 1.08;
/** A spike is at most this many bins wide. */
const SPIKE_BINS = 3;
/** It is cut off at this many times the height of the rest, but never to less than this part of its own. */
const SPIKE_RATIO = 4;
const WORTH_CUTTING = 1.5;
/** A rest that is lower than this part of the spike would not show anyway. */
const NEGLIGIBLE = 1e-3;

/** The greatest height of any layer, leaving out the `skipped` greatest of each. */
export function highest(layers: Layer[], skipped = 0): number {
  const of = ({ heights = [] }: Layer) =>
    heights.filter(Number.isFinite).toSorted((a, b) => b - a)[skipped] ?? 0;
  return Math.max(0, ...layers.map(of));
}

/** An axis from 0. A spike that would flatten everything else is cut off, and the `remark` says how high it goes. */
export function fitHeight(label: string, layers: Layer[]): Pick<Panel, "y" | "remark"> {
  const [peak, rest] = [highest(layers) || 1, highest(layers, SPIKE_BINS)];
  const top = Math.max(SPIKE_RATIO * rest, peak / SPIKE_RATIO);
  if (rest < NEGLIGIBLE * peak || peak < WORTH_CUTTING * top)
    return { y: { label, span: [0, HEADROOM * peak] } };
  return { y: { label, span: [0, top] }, remark: `peak: ${formatNumber(peak, 2)}` };
}
