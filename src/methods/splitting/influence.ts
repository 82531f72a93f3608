/** Which elements of the state can ever change whether a target is met. A route to it can lead through no others. */
import { type Expr, sizeOf, topological } from "../../formula/graph.ts";
import { places } from "../../formula/operations.ts";
import { dependents } from "../../formula/rewrite.ts";
import { stateSize, type Step, variablesOf } from "../../model/step.ts";
import { concatenated, indices, total } from "../../numerics/arrays.ts";

/** If influence still spreads after so many steps, every element counts. */
const MOST_STEPS = 16;
/** Any element of these may depend on any element of their arguments. */
const MIXING = new Set(["take", "put", "largest", "argmax"]);

/** An array, with 1 for each element that is read. */
type Reading = readonly [node: Expr, flags: Uint8Array];

/** Their places in the state, ascending. */
export function influentialElements(step: Step): number[] {
  const targets = step.targets.map(({ value }): Reading => [value, Uint8Array.of(1)]);
  let flags = elementsRead(step, targets);
  for (let n = 0; n < MOST_STEPS; n++) {
    const before = concatenated(flags);
    const nexts = step.state.flatMap(({ next, variable }, i): Reading[] => [
      [next, flags[i]],
      [variable, flags[i]],
    ]);
    flags = elementsRead(step, nexts);
    if (total(concatenated(flags)) === total(before)) return indices(before.length).filter((k) => before[k]);
  }
  return indices(stateSize(step));
}

/** For each state variable, the elements that these read: a pass backwards through the graph. */
function elementsRead(step: Step, readings: readonly Reading[]): Uint8Array[] {
  const [roots, variables] = [readings.map(([node]) => node), variablesOf(step)];
  const varying = dependents(roots, variables);
  const read = new Map<Expr | string, Uint8Array>();
  const flagsOf = (node: Expr) => {
    const key = node.op === "variable" ? node.name : node;
    if (!read.has(key)) read.set(key, new Uint8Array(sizeOf(node.shape)));
    return read.get(key)!;
  };
  for (const [node, flags] of readings) flags.forEach((flag, i) => (flagsOf(node)[i] |= flag));
  for (const node of topological(roots).toReversed()) {
    if (!varying.has(node) || !flagsOf(node).includes(1)) continue;
    const own = flagsOf(node);
    for (const arg of node.args.filter((child) => varying.has(child))) {
      const flags = flagsOf(arg);
      if (node.op === "gather") places(node.shape, node).forEach((from, i) => (flags[from] |= own[i]));
      else if (node.op === "scatter") places(arg.shape, node).forEach((to, i) => (flags[i] |= own[to]));
      else if (MIXING.has(node.op)) flags.fill(1);
      else own.forEach((flag, i) => (flags[i] |= flag));
    }
  }
  return variables.map(flagsOf);
}
