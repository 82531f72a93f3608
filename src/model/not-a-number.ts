/** A step that gives NaN at ordinary weights is a mistake in the model. One that does so by overflow is not. */
import type { Bindings } from "../formula/evaluate.ts";
import { evaluate } from "../formula/evaluate.ts";
import type { Expr } from "../formula/graph.ts";
import { sizeOf } from "../formula/graph.ts";
import { workOf } from "../formula/measure.ts";
import { brief } from "../formula/wording.ts";
import { largestMagnitude } from "../numerics/arrays.ts";
import type { ModelError } from "./error.ts";
import { mistakeAt } from "./site.ts";
import type { Step } from "./step.ts";
import { trials } from "./trials.ts";

/** Beyond this, a weight belongs to a run that diverges. */
const LARGEST_ORDINARY = 1e12;
/** Counted in nodes evaluated, at about a microsecond each. */
const EFFORT_AT_START = 5000;
const EFFORT_AFTER_NAN = 3e7;
const ELEMENTS_PER_NODE = 50;
/** A message shows this many values of the state, and of the exemplar. */
const MOST_SHOWN = 8;

const MAY_OVERFLOW: ReadonlySet<Expr["op"]> = new Set(["add", "sub", "mul", "div", "pow", "exp", "scatter"]);

/** Looks for an exemplar that makes the next state NaN. `state` holds all of the step's state variables, flat. */
export function notANumber(step: Step, state: Float64Array, n: number): ModelError | undefined {
  if (!(largestMagnitude(state) <= LARGEST_ORDINARY) || state.some(Number.isNaN)) return undefined;
  let offset = 0;
  const values = step.state.map(({ labels }) => state.subarray(offset, (offset += labels.length)));
  return search(step, values, n, EFFORT_AFTER_NAN, false);
}

/** A quick look at the first step. Nothing has diverged yet, so even overflow is a mistake. */
export function notANumberAtStart(step: Step): ModelError | undefined {
  const [drawn] = trials(step.startDraws, 1);
  const values = evaluate(
    step.state.map(({ start }) => start),
    new Map([...parametersOf(step), ...drawn]),
  );
  return search(step, values, 0, EFFORT_AT_START, true);
}

const parametersOf = (step: Step) =>
  step.parameters.map(({ variable, values }) => [variable.name, values] as const);

function search(
  step: Step,
  state: Float64Array[],
  n: number,
  effort: number,
  isStart: boolean,
): ModelError | undefined {
  const next = step.state.map((each) => each.next);
  const bindings = new Map(parametersOf(step)).set(step.n.name, Float64Array.of(n));
  step.state.forEach(({ variable }, i) => bindings.set(variable.name, state[i]));
  const each = workOf(
    next,
    (node) => 1 + (node.op === "variable" ? 0 : sizeOf(node.shape) / ELEMENTS_PER_NODE),
  );
  let left = effort / each;
  for (const drawn of trials(step.draws, step.origin.batch)) {
    if (--left < 0 && isStart) break;
    for (const [name, values] of drawn) bindings.set(name, values);
    const culprit = firstNaN(next, bindings);
    if (culprit >= 0) {
      const hasOverflowed = overflows(next, bindings);
      if (isStart || !hasOverflowed) return worded(step, culprit, bindings, hasOverflowed);
    }
    if (left < 0) break;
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

/** The place in the batch of an exemplar that gives NaN by itself. */
function guiltyExemplar(step: Step, next: Expr, bindings: Bindings): number {
  const { batch } = step.origin;
  const only = (from: number, to: number) => {
    const narrowed = new Map(bindings);
    for (const { variable } of step.draws.filter((draw) => draw.variable.shape[0] === batch)) {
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

function worded(step: Step, culprit: number, bindings: Bindings, hasOverflowed: boolean): ModelError {
  const { formulas, data, exemplar } = step.origin;
  const place = Float64Array.of(guiltyExemplar(step, step.state[culprit].next, bindings));
  const values = evaluate(
    data.map(({ value }) => value),
    new Map(bindings).set(exemplar.name, place),
  );
  const names = step.state.filter(({ role }) => role !== "momentum").map(({ variable }) => variable.name);
  const where = [
    ...assignments(
      [...names, ...(step.scheduled ? [step.n.name] : [])].map((name) => [name, bindings.get(name)!]),
    ),
    ...assignments(data.map(({ name }, i) => [name, values[i]])),
  ];
  const advice = hasOverflowed
    ? "A part of it overflows: scale the data, and use sigmoid, softplus or logsumexp in place of exp."
    : "Look for 0 / 0, the root or logarithm of a negative number, or an index with no element; guard it with if(…) or a small constant.";
  const { subject, place: written } = formulas[culprit];
  return mistakeAt(written, `${subject} is not a number (NaN) at ${where.join(", ")}. ${advice}`);
}
