/** A model and the settings of one question → one step of a Markov chain. */
import { variable } from "../../formula/build.ts";
import { MOST_OPERATIONS, TOO_MANY_OPERATIONS } from "../../formula/compile.ts";
import type { Bindings } from "../../formula/evaluate.ts";
import { type Expr, totalSize, type Variable } from "../../formula/graph.ts";
import { workOf } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import { fail } from "../../formula/syntax.ts";
import { quoted, withCommas } from "../../formula/wording.ts";
import type { Model } from "../checked.ts";
import { ModelError } from "../error.ts";
import { MOST_WEIGHTS } from "../limits.ts";
import { autonomousAmong, upstreamOf } from "../process/autonomous.ts";
import { inEpochs, POSITION, positionVariable, shortBatch } from "../process/epochs.ts";
import { pruned } from "../process/rewrite.ts";
import { usualValuesOf, withRareValues } from "../rare-draws.ts";
import type { Rule } from "../read/rule.ts";
import { type ModelOptions, withSettings } from "../read/settings.ts";
import { Site } from "../read/site.ts";
import {
  type Origin,
  parameterBindings,
  startGiven,
  type StateVariable,
  type Step,
  weightCount,
} from "../step.ts";
import { type Batch, batchOf } from "./batch.ts";
import { Constants } from "./constants.ts";
import { Draws, exemplarOf } from "./draws.ts";
import { Lattices } from "./lattice.ts";
import { notANumberAtStart } from "./not-a-number.ts";
import { observablesOf, type Observation } from "./observables.ts";
import { optimized } from "./optimizers.ts";
import { batchSizeOf, momentumOf, rateOf } from "./pace.ts";
import { clipped, moved, signedMoves, stateVariable, updatesOf } from "./updates.ts";
import { declare } from "./variables.ts";

export interface Lowering extends ModelOptions, Observation {}

/** The model's rule with these settings. */
export function ruleWith(model: Model, settings: ModelOptions): Rule {
  if (!((model as Model | undefined)?.rule?.site instanceof Site)) {
    throw new ModelError("This is not a model. Make one with defineModel, parseModel or readModel.");
  }
  return withSettings(model.rule, settings);
}

export function lower(model: Model, settings: Lowering = {}): Step {
  const step = stepOf(ruleWith(model, settings), settings);
  const mistake = isNeverTaken(step) ? undefined : notANumberAtStart(step);
  if (mistake) throw mistake;
  return step;
}

export function stepOf(rule: Rule, observation: Observation): Step {
  const constants = new Constants(rule);
  const startDraws = new Draws("start", constants);
  const { weights, state: memory } = declare(constants, startDraws);
  const exemplar = exemplarOf(constants);
  const { order } = rule;
  const { table } = exemplar;
  const rows = order === "random" ? Infinity : table!.rows;
  const size = Math.min(batchSizeOf(constants), rows);
  const batch = batchOf(size, exemplar, rows < Infinity ? shortBatch(rows, size) : undefined);
  const n = variable("n");
  const rate = rateOf(constants, n);
  const isPlain = momentumOf(constants) === 0 && !rule.optimizer;

  const own = [...weights, ...memory].map(({ variable: each }): [string, Expr] => [each.name, each]);
  const meanings = {
    weights: weights.map((weight) => weight.variable),
    names: new Map([...own, ["n", n], ["rate", rate]]),
  };
  const updates = updatesOf(constants, meanings, memory, batch);
  const { moves, draws: choice } = rule.signRule ? signedMoves(updates.H) : { moves: updates.H, draws: [] };
  const draws = [...batch.draws, ...choice];
  const lattices = new Lattices(
    { weights: isPlain ? weights : [], H: moves, rate, draws: [...startDraws.all, ...draws] },
    constants,
  );
  const { H, beta, state: slots } = optimized(constants, weights, lattices.withTies(moves));

  const remembered = memory.map((declared, i) => stateVariable(declared, "state", updates.next[i]));
  const state = [...moved(weights, H, rate, beta), ...remembered, ...slots].map((each, i): StateVariable => {
    const counted = lattices.moved(i, H[i]);
    if (!counted) return each;
    const walked = clipped(weights[i], counted);
    return { ...each, walked, next: rule.signRule ? walked : each.next };
  });
  const open = weights.map(({ variable: { name, shape } }) => variable(`H:${name}`, shape));
  const starts = [...startDraws.all, ...exemplar.chains.map(({ start }) => start)];
  const observables = observablesOf(
    constants,
    meanings,
    exemplar,
    { remembered, lines: updates.lines, batch: size, startDraws: starts },
    observation,
  );
  const [targets, expectations] = [observables.targets, observables.expectations].map((some) =>
    some.map(({ name, value }) => ({ name, value: lattices.withTies([value])[0] })),
  );

  const observed = [...targets, ...expectations].map(({ value }) => value);
  const read = [...state.map((each) => each.next), ...observed, updates.loss, observables.progress];
  const process = processOf(
    read.filter((formula) => formula !== undefined),
    [...updates.lines.all.values(), ...batch.state],
    [...state.map((each) => each.variable), n],
  );
  const isOrdered =
    rows < Infinity &&
    dependsOn(
      [...state, ...process].map((each) => each.next),
      [table!.row, POSITION],
    );
  if (isOrdered) process.push(positionVariable(Math.ceil(rows / size)));
  state.push(...process);

  const next = state.map((each) => each.next);
  const step: Step = {
    state,
    parameters: constants.parameters.all,
    startDraws: starts,
    data: { draws, batch: batch.size },
    n,
    scheduled: dependsOn([...next, ...targets.map((target) => target.value)], [n]),
    signRule: rule.signRule,
    rate,
    momentum: beta,
    H,
    open: {
      variables: open,
      next: [...moved(weights, open, rate, beta), ...remembered, ...slots, ...process].map(
        (each) => each.next,
      ),
    },
    loss: updates.loss,
    ...observables,
    targets,
    expectations,
    origin: originOf(rule, state, batch),
  };
  const drawn = withRareDraws(checkedForSize(pruned(step), rule));
  if (order === "random" || !isOrdered) return drawn;
  return inEpochs(drawn, order, rows, variable(table!.row.name, size > 1 ? [size] : []));
}

