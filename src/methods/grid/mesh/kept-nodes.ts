/**
 * Grids that hold only the nodes that matter. Each level finds what its nodes are worth to the answer, and the next
 * leaves out the least of them. A move to a node that is left out is withheld. The worth of the nodes that withhold moves
 * is part of the truncation error, and where it is too much, the nodes about them are taken back.
 */
import { boxOf, cellOf, onBox, placeOf, type Space, subsetOf } from "../../../chain/space.ts";
import { sumOfErrors } from "../../../estimate/error-terms.ts";
import { countUpTo, dot, runningTotal } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import type { Question, QuestionKind } from "../../method.ts";
import type { GridSolution, GridSolver, Worth } from "../problem.ts";
import type { Shortcut } from "../scheme.ts";
import { boundaryError } from "./truncation.ts";

/** A grid that needs more of its nodes than it can have. */
export class TooFewNodes extends Error {}

/** Against the tolerance: the worth that is left out, by the number of axes, and the most that withheld moves may come to. */
const [DROPPED, ALLOWED] = [[1 / 500, 1 / 500, 1 / 100], 1 / 16];
/** Nodes are taken back at most so many times on one level, by this many cells the first time and more after. */
const [MOST_GROWTHS, GROWTH] = [3, 2];
/** To leave out a smaller share of the nodes is not worth the error. */
const LEAST_SAVING = 0.15;
/** So many nodes at each end of an axis lack some of the cells that their weights reach. */
const END_NODES = 6;

interface Choice {
  readonly box: Space;
  /** 1 at the places that are kept. */
  readonly flags: Uint8Array;
}

/**
 * On a `shortcut` the grid never holds its whole box, nor the ends of an axis, and it throws `TooFewNodes` where that
 * would take them. Else it starts from the whole box and goes back to it.
 */
export function onKeptNodes<K extends QuestionKind>(
  solver: GridSolver<K>,
  question: Question,
  shortcut?: Pick<Shortcut, "firstNodes" | "tailAt">,
): GridSolver<K> {
  let choice: Choice | undefined;
  let hasFailed = false;
  return async function* (setting) {
    // A level before the first is cheap, and reaches further than those that chose the nodes.
    if (setting.refinement < 1) return yield* solver(setting);
    const box = setting.space;
    const dropped = DROPPED[box.axes.length - 1] * question.tolerance;
    let flags = choice ? carriedOver(choice, box) : shortcut?.firstNodes(box);
    for (let growths = 0; ; growths++) {
      yield COST.density.place * box.size;
      const space = flags ? subsetOf(box, shortcut ? withoutEnds(box, flags) : flags) : box;
      const solution = yield* solver({ ...setting, space, isWeighed: !hasFailed });
      const { worth } = solution;
      const lacking = !flags ? 0 : worth?.withheld ? dot(worth.nodes, worth.withheld) + worth.displaced : NaN;
      if (lacking <= ALLOWED * question.tolerance) {
        choice = worth && chosen(space, worth, dropped - lacking, !shortcut);
        const unseen = lacking / (worth?.least ?? 1) + (shortcut?.tailAt(setting.refinement) ?? 0);
        return flags ? withTruncation(solution, lacking, unseen, question) : solution;
      }
      if (worth && lacking < Infinity && growths < MOST_GROWTHS) {
        const each = worth.nodes.map((own, node) => own * worth.withheld![node]);
        const more = dilated(box, above(space, each, dropped), GROWTH << growths);
        flags = flags!.map((flag, place) => flag | more[place]);
      } else if (shortcut) throw new TooFewNodes();
      else [flags, hasFailed] = [undefined, true];
    }
  };
}

/** A probability of 0 has no relative error. It is `unseen` at most. */
function withTruncation<K extends QuestionKind>(
  solution: GridSolution<K>,
  lacking: number,
  unseen: number,
  question: Question,
): GridSolution<K> {
  const quantities = Array.from(solution.quantities, ([key, quantity]) => {
    const { kind, value, isExact, errors } = quantity;
    const truncation =
      kind === "probability" && value <= 0 ? unseen : boundaryError(quantity, lacking, question);
    const counts = truncation < Infinity && !isExact;
    return [key, counts ? { ...quantity, errors: sumOfErrors(errors, { truncation }) } : quantity] as const;
  });
  return { ...solution, quantities: new Map(quantities) };
}

