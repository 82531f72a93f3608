/**
 * Chooses a mesh from what is known of where the mass goes. Cells are as wide as one step, since coarser ones give
 * nonsense on rare events, and narrower where a distribution that is asked for is. Where noise grows or vanishes
 * with the weight, that makes the grid logarithmic.
 */
import { type QuantileSummary, SUMMARY_LEVELS } from "../../../dynamics/pilot.ts";
import { type Measure, stepSizes } from "../../../dynamics/step-size.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Lattice } from "../../../model/lattice.ts";
import type { Interval, Step } from "../../../model/step.ts";
import { countUpTo, evenly, product } from "../../../numerics/arrays.ts";
import { spreadOver } from "../../../result/parts.ts";
import { bumpsAlong, needOf } from "./bumps.ts";
import { type Focus, logarithmicNeed } from "./logarithmic.ts";
import { closestTo, countAt, type Mesh, type MeshAxis, NARROWEST, type Need, Spacing } from "./mesh.ts";

/** What a mesh must resolve. */
export interface MeshSizing {
  readonly start: readonly number[];
  /** Typical states, at which the size of a step is measured. */
  readonly visited: readonly (readonly number[])[];
  /** Other points that the core must hold. */
  readonly landmarks: readonly (readonly number[])[];
  /** What the range must hold, with cells that may be wide: far basins, and the landings of rare, long steps. */
  readonly reach: readonly Interval[];
  /** For each axis, the edges that the range must stay within, and for one axis the points that need logarithmic cells. */
  readonly bounds?: readonly Interval[];
  readonly foci?: readonly Focus[];
  /** For each axis, cells that the scheme asks for. */
  readonly needs?: readonly (readonly Need[])[];
  /** The distributions that are asked for. */
  readonly summaries: readonly QuantileSummary[];
  readonly lattices: readonly (Lattice | undefined)[];
  /** Whether the answer turns on lengths as short as a step: at a target, over a barrier, or behind a moving front. */
  readonly isStepwise: boolean;
  /** Of a passage that all the pilot's walkers ended, with no barrier in sight: a box about the targets. There it is stepwise in any case. */
  readonly aboutTargets?: readonly Interval[];
  /** For each axis, whether the scheme sees a bump once it has cells of its own. Default: it does. */
  readonly resolvesBumps?: readonly boolean[];
  /** How many times narrower than usual the cells are against a step. */
  readonly fineness?: number;
  /** The step at which a schedule is looked at. */
  readonly n: number;
}

export interface MeshParameters {
  /** The coarsest cell, in steps and in gaps between the quantiles of `SUMMARY_LEVELS`. */
  readonly steps: number;
  readonly gaps: number;
  /** In place of `steps`, where the answer is a smooth function of many of them. */
  readonly smoothSteps: number;
  /** The fewest and the most cells that the size of a step may ask for across the core. */
  readonly cells: Interval;
  readonly slope: number;
  /** At how many even places, and how many visited ones, the size of a step is measured. */
  readonly probes: number;
  /** The width, against the core, at which a distribution counts as a point. */
  readonly point: number;
}

/** By the number of axes: with more of them, less can be afforded. */
export const PARAMETERS: readonly MeshParameters[] = [
  { steps: 1, smoothSteps: 1, gaps: 0.7, cells: [32, 400], slope: 0.25, point: 1e-5, probes: 129 },
  { steps: 1.4, smoothSteps: 2.8, gaps: 1.4, cells: [14, 56], slope: 0.4, point: 3e-3, probes: 25 },
  { steps: 2, smoothSteps: 3, gaps: 2.2, cells: [6, 14], slope: 0.5, point: 1e-2, probes: 13 },
];
/** The range first reaches this far past the core, against the core's width: six standard deviations in all. */
const MARGIN = 0.5;
/** The core keeps this share of its width from an edge. */
const CLEARANCE = 1e-3;
/** A little short of where the square of a weight overflows. */
const WIDEST_CORE = 1e140;
/** A length this small, against the distance from the start, is what is left on the way to a point. */
const COLLAPSED = 1e-9;
/** A gap between quantiles that is this many times those on both sides of it holds no mass. */
const EMPTY_GAP = 16;
const NEIGHBOURS = 5;
/** Along each axis, so many lines are searched for bumps. */
const LINES = 3;
/** Cells are stepwise for so many steps about the targets, and are twice as wide so many further on. */
const NEAR_TARGET = { steps: 2, doubling: 4 };
/** Cells are not counted past this, on the way to a number that can be afforded. */
const MOST_COUNTED = 2 ** 20;
/** How much a step's stretch narrows the cells. */
const [STRETCH_WEIGHT, MOST_STRETCH] = [3, 10];
/** A lattice with more nodes than this, along a core or in all, is treated as a continuum. */
const MOST_LATTICE_NODES = { core: 2 ** 16, all: 2 ** 21 };

