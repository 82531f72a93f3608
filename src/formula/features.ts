/**
 * Where formulas change abruptly along one variable. A bump of H may be small beside H's own slope, so the bounds are
 * taken on the argument of each operation that can make one: a switch changes at a zero, an exponential or a sigmoid over
 * one unit of its argument, and a quotient as its denominator changes by a factor. An interval is halved until no
 * argument's bounds are wider than that, so no feature is too narrow to be found, and no threshold has units.
 */
import type { Expr } from "./graph.ts";
import { farthest, type Intervals, joinedSource, nearest, SOURCE } from "./intervals.ts";
import { roundToEven } from "./operations.ts";

export type Span = readonly [from: number, to: number];

/** One scalar operation that can make a feature, by the slots of its arguments. */
export interface Watch {
  readonly kind: "jump" | "kink" | "exponential" | "sigmoid" | "quotient" | "power";
  readonly a: number;
  /** What a switch compares `a` with, if not 0; or the exponent of a power. */
  readonly b: number | undefined;
  /** For a jump at every stair of a function, and not at 0: that function. */
  readonly stairs: ((x: number) => number) | undefined;
  /** As in `Intervals.sources`. */
  readonly source: number;
}

export const KINDS: Partial<Record<Expr["op"], Watch["kind"]>> = {
  lt: "jump",
  le: "jump",
  min: "kink",
  max: "kink",
  abs: "kink",
  sign: "jump",
  round: "jump",
  floor: "jump",
  exp: "exponential",
  atan: "sigmoid",
  erf: "sigmoid",
  erfc: "sigmoid",
  tanh: "sigmoid",
  sigmoid: "sigmoid",
  softplus: "sigmoid",
  div: "quotient",
  pow: "power",
};

const STAIRS: Partial<Record<Expr["op"], Watch["stairs"]>> = { round: roundToEven, floor: Math.floor };

/** Four Gauss nodes integrate an exponential to 1e-7 where its argument changes by this much. */
const RESOLVED = 2;
/** An exponential this far below its peak is nothing, and a sigmoid this far out is flat. */
const FADED = 20;
const UNDERFLOW = -745;
/**
 * The swing over all the data below which there is no room for a narrow feature: that of an exponential or a sigmoid, and
 * that of a denominator, which is a factor of 2,000.
 */
const GENTLE = { additive: 200, quotient: 15 };
/** Halving ends at this width against the place, or at the second one outright. */
const FINEST = { relative: 1e-13, absolute: 1e-21 };
/** A summit is followed for so many halvings, over all sides. */
const MOST_HALVINGS = 100;
/** With more open intervals than this, the bounds are too loose to show anything. */
const MOST_OPEN = 512;

export const isSmooth = ({ kind }: Pick<Watch, "kind">) => kind !== "jump" && kind !== "kink";

/** The arguments that decide where `node` changes abruptly. */
export const watchedArguments = (node: Expr): readonly Expr[] =>
  node.op === "div" ? [node.args[1]] : node.args;

/** One for each element of these nodes whose arguments have bounds and see a traced variable. */
export function watchesOf(nodes: readonly Expr[], intervals: Intervals): Watch[] {
  const { sources } = intervals;
  const watches = nodes.flatMap((node) => {
    const [first, second] = watchedArguments(node).map((arg) => intervals.slotsOf(arg));
    return first.map((a, i): Watch => {
      const b = (second as number[] | undefined)?.[i];
      const source = joinedSource(sources[a], sources[b ?? a]);
      return { kind: KINDS[node.op]!, a, b, stairs: STAIRS[node.op], source };
    });
  });
  return watches.filter(({ source }) => source !== SOURCE.none && source !== SOURCE.unknown);
}

/** By how many of its natural units a smooth operation's argument may change within the present bounds. */
function swingOf({ kind, a, b = a }: Watch, { low, high }: Intervals): number {
  if (kind === "exponential" || kind === "sigmoid") return high[a] - low[a];
  const factor = Math.log(farthest(low[a], high[a]) / nearest(low[a], high[a])) || 0;
  if (kind === "quotient") return 2 * factor;
  const ofExponent = (high[b] - low[b]) * Math.abs(Math.log(farthest(low[a], high[a]))) || 0;
  return factor * farthest(low[b], high[b]) + ofExponent;
}

/** Whether nothing abrupt can lie within the present bounds of the variables. It then holds for all narrower ones. */
export function isGentle(watches: readonly Watch[], intervals: Intervals): boolean {
  intervals.run();
  return watches.every((watch) => {
    const most = isQuotient(watch, intervals) ? GENTLE.quotient : GENTLE.additive;
    return isSmooth(watch) && (isMildPower(watch, intervals) || swingOf(watch, intervals) <= most);
  });
}

const isQuotient = ({ kind, b }: Watch, { low }: Intervals) =>
  kind === "quotient" || (kind === "power" && low[b!] < 0);

