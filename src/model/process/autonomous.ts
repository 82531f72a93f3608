/**
 * The part of a step's state that belongs to its data: what sees neither the weights nor n. That is the state with the role
 * `process`, and any that a user has written alike. Two kinds have a long-run law that can be written down:
 *
 * - A **delay line** only shifts. Each of its elements is some formula of the data, a fixed number of steps ago.
 * - **Finite state** takes few values, as the state of a Markov chain or the place in an epoch does. `modes.ts` lists them.
 *
 * Other autonomous state, such as a drifting target or a counter, is neither. It stays with the weights, unless
 * `inputs.ts` finds it to be an input.
 */
import { element } from "../../formula/build.ts";
import { type Expr, sizeOf, topological, type Variable } from "../../formula/graph.ts";
import { places } from "../../formula/operations.ts";
import { dependents, dependsOn, variableNames } from "../../formula/rewrite.ts";
import type { StateVariable, Step } from "../step.ts";

/** An element of a line at step n is `source` at step n − `lag`, and before step `lag` comes from the line's start. */
export interface Tap {
  /** A scalar of draws, parameters and other autonomous state. Taps of one signal share the node. */
  readonly source: Expr;
  readonly lag: number;
}

/** Those of `state` that see none of the variables `outside`, now or through earlier steps. */
export function autonomousAmong(
  state: readonly StateVariable[],
  outside: readonly Variable[],
): StateVariable[] {
  const seeing = dependents(
    state.map(({ next }) => next),
    outside,
  );
  const lost = state.filter(({ next }) => seeing.has(next));
  if (lost.length === 0) return [...state];
  return autonomousAmong(
    state.filter((own) => !lost.includes(own)),
    lost.map(({ variable }) => variable),
  );
}

/** In the order of the state. */
export function autonomousOf({ state, n }: Step): StateVariable[] {
  const isMemory = ({ role }: StateVariable) => role === "state" || role === "process";
  const outside = state.filter((own) => !isMemory(own)).map(({ variable }) => variable);
  return autonomousAmong(state.filter(isMemory), [...outside, n]);
}

/** Those of `state` that `roots` read, now or through earlier steps. */
export function upstreamOf(roots: readonly Expr[], state: readonly StateVariable[]): StateVariable[] {
  const names = variableNames(roots);
  for (const name of names) {
    const own = state.find(({ variable }) => variable.name === name);
    for (const used of own ? variableNames([own.next]) : []) names.add(used);
  }
  return state.filter(({ variable }) => names.has(variable.name));
}

/** Where an element is copied from. Null if it is padding. */
type Copy = { readonly node: Expr; readonly index: number } | null;

/** For each element of `root`, through slices and concatenations. */
function copiesIn(root: Expr): Copy[] {
  const known = new Map<Expr, Copy[]>();
  const at = (node: Expr, index: number): Copy =>
    known.has(node) ? known.get(node)![index] : { node, index };
  const all = (node: Expr, copyOf: (index: number) => Copy) =>
    Array.from({ length: sizeOf(node.shape) }, (_, index) => copyOf(index));
  for (const node of topological([root])) {
    if (node.op === "gather") {
      const from = places(node.shape, node);
      known.set(
        node,
        all(node, (i) => at(node.args[0], from[i])),
      );
    } else if (node.op === "scatter") {
      const copies = all(node, () => null);
      places(node.args[0].shape, node).forEach(
        (index, i) => (copies[index] = copies[index] ? { node, index } : at(node.args[0], i)),
      );
      known.set(node, copies);
    } else if (node.op === "add") {
      const sum = (index: number) => {
        const [a, b] = node.args.map((arg) => at(arg, index));
        return a && b ? { node, index } : (a ?? b);
      };
      known.set(node, all(node, sum));
    }
  }
  return all(root, (i) => at(root, i));
}

/** For each element of a variable, if it is a delay line. Its sources may read any state but the line itself. */
function tapsOf({ variable, next }: Pick<StateVariable, "variable" | "next">): Tap[] | undefined {
  const copies = copiesIn(next);
  const isOwn = (node: Expr) => node.op === "variable" && node.name === variable.name;
  const sources = new Map<number, Expr>();
  const taps: Tap[] = [];
  for (let i = 0; i < copies.length; i++) {
    let [end, lag] = [i, 1];
    for (let copy; (copy = copies[end]) && isOwn(copy.node) && !taps[end]; end = copy.index)
      if (++lag > copies.length) return undefined;
    if (taps[end]) {
      taps.push({ source: taps[end].source, lag: taps[end].lag + lag - 1 });
      continue;
    }
    const copy = copies[end];
    if (!copy || dependsOn([copy.node], [variable])) return undefined;
    if (!sources.has(end)) sources.set(end, element(copy.node, copy.index));
    taps.push({ source: sources.get(end)!, lag });
  }
  return taps;
}

export interface Line {
  readonly variable: Variable;
  /** For each element. Absent for the line of a `delay` whose shift varies, as it does where an epoch's last batch is short. */
  readonly taps: readonly Tap[] | undefined;
  /** It has forgotten its start after so many steps. */
  readonly length: number;
}

/** The delay lines among `state`. Each comes after those that feed it, and none feeds itself by way of other state. */
export function linesAmong(state: readonly StateVariable[]): Line[] {
  const found = state.flatMap((own) => {
    const { variable, next } = own;
    const feeders = upstreamOf(
      [next],
      state.filter((other) => other !== own),
    );
    const feedsItself = dependsOn(
      feeders.map((feeder) => feeder.next),
      [variable],
    );
    const taps = own.longRun || feedsItself ? undefined : tapsOf(own);
    if (!taps && !(variable.name.startsWith("delay:") && !feedsItself)) return [];
    const length = taps?.reduce((most, { lag }) => Math.max(most, lag), 0) ?? variable.shape[0];
    return [{ line: { variable, taps, length }, feeders: feeders.length }];
  });
  return found.sort((a, b) => a.feeders - b.feeders).map(({ line }) => line);
}

/** The autonomous delay lines of a step, whether written with `delay` or as `state`. */
export const linesOf = (step: Step): Line[] => linesAmong(autonomousOf(step));