/** Those of the lines and chains that `roots` read. A line that is fed by any of the `others` is `state` like a user's. */
function processOf(roots: Expr[], all: StateVariable[], others: Variable[]): StateVariable[] {
  if (all.length === 0) return [];
  const used = upstreamOf(roots, all);
  const autonomous = autonomousAmong(used, others);
  return [
    ...used
      .filter((own) => !autonomous.includes(own))
      .map((own): StateVariable => ({ ...own, role: "state" })),
    ...autonomous,
  ];
}

function withRareDraws(step: Step): Step {
  const { state, loss, data, startDraws, parameters } = step;
  const known = new Map(parameters.map((own) => [own.variable.name, own.values]));
  const [starts, moves] = [state.map(({ start }) => start), state.map(({ next }) => next)];
  return {
    ...step,
    startDraws: withRareValues(startDraws, starts, known),
    data: {
      ...data,
      draws: withRareValues(data.draws, loss ? [...moves, loss] : moves, known, () => trialStates(step)),
    },
  };
}

/** The start, and a state to each side of it, since weights that start at 0 hide whatever they multiply. */
function trialStates(step: Step): Bindings[] {
  const start = startGiven(step, usualValuesOf(step.startDraws));
  return [0, 1, -1].map((side) => {
    const state = new Map(parameterBindings(step));
    step.state.forEach(({ variable: { name } }, i) =>
      state.set(
        name,
        start[i].map((value) => value + (side * (Math.abs(value) || 1)) / 2),
      ),
    );
    return state;
  });
}

function originOf(rule: Rule, state: readonly StateVariable[], batch: Batch): Origin {
  const formulas = state.map(({ variable: own, role }) => {
    const name = own.name.replace("momentum:", "");
    if (role === "process" || name.startsWith("delay:"))
      return { subject: name.startsWith("delay:") ? "a delay line" : "the data", place: rule.site.place() };
    if (name.startsWith("optimizer:"))
      return { subject: "the optimizer's state", place: rule.site.at("optimizer").place() };
    if (role === "state")
      return { subject: `the next ${quoted(name)}`, place: rule.site.at("state", name, "next").place() };
    if (rule.update)
      return { subject: `the update of ${quoted(name)}`, place: rule.site.at("update", name).place() };
    return { subject: `the derivative of the loss by ${quoted(name)}`, place: rule.site.at("loss").place() };
  });
  const data = Array.from(batch.data, ([name, value]) => ({ name, value }));
  return { formulas, data, exemplar: batch.index };
}

/** No learner of so many weights is simulated, and to their moments a batch of any size is one exemplar. */
const isNeverTaken = (step: Step) => step.data.batch > 1 && weightCount(step) > MOST_WEIGHTS;

function checkedForSize(step: Step, rule: Rule): Step {
  const drawn = totalSize(step.data.draws.map((draw) => draw.variable));
  const operations = drawn + workOf(step.state.map(({ next }) => next));
  if (operations <= MOST_OPERATIONS * (isNeverTaken(step) ? step.data.batch : 1)) return step;
  const culprit = step.data.batch > 1 ? rule.batch : (rule.update?.values().next().value ?? rule.loss!);
  return fail(culprit, `${TOO_MANY_OPERATIONS}, and this one would take ${withCommas(operations)}.`);
}
