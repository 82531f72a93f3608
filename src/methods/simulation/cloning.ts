/**
 * A small weighted ensemble that follows rare paths. Every few steps walker k, of weight pₖ, is replaced by a random number
 * of clones with mean cₖ, each of weight pₖ / cₖ, so that Σ pₖ f(walker k) estimates E f without bias, whatever the cₖ.
 * They are chosen to keep walkers wherever a moment of the state is carried, and at every depth on the way to a switch.
 */
import type { Block } from "../../kernel/ensemble.ts";
import { expectationWork } from "../../kernel/work.ts";
import { stateSize } from "../../model/step.ts";
import { addScaled, dot, indices, total } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Work } from "../../numerics/work.ts";
import { Carriers } from "./carriers.ts";
import type { Probes } from "./probes.ts";
import { mayExplode, type Switch } from "./switches.ts";

export interface Plan {
  readonly walkers: number;
  /** The most steps between two resamplings. */
  readonly stride: number;
  readonly toward: Switch | undefined;
}

/** The way to a switch is followed down to this chance. */
const DEEPEST = 1e-30;
/** While rare walkers carry a moment, a stride that leaves it to a smaller share of all than this is halved, whatever the plan. */
const THINNED = 0.6;
/** Against 1 for the carriers of moments: the share of the clones that go by weight alone, and towards a switch. */
const SHARE = { plain: 0.25, switch: 2 };
/** Near the start and near a look, a stride is at most this share of the distance, so that fast runs are still followed. */
const FINE = { start: 1 / 16, look: 1 / 4, lookAtSwitch: 1 / 32 };
/** Beside its walkers, a resampling costs as much as making so many arrays. */
const ARRAYS = 50;
const WALKERS = { least: 64, most: 2048 };
/** Formulas steer the clones unless they cost more than so many steps. */
const CHEAP_FORMULAS = 20;
/** These walkers' numbers lie beyond those of any sample, and each replica has as many of its own. */
const NUMBERS = 2 ** 44;

const followsFormulas = ({ step, ensemble }: Probes) =>
  expectationWork(step) <= CHEAP_FORMULAS * ensemble.work;

/** For a run of so many `steps` within an `allowance` of work. Walkers are given up before resamplings are, which may take `overrun` times as much, and the walkers its root. */
export function planFor(
  probes: Probes,
  toward: Switch | undefined,
  steps: number,
  allowance: number,
  overrun = 1,
): Plan {
  const { step, ensemble } = probes;
  const columns = stateSize(step) + step.expectations.length;
  const resampling =
    COST.resampling.sweep * (1 + columns) +
    (followsFormulas(probes) ? expectationWork(step) : 0) +
    (toward ? toward.work + 2 * COST.resampling.measure : 0);
  const affordable = Math.floor((Math.sqrt(overrun) * allowance) / (steps * (resampling + ensemble.work)));
  const walkers = Math.max(WALKERS.least, Math.min(WALKERS.most, affordable));
  return {
    walkers,
    stride: Math.ceil(
      (steps * (walkers * resampling + ARRAYS * COST.resampling.array)) / (overrun * allowance),
    ),
    toward,
  };
}

export class Clones {
  block: Block;
  /** The chance that each walker stands for. */
  chances: Float64Array;
  /** 1 for a walker whose line has come to the switch. */
  thrown: Float64Array;
  /** For each scalar of the state, and then each formula if those are followed. */
  readonly carriers: readonly Carriers[];
  readonly #ofThrown = new Carriers(false, true);
  readonly #probes: Probes;
  readonly #plan: Plan;
  readonly #random: () => number;
  readonly #followsFormulas: boolean;
  #first: number;
  #stride = 1;

