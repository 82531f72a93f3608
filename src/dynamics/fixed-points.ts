/** The zeros of the drift in a box: a mesh shows where they may be, and a search from there finds each. */
import type { Kernels } from "../kernel/kernels.ts";
import { type Step, weightLabels } from "../model/step.ts";
import { evenly, mesh, total } from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import { asColumns, type Box, frozenAtStart, type Point, rowOf } from "../quadrature/frozen-step.ts";
import type { Means } from "../quadrature/products.ts";
import { spreadOver } from "../result/parts.ts";
import { coefficientsAt, fieldOf, sideFor } from "./drift-diffusion.ts";
import {
  distance,
  drawsBack,
  type Drift,
  followed,
  isStable,
  newton,
  steadyJacobian,
} from "./zero-search.ts";

/** The most weights over which zeros are sought. */
export const MOST_SEARCHED = 3;
/** Nodes along each axis, for one, two and three weights. */
const LEAST_SIDES = [64, 16, 8];
const MOST_SIDES = [4096, 128, 32];
/** A group gets a seed for each node along an axis, up to this many. */
const MOST_SEEDS = 48;
/** A search moves at most this many cells at a time. */
const REACH = 2;
/** A Jacobian is checked against a quadrature this many times finer. */
const FINER = 2;
/** As a share of the box: two zeros this near are one, and a zero this near to a face lies on it. */
const SAME = 1e-5;
/** As a share of the box: how far a finer quadrature may move a zero. */
const POLISH_REACH = 0.02;
/** As a share of the box: a coordinate this small is 0. */
const ROUNDING = 1e-13;

export interface Zero {
  /** One number for each weight. */
  readonly at: number[];
  /** Whether it attracts from all sides. If not, it is a saddle or a summit. */
  readonly stable: boolean;
  /** Whether it stands for a whole valley or plateau of zeros, of which it is about the middle. */
  readonly flat: boolean;
}

/** The refinement of the quadrature, and the work allowed, in nanoseconds. */
interface SearchEffort {
  readonly refinement: number;
  readonly work: number;
}

/**
 * By ascending first weight, for up to three weights. `box` has an interval for each; any more are ignored. A point
 * where the drift jumps counts if it attracts. Two zeros within a cell of the mesh may be missed.
 */
export function zerosOfDrift(
  step: Step,
  box: Box,
  kernels: Kernels,
  effort: SearchEffort = { refinement: 1, work: ALLOWANCE.search.fixedPoints },
): Zero[] {
  const own = box.slice(0, weightLabels(step).length);
  const frozen = frozenAtStart(step, kernels);
  const fieldAt = fieldOf(frozen, own.length);
  const field = fieldAt(effort.refinement);
  const finer = field.isExact ? field : fieldAt(FINER * effort.refinement);
  const affordable = effort.work / (field.work + COST.point.search);
  const side = sideFor(affordable, own.length, LEAST_SIDES[own.length - 1], MOST_SIDES[own.length - 1]);
  const search: Search = {
    drift: pointwise(field, own),
    finer: pointwise(finer, own),
    widths: own.map(([low, high]) => high - low),
    cell: 1 / side,
  };
  const found = seedGroups(inUnitCube(field, own), own.length, side).flatMap((seeds) =>
    zerosFrom(spreadOver(seeds, Math.min(side, MOST_SEEDS)), search),
  );
  return distinct(found, search.cell)
    .toSorted((a, b) => a.at.map((x, k) => x - b.at[k]).find((gap) => Math.abs(gap) > SAME) ?? 0)
    .map((zero) => ({ ...zero, at: zero.at.map((x, k) => inBox(x, own[k])) }));
}

/** The same zero under a finer quadrature, or where it was if it is lost there. */
export function polished(zero: Zero, field: Means, box: Box): Zero {
  const drift = pointwise(field, box);
  const seed = zero.at.map((x, k) => (x - box[k][0]) / (box[k][1] - box[k][0]));
  const point = newton(drift, seed, POLISH_REACH) ?? followed(drift, seed, POLISH_REACH);
  if (!point || distance(point, seed) > POLISH_REACH) return zero;
  return { ...zero, at: point.map((x, k) => inBox(x, box[k])) };
}

interface Search {
  readonly drift: Drift;
  readonly finer: Drift;
  readonly widths: number[];
  readonly cell: number;
}

