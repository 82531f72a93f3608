/**
 * An order of elimination by nested dissection: a set of nodes is cut in two by a separator that no move crosses,
 * each half is eliminated in the same way, and the separator comes last. Each separator is a dense front.
 */
import type { FrontShape } from "../kernel/linear/fronts.ts";
import { dot } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import type { Chain } from "./chain.ts";
import { indexAlong } from "./space.ts";

export interface Front extends FrontShape {
  /** The later nodes that move to one of its pivots. */
  readonly sources: readonly number[];
  /** How many of the fronts before it pass it their remainders. */
  readonly children: number;
}

export interface Dissection {
  /** Children before their parent. */
  readonly fronts: readonly Front[];
  readonly frontOf: Int32Array;
  /** Of the elimination, and of one solve with its factors. */
  readonly work: number;
  readonly solveWork: number;
  readonly bytes: number;
}

interface Group {
  readonly members: Int32Array;
  readonly children: number;
}

/** A set of no more nodes is not cut. */
const LEAF = 24;
/** A separator that takes more of its set than this saves nothing. */
const WIDEST_SEPARATOR = 0.6;

export function dissect(chain: Chain): Dissection {
  const groups = groupsOf(chain);
  const frontOf = new Int32Array(chain.space.size);
  groups.forEach(({ members }, front) => members.forEach((node) => (frontOf[node] = front)));
  const fronts = frontsOf(chain, groups, frontOf);
  let [work, stored, widest] = [0, 0, 0];
  for (const { nodes, pivots } of fronts) {
    const [all, rest] = [nodes.length, nodes.length - pivots];
    work +=
      (COST.elimination.product * (all ** 3 - rest ** 3)) / 3 +
      COST.elimination.copy * all ** 2 +
      COST.elimination.pivot * pivots;
    stored += all ** 2 - rest ** 2;
    widest = Math.max(widest, all);
  }
  work += COST.elimination.gather * chain.generator.entries;
  return {
    fronts,
    frontOf,
    work,
    solveWork: COST.elimination.solve * stored + 1000,
    bytes: 8 * (stored + 2.5 * widest ** 2),
  };
}

function groupsOf(chain: Chain): Group[] {
  const { space } = chain;
  const all = Int32Array.from({ length: space.size }, (_, node) => node);
  const places = space.axes.map((_, axis) => all.map((node) => indexAlong(space, axis, node)));
  if (space.layers)
    places.push(all.map((node) => Math.floor((node * space.layers!.start.length) / space.size)));
  const reaches = reachesOf(chain, places);
  const side = new Uint8Array(space.size);
  const groups: Group[] = [];
  const split = (members: Int32Array): void => {
    const cuts =
      members.length > LEAF ? places.map((place, a) => cut(chain, members, place, reaches[a], side)) : [];
    const best = cuts.filter((parts) => parts !== undefined).sort((a, b) => a[2].length - b[2].length)[0];
    if (!best || best[2].length > WIDEST_SEPARATOR * members.length)
      return void groups.push({ members, children: 0 });
    const halves = best.slice(0, 2).filter((half) => half.length > 0);
    halves.forEach(split);
    groups.push({ members: best[2], children: halves.length });
  };
  split(all);
  return groups;
}

/** Along each axis, the least and the greatest index that each node moves to. `places` has the nodes' own indices. */
function reachesOf({ generator, space }: Chain, places: readonly Int32Array[]): [Int32Array, Int32Array][] {
  const reaches = places.map((place): [Int32Array, Int32Array] => [place.slice(), place.slice()]);
  for (let node = 0; node < space.size; node++) {
    const { count, nodes } = generator.row(node);
    for (let a = 0; a < places.length; a++) {
      const place = places[a];
      let least = place[node];
      let greatest = least;
      for (let k = 0; k < count; k++) {
        const next = place[nodes[k]];
        if (next < least) least = next;
        if (next > greatest) greatest = next;
      }
      reaches[a][0][node] = least;
      reaches[a][1][node] = greatest;
    }
  }
  return reaches;
}

