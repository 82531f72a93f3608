/** The stretch of each weight that the answers occupy. */
import { type Interval, type Step, weightLabels } from "../model/step.ts";
import { countUpTo } from "../numerics/arrays.ts";
import type { Marginal } from "../result/types.ts";
import { type AnyAnswer, statesOf } from "./comparison.ts";

/** The probability left out on each side of a marginal. */
const FAR_TAIL = 5e-4;
/** Added on each side, against the width. */
const MARGIN = 0.25;

/** Where an answer shows no weights, as a passage without paths, a grid's range or the model's own stands in. */
export function regionOf(step: Step, answers: readonly AnyAnswer[]): Interval[] | undefined {
  const declared = step.state.flatMap(({ labels, range }) => labels.map((_, i) => range?.[i]));
  const region = weightLabels(step).map((label, i) => {
    const occupied = hull(answers.flatMap((answer) => stretchesOf(answer, label)));
    return occupied
      ? withMargin(occupied)
      : (declared[i] ?? hull(answers.flatMap(({ effort }) => effort.range?.slice(i, i + 1) ?? [])));
  });
  return region.every(
    (stretch): stretch is Interval => stretch !== undefined && Number.isFinite(stretch[1] - stretch[0]),
  )
    ? region
    : undefined;
}

function stretchesOf(answer: AnyAnswer, label: string): Interval[] {
  const own = <T>(record: Record<string, T> | undefined): T[] =>
    record && Object.hasOwn(record, label) ? [record[label]] : [];
  const paths = answer.paths?.learners.flatMap(own).filter((path) => path.length > 0) ?? [];
  return [
    ...statesOf(answer).flatMap(({ marginals }) => own(marginals).map(bulkOf)),
    ...paths.map((path): Interval => [
      path.reduce((a, b) => Math.min(a, b)),
      path.reduce((a, b) => Math.max(a, b)),
    ]),
  ];
}

function bulkOf({ x, cumulative }: Marginal): Interval {
  const at = (q: number) => x[Math.min(x.length - 1, countUpTo(cumulative, q))];
  return [at(FAR_TAIL), at(1 - FAR_TAIL)];
}

function hull(stretches: readonly Interval[]): Interval | undefined {
  return stretches.length > 0
    ? stretches.reduce((a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])])
    : undefined;
}

function withMargin([low, high]: Interval): Interval {
  const margin = MARGIN * (high - low || Math.abs(low) || 1);
  return [low - margin, high + margin];
}
