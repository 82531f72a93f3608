/**
 * Where a run of ordinary draws could matter, read off the formulas: noise that multiplies the state, and switches on the
 * state that walkers seldom or never throw. `cloning.ts` drives walkers there.
 */
import { binary, mul, scalar, sub, unary } from "../../formula/build.ts";
import { type Expr, topological, totalSize } from "../../formula/graph.ts";
import { isCondition } from "../../formula/measure.ts";
import { dependents, dependsOn, substitute } from "../../formula/rewrite.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { formulaWork } from "../../kernel/work.ts";
import { stateSize, type StateVariable, type Step, variablesOf } from "../../model/step.ts";
import { columnsOf, concatenated, indices } from "../../numerics/arrays.ts";
import { standardDeviation } from "../../numerics/moments.ts";
import type { Work } from "../../numerics/work.ts";
import { drawsGiven } from "../../quadrature/rare-outcomes.ts";
import { finiteMoments, type Probes } from "./probes.ts";

export interface Switch {
  /** For each walker: larger where it is nearer to throwing the switch, and at least 0 where it can. */
  readonly marginOf: (block: Block) => Float64Array;
  /** Of one walker's margin. */
  readonly work: number;
}

/** The walkers that show which switches are thrown, how often they are looked at, and the exemplars that each is given. */
const PILOT = { walkers: 64, looks: 16, exemplars: 16 };
/** A switch that is thrown in a larger share of the pilot's looks is seen by any sample. */
const COMMON = 0.01;
/** The most margins that are looked at, and the most that are followed. */
const MOST = { margins: 256, switches: 4 };

const LINEAR: ReadonlySet<Expr["op"]> = new Set(["neg", "add", "sub", "gather", "scatter", "loop"]);
const BOUNDED: ReadonlySet<Expr["op"]> = new Set(["sign", "sin", "cos", "tanh", "sigmoid", "argmax"]);

const drawsOf = ({ data }: Step) => data.draws.map(({ variable }) => variable);
const nextOf = ({ state }: Step) => state.map(({ next }) => next);

/** Whether the rule has a `state` of its own, in which it could keep a switch thrown. The mean step shows nothing of that. */
export const hasMemory = ({ state }: Step): boolean => state.some(({ role }) => role === "state");

/** Whether a variable is 0 or 1 for ever once it is, so that throwing its switch again adds nothing. */
export const isLatch = ({ variable, next }: StateVariable): boolean =>
  isCondition(substitute([next], new Map([[variable.name, binary("lt", scalar(0), variable)]]))[0]);

/** Whether the noise, or a part of the state that has taken it in, can scale a deviation of the state. */
export function hasMultiplicativeNoise(step: Step): boolean {
  const [ofState, ofData] = [variablesOf(step), drawsOf(step)].map((own) => dependents(nextOf(step), own));
  const varies = (node: Expr) => ofState.has(node) || ofData.has(node);
  const isLinear = ({ op, args }: Expr) =>
    op === "mul"
      ? !args.every(varies)
      : op === "div"
        ? !varies(args[1])
        : LINEAR.has(op) || args.length === 0;
  return (
    ofData.size > 0 &&
    [...ofState].some((node) => !isLinear(node) && (ofData.has(node) || stateSize(step) > 1))
  );
}

/** Whether a step can grow faster than the state. A walker that goes far enough then blows up within a few steps. */
export function mayExplode(step: Step): boolean {
  const orders = new Map<Expr, number>();
  const orderOf = (node: Expr): number => {
    if (node.op === "variable") return 1;
    const [a = 0, b = 0, c = 0] = node.args.map((arg) => orders.get(arg) ?? 0);
    if (BOUNDED.has(node.op) || isCondition(node)) return 0;
    if (node.op === "exp" || node.op === "pow") return a + b > 0 ? Infinity : 0;
    return node.op === "mul" ? a + b : Math.max(a, b, c);
  };
  for (const node of dependents(nextOf(step), variablesOf(step))) orders.set(node, orderOf(node));
  return nextOf(step).some((next) => (orders.get(next) ?? 0) > 1);
}

/** A `sign` matters where it changes, and an `onset` where it turns positive. An `exponent` matters the more the larger it is. */
interface Margin {
  readonly value: Expr;
  readonly kind: "sign" | "onset" | "exponent";
}

