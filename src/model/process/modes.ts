/**
 * The finite part of a step's data process, as a Markov chain of its own. Its states are called modes. A mode is:
 *
 * - under `cycle`, the place in the epoch;
 * - under `shuffle`, the set of rows that the epoch has used;
 * - under `shuffle-once`, a permutation and the place in it, so that each permutation is a closed class;
 * - the state of each `markov`, and the values of finite `state` that does not see the weights;
 * - and where a model has several of these, all of them together.
 *
 * Each edge gives the rule its data: the rows of the batch, the values of the finite state, and the draws that move that.
 * Given the edge, all other draws are independent, so the weights take an ordinary step, which is `Modes.step`. The law of
 * the weights at step n is then one measure for each mode, and pₙ₊₁(to) = Σ probability · (that step) pₙ(from). Two edges
 * may join the same modes with different data. `longRunOf` and `periodOf` in `numerics/finite-chain.ts` take `Modes`.
 */
import { variable } from "../../formula/build.ts";
import { type Bindings, evaluate } from "../../formula/evaluate.ts";
import { type Expr, sizeOf, type Variable } from "../../formula/graph.ts";
import { dependsOn, substitute, variableNames } from "../../formula/rewrite.ts";
import { indices, product } from "../../numerics/arrays.ts";
import type { FiniteChain } from "../../numerics/finite-chain.ts";
import { type Draw, type Epochs, parameterBindings, type StateVariable, type Step } from "../step.ts";
import { autonomousOf, linesAmong, upstreamOf } from "./autonomous.ts";
import { POSITION, reopened } from "./epochs.ts";
import { allOrders, MOST_LISTED } from "./permutations.ts";
import { observedIn, pruned, withState } from "./rewrite.ts";

/** State that a user wrote counts as finite if it has no more edges than this by itself. */
export const FEW_EDGES = 2048;
/** A set of rows is the bits of one number. */
const MOST_SHUFFLED = 30;

/** The values of a variable for each edge, or for each mode, one after another. */
export interface Column {
  readonly variable: Variable;
  readonly values: Float64Array;
}

/** Edges are in the order of `from`, and modes in the order in which they are first reached. */
export interface ModeChain extends FiniteChain {
  /** For each edge, the data that it gives the rule. */
  readonly given: readonly Column[];
  /** For each mode, the values of the finite state. */
  readonly held: readonly Column[];
}

export interface Modes extends ModeChain {
  /**
   * The step without the finite state, in which `given` are parameters, with the values of edge 0. Targets and expectations
   * read a mode's state through the parameters of `held`, with the values of mode 0. `along` and `inMode` put in others,
   * which compiles nothing; or make these variables inputs of an evaluator. Delay lines and other state remain.
   */
  readonly step: Step;
}

/** What may happen next. `to` is the mode of the epoch that it leads to. */
interface Branch {
  readonly probability: number;
  readonly values: Bindings;
  readonly to: number;
}

/** The modes of an epoch, as numbers. Both give undefined if there are more than `most` branches. */
interface Order {
  start(): readonly Branch[] | undefined;
  after(mode: number, most: number): readonly Branch[] | undefined;
}

const SURE: readonly Branch[] = [{ probability: 1, values: new Map(), to: 0 }];

/** The ways to pick `size` of `items`. */
function* picks(items: readonly number[], size: number, isOrdered: boolean): Generator<number[]> {
  if (size === 0) return yield [];
  for (const [i, item] of (isOrdered ? items : items.slice(0, items.length - size + 1)).entries())
    for (const rest of picks(isOrdered ? items.toSpliced(i, 1) : items.slice(i + 1), size - 1, isOrdered))
      yield [item, ...rest];
}

function orderOf({ order, rows, period, row }: Epochs, batch: number, isOrdered: boolean): Order {
  // The rule ignores the places past the end of a short batch.
  const branch = (position: number, picked: ArrayLike<number>, to: number, probability = 1): Branch => ({
    probability,
    to,
    values: new Map([
      [POSITION.name, Float64Array.of(position)],
      [row.name, new Float64Array(batch).map((_, j) => picked[Math.min(j, picked.length - 1)])],
    ]),
  });
  if (order === "shuffle") {
    const after = (used: number, most: number) => {
      const left = indices(rows).filter((i) => !(used & (1 << i)));
      const all: number[][] = [];
      for (const picked of picks(left, Math.min(batch, left.length), isOrdered))
        if (all.push(picked) > most) return undefined;
      const to = (picked: number[]) =>
        left.length > batch ? picked.reduce((set, i) => set | (1 << i), used) : 0;
      return all.map((picked) => branch((rows - left.length) / batch, picked, to(picked), 1 / all.length));
    };
    return { start: () => (rows <= MOST_SHUFFLED || period === 1 ? SURE : undefined), after };
  }
  if (order === "shuffle-once" && rows > MOST_LISTED)
    return { start: () => undefined, after: () => undefined };
  const pool = order === "cycle" ? new Float64Array(rows).map((_, i) => i) : allOrders(rows);
  const members = pool.length / rows;
  return {
    start: () => indices(members).map((k) => ({ ...SURE[0], probability: 1 / members, to: k * period })),
    after(mode) {
      const position = mode % period;
      const first = ((mode - position) / period) * rows;
      const picked = pool.subarray(first + position * batch, first + Math.min(rows, (position + 1) * batch));
      return [branch(position, picked, mode - position + ((position + 1) % period))];
    },
  };
}

