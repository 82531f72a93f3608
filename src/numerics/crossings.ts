/**
 * Where a function of one variable changes sign. A search says which point it wants to try and is told the value, so that
 * many searches can share each call of a compiled kernel.
 */

/** In a variable whose features are one unit wide. */
const RESOLUTION = 1e-10;
/** A value this small, against the difference across the first bracket, is a root. */
const NEGLIGIBLE = 1e-13;
/** A dip is then about 1e-10 of the probes' spacing wide. */
const MOST_TRIES = 66;
/** After a try that lowers the value so many times, the next step is about as long as the error. */
const SURE_GAIN = 100;
/** So many tries narrow a dip fourfold. One side of it is at most twice as long as the other, and as much again is to spare. */
const JUMP = { tries: 4, margin: 4 };

/** One search, with three points. Those of a dip ascend. For a crossing, b is the last try, and a is on the root's other side. */
class Search {
  /** The point that it wants to try. */
  t = NaN;
  readonly line: number;
  /** Which function it is for, and the value of that which it looks for. */
  readonly margin: number;
  readonly level: number;
  isDip = false;
  tries = 0;
  negligible = NaN;
  /** Of a dip: its rise to the higher neighbour, and for how many tries that has looked like a jump. */
  rise = Infinity;
  stalls = 0;
  a = NaN;
  b = NaN;
  c = NaN;
  atA = NaN;
  atB = NaN;
  atC = NaN;

  constructor(line: number, margin: number, level: number) {
    this.line = line;
    this.margin = margin;
    this.level = level;
  }

  place(a: number, atA: number, b: number, atB: number, c: number, atC: number): this {
    this.a = a;
    this.atA = atA;
    this.b = b;
    this.atB = atB;
    this.c = c;
    this.atC = atC;
    return this;
  }
}

/** Searches that go side by side. Each root is reported with the `line` that it was sought on. */
export class Searches {
  open: Search[] = [];
  readonly #found: (line: number, root: number) => void;

  constructor(found: (line: number, root: number) => void) {
    this.#found = found;
  }

  /** Begins those that `values` call for. They are at the ascending `ts`, on one line after another. */
  along(ts: Float64Array, values: Float64Array, line: number, margin = 0): void {
    const offset = line * ts.length;
    for (let j = 1; j < ts.length; j++) {
      const before = values[offset + j - 1];
      const here = values[offset + j];
      if (before > 0 !== here > 0) this.cross(this.#probed(ts, values, j, line, margin, 0));
      else if (j + 1 < ts.length && mayDipToZero(before, here, values[offset + j + 1]))
        this.#dip(this.#probed(ts, values, j, line, margin, 0));
    }
  }

  /** The same for the places where the values pass a whole number. Two probes with more than `most` of those between them call for none. */
  alongStairs(ts: Float64Array, values: Float64Array, line: number, margin: number, most: number): void {
    const offset = line * ts.length;
    for (let j = 1; j < ts.length; j++) {
      const before = values[offset + j - 1];
      const here = values[offset + j];
      const lowest = Math.ceil(Math.min(before, here));
      const count = Math.ceil(Math.max(before, here)) - lowest;
      if (!(count <= most)) continue;
      for (let k = 0; k < count; k++) this.cross(this.#probed(ts, values, j, line, margin, lowest + k));
      const level = Math.ceil(here) - Number(here < before);
      if (j + 1 < ts.length && mayDipToZero(before - level, here - level, values[offset + j + 1] - level))
        this.#dip(this.#probed(ts, values, j, line, margin, level));
    }
  }

  /** Tells each open search the value at its point, which is at its own index in its margin's column. */
  tell(columns: readonly Float64Array[]): void {
    const told = this.open;
    this.open = [];
    for (let k = 0; k < told.length; k++) {
      const search = told[k];
      const value = columns[search.margin][k] - search.level;
      search.tries++;
      if (search.isDip) this.#followDip(search, value);
      else this.#closeIn(search, value);
    }
  }

  /** With probe j as b, the one before as a, and as c the one after, or at the end of the line the one before a. */
  #probed(
    ts: Float64Array,
    values: Float64Array,
    j: number,
    line: number,
    margin: number,
    level: number,
  ): Search {
    const third = j + 1 < ts.length ? j + 1 : Math.max(j - 2, 0);
    const offset = line * ts.length;
    return new Search(line, margin, level).place(
      ts[j - 1],
      values[offset + j - 1] - level,
      ts[j],
      values[offset + j] - level,
      ts[third],
      values[offset + third] - level,
    );
  }

  /** Begins one for the root between a and b. */
  cross(search: Search): void {
    search.negligible = NEGLIGIBLE * Math.abs(search.atA - search.atB);
    search.t = search.b + stepOf(search);
    this.open.push(search);
  }

  /** Muller's method within the bracket. Where that gains little it bisects, and so it closes in on a jump too. */
  #closeIn(search: Search, value: number): void {
    const { t, a, atA, b, atB, negligible, line } = search;
    if (Math.abs(value) <= negligible && negligible < Infinity) return this.#found(line, t);
    if (value > 0 === atB > 0) search.place(a, atA, t, value, b, atB);
    else search.place(b, atB, t, value, a, atA);
    if (Math.abs(search.a - t) <= RESOLUTION || search.tries >= MOST_TRIES) return this.#found(line, t);
    const gain = Math.min(Math.abs(atA), Math.abs(atB)) / Math.abs(value);
    const step = gain > 2 ? stepOf(search) : (search.a - t) / 2;
    if (gain > SURE_GAIN && Math.abs(step) <= RESOLUTION) return this.#found(line, t + step);
    search.t = t + step;
    this.open.push(search);
  }

