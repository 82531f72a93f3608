/** What `mean(…)` and `cost` are over where the data has a memory: one exemplar, with the process in its long-run law. */
import { broadcast, variable } from "../../formula/build.ts";
import { type Expr, topological, type Variable } from "../../formula/graph.ts";
import { dependsOn, substitute } from "../../formula/rewrite.ts";
import { fail, type Span } from "../../formula/syntax.ts";
import { quoted } from "../../formula/wording.ts";
import { autonomousAmong, upstreamOf } from "../process/autonomous.ts";
import { POSITION, positionVariable } from "../process/epochs.ts";
import { longRunData } from "../process/long-run.ts";
import { type Draw, isOfStep, type StateVariable } from "../step.ts";
import { batchOf } from "./batch.ts";
import type { Constants } from "./constants.ts";
import type { DelayLines } from "./delay.ts";
import type { Exemplar } from "./draws.ts";

/** What the step remembers, beside its weights. */
export interface Memory {
  /** The model's own `state`. */
  readonly remembered: readonly StateVariable[];
  readonly lines: DelayLines;
  readonly batch: number;
  readonly startDraws: readonly Draw[];
}

/** `value`, of independent draws in place of the process. `lines` are those that one exemplar at a time would fill. */
export function inLongRun(
  value: Expr,
  exemplar: Exemplar,
  memory: Memory,
  lines: DelayLines,
  constants: Constants,
  weights: readonly Variable[],
  at: Span,
): { value: Expr; draws: readonly Draw[] } {
  const made = [...lines.all.values(), ...batchOf(1, exemplar).state];
  const all = [...made, ...memory.remembered];
  if (upstreamOf([value], all).length === 0) return { value, draws: exemplar.draws };

  const { order } = constants.rule;
  const row = order === "cycle" ? exemplar.table : undefined;
  const frozen = memory.remembered.filter(
    ({ next }) => memory.batch > 1 && topological([next]).some(({ op }) => op === "loop"),
  );
  const single = new Map(
    exemplar.draws
      .filter((draw) => memory.batch > 1 && !isOfStep(draw))
      .map(({ variable: own }) => [own.name, broadcast(own, [memory.batch, ...own.shape])]),
  );
  const written = memory.remembered
    .filter((own) => !frozen.includes(own))
    .map((own) => ({ ...own, next: substitute([own.next], single)[0] }));
  const outside = [...weights, ...frozen.map((own) => own.variable), variable("n")];
  let state = upstreamOf([value], autonomousAmong([...made, ...written], outside));

  const isPlayed =
    row &&
    dependsOn(
      state.map(({ next }) => next),
      [row.row],
    );
  const inTurn = (formula: Expr) =>
    isPlayed ? substitute([formula], new Map([[row.row.name, POSITION]]))[0] : formula;
  if (isPlayed)
    state = [...state.map((own) => ({ ...own, next: inTurn(own.next) })), positionVariable(row.rows)];

  const { parameters } = constants;
  const setting = {
    draws: exemplar.draws,
    startDraws: memory.startDraws,
    parameters: new Map(parameters.all.map((own) => [own.variable.name, own.values])),
    shuffle:
      order === "random" || order === "cycle"
        ? undefined
        : exemplar.table && { ...exemplar.table, order, period: exemplar.table.rows },
  };
  const steady = longRunData([inTurn(value)], state, setting, `long-run:${parameters.all.length}`, weights);
  // Under a batch, `state` sees the first exemplar of each step, and so only some of a sequence.
  const sequences = [
    ...made.map((own) => own.variable),
    ...(order === "random" ? [] : [exemplar.table!.row]),
  ];
  const skipping = written.find(
    (own) => memory.batch > 1 && steady.values.has(own.variable.name) && dependsOn([own.next], sequences),
  );
  if (skipping)
    fail(
      at,
      `the state ${quoted(skipping.variable.name)} sees only the first exemplar of each batch, so a mean over the sequence of all the data cannot follow it. Write it with delay(x, k), which sees them all, or use a batch of 1.`,
    );
  for (const own of steady.parameters) parameters.add(own.variable.name, own.variable.shape, own.values);
  return {
    value: substitute([inTurn(value)], steady.values)[0],
    draws: [...exemplar.draws, ...steady.draws],
  };
}
