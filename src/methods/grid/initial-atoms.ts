/**
 * The first steps, taken without a grid. A point start is no node, and with finite data the early density is a few
 * atoms, on which a grid converges slowly. So atoms are followed exactly until there are too many.
 */
import { depositionFor } from "../../chain/interpolation.ts";
import { movedOnto } from "../../chain/restriction.ts";
import { boxOf, type Space } from "../../chain/space.ts";
import type { Cloud } from "../../estimate/atoms.ts";
import { jitter } from "../../estimate/twins.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { freshDigitsOfAtoms } from "../../kernel/walk/fresh-digits.ts";
import { latticesOf } from "../../model/lattice.ts";
import { stateSize, type Step } from "../../model/step.ts";
import { columnsOf, withRoom } from "../../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../../numerics/costs.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Work } from "../../numerics/work.ts";
import { batchRuleOf } from "../../quadrature/batch.ts";
import { withFewerRows } from "../../quadrature/large-tables.ts";
import { isExact, lawsOf, quadratureSize, refinementFor } from "../../quadrature/nodes.ts";
import { overData, type OverData, type Points } from "../../quadrature/outcomes.ts";
import { moveOf, startOf } from "../../quadrature/transition.ts";
import { twinsOf } from "./amplified-rounding.ts";

export interface InitialAtoms {
  readonly time: number;
  /** What has not been absorbed by then. */
  readonly cloud: Cloud;
  /** Where the data has a finite state: the mode of each atom of the cloud. */
  readonly modes: Float64Array | undefined;
  /** For each step up to `time`, what each target has absorbed so far, and last what has overflowed. */
  readonly absorbed: readonly Float64Array[];
  /** The distribution at those of the steps asked for at which it is known exactly. */
  readonly atoms: ReadonlyMap<number, Cloud>;
  /** At those steps, for a single start and no noise: where other rounding would have led. */
  readonly twins: ReadonlyMap<number, Cloud>;
  /** Whether it is the same at every refinement. */
  readonly isExact: boolean;
}

/** How atoms move where the data has a finite state. They have their mode as one more variable, after the others. */
export interface Branching {
  /** Of the step's outcomes, the most that one mode allows. */
  readonly share: number;
  start(over: OverData): OverData;
  /** `overOf` gives the move of an ordinary step. */
  move(step: Step, overOf: (step: Step) => OverData): OverData;
}

/** Into how many atoms a step splits one, at most. */
export const branchesOf = (step: Step, branching?: Branching): number =>
  Math.round(quadratureSize(lawsOf(step.data.draws), 1) * (branching?.share ?? 1));

interface AtomLimits {
  readonly steps: number;
  readonly atoms: number;
}

/** The quadrature of a single step can afford to be this much finer than that of every row. */
const BOOST = { points: 4096, usual: 8, pictured: 256 };
const MOST_POINTS = 2 ** 19;
/** Just enough to change the scrambling of a sample between the closest levels. */
const SHRINKING = 1 / 16;
/** The most steps, summed over its points, for which a start is carried along. */
const MOST_CARRIED = 2 ** 26;

export function* initialAtomsOf(
  step: Step,
  at: readonly number[],
  refinement: number,
  limits: AtomLimits,
  kernels: Kernels,
  branching?: Branching,
): Work<InitialAtoms> {
  const finer = (draws: Step["data"]["draws"]) => {
    const laws = lawsOf(draws);
    // A density that is shown after so few steps has not yet smoothed out the quadrature's points.
    const boost = refinementFor(laws, BOOST.points, at.some((n) => n <= 3) ? BOOST.pictured : BOOST.usual);
    // The largest sample is another one on each level, so that their differences show its error.
    const most = refinementFor(laws, MOST_POINTS, 2 ** 16) / refinement ** SHRINKING;
    return Math.min(boost * refinement, Math.max(refinement, most));
  };
  const sums = new Float64Array(step.targets.length + 1);
  const width = stateSize(step) + (branching ? 1 : 0);
  const plain = ({ columns, weights }: Cloud) => ({ columns: columns.slice(0, stateSize(step)), weights });
  const start = overData(startOf(step), finer(step.startDraws), kernels);
  let cloud = advance(branching?.start(start) ?? start, [], Float64Array.of(1), width, sums);
  let exact = isExact(lawsOf(step.startDraws), 1);
  const [absorbed, atoms] = [[sums.slice()], new Map<number, Cloud>()];
  const laws = lawsOf(step.data.draws);
  const [isFinite, branches] = [isExact(laws, 1), branchesOf(step, branching)];
  let move: OverData | undefined;
  const randomWord = randomWords(refinement);
  const isSingle = exact && isFinite && branches === 1 && cloud.weights.length === 1;
  let twin = isSingle && at.length > 0 ? twinsOf(cloud) : undefined;
  const twins = new Map<number, Cloud>();
  const isNoiseFree = isFinite && branches === 1;
  const redraw = isNoiseFree ? freshDigitsOfAtoms(step, ALLOWANCE.twins, kernels) : undefined;
  for (let time = 0, spent = 0; ; time++) {
    if (exact && at.includes(time)) atoms.set(time, plain(cloud));
    if (twin && at.includes(time)) twins.set(time, plain(twin));
    const count = cloud.weights.length;
    spent += count * branches;
    const fits = isFinite ? count * branches <= limits.atoms && spent <= 2 * limits.atoms : count === 1;
    yield COST.atoms.atom * count + COST.atoms.step;
    // Without noise the start's quadrature is carried along, since a grid would alias a map that stretches it.
    const isCarried = isNoiseFree && time < (at[0] ?? 0) && spent < MOST_CARRIED;
    if (!((exact && fits) || isCarried) || time === limits.steps || count === 0)
      return {
        time,
        cloud: plain(cloud),
        modes: cloud.columns.at(stateSize(step)),
        absorbed,
        atoms,
        twins,
        isExact: exact,
      };
    const overOf = (own: Step) => firstMove(own, isFinite ? 1 : finer(step.data.draws), at, kernels);
    move ??= branching?.move(step, overOf) ?? overOf(step);
    cloud = advance(move, [...cloud.columns, time], cloud.weights, width, sums);
    absorbed.push(sums.slice());
    if (isCarried) redraw?.(cloud.columns, time, randomWord);
    if (twin) {
      twin = advance(move, [...twin.columns, time], twin.weights, width, sums.slice());
      jitter(twin, randomWord);
    }
    exact &&= isFinite;
  }
}

