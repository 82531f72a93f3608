/** How far each approximation is from the truth: the largest gap between their distribution functions. */
import type { Answers, QuestionKind } from "../methods/method.ts";
import { brokenLine, countUpTo } from "../numerics/arrays.ts";
import type {
  Comparison,
  Equilibrium,
  Known,
  Marginal,
  MethodName,
  Passage,
  State,
} from "../result/types.ts";
import { METHODS } from "./methods.ts";

const GOOD = 0.05;
const FAIR = 0.15;
/** Two methods reach the same atom by different roundings. Against the largest value; enough for f32. */
const BLUR = 1e-6;

export type AnyAnswer = Answers[QuestionKind];

export function statesOf(answer: AnyAnswer): readonly State[] {
  return "snapshots" in answer ? answer.snapshots : "diverged" in answer ? [answer] : [];
}

export function compare(
  results: Partial<Record<MethodName, AnyAnswer>>,
): Partial<Record<MethodName, Comparison>> | undefined {
  const against = METHODS.find(({ name, distributions }) => distributions === "true" && results[name])?.name;
  const truth = against && results[against];
  if (!truth) return undefined;
  const entries = METHODS.flatMap(({ name, distributions }) => {
    const answer = results[name];
    const distance = distributions === "approximate" && answer ? distanceBetween(truth, answer) : undefined;
    return distance === undefined ? [] : [[name, { against, distance, verdict: verdictOn(distance) }]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function verdictOn(distance: number): Comparison["verdict"] {
  return distance < GOOD ? "good" : distance < FAIR ? "fair" : "poor";
}

function distanceBetween(a: AnyAnswer, b: AnyAnswer): number | undefined {
  if ("arrives" in a && "arrives" in b) return passageGap(a, b);
  if ("exists" in a && "exists" in b && areOnePoint(a, b)) return Math.abs(a.diverged - b.diverged);
  const others = statesOf(b);
  const gaps = statesOf(a).flatMap((state, i) => stateGaps(state, others[i]));
  return gaps.length > 0 ? gaps.reduce((largest, gap) => Math.max(largest, gap)) : undefined;
}

/** Two points that differ by less than their errors are the same. */
function areOnePoint(a: Equilibrium, b: Equilibrium): boolean {
  const isSame = ([weight, p]: [string, Known]) => {
    const q = b.mean[weight];
    return p && q && Math.abs(p.value - q.value) <= p.error + q.error;
  };
  return a.isPoint === true && b.isPoint === true && Object.entries(a.mean).every(isSame);
}

/** Those that have overflowed lie beyond every point. */
function stateGaps(a: State, b: State): number[] {
  const others = new Map(Object.entries(b.marginals ?? {}));
  const gaps = Object.entries(a.marginals ?? {}).flatMap(([weight, marginal]) => {
    const other = others.get(weight);
    return other ? [marginalGap(marginal, other)] : [];
  });
  return a.diverged === b.diverged ? gaps : [...gaps, Math.abs(a.diverged - b.diverged)];
}

function cumulativeAt({ kind, x, cumulative }: Marginal, w: number): number {
  return w < x[0] ? 0 : kind === "density" ? brokenLine(x, cumulative, w) : cumulative[countUpTo(x, w) - 1];
}

function marginalGap(a: Marginal, b: Marginal): number {
  const points = [...a.x, ...b.x].sort((p, q) => p - q);
  const blur = a.kind === "masses" && b.kind === "masses" ? BLUR : Number.EPSILON;
  const aside = blur * Math.max(-points[0], points[points.length - 1]) + Number.MIN_VALUE;
  const gapAt = (w: number) => Math.abs(cumulativeAt(a, w) - cumulativeAt(b, w));
  return points.reduce((largest, w) => Math.max(largest, gapAt(w - aside), gapAt(w + aside)), 0);
}

/** A censored curve says nothing beyond its end, so it gives a verdict only if what comes later could not change it. */
function passageGap(a: Passage, b: Passage): number | undefined {
  const [p, q] = [a.curve, b.curve];
  if (!p || !q) return undefined;
  const end = Math.min(...[a, b].map(({ mean, curve }) => (mean ? Infinity : (curve?.steps.at(-1) ?? 0))));
  const arrived = (n: number) => [p, q].map((curve) => brokenLine(curve.steps, curve.arrived, n));
  const gaps = [...p.steps, ...q.steps]
    .filter((n) => n <= end)
    .map(arrived)
    .map(([x, y]) => Math.abs(x - y));
  const gap = gaps.reduce((largest, one) => Math.max(largest, one), 0);
  const unseen = end < Infinity ? 1 - Math.min(...arrived(end)) : 0;
  return verdictOn(Math.max(gap, unseen)) === verdictOn(gap) ? gap : undefined;
}

/** With each of its states changed. A passage has none. */
export function withStates<A extends AnyAnswer>(
  answer: A,
  change: <S extends State>(state: S, index: number) => S,
): A {
  if ("snapshots" in answer) return { ...answer, snapshots: answer.snapshots.map(change) };
  return "diverged" in answer ? change(answer as A & State, 0) : answer;
}