function inUnitCube(field: Means, box: Box): (points: readonly Float64Array[]) => Float64Array[] {
  return (points) => {
    const { drift } = coefficientsAt(
      field,
      box.map(([low, high], k) => points[k].map((x) => low + x * (high - low))),
    );
    return box.map(([low, high], k) => drift[k].map((x) => x * (high - low)));
  };
}

function pointwise(field: Means, box: Box): Drift {
  const drift = inUnitCube(field, box);
  return (points) => {
    const columns = drift(asColumns(points));
    return points.map((_, i) => rowOf(columns, i));
  };
}

function inBox(share: number, [low, high]: Box[number]): number {
  const x = low + share * (high - low);
  return Math.abs(x) < ROUNDING * (high - low) ? 0 : x;
}

/** The zeros that one group of seeds leads to. Those with no Jacobian of their own are taken as one. */
function zerosFrom(seeds: readonly Point[], { drift, finer, widths, cell }: Search): Zero[] {
  const isolated: Zero[] = [];
  const others: Point[] = [];
  for (const seed of seeds) {
    const smooth = newton(drift, seed, REACH * cell);
    const point = smooth ?? followed(drift, seed, REACH * cell);
    if (!point?.every((x) => -SAME <= x && x <= 1 + SAME)) continue;
    if ([...isolated.map(({ at }) => at), ...others].some((known) => distance(known, point) < SAME)) continue;
    const jacobian = smooth && steadyJacobian(drift, finer, point);
    if (jacobian) isolated.push({ at: [...point], stable: isStable(jacobian, widths), flat: false });
    else if (smooth || drawsBack(drift, point)) others.push(point);
  }
  if (others.length === 0) return isolated;
  const attracting = others.filter((point) => drawsBack(drift, point));
  const members = attracting.length > 0 ? attracting : others;
  const remoteness = members.map((point) => total(members.map((other) => distance(point, other) ** 2)));
  const middle = members[remoteness.indexOf(Math.min(...remoteness))];
  const flat = members.some((point) => distance(point, middle) > cell);
  return [...isolated, { at: [...middle], stable: attracting.length > 0, flat }];
}

/** Different groups may lead to one zero. */
function distinct(zeros: readonly Zero[], cell: number): Zero[] {
  const isSame = (a: Zero, b: Zero) => a.stable === b.stable && distance(a.at, b.at) < cell / 2;
  return zeros.filter((zero, i) => zeros.findIndex((other) => isSame(zero, other)) === i);
}

/**
 * The centres of the cells in which every component of the drift changes sign or is zero, in groups that touch.
 * A flat valley or a plateau makes one group. The mesh has `side` nodes along each axis of the unit cube, and
 * reaches a little beyond it, so that a zero on a face is found.
 */
function seedGroups(
  drift: (points: readonly Float64Array[]) => Float64Array[],
  dimensions: number,
  side: number,
): Point[][] {
  const cell = 1 / (side - 2);
  const axes = Array.from({ length: dimensions }, () => evenly(-cell / 3, 1 + (2 * cell) / 3, side));
  const nodes = mesh(axes);
  const values = drift(nodes);
  const offsets = (shifts: number[]) =>
    axes.reduce((sums) => sums.flatMap((sum) => shifts.map((shift) => sum * side + shift)), [0]);
  const corners = offsets([0, 1]);
  const open = new Set<number>();
  for (const node of nodes[0].keys()) {
    const isCell = nodes.every((column) => column[node] < 1);
    if (isCell && values.every((column) => spansZero(column, node, corners))) open.add(node);
  }
  return touching(open, offsets([-1, 0, 1])).map((group) =>
    group.map((node) => rowOf(nodes, node).map((x) => x + cell / 2)),
  );
}

function spansZero(values: Float64Array, node: number, corners: readonly number[]): boolean {
  return (
    corners.some((corner) => values[node + corner] <= 0) &&
    corners.some((corner) => values[node + corner] >= 0)
  );
}

/** Empties `open` into its connected groups. The last node of an axis is no cell, so nothing wraps around. */
function touching(open: Set<number>, neighbours: readonly number[]): number[][] {
  const groups: number[][] = [];
  for (const first of open) {
    const group = [first];
    open.delete(first);
    for (const node of group) {
      for (const shift of neighbours) if (open.delete(node + shift)) group.push(node + shift);
    }
    groups.push(group);
  }
  return groups;
}
