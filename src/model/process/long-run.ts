/**
 * A data process in its long-run law, as formulas of independent draws. Finite state is drawn from its stationary law some
 * steps back, and then run forward on fresh draws until it has filled the delay lines. So the taps of a line are as
 * correlated as its source makes them, and under `cycle` they are consecutive rows. Those of a shuffle are in `recent-rows.ts`.
 * `inputs.ts` gives the law of other state that multiplies the weights.
 */
import { mul, reshape, stack, take, variable } from "../../formula/build.ts";
import type { Expr, Variable } from "../../formula/graph.ts";
import { dependsOn, substitute, variableNames } from "../../formula/rewrite.ts";
import { longRunOf } from "../../numerics/finite-chain.ts";
import { type Draw, type Parameter, parameterBindings, type StateVariable, type Step } from "../step.ts";
import { autonomousOf, type Line, linesAmong, linesOf, upstreamOf } from "./autonomous.ts";
import { POSITION, rowWeight, withDrawnRows } from "./epochs.ts";
import { inputsAmong, originOf } from "./inputs.ts";
import { chainOf, FEW_EDGES, type Setting } from "./modes.ts";
import { recentRows, type Shuffle, stepsFor } from "./recent-rows.ts";
import { observedIn, pruned, withFormulas, withState } from "./rewrite.ts";

export interface LongRunData {
  /** Variable's name → its value, of the new draws and parameters. State that has no such law is absent. So is a shuffle's row, unless state remembers it. */
  readonly values: ReadonlyMap<string, Expr>;
  /** Independent of each other, and of the step's own. */
  readonly draws: readonly Draw[];
  readonly parameters: readonly Parameter[];
}

/** State that has a few values and keeps coming back to each. A latch, a counter or a constant drawn at the start has not. */
function recurrentChainOf(group: readonly StateVariable[], setting: Setting) {
  const chain = chainOf(group, setting, FEW_EDGES);
  if (!chain || chain.start.length === 1) return undefined;
  const { law, classes } = longRunOf(chain);
  return classes === 1 && law.filter((p) => p > 0).length > 1 ? { law, held: chain.held } : undefined;
}

/** For the `autonomous` state that `roots` read. The names of what is new begin with `prefix`. */
export function longRunData(
  roots: readonly Expr[],
  autonomous: readonly StateVariable[],
  setting: Setting & { readonly shuffle?: Shuffle },
  prefix: string,
  weights: readonly Variable[],
): LongRunData {
  const state = upstreamOf(roots, autonomous);
  const [draws, parameters]: [Draw[], Parameter[]] = [[], []];
  const drawn = (name: string, law: Draw["law"], shape: readonly number[] = []) =>
    draws[draws.push({ variable: variable(`${prefix}:${name}`, shape), law }) - 1].variable;

  const allLines = linesAmong(state);
  const written = state.filter(
    (own) => !own.longRun && !allLines.some((line) => line.variable === own.variable),
  );
  const seeds = written.filter((own) => recurrentChainOf(upstreamOf([own.variable], state), setting));
  const group = upstreamOf(
    seeds.map((own) => own.variable),
    state,
  );
  const chain = seeds.length > 0 ? recurrentChainOf(group, setting) : undefined;
  /** The finite state, as many steps back as it takes to fill the lines that it feeds. */
  const first = new Map<string, Expr>();
  if (chain) {
    const mode = drawn("mode", { kind: "index", count: chain.law.length, probabilities: chain.law });
    for (const { variable: own, values } of chain.held) {
      const table = variable(`${prefix}:modes:${own.name}`, [chain.law.length, ...own.shape]);
      parameters.push({ variable: table, values });
      first.set(own.name, take(table, mode));
    }
  }
  for (const { variable: own, longRun } of state)
    if (longRun && !first.has(own.name)) first.set(own.name, drawn(own.name, longRun));

  const unknown = written.filter((own) => !first.has(own.variable.name));
  const inputs =
    unknown.length > 0
      ? inputsAmong(roots, state, weights, setting.draws).filter((own) => unknown.includes(own))
      : [];
  const feeding = upstreamOf(
    inputs.map((own) => own.variable),
    state,
  );
  const origin = inputs.length > 0 ? originOf(feeding, setting, prefix) : undefined;
  if (origin) {
    feeding.forEach(({ variable: { name } }, i) => first.has(name) || first.set(name, origin.values[i]));
    draws.push(...origin.draws);
    parameters.push(...origin.parameters);
  }

  const byName = new Map(state.map((own) => [own.variable.name, own]));
  const lines = new Map<string, Line>();
  for (const line of allLines) {
    const { name } = line.variable;
    const isKnown = (used: string) =>
      used === name || !byName.has(used) || first.has(used) || lines.has(used);
    if (!first.has(name) && [...variableNames([byName.get(name)!.next])].every(isKnown))
      lines.set(name, line);
  }
  // Lines in series add their lengths.
  const depths = new Map<string, number>();
  for (const [name, { length, taps }] of lines) {
    const feeders = [...variableNames([byName.get(name)!.next])].map((used) => depths.get(used) ?? 0);
    const steps = !taps && setting.shuffle ? stepsFor(length, setting.shuffle) : length;
    depths.set(name, steps + Math.max(0, ...feeders));
  }
  const depth = (origin?.depth ?? 0) + Math.max(0, ...depths.values());

  const moves = state.map(({ next }) => next);
  const shuffle = setting.shuffle && dependsOn(moves, [setting.shuffle.row]) ? setting.shuffle : undefined;
  const known = new Map<string, Expr>();
  let rowsAt: ((ago: number) => Expr) | undefined;
  if (shuffle) {
    const below = (name: string, count: number) => drawn(`order:${name}`, { kind: "index", count });
    rowsAt = recentRows(
      shuffle,
      depth,
      valueOf(POSITION.name, 0) ?? below("position", shuffle.period),
      below,
    );
  }
  /** A variable's value so many steps `ago`. */
  function valueOf(name: string, ago: number): Expr | undefined {
    const key = `${name}:${ago}`;
    const value = known.get(key) ?? newValueOf(name, ago);
    if (value) known.set(key, value);
    return value;
  }
  function newValueOf(name: string, ago: number): Expr | undefined {
    const [own, line] = [byName.get(name), lines.get(name)];
    if (name === shuffle?.row.name) return rowsAt!(ago);
    const draw = setting.draws.find((each) => each.variable.name === name);
    if (draw) return drawn(`${name}:${ago}`, draw.law, draw.variable.shape);
    if (!own || !(line || first.has(name))) return undefined;
    if (ago >= depth) return first.get(name) ?? own.start;
    if (!line?.taps) return at(own.next, ago + 1);
    return reshape(stack(line.taps.map(({ source, lag }) => at(source, ago + lag))), own.variable.shape);
  }
  function at(formula: Expr, ago: number): Expr {
    const values = [...variableNames([formula])].flatMap((name) => {
      const value = valueOf(name, ago);
      return value ? [[name, value] as const] : [];
    });
    return substitute([formula], new Map(values))[0];
  }
  // From the past forward, since a long line is deeper than the stack.
  const stepwise = [...first.keys(), ...[...lines].flatMap(([name, { taps }]) => (taps ? [] : [name]))];
  for (let ago = depth; ago > 0; ago--) for (const name of stepwise) valueOf(name, ago);
  const names = [...first.keys(), ...lines.keys(), ...(shuffle ? [shuffle.row.name] : [])];
  return { values: new Map(names.map((name) => [name, valueOf(name, 0)!])), draws, parameters };
}

