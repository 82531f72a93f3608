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

const quantile = (values, p) => values.toSorted((a, b) => a - b)[Math.floor(p * values.length)];
const worstOf = (models) =>
  Math.max(0, ...models.flatMap(({ checks }) => checks.map(({ miss }) => miss ?? 0)));

/** Coverage is of the estimates that are told. Verdicts, and what is not told, are counted apart. */
export function verdictOn(models) {
  const checks = models.flatMap((model) => model.checks);
  const count = (holds) => checks.filter(holds).length;
  const tallies = models
    .map((model) => model.checks.filter(({ miss }) => miss !== undefined))
    .filter((told) => told.length > 0)
    .map((told) => ({ all: told.length, missed: told.filter(({ miss }) => !(miss <= 1)).length }));
  const estimates = sum(tallies, ({ all }) => all);
  const share = sum(tallies, ({ missed }) => missed) / estimates;
  const effective = effectiveCount(tallies, share);
  const isLow = estimates > 0 && binomialTail(Math.round(share * effective), effective) < SIGNIFICANCE;
  const failures = models.filter(({ failure }) => failure !== undefined).length;
  const worstSilent = worstOf(models.filter(({ hasWarned }) => !hasWarned));
  const falseVerdicts = count(({ isFalse }) => isFalse);
  const withheld = count(({ isUntold, isExcused }) => isUntold && !isExcused);
  const overstatements = checks.flatMap(({ overstatement }) => overstatement ?? []);
  return {
    models: models.length,
    estimates,
    covered: estimates > 0 ? 1 - share : undefined,
    overstatement: quantile(overstatements, 0.5),
    spread: [0.1, 0.9].map((p) => quantile(overstatements, p)),
    worst: worstOf(models),
    verdicts: count(({ isFalse }) => isFalse !== undefined),
    falseVerdicts,
    warned: models.filter(({ hasWarned }) => hasWarned).length,
    untold: count(({ isUntold }) => isUntold),
    failures,
    seconds: sum(models, ({ seconds }) => seconds),
    faults: [
      isLow && "its coverage is significantly below 95 %",
      worstSilent > WORST_SILENT_MISS &&
        `a miss of ${worstSilent.toPrecision(2)} times the error had no warning`,
      falseVerdicts > 0 && `${falseVerdicts} of its verdicts were false`,
      withheld > 0 && `${withheld} of its answers were not told, though they could be, or with no warning`,
      failures > 0 && `${failures} of its models got no answer`,
    ].filter(Boolean),
  };
}
