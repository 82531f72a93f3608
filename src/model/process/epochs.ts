/**
 * A table that is read in epochs. The step is first lowered as if its rows were drawn, and here each row becomes a formula
 * of a few scalars of state, whatever the table's size. Every number in those formulas is whole and at most 2^24, so f32
 * gives the same rows as f64.
 *
 * A shuffle of N rows is keyed. Up to 8 rows, the key picks one of all N! permutations. Beyond that, place i of an epoch
 * has the row Q[(P[(a − s·i) mod N] − b) mod N]. Q is a fixed random permutation, which is applied to the table beforehand,
 * and the key is P from a pool of random permutations, the offsets a and b, and a stride s that is coprime to N. So each
 * place is exactly uniform, and for a prime N below 2^17 so is each pair of places.
 */
import { add, binary, mul, scalar, select, sub, take, unary, variable } from "../../formula/build.ts";
import type { Expr, Variable } from "../../formula/graph.ts";
import { replaced } from "../../formula/rewrite.ts";
import { indices } from "../../numerics/arrays.ts";
import { greatestDivisor } from "../../numerics/finite-chain.ts";
import { type Draw, type Epochs, type Parameter, processVariable, type Step } from "../step.ts";
import { mixed, MOST_LISTED, poolOf } from "./permutations.ts";
import { withFormulas, withMoreState } from "./rewrite.ts";

/** From so many rows on the stride is 1, which reads the pool in order and so spares the cache. */
const LONG_TABLE = 2 ** 17;
/** Up to so many steps in an epoch, learners wait for their phase. */
const LONGEST_WAIT = 1024;

/** How many batches of the epoch have been taken. */
export const POSITION = variable("epoch:position");

const isLast = (period: number) => binary("le", scalar(period - 1), POSITION);

export function positionVariable(period: number) {
  const next = select(isLast(period), scalar(0), add(POSITION, scalar(1)));
  return {
    ...processVariable(POSITION, scalar(0), next),
    longRun: { kind: "index", count: period } as const,
  };
}

/** The number of exemplars in a step, if the last batch of an epoch is short. */
export function shortBatch(rows: number, batch: number): { when: Expr; size: number } | undefined {
  return rows % batch === 0 ? undefined : { when: isLast(Math.ceil(rows / batch)), size: rows % batch };
}

/** A part of a key: `value` of a whole number below `count`. */
interface Part {
  readonly variable: Variable;
  readonly count: number;
  readonly value?: (drawn: Expr) => Expr;
  /** Within an epoch. Default: it stays. */
  readonly next?: Expr;
}

interface Keying {
  readonly parts: readonly Part[];
  readonly parameters: readonly Parameter[];
  /** The row of the exemplar at this index of the batch. */
  readonly rowAt: (index: Expr) => Expr;
}

function keyingOf(order: Epochs["order"], rows: number, batch: number): Keying {
  const short = shortBatch(rows, batch);
  const placeAt = (index: Expr) => {
    const place = add(mul(scalar(batch), POSITION), index);
    return short ? binary("min", place, scalar(rows - 1)) : place;
  };
  if (order === "cycle") return { parts: [], parameters: [], rowAt: placeAt };

  const parameter = (name: string, values: Float64Array) => ({
    variable: variable(`epoch:${name}`, [values.length]),
    values,
  });
  const [member, slot, turn, stride] = ["member", "slot", "turn", "stride"].map((name) =>
    variable(`epoch:${name}`),
  );
  const pool = parameter("pool", poolOf(rows));
  const count = pool.values.length / rows;
  const picked = count > 1 ? [{ variable: member, count, value: (k: Expr) => mul(scalar(rows), k) }] : [];
  const pooled = (place: Expr) => take(pool.variable, count > 1 ? add(member, place) : place);
  if (rows <= MOST_LISTED)
    return { parts: picked, parameters: [pool], rowAt: (index) => pooled(placeAt(index)) };

  const longest = rows < LONG_TABLE ? Math.min(rows, 2 ** 23 / batch) : 2;
  const coprime = indices(Math.floor(longest)).filter((s) => greatestDivisor(rows, s) === 1);
  const strides = parameter("strides", Float64Array.from(coprime));
  const strided = { variable: stride, count: coprime.length, value: (k: Expr) => take(strides.variable, k) };
  const wrapped = (x: Expr) => add(x, select(binary("lt", x, scalar(0)), scalar(rows), scalar(0)));
  const slotAfter = (steps: Expr) => {
    const x = sub(slot, coprime.length > 1 ? mul(steps, stride) : steps);
    if (batch === 1 || coprime.length === 1) return wrapped(x);
    return wrapped(sub(x, mul(scalar(rows), unary("round", mul(x, scalar(1 / rows))))));
  };
  const taken = short ? select(short.when, scalar(short.size), scalar(batch)) : scalar(batch);
  return {
    parts: [
      ...picked,
      { variable: slot, count: rows, next: slotAfter(taken) },
      { variable: turn, count: rows },
      ...(coprime.length > 1 ? [strided] : []),
    ],
    parameters: [pool, strides],
    rowAt: (index) => wrapped(sub(pooled(batch === 1 ? slot : slotAfter(index)), turn)),
  };
}