export function meshOf(step: Step, sizing: MeshSizing, kernels: Kernels): Mesh {
  const measure = stepSizes(step, sizing.n, kernels);
  // Walkers that have closed in on a point take steps that say nothing of the way there.
  const typical = measure(sizing.visited).sizes.map((sizes, axis) =>
    median(
      sizes.filter((size, k) => !(size < COLLAPSED * Math.abs(sizing.visited[k][axis] - sizing.start[axis]))),
    ),
  );
  const walls = step.state.flatMap(({ labels, range, clipped }) =>
    labels.map((_, i) => (clipped ? range?.[i] : undefined)),
  );
  const points = walls.length > 1 ? spreadOver(sizing.visited, LINES) : [sizing.start];
  const mesh = walls.map((wall, axis) => {
    const known = [sizing.start, ...sizing.visited, ...sizing.landmarks].map((point) => point[axis]);
    const core = coreOf(
      [...known, ...sizing.summaries.flatMap((summary) => summary[axis])],
      typical[axis],
      wall,
    );
    const plain = meshAxis(sizing, axis, core, wall, typical[axis], measure);
    const ground = { points, typical, n: sizing.n, isResolvable: sizing.resolvesBumps?.[axis] ?? true };
    const bumps = plain.lattice ? [] : bumpsAlong(step, axis, plain, ground, kernels);
    const needs = bumps.flatMap(({ pieces }) => (pieces ? [needOf(pieces)] : []));
    return { ...plain, bumps, spacing: plain.spacing.with(needs) };
  });
  const nodes = product(mesh.map((axis) => (axis.lattice ? countAt(axis, 1) : 1)));
  return nodes <= MOST_LATTICE_NODES.all ? mesh : mesh.map((axis) => ({ ...axis, lattice: undefined }));
}

/** The interval that holds these places, at least four steps wide, within the walls. */
export function coreOf(places: readonly number[], step: number, wall: Interval | undefined): Interval {
  const low = Math.max(
    -WIDEST_CORE,
    places.reduce((a, b) => Math.min(a, b)),
  );
  const high = Math.min(
    WIDEST_CORE,
    places.reduce((a, b) => Math.max(a, b)),
  );
  const least = Math.max(4 * step || 0, 1e3 * NARROWEST * Math.abs(high)) || 1;
  const padding = Math.max(0, least - (high - low)) / 2;
  const inside = (x: number) => (wall ? Math.max(wall[0], Math.min(x, wall[1])) : x);
  const core = [inside(low - padding), inside(high + padding)] as const;
  return wall && core[0] === core[1] ? wall : core;
}

