/** Reads masses on the nodes of a space as a distribution. */
import {
  averageOverCells,
  cumulativeBounds,
  middlesOf,
  type Parts,
  partsOf,
  pictureOf,
  roughnessOf,
} from "../../chain/density.ts";
import {
  alongAxes,
  boxOf,
  coordinatesOf,
  indexAlong,
  onBox,
  onNodes,
  pointsOf,
  project,
  type Space,
  spaceOf,
} from "../../chain/space.ts";
import { type QuantileSummary, SUMMARY_LEVELS } from "../../dynamics/pilot.ts";
import {
  covarianceOf,
  densityFrom,
  type Distribution,
  interdecileRange,
  meanOf,
  quantileOf,
  valuesAt,
} from "../../estimate/state.ts";
import type { Expr } from "../../formula/graph.ts";
import { isCondition } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { formulaWork } from "../../kernel/work.ts";
import { type Step, variablesOf } from "../../model/step.ts";
import {
  addScaled,
  dot,
  largestMagnitude,
  mesh,
  normalised,
  product,
  runningTotal,
  scaled,
  total,
} from "../../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../../numerics/costs.ts";
import { weightedMoments } from "../../numerics/moments.ts";
import { hasDensity, switchesOf } from "../../quadrature/switches.ts";
import type { Marginal } from "../../result/types.ts";
import { edgeCorrection } from "./cut-pieces.ts";

/** A formula on the nodes. */
interface Sampled {
  readonly values: Float64Array;
  /** For one that jumps: at each place of the box, how far the mean is from the value at the place itself. */
  readonly cut?: Float64Array;
  /** For the same: about how far the values may be off, with signs, because of where its edges were placed. */
  readonly misplaced?: Float64Array | undefined;
  /** For one with a pole on a node: the values from half as many points between the nodes. */
  readonly rough?: Float64Array;
}

/** A formula that jumps is averaged over so many pieces to a cell along an axis, by the number of axes, unless they are too many or it is costly. */
const [PIECES, MOST_PIECES] = [[256, 6, 3], 2 ** 19];
/** By the number of axes: the points to a cell beside a pole. They are as many on every grid, so that levels show their error. */
const BETWEEN_NODES = [64, 4, 2];
/** A pole has a mean if the formula grows by no more than this between these two distances, against the range: as x^−1/3. */
const [WEAK_POLE, BESIDE_POLE] = [10, [1e-5, 1e-8]];
/** A mean keeps its relative accuracy down to this. */
const LEAST_SIZE = 1e-100;
const QUANTILE_PARTS = 8;
const PICTURE_POINTS = 1024;

export class GridReader {
  readonly #step: Step;
  readonly #space: Space;
  readonly #kernels: Kernels;
  readonly #coordinates: Float64Array[];
  readonly #parts: Parts[];
  readonly #sampled = new Map<string, Sampled>();

