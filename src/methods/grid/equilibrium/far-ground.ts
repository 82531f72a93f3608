/**
 * Ground that decides an equilibrium, and that no grid can hold: a slope along which the steps fade but never turn, as
 * under separable data, endless wells, a place that only rare data moves, and a basin that is deep enough to hold the mass but takes too long to reach.
 */
import { alongAxes, type Axis, cellOf, coordinatesOf, type Space } from "../../../chain/space.ts";
import { type Basin, placeInWords } from "../../../dynamics/far-field.ts";
import { extentOf, type Landings, landingsOf, RARITY } from "../../../dynamics/landings.ts";
import { type MeanStep, meanStepOf } from "../../../dynamics/mean-step.ts";
import { canTravel } from "../../../dynamics/reachable.ts";
import { type Step, weightLabels } from "../../../model/step.ts";
import { indices, largestMagnitude, total } from "../../../numerics/arrays.ts";
import type { Point } from "../../../quadrature/frozen-step.ts";
import { formatNumber } from "../../../result/text/format.ts";
import type { Notice } from "../../../result/types.ts";
import type { Domain } from "../mesh/domain.ts";
import type { Problem, Setting } from "../problem.ts";
import type { FarGrowth, NonExistence } from "./existence.ts";
import type { StationarySolution } from "./stationary.ts";

/** A line that leads out is looked at in so many places, each this many times as far as the last. */
const RAY = { places: 128, factor: 1.3 };
/** Against the first step: one that has faded, and not stopped as at the edge of a dead zone. */
const FADED = 1e-24;
/** Less mass than this does not show where learners go. */
const LEAST_MASS = 1e-6;
/** The climbs to a basin and back are only estimates, good to about this share. A basin counts from a share of e^−7. */
const [LEEWAY, LEAST_SHARE] = [0.2, 7];
/** A grid that puts no more than this in a basin has not joined it to the start. */
const UNJOINED = 1e-250;
/** A node is in a basin within this share of the way to it. */
const NEAR = 1 / 8;
/** A stall is confirmed so many cells further on, where usual steps are below this share of that distance. */
const STALL = { cells: 3, rounding: 1e-9 };
/** It is only a well if usual steps lead back from further on. That is tried at so many distances, each twice the last. */
const DOUBLINGS = 40;

/** If the mass ends on a line from the start along which the mean step leads on for ever, while it fades to nothing. */
export function endlessDescent(
  { step, host }: Problem<"equilibrium">,
  { sizing: { start } }: Domain,
  { space, mesh }: Setting,
  mass: Float64Array,
): NonExistence | undefined {
  if (step.state.some(({ clipped }) => clipped)) return undefined;
  const columns = coordinatesOf(space).slice(0, weightLabels(step).length);
  const isOuter = (node: number) =>
    columns.some((column, a) => column[node] < mesh[a].core[0] || column[node] > mesh[a].core[1]);
  const outer = mass.map((share, node) => (isOuter(node) ? share : 0));
  const field = meanStepOf(step, 0, host.kernels);
  const end = [mass, outer]
    .map((shares) => shares.indexOf(largestMagnitude(shares)))
    .filter((node) => mass[node] > LEAST_MASS)
    .map((node) => columns.map((column) => column[node]))
    .find((point) => fadesTowards(field, start.slice(0, columns.length), point));
  return end && { exists: false, warning: endlessVerdict(step, end), isProved: true };
}

export function endlessVerdict(step: Step, end: Point): Notice {
  const message = `There is no equilibrium: the steps fade but keep leading outwards, so the weights run off ever more slowly, by way of ${placeInWords(step, end)}. Separable data does this. Try evolve, or add weight decay.`;
  return { code: "diverges", message };
}

export function fadesTowards(field: MeanStep, start: Point, point: Point): boolean {
  const direction = point.map((x, a) => x - start[a]);
  const first = field.at(start);
  const unit = Math.max(largestMagnitude(first.mean), Math.sqrt(largestMagnitude(first.variance)));
  let hasFaded = false;
  for (let k = 0, distance = 1; k < RAY.places; k++, distance *= RAY.factor) {
    const { mean, variance } = field.at(start.map((x, a) => x + distance * direction[a]));
    const size = largestMagnitude(mean);
    if (size === 0) break;
    // Noise that could still undo the drift over that distance would bring learners back.
    if (!(distance * total(direction.map((x, a) => x * mean[a])) > total(variance))) return false;
    hasFaded = size < FADED * unit;
  }
  return hasFaded;
}

/** If steps can carry one weight from well to well, over ground that never rises. */
export function endlessWells(
  { step, scheme, host }: Problem<"equilibrium">,
  { sizing: { start } }: Domain,
  { mesh: [{ core }] }: Setting,
  { rippled }: FarGrowth,
): NonExistence | undefined {
  if (!rippled) return undefined;
  const beyond = [start[0] + 4 * rippled * (core[1] - core[0])];
  if (scheme.clock === "steps" && !canTravel(step, start, beyond, host.kernels)) return undefined;
  const message =
    "Far out the cost keeps going up and down, and is not seen to rise. The weight may wander from well to well for ever, with no equilibrium. Try evolve or passage, or add weight decay.";
  return { exists: null, warning: { code: "range-too-small", message }, isProved: true };
}

function cellWidthAt({ nodes }: Axis, x: number): number {
  const cell = cellOf(nodes, x);
  return nodes[cell + 1] - nodes[cell];
}

