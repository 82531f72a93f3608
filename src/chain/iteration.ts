/**
 * GMRES, on the chain taken several steps at a time: with Q = I + ω L, −L (I + Q + … + Qᵐ⁻¹) ω = I − Qᵐ. Products are
 * cheap beside keeping a long basis orthogonal. A preconditioner C goes first, and the steps then act on what it leaves,
 * so the map is I − Qᵐ (I + L C). Backwards, ω differs from node to node.
 */
import { SharedBasis } from "../kernel/linear/basis.ts";
import { addScaled, columnsOf, largestMagnitude, sumOfMagnitudes } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { gmres } from "../numerics/krylov.ts";
import type { Work } from "../numerics/work.ts";
import type { Chain } from "./chain.ts";
import type { Direction } from "./elimination.ts";
import type { Preconditioner } from "./lumping.ts";

export interface Solution {
  readonly x: Float64Array;
  /** The residual over the right-hand side: by the largest entry backwards, and by the sum forwards. */
  readonly residual: number;
}

interface Aids {
  /** For a backward system. */
  readonly preconditioner?: Preconditioner;
  /** Adds a term to L, for a system that L alone leaves singular. */
  readonly extra?: (x: Float64Array, result: Float64Array) => void;
}

/** ω is below 1, so that no power of a periodic chain is I. */
const LAZINESS = 0.9;
/** How often an iteration starts again from its residual. */
const MOST_ROUNDS = 9;
/** A residual within this many times the accuracy is not worth another round. */
const CLOSE = 3;
/** An iteration's basis may hold this many numbers, within these bounds on its vectors. */
const BASIS = { numbers: 3e7, fewest: 20, most: 120 };
/** How many steps of the chain make one product of an iteration. */
const STEPS = { fewest: 3, most: 24 };
/** Fewer steps make better use of each, but a basis then reaches less far. So the first round has this share of them. */
const FIRST_SHARE = 1 / 4;
/** A preconditioner has a basis of this size, and is dropped after a round that does not lower the residual so many times. */
const TRIAL = { basis: 64, gain: 100 };
/**
 * GMRES measures its residual in the Euclidean norm, so a round aims `AIM` times below the accuracy. It never tries to
 * lower the residual by a factor beyond `DEEPEST_FALL`.
 */
const [AIM, DEEPEST_FALL] = [30, 1e-11];
/** One pass of Gram–Schmidt loses orthogonality as the square of the residual's fall, so it serves up to a fall of this much. */
const ONE_PASS = 1e-5;

/** x with −L x = b, or with −x L = b, to a residual of `accuracy` if that can be had. */
export function* iterate(
  chain: Chain,
  direction: Direction,
  b: Float64Array,
  accuracy: number,
  { preconditioner, extra }: Aids = {},
): Work<Solution> {
  const { generator, space } = chain;
  const pace = LAZINESS / (chain.clock === "steps" ? 1 : largestMagnitude(generator.diagonal));
  const paces =
    direction === "backward" && chain.clock === "steps" && !extra ? yield* pacesOf(chain) : undefined;
  const [product, left, guess] = columnsOf(3, space.size);
  const apply = (x: Float64Array) => {
    generator[direction === "forward" ? "push" : "pull"](x, 0, product);
    extra?.(x, product);
    return product;
  };
  /** Adds to `x` a rough solution for the right-hand side y, and returns what that leaves of y. */
  const relaxed = (y: Float64Array, steps: number, x?: Float64Array) => {
    left.set(y);
    const advance = (factor: number, move: Float64Array) => {
      if (x) addScaled(x, factor, move);
      addScaled(left, factor, apply(move));
    };
    if (preconditioner) advance(1, preconditioner.solve(y, guess));
    for (let step = 0; step < steps; step++) {
      advance(pace, paces ? multiplied(paces, left, guess) : left);
    }
    return left;
  };
  const change = (y: Float64Array, steps: number) => subtracted(y, relaxed(y, steps));
  const balanced = Math.min((COST.orthogonalising * space.size) / generator.productWork, STEPS.most);
  const most = Math.max(BASIS.fewest, Math.min(BASIS.most, Math.floor(BASIS.numbers / space.size)));
  const basis = new SharedBasis(space.size, chain.team);
  const size = direction === "forward" ? sumOfMagnitudes : largestMagnitude;
  const x = new Float64Array(space.size);
  let [rest, residual, fullRounds] = [b, 1, 0];
  for (let round = 0; round < MOST_ROUNDS && residual > (round > 0 ? CLOSE : 1) * accuracy; round++) {
    const isQuick = round === 0 || preconditioner !== undefined;
    const steps = Math.max(STEPS.fewest, Math.round(isQuick ? FIRST_SHARE * balanced : balanced));
    const work =
      steps * generator.productWork + (preconditioner ? preconditioner.work + generator.productWork : 0);
    const aim = Math.max(accuracy / (AIM * residual), DEEPEST_FALL);
    basis.clear(aim > ONE_PASS ? 1 : 2);
    const progress = gmres(
      (y) => change(y, steps),
      rest,
      aim,
      preconditioner ? Math.min(TRIAL.basis, most) : most,
      basis,
    );
    let next = progress.next();
    for (; !next.done; next = progress.next()) yield work + 4 * COST.basis * space.size * next.value;
    relaxed(next.value, steps, x);
    rest = apply(x).slice();
    addScaled(rest, 1, b);
    const gain = residual / (residual = size(rest) / (size(b) || 1));
    if (!(gain > TRIAL.gain)) preconditioner = undefined;
    // GMRES lowers another norm, so the first full round may raise this one.
    if (!isQuick && fullRounds++ > 0 && !(gain > 2)) break;
  }
  return { x, residual };
}

function multiplied(a: Float64Array, b: Float64Array, result: Float64Array): Float64Array {
  for (let i = 0; i < result.length; i++) result[i] = a[i] * b[i];
  return result;
}

/** a − b, in the place of b. */
function subtracted(a: Float64Array, b: Float64Array): Float64Array {
  for (let i = 0; i < b.length; i++) b[i] = a[i] - b[i];
  return b;
}

/**
 * Where a step is much shorter than a cell, a node would take thousands of steps to learn of its neighbours. So each goes
 * as many times faster as keeps the magnitudes in its row of ω L from summing to more than 1.
 */
function* pacesOf({ generator }: Chain): Work<Float64Array> {
  yield COST.pacing * generator.productWork;
  const sums = generator.pullMagnitudes(new Float64Array(generator.diagonal.length).fill(1));
  return generator.diagonal.map((own, node) => {
    const sum = Math.abs(own) + sums[node];
    return sum > 0 ? Math.max(1, 1 / sum) : 1;
  });
}