  constructor(probes: Probes, plan: Plan, replica: number) {
    [this.#probes, this.#plan] = [probes, plan];
    this.#first = (replica + 1) * NUMBERS;
    this.#random = randomWords(probes.seed + replica);
    this.#followsFormulas = followsFormulas(probes);
    const [{ step }, isExplosive] = [probes, mayExplode(probes.step)];
    const columns = stateSize(step) + (this.#followsFormulas ? step.expectations.length : 0);
    this.carriers = indices(columns).map(() => new Carriers(isExplosive, plan.toward !== undefined));
    this.block = probes.ensemble.start(this.#first, plan.walkers);
    this.chances = new Float64Array(plan.walkers).fill(1 / plan.walkers);
    this.thrown = new Float64Array(plan.walkers);
  }

  /** Strides shorten towards the step `end`. In a `pass`, walkers leave at the targets. */
  *run(until: number, end: number, call: "advance" | "pass"): Work<void> {
    const { ensemble } = this.#probes;
    while (this.block.n < until && this.block.count > 0) {
      if (this.block.n > 0) this.#resample();
      const { block } = this;
      if (block.count === 0) return;
      const fine = Math.min(
        FINE.start * (block.n + 1),
        (this.#plan.toward ? FINE.lookAtSwitch : FINE.look) * (end - block.n),
      );
      const steps = Math.min(this.#stride, until - block.n, Math.ceil(fine));
      if (call === "advance") yield* this.#probes.run(block, block.n + steps);
      else {
        ensemble.pass(block, steps);
        const places = block.walkers.slice(0, block.count).map((walker) => walker - this.#first);
        [this.chances, this.thrown] = [this.chances, this.thrown].map((old) => places.map((k) => old[k]));
        yield steps * block.count * ensemble.passageWork;
      }
    }
  }

  #resample(): void {
    const { block, chances, thrown } = this;
    const { walkers, toward } = this.#plan;
    const { ensemble } = this.#probes;
    for (const column of block.state)
      for (let k = 0; k < block.count; k++) if (!Number.isFinite(column[k])) chances[k] = 0;
    if (total(chances) === 0) block.count = 0;
    if (block.count === 0) return;

    const [wanted, shares] = [new Float64Array(block.count), new Float64Array(block.count)];
    const include = (part: Float64Array, share: number) =>
      addScaled(wanted, share / (total(part) || 1), part);
    if (toward) {
      const margins = toward.marginOf(block);
      for (let k = 0; k < block.count; k++) if (margins[k] >= 0) thrown[k] = 1;
      include(byDepth(margins, chances), SHARE.switch);
      this.#ofThrown.raise(shares, thrown, chances, block.n);
    }
    const columns = [...block.state, ...(this.#followsFormulas ? ensemble.expectations(block) : [])];
    columns.forEach((column, i) => this.carriers[i].raise(shares, column, chances, block.n));
    include(shares, 1);
    include(chances, SHARE.plain);

    // Systematic resampling: evenly spaced points, at a random offset, along the running total of what is wanted.
    const spacing = total(wanted) / walkers;
    const [parents, next, marks] = [
      new Uint32Array(walkers),
      new Float64Array(walkers),
      new Float64Array(walkers),
    ];
    const offset = (this.#random() + 0.5) / 2 ** 32;
    for (let j = 0, k = 0, sum = wanted[0]; j < walkers; j++) {
      while (sum < (j + offset) * spacing && k < block.count - 1) sum += wanted[++k];
      parents[j] = k;
      next[j] = chances[k] * (spacing / wanted[k]) || 0;
      marks[j] = thrown[k];
    }
    const isThinning = dot(shares, shares) * walkers * THINNED > total(shares) ** 2;
    const isHurried = isThinning && this.carriers.some(({ areRare }) => areRare);
    this.#stride = isHurried ? Math.ceil(this.#stride / 2) : Math.min(this.#plan.stride, this.#stride + 1);
    // Each place keeps its own generator, so clones part at once. Places that walkers have left need new ones.
    if (block.count < walkers)
      this.block = { ...ensemble.start((this.#first += walkers), walkers), n: block.n };
    const copy = new Float64Array(walkers);
    block.state.forEach((column, i) => {
      for (let j = 0; j < walkers; j++) copy[j] = column[parents[j]];
      this.block.state[i].set(copy);
    });
    [this.chances, this.thrown] = [next, marks];
  }
}

/** Each walker's chance over that of a margin at least as large. Clones are then spread evenly in the logarithm of the latter. */
function byDepth(margins: Float64Array, chances: Float64Array): Float64Array {
  const order = indices(chances.length).sort((a, b) => margins[b] - margins[a] || 0);
  const wanted = new Float64Array(chances.length);
  for (let from = 0, to = 0, beyond = 0; from < order.length; from = to) {
    // All that have come to the switch are alike.
    const level = Math.min(0, margins[order[from]]);
    while (to < order.length && margins[order[to]] >= level) beyond += chances[order[to++]];
    for (let j = from; j < to; j++) wanted[order[j]] = chances[order[j]] / Math.max(beyond, DEEPEST);
  }
  return wanted;
}
