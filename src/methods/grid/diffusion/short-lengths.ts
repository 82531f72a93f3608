/**
 * A rule's solutions are smooth over the length of a step, and a mesh is made for that. A diffusion has no such length.
 * Beside a small target in a plane its solutions go as the logarithm of the distance, and beside a point where the noise
 * vanishes as a power of it. Levels that do not resolve these can agree by chance, so the mesh is graded towards them.
 */
import { type Axis, nearestIndex } from "../../../chain/space.ts";
import { findPoints } from "../../../dynamics/target-search.ts";
import { valuesAt } from "../../../estimate/state.ts";
import type { Expr } from "../../../formula/graph.ts";
import { degreeIn } from "../../../formula/measure.ts";
import { dependents } from "../../../formula/rewrite.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import { type Interval, type Step, variablesOf } from "../../../model/step.ts";
import { evenly, indices, total } from "../../../numerics/arrays.ts";
import type { Work } from "../../../numerics/work.ts";
import { asColumns, type Box, type Point } from "../../../quadrature/frozen-step.ts";
import { logarithmicNeed } from "../mesh/logarithmic.ts";
import { closestTo, type Need } from "../mesh/mesh.ts";
import { wallsOf } from "./active-region.ts";
import { Field, movesOf, type Spread } from "./coefficients.ts";

/** The first grid has this many cells across a small target, and at its ends none narrower than this share of its length. */
const [CELLS_ACROSS, THINNEST] = [4, 0.01];
/** A target is small if it is no longer than this share of the box along some axis. */
const SMALL = 1 / 4;
const MOST_ISLANDS = 4;
/** So many of the pilot's arrivals are tried, and a target is looked for this many boxes away. */
const [MOST_SEEDS, REACH] = [64, 3];
/** The distances, against the box, at which the end of a chord is looked for. */
const LADDER = indices(320).map((k) => 2 ** ((k - 319) / 8));
/** Points on an ellipse about a target, whose axes are this many times its chords. */
const [RING, CLEAR] = [32, 1.7];

/** For each axis of a plane, cells that resolve the small, separate parts of the targets. `arrivals` lie in targets. */
export function islandNeeds(step: Step, box: Box, arrivals: readonly Point[], kernels: Kernels): Need[][] {
  const islands: Box[] = [];
  for (const part of step.targets.flatMap(({ value }) => alternativesOf(value))) {
    const holds = (points: readonly Point[]) => valuesAt(step, part, asColumns(points), 0, kernels);
    const seeds = [...findPoints(step, [part], box, REACH, kernels), ...arrivals.slice(0, MOST_SEEDS)];
    const isIn = seeds.length > 0 ? holds(seeds) : [];
    for (const seed of seeds.filter((_, k) => isIn[k] === 1)) {
      if (islands.length === MOST_ISLANDS || islands.some((island) => isBeside(seed, island))) continue;
      const island = islandAt(seed, box, holds);
      if (island) islands.push(island);
    }
  }
  return box.map((_, axis) =>
    islands.map((island) => {
      const [[low, high], lengths] = [
        island[axis],
        island.map((ends, a) => lengthOf(ends) / lengthOf(box[a])),
      ];
      // The ends of a long, thin target are as sharp as it is thin.
      const sharpness = Math.max(Math.min(...lengths) / lengths[axis], THINNEST);
      const width = (high - low) / CELLS_ACROSS;
      return { places: [low, (low + high) / 2, high], widths: [sharpness * width, width, sharpness * width] };
    }),
  );
}

const lengthOf = ([low, high]: Interval) => high - low;

const alternativesOf = (condition: Expr): Expr[] =>
  condition.op === "or" ? condition.args.flatMap(alternativesOf) : [condition];

const isBeside = (point: Point, island: Box) =>
  island.every((ends, a) => Math.abs(2 * point[a] - ends[0] - ends[1]) <= CLEAR * lengthOf(ends));

/** The chords through the middle of the part of a target that holds `seed`, if it is small and has free ground about it. */
function islandAt(seed: Point, box: Box, holds: (points: readonly Point[]) => Float64Array): Box | undefined {
  const [middle, chords] = [[...seed], [...box]];
  for (const axis of [0, 1, 0, 1]) {
    const [low, high] = [-1, 1].map((side) => {
      const places = LADDER.map((share) => middle[axis] + side * share * lengthOf(box[axis]));
      return places[holds(places.map((x) => middle.with(axis, x))).findIndex((isIn) => isIn !== 1)];
    });
    if (!(low < high)) return undefined;
    [middle[axis], chords[axis]] = [(low + high) / 2, [low, high]];
  }
  const ring = indices(RING).map((k) =>
    middle.map(
      (x, a) => x + (CLEAR / 2) * lengthOf(chords[a]) * Math.sin(Math.PI * ((2 * k) / RING + a / 2)),
    ),
  );
  const isSmall = chords.some((ends, a) => lengthOf(ends) <= SMALL * lengthOf(box[a]));
  // A thin band crosses the ring twice, and a move that meets it is cut exactly. A slanted island crosses it too, but ends.
  const isBand = () =>
    holds(ring).includes(1) && holds(ring.map((point) => beyond(point, middle))).includes(1);
  return isSmall && !isBand() ? chords : undefined;
}

