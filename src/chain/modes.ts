/** The modes in which a disturbance of an equilibrium dies out. */
import { SharedBasis } from "../kernel/linear/basis.ts";
import { addScaled, dot, lengthOf, total } from "../numerics/arrays.ts";
import { KrylovSpace } from "../numerics/krylov.ts";
import type { Component } from "../numerics/ritz.ts";
import type { Work } from "../numerics/work.ts";
import type { Chain } from "./chain.ts";
import type { Dissection } from "./dissection.ts";
import { eliminate } from "./elimination.ts";
import { kolmogorovStep } from "./equations.ts";
import { layersOf } from "./layers.ts";
import { periodOf } from "./space.ts";
import type { Stationary } from "./stationary.ts";

export interface Mode {
  /** The steps in which it falls by e. */
  readonly time: number;
  /** The relative error of that. Infinite if a slower mode was sighted and not found. */
  readonly error: number;
  /** The steps of one oscillation; infinite if it has none. */
  readonly period: number;
  masses(): Float64Array;
}

/** A linear map whose outer eigenvalues belong to slow modes. */
interface Search {
  apply(this: void, x: Float64Array): Float64Array;
  /** Of one product. */
  readonly work: number;
  readonly basis: number;
  /** An eigenvalue below this share of the largest is rounding. */
  readonly rounding: number;
  modeOf(this: void, pair: Component): Mode;
}

/** A mode that is less of the disturbance than this lives where the weights do not go. */
const LEAST_AMPLITUDE = 1e-5;
/** The largest residual of a mode that counts as found, relative to its eigenvalue. */
const WORST_RESIDUAL = 1e-3;
/** The products that each Krylov space takes. */
const BASIS = { inverse: 24, power: 36, fewest: 8 };
/** A space grows to at most so many times that, for a mode that has not converged and has at least this amplitude. */
const [MOST_GROWTH, HINT] = [4, 1e-2];
/** Odd, so that a mode that alternates keeps its sign. */
const POWER = 7;
/** The rounding in a disturbance, in an eigenvalue of the inverse relative to the largest, and in one of a power. */
const ROUNDING = { disturbance: 1e-12, inverse: 1e-9, power: 1e-14 };
/** Powers of P find no mode that takes more steps than this. */
const BEYOND_POWERS = 1e4;
/** An oscillation that takes more steps than this to decay is the period of the chain, and no mode. */
const ENDLESS = 1e9;
/** A mode of the powers is a new one if it is slower than the inverse's by this factor. */
const DISTINCT = 1.01;

/** The share of a true mode's moves that may be withheld while it falls by e. */
const MOST_WITHHELD = 0.5;

/** A space that only has to find known modes again is looked at after each so many products. */
const STRIDE = 6;

/** What a full search has found on a coarser grid. */
export interface Expected {
  /** The times of the slowest modes. */
  readonly times: readonly number[];
  /** The relative error that will do for the slowest. */
  readonly accuracy: number;
}

/**
 * The slowest modes of `disturbance`, whose sum is 0, slowest first. Modes that never fall, in a periodic chain, are left out.
 * Powers are taken only until they show the `expected` ones.
 */
