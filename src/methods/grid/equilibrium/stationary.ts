/** Where a chain's mass settles, and how fast, on one grid. */
import { type Chain, lossRates, TooLarge } from "../../../chain/chain.ts";
import { kolmogorovStep } from "../../../chain/equations.ts";
import { layersOf } from "../../../chain/layers.ts";
import { type Mode, slowModes } from "../../../chain/modes.ts";
import { Solver } from "../../../chain/solver.ts";
import { indexAlong, periodOf } from "../../../chain/space.ts";
import {
  byElimination,
  byIteration,
  lostWithin,
  separate,
  type Stationary,
} from "../../../chain/stationary.ts";
import { seal } from "../../../chain/structure.ts";
import { addScaled, dot, normalised, scaled, sumOfMagnitudes, total } from "../../../numerics/arrays.ts";
import type { SharedWork, Work } from "../../../numerics/work.ts";
import type { Problem, Setting } from "../problem.ts";

export interface StationarySolution {
  readonly chain: Chain;
  /** On the setting's space, as are `reached` and `equilibria`: the chain's layers are summed. */
  readonly mass: Float64Array;
  /** Positive where the start leads. */
  readonly reached: Float64Array;
  /** Mass that may be in the wrong place. */
  readonly misplaced: number;
  /** Slowest first. */
  readonly modes: readonly Mode[];
  /** The heaviest node of each closed class that holds mass. */
  readonly equilibria: readonly number[];
  /** The share of the mass that is lost in each step, once it has settled. */
  readonly leak: number;
  /** The share that is lost before it settles. */
  readonly lost: number;
  /** Whether iteration was enough. */
  readonly hasMixed: boolean;
}

/** A loss of less than this in a relaxation time is ignored: far enough out, most rules with a quartic cost blow up. */
export const IGNORED_LOSS = 1e-12;
const LEAST_CLASS = 1e-9;
/** The cells of such a peak, against the core. */
const NARROW_PEAK = 3e-6;

/** The residual of an iteration, against the accuracy that is asked of the mass: it is made in each step of a relaxation. */
const RESIDUAL = 1e-4;
/** The mass that an iteration may misplace if it only checks another. */
const CHECKING = 1e-5;

interface Knowledge {
  /** Whether to look for mass that is lost before it settles. */
  readonly mayLoseEarly: boolean;
  /** Whether learners may run off over a barrier, at a rate below any residual. */
  readonly mayRunOff: boolean;
  /** Those of an earlier grid over this range. */
  readonly modeTimes: readonly number[] | undefined;
  /** Whether that grid has shown that there are no wells that iteration cannot join. */
  readonly mixes: boolean;
  /** The nodes that keep their mass. */
  readonly sealed: readonly number[];
  /** Under a heavy tail, the point to which far weights are thrown back. */
  readonly middle: number | undefined;
}

export async function* stationarySolution(
  problem: Problem<"equilibrium">,
  setting: Setting,
  { mayLoseEarly, mayRunOff, modeTimes, mixes, sealed, middle }: Knowledge,
): SharedWork<StationarySolution> {
  const deposited = yield* problem.deposit(yield* problem.initialAtoms(setting), setting.space);
  const chain = yield* problem.chain(setting, middle);
  for (let first = 0; first < chain.space.size; first += setting.space.size)
    for (const node of sealed) seal(chain, first + node);
  const solver = new Solver(chain, setting);
  const { classes, count, reached } = yield* separate(chain, deposited.linear);
  const straddles = new Set(classes.filter((_, node) => deposited.mass[node] !== 0)).size > 1;
  const start = yield* overAnEpoch(chain, normalised(straddles ? deposited.linear : deposited.mass));

  // The moments of a heavy tail rest on masses far below any residual, and so do those of a very narrow peak.
  const [{ core, finest }, ...others] = setting.mesh;
  const mayIterate =
    (others.length > 0 || finest > NARROW_PEAK * (core[1] - core[0])) &&
    middle === undefined &&
    !mayRunOff &&
    count <= 1 &&
    chain.clock === "steps" &&
    !(yield* solver.dissection(solver.iterationWork / 6));
  const iterated = mayIterate ? yield* byIteration(solver, start, RESIDUAL * setting.accuracy) : undefined;
  let found =
    iterated && (yield* withModes(solver, { ...iterated, classes }, start, mixes ? modeTimes : undefined));
  if (found && found.misplaced < 1 && !mixes && !(yield* isMixed(solver, found, reached)))
    found.misplaced = 1;
  const hasMixed = found !== undefined && found.misplaced <= setting.accuracy;
  if (!hasMixed) {
    const mass = yield* byElimination(solver, start);
    if (mass) found = yield* withModes(solver, { mass, classes, residual: 0 }, start, modeTimes);
  }
  if (!found) throw new TooLarge();

  const { mass, modes } = found;
  const losses = lossRates(chain);
  const leak = Math.abs(dot(mass, losses));
  const horizon = 1e6 * Math.max(modes[0]?.time ?? 1, 1);
  const losesEarly =
    mayLoseEarly && found.residual === 0 && leak * horizon < 1e-6 && losses.some((rate) => rate > 0);
  const lost = losesEarly ? yield* lostWithin(solver, start, horizon) : 0;
  return {
    chain,
    mass: problem.folded(setting.space, mass),
    reached: problem.folded(setting.space, Float64Array.from(reached)),
    misplaced: found.misplaced,
    modes,
    equilibria: [...new Set(classesHolding(mass, classes).map((node) => node % setting.space.size))],
    leak,
    lost,
    hasMixed,
  };
}

