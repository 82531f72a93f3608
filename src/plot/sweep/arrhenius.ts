/** The mean passage time on a log axis against 1 / rate, where an escape over a barrier makes nearly a straight line. */
import { evenly } from "../../numerics/arrays.ts";
import { spanOf } from "../../result/binning.ts";
import type { Measure } from "../../result/measures.ts";
import { placeOf, type Slice } from "../../result/parts.ts";
import type { Barrier, SweepPoint } from "../../result/sweep.ts";
import { formatEstimate } from "../../result/text/format.ts";
import { isClear } from "../../result/text/sweep-summary.ts";
import type { Axis } from "../axis.ts";
import { lineLayer, type Point } from "../layers/series.ts";
import type { Panel } from "../panel.ts";
import { INK } from "../theme.ts";
import { estimateLayers, logAxis } from "./curves.ts";

const FIT_POINTS = 40;

const inverseRate = ({ settings }: SweepPoint) => 1 / settings.rate;

/** The fit that is drawn is the first method's. */
export function arrheniusPanel(
  mean: Measure,
  { settings, points: all }: Slice,
  barriers: Barrier[],
): Panel[] {
  const timesAt = (point: SweepPoint) =>
    [...mean.estimates.values()].flatMap((byPoint) => byPoint.get(point)?.value ?? []);
  const points = all.filter((point) => timesAt(point).some((time) => time > 0 && time < Infinity));
  if (points.length === 0) return [];
  const y = logAxis(
    mean.label,
    points.flatMap(timesAt).filter((time) => time > 0),
  );
  const x: Axis = { label: "1 / rate", span: spanOf(points.map(inverseRate)) };
  const layers = estimateLayers(mean, points, inverseRate, y);
  const fit = barriers.find(
    (each) => isClear(each) && JSON.stringify(each.settings) === JSON.stringify(settings),
  );
  if (!fit) return [{ title: placeOf(settings), x, y, layers }];
  const law = Array.from(evenly(...spanOf(points.map(inverseRate), 0), FIT_POINTS), (u): Point => [
    u,
    fit.prefactor * u * Math.exp(fit.barrier.value * u),
  ]);
  const key = { label: `(A / rate) exp(B / rate), fitted to ${fit.method}`, colour: INK, dash: "1.5 4" };
  const remark = `B = ${formatEstimate(fit.barrier)}`;
  return [{ title: placeOf(settings), remark, x, y, layers: [...layers, lineLayer(law, key)] }];
}