/** If learners rest at one of these `places` only because the data that would move them on is past the quadrature's reach. */
export function stalled(
  { step, scheme, host }: Problem<"equilibrium">,
  { axes }: Space,
  places: readonly Point[],
): NonExistence | undefined {
  if (places.length === 0 || scheme.clock !== "steps") return undefined;
  const [usual, utmost] = [RARITY.usual, RARITY.utmost].map((z) => landingsOf(step, 0, z, host.kernels));
  const goesOn = (place: Point, axis: number, side: number) => {
    const distance = STALL.cells * cellWidthAt(axes[axis], place[axis]);
    const further = place.with(axis, place[axis] + side * distance);
    const moves = (landings: Landings, from: Point) =>
      extentOf(landings(from)[axis]).map((x) => (side * (x - from[axis])) / distance);
    return (
      moves(usual, further).every((move) => Math.abs(move) < STALL.rounding) &&
      [place, further].every((from) => Math.max(...moves(utmost, from)) > STALL.rounding)
    );
  };
  const labels = weightLabels(step);
  const place = places.find((at) => labels.some((_, axis) => goesOn(at, axis, -1) || goesOn(at, axis, 1)));
  if (!place) return undefined;
  const resumes = (axis: number, side: number) =>
    indices(DOUBLINGS).some((k) => {
      const distance = 2 ** k * cellWidthAt(axes[axis], place[axis]);
      const from = place.with(axis, place[axis] + side * distance);
      return usual(from)[axis].some((x) => side * (from[axis] - x) > STALL.rounding * distance);
    });
  const isWell = labels.every((_, axis) =>
    [-1, 1].every((side) => !goesOn(place, axis, side) || resumes(axis, side)),
  );
  const where = placeInWords(step, place.slice(0, labels.length));
  const message = isWell
    ? `Learners are held in a well at ${where}, and only data that is rarer than any in the grid's quadrature gets them out. So the grid cannot weigh that well against the rest. Try evolve, for the steps that matter.`
    : `No equilibrium was found: learners all but stop by ${where}, but ever rarer data keeps moving them on. Try evolve, or add weight decay.`;
  return { exists: null, warning: { code: "range-too-small", message }, isProved: true };
}

/** A warning about a basin that may hold real mass in the long run, and to which this grid has found no way. */
export function unjoinedBasin(
  { step, scheme, host }: Problem<"equilibrium">,
  { remote, far: { home }, sizing }: Domain,
  { space, refinement }: Setting,
  { mass, reached }: StationarySolution,
): Notice | undefined {
  // The order of the data may rule out a way that independent draws could take. Then only a chain with every move can tell.
  const isEnclosed =
    scheme.process !== undefined &&
    scheme.hasEveryMove(step, refinement) &&
    alongAxes(space, reached).every((along) => along[0] + along[along.length - 1] === 0);
  const from = home?.at ?? sizing.start;
  const holdsMass = ({ kind, depth, climb, isNoiseFree }: Basin) =>
    kind === "plateau" || (kind === "well" && (isNoiseFree || depth > (1 - LEEWAY) * climb - LEAST_SHARE));
  const isJoined = (at: Point, shares = mass) => {
    const columns = coordinatesOf(space);
    const ways = at.map((x, a) => Math.abs(x - from[a]));
    const cells = ways.map((way, a) => way / cellWidthAt(space.axes[a], from[a]));
    // Across the way there, it may differ so little from home that no node is nearer than those of its own cell.
    const reach = ways.map((way, a) =>
      way === 0
        ? Infinity
        : Math.max(
            NEAR * way,
            cellWidthAt(space.axes[a], at[a]) * (cells[a] < Math.max(...cells) ? 1 : 1 / 2),
          ),
    );
    const isNear = (node: number) => at.every((x, a) => Math.abs(columns[a][node] - x) <= reach[a]);
    return shares.some((share, node) => Math.abs(share) > UNJOINED && isNear(node));
  };
  const basin = remote.find(
    (other) =>
      holdsMass(other) &&
      (!isEnclosed || isJoined(other.at, reached)) &&
      !(other.kind === "well" && isJoined(other.at)) &&
      (scheme.clock === "continuous" || canTravel(step, from, other.at, host.kernels)),
  );
  if (!basin) return undefined;
  const what = basin.kind === "well" ? "Another well, near" : "Level ground, beyond";
  const place = placeInWords(step, basin.kind === "well" ? basin.at : basin.barrier);
  const steps = `1e${Math.max(1, Math.round(basin.climb / Math.LN10))}`;
  return {
    code: "range-too-small",
    message: `${what} ${place}, may hold the learners in the long run, but the grid cannot follow them there: it takes very roughly ${steps} steps. The values hold only until then, so they have no bound. Ask evolve for the steps that matter.`,
  };
}

/** Rarer data than any quadrature holds would carry learners over an edge at which the grid ends. */
export function porousEdges({ step }: Problem<"equilibrium">, { edges }: Domain): Notice[] {
  return weightLabels(step).flatMap((label, axis) =>
    edges.region[axis].flatMap((edge, side) => {
      if (!edge?.isPorous || !Number.isFinite(edges.bounds[axis][side])) return [];
      const message = `This is the equilibrium of ${label} ${side === 0 ? ">" : "<"} ${formatNumber(edge.at, 3)}, the side on which learners start. Only an exceptional step carries one across, and the answer leaves that out.`;
      return [{ code: "one-sided", message }];
    }),
  );
}
