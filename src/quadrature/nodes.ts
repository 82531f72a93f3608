/** The quadrature, at any refinement. */
import { sizeOf, type Variable } from "../formula/graph.ts";
import type { Draw } from "../model/step.ts";
import { product } from "../numerics/arrays.ts";
import {
  type Cubature,
  exactRule,
  finiteCombinations,
  isContinuous,
  PAIR_DEGREE,
  pairRule,
  productRule,
} from "../numerics/cubature.ts";
import type { Rule } from "../numerics/gauss.ts";
import type { ContinuousLaw, Law } from "../numerics/law.ts";
import { evenRule, evenSize, slicedSize, smoothRule } from "../numerics/profile.ts";
import { hasHeavyTails, hasRareValues, stratifiedRule, stratifiedRules } from "../numerics/strata.ts";

/** With more continuous variables than this, a product rule grows too fast to be refined. */
const MOST_PRODUCT_VARIABLES = 4;
/** Finite data with no more combinations than this is always summed exactly. */
const ALWAYS_SUMMED = 4096;
/** The first order, by the number of continuous variables: 6 to 8 Gauss nodes gave 2e-6 on an escape of 1e16 steps. */
const FIRST_ORDERS = [1, 8, 5, 4, 3];
/** A Gauss rule of higher order spends its nodes on the far tails, and hardly closes up in the middle. */
const LAST_GAUSS_ORDER = 12;
/** A product is so much more accurate that it may have this many times the points of a sample. */
const PRODUCT_ALLOWANCE = 16;
/** Making the points takes longer than using them, so the samples in turn are no more than this in all, or eight of them. */
const LARGEST_POOL = 2 ** 19;
/** The points of a sampled quadrature at refinement 1. */
const FIRST_SAMPLE = 1024;
/** A sampled quadrature holds at most this many numbers. */
const MOST_SAMPLED_VALUES = 2 ** 24;
/** No quadrature that is exact for a polynomial is taken if it holds more numbers than this. */
const MOST_EXACT_VALUES = 2 ** 24;

/** One law for each scalar that is drawn. */
export function lawsOf(draws: readonly Draw[]): Law[] {
  return draws.flatMap(({ variable, law }) => Array.from({ length: sizeOf(variable.shape) }, () => law));
}

export function continuousOf(draws: readonly Draw[]): Variable[] {
  return draws.filter(({ law }) => isContinuous(law)).map(({ variable }) => variable);
}

/**
 * The order of the rule for each continuous variable. `refinement` starts at 1, and a rule's error falls at least as
 * 1 / refinement: as order^−1.5 where the integrand has kinks, and as points^−0.5 for sampled points. The steps of a
 * single variable close up as fast as a grid's nodes.
 */
export function orderAt(laws: readonly Law[], refinement: number): number {
  const count = Math.min(laws.filter(isContinuous).length, MOST_PRODUCT_VARIABLES);
  const order = Math.round(FIRST_ORDERS[count] * refinement ** (count === 1 ? 1 : 2 / 3));
  // The first two grids may give the answer, and would show no error of a rule that they shared.
  return refinement > 1.2 ? Math.max(order, FIRST_ORDERS[count] + 1) : order;
}

function sampleSize(laws: readonly Law[], refinement: number): number {
  const most = Math.floor(Math.log2(MOST_SAMPLED_VALUES / Math.max(laws.length, 1)));
  return 2 ** Math.min(Math.round(Math.log2(FIRST_SAMPLE * refinement ** 2)), most);
}

/** Whether the rule is a full product, and not a sample. */
export function isProduct(laws: readonly Law[], refinement: number): boolean {
  const continuous = laws.filter(isContinuous).length;
  if (continuous === 0)
    return finiteCombinations(laws) <= Math.max(ALWAYS_SUMMED, sampleSize(laws, refinement));
  return (
    continuous <= MOST_PRODUCT_VARIABLES &&
    productSize(laws, refinement) <= PRODUCT_ALLOWANCE * sampleSize(laws, refinement)
  );
}