/** From a step that has `POSITION` in its state, and whose rows are the draw `row`. */
export function inEpochs(given: Step, order: Epochs["order"], rows: number, row: Variable): Step {
  const { batch } = given.data;
  const period = Math.ceil(rows / batch);
  const { parts, parameters, rowAt } = keyingOf(order, rows, batch);
  const keysFor = (prefix: string) =>
    parts.map(({ variable: { name }, count, value }): Draw & { value: Expr } => {
      const drawn = variable(`${prefix}:${name}`);
      return { variable: drawn, law: { kind: "index", count }, value: value?.(drawn) ?? drawn };
    });
  const [first, fresh] = [keysFor("start"), order === "shuffle" ? keysFor("key") : []];
  const keys = parts.map(({ variable: own, next = own }, k) =>
    fresh.length === 0
      ? processVariable(own, first[k].value, next)
      : {
          ...processVariable(own, first[k].value, select(isLast(period), fresh[k].value, next)),
          walked: next,
        },
  );

  const isColumn = ({ variable: { name } }: Parameter) => name.startsWith("column:");
  const columns = order !== "cycle" && rows > MOST_LISTED ? given.parameters.filter(isColumn) : [];
  const copies = new Map(
    columns.map(({ variable: { name, shape }, values }) => [
      name,
      { variable: variable(`mixed:${name}`, shape), values: mixed(values, rows) },
    ]),
  );
  const drawsOf = (some: typeof first) => some.map(({ variable: own, law }) => ({ variable: own, law }));
  const open: Step = {
    ...withMoreState(given, keys),
    parameters: [...given.parameters, ...parameters, ...copies.values()],
    startDraws: [...given.startDraws, ...drawsOf(first)],
    data: { batch, draws: [...given.data.draws, ...drawsOf(fresh)] },
  };

  const isRow = (node: Expr | undefined) => node?.op === "variable" && node.name === row.name;
  const closed = withFormulas(open, (roots) =>
    replaced(roots, (node, args) => {
      if (node.op === "variable")
        return batch === 1 && isRow(node) ? rowAt(scalar(0)) : copies.get(node.name)?.variable;
      if (batch === 1 || !isRow(node.args[0])) return undefined;
      return rowAt(node.op === "gather" ? scalar(node.offset) : args[1]);
    }),
  );
  const renewal = {
    when: isLast(period),
    draws: drawsOf(fresh),
    values: new Map(fresh.map(({ value }, k) => [parts[k].variable.name, value])),
  };
  const epochs = { order, rows, period, row, keys: parts.map((part) => part.variable), open };
  return {
    ...closed,
    data: {
      batch,
      draws: open.data.draws.filter((draw) => !isRow(draw.variable)),
      epochs: { ...epochs, ...(fresh.length > 0 && { renewal }) },
    },
  };
}

/**
 * The same state, moved by rows that are drawn with replacement. Under a shuffle, that is the law of any one row that a
 * learner may meet next. Other steps come back as they are.
 */
export function withDrawnRows(step: Step): Step {
  const { epochs } = step.data;
  return epochs && epochs.order !== "cycle" ? reopened(step, epochs) : step;
}

/** `epochs.open`, with what has been changed in `step` since it was lowered. */
export function reopened({ parameters, targets, expectations }: Step, { open }: Epochs): Step {
  return { ...open, parameters, targets, expectations };
}

/**
 * The step with its learners spread evenly over the places of an epoch, so that the ensemble can be stationary, and its
 * state at any one step is the average over the epoch. Each learner stands still for a random number of steps, below
 * `wait`, and then takes its own path. A long shuffle has no places that differ, and its first epoch is cut short instead.
 */
export function staggered(step: Step): { step: Step; wait: number } {
  const { epochs } = step.data;
  if (!epochs || epochs.period === 1) return { step, wait: 0 };
  const phase: Draw = { variable: variable("start:phase"), law: { kind: "index", count: epochs.period } };
  const drawn = { ...step, startDraws: [...step.startDraws, phase] };
  if (epochs.order !== "cycle" && epochs.period > LONGEST_WAIT) {
    const state = step.state.map((own) =>
      own.variable.name === POSITION.name ? { ...own, start: phase.variable } : own,
    );
    return { step: { ...drawn, state }, wait: 0 };
  }
  const wait = variable("epoch:wait");
  const held = (own: Expr, next: Expr) => select(wait, own, next);
  const state = step.state.map(({ walked, ...own }) => ({
    ...own,
    next: held(own.variable, own.next),
    ...(walked && { walked: held(own.variable, walked) }),
  }));
  const countdown = processVariable(wait, phase.variable, held(sub(wait, scalar(1)), scalar(0)));
  return { step: withMoreState({ ...drawn, state }, [countdown]), wait: epochs.period };
}
