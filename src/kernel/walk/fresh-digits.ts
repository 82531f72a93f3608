/**
 * A continuous start has endless random digits, and a rule that stretches distances brings one after another to the front.
 * A walker has 53. The tent map shifts one out at each step and a 0 in, so that every orbit in floating point ends on 0,
 * and next to no real one does. Where no continuous draw refills the last digits, walkers therefore redraw them.
 *
 * The step from w is taken from w + U · a instead, with U uniform on (0, 1) and a tiny share a of the way to the next state.
 * So a walker stays in any convex set that the rule keeps, a state at rest stays, and walls and resets are met exactly.
 * A run in f32 has no digits to spare, and is left to its check in f64.
 */
import { add, binary, mul, scalar, sub, unary, variable } from "../../formula/build.ts";
import { type Expr, topological } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { replaced } from "../../formula/rewrite.ts";
import { type Draw, type Step, variablesOf } from "../../model/step.ts";
import { isContinuous } from "../../numerics/cubature.ts";
import type { Kernels } from "../kernels.ts";
import { stepWork } from "../work.ts";
import { joinedBlock } from "./block.ts";

/**
 * As shares of a value. A formula such as 2w − 1 drops many digits of a small w at once, and a run of zeros that is left
 * unfilled biases the law by its chance. So the share grows as n² from the last digit, which spares a narrow start, to 16 digits.
 */
const REDRAWN = { first: 2 ** -51, most: 2 ** -36, ofMove: 2 ** -8 };
/** Twins start a share `apart` of their size. They have parted at the share `parted`, or at the share `ofSpread` of the spread. */
const TWINS = { count: 16, apart: 2 ** -46, parted: 2 ** -26, ofSpread: 1 / 16, least: 2 ** -42 };
/** Within these bounds, the twins take the steps that cost this share of the run. */
const PILOT = { least: 64, most: 4096, share: 0.02 };
/** These give one of a few values, whatever digits they are given. */
const COARSE = new Set<string>(["lt", "le", "eq", "ne", "sign", "round", "floor", "argmax"]);

/** The names of the variables whose digits reach this formula's value. */
function sourcesOf(root: Expr): Set<string> {
  const reached = new Set([root]);
  for (const node of topological([root]).reverse())
    if (reached.has(node) && !COARSE.has(node.op)) for (const arg of node.args) reached.add(arg);
  return new Set([...reached].flatMap((node) => (node.op === "variable" ? [node.name] : [])));
}

/** For each of the state, whether the digits of the continuous ones of these `draws` reach it, in time. */
function reachedBy({ state }: Step, draws: readonly Draw[]): boolean[] {
  const names = new Set(draws.flatMap((own) => (isContinuous(own.law) ? [own.variable.name] : [])));
  const sources = state.map(({ start, next }) => [...sourcesOf(start), ...sourcesOf(next)]);
  for (let known = 0; known < names.size;) {
    known = names.size;
    state.forEach((own, j) => sources[j].some((name) => names.has(name)) && names.add(own.variable.name));
  }
  return state.map((own) => names.has(own.variable.name));
}

/** Whether a few walkers part from twins that draw the same data, and differ in the last digits of the state that `isDry`. */
function stretches(step: Step, isDry: readonly boolean[], work: number, kernels: Kernels): boolean {
  const ensemble = kernels.ensemble(step, { precision: "f64", seed: 0 });
  const block = ensemble.start(0, TWINS.count);
  const twins = joinedBlock([block]);
  const dry = step.state.flatMap(({ labels }, j) => labels.map(() => isDry[j]));
  twins.state.forEach((column, i) => dry[i] && column.set(column.map((x) => x * (1 - TWINS.apart))));
  const sizes = dry.map(() => 0);
  const haveParted = (column: Float64Array, i: number) => {
    const own = column.subarray(0, TWINS.count).filter(Number.isFinite);
    const [low, high] = [Math.min(...own), Math.max(...own)];
    const size = (sizes[i] = Math.max(sizes[i], -low, high));
    const far = Math.max(TWINS.least * size, Math.min(TWINS.parted * size, TWINS.ofSpread * (high - low)));
    const gaps = column.subarray(0, TWINS.count).map((x, k) => Math.abs(x - twins.state[i][k]));
    return gaps.some((gap) => gap > far && gap < Infinity);
  };
  const affordable = (PILOT.share * work) / (2 * TWINS.count * stepWork(step));
  while (block.n < Math.max(PILOT.least, Math.min(PILOT.most, affordable))) {
    if (block.state.some((column, i) => dry[i] && haveParted(column, i))) return true;
    const steps = Math.ceil((block.n + 1) / 4);
    for (const own of [block, twins]) ensemble.advance(own, steps);
  }
  return false;
}

