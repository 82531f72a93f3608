/**
 * The rare causes in a step's data: the values that a sample would hardly see, and that the formulas single out or a heavy
 * tail makes large. With a cause's probability p, and a mean m of one step given it, its share of that mean is p · m.
 */
import { sizeOf } from "../formula/graph.ts";
import { dependsOn } from "../formula/rewrite.ts";
import { listed, quoted, withCommas } from "../formula/wording.ts";
import { withRareValues } from "../model/rare-draws.ts";
import { type Draw, parameterBindings, stateSize, type Step, variablesOf } from "../model/step.ts";
import { indices } from "../numerics/arrays.ts";
import { type Cubature, isContinuous } from "../numerics/cubature.ts";
import {
  chanceOf,
  type Group,
  groupOf,
  hasRareValues,
  partsOf,
  stratumRule,
  withHeavyTails,
} from "../numerics/strata.ts";
import { lawsOf } from "./nodes.ts";

export interface RareCause {
  /** That it occurs in one step, in any exemplar of the batch. */
  readonly probability: number;
  /** A noun phrase for the user, such as `a rare value of "b"`. */
  readonly words: string;
  readonly group: Group;
}

/** A sample that expects fewer occurrences than this knows their share to no better than a fifth. */
const WELL_SEEN = 100;
/** The points of a rule for the data given a cause. */
const POINTS = 256;
/** A feature that moves with the state is not followed in a state of more scalars than this. */
const MOST_STATE = 64;

/**
 * The causes that a sample of this many `steps`, over all its walkers, would hardly see: at most one for each draw. Most
 * models have none. With a `state`, flat, those count too whose place depends on it, as they lie at that state.
 */
export function rareCausesOf(step: Step, steps: number, state?: readonly number[]): RareCause[] {
  const draws = state && stateSize(step) <= MOST_STATE ? drawsAt(step, state) : step.data.draws;
  let end = 0;
  return draws.flatMap((draw) => {
    const count = sizeOf(draw.variable.shape);
    const [first, rarest] = [(end += count) - count, WELL_SEEN / (steps * count)];
    const law = withHeavyTails(draw.law, rarest);
    if (!hasRareValues(law)) return [];
    const parts = partsOf(law);
    let expected = 0;
    const kept = indices(parts.length)
      .sort((a, b) => parts[a].probability - parts[b].probability)
      .filter((k) => parts[k].probability > 0 && parts[k].probability < rarest)
      .filter((k) => (expected += count * parts[k].probability) < 1 / 2);
    if (kept.length === 0) return [];
    const axes = indices(count).map((k) => first + k);
    const group = groupOf(law, axes, kept, parts);
    return [{ probability: chanceOf(group), words: wordsFor(step, { ...draw, law }, kept), group }];
  });
}

/**
 * Weighted draws of one step's data, with a column for each of `lawsOf(step.data.draws)`: given that `cause` occurs, or
 * given that none of a list of causes does.
 */
export function drawsGiven(step: Step, cause: RareCause | readonly RareCause[], points = POINTS): Cubature {
  const stratum =
    "group" in cause
      ? { rare: [cause.group], usual: [] }
      : { rare: [], usual: cause.map(({ group }) => group) };
  return stratumRule(lawsOf(step.data.draws), stratum, points, 0);
}

function drawsAt(step: Step, state: readonly number[]): Draw[] {
  const known = new Map(parameterBindings(step));
  let end = 0;
  for (const { name, shape } of variablesOf(step))
    known.set(name, Float64Array.from(state.slice(end, (end += sizeOf(shape)))));
  return withRareValues(
    step.data.draws,
    step.state.map(({ next }) => next),
    known,
  );
}

function wordsFor({ origin }: Step, { variable, law }: Draw, kept: readonly number[]): string {
  const users = origin.data.filter(({ value }) => dependsOn([value], [variable]));
  const names =
    users.length > 0
      ? listed(
          users.map(({ name }) => quoted(name)),
          "and",
        )
      : "the data";
  if (law.kind === "student") return `the far tail of ${names}`;
  if (isContinuous(law)) return `a narrow range of ${names}`;
  if (law.probabilities) return `a rare value of ${names}`;
  const rows = kept.length;
  return rows === 1 ? `one outlying row of ${names}` : `${withCommas(rows)} outlying rows of ${names}`;
}