/** All the values of these draws together, unless one is continuous or they are more than `most`. */
function outcomesOf(draws: readonly Draw[], most: number): readonly Branch[] | undefined {
  const counts = draws.map(({ variable: { shape }, law }) =>
    law.kind === "index" ? law.count ** sizeOf(shape) : Infinity,
  );
  if (product(counts) > most) return undefined;
  const all = indices(product(counts)).map((number): Branch => {
    let probability = 1;
    const values = draws.map(({ variable: { name, shape }, law }) => {
      const digit = () => {
        const { count, probabilities } = law as Extract<Draw["law"], { kind: "index" }>;
        const value = number % count;
        number = (number - value) / count;
        probability *= probabilities?.[value] ?? 1 / count;
        return value;
      };
      return [name, new Float64Array(sizeOf(shape)).map(digit)] as const;
    });
    return { probability, values: new Map(values), to: 0 };
  });
  return all.filter(({ probability }) => probability > 0);
}

/** What moves some state. */
export interface Setting {
  readonly draws: readonly Draw[];
  readonly startDraws: readonly Draw[];
  readonly parameters: Bindings;
}

const drawnIn = (roots: readonly Expr[], draws: readonly Draw[]) =>
  draws.filter((draw) => dependsOn(roots, [draw.variable]));

/**
 * The modes of `state`, which reads no other state, by a search from the start. Edges give the variables in `wanted`, and
 * those that differ in nothing else are one. Undefined if it takes more than `most` branches, or reads a continuous draw.
 */
export function chainOf(
  state: readonly StateVariable[],
  { draws, startDraws, parameters }: Setting,
  most: number,
  wanted: readonly Variable[] = [],
  order: Order = { start: () => SURE, after: () => SURE },
): ModeChain | undefined {
  const [starts, moves] = [state.map(({ start }) => start), state.map(({ next }) => next)];
  const [beginnings, firsts] = [order.start(), outcomesOf(drawnIn(starts, startDraws), most)];
  const outcomes = outcomesOf(drawnIn(moves, draws), most);
  if (!beginnings || !firsts || !outcomes || beginnings.length * firsts.length > most) return undefined;

  const bindings = new Map(parameters);
  const bind = (values: Bindings) => values.forEach((value, name) => bindings.set(name, value));
  const modes: { epoch: number; values: Float64Array[] }[] = [];
  const numbers = new Map<string, number>();
  const numberOf = (epoch: number, formulas: readonly Expr[]) => {
    const values = evaluate(formulas, bindings);
    const key = `${epoch} ${values.join()}`;
    if (!numbers.has(key)) numbers.set(key, modes.push({ epoch, values }) - 1);
    return numbers.get(key)!;
  };
  const start: number[] = [];
  for (const beginning of beginnings) {
    for (const first of firsts) {
      bind(first.values);
      const mode = numberOf(beginning.to, starts);
      start[mode] = (start[mode] ?? 0) + beginning.probability * first.probability;
    }
  }

  const [from, to, probability, ...given] = indices(3 + wanted.length).map((): number[] => []);
  let left = most;
  for (const [mode, { epoch, values }] of modes.entries()) {
    const branches = order.after(epoch, left);
    if (!branches || (left -= branches.length * outcomes.length) < 0) return undefined;
    if (!values.every((own) => own.every(Number.isFinite))) return undefined;
    state.forEach((own, i) => bindings.set(own.variable.name, values[i]));
    const edges = new Map<string, number>();
    for (const branch of branches) {
      bind(branch.values);
      for (const outcome of outcomes) {
        bind(outcome.values);
        const [next, data] = [numberOf(branch.to, moves), wanted.map(({ name }) => bindings.get(name)!)];
        const key = `${next} ${data.join()}`;
        if (!edges.has(key)) {
          edges.set(key, from.push(mode) - 1);
          to.push(next);
          probability.push(0);
          data.forEach((own, k) => own.forEach((x) => given[k].push(x)));
        }
        probability[edges.get(key)!] += branch.probability * outcome.probability;
      }
    }
  }
  return {
    start: Float64Array.from(modes, (_, mode) => start[mode] ?? 0),
    from: Int32Array.from(from),
    to: Int32Array.from(to),
    probability: Float64Array.from(probability),
    given: wanted.map((own, k) => ({ variable: own, values: Float64Array.from(given[k]) })),
    held: state.map((own, i) => ({
      variable: own.variable,
      values: Float64Array.from(modes.flatMap(({ values }) => [...values[i]])),
    })),
  };
}

