/**
 * The share of each node that a target takes. To test the node alone would put the target's edge up to half a cell
 * off, which is an error of first order. So the integrand over a target is interpolated by Lagrange's weights Lⱼ, and
 * node j's share is ∫ Lⱼ over the target, in cells. It is 1 deep inside, 0 outside, and overshoots both a little near the edge.
 */
import { depositionFor, STENCIL } from "../../../../chain/interpolation.ts";
import { boxOf, type Space } from "../../../../chain/space.ts";
import { add, elements, mul, partsByName, variable } from "../../../../formula/build.ts";
import { Intervals } from "../../../../formula/intervals.ts";
import { substitute } from "../../../../formula/rewrite.ts";
import type { Kernels } from "../../../../kernel/kernels.ts";
import { type Interval, parameterBindings, type Step, variablesOf } from "../../../../model/step.ts";
import { addScaled, product, total, withRoom } from "../../../../numerics/arrays.ts";
import { COST } from "../../../../numerics/costs.ts";
import type { Work } from "../../../../numerics/work.ts";
import { overData } from "../../../../quadrature/outcomes.ts";
import { targetIndex } from "../../../../quadrature/transition.ts";
import { dilated, flagsOf } from "../../mesh/kept-nodes.ts";

/** The integrals over a cell of the weights of its six nodes, on an even grid. */
const WHOLE_CELL = [11, -93, 802, 802, -93, 11].map((share) => share / 1440);
/** A share that differs from 1 by less than this is 1. */
const ROUNDING = 1e-13;
/** A cut cell is trimmed by this share of a side at a time, and at most so many times. */
const TRIM = { share: 1 / 4, rounds: 48 };
/** So many cut cells are integrated between two reports of work. */
const LOT = 256;

/** For each target, a share for each place of the box. Cut cells far from all the kept nodes count as outside. */
export function* targetShares(
  step: Step,
  space: Space,
  refinement: number,
  kernels: Kernels,
): Work<Float64Array[]> {
  if (step.targets.length === 0) return [];
  const box = boxOf(space);
  const { whole, cut, work } = classified(step, space);
  yield work;
  const shares = whole.map((cells) => box.strides.reduce(spreadAlong, cells));
  const depositions = shares.map(() => depositionFor(box));
  const over = overData(overPart(step, box), box.axes.length < 3 ? 2 * refinement ** 2 : refinement, kernels);
  let [stays, inside]: Float64Array[] = [new Float64Array(0), new Float64Array(0)];
  for (let first = 0; first < cut.length; first += LOT) {
    const lot = cut.slice(first, first + LOT);
    const corners = box.axes.map((_, a) => Float64Array.from(lot, (part) => part[a][0]));
    const sides = box.axes.map((_, a) => Float64Array.from(lot, (part) => part[a][1] - part[a][0]));
    let spent = 0;
    over([...corners, ...sides], lot.length, (k, { weights, values, begin, end, fitting = 0 }) => {
      const volume = product(box.axes.map(({ nodes }, a) => sides[a][k] / (nodes[2] - nodes[1])));
      if (stays.length < end) stays = withRoom(stays, end).fill(-1);
      inside = withRoom(inside, end);
      depositions.forEach((deposition, target) => {
        for (let i = begin; i < end; i++)
          inside[i] = values[corners.length][i] === target ? volume * weights[i] : 0;
        deposition.add([...values.slice(0, -1), stays, inside], begin, end);
      });
      spent +=
        fitting + (end - begin) * (COST.density.cutPoint + COST.exact.node * STENCIL ** corners.length);
    });
    yield spent;
  }
  return shares.map((share, target) => {
    addScaled(share, 1, depositions[target].masses.subarray(0, box.size));
    return share.map((own) => (Math.abs(own - 1) < ROUNDING ? 1 : own));
  });
}

/** From the lowest corner of a part of a cell, and its sides: a uniform point in it, and the target that holds that. */
function overPart(step: Step, { axes }: Space) {
  const [corner, sides, offset] = ["cell:corner", "cell:sides", "cell:offset"].map((name) =>
    variable(name, [axes.length]),
  );
  const point = add(corner, mul(offset, sides));
  const parts = partsByName(point, variablesOf(step));
  return {
    inputs: [corner, sides],
    draws: [{ variable: offset, law: { kind: "uniform" } as const }],
    outputs: [...elements(point), ...substitute([targetIndex(step)], parts)],
    parameters: step.parameters,
  };
}

