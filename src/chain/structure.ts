/**
 * What can be reached from where. This is decided on the chain's support, since interpolation's negative weights put
 * mass where no step leads: where escape is impossible they give times such as 7e13 or −8e78.
 */
import type { Chain } from "./chain.ts";

/** The strongly connected components. One only leads to those of lower number. */
interface Components {
  readonly of: Int32Array;
  readonly count: number;
  /** The nodes, by ascending component. */
  readonly order: Int32Array;
  /** 1 at the nodes that move to another component. */
  readonly leaves: Uint8Array;
}

/** The work of finding the components, and what leads where among them. */
export const structureWork = (chain: Chain) => 10 * chain.generator.productWork;

/** Tarjan's algorithm, without recursion. */
export function componentsOf({ generator, space: { size } }: Chain): Components {
  const [of, visited, lowest, order, waiting, path, place] = Array.from(
    { length: 7 },
    () => new Int32Array(size),
  );
  let [count, visits, ordered, waits, depth] = [0, 0, 0, 0, 0];
  const leaves = new Uint8Array(size);
  of.fill(-1);
  const enter = (node: number) => {
    visited[node] = lowest[node] = ++visits;
    waiting[waits++] = path[depth++] = node;
  };
  let [current, found] = [0, 0];
  const isUnvisited = (next: number): boolean => {
    found = next;
    if (visited[next] === 0) return true;
    if (of[next] >= 0) leaves[current] = 1;
    else if (visited[next] < lowest[current]) lowest[current] = visited[next];
    return false;
  };
  const leave = (node: number) => {
    if (--depth > 0) lowest[path[depth - 1]] = Math.min(lowest[path[depth - 1]], lowest[node]);
    if (lowest[node] !== visited[node]) return;
    while (of[node] < 0) of[(order[ordered++] = waiting[--waits])] = count;
    if (depth > 0) leaves[path[depth - 1]] = 1;
    count++;
  };
  for (let root = 0; root < size; root++) {
    if (visited[root] === 0) enter(root);
    while (depth > 0) {
      current = path[depth - 1];
      place[current] = generator.followSupport(current, place[current], isUnvisited);
      if (place[current] >= 0) enter(found);
      else leave(current);
    }
  }
  return { of, count, order, leaves };
}

/** Each node's flag is that of its component. */
function ofNodes(of: Int32Array, flags: Uint8Array): Uint8Array {
  const own = new Uint8Array(of.length);
  for (let node = 0; node < of.length; node++) own[node] = flags[of[node]];
  return own;
}

function eachStep({ generator }: Chain, node: number, visit: (next: number) => void): void {
  const { count, nodes } = generator.support(node);
  for (let k = 0; k < count; k++) visit(nodes[k]);
}

/** 1 at the nodes from which some node with a positive `goal` can be reached. */
export function leadingTo(
  chain: Chain,
  { of, count, order, leaves }: Components,
  goal: Float64Array,
): Uint8Array {
  const leads = new Uint8Array(count);
  for (const node of order) {
    if (goal[node] > 0) leads[of[node]] = 1;
    else if (leaves[node] && !leads[of[node]])
      eachStep(chain, node, (next) => (leads[of[node]] |= leads[of[next]]));
  }
  return ofNodes(of, leads);
}

/** 1 at the nodes that can be reached from some node with a positive `source`. */
export function reachedFrom(
  chain: Chain,
  { of, count, order, leaves }: Components,
  source: Float64Array,
): Uint8Array {
  const reached = new Uint8Array(count);
  for (const node of order) if (source[node] > 0) reached[of[node]] = 1;
  for (const node of order.toReversed())
    if (leaves[node] && reached[of[node]]) eachStep(chain, node, (next) => (reached[of[next]] = 1));
  return ofNodes(of, reached);
}

/** For each node, its component if no move leaves that, and else −1. */
export function closedClasses({ of, count, leaves }: Components): Int32Array {
  const open = new Uint8Array(count);
  of.forEach((component, node) => (open[component] |= leaves[node]));
  return of.map((component) => (open[component] ? -1 : component));
}

/** Keeps interpolation from moving mass between nodes of different labels: a row that would gets its support instead. */
export function confine({ generator, space }: Chain, labels: ArrayLike<number>): void {
  if (!generator.isInterpolated) return;
  const changes = generator.squaredChanges(Float64Array.from(labels));
  for (let node = 0; node < space.size; node++) if (changes[node] > 0) generator.useSupport(node);
}

/** Makes a node lose all its mass, at once. */
export function abandon({ generator, absorbed }: Chain, node: number): void {
  absorbed.forEach((rates, exit) => (rates[node] = Number(exit === absorbed.length - 1)));
  generator.clear(node);
}

/** Makes a node keep all its mass. */
export function seal({ generator, absorbed }: Chain, node: number): void {
  for (const rates of absorbed) rates[node] = 0;
  generator.clear(node);
}