export async function* slowModes(
  chain: Chain,
  { mass, classes }: Stationary,
  disturbance: Float64Array,
  dissection: Dissection | undefined,
  expected?: Expected,
): AsyncGenerator<number, Mode[]> {
  if (!(lengthOf(disturbance) > ROUNDING.disturbance)) return [];
  const { componentsOf } = await import("../numerics/ritz.ts");
  const ofClasses = deflation(mass, classes);
  const deflate =
    periodOf(chain.space) > 1 ? (x: Float64Array) => withoutPhases(chain, mass, ofClasses(x)) : ofClasses;
  const start = deflate(disturbance.slice());
  const modes: Mode[] = [];
  let hasSlower = false;
  /** Adds the modes that a map shows. Its space grows while it hints at an oscillation that outlasts them all. */
  function* search({ apply, work, basis, rounding, modeOf }: Search, again?: Expected): Work<void> {
    const [space, known] = [
      new KrylovSpace(start, new SharedBasis(start.length, chain.team)),
      slowestTime(modes),
    ];
    for (let size = again ? 2 * STRIDE : basis; ; size += size < basis ? STRIDE : size) {
      while (!space.isClosed && space.size < size) yield work + space.extend(deflate(apply(space.newest)));
      const all = componentsOf(space);
      const largest = Math.max(...all.map(({ re, im }) => Math.hypot(re, im)));
      const pairs = all.filter(({ re, im }) => Math.hypot(re, im) > rounding * largest);
      const found = pairs
        .filter(isFound)
        .map(modeOf)
        .filter((mode) => mode.time > DISTINCT * known && !isHeldBack(chain, mode));
      const slowest = Math.max(known, slowestTime(found));
      const hints = pairs.filter((pair) => !isFound(pair) && pair.im > 0 && pair.amplitude > HINT);
      hasSlower = slowest > 0 && hints.some((pair) => outlasts(modeOf(pair), slowest));
      const isEnough = !hasSlower && (size >= basis || bearsOut(found, again!));
      if (isEnough || space.isClosed || size >= MOST_GROWTH * basis) return void modes.push(...found);
    }
  }
  if (dissection) yield* search(yield* byInverse(chain, dissection, heaviestNodes(mass, classes)));
  // An overshooting step has slow modes near −1, far from the 1 about which the inverse looks.
  const isAsExpected = expected !== undefined && !hasSlower && bearsOut(modes, expected);
  if (chain.clock === "steps" && slowestTime(modes) <= BEYOND_POWERS && !isAsExpected)
    yield* search(byPowers(chain), dissection ? undefined : expected);
  return modes
    .filter(({ time, period }) => !(time > ENDLESS && period < Infinity))
    .sort((a, b) => b.time - a.time)
    .map((mode) => (hasSlower ? { ...mode, error: Infinity } : mode));
}

/** Whether it lasts only because the moves that would end it lead to nodes that are left out. */
function isHeldBack({ withheld }: Chain, mode: Mode): boolean {
  const sizes = withheld && mode.masses().map(Math.abs);
  return sizes !== undefined && mode.time * dot(sizes, withheld!) > MOST_WITHHELD * total(sizes);
}

const slowestTime = (modes: readonly Mode[]) => Math.max(0, ...modes.map(({ time }) => time));

function bearsOut(found: readonly Mode[], { times, accuracy }: Expected): boolean {
  const modes = found.toSorted((a, b) => b.time - a.time);
  const isSame = (time: number, k: number) => Math.abs(Math.log(modes[k]?.time / time)) < Math.log(DISTINCT);
  return times.length > 0 && times.every(isSame) && modes[0].error <= accuracy;
}

const isFound = ({ re, im, amplitude, residual }: Component) =>
  amplitude > LEAST_AMPLITUDE && residual < WORST_RESIDUAL * Math.hypot(re, im);

/** Of a mode that has not converged. It may even seem to grow. */
const outlasts = ({ time, error }: Mode, slowest: number) =>
  (DISTINCT + Math.min(error, 1) / 2) / time < 1 / slowest;

/** Takes the equilibria out of a vector, in place. */
function deflation(mass: Float64Array, classes: Int32Array): (x: Float64Array) => Float64Array {
  const labels = new Set(classes.filter((label, node) => label >= 0 && mass[node] !== 0));
  if (labels.size <= 1) return (x) => (addScaled(x, -total(x), mass), x);
  // Nothing leaves a closed class, so what the others do is seen as well with all its masses set to 0.
  return (x) => {
    const sums = new Map<number, [number, number]>();
    classes.forEach((label, node) => {
      const [own, all] = sums.get(label) ?? [0, 0];
      if (label >= 0) sums.set(label, [own + x[node], all + mass[node]]);
    });
    classes.forEach((label, node) => {
      const [own, all] = sums.get(label) ?? [0, 0];
      if (label >= 0) x[node] = all === 0 ? 0 : x[node] - (own / all) * mass[node];
    });
    return x;
  };
}