/** Of a `min` or `max` with a fixed side, only leaving that side counts. To reach it is to be clipped, which starts nothing. */
function marginIn({ op, args }: Expr, varies: (node: Expr) => boolean): Margin[] {
  const [a, b] = args as readonly Expr[];
  if ((op === "min" || op === "max") && varies(a) !== varies(b))
    return [{ value: varies(a) === (op === "max") ? sub(a, b) : sub(b, a), kind: "onset" }];
  if (["lt", "le", "eq", "ne", "min", "max"].includes(op)) return [{ value: sub(a, b), kind: "sign" }];
  if (["sign", "tanh", "sigmoid"].includes(op)) return [{ value: a, kind: "sign" }];
  if (op === "softplus") return [{ value: a, kind: "onset" }];
  if (op === "exp") return [{ value: a, kind: "exponent" }];
  return op === "pow" && varies(b)
    ? [{ value: mul(b, unary("log", unary("abs", a))), kind: "exponent" }]
    : [];
}

/**
 * The error of a probability allows for what was not drawn, so a formula that is a condition does not count.
 * In a loop, the first exemplar stands for all.
 */
function marginsOf(step: Step): Margin[] {
  const roots = [
    ...step.H,
    ...step.state.flatMap(({ role, next }) => (role === "state" ? [next] : [])),
    ...step.expectations.flatMap(({ value }) => (isCondition(value) ? [] : [value])),
  ];
  const ofState = dependents(roots, variablesOf(step));
  const firsts = new Map(
    topological(roots).flatMap((node) => (node.op === "loop" ? [[node.index.name, scalar(0)] as const] : [])),
  );
  let size = 0;
  return [...ofState]
    .flatMap((node) => marginIn(node, (arg) => ofState.has(arg)))
    .filter(({ value }) => totalSize([value]) <= MOST.margins - size && (size += totalSize([value])))
    .map(({ value, kind }) => ({ value: substitute([value], firsts)[0], kind }));
}

/** The nearest of the switches that walkers seldom throw in the later half of so many `steps`. A clock's are not random. */
export function* rareSwitches(probes: Probes, steps: number): Work<Switch[]> {
  const { step, kernels, ensemble } = probes;
  const margins = step.data.draws.length > 0 ? marginsOf(step) : [];
  if (margins.length === 0) return [];
  const outputs = margins.map(({ value }) => value);
  const kinds = margins.flatMap(({ value, kind }) => indices(totalSize([value])).map(() => kind));
  const draws = dependsOn(outputs, drawsOf(step)) ? drawsOf(step) : [];
  const { columns } = draws.length > 0 ? drawsGiven(step, [], PILOT.exemplars) : { columns: [] };
  const exemplars = indices(columns[0]?.length ?? 1).map((k) => columns.map((column) => column[k]));
  const inputs = [...variablesOf(step), step.n, ...draws];
  const evaluate = kernels.evaluator({ inputs, outputs, parameters: step.parameters });
  /** For each exemplar, and each margin. */
  const valuesOf = ({ state, n, count }: Block) =>
    exemplars.map((exemplar) => {
      const own = columnsOf(kinds.length, count);
      evaluate([...state, n, ...exemplar], count, own);
      return own;
    });

  const [block, looks] = [ensemble.start(0, PILOT.walkers), [] as Float64Array[][]];
  for (const n of new Set(
    indices(PILOT.looks)
      .map((j) => Math.ceil(steps * (1 - j / (2 * PILOT.looks))))
      .toReversed(),
  ))
    looks.push(...valuesOf(yield* probes.run(block, n)));
  const rare = kinds.flatMap((kind, i) => {
    const isExponent = kind === "exponent";
    const all = concatenated(looks.map((look) => look[i]));
    const sample = finiteMoments(all);
    const side = kind !== "sign" || sample.mean < 0 ? 1 : -1;
    const isCommon = !isExponent && all.filter((x) => side * x > 0).length > COMMON * all.length;
    const isRandom = looks.some((look) => look[i].some((x) => Math.abs(x - look[i][0]) > 0));
    const distance = isExponent
      ? 1 / standardDeviation(sample)
      : Math.abs(sample.mean) / standardDeviation(sample);
    return isRandom && !isCommon ? [{ i, side, distance, offset: isExponent ? sample.high : 0 }] : [];
  });
  let values = columnsOf(kinds.length, 0);
  return rare
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MOST.switches)
    .map(({ i, side, offset }) => ({
      work: exemplars.length * (formulaWork(outputs) + kinds.length),
      marginOf(walkers) {
        const nearest = new Float64Array(walkers.count).fill(-Infinity);
        if (values[0].length < walkers.count) values = columnsOf(kinds.length, walkers.count);
        for (const exemplar of exemplars) {
          evaluate([...walkers.state, walkers.n, ...exemplar], walkers.count, values);
          for (let k = 0; k < nearest.length; k++) {
            const margin = side * values[i][k] - offset;
            if (margin > nearest[k]) nearest[k] = margin;
          }
        }
        return nearest;
      },
    }));
}
