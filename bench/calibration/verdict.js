// From the judged models of one family to its row of the table, and whether it meets the bar.
import { range, sum } from "./references/calculus.js";

const PROMISED = 0.95;
const SIGNIFICANCE = 0.01;
/** No miss may be larger than this many times `error` without a warning. */
export const WORST_SILENT_MISS = 3;

/** The chance of at least so many misses, if each of `count` estimates covers as promised. */
function binomialTail(misses, count) {
  let logChance = count * Math.log(PROMISED);
  const fewer = range(misses, (k) => {
    const chance = Math.exp(logChance);
    logChance += Math.log(((count - k) * (1 - PROMISED)) / ((k + 1) * PROMISED));
    return chance;
  });
  return 1 - sum(fewer);
}

/**
 * One model's estimates tend to miss together. So the test counts as many estimates as would, if independent, give the
 * variance that is seen between models (Kish's effective size): at least one for each model, and at most all.
 */
function effectiveCount(tallies, share) {
  const count = sum(tallies, ({ all }) => all);
  const variance = sum(tallies, ({ all, missed }) => (missed - share * all) ** 2) / count ** 2;
  return Math.round(Math.min(count, Math.max(tallies.length, (share * (1 - share)) / variance || count)));
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const worstOf = (models) =>
  Math.max(0, ...models.flatMap(({ checks }) => checks.map(({ miss }) => miss ?? 0)));

/** An estimate that is not told, because it is null, has no bound, or the product failed, counts as not covered. */
export function verdictOn(models) {
  const checks = models.flatMap((model) => model.checks);
  const tallies = models.map((model) => ({
    all: model.checks.length,
    missed: model.checks.filter(({ miss }) => !(miss <= 1)).length,
  }));
  const share = sum(tallies, ({ missed }) => missed) / checks.length;
  const count = effectiveCount(tallies, share);
  const failures = models.filter(({ failure }) => failure !== undefined).length;
  const worstSilent = worstOf(models.filter(({ hasWarned }) => !hasWarned));
  const isLow = binomialTail(Math.round(share * count), count) < SIGNIFICANCE;
  return {
    models: models.length,
    estimates: checks.length,
    covered: 1 - share,
    overstatement: median(checks.flatMap(({ overstatement }) => overstatement ?? [])),
    worst: worstOf(models),
    warned: models.filter(({ hasWarned }) => hasWarned).length,
    untold: checks.filter(({ isUntold }) => isUntold).length,
    failures,
    faults: [
      ...(isLow ? ["its coverage is significantly below 95 %"] : []),
      ...(worstSilent > WORST_SILENT_MISS
        ? [`a miss of ${worstSilent.toPrecision(2)} times the error had no warning`]
        : []),
      ...(failures > 0 ? [`${failures} of its models got no answer`] : []),
    ],
  };
}