/** Interpolation reaches past where a step lands, and its weights change sign, so it gets a cell to spare. */
function chosen(
  space: Space,
  { nodes }: Worth,
  dropped: number,
  isInterpolated: boolean,
): Choice | undefined {
  const box = boxOf(space);
  if (!nodes.every(Number.isFinite)) return space.kept && { box, flags: flagsOf(space) };
  const flags = above(space, nodes, dropped);
  if (!isInterpolated) return { box, flags };
  const spared = dilated(box, flags, 1);
  const count = spared.reduce((sum, flag) => sum + flag, 0);
  return count > 0 && count < (1 - LEAST_SAVING) * box.size ? { box, flags: spared } : undefined;
}

/** 1 at the places of all nodes but those of least value, whose values sum to no more than `dropped`. */
function above(space: Space, values: Float64Array, dropped: number): Uint8Array {
  const sorted = values.toSorted();
  const least = sorted[Math.min(countUpTo(runningTotal(sorted), Math.max(dropped, 0)), sorted.length - 1)];
  const [all, flags] = [onBox(space, values), new Uint8Array(boxOf(space).size)];
  for (let place = 0; place < flags.length; place++)
    flags[place] = Number(all[place] >= least && all[place] > 0);
  return flags;
}

/** 1 at the places that a space keeps. */
export function flagsOf(space: Space): Uint8Array {
  const flags = new Uint8Array(boxOf(space).size);
  for (let node = 0; node < space.size; node++) flags[placeOf(space, node)] = 1;
  return flags;
}

/** 1 at the places that are within `reach` cells of a flagged one, along every axis. */
export function dilated({ axes, strides }: Space, flags: Uint8Array, reach: number): Uint8Array {
  return axes.reduce((source, { nodes: { length } }, a) => {
    const [result, stride] = [new Uint8Array(source.length), strides[a]];
    for (let place = 0; place < source.length; place++) {
      if (!source[place]) continue;
      const j = Math.floor(place / stride) % length;
      const last = Math.min(reach, length - 1 - j);
      for (let k = -Math.min(reach, j); k <= last; k++) result[place + k * stride] = 1;
    }
    return result;
  }, flags);
}

/** Each place of a box takes the flag of the nearest place of an earlier one. An end takes that of the end. */
function carriedOver({ box: earlier, flags }: Choice, { axes, size }: Space): Uint8Array {
  const offsets = axes.map(({ nodes }, a) => {
    const old = earlier.axes[a].nodes;
    return Int32Array.from(nodes, (x, j) => {
      const inner = Math.max(1, Math.min(cellOf(old, x), old.length - 3));
      const cell = earlier.axes[a].kind === "grid" ? inner : cellOf(old, x);
      const nearest = cell + Number(x - old[cell] > old[cell + 1] - x);
      return earlier.strides[a] * (j === 0 ? 0 : j === nodes.length - 1 ? old.length - 1 : nearest);
    });
  });
  const result = new Uint8Array(size);
  let place = 0;
  const copy = (axis: number, from: number): void => {
    for (const offset of offsets[axis]) {
      if (axis < axes.length - 1) copy(axis + 1, from + offset);
      else result[place++] = flags[from + offset];
    }
  };
  copy(0, 0);
  return result;
}

/** Clears the flags at the ends of each axis. */
function withoutEnds({ axes, strides }: Space, flags: Uint8Array): Uint8Array {
  axes.forEach(({ nodes: { length } }, a) => {
    const [stride, block] = [strides[a], strides[a] * length];
    for (let first = 0; first < flags.length; first += block)
      flags
        .fill(0, first, first + END_NODES * stride)
        .fill(0, first + block - END_NODES * stride, first + block);
  });
  return flags;
}