function meshAxis(
  sizing: MeshSizing,
  axis: number,
  seen: Interval,
  wall: Interval | undefined,
  typical: number,
  measure: Measure,
): MeshAxis {
  const bounds = boundsOf(sizing, axis, wall);
  const core = within(bounds, seen, seen, sizing.start[axis], 1);
  const usual = PARAMETERS[sizing.start.length - 1];
  const { fineness = 1 } = sizing;
  const parameters: MeshParameters = {
    ...usual,
    smoothSteps: sizing.isStepwise ? usual.steps : usual.smoothSteps,
    cells: [fineness * usual.cells[0], usual.cells[1]],
  };
  const width = core[1] - core[0];
  const margin = Math.max(MARGIN * width, 2 * typical || 0);
  const [nearest, farthest] = sizing.reach[axis].map((x) => Math.max(-WIDEST_CORE, Math.min(x, WIDEST_CORE)));
  const wanted =
    wall ?? ([Math.min(core[0] - margin, nearest), Math.max(core[1] + margin, farthest)] as const);
  const range = within(bounds, wanted, core, sizing.start[axis], 1 / 8);
  const anchor = Math.max(range[0], Math.min(sizing.start[axis], range[1]));
  const stepNeed = stepNeedOf(sizing, axis, core, typical, parameters, measure);
  const affordable = (need: Need, tries = 0): Need => {
    const cells = new Spacing([need], parameters.slope).cellsOver(core, MOST_COUNTED);
    if (cells <= parameters.cells[1] || tries === 20) return need;
    const widths = need.widths.map((size) =>
      Math.min(size * 1.05 * (cells / parameters.cells[1]), width / parameters.cells[0]),
    );
    return affordable({ ...need, widths }, tries + 1);
  };
  const summaries = sizing.summaries.map((summary) =>
    summary[axis].map((x) => Math.max(core[0], Math.min(x, core[1]))),
  );
  const summaryNeeds = summaries.map((quantiles) =>
    summaryNeedOf(quantiles, sizing.start[axis], width, parameters),
  );
  const singular = singularNeeds(sizing, axis, bounds, core, parameters, measure);
  const needs = [affordable(stepNeed), ...summaryNeeds, ...singular, ...(sizing.needs?.[axis] ?? [])];
  const spacing = new Spacing(needs, parameters.slope);
  const lattice = sizing.lattices[axis];
  return {
    core,
    range,
    clipped: wall !== undefined,
    bounds,
    anchor:
      wall && !bounds.some(Number.isFinite) ? nearestWall(anchor, wall, width / parameters.cells[1]) : anchor,
    spacing,
    span: Math.max(
      0,
      ...summaries.map((quantiles) => typical / spacing.at(quantiles[SUMMARY_LEVELS.length >> 1])),
    ),
    granularity: typical > 0 ? (Number.EPSILON * Math.abs(anchor)) / 2 / typical : 0,
    lattice: lattice && width * lattice.density <= MOST_LATTICE_NODES.core ? lattice : undefined,
    finest: Math.min(parameters.point * width, ...summaryNeeds.flatMap((need) => need.widths)),
  };
}

/** A lattice needs none, and a wall that clips before an edge takes its place. */
function boundsOf({ bounds, lattices }: MeshSizing, axis: number, wall: Interval | undefined): Interval {
  const [low, high] = (!lattices[axis] && bounds?.[axis]) || [-Infinity, Infinity];
  return [wall && wall[0] > low ? -Infinity : low, wall && wall[1] < high ? Infinity : high];
}

/** `interval`, kept from each edge by a `share` of the distance that `inner` keeps, or by a little if that keeps none. */
function within(
  bounds: Interval,
  interval: Interval,
  inner: Interval,
  start: number,
  share: number,
): Interval {
  const [low, high] = bounds.map((edge, side) => {
    if (!Number.isFinite(edge)) return interval[side];
    const inwards = 1 - 2 * side;
    const whole = Math.min(inwards * (inner[1 - side] - edge), bounds[1] - bounds[0]);
    const least = Math.min(CLEARANCE * whole, inwards * (start - edge) || Infinity);
    const clearance = Math.max(
      share * Math.max(inwards * (inner[side] - edge), least),
      closestTo(edge, whole),
    );
    return inwards * (interval[side] - edge) > clearance ? interval[side] : edge + inwards * clearance;
  });
  return [low, high];
}

/** Logarithmic cells towards each edge and each focus. With more axes they can only be as wide as cells may ever be. */
function singularNeeds(
  { start, foci = [] }: MeshSizing,
  axis: number,
  bounds: Interval,
  core: Interval,
  { slope }: MeshParameters,
  measure: Measure,
): Need[] {
  const width = core[1] - core[0];
  const ways = [
    ...bounds.flatMap((at, side) =>
      Number.isFinite(at) ? [{ at, depth: 0, reach: core[1 - side] - at }] : [],
    ),
    ...foci.flatMap(({ at, depth }) =>
      [-1, 1].map((side) => ({
        at,
        depth,
        reach: side * Math.min(Math.abs(start[axis] - at) || width, width),
      })),
    ),
  ];
  return ways.map(({ at, depth, reach }) => {
    const [size] = start.length > 1 ? [Infinity] : measure([[at + 1e-4 * reach]]).sizes[0];
    return logarithmicNeed(at, reach, depth, size / Math.abs(1e-4 * reach), slope);
  });
}

/** An anchor just off a wall would leave a sliver of a cell. */
function nearestWall(anchor: number, wall: Interval, near: number): number {
  return wall.find((end) => Math.abs(end - anchor) < 4 * near) ?? anchor;
}

