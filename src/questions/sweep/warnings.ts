/** A sweep's own warnings: one for each kind that its points have, and one for the points that failed. */
import { placeOf, type SweepPoint } from "../../result/sweep.ts";
import { counted } from "../../result/text/format.ts";
import type { Warning } from "../../result/types.ts";

export function warningsOf(points: readonly SweepPoint[]): Warning[] {
  const kinds = new Map<string, { first: Warning; where: Set<SweepPoint> }>();
  for (const point of points) {
    const failed = point.failure === undefined ? [] : [{ code: "failed", message: point.failure }];
    for (const warning of [...failed, ...point.warnings] as Warning[]) {
      const key = `${warning.code} ${warning.method}`;
      const kind = kinds.get(key) ?? { first: warning, where: new Set() };
      kind.where.add(point);
      kinds.set(key, kind);
    }
  }
  return Array.from(kinds.values(), ({ first, where }) => {
    const [{ settings }] = where;
    const more = where.size > 1 ? ` (and ${counted(where.size - 1, "more point")})` : "";
    return { ...first, message: `At ${placeOf(settings)}${more}: ${first.message}` };
  });
}
