/** A step that gives NaN at ordinary weights is a mistake in the model. One that does so by overflow is not. */
import { filled } from "../../formula/build.ts";
import { type Bindings, evaluate } from "../../formula/evaluate.ts";
import { type Expr, sizeOf } from "../../formula/graph.ts";
import { workOf } from "../../formula/measure.ts";
import { replaced } from "../../formula/rewrite.ts";
import { brief } from "../../formula/wording.ts";
import type { Law } from "../../numerics/law.ts";
import { randomWords } from "../../numerics/random.ts";
import type { ModelError } from "../error.ts";
import { withDrawnRows } from "../process/epochs.ts";
import { mistakeAt } from "../read/site.ts";
import { type Draw, isOfStep, type Step } from "../step.ts";

/** Beyond this, a weight belongs to a run that diverges. */
const LARGEST_ORDINARY = 1e12;
/** Counted in nodes evaluated, at about a microsecond each. */
const EFFORT_AT_START = 5000;
const EFFORT_AFTER_NAN = 3e7;
const ELEMENTS_PER_NODE = 50;
/** A message shows this many values of the state, and of the exemplar. */
const MOST_SHOWN = 8;

const MAY_OVERFLOW: ReadonlySet<Expr["op"]> = new Set(["add", "sub", "mul", "div", "pow", "exp", "scatter"]);

/**
 * Looks for an exemplar that makes the next state NaN. `state` holds all of the step's state variables, flat.
 * Given `draws`, one for each of the step's, it tries those alone.
 */
export function notANumber(
  step: Step,
  state: Float64Array,
  n: number,
  draws?: readonly Float64Array[],
): ModelError | undefined {
  if (!state.every((x) => Math.abs(x) <= LARGEST_ORDINARY)) return undefined;
  let offset = 0;
  const values = step.state.map(({ labels }) => state.subarray(offset, (offset += labels.length)));
  const given = draws && [new Map(step.data.draws.map(({ variable }, i) => [variable.name, draws[i]]))];
  const bindings = firstFailure(step, values, n, given ?? affordableTrials(step, EFFORT_AFTER_NAN));
  return bindings && !overflows(nextOf(step), bindings) ? worded(step, bindings) : undefined;
}

/** A quick look at the first step. Nothing has diverged yet, so even overflow is a mistake. */
export function notANumberAtStart(given: Step): ModelError | undefined {
  const step = withDrawnRows(given);
  const [drawn] = trials(step.startDraws, 1);
  const starts = step.state.map(({ start }) => start);
  const values = evaluate(starts, new Map([...parametersOf(step), ...drawn]));
  const bindings = firstFailure(step, values, 0, affordableTrials(step, EFFORT_AT_START));
  return bindings && worded(step, bindings);
}

const nextOf = (step: Step) => step.state.map(({ next }) => next);

const parametersOf = (step: Step) =>
  step.parameters.map(({ variable, values }) => [variable.name, values] as const);

function* affordableTrials(step: Step, effort: number): Generator<Bindings> {
  const evaluating = workOf(
    nextOf(step),
    (node) => 1 + (node.op === "variable" ? 0 : sizeOf(node.shape) / ELEMENTS_PER_NODE),
  );
  const drawing = step.data.draws.reduce(
    (all, { variable }) => all + sizeOf(variable.shape) / ELEMENTS_PER_NODE,
    0,
  );
  let left = Math.floor(effort / (evaluating + drawing));
  if (left === 0) return;
  for (const drawn of trials(step.data.draws, step.data.batch)) {
    yield drawn;
    if (--left === 0) return;
  }
}

/** The values of all variables in the first trial that gives NaN. */
function firstFailure(
  step: Step,
  state: Float64Array[],
  n: number,
  tried: Iterable<Bindings>,
): Bindings | undefined {
  const next = nextOf(step);
  const bindings = new Map(parametersOf(step)).set(step.n.name, Float64Array.of(n));
  step.state.forEach(({ variable }, i) => bindings.set(variable.name, state[i]));
  for (const drawn of tried) {
    for (const [name, values] of drawn) bindings.set(name, values);
    if (firstNaN(next, bindings) >= 0) return bindings;
  }
  return undefined;
}

const firstNaN = (roots: Expr[], bindings: Bindings) =>
  evaluate(roots, bindings).findIndex((values) => values.some(Number.isNaN));

/** Whether some operation goes from finite numbers to infinity, other than at a pole such as 1 / 0. */
function overflows(roots: Expr[], bindings: Bindings): boolean {
  let found = false;
  evaluate(roots, bindings, (node, values, args) => {
    if (!MAY_OVERFLOW.has(node.op)) return;
    const operands = (i: number) =>
      node.op === "scatter" ? args[0] : Float64Array.from(args, (arg) => arg[i]);
    const isPole = (i: number) => node.op !== "scatter" && operands(i).includes(0);
    found ||= values.some(
      (x, i) => Math.abs(x) === Infinity && operands(i).every(Number.isFinite) && !isPole(i),
    );
  });
  return found;
}