/** Takes out, in place, what goes round the layers of an epoch for ever: it leaves each layer with the sum 0. */
function withoutPhases({ space }: Chain, mass: Float64Array, x: Float64Array): Float64Array {
  const settled = layersOf(space, mass);
  layersOf(space, x).forEach((layer, mode) => {
    if (total(settled[mode]) > 0) addScaled(layer, -total(layer) / total(settled[mode]), settled[mode]);
  });
  return x;
}

/** 1 at the node with the most mass, overall and in each closed class. */
function heaviestNodes(mass: Float64Array, classes: Int32Array): Float64Array {
  const best = new Map<number, number>();
  let heaviest = 0;
  classes.forEach((label, node) => {
    if (mass[node] > mass[heaviest]) heaviest = node;
    if (label >= 0 && !(mass[best.get(label) ?? -1] >= mass[node])) best.set(label, node);
  });
  const pins = new Float64Array(mass.length);
  for (const node of [heaviest, ...best.values()]) pins[node] = 1;
  return pins;
}

/** A leak at the `pins` makes −L regular, and changes no solution whose right-hand side sums to 0. */
function* byInverse(chain: Chain, dissection: Dissection, pins: Float64Array): Work<Search> {
  const factors = yield* eliminate({ ...chain, absorbed: [...chain.absorbed, pins] }, dissection, 0);
  return {
    apply: (x) => factors.forward(x),
    work: dissection.solveWork,
    basis: BASIS.inverse,
    rounding: ROUNDING.inverse,
    modeOf: (pair) => fromInverse(chain, pair),
  };
}

/** In epochs each mode has a copy for each turn of phase, and a power of whole epochs makes those one. */
function byPowers(chain: Chain): Search {
  const power = periodOf(chain.space) * Math.ceil(POWER / periodOf(chain.space));
  return {
    apply(x) {
      const result = x.slice();
      for (let step = 0; step < power; step++) kolmogorovStep(chain, result);
      return result;
    },
    work: power * chain.generator.productWork,
    basis: Math.max(BASIS.fewest, Math.ceil((BASIS.power * POWER) / power)),
    rounding: 0,
    modeOf: (pair) => fromPower(chain, pair, power),
  };
}

/** An eigenvalue θ of −L⁻¹ belongs to λ = −1 / θ. */
function fromInverse({ clock }: Chain, { re, im, residual, part }: Component): Mode {
  const size = Math.hypot(re, im);
  const [real, imaginary] = [-re / size / size, im / size / size];
  const [rate, turn] =
    clock === "steps"
      ? [-Math.log1p(2 * real + real ** 2 + imaginary ** 2) / 2, Math.atan2(imaginary, 1 + real)]
      : [-real, imaginary];
  return {
    time: 1 / rate,
    error: residual / (size * size * Math.abs(rate)),
    period: (2 * Math.PI) / turn,
    masses: part,
  };
}

function fromPower({ generator }: Chain, { re, im, residual, part }: Component, power: number): Mode {
  const factor = Math.hypot(re, im);
  const rate = -Math.log(factor) / power;
  const mode = {
    time: 1 / rate,
    error: (residual / factor + ROUNDING.power) / Math.abs(power * rate),
    masses: part,
  };
  if (im === 0) return { ...mode, period: re < 0 ? 2 : Infinity };
  // The power hides how fast a mode turns. By an angle θ and a factor r in each step, v P² + r² v = 2 r cos θ · v P.
  const [size, before] = [Math.exp(-rate), part()];
  const now = generator.push(before, 1);
  const cosine =
    (dot(generator.push(now, 1), now) + size ** 2 * dot(before, now)) / (2 * size * dot(now, now));
  return { ...mode, period: (2 * Math.PI) / Math.acos(Math.max(-1, Math.min(cosine, 1))) };
}