/** For each of the state, whether it needs fresh digits in a run of this `work`. Undefined if none does, as the formulas mostly show. */
function dryIn(step: Step, work: number, kernels: Kernels): boolean[] | undefined {
  const { state, data } = step;
  if (!step.startDraws.some(({ law }) => isContinuous(law))) return undefined;
  const [isRandom, isRefilled] = [step.startDraws, data.draws].map((draws) => reachedBy(step, draws));
  const isDry = state.map(({ role }, j) => role !== "process" && isRandom[j] && !isRefilled[j]);
  const dry = variablesOf(step).filter((_, j) => isDry[j]);
  const mayFold = state.some(({ next }, j) => isDry[j] && degreeIn(next, dry) > 1);
  return mayFold && stretches(step, isDry, work, kernels) ? isDry : undefined;
}

/**
 * The same for the atoms of a quadrature of the start, after step n. Each value moves a tiny share of the way to that of
 * one other atom, unless it is short, as a wall's is. Undefined if the rule needs no fresh digits.
 */
export function freshDigitsOfAtoms(
  step: Step,
  work: number,
  kernels: Kernels,
): ((columns: readonly Float64Array[], n: number, randomWord: () => number) => void) | undefined {
  const isDry = dryIn(step, work, kernels);
  if (!isDry) return undefined;
  const dry = step.state.flatMap(({ labels }, j) => labels.map(() => isDry[j]));
  return (columns, n, randomWord) => {
    const share = Math.min(REDRAWN.first * (1 + n * n), REDRAWN.most) / 2 ** 32;
    for (const column of columns.filter((_, i) => dry[i])) {
      const other = column[column.length >> 1];
      for (let i = 0; i < column.length; i++)
        if (Math.fround(column[i]) !== column[i]) column[i] += share * randomWord() * (other - column[i]);
    }
  };
}

/** The step as walkers in f64 take it in a run of this `work`. */
export function withFreshDigits(step: Step, work: number, kernels: Kernels): Step {
  const { state, data, n } = step;
  const isDry = dryIn(step, work, kernels);
  if (!isDry) return step;
  const grown = mul(scalar(REDRAWN.first), add(scalar(1), mul(n, n)));
  const share = binary("min", grown, scalar(REDRAWN.most));
  const taken = state.map(({ walked, next }) => walked ?? next);
  const draws: Draw[] = [];
  const moved = new Map<string, Expr>();
  state.forEach(({ variable: w }, j) => {
    if (!isDry[j]) return;
    const [move, u] = [sub(taken[j], w), variable(`noise:digits:${w.name}`, w.shape)];
    const distance = unary("abs", move);
    const reach = binary(
      "min",
      mul(share, add(unary("abs", w), distance)),
      mul(scalar(REDRAWN.ofMove), distance),
    );
    draws.push({ variable: u, law: { kind: "uniform" } });
    moved.set(w.name, add(w, mul(u, mul(unary("sign", move), reach))));
  });
  const walked = replaced(taken, (node) => (node.op === "variable" ? moved.get(node.name) : undefined));
  return {
    ...step,
    state: state.map((own, j) => ({ ...own, walked: walked[j] })),
    data: { ...data, draws: [...draws, ...data.draws] },
  };
}
