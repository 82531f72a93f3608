/**
 * The moments of a mean over b independent exemplars, from those of one. Each factor of a product comes from any of
 * the b with equal chance, and factors from different exemplars are independent: <X̄ Ȳ> = <XY>/b + (1 − 1/b)<X><Y>.
 */
import { product, total } from "../numerics/arrays.ts";

/** Of all products together. They then take a few tens of megabytes. */
const MOST_SHARINGS = 2e5;

type Pick = readonly number[];

/** One way to share a product's factors among exemplars. */
interface Sharing {
  readonly groups: readonly Pick[];
  readonly chance: number;
}

interface BatchMoments {
  /** The products of one exemplar that are needed. */
  readonly picks: readonly Pick[];
  /** From one column of means for each of those, one for each product of the batch. */
  combine(this: void, columns: readonly Float64Array[]): Float64Array[];
}

/** There are at most k! ways to share k factors. */
export function isAffordable(picks: readonly Pick[]): boolean {
  return total(picks.map((pick) => product(pick.map((_, k) => k + 1)))) <= MOST_SHARINGS;
}

export function batchMoments(picks: readonly Pick[], exemplars: number): BatchMoments {
  if (exemplars === 1) return { picks, combine: (columns) => [...columns] };
  const needed: Pick[] = [];
  const places = new Map<string, number>();
  function placeOf(group: Pick): number {
    const place = places.get(group.join()) ?? needed.push(group) - 1;
    places.set(group.join(), place);
    return place;
  }
  const sums = picks.map((pick) =>
    sharingsOf(pick, exemplars).map(({ groups, chance }) => ({ factors: groups.map(placeOf), chance })),
  );
  return {
    picks: needed,
    combine: (columns) =>
      sums.map((terms) =>
        columns[0].map((_, point) =>
          terms.reduce(
            (sum, { factors, chance }) => sum + factors.reduce((term, k) => term * columns[k][point], chance),
            0,
          ),
        ),
      ),
  };
}

/** The last factor joins the exemplar of one of the groups, or has one to itself. */
function sharingsOf(pick: Pick, exemplars: number): Sharing[] {
  const last = pick.at(-1);
  if (last === undefined) return [{ groups: [], chance: 1 }];
  return sharingsOf(pick.slice(0, -1), exemplars)
    .flatMap(({ groups, chance }) => [
      ...groups.map((group, k) => ({ groups: groups.with(k, [...group, last]), chance: chance / exemplars })),
      { groups: [...groups, [last]], chance: chance * (1 - groups.length / exemplars) },
    ])
    .filter(({ chance }) => chance > 0);
}