/** A small positive power is no more abrupt than its base. */
const isMildPower = ({ kind, b }: Watch, { low, high }: Intervals) =>
  kind === "power" && low[b!] === high[b!] && low[b!] >= 0 && low[b!] < FADED;

/**
 * Splits `span` into the fewest pieces on each of which every watch is resolved. `place` sets the bounds of the variables
 * for one interval. Undefined if the bounds stay too loose.
 */
export function piecesOf(
  watches: readonly Watch[],
  intervals: Intervals,
  place: (from: number, to: number) => void,
  span: Span,
): Span[] | undefined {
  place(...span);
  intervals.run();
  const peaks = watches.map((watch) =>
    isQuotient(watch, intervals)
      ? -Math.log(nearest(intervals.low[watch.a], intervals.high[watch.a]))
      : UNDERFLOW,
  );
  const isResolved = (from: number, to: number) => {
    place(from, to);
    intervals.run();
    let resolved = true;
    for (let k = 0; k < watches.length; k++) if (isAbrupt(watches[k], intervals, peaks, k)) resolved = false;
    return resolved;
  };
  const leaves: Span[] = [];
  // Level by level, so that a peak is known before its flanks are followed far.
  for (let open = [span]; open.length > 0;) {
    if (open.length > MOST_OPEN) return undefined;
    const halves: Span[] = [];
    for (const [from, to] of open) {
      const middle = (from + to) / 2;
      if (isResolved(from, to)) leaves.push([from, to]);
      else if (to - from > FINEST.relative * Math.abs(middle) + FINEST.absolute)
        halves.push([from, middle], [middle, to]);
    }
    open = halves;
  }
  const pieces: [number, number][] = [];
  for (const [from, to] of leaves.sort((p, q) => p[0] - q[0])) {
    const last = pieces.at(-1);
    if (last?.[1] === from && isResolved(last[0], to)) last[1] = to;
    else pieces.push([from, to]);
  }
  // The sliver that holds a jump goes to the piece after it.
  return pieces.map(([, to], k) => [k === 0 ? span[0] : pieces[k - 1][1], to]);
}

/**
 * The part of a box on which an exponential or a quotient is highest, and resolved. Each step halves the side that widens
 * the bounds most, and keeps the half whose bound is higher. A pole has no such part.
 * `place` sets the bounds of the variables for a box.
 */
export function summitOf(
  watch: Watch,
  intervals: Intervals,
  place: (box: readonly Span[]) => void,
  whole: readonly Span[],
): readonly Span[] | undefined {
  const { low, high } = intervals;
  const judged = (box: readonly Span[]) => {
    place(box);
    intervals.run();
    const height = watch.kind === "quotient" ? -nearest(low[watch.a], high[watch.a]) : high[watch.a];
    return { box, height, width: high[watch.a] - low[watch.a], swing: swingOf(watch, intervals) };
  };
  let best = judged(whole);
  for (let k = 0; k < MOST_HALVINGS && best.swing > RESOLVED; k++) {
    const { box } = best;
    const middles = box.map(([from, to]) => (from + to) / 2);
    const widths = middles.map((middle, side) => judged(box.with(side, [middle, middle])).width);
    const side = widths.indexOf(Math.min(...widths));
    if (side < 0) break;
    const [left, right] = box[side].map((end) =>
      judged(box.with(side, [Math.min(end, middles[side]), Math.max(end, middles[side])])),
    );
    best = left.height >= right.height ? left : right;
  }
  return best.swing > RESOLVED ? undefined : best.box;
}

/** `peaks[k]` keeps the logarithm of the largest value that the operation is known to reach, or that a quotient may. */
function isAbrupt(watch: Watch, intervals: Intervals, peaks: number[], k: number): boolean {
  const { low, high } = intervals;
  const { kind, a, b, stairs } = watch;
  if (stairs) return stairs(low[a]) !== stairs(high[a]);
  if (!isSmooth(watch)) {
    const [least, most] = b === undefined ? [low[a], high[a]] : [low[a] - high[b], high[a] - low[b]];
    return least <= 0 && most >= 0 && least < most;
  }
  const swing = swingOf(watch, intervals);
  if (kind === "sigmoid") {
    const distance = nearest(low[a], high[a]);
    return distance < FADED && swing > Math.max(RESOLVED, distance);
  }
  if (isQuotient(watch, intervals)) {
    const hasFaded = peaks[k] < Infinity && peaks[k] + Math.log(nearest(low[a], high[a])) > FADED;
    return !hasFaded && swing > RESOLVED;
  }
  if (isMildPower(watch, intervals)) return false;
  const ends =
    b === undefined
      ? [low[a], high[a]]
      : [nearest, farthest].flatMap((end) =>
          [low[b], high[b]].map((power) => power * Math.log(end(low[a], high[a])) || 0),
        );
  peaks[k] = Math.max(peaks[k], Math.min(...ends));
  const below = peaks[k] - Math.max(...ends);
  return below < FADED && swing > Math.max(RESOLVED, below);
}
