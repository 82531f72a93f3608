/**
 * Where a function of one variable changes sign. A search yields the points that it wants to try and is sent the
 * values, so that many searches can share each call of a compiled kernel.
 */

export type Search = Generator<number, number[], number>;

interface Probe {
  readonly t: number;
  readonly value: number;
}

/** In a variable whose features are one unit wide. */
const RESOLUTION = 1e-10;
/** A value this small, against the difference across the first bracket, is a root. */
const NEGLIGIBLE = 1e-13;
const MOST_TRIES = 60;
/** A dip is followed until it is about 1e-10 of the probes' spacing wide. */
const MOST_DIP_TRIES = 66;

/** The searches that `values`, found at the ascending `ts`, call for. */
export function searchesAlong(ts: Float64Array, values: Float64Array, offset: number): Search[] {
  const searches: Search[] = [];
  const probe = (j: number): Probe => ({ t: ts[j], value: values[offset + j] });
  for (let j = 1; j < ts.length; j++) {
    const before = values[offset + j - 1];
    const here = values[offset + j];
    if (before > 0 !== here > 0) searches.push(crossing(probe(j - 1), probe(j)));
    else if (j + 1 < ts.length && mayDipToZero(before, here, values[offset + j + 1])) {
      searches.push(dip(probe(j - 1), probe(j), probe(j + 1)));
    }
  }
  return searches;
}

/**
 * The same for the places where the values pass a whole number, each of whose searches is to be sent values less its
 * `level`. Two probes with more than `most` such places between them call for none.
 */
export function stairSearchesAlong(
  ts: Float64Array,
  values: Float64Array,
  offset: number,
  most: number,
): { level: number; search: Search }[] {
  const searches: { level: number; search: Search }[] = [];
  const probe = (j: number, level: number): Probe => ({ t: ts[j], value: values[offset + j] - level });
  for (let j = 1; j < ts.length; j++) {
    const before = values[offset + j - 1];
    const here = values[offset + j];
    const lowest = Math.ceil(Math.min(before, here));
    const count = Math.ceil(Math.max(before, here)) - lowest;
    if (!(count <= most)) continue;
    for (let k = 0, level = lowest; k < count; k++, level++)
      searches.push({ level, search: crossing(probe(j - 1, level), probe(j, level)) });
    const level = Math.ceil(here) - Number(here < before);
    if (j + 1 < ts.length && mayDipToZero(before - level, here - level, values[offset + j + 1] - level))
      searches.push({ level, search: dip(probe(j - 1, level), probe(j, level), probe(j + 1, level)) });
  }
  return searches;
}

/** Whether a convex function through three values of one sign could reach zero between the outer two. */
function mayDipToZero(before: number, here: number, after: number): boolean {
  const depth = Math.abs(here);
  const lowest = here > 0 === after > 0 && depth < Math.abs(before) && depth <= Math.abs(after);
  return lowest && depth < 2 * (Math.max(Math.abs(before), Math.abs(after)) - depth);
}

/** What one search finds by itself. */
function outcomeOf(search: Search, f: (t: number) => number): number[] {
  let next = search.next();
  while (!next.done) next = search.next(f(next.value));
  return next.value;
}

/** The roots of `f` that its values at the ascending `ts` lead to. */
export function rootsAlong(f: (t: number) => number, ts: Float64Array): number[] {
  return searchesAlong(ts, ts.map(f), 0).flatMap((search) => outcomeOf(search, f));
}

/** The root of `f` between two places at which its signs differ. */
export function rootOf(f: (t: number) => number, low: number, high: number): number {
  return outcomeOf(crossing({ t: low, value: f(low) }, { t: high, value: f(high) }), f)[0];
}

/** What is left of an interval that holds the place where `isPast` turns true. */
export function bisected(
  isPast: (t: number) => boolean,
  [low, high]: readonly [number, number],
  halvings: number,
): [low: number, high: number] {
  for (let k = 0; k < halvings; k++) {
    const middle = (low + high) / 2;
    if (isPast(middle)) high = middle;
    else low = middle;
  }
  return [low, high];
}

/** False position with the Illinois rule, which also closes in on a jump. */
function* crossing(left: Probe, right: Probe): Search {
  const negligible = NEGLIGIBLE * Math.abs(left.value - right.value);
  let [kept, last] = [left, right];
  for (let tries = 0; tries < MOST_TRIES && Math.abs(last.t - kept.t) > RESOLUTION; tries++) {
    const share = last.value / (last.value - kept.value);
    const isUsable = share >= 0 && share <= 1 && Number.isFinite(last.value - kept.value);
    const t = last.t + (isUsable ? share : 0.5) * (kept.t - last.t);
    const value = yield t;
    if (Math.abs(value) <= negligible && negligible < Infinity) return [t];
    kept = value > 0 === last.value > 0 ? { t: kept.t, value: kept.value / 2 } : last;
    last = { t, value };
  }
  return [last.t];
}

/** Follows a dip downwards, to find a window too narrow for the probes. */
function* dip(left: Probe, lowest: Probe, right: Probe): Search {
  for (
    let tries = 0;
    tries < MOST_DIP_TRIES && mayDipToZero(left.value, lowest.value, right.value);
    tries++
  ) {
    const leftwards = lowest.t - left.t > right.t - lowest.t;
    const t = (lowest.t + (leftwards ? left : right).t) / 2;
    const tried = { t, value: yield t };
    if (tried.value > 0 !== lowest.value > 0) {
      return [...(yield* crossing(left, tried)), ...(yield* crossing(tried, right))];
    }
    const [first, second] = leftwards ? [tried, lowest] : [lowest, tried];
    if (Math.abs(first.value) < Math.abs(second.value)) [lowest, right] = [first, second];
    else [left, lowest] = [first, second];
  }
  return [];
}