const [LEFT, RIGHT, SENDS, RECEIVES] = [1, 2, 4, 8];
/** Each of these sets of nodes holds one end of every move that crosses a cut. It has 1 for each of its nodes' flags. */
const COVERS = [
  (flags: number) => flags > RIGHT && (flags & LEFT) > 0,
  (flags: number) => flags > RIGHT && (flags & RIGHT) > 0,
  (flags: number) => (flags & SENDS) > 0,
  (flags: number) => (flags & RECEIVES) > 0,
].map((covers) => Float64Array.from({ length: 2 * RECEIVES }, (_, flags) => Number(covers(flags))));

/** The two halves and their separator, for a cut across one axis. `side` is scratch, and is left at zero. */
function cut(
  { generator }: Chain,
  members: Int32Array,
  place: Int32Array,
  [least, greatest]: [Int32Array, Int32Array],
  side: Uint8Array,
): Int32Array[] | undefined {
  const size = members.length;
  const room = new Int32Array(size);
  for (let i = 0; i < size; i++) room[i] = place[members[i]];
  const middle = room.sort()[size >> 1];
  if (middle === room[0]) return undefined;
  for (let i = 0; i < size; i++) side[members[i]] = place[members[i]] < middle ? LEFT : RIGHT;
  for (let i = 0; i < size; i++) {
    const node = members[i];
    if (least[node] >= middle || greatest[node] < middle) continue;
    const other = side[node] & LEFT ? RIGHT : LEFT;
    const { count, nodes } = generator.row(node);
    for (let k = 0; k < count; k++) {
      if (!(side[nodes[k]] & other)) continue;
      side[node] |= SENDS;
      side[nodes[k]] |= RECEIVES;
    }
  }
  const counts = new Float64Array(2 * RECEIVES);
  for (let i = 0; i < size; i++) counts[side[members[i]]]++;
  const sizes = COVERS.map((covers) => dot(covers, counts));
  const covers = COVERS[sizes.indexOf(Math.min(...sizes))];
  const ends = [0];
  for (const part of [LEFT, RIGHT, 0]) {
    let end = ends[ends.length - 1];
    for (let i = 0; i < size; i++) {
      const flags = side[members[i]];
      if (covers[flags] ? part === 0 : flags & part) room[end++] = members[i];
    }
    ends.push(end);
  }
  for (let i = 0; i < size; i++) side[members[i]] = 0;
  return ends.slice(1).map((end, k) => room.subarray(ends[k], end));
}

function frontsOf(
  { generator, space: { size } }: Chain,
  groups: readonly Group[],
  frontOf: Int32Array,
): Front[] {
  const sources = groups.map((): number[] => []);
  for (let node = 0; node < size; node++) {
    const { count, nodes } = generator.row(node);
    for (let k = 0; k < count; k++) {
      if (frontOf[nodes[k]] >= frontOf[node]) continue;
      const list = sources[frontOf[nodes[k]]];
      if (list[list.length - 1] !== node) list.push(node);
    }
  }
  const seenBy = new Int32Array(size).fill(-1);
  const pending: Int32Array[] = [];
  return groups.map(({ members, children }, front) => {
    const later: number[] = [];
    const tie = (node: number) => {
      if (frontOf[node] > front && seenBy[node] !== front) later.push(node);
      seenBy[node] = front;
    };
    for (const remainder of pending.splice(pending.length - children)) remainder.forEach(tie);
    sources[front].forEach(tie);
    for (const node of members) {
      const row = generator.row(node);
      for (let k = 0; k < row.count; k++) tie(row.nodes[k]);
    }
    const nodes = new Int32Array(members.length + later.length);
    nodes.set(members);
    nodes.set(Int32Array.from(later).sort(), members.length);
    pending.push(nodes.subarray(members.length));
    return { nodes, pivots: members.length, sources: sources[front], children };
  });
}
