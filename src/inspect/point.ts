/** The cost and the moments of H at the start. */
import { symmetric } from "../dynamics/drift-diffusion.ts";
import { largestChange, refined, type Refined } from "../estimate/refined-means.ts";
import type { Expr } from "../formula/graph.ts";
import { ModelError } from "../model/error.ts";
import { notANumber } from "../model/lower/not-a-number.ts";
import { weightLabels } from "../model/step.ts";
import type { Work } from "../numerics/work.ts";
import { type FrozenStep, rowOf } from "../quadrature/frozen-step.ts";
import { meansOf, picksOf, type Products } from "../quadrature/products.ts";
import type { InspectedPoint } from "../result/inspection.ts";
import type { QuadratureErrors } from "./quadrature-errors.ts";

const TOLERANCE = 1e-11;
/** With more weights than this, only the diagonal of the diffusion is given. */
const MOST_WHOLE = 64;
const HIGHER_ORDERS = [4, 6];
/** A higher moment that a finer quadrature still changes by this share is not given: it may not exist. */
const UNSETTLED = 0.1;

/** `work` is for one quadrature, in nanoseconds. */
export function* atStart(frozen: FrozenStep, products: Products, work: number): Work<Refined> {
  return yield* refined(meansOf(frozen, products), [], 1, { tolerance: TOLERANCE, work });
}

/** The error for means of H that are not numbers. */
export function undefinedAtStart({ step, start }: FrozenStep): ModelError {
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
