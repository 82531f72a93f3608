/** The Kramers–Moyal expansion at the start: Leen and Moody's eq. 7, and Orr and Leen's eq. 12. */
import { withCommas } from "../formula/wording.ts";
import { ModelError } from "../model/error.ts";
import { product } from "../numerics/arrays.ts";
import { ALLOWANCE, raised } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import { type FrozenStep, updateOf } from "../quadrature/frozen-step.ts";
import { picksOf } from "../quadrature/products.ts";
import type { KramersMoyal, KramersMoyalTerm } from "../result/inspection.ts";
import { atStart, undefinedAtStart } from "./point.ts";

const MOST_TERMS = 20_000;

const upTo = (count: number) => Array.from({ length: count }, (_, i) => i + 1);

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
