/** The scales of a model as it is written. Sliders then move the learners against axes that stay put. */
import { extent, range } from "d3-array";
import { scaleLinear } from "d3-scale";
import type { Engine } from "weightspace";
import type { Paths, Scales, Span } from "../protocol.ts";
import { MOST_DRAWN } from "../views.ts";
import { passOverRefusal, type Subject, type Variant } from "./subject.ts";

const LEARNERS = 24;
/** The share of the visits that may fall outside a span, on each side. */
const STRAYS = 0.01;
/** A heavy tail is cut at this many times the width of the body, which would otherwise be a mere line. */
const BODY = { strays: 0.1, reach: 5 };
const MARGIN = 0.2;
/** A span grows by at most this many times its width on each side, or divergence would leave nothing to see. */
const MOST_GROWTH = 1.5;
/** Enough of all the points of the paths to find their span. */
const SAMPLE = 4000;

/** Where the paths start, and where they spend their time. */
function visitedSpan({ learners }: Paths, weight: string): Span {
  const paths = learners.map((learner) => learner[weight]);
  const stride = Math.ceil((paths.length * Math.max(...paths.map(({ length }) => length))) / SAMPLE);
  const visits = paths.flatMap((path, k) => range(k % stride, path.length, stride).map((i) => path[i]));
  const sorted = Float64Array.from(visits).sort();
  const allBut = (strays: number): Span => {
    const ends = [strays, 1 - strays].map((share) => sorted[Math.floor(share * sorted.length)]);
    const [low = 0, high = 0] = extent([...ends, ...paths.map(([start]) => start)]);
    return [low, high];
  };
  const [[least, most], [low, high]] = [allBut(STRAYS), allBut(BODY.strays)];
  const reach = BODY.reach * (high - low) || Infinity;
  return [Math.max(least, low - reach), Math.min(most, high + reach)];
}

function padded([low, high]: Span): Span {
  const margin = MARGIN * (high - low) || Math.abs(low) || 1;
  return scaleLinear([low - margin, high + margin], [0, 1])
    .nice(12)
    .domain() as Span;
}

/** A few learners' mean would miss that of a random start, which is where descent sets out from. */
export async function meanStart(engine: Engine, { model, changes, description }: Variant): Promise<number[]> {
  const options = { ...changes, at: 0, landscape: false };
  const { results } =
    (await engine.evolve(model, { ...options, method: "descent" }).catch(passOverRefusal)) ??
    (await engine.evolve(model, { ...options, method: "simulation", walkers: SAMPLE }));
  const [{ snapshots }] = Object.values(results);
  return description.weights.map((weight) => snapshots[0].mean[weight]?.value ?? 0);
}

/** The library picks the steps: they span the passage if most learners arrive, and else the transient. */
export async function survey(engine: Engine, variant: Variant, signal: AbortSignal): Promise<Scales> {
  const { weights, ranges } = variant.description;
  const isDrawn = weights.length <= MOST_DRAWN;
  const { results } = await engine.evolve(variant.model, {
    ...variant.changes,
    method: "simulation",
    walkers: 1,
    paths: isDrawn ? LEARNERS : 0,
    signal,
  });
  const { snapshots, paths } = results.simulation;
  const steps = snapshots.at(-1)!.step;
  if (!isDrawn) return { steps, starts: [] };
  const firsts = weights.map((weight) => new Set(paths!.learners.map((learner) => learner[weight][0])));
  const isFixed = firsts.every(({ size }) => size === 1);
  const centres = isFixed ? firsts.map(([first]) => first) : await meanStart(engine, variant);
  const startOf = (weight: string, k: number) => ({
    weight,
    at: centres[k],
    span: ranges[k]?.every(Number.isFinite) ? ranges[k] : padded(visitedSpan(paths!, weight)),
  });
  return { steps, starts: weights.map(startOf) };
}

/**
 * The model whose scales hold for this variant. It is the one that is written, unless a slider changes which weights
 * can be drawn.
 */
export function surveyed(subject: Subject, { description, changes }: Variant): Variant {
  const drawn = ({ weights }: Variant["description"]) => String(weights.length > MOST_DRAWN || weights);
  const isAlike = drawn(description) === drawn(subject.written);
  const constants = Object.entries(changes.set).filter(([name]) => name !== "rate");
  const own = { set: isAlike ? {} : Object.fromEntries(constants), start: {} };
  return { ...subject, changes: own, description: isAlike ? subject.written : description };
}

/** Widened in steps of a quarter, where the learners leave it. */
export function spanAround(paths: Paths, weight: string, usual: Span | undefined): Span {
  const visited = visitedSpan(paths, weight);
  const [low, high] = usual ?? padded(visited);
  const width = high - low;
  const growth = (excess: number) =>
    width * Math.min(MOST_GROWTH, Math.ceil((4 * Math.max(0, excess)) / width) / 4);
  return [low - growth(low - visited[0]), high + growth(visited[1] - high)];
}