/** The size of a step along an axis, at even places and at visited ones, with the other variables as they are nearby. */
function stepNeedOf(
  { visited, aboutTargets, fineness = 1 }: MeshSizing,
  axis: number,
  core: Interval,
  typical: number,
  parameters: MeshParameters,
  measure: Measure,
): Need {
  const inOrder = visited.toSorted((a, b) => a[axis] - b[axis]);
  const seen = inOrder.map((point) => point[axis]);
  const seenPlaces = Array.from(
    evenly(0, seen.length - 1, parameters.probes),
    (rank) => seen[Math.round(rank)],
  );
  const inCore = (x: number) => x >= core[0] && x <= core[1];
  const places = [
    ...new Set([...evenly(core[0], core[1], parameters.probes), ...seenPlaces.filter(inCore)]),
  ].sort((a, b) => a - b);
  const neighbours = visited[0].length === 1 ? 1 : Math.min(NEIGHBOURS, visited.length);
  const nearest = (x: number) => {
    if (neighbours === 1) return visited;
    const above = countUpTo(seen, x);
    const about = inOrder.slice(Math.max(0, above - neighbours), above + neighbours);
    return about.sort((a, b) => Math.abs(a[axis] - x) - Math.abs(b[axis] - x));
  };
  const { sizes, stretches, targets } = measure(
    places.flatMap((x) =>
      nearest(x)
        .slice(0, neighbours)
        .map((point) => point.with(axis, x)),
    ),
  );
  const width = core[1] - core[0];
  // Where nothing moves there is no step to resolve, unless the weights pass through.
  const least = (x: number) => (typical || width) / (x >= seen[0] && x <= seen[seen.length - 1] ? 16 : 4);
  const widths = places.map((x, k) => {
    const here = (values: Float64Array) => values.subarray(k * neighbours, (k + 1) * neighbours);
    const isInTarget = here(targets).every((target) => target >= 0);
    const size =
      median(here(sizes[axis])) /
      (1 + STRETCH_WEIGHT * Math.min(median(here(stretches[axis])), MOST_STRETCH));
    const length = Math.max(size, least(x));
    const away = aboutTargets
      ? Math.max(aboutTargets[axis][0] - x, x - aboutTargets[axis][1]) / length
      : Infinity;
    const widened = parameters.steps * (1 + Math.max(0, away - NEAR_TARGET.steps) / NEAR_TARGET.doubling);
    return Math.min(
      isInTarget ? Infinity : (Math.min(widened, parameters.smoothSteps) / fineness) * length,
      width / parameters.cells[0],
    );
  });
  return { places, widths };
}

/** Cells that resolve a distribution of these quantiles, in a core of this `width`. */
export function summaryNeedOf(
  quantiles: readonly number[],
  start: number,
  width: number,
  parameters: MeshParameters,
): Need {
  const gaps = quantiles.slice(1).map((x, k) => x - quantiles[k]);
  const spread = quantiles[quantiles.length - 2] - quantiles[1];
  // A narrow bell is resolved, but not the ever narrower peak of a distribution that is closing in on a point.
  const isBell =
    spread > COLLAPSED * Math.abs(quantiles[3] - start) &&
    gaps.every((gap) => gap > spread / 12 && gap < 3 * spread);
  const own = 30 * Math.max(spread, Math.abs(quantiles[3] - start));
  const floor = isBell ? 0 : parameters.point * Math.min(width, own || width);
  const places = quantiles.slice(1, -1);
  const widths = places.map((_, k) => Math.max(parameters.gaps * Math.min(gaps[k], gaps[k + 1]), floor));
  return openedOut({ places, widths }, parameters);
}

/** Between two atoms, or two narrow peaks, lies next to nothing, and the cells there may be wide. */
function openedOut({ places, widths }: Need, parameters: MeshParameters): Need {
  const knots = places.flatMap((place, k) => {
    const wide = parameters.gaps * (places[k + 1] - place);
    const isEmpty = wide > EMPTY_GAP * Math.max(widths[k], widths[k + 1]);
    return [[place, widths[k]], ...(isEmpty ? [[(place + places[k + 1]) / 2, wide]] : [])];
  });
  return { places: knots.map(([place]) => place), widths: knots.map(([, size]) => size) };
}

function median(values: Float64Array): number {
  const finite = values.filter(Number.isFinite).sort();
  return finite[(finite.length - 1) >> 1] ?? 0;
}