  constructor(step: Step, space: Space, kernels: Kernels) {
    [this.#step, this.#space, this.#kernels] = [step, space, kernels];
    this.#coordinates = coordinatesOf(space);
    this.#parts = space.axes.map((axis) => partsOf(axis, QUANTILE_PARTS));
  }

  /** The work of reading one distribution. */
  get work(): number {
    const nodes = this.#space.axes.reduce((sum, axis) => sum + axis.nodes.length, 0);
    return (
      COST.readout.node * this.#space.size * (1 + this.#step.expectations.length) +
      COST.readout.axisNode * nodes
    );
  }

  /** The formula of an expectation at step n, as the weight that each node's mass has in its mean. */
  valuesOf(index: number, n: number): Float64Array {
    return this.#sample(index, n).values;
  }

  read(mass: Float64Array, n: number): Distribution {
    const space = this.#space;
    const masses = normalised(mass);
    const sums = space.axes.map((_, axis) => project(space, masses, [axis]));
    const marginals = sums.map((along, axis) => this.#marginal(axis, along));
    return {
      isExact: false,
      moments: (axis) => weightedMoments(space.axes[axis].nodes, sums[axis]),
      covariance: (i, j) => covarianceOf(this.#coordinates[i], this.#coordinates[j], masses),
      quantile: (axis, p) => quantileOf(marginals[axis].marginal, p),
      quantileBounds: (axis, p) => marginals[axis].bounds.map((bound) => quantileOf(bound, p)),
      marginal: (axis) => thinned(marginals[axis].marginal),
      joint() {
        const [x, y] = space.axes.map(pointsOf);
        return { x, y, values: pictureOf([space.axes[0], space.axes[1]], project(space, masses, [0, 1])) };
      },
      expectation: (index) => {
        const { values, cut, misplaced, rough } = this.#sample(index, n);
        const mean = meanOf(values, masses);
        if (rough) return { ...mean, error: mean.error + 2 * Math.abs(mean.value - dot(rough, masses)) };
        if (!cut) return mean;
        const ofEdges = (misplaced && Math.abs(dot(misplaced, masses))) || 0;
        // An atom on the edge of a condition is split by it on every grid alike, so refinement would not show that.
        // A density only looks as rough while the cells are wide.
        const split = 2 * this.#roughnessAt(cut, masses);
        const [error, coarseness] = hasDensity(this.#step) ? [0, split] : [split, 0];
        return { ...mean, error: mean.error + ofEdges + error, coarseness };
      },
    };
  }

  /** How much the mass on each node matters to a distribution's moments and expectations: 1 or more. */
  errorWeights(
    distribution: Distribution | undefined,
    n: number,
    finest: readonly number[],
    leastChance = LEAST_SIZE,
  ): Float64Array {
    const errorWeights = new Float64Array(this.#space.size).fill(1);
    const weigh = (values: Float64Array, size: number) =>
      values.forEach(
        (value, node) => (errorWeights[node] = Math.max(errorWeights[node], Math.abs(value) / size || 0)),
      );
    if (distribution) {
      this.#coordinates.forEach((column, axis) => {
        const { mean, variance } = distribution.moments(axis);
        const offsets = column.map((x) => x - mean);
        const squares = offsets.map((x) => x ** 2);
        if (Number.isFinite(variance)) weigh(squares, Math.max(Math.abs(variance), finest[axis] ** 2));
        else if (Number.isFinite(mean))
          weigh(offsets, Math.max(interdecileRange(distribution, axis), finest[axis]));
      });
      this.#step.expectations.forEach(({ value }, index) => {
        const least = isCondition(value) ? leastChance : LEAST_SIZE;
        weigh(this.#sample(index, n).values, Math.max(distribution.expectation(index).size, least));
      });
    }
    return errorWeights;
  }

  /** Along each axis, how much the visits to each node matter to a distribution's moments and expectations. */
  occupation(
    visits: Float64Array,
    distribution: Distribution | undefined,
    n: number,
    finest: readonly number[],
  ): Float64Array[] {
    const errorWeights = this.errorWeights(distribution, n, finest);
    const weighted = visits.map((count, node) => count && count * errorWeights[node]);
    return alongAxes(this.#space, weighted);
  }

  /**
   * For each node, how much its visits may matter. A node on the way to a rare event has no weight of its own, so each gets
   * at least the mean weight of the masses that carry the answer.
   */
  worth(
    visits: Float64Array,
    mass: Float64Array,
    weights: Float64Array,
  ): { nodes: Float64Array; least: number } {
    const carried = mass.map((share, node) => Math.abs(share) * weights[node]);
    const least = dot(carried, weights) / total(carried);
    return { nodes: visits.map((count, node) => Math.abs(count) * Math.max(weights[node], least)), least };
  }

  /** The mass that a smooth density would not have, in the marginal where it is most. */
  roughness(mass: Float64Array): number {
    const space = this.#space;
    const along = (axis: number) =>
      roughnessOf(spaceOf([space.axes[axis]]), [this.#parts[axis]], project(space, mass, [axis]));
    return Math.max(...space.axes.map((_, axis) => total(along(axis))));
  }

  /** Masses of either sign as a density over the distinct nodes, scaled so that its largest size is 1. */
  shapeOf(own: Float64Array): { axes: Float64Array[]; values: Float64Array } {
    const [space, masses] = [boxOf(this.#space), onBox(this.#space, own)];
    const isInner = (node: number) =>
      space.axes.every(
        ({ kind, nodes }, a) => kind === "lattice" || indexAlong(space, a, node) % (nodes.length - 1) !== 0,
      );
    const volume = (node: number) =>
      product(this.#parts.map(({ widths }, a) => widths[indexAlong(space, a, node)]));
    const density = masses.map((mass, node) => mass / volume(node)).filter((_, node) => isInner(node));
    return { axes: space.axes.map(pointsOf), values: scaled(density, 1 / (largestMagnitude(density) || 1)) };
  }

  summaryOf(distribution: Distribution): QuantileSummary {
    return this.#space.axes.map((_, axis) => SUMMARY_LEVELS.map((p) => distribution.quantile(axis, p)));
  }

  /** Over the axes along which `cut` changes: a distribution may well be thin across the others. */
  #roughnessAt(cut: Float64Array, masses: Float64Array): number {
    const space = boxOf(this.#space);
    const changesAlong = (axis: number) =>
      cut.some(
        (amount, node) =>
          indexAlong(space, axis, node) > 0 && Math.abs(amount - cut[node - space.strides[axis]]) > 1e-9,
      );
    const used = [...space.axes.keys()].filter(changesAlong);
    const part = spaceOf(used.map((axis) => space.axes[axis]));
    const parts = used.map((axis) => this.#parts[axis]);
    const roughness = roughnessOf(part, parts, project(this.#space, masses, used));
    return (dot(project(space, cut, used), roughness) * part.size) / space.size;
  }

  /** `bounds` enclose it, where its masses leave it unsure. */
  #marginal(axis: number, masses: Float64Array): { marginal: Marginal; bounds: Marginal[] } {
    const { kind, nodes } = this.#space.axes[axis];
    if (kind === "grid") {
      const [above, below] = cumulativeBounds(this.#parts[axis], masses);
      const [marginal, ...bounds] = [above.map((sum, part) => (sum + below[part]) / 2), above, below].map(
        (cumulative): Marginal => ({
          kind: "density",
          x: this.#parts[axis].highs,
          y: cumulative,
          cumulative,
        }),
      );
      return { marginal, bounds };
    }
    const y = normalised(masses.map((mass) => Math.max(mass, 0)));
    return { marginal: { kind: "masses", x: nodes, y, cumulative: runningTotal(y) }, bounds: [] };
  }

  /**
   * A node may sit on a pole, as the start does under log(a² + b²). Where the state has a density that place holds no mass,
   * so the formula is averaged over points between the nodes. Undefined if there is no pole, or one that may have no mean.
   */
  #pastPoles(formula: Expr, atNodes: Float64Array, n: number): Sampled | undefined {
    const [step, { axes }] = [this.#step, this.#space];
    if (atNodes.every(Number.isFinite) || !hasDensity(step)) return undefined;
    const poles = [...atNodes.keys()].filter((node) => !Number.isFinite(atNodes[node]));
    const [far, near] = BESIDE_POLE.map((share) => {
      const points = axes.map(({ nodes }, a) => {
        const shift = (share * (nodes[nodes.length - 1] - nodes[0])) / Math.SQRT2 ** a;
        return Float64Array.from(poles, (node) => this.#coordinates[a][node] + shift);
      });
      return valuesAt(step, formula, points, n, this.#kernels);
    });
    if (!near.every((value, k) => Math.abs(value) <= WEAK_POLE * Math.abs(far[k]))) return undefined;
    const [values, rough] = [1, 1 / 2].map((share) => {
      const perCell = share * BETWEEN_NODES[axes.length - 1];
      const middles = mesh(axes.map((axis) => middlesOf(axis, perCell)));
      const between = valuesAt(step, formula, middles, n, this.#kernels);
      return onNodes(this.#space, averageOverCells(axes, perCell, between));
    });
    return values.every(Number.isFinite) ? { values, rough } : undefined;
  }

  #sample(index: number, n: number): Sampled {
    const step = this.#step;
    const formula = step.expectations[index].value;
    const key = `${index} ${dependsOn([formula], [step.n]) ? n : ""}`;
    const known = this.#sampled.get(key);
    if (known) return known;
    let sampled: Sampled;
    const { smooth, margins } = switchesOf([formula], variablesOf(step));
    if (smooth) {
      const values = valuesAt(step, formula, this.#coordinates, n, this.#kernels);
      sampled = this.#pastPoles(formula, values, n) ?? { values };
    } else {
      const box = boxOf(this.#space);
      const { axes, size } = box;
      const atPlaces = valuesAt(step, formula, coordinatesOf(box), n, this.#kernels);
      const points = Math.min(MOST_PIECES, ALLOWANCE.condition / formulaWork([formula]));
      const affordable = Math.floor((points / size) ** (1 / axes.length));
      const perCell = Math.min(PIECES[axes.length - 1], Math.max(2, affordable));
      const at = (some: Expr, places: readonly Float64Array[]) =>
        valuesAt(step, some, places, n, this.#kernels);
      const middles = mesh(axes.map((axis) => middlesOf(axis, perCell)));
      const atMiddles = at(formula, middles);
      const values = averageOverCells(axes, perCell, atMiddles);
      const cut = values.map((value, place) => Math.abs(value - atPlaces[place]) || 0);
      // One axis has so many pieces that their edges need no more.
      const edges =
        axes.length > 1
          ? edgeCorrection(box, perCell, {
              values: atMiddles,
              margins: margins.map((margin) => at(margin, middles)),
              at: (places) => at(formula, places),
            })
          : undefined;
      if (edges) addScaled(values, 1, edges.correction);
      const misplaced = edges && onNodes(this.#space, scaled(edges.correction, edges.left));
      sampled = { values: onNodes(this.#space, values), misplaced, cut };
    }
    this.#sampled.set(key, sampled);
    return sampled;
  }
}

/** Few enough points for a picture, with the density between them. */
function thinned(marginal: Marginal): Marginal {
  if (marginal.kind === "masses") return marginal;
  const last = marginal.x.length - 1;
  const every = Math.ceil(last / PICTURE_POINTS);
  // The last two points are the same: before and after the mass on the end.
  const keep = (values: Float64Array) =>
    values.filter((_, k) => k === last || (k % every === 0 && k < last - 1));
  return densityFrom(keep(marginal.x), keep(marginal.cumulative));
}