function productSize(laws: readonly Law[], refinement: number): number {
  const order = orderAt(laws, refinement);
  const sizeOfRule = (law: ContinuousLaw) =>
    law.slices ? slicedSize(law, order) : isEven(law, order) ? evenSize(law, order) : order;
  return finiteCombinations(laws) * product(laws.filter(isContinuous).map(sizeOfRule));
}

const isEven = (law: ContinuousLaw, order: number) =>
  order > LAST_GAUSS_ORDER || law.kind === "student" || law.focus !== undefined;

/** Of one variable, where nothing cuts it. */
export const plainRule = (law: ContinuousLaw, order: number): Rule =>
  (isEven(law, order) ? evenRule : smoothRule)(law, order);

export function quadratureAt(laws: readonly Law[], refinement: number): Cubature {
  const order = orderAt(laws, refinement);
  if (isProduct(laws, refinement)) return productRule(laws, order, plainRule);
  return stratifiedRule(laws, sampleSize(laws, refinement), scrambleAt(refinement));
}

/**
 * Samples that neighbouring points of a grid take in turn. Together they are one far larger Sobol rule, and a step mixes
 * the neighbours, so the chain is about as accurate as with that rule in every row.
 */
export function samplesInTurn(laws: readonly Law[], refinement: number): Cubature[] {
  const size = sampleSize(laws, refinement) / 2;
  const pool = Math.min(sampleSize(laws, 2 * refinement ** 1.5), Math.max(LARGEST_POOL, 8 * size));
  return stratifiedRules(laws, size, scrambleAt(refinement), pool / size);
}

/**
 * A small quadrature that is exact for polynomials of this total degree in the continuous draws, if one fits in memory.
 * The caller keeps `width` numbers for each point. One that only sums may allow negative weights, which save many
 * points at degrees 4 and 5.
 */
export function polynomialRule(
  laws: readonly Law[],
  degree: number,
  { width, allowsNegative = false }: { width: number; allowsNegative?: boolean },
): Cubature | undefined {
  const points = MOST_EXACT_VALUES / Math.max(laws.length, width);
  const isPaired = allowsNegative && degree > 3 && degree <= PAIR_DEGREE;
  // The rule of pairs is built from a list of its nodes, which takes as much memory again.
  return (isPaired ? pairRule(laws, points / 2) : undefined) ?? exactRule(laws, degree, points);
}

/** Each refinement has a scramble of its own, so that their differences show the error. */
const scrambleAt = (refinement: number) => Math.round(64 * Math.log2(refinement));

/** About how many points `quadratureAt` has, without making it. */
export function quadratureSize(laws: readonly Law[], refinement: number): number {
  if (isProduct(laws, refinement)) return productSize(laws, refinement);
  return (
    sampleSize(laws, refinement) * (laws.some((law) => hasRareValues(law) || hasHeavyTails(law)) ? 2 : 1)
  );
}

/** Whether the rule sums the data exactly. */
export function isExact(laws: readonly Law[], refinement: number): boolean {
  return !laws.some(isContinuous) && isProduct(laws, refinement);
}

/** Whether data can be larger than any finite rule reaches. */
export function isUnbounded(laws: readonly Law[]): boolean {
  return laws.some((law) => law.kind !== "index" && law.kind !== "uniform");
}

/** The greatest refinement, up to `limit`, whose rule has at most `points` points. */
export function refinementFor(laws: readonly Law[], points: number, limit: number): number {
  let refinement = 1;
  while (2 * refinement <= limit && quadratureSize(laws, 2 * refinement) <= points) refinement *= 2;
  return refinement;
}

/** That of a rule which confirms what a search has found under the first one. */
export const confirmingRefinement = (laws: readonly Law[]): number => refinementFor(laws, 8192, 16);