/**
 * Undefined if there are more than `most` edges, or the order cannot be listed: `shuffle-once` beyond 8 rows. A step with no
 * finite process has one mode and one edge. `withLines` counts delay lines of finite data among the finite state.
 */
export function modesOf(given: Step, most: number, { withLines = false } = {}): Modes | undefined {
  const { epochs, batch } = given.data;
  const ofEpoch = new Set([POSITION, ...(epochs?.keys ?? [])].map(({ name }) => name));
  const whole = epochs ? reopened(given, epochs) : given;
  const step = withState(whole, (own) => !ofEpoch.has(own.variable.name));
  const draws = step.data.draws.filter((draw) => draw.variable.name !== epochs?.row.name);
  const setting = { draws, startDraws: step.startDraws, parameters: parameterBindings(step) };

  const autonomous = autonomousOf(step);
  const lines = new Set(linesAmong(autonomous).map((line) => line.variable.name));
  const seeds = autonomous.filter((own) => {
    const group = upstreamOf([own.variable], autonomous);
    const formulas = group.flatMap(({ start, next }) => [start, next]);
    if (lines.has(own.variable.name))
      return (
        withLines &&
        drawnIn(formulas, [...draws, ...step.startDraws]).every(({ law }) => law.kind === "index")
      );
    if (own.role === "process") return true;
    const alone = upstreamOf([own.variable], autonomousOf(whole));
    return chainOf(alone, { ...setting, draws: whole.data.draws }, FEW_EDGES) !== undefined;
  });
  const finite = upstreamOf(
    seeds.map((own) => own.variable),
    autonomous,
  );
  const rest = withState(step, (own) => !finite.includes(own));

  const read = variableNames([...rest.state.map(({ next }) => next), ...(rest.loss ? [rest.loss] : [])]);
  const moving = drawnIn(
    finite.map(({ next }) => next),
    draws,
  );
  const fixed = [
    ...[...finite, ...moving].map((own) => own.variable),
    ...(epochs ? [epochs.row, POSITION] : []),
  ];
  // Other state sees the first exemplar of a batch, or each in turn, and so does a rule that has a Markov chain beside the rows.
  const isOrdered = step.state.some(({ role }) => role === "state" || role === "process");
  const wanted = fixed.filter(({ name }) => read.has(name));
  const chain = chainOf(finite, setting, most, wanted, epochs && orderOf(epochs, batch, isOrdered));
  if (!chain) return undefined;

  const held = chain.held.map(({ variable: { name, shape }, values }) => ({
    variable: variable(`mode:${name}`, shape),
    values,
  }));
  const observed = observedIn(rest);
  const images = substitute(observed, new Map(finite.map((own, i) => [own.variable.name, held[i].variable])));
  const seen = (value: Expr) => images[observed.indexOf(value)];
  const ordinary = pruned({
    ...rest,
    parameters: [...rest.parameters, ...[...chain.given, ...held].map((column) => entryOf(column, 0))],
    data: { batch, draws: draws.filter((draw) => !moving.includes(draw)) },
    targets: rest.targets.map(({ name, value }) => ({ name, value: seen(value) })),
    expectations: rest.expectations.map(({ name, value }) => ({ name, value: seen(value) })),
    progress: rest.progress && seen(rest.progress),
  });
  return { ...chain, held, step: ordinary };
}

function entryOf({ variable: own, values }: Column, k: number): Column {
  return { variable: own, values: values.subarray(k * sizeOf(own.shape), (k + 1) * sizeOf(own.shape)) };
}

function withEntries(step: Step, entries: readonly Column[]): Step {
  const named = new Map(entries.map((entry) => [entry.variable.name, entry]));
  return { ...step, parameters: step.parameters.map((own) => named.get(own.variable.name) ?? own) };
}

/** The step whose targets and expectations are those of this mode. */
function inMode({ step, held }: Modes, mode: number): Step {
  return withEntries(
    step,
    held.map((column) => entryOf(column, mode)),
  );
}

/** The ordinary step along an edge. Its targets and expectations are those of the mode that it leads to. */
export function along(modes: Modes, edge: number): Step {
  return withEntries(
    inMode(modes, modes.to[edge]),
    modes.given.map((column) => entryOf(column, edge)),
  );
}
