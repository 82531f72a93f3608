/**
 * The two ways in which the pilot moves its walkers. Each uses the kernel that its caller needs anyway, since compiling
 * another would take longer than the pilot does.
 */
import { OVERFLOWED } from "../kernel/ensemble.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { finitePlaces, LEAST_BLOCK, picked, walkersWithNaN } from "../kernel/walk/block.ts";
import { checkLost, sliceSteps } from "../kernel/walk/processor.ts";
import { passageWork } from "../kernel/work.ts";
import { notANumber } from "../model/lower/not-a-number.ts";
import { stateSize, type Step, weightLabels } from "../model/step.ts";
import { columnsOf, indices } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { sampledRule } from "../numerics/cubature.ts";
import { randomWords } from "../numerics/random.ts";
import type { Work } from "../numerics/work.ts";
import { lawsOf } from "../quadrature/nodes.ts";
import { evaluatorOf, type Integrand } from "../quadrature/outcomes.ts";
import { moveOf, startOf } from "../quadrature/transition.ts";

const WALKERS = 512;
/** After this many steps, half of the evaluated walkers are dropped each time that the steps double. */
const FULL_STEPS = 256;
const EXEMPLARS = 4096;
const MOST_STEPS = { evaluated: 8192, simulated: 16_384 };
const FEWEST_STEPS = 4;
/** Of a large model, snapshots hold only this many weights, evenly spread among all. */
const WATCHED = 16;

/** What walkers write down as they leave. */
export interface Exits {
  readonly arrivals: number[][];
  readonly arrivalTimes: number[];
  /** For each walker that overflowed, by its number, a step by which it had. */
  readonly overflows: Map<number, number>;
}

export interface Walkers {
  readonly count: number;
  /** The most steps that they can take. */
  readonly reach: number;
  /** Goes on to step `until`, and returns copies of those still under way. */
  advance(until: number): Work<{ numbers: ArrayLike<number>; columns: Float64Array[] }>;
}

/** Moved by the integrand of one step, as a grid's nodes are. */
export function evaluatedWalkers(step: Step, kernels: Kernels, exits: Exits): Walkers {
  const width = stateSize(step);
  const [move, start] = [moveOf(step), startOf(step)].map((integrand) => stepper(integrand, width, kernels));
  const [numbers, state] = [Int32Array.from(indices(WALKERS)), columnsOf(width, WALKERS)];
  let [n, count] = [-1, WALKERS];

  function overflow(i: number, landed: readonly number[]): void {
    if (n > 0 && exits.overflows.size < 4 && landed.some(Number.isNaN)) {
      const before = Float64Array.from(state, (column) => column[i]);
      const mistake = notANumber(step, before, n - 1);
      if (mistake) throw mistake;
    }
    exits.overflows.set(numbers[i], n);
  }

  /** Packs those that are still under way into `state`, as far as there is room. */
  function keep(landed: readonly Float64Array[]): void {
    const room = Math.max(LEAST_BLOCK, WALKERS >> Math.max(0, Math.ceil(Math.log2(n / FULL_STEPS))));
    const pointOf = (i: number) => state.map((_, k) => landed[k][i]);
    let kept = 0;
    for (let i = 0; i < count; i++) {
      let sum = 0;
      for (let k = 0; k < width; k++) sum += landed[k][i];
      if (!Number.isFinite(sum)) overflow(i, pointOf(i));
      else if (landed[width][i] >= 0) {
        exits.arrivals.push(pointOf(i));
        exits.arrivalTimes.push(n);
      } else if (kept < room) {
        for (let k = 0; k < width; k++) state[k][kept] = landed[k][i];
        numbers[kept++] = numbers[i];
      }
    }
    count = kept;
  }

  return {
    count: WALKERS,
    reach: MOST_STEPS.evaluated,
    *advance(until) {
      while (n < until && count > 0) keep(++n === 0 ? start([], count) : move([...state, n - 1], count));
      yield COST.pilot.walker * count * (1 + n / 8);
      return { numbers: numbers.slice(0, count), columns: state.map((column) => column.slice(0, count)) };
    },
  };
}

/** One block of a simulation. Where the `allowance` is short, it gives up walkers first, and then steps. */
export function simulatedWalkers(step: Step, kernels: Kernels, exits: Exits, allowance: number): Walkers {
  const affordable = allowance / passageWork(step);
  const count = Math.floor(Math.max(LEAST_BLOCK, Math.min(WALKERS, affordable / MOST_STEPS.simulated)));
  const ensemble = kernels.ensemble(step, { precision: "f64", seed: 0 });
  const block = ensemble.start(0, count);
  const stride = Math.ceil(weightLabels(step).length / WATCHED);
  const watched = indices(weightLabels(step).length).filter((k) => k % stride === 0);

  function lose(walkers: Float64Array, suspects = walkers): void {
    if (exits.overflows.size === 0) checkLost(step, ensemble, suspects, block.n);
    for (const walker of walkers) if (!exits.overflows.has(walker)) exits.overflows.set(walker, block.n);
  }

  function pass(steps: number): void {
    const { walkers, times, targets } = ensemble.pass(block, steps);
    exits.arrivalTimes.push(...times.filter(Number.isFinite));
    lose(walkers.filter((_, i) => targets[i] === OVERFLOWED));
  }

  return {
    count,
    reach: Math.floor(Math.max(FEWEST_STEPS, Math.min(MOST_STEPS.simulated, affordable / count))),
    *advance(until) {
      do {
        const steps = sliceSteps(ensemble.passageWork, block, until);
        yield steps * block.count * ensemble.passageWork;
        if (step.targets.length > 0) pass(steps);
        else ensemble.advance(block, steps);
      } while (block.n < until && block.count > 0);
      const places = finitePlaces(block);
      if (places.length < block.count) {
        const lost = block.walkers.subarray(0, block.count).filter((_, i) => !places.includes(i));
        lose(lost, walkersWithNaN(block, places));
      }
      const copy = (column: Float64Array) => picked(column, places).slice();
      return { numbers: copy(block.walkers), columns: watched.map((k) => copy(block.state[k])) };
    },
  };
}

/** Evaluates an integrand at each point with one exemplar, picked at random from a fixed sample. */
function stepper(integrand: Integrand, width: number, kernels: Kernels) {
  const evaluate = evaluatorOf(integrand, kernels);
  const sample = sampledRule(lawsOf(integrand.draws), EXEMPLARS, 0).columns;
  const [data, landed] = [columnsOf(sample.length, WALKERS), columnsOf(width + 1, WALKERS)];
  const random = randomWords(integrand.inputs.length);
  return (point: readonly (Float64Array | number)[], count: number) => {
    for (let i = 0; i < count; i++) {
      const exemplar = random() & (EXEMPLARS - 1);
      for (let k = 0; k < sample.length; k++) data[k][i] = sample[k][exemplar];
    }
    evaluate([...point, ...data], count, landed);
    return landed;
  };
}
