/**
 * The chain of a step at any rate, from those at a geometric ladder of rates: P(μ) ≈ Σ Lₖ(μ) P(μₖ), with Lagrange's
 * polynomials of the six nearest rungs. The j-th moment of the move μH is of degree j in μ, so this keeps the same five
 * moments as the grid does. The rungs close up as the grid is refined, so the change between levels holds their error.
 */
import type { Chain } from "../../chain/chain.ts";
import { arrivalStep } from "../../chain/equations.ts";
import type { Space } from "../../chain/space.ts";
import { variable } from "../../formula/build.ts";
import { watchedArguments } from "../../formula/features.ts";
import { type Expr, topological, type Variable } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependents, dependsOn, replaced } from "../../formula/rewrite.ts";
import { type Step, variablesOf, weightLabels } from "../../model/step.ts";
import { addScaled, columnsOf, indices, product, total } from "../../numerics/arrays.ts";
import type { SharedWork } from "../../numerics/work.ts";
import type { ChainBuilder, Pushed } from "./scheme.ts";

export const RUNGS = 6;
/** The logarithm of a rung's rate over that of the one below, at refinement 1. */
const FIRST_GAP = 0.2;
/** Rungs that are out of use are kept, for a schedule that comes back to them, while all hold fewer numbers than this. */
const KEPT_ENTRIES = 8e6;

const [SUMS, POWERS] = [
  ["add", "sub"],
  ["div", "pow", "sqrt", "log"],
].map((ops) => new Set(ops));
const MILD = new Set([...SUMS, "variable", "mul", "neg", "gather", "scatter"]);

/**
 * Whether a formula of the rate alone may switch or peak. Sums, products and powers of lines cannot. What also sees the state or
 * the data, as a clip does, happens at another rate for each of them, and is smoothed out.
 */
function isAbruptIn(rate: Variable, moves: readonly Expr[], step: Step): boolean {
  const random = dependents(moves, [...variablesOf(step), ...step.data.draws.map((draw) => draw.variable)]);
  const ofRate = dependents(moves, [rate]);
  const isPlain = (base: Expr) =>
    degreeIn(base, [rate]) <= 1 || !topological([base]).some((node) => ofRate.has(node) && SUMS.has(node.op));
  const mayPeak = (node: Expr) => watchedArguments(node).some((base) => !random.has(base) && !isPlain(base));
  return [...ofRate].some((node) =>
    POWERS.has(node.op) ? mayPeak(node) : !MILD.has(node.op) && !random.has(node),
  );
}

/**
 * The same step with its rate in the place of `n`. Undefined if anything but the rate depends on n, or if it is
 * abrupt in the rate: rungs would not see a switch or a peak between them.
 */
export function stepByRate(step: Step): Step | undefined {
  const { state, open, H, targets, rate, n } = step;
  const moves = state.map(({ next }) => next);
  const put = (roots: readonly Expr[], image: Expr) =>
    replaced(roots, (node) => (node === rate ? image : undefined));
  const others = [...put([...moves, ...H], variable("rate:")), ...targets.map(({ value }) => value)];
  if (dependsOn(others, [n])) return undefined;
  const all = put([...moves, ...open.next, ...H], n);
  if (isAbruptIn(n, all.slice(0, moves.length), step)) return undefined;
  return {
    ...step,
    rate: n,
    state: state.map((own, i) => ({ ...own, next: all[i], walked: undefined })),
    open: { ...open, next: all.slice(moves.length, 2 * moves.length) },
    H: all.slice(2 * moves.length),
  };
}

/**
 * Whether a ladder can stand for the rates between its rungs. A higher rate would take a weight off its lattice, or over an
 * edge that the rule never crosses.
 */
export function suitsLadder(step: Step, { axes }: Space): boolean {
  const isOnLattice = axes.slice(0, weightLabels(step).length).some(({ kind }) => kind === "lattice");
  return !isOnLattice && !axes.some(({ bounds }) => bounds?.some(Number.isFinite));
}

interface Rung {
  readonly chain: Chain;
  readonly arrive: ReturnType<typeof arrivalStep>;
}

/** The weighted sum of some chains. */
export type Mixture = readonly (Rung & {
  readonly weight: number;
  /** Its weight if the two outer rungs are left out. */
  readonly coarse?: number;
})[];

export class RateLadder {
  readonly #builder: ChainBuilder;
  readonly #base: number;
  readonly #gap: number;
  /** From the least recently used. */
  readonly #rungs = new Map<number, Rung>();
  /** Of the last mixture, while its rungs are the most recent. */
  #lowest = NaN;

