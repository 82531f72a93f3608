/** Where on a map the targets lie. */
import { least, mean, range, sum } from "d3-array";
import type { PassageResult } from "weightspace";
import type { Landmarks } from "../protocol.ts";

/** A target has the nodes from which it is reached in no time. Its name stands on the one nearest to their middle. */
export function landmarksOf(
  { model: { weights }, results }: PassageResult,
  start: number[],
): Landmarks | undefined {
  const maps = Object.values(results).at(0)?.maps;
  if (!maps) return undefined;
  const [xs, ys] = [maps.axes[0], maps.axes.at(1)];
  const placeOf = (node: number) =>
    ys ? [xs[Math.floor(node / ys.length)], ys[node % ys.length]] : [xs[node]];
  const arrived = range(maps.mean.values.length).filter((node) => maps.mean.values[node] === 0);
  const targets = Object.entries(maps.targets).flatMap(([name, { values }]) => {
    const places = arrived.filter((node) => values[node] > 0.5).map(placeOf);
    const middle = weights.map((_, k) => mean(places, (place) => place[k])!);
    const at = least(places, (place) => sum(place, (x, k) => (x - middle[k]) ** 2));
    return at ? [{ name, at }] : [];
  });
  return { weights, start, targets };
}
