/** The cost, the moments of H and the Kramers–Moyal expansion, at the start. */
import { symmetric } from "../dynamics/drift-diffusion.ts";
import { largestChange, type QuadratureErrors, refined, type Refined } from "../estimate/refined-means.ts";
import type { Expr } from "../formula/graph.ts";
import { withCommas } from "../formula/wording.ts";
import { ModelError } from "../model/error.ts";
import { notANumber } from "../model/lower/not-a-number.ts";
import { weightLabels } from "../model/step.ts";
import { product } from "../numerics/arrays.ts";
import { ALLOWANCE, raised } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import { type FrozenStep, rowOf, updateOf } from "../quadrature/frozen-step.ts";
import { meansOf, picksOf, type Products } from "../quadrature/products.ts";
import type { InspectedPoint, KramersMoyal, KramersMoyalTerm } from "../result/inspection.ts";

const TOLERANCE = 1e-11;
/** With more weights than this, only the diagonal of the diffusion is given. */
const MOST_WHOLE = 64;
const HIGHER_ORDERS = [4, 6];
/** A higher moment that a finer quadrature still changes by this share is not given: it may not exist. */
const UNSETTLED = 0.1;
const MOST_TERMS = 20_000;

/** `work` is for one quadrature, in nanoseconds. */
function* atStart(frozen: FrozenStep, products: Products, work: number): Work<Refined> {
  return yield* refined(meansOf(frozen, products), [], 1, { tolerance: TOLERANCE, work });
}

/** The error for means of H that are not numbers. */
function undefinedAtStart({ step, start }: FrozenStep): ModelError {
  return (
    notANumber(step, Float64Array.from(start), 0) ??
    new ModelError(
      "The update overflows at the start, so its means have no value there. Choose another start.",
    )
  );
}

export function* pointOf(frozen: FrozenStep, work: number, errors: QuadratureErrors): Work<InspectedPoint> {
  const { H, loss } = frozen.step;
  const count = weightLabels(frozen.step).length;
  function* mean(name: string, factors: readonly Expr[], picks: Products["picks"]) {
    const found = yield* atStart(frozen, { factors, picks }, work);
    errors.note(`${name} at the start`, largestChange(found));
    return { values: rowOf(found.values, 0), change: largestChange(found) };
  }

  const singles = picksOf(count, 1);
  const isWhole = count <= MOST_WHOLE;
  const { values: drift } = yield* mean("the drift", H, singles);
  const { values: second } = yield* mean(
    "the diffusion",
    H,
    isWhole ? picksOf(count, 2) : singles.map(([i]) => [i, i]),
  );
  if ([...drift, ...second].some(Number.isNaN)) throw undefinedAtStart(frozen);
  const diffusion = isWhole ? symmetric(second, count) : null;
  const cost = loss ? (yield* mean("the cost", [loss], [[0]])).values[0] : NaN;
  const moments: (number | null)[] = [drift[0], second[0]];
  for (const order of count === 1 ? HIGHER_ORDERS : []) {
    // An odd moment that does not exist may still cancel, so it stands or falls with the next.
    const picks = [order - 1, order].flatMap((each) => picksOf(1, each));
    const { values, change } = yield* mean(`<H^${order - 1}> or <H^${order}>`, H, picks);
    moments.push(...values.map((value) => (change < UNSETTLED ? orNull(value) : null)));
  }
  return {
    at: frozen.start.slice(0, count),
    cost: orNull(cost),
    drift,
    diffusion,
    meanSquare: diffusion?.map((row, i) => row[i]) ?? second,
    ...(count === 1 && { moments }),
  };
}

export function orNull(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}

const upTo = (count: number) => Array.from({ length: count }, (_, i) => i + 1);

/** The Kramers–Moyal expansion at the start: Leen and Moody's eq. 7, and Orr and Leen's eq. 12. */
export function* expansionOf(frozen: FrozenStep, order: number, budget: number): Work<KramersMoyal> {
  const { step, start, rate } = frozen;
  checkSize(start.length, order);
  const terms: KramersMoyalTerm[] = [];
  for (const k of upTo(order)) {
    const picks = picksOf(start.length, k);
    const { values, sizes, changes } = yield* atStart(
      frozen,
      { factors: updateOf(step, true), picks },
      raised(ALLOWANCE.inspect.part, budget),
    );
    picks.forEach((pick, i) => {
      const [moment] = values[i];
      if (!Number.isFinite(moment)) throw undefinedAtStart(frozen);
      const powers = start.map((_, variable) => pick.filter((each) => each === variable).length);
      const coefficient = (rate ** k * moment) / product(powers.flatMap(upTo));
      terms.push({ powers, moment, coefficient, error: changes[i] * sizes[i][0] });
    });
  }
  return { variables: step.state.flatMap(({ labels }) => labels), at: [...start], rate, terms };
}

function checkSize(variables: number, order: number): void {
  const terms = Math.round(product(upTo(order).map((k) => (variables + k) / k))) - 1;
  if (terms <= MOST_TERMS) return;
  throw new ModelError(
    `To order ${order}, the expansion in ${withCommas(variables)} variables has more than ${withCommas(MOST_TERMS)} terms. Choose a lower order.`,
  );
}