/**
 * By interval arithmetic on ever smaller blocks of cells, so that no target is too thin to be found. A cell goes by its
 * lowest corner. `whole` is 1, for each target, at the cells that lie inside it; `cut` has the parts of cells that an edge may run through.
 */
function classified(step: Step, space: Space): { whole: Float64Array[]; cut: Interval[][]; work: number } {
  const { axes, strides, size } = boxOf(space);
  const index = targetIndex(step);
  const intervals = new Intervals([index], parameterBindings(step), variablesOf(step));
  const inputs = variablesOf(step).flatMap((own) => intervals.slotsOf(own));
  const [output] = intervals.slotsOf(index);
  const isNear = dilated(space, flagsOf(space), STENCIL / 2 + 1);
  const whole = step.targets.map(() => new Float64Array(size));
  const cut: Interval[][] = [];
  const isOutside = (part: readonly Interval[]) => {
    part.forEach(([low, high], a) => intervals.set(inputs[a], low, high));
    intervals.run();
    return intervals.high[output] < 0;
  };
  const fill = (cells: Float64Array, low: number[], high: number[], axis: number, place: number): void => {
    if (axis === axes.length - 1) return void cells.fill(1, place + low[axis], place + high[axis]);
    for (let j = low[axis]; j < high[axis]; j++) fill(cells, low, high, axis + 1, place + j * strides[axis]);
  };
  const visit = (low: number[], high: number[]): void => {
    axes.forEach(({ nodes }, a) => intervals.set(inputs[a], nodes[low[a]], nodes[high[a]]));
    intervals.run();
    const target = intervals.low[output];
    if (target === intervals.high[output])
      return target < 0 ? undefined : fill(whole[target], low, high, 0, 0);
    const lengths = high.map((end, a) => end - low[a]);
    const longest = lengths.indexOf(Math.max(...lengths));
    if (lengths[longest] > 1) {
      const middle = (low[longest] + high[longest]) >> 1;
      visit(low, high.with(longest, middle));
      visit(low.with(longest, middle), high);
    } else if (isNear[total(low.map((j, a) => j * strides[a]))])
      cut.push(
        trimmed(
          axes.map(({ nodes }, a) => [nodes[low[a]], nodes[high[a]]]),
          isOutside,
        ),
      );
  };
  // Only these cells have all their six nodes along each axis.
  visit(
    axes.map(() => STENCIL / 2),
    axes.map(({ nodes }) => nodes.length - 1 - STENCIL / 2),
  );
  return { whole, cut, work: intervals.work + COST.density.place * size };
}

/** A cell without the slices at its ends that hold no target. A quadrature over all of it would miss a small one. */
function trimmed(part: Interval[], isOutside: (part: readonly Interval[]) => boolean): Interval[] {
  for (let round = 0, hasShrunk = true; hasShrunk && round < TRIM.rounds; round++) {
    hasShrunk = false;
    for (let a = 0; a < part.length; a++) {
      for (const side of [0, 1]) {
        const ends = part[a];
        const inner = ends[side] + TRIM.share * (ends[1 - side] - ends[side]);
        const [below, above]: Interval[] = [
          [ends[0], inner],
          [inner, ends[1]],
        ];
        if (!isOutside(part.with(a, side === 0 ? below : above))) continue;
        part[a] = side === 0 ? above : below;
        hasShrunk = true;
      }
    }
  }
  return part;
}

/** From cells to their nodes, along the axis of this stride. */
function spreadAlong(cells: Float64Array, stride: number): Float64Array {
  const nodes = new Float64Array(cells.length);
  for (let place = 0; place < cells.length; place++) {
    if (cells[place] === 0) continue;
    for (let k = 0; k < STENCIL; k++)
      nodes[place + (k + 1 - STENCIL / 2) * stride] += WHOLE_CELL[k] * cells[place];
  }
  return nodes;
}
