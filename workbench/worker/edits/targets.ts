/** Each optimum becomes a target, so that the map can tell which of them wins. */
import { least } from "d3-array";
import type { InspectResult } from "weightspace";
import type { MovingEdit } from "../../protocol.ts";
import { withKey } from "./text.ts";

/** A target's radius, against the range, and against the distance to the nearest other optimum. */
const RADIUS = { ofRange: 0.04, ofGap: 0.3 };
/** The map has room for this many. Those of lowest cost are kept. */
const MOST = 3;

/** A start this many radii from an optimum may lie in its target, whose centre is rounded. */
const INSIDE = 1.2;

const distance = (a: number[], b: number[]) => Math.hypot(...a.map((x, i) => x - b[i]));

/** Halfway to the nearest other optimum, where the contest is closest; without one, to the farthest corner of the range. */
function awayFrom(home: number[], places: number[][], range: InspectResult["range"]): number[] {
  const corner = range.map(([low, high], i) => (home[i] - low > high - home[i] ? low : high));
  const others = places.filter((place) => place !== home);
  const goal = least(others, (place) => distance(place, home)) ?? corner;
  return home.map((x, i) => (x + goal[i]) / 2);
}

export function withOptimaAsTargets(
  text: string,
  { optima, range, model, point }: InspectResult,
): MovingEdit {
  const best = (optima ?? []).toSorted((a, b) => (a.cost ?? 0) - (b.cost ?? 0)).slice(0, MOST);
  const places = (optima ?? []).filter((optimum) => best.includes(optimum)).map(({ at }) => at);
  if (places.length === 0) return { notice: "No optimum was found in the range, so the model is as it was." };
  const gaps = places.flatMap((a, k) => places.slice(k + 1).map((b) => distance(a, b)));
  const limits = [
    ...range.map(([low, high]) => RADIUS.ofRange * (high - low)),
    ...gaps.map((gap) => RADIUS.ofGap * gap),
  ];
  const radius = Number(Math.min(...limits).toPrecision(1));
  const decimals = Math.min(20, Math.max(0, 1 - Math.floor(Math.log10(radius))));
  const offset = (x: number, k: number) => {
    const size = Number(Math.abs(x).toFixed(decimals));
    return size === 0 ? model.weights[k] : `${model.weights[k]} ${x < 0 ? "+" : "-"} ${size}`;
  };
  const conditionOf = (at: number[]) =>
    `${at.length === 1 ? `abs(${offset(at[0], 0)})` : `norm([${at.map(offset).join(", ")}])`} < ${radius}`;
  const targets = Object.fromEntries(places.map((at, k) => ["ABC"[k], conditionOf(at)]));
  const found = places.length === 1 ? "There is one optimum, and it is" : `${places.length} optima are`;
  const edit = {
    text: withKey(text, "target", targets),
    notice: `${found} now under “target” in the model.`,
  };
  const home = places.find((place) => distance(place, point.at) < INSIDE * radius);
  if (!home) return edit;
  const start = awayFrom(home, places, range).map(
    (x, k) => [model.weights[k], Number(x.toFixed(decimals)) + 0] as const,
  );
  const where = start.map(([weight, x]) => `${weight} = ${x}`).join(", ");
  return {
    ...edit,
    start: Object.fromEntries(start),
    notice: `${edit.notice} The start would lie in a target, so it is moved to ${where}.`,
  };
}