/** An index with no element, if it causes the NaN. One in a branch that is not taken does not. */
function strayIndex(next: Expr, bindings: Bindings): { index: number; length: number } | undefined {
  const strays = new Map<Expr, { index: number; length: number }>();
  evaluate([next], bindings, (node, _, args) => {
    if (node.op !== "take" && node.op !== "put") return;
    const [[index], [length]] = [args[1], (node.op === "take" ? node.args[0] : node).shape];
    const isSound = Number.isInteger(index) && index >= 0 && index < length;
    if (!isSound && !Number.isNaN(index)) strays.set(node, { index, length });
  });
  // They are mended one after another, until the NaN goes.
  const mended = new Set<Expr>();
  for (const [node, stray] of strays) {
    mended.add(node);
    const trial = replaced([next], (own) => (mended.has(own) ? filled(own.shape, 1) : undefined));
    if (firstNaN(trial, bindings) < 0) return stray;
  }
  return undefined;
}

/** The place in the batch of an exemplar that gives NaN by itself. */
function guiltyExemplar(step: Step, next: Expr, bindings: Bindings): number {
  const { batch } = step.data;
  const only = (from: number, to: number) => {
    const narrowed = new Map(bindings);
    for (const { variable } of step.data.draws.filter((draw) => batch > 1 && !isOfStep(draw))) {
      const all = bindings.get(variable.name)!;
      const width = all.length / batch;
      narrowed.set(
        variable.name,
        all.map((_, i) => all[from * width + (i % ((to - from) * width))]),
      );
    }
    return narrowed;
  };
  let [from, to] = [0, batch];
  while (to - from > 1) {
    const middle = (from + to) >> 1;
    if (firstNaN([next], only(from, middle)) === 0) to = middle;
    else from = middle;
  }
  return from;
}

function assignments(pairs: (readonly [name: string, values: Float64Array])[]): string[] {
  const shown = pairs.slice(0, MOST_SHOWN).map(([name, values]) => {
    const items = [
      ...Array.from(values.subarray(0, MOST_SHOWN), brief),
      ...(values.length > MOST_SHOWN ? ["…"] : []),
    ];
    return `${name} = ${values.length === 1 ? items[0] : `[${items.join(", ")}]`}`;
  });
  return pairs.length > MOST_SHOWN ? [...shown, "…"] : shown;
}

function worded(step: Step, bindings: Bindings): ModelError {
  const culprit = firstNaN(nextOf(step), bindings);
  const { formulas, data, exemplar } = step.origin;
  const place = Float64Array.of(guiltyExemplar(step, step.state[culprit].next, bindings));
  const values = evaluate(
    data.map(({ value }) => value),
    new Map(bindings).set(exemplar.name, place),
  );
  const names = step.state.map(({ variable }) => variable.name).filter((name) => !name.includes(":"));
  const where = [
    ...assignments(
      [...names, ...(step.scheduled ? [step.n.name] : [])].map((name) => [name, bindings.get(name)!]),
    ),
    ...assignments(data.map(({ name }, i) => [name, values[i]])),
  ];
  const { subject, place: written } = formulas[culprit];
  const stray = strayIndex(step.state[culprit].next, bindings);
  if (stray) {
    const fault = Number.isInteger(stray.index) ? "out of range" : "not a whole number";
    return mistakeAt(
      written,
      `an index is ${fault} in ${subject}, at ${where.join(", ")}: there is no element ${brief(stray.index)} among ${stray.length}. An index that changes as the rule runs must be a whole number from 0 to ${stray.length - 1}.`,
    );
  }
  const advice = overflows(nextOf(step), bindings)
    ? "A part of it overflows: scale the data, and use sigmoid, softplus or logsumexp in place of exp."
    : "Look for 0 / 0, a singular matrix in solve(…), or the root or logarithm of a negative number; guard it with if(…) or a small constant.";
  return mistakeAt(written, `${subject} is not a number (NaN) at ${where.join(", ")}. ${advice}`);
}

/** Where the draws cannot all be listed, there are at least this many trials. */
const SAMPLE = 4096;

/** A typical value. Student's tails are left out: a value there is no likelier to give NaN. */
function typical(law: Law, uniform: () => number): number {
  if (law.kind === "index") return Math.floor(uniform() * law.count);
  if (law.kind === "uniform") return uniform();
  const exponential = -Math.log(uniform());
  return law.kind === "exponential"
    ? exponential
    : Math.sqrt(2 * exponential) * Math.cos(2 * Math.PI * uniform());
}

/** Draws with which to try a step: every combination of the first exemplar's finite ones, and a sample of the rest. */
function* trials(draws: readonly Draw[], batch: number): Generator<Map<string, Float64Array>> {
  const word = randomWords(0);
  const uniform = () => (word() + 0.5) / 2 ** 32;
  for (let trial = 0, count = 1; trial < count; trial++) {
    let [combinations, isSampled] = [1, false];
    const drawn = draws.map(({ variable: { name, shape }, law }) => {
      const counted = law.kind === "index" ? Math.ceil(sizeOf(shape) / batch) : 0;
      const values = new Float64Array(sizeOf(shape)).map((_, i) => {
        if (law.kind !== "index" || i >= counted || combinations > SAMPLE) {
          isSampled = true;
          return typical(law, uniform);
        }
        const value = Math.floor(trial / combinations) % law.count;
        combinations *= law.count;
        return value;
      });
      return [name, values] as const;
    });
    count = Math.max(combinations, isSampled ? SAMPLE : 1);
    yield new Map(drawn);
  }
}