  #dip(search: Search): void {
    const { a, b, c } = search;
    search.isDip = true;
    search.t = (b + (b - a > c - b ? a : c)) / 2;
    this.open.push(search);
  }

  /** Follows a dip downwards, to find a window too narrow for the probes. */
  #followDip(search: Search, value: number): void {
    const { t, a, atA, b, atB, c, atC, line, margin, level } = search;
    const isLeft = t < b;
    if (value > 0 !== atB > 0) {
      this.cross(new Search(line, margin, level).place(isLeft ? a : c, isLeft ? atA : atC, t, value, b, atB));
      this.cross(new Search(line, margin, level).place(b, atB, t, value, isLeft ? c : a, isLeft ? atC : atA));
      return;
    }
    const isLower = isLeft ? Math.abs(value) < Math.abs(atB) : !(Math.abs(atB) < Math.abs(value));
    if (isLeft && isLower) search.place(a, atA, t, value, b, atB);
    else if (isLeft) search.place(t, value, b, atB, c, atC);
    else if (isLower) search.place(b, atB, t, value, c, atC);
    else search.place(a, atA, b, atB, t, value);
    if (search.tries < MOST_TRIES && mayDipToZero(search.atA, search.atB, search.atC) && !endsAtJump(search))
      this.#dip(search);
  }
}

/**
 * Whether a dip is only the foot of a jump: for some tries its higher side has not come down, as that of any continuous function
 * would, while its lower side is too gentle to reach zero.
 */
function endsAtJump(search: Search): boolean {
  const depth = Math.abs(search.atB);
  const rise = Math.max(Math.abs(search.atA), Math.abs(search.atC)) - depth;
  const gentle = Math.min(Math.abs(search.atA), Math.abs(search.atC)) - depth;
  if (rise > search.rise / 2 && depth > JUMP.margin * gentle) return ++search.stalls >= JUMP.tries;
  search.rise = rise;
  search.stalls = 0;
  return false;
}

/** From b to the root between a and b of the parabola through the three points, or of the line through two, or else half way. */
function stepOf({ a, atA, b, atB, c, atC }: Search): number {
  const chord = (atA - atB) / (a - b);
  const bend = (chord - (atC - atB) / (c - b)) / (a - c) || 0;
  const slope = chord - bend * (a - b);
  const step = (-2 * atB) / (slope + Math.sign(chord) * Math.sqrt(slope * slope - 4 * bend * atB));
  const share = step / (a - b);
  return (share > 0 && share <= 1) || atB === 0 ? step || 0 : (a - b) / 2;
}

/** Whether a convex function through three values of one sign could reach zero between the outer two. */
export function mayDipToZero(before: number, here: number, after: number): boolean {
  const depth = Math.abs(here);
  const lowest = here > 0 === after > 0 && depth < Math.abs(before) && depth <= Math.abs(after);
  return lowest && depth < 2 * (Math.max(Math.abs(before), Math.abs(after)) - depth);
}

/** In ascending order. */
function rootsOf(f: (t: number) => number, begin: (searches: Searches) => void): number[] {
  const roots: number[] = [];
  const searches = new Searches((_, root) => roots.push(root));
  begin(searches);
  while (searches.open.length > 0) searches.tell([Float64Array.from(searches.open, ({ t }) => f(t))]);
  return roots.sort((a, b) => a - b);
}

/** The roots of `f` that its values at the ascending `ts` lead to. */
export function rootsAlong(f: (t: number) => number, ts: Float64Array): number[] {
  return rootsOf(f, (searches) => searches.along(ts, ts.map(f), 0));
}

/** The root of `f` between two places at which its signs differ. */
export function rootOf(f: (t: number) => number, low: number, high: number): number {
  return rootsOf(f, (searches) =>
    searches.cross(new Search(0, 0, 0).place(low, f(low), high, f(high), NaN, NaN)),
  )[0];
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