/** The mean of the masses over the steps of an epoch. It settles where they do, and has each place in the epoch alike. */
function* overAnEpoch(chain: Chain, start: Float64Array): Work<Float64Array> {
  if (periodOf(chain.space) === 1) return start;
  const [mass, sum] = [start.slice(), start.slice()];
  for (let place = 1; place < periodOf(chain.space); place++) {
    kolmogorovStep(chain, mass);
    addScaled(sum, 1, mass);
    yield chain.generator.productWork;
  }
  return normalised(sum);
}

/**
 * Between wells that exchange mass more slowly than its residual, iteration leaves the mass where it starts, and sees
 * no slow mode. Then another start, spread over all nodes, gives another answer.
 */
function* isMixed(
  solver: Solver,
  { mass, modes, misplaced }: Pick<StationarySolution, "mass" | "modes" | "misplaced">,
  reached: Uint8Array,
): Work<boolean> {
  const residual = CHECKING / misplacedBy(1, modes);
  const spread = Float64Array.from(reached);
  // The modes of the data get the shares that they have in the long run.
  const shares = layersOf(solver.chain.space, mass).map(total);
  layersOf(solver.chain.space, spread).forEach((layer, k) =>
    layer.set(scaled(layer, shares[k] / total(layer) || 0)),
  );
  const other = yield* byIteration(solver, spread, residual);
  const leaked = misplacedBy(Math.abs(dot(other.mass, lossRates(solver.chain))), modes);
  addScaled(other.mass, -1, mass);
  return sumOfMagnitudes(other.mass) <= 10 * (misplaced + CHECKING + leaked);
}

const misplacedBy = (residual: number, [slowest]: readonly Mode[]) =>
  residual === 0 ? 0 : 4 * residual * Math.max(slowest?.time ?? Infinity, 1);

async function* withModes(
  solver: Solver,
  stationary: Stationary,
  start: Float64Array,
  times?: readonly number[],
) {
  const { chain, accuracy } = solver;
  const dissection = stationary.residual === 0 ? yield* solver.dissection() : undefined;
  const disturbance = disturbanceOf(chain, stationary.mass, start);
  const modes = yield* slowModes(chain, stationary, disturbance, dissection, times && { times, accuracy });
  return { ...stationary, modes, misplaced: misplacedBy(stationary.residual, modes) };
}

/** The start's own departure from equilibrium, and a tilt along each axis, which a start in the middle lacks. */
function disturbanceOf({ space }: Chain, mass: Float64Array, start: Float64Array): Float64Array {
  const disturbance = start.slice();
  addScaled(disturbance, -1, mass);
  space.axes.forEach((_, axis) => {
    const tilt = mass.map((share, node) => share * indexAlong(space, axis, node));
    addScaled(tilt, -total(tilt), mass);
    const size = sumOfMagnitudes(tilt);
    if (size > 1e-9) addScaled(disturbance, 1 / (size * (axis + Math.SQRT2)), tilt);
  });
  return disturbance;
}

function classesHolding(mass: Float64Array, classes: Int32Array): number[] {
  const held = new Map<number, { sum: number; heaviest: number }>();
  classes.forEach((label, node) => {
    if (label < 0) return;
    const { sum, heaviest } = held.get(label) ?? { sum: 0, heaviest: node };
    held.set(label, { sum: sum + mass[node], heaviest: mass[node] > mass[heaviest] ? node : heaviest });
  });
  return [...held.values()].filter(({ sum }) => sum > LEAST_CLASS).map(({ heaviest }) => heaviest);
}