const weightsOf = ({ state }: Step) =>
  state.filter(({ role }) => role === "weight").map((own) => own.variable);

/** The state that is an input of the rule. A step that has been `averaged` has only such as has no long-run law. */
export function inputStateOf(step: Step): StateVariable[] {
  return inputsAmong(step.H, autonomousOf(step), weightsOf(step), step.data.draws);
}

/** `rowWeight`, if the short batch differs from the others by more than its size. */
export const unevenWeight = (step: Step): Expr | undefined =>
  step.data.epochs?.order === "cycle" || linesOf(step).length > 0 ? rowWeight(step) : undefined;

/**
 * The step with its data process replaced by independent draws from the long-run law, which is what a mean step and a
 * drift should average over. Its noise is not the rule's own: that has correlations. The process leaves the state, but for what a
 * target or an expectation reads. With `keepsState` it stays, unread and still, so that a point of `given` is one of this step.
 * All rows count alike in its loss, and if it `weighsRows`, in H too.
 */
export function averaged(given: Step, { keepsState = false, weighsRows = false } = {}): Step {
  if (!given.state.some(({ role }) => role === "state" || role === "process")) return given;
  const [open, weight] = [withDrawnRows(given), unevenWeight(given)];
  const weighed = (value: Expr) => (weight ? mul(weight, value) : value);
  const step = {
    ...open,
    loss: open.loss && weighed(open.loss),
    H: weighsRows ? open.H.map(weighed) : open.H,
  };
  const { epochs } = given.data;
  const keys = new Set(epochs?.keys.map(({ name }) => name));
  const autonomous = autonomousOf(step).filter((own) => !keys.has(own.variable.name));
  const setting = {
    draws: step.data.draws,
    startDraws: step.startDraws,
    parameters: parameterBindings(step),
    shuffle: epochs?.order === "cycle" ? undefined : epochs,
  };
  const roots = [...step.state.filter((own) => !autonomous.includes(own)).map(({ next }) => next), ...step.H];
  const { values, draws, parameters } = longRunData(
    [...roots, ...(step.loss ? [step.loss] : [])],
    autonomous,
    setting,
    "long-run",
    weightsOf(step),
  );
  if (values.size === 0 && !step.state.some(({ role }) => role === "process")) return given;

  const read = withFormulas(step, (formulas) => substitute(formulas, values));
  const written = autonomous.filter(({ role }) => role !== "process");
  const observed = keepsState ? [] : upstreamOf(observedIn(step), written);
  const isGone = (own: StateVariable) =>
    (values.has(own.variable.name) || own.role === "process") && !observed.includes(own);
  const gone = new Set(step.state.filter(isGone).map((own) => own.variable.name));
  const ofGone = new Map([...values].filter(([name]) => gone.has(name)));
  const state = step.state.map((own, i): StateVariable => {
    if (gone.has(own.variable.name))
      return { ...own, role: "process", next: own.variable, walked: undefined };
    return values.has(own.variable.name)
      ? { ...own, next: substitute([own.next], ofGone)[0] }
      : read.state[i];
  });
  const result: Step = {
    ...read,
    state,
    open: {
      ...read.open,
      next: read.open.next.map((next, i) => (state[i] === read.state[i] ? next : state[i].next)),
    },
    parameters: [...step.parameters, ...parameters],
    data: { batch: step.data.batch, draws: [...step.data.draws, ...draws] },
  };
  return pruned(keepsState ? result : withState(result, (own) => !gone.has(own.variable.name)));
}