/** A batch's own rule is cheaper and has its moments, but a density that is shown so early needs the points of a full sample. */
function firstMove(whole: Step, refinement: number, at: readonly number[], kernels: Kernels): OverData {
  const step = withFewerRows(whole, refinement);
  const isBatched = step.data.batch > 1 && !at.some((n) => n <= 3) && !latticesOf(step).some(Boolean);
  const batch = isBatched ? batchRuleOf(step, refinement, refinement) : undefined;
  return batch?.over(moveOf(step), kernels, () => {}) ?? overData(moveOf(step), refinement, kernels);
}

/** Adds what a target takes, and what overflows, to `absorbed`. */
function advance(
  over: OverData,
  points: Points,
  masses: Float64Array,
  width: number,
  absorbed: Float64Array,
): Cloud {
  let kept = columnsOf(width + 1, 0);
  let count = 0;
  over(points, masses.length, (point, { weights, values, begin, end }) => {
    if (count + end - begin > kept[0].length)
      kept = kept.map((column) => withRoom(column, count + end - begin));
    for (let i = begin; i < end; i++) {
      let exit = values[width][i];
      for (let k = 0; k < width; k++)
        if (!Number.isFinite((kept[k][count] = values[k][i]))) exit = absorbed.length - 1;
      const mass = masses[point] * weights[i];
      if (exit >= 0) absorbed[exit] += mass;
      else kept[width][count++] = mass;
    }
  });
  const columns = kept.map((column) => column.subarray(0, count));
  return { columns: columns.slice(0, width), weights: columns[width] };
}

/** A cloud on the nodes of a space. */
export interface Deposited {
  readonly mass: Float64Array;
  /** The same masses under linear interpolation. */
  readonly linear: Float64Array;
  /** The mass that belongs on places which the space leaves out. */
  readonly displaced: number;
}

/** The same on a space in layers, for atoms that are in these `modes`. */
export function depositInLayers({ columns, weights }: Cloud, modes: Float64Array, space: Space): Deposited {
  const box = boxOf(space);
  const [mass, linear] = columnsOf(2, space.size);
  const members = Array.from(space.layers!.start, (): number[] => []);
  modes.forEach((mode, atom) => members[mode].push(atom));
  const deposition = depositionFor(box, { linear: true });
  for (const [mode, atoms] of members.entries()) {
    const own = [...columns, weights].map((column) => Float64Array.from(atoms, (atom) => column[atom]));
    deposition.add(own.toSpliced(-1, 0, new Float64Array(atoms.length).fill(-1)), 0, atoms.length);
    mass.set(deposition.masses.subarray(0, box.size), mode * box.size);
    linear.set((deposition.linear ?? deposition.masses).subarray(0, box.size), mode * box.size);
    for (const sums of [deposition.masses, deposition.linear]) sums?.fill(0);
  }
  return { mass, linear, displaced: 0 };
}

export function deposit({ columns, weights }: Cloud, space: Space): Deposited {
  const deposition = depositionFor(space, { linear: true });
  deposition.add([...columns, new Float64Array(weights.length).fill(-1), weights], 0, weights.length);
  const [mass, linear] = [deposition.masses, deposition.linear ?? deposition.masses].map((all) =>
    movedOnto(space, all.slice(0, boxOf(space).size)),
  );
  return { mass: mass.masses, linear: linear.masses, displaced: mass.displaced };
}