  /** `builder` is that of a `stepByRate`. Rung 0 has the rate `base`. */
  constructor(builder: ChainBuilder, base: number, refinement: number) {
    [this.#builder, this.#base, this.#gap] = [builder, base, FIRST_GAP / Math.sqrt(refinement)];
  }

  /** The rung at or below a rate. Not finite unless the rate is positive. */
  below(rate: number): number {
    return Math.floor(Math.log(rate / this.#base) / this.#gap);
  }

  rateAt(index: number): number {
    return this.#base * Math.exp(this.#gap * index);
  }

  /** How many chains must be built to serve these rates in turn, if each holds so many numbers. */
  missing(rates: Float64Array, entries: number): number {
    const [kept, room] = [new Set(this.#rungs.keys()), Math.max(RUNGS, KEPT_ENTRIES / entries)];
    let count = 0;
    for (const below of rates.map((rate) => this.below(rate)).filter((own, k, all) => own !== all[k - 1])) {
      for (const index of rungsAbout(below)) {
        if (!kept.delete(index)) count++;
        kept.add(index);
      }
      for (const oldest of kept) if (kept.size > room) kept.delete(oldest);
    }
    return count;
  }

  /** The chain of one rung. */
  async *rungAt(index: number): SharedWork<Rung> {
    let rung = this.#rungs.get(index);
    if (!rung) {
      const chain = yield* this.#builder.chainAt(this.rateAt(index));
      rung = { chain, arrive: arrivalStep(chain) };
    }
    this.#lowest = NaN;
    this.#rungs.delete(index);
    this.#rungs.set(index, rung);
    for (const oldest of this.#rungs.keys()) {
      if (this.#rungs.size <= RUNGS || this.entries <= KEPT_ENTRIES) break;
      this.#rungs.delete(oldest);
    }
    return rung;
  }

  get entries(): number {
    return total([...this.#rungs.values()].map(({ chain }) => chain.generator.entries));
  }

  async *mixtureAt(rate: number): SharedWork<Mixture> {
    const about = rungsAbout(this.below(rate));
    const rates = about.map((index) => this.rateAt(index));
    if (about[0] !== this.#lowest) {
      // Those at hand come first, so that none of them makes room for a new one.
      for (const index of about.toSorted((a, b) => Number(this.#rungs.has(b)) - Number(this.#rungs.has(a))))
        yield* this.rungAt(index);
      this.#lowest = about[0];
    }
    return about.map((index, k) => ({
      ...this.#rungs.get(index)!,
      weight: lagrange(rates, k, rate),
      coarse: k % (RUNGS - 1) === 0 ? 0 : lagrange(rates.slice(1, -1), k - 1, rate),
    }));
  }
}

const rungsAbout = (below: number) => indices(RUNGS).map((k) => below + 1 - RUNGS / 2 + k);

const lagrange = (nodes: readonly number[], k: number, x: number) =>
  product(nodes.map((other, j) => (j === k ? 1 : (x - other) / (nodes[k] - other))));

/**
 * Whether each target's arrivals in this step are known to within `accuracy` of themselves, or of the `usual` ones. A rare
 * arrival may grow a hundredfold from one rung to the next, and no polynomial follows that.
 */
export function resolvesArrivals(
  mixture: Mixture,
  mass: Float64Array,
  usual: Float64Array,
  accuracy: number,
): boolean {
  const [fine, change, taken] = columnsOf(3, usual.length);
  for (const { arrive, weight, coarse = weight } of mixture) {
    arrive(mass, taken.fill(0));
    addScaled(fine, weight, taken);
    addScaled(change, weight - coarse, taken);
  }
  return change
    .subarray(0, -1)
    .every((own, k) => Math.abs(own) <= accuracy * (Math.abs(fine[k]) + Math.abs(usual[k])));
}

/** Kolmogorov's step under a mixture. */
export function pushedBy(mixture: Mixture, from: Float64Array): Pushed {
  const [mass, change] = [from.slice(), new Float64Array(from.length)];
  const absorbed = new Float64Array(mixture[0].chain.absorbed.length);
  const taken = absorbed.slice();
  for (const { chain, arrive, weight } of mixture) {
    addScaled(mass, weight, chain.generator.push(from, 0, change));
    arrive(from, taken.fill(0));
    addScaled(absorbed, weight, taken);
  }
  return {
    mass,
    absorbed,
    isBlind: mixture.some(({ chain }) => chain.isBlind),
    work: total(mixture.map(({ chain }) => chain.generator.productWork)),
  };
}