const beyond = (point: Point, middle: Point) => point.map((x, a) => middle[a] + CLEAR * (x - middle[a]));

/** Points of one scan for the zeros of D, and how many ever narrower scans close in on each. */
const [SCAN, ZOOMS] = [65, 11];
const MOST_ZEROS = 4;
/** The powers are read this far from a zero, against the box, and ten times as far. */
const BESIDE = 1e-9;
/** D vanishes as a power between these. From the second power on the point is a still one, or the density is flat there. */
const GROWTH = [0.1, 1.9];
/** With a larger exponent than this, even cells resolve the mass beside a point. */
const WEAK = 2;
/** The cells leave this share of the mass unresolved, unless that takes them deeper than the second. */
const [UNRESOLVED, DEEPEST] = [1e-6, 1e-15];
/** A logarithmic cell against its distance. */
const SLOPE = 0.25;

/**
 * For one variable, logarithmic cells towards the points where D vanishes and the drift does not, as in Feller's
 * diffusion. If D goes as x^g, the mass within a distance x goes as x^κ, with κ = a x / D − g + 1.
 */
export function* zeroNoiseNeeds(spread: Spread, step: Step, [box]: Box, kernels: Kernels): Work<Need[]> {
  const [[floor, ceiling]] = wallsOf(step);
  const [{ outputs }, variables] = [movesOf(step), variablesOf(step)];
  // Only a wall, or a root, can end a variance that falls more slowly than a square.
  const hasRoot = [...dependents(outputs, variables)].some(
    (node) => (node.op === "sqrt" || node.op === "pow") && degreeIn(node, variables) === Infinity,
  );
  if (!hasRoot && ![floor, ceiling].some(Number.isFinite)) return [];
  const field = new Field({ step, spread, refinement: 1, n: 0 }, kernels);
  const noiseAt = (places: Float64Array) =>
    field.at([places]).diffusion[0].map((D) => (D > 0 ? D : Infinity));
  const width = lengthOf(box);
  const places = evenly(Math.max(box[0] - width, floor), Math.min(box[1] + width, ceiling), SCAN);
  const noise = hasRoot ? noiseAt(places) : [];
  const dips = indices(noise.length)
    .filter((k) => noise[k] < (noise[k - 1] ?? Infinity) && noise[k] <= (noise[k + 1] ?? Infinity))
    .slice(0, MOST_ZEROS);
  const zeros = dips.map((dip) => {
    let [near, k] = [places, dip];
    for (let zooms = 0; zooms < ZOOMS; zooms++) {
      near = evenly(near[k - 1] ?? near[k], near[k + 1] ?? near[k], SCAN);
      const values = noiseAt(near);
      k = values.indexOf(Math.min(...values));
    }
    return near[k];
  });
  yield field.workFor(noise.length * (1 + ZOOMS * dips.length));
  return [...zeros, floor, ceiling].filter(Number.isFinite).flatMap((at) =>
    [-width, width].flatMap((reach) => {
      const x = Math.sign(reach) * Math.max(BESIDE * width, closestTo(at, width));
      if (at + x < floor || at + x > ceiling) return [];
      const { drift, diffusion } = field.at([Float64Array.of(at + x, at + 10 * x)]);
      const growth = Math.log10(diffusion[0][1] / diffusion[0][0]);
      const exponent = (drift[0][0] * x) / diffusion[0][0] - growth + 1;
      if (!(growth > GROWTH[0] && growth < GROWTH[1] && exponent > 0 && exponent < WEAK)) return [];
      return logarithmicNeed(at, reach, Math.max(UNRESOLVED ** (1 / exponent), DEEPEST), SLOPE, SLOPE);
    }),
  );
}

/** The even cells at a zero of D misplace less than this share of the mass of the node beside it: for beta laws, under a third of it. */
const MISPLACED = 0.01;

/**
 * The mass that is misplaced at the zeros that have these `needs`. The innermost cells see the same power law on every level,
 * and are off by the same share. Their mass falls only as h^κ, so for a small κ the levels agree although that error stays.
 */
export function misplacedAtZeros(needs: readonly Need[], axis: Axis, mass: Float64Array): number {
  const beside = needs.map(({ places, widths }) => {
    const side = widths[0] < widths[widths.length - 1] ? 1 : -1;
    const zero = nearestIndex(axis, places[side > 0 ? 0 : places.length - 1]);
    // A wall has two nodes.
    const next = zero + (axis.nodes[zero + side] === axis.nodes[zero] ? 2 : 1) * side;
    return Math.abs(mass[next] ?? 0);
  });
  return MISPLACED * total(beside);
}
