/** The points that have no place on an axis or a ramp, or whose number is of the survivors alone, and how each kind is marked. */
import type { Measure } from "../../result/measures.ts";
import { statusOf } from "../../result/parts.ts";
import type { SweepPoint } from "../../result/sweep.ts";
import type { MethodName } from "../../result/types.ts";
import type { Key } from "../legend.ts";

export const GAPS = {
  diverges: { label: "diverges", colour: "#c0392b", shape: "area" },
  infinite: { label: "infinite", colour: "#9467bd", shape: "area" },
  failed: { label: "failed", colour: "#4a525e", shape: "area" },
  unknown: { label: "cannot tell", colour: "#c9ced6", shape: "area" },
} as const satisfies Record<string, Key>;

export type Gap = keyof typeof GAPS;

/** These are of all learners, and mean as much where some run off. */
const SHARES: readonly Measure["kind"][] = ["arrives", "within", "target", "diverged"];

export function gapOf({ kind, estimates }: Measure, point: SweepPoint, method: MethodName): Gap | undefined {
  const [status, estimate] = [statusOf(point, method), estimates.get(method)?.get(point)];
  if (estimate && SHARES.includes(kind)) return undefined;
  if (status !== "ok") return status;
  return !estimate ? "unknown" : Number.isFinite(estimate.value) ? undefined : "infinite";
}
