/**
 * A table that is read in epochs. The step is first lowered as if its rows were drawn, and here each row becomes a formula
 * of a few scalars of state, whatever the table's size. Every number in those formulas is whole and at most 2^24, so f32
 * gives the same rows as f64.
 *
 * The rows of a shuffle come from a key, which `keyings.ts` describes. It is drawn at the start, and under `shuffle` for each epoch.
 */
import { add, binary, gather, mul, scalar, select, sub, take, variable } from "../../formula/build.ts";
import { type Expr, stridesOf, type Variable } from "../../formula/graph.ts";
import { replaced, variableNames } from "../../formula/rewrite.ts";
import { lcm, total } from "../../numerics/arrays.ts";
import { type Draw, type Epochs, type Parameter, processVariable, type Step } from "../step.ts";
import { AS_WRITTEN, keyingOf } from "./keyings.ts";
import { arranged } from "./permutations.ts";
import { withFormulas, withMoreState } from "./rewrite.ts";

/** Up to so many steps in an epoch, learners wait for their phase. */
const LONGEST_WAIT = 1024;

/** In a longer epoch, few steps end that of any learner among those that run side by side. */
const LONGEST_DRAWN_AHEAD = 48;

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

/** From a step that has `POSITION` in its state, and whose rows are the draw `row`. */
export function inEpochs(given: Step, order: Epochs["order"], rows: number, row: Variable): Step {
  const { batch } = given.data;
  const period = Math.ceil(rows / batch);
  const short = shortBatch(rows, batch);
  const columns = given.parameters.filter(({ variable: { name } }) => /^column:(?!test:)/.test(name));
  const width = total(columns.map(({ values }) => values.length / rows));
  const {
    parts,
    parameters,
    arrangement,
    rowAt: rowAtPlace,
  } = order === "cycle"
    ? AS_WRITTEN
    : keyingOf(rows, width, { batch, isLast: isLast(period), isRenewed: order === "shuffle" });
  const rowAt = (index: Expr) => {
    const place = add(mul(scalar(batch), POSITION), index);
    return rowAtPlace(short ? binary("min", place, scalar(rows - 1)) : place, index);
  };
  const keysFor = (prefix: string) =>
    parts.map(({ variable: { name }, terms, values }) => {
      const draws = terms.map(({ count }, k): Draw => ({
        variable: variable(`${prefix}:${name}:${k}`),
        law: { kind: "index", count },
      }));
      const sum = draws
        .map((draw, k) => mul(scalar(terms[k].unit), draw.variable))
        .reduce((a, b) => add(a, b));
      return { draws, value: values ? take(values, sum) : sum };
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

  const table = arrangement && columns.length > 0 ? arrangedTable(columns, rows, arrangement) : undefined;
  const drawsOf = (some: typeof first) => some.flatMap(({ draws }) => draws);
  const open: Step = {
    ...withMoreState(given, keys),
    parameters: [...given.parameters, ...parameters, ...(table ? [table.parameter] : [])],
    startDraws: [...given.startDraws, ...drawsOf(first)],
    data: { batch, draws: [...given.data.draws, ...drawsOf(fresh)] },
  };

  const isRow = (node: Expr | undefined) => node?.op === "variable" && node.name === row.name;
  const closed = withFormulas(open, (roots) =>
    replaced(roots, (node, args) => {
      if (node.op === "variable") return batch === 1 && isRow(node) ? rowAt(scalar(0)) : undefined;
      if (node.op === "take" && table?.has(args[0]) && variableNames([node.args[1]]).has(row.name))
        return table.entry(args[0], args[1]);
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

/** The copy of a table from which a shuffle reads. */
function arrangedTable(columns: readonly Parameter[], rows: number, order: Float64Array) {
  const widths = columns.map(({ values }) => values.length / rows);
  const copy = variable("arranged:table", [order.length, total(widths)]);
  const numberOf = (column: Expr) =>
    columns.findIndex(({ variable: { name } }) => column.op === "variable" && column.name === name);
  return {
    parameter: {
      variable: copy,
      values: arranged(
        columns.map(({ values }) => values),
        rows,
        order,
      ),
    },
    has: (column: Expr) => numberOf(column) >= 0,
    entry(column: Expr, row: Expr): Expr {
      const shape = column.shape.slice(1);
      return gather(take(copy, row), shape, {
        offset: total(widths.slice(0, numberOf(column))),
        strides: stridesOf(shape),
      });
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

/** If the last batch is short: a weight for each by its size, so that the mean over an epoch's steps is that over the rows. */
export function rowWeight({ data: { batch, epochs } }: Step): Expr | undefined {
  const short = epochs && shortBatch(epochs.rows, batch);
  if (!short) return undefined;
  const [last, other] = [short.size, batch].map((size) => scalar((size * epochs.period) / epochs.rows));
  return select(short.when, last, other);
}

/** `epochs.open`, with what has been changed in `step` since it was lowered. */
export function reopened({ parameters, targets, expectations }: Step, { open }: Epochs): Step {
  return { ...open, parameters, targets, expectations };
}

/**
 * The step with its learners spread evenly over the places of an epoch, so that the ensemble can be stationary, and its
 * state at any one step is the average over the epoch. Each learner stands still for a random number of steps, below
 * `wait`, and then takes its own path. A long shuffle has no places that differ, and its first epoch is cut short instead.
 * `clock` is the period of any other state that comes round, and the wait covers that too.
 */
export function staggered(given: Step, clock = 1): { step: Step; wait: number } {
  const { order, period = 1 } = given.data.epochs ?? {};
  const isCut = order !== "cycle" && period > LONGEST_WAIT;
  const step = isCut ? cutShort(given, period) : given;
  const count = isCut ? clock : lcm(period, clock);
  if (count === 1) return { step, wait: 0 };
  const phase: Draw = { variable: variable("start:phase"), law: { kind: "index", count } };
  const drawn = { ...step, startDraws: [...step.startDraws, phase] };
  const wait = variable("epoch:wait");
  const held = (own: Expr, next: Expr) => select(wait, own, next);
  const state = step.state.map(({ walked, ...own }) => ({
    ...own,
    next: held(own.variable, own.next),
    ...(walked && { walked: held(own.variable, walked) }),
  }));
  const countdown = processVariable(wait, phase.variable, held(sub(wait, scalar(1)), scalar(0)));
  const waiting = withMoreState({ ...drawn, state }, [countdown]);
  return { step: drawingAhead(waiting), wait: count };
}

/**
 * Learners that are spread over an epoch need new keys at different steps, and a back end that runs many side by side would
 * draw for all of them at each. So they draw together, once in each period, and keep the key until their own epoch ends.
 */
function drawingAhead(step: Step): Step {
  const { epochs } = step.data;
  if (!epochs?.renewal || epochs.period === 1 || epochs.period > LONGEST_DRAWN_AHEAD) return step;
  const { period, renewal } = epochs;
  const beat = variable("epoch:beat");
  const when = binary("le", beat, scalar(0));
  const spares = new Map(epochs.keys.map(({ name }) => [name, variable(`${name}:spare`)]));
  const state = step.state.map((own) => {
    const spare = spares.get(own.variable.name);
    if (!spare) return own;
    return { ...own, next: select(isLast(period), spare, own.walked!), walked: undefined };
  });
  const values = new Map([...spares].map(([name, spare]) => [spare.name, renewal.values.get(name)!]));
  const added = [...spares.values()].map((spare) => ({
    ...processVariable(spare, scalar(0), select(when, values.get(spare.name)!, spare)),
    walked: spare,
  }));
  const count = processVariable(beat, scalar(0), select(when, scalar(period - 1), sub(beat, scalar(1))));
  const ahead = {
    ...epochs,
    keys: [...epochs.keys, ...spares.values()],
    renewal: { ...renewal, when, values },
  };
  return withMoreState({ ...step, state, data: { ...step.data, epochs: ahead } }, [...added, count]);
}

function cutShort(step: Step, period: number): Step {
  const place: Draw = { variable: variable("start:place"), law: { kind: "index", count: period } };
  const state = step.state.map((own) =>
    own.variable.name === POSITION.name ? { ...own, start: place.variable } : own,
  );
  return { ...step, state, startDraws: [...step.startDraws, place] };
}
