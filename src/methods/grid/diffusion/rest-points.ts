/**
 * Points of one axis at which no exemplar moves the weight. A diffusion never gets past one, but a chain would: it
 * would step over the point, or linger beside it and leave after a time that grows without end as the grid is refined.
 */
import type { Coefficients, Field } from "./coefficients.ts";
import type { Sites } from "./sites.ts";

/** A dip in D is followed if its parabola falls to this share of the neighbours' D, and counts if D falls to that. */
const [PROMISING, VANISHING] = [0.1, 1e-14];
/** The spacing of each further parabola's points, against the cell. */
const ZOOMS = [1e-1, 1e-2, 1e-4, 1e-6];

interface RestPoint {
  /** The nearest. */
  readonly node: number;
  readonly place: number;
  /** Whether the logarithm of the distance x drifts away from it, a x > D. Then it is never reached. */
  readonly repels: boolean;
}

/** Moves the nearest site onto each. One that attracts gets no moves, and traps what reaches it; one that repels, no coefficients. */
export function markRestPoints(sites: Sites, coefficients: Coefficients, field: Field): void {
  for (const { node, place, repels } of restPoints(sites, coefficients, field)) {
    sites.positions[node] = place;
    coefficients.drift[0][node] = coefficients.diffusion[0][node] = repels ? NaN : 0;
  }
}

/**
 * Tells whether a move between two nodes stays on its side of each one that repels. The nearest node is only left: it may
 * lie so close that it would hold any amount of mass.
 */
export function keepsItsSide(sites: Sites, coefficients: Coefficients, field: Field) {
  const { positions } = sites;
  const walls = [...restPoints(sites, coefficients, field)].filter(({ repels }) => repels);
  return (from: number, to: number): boolean =>
    walls.every(
      ({ node, place }) => to !== node && !((positions[from] - place) * (positions[to] - place) < 0),
    );
}

function* restPoints(sites: Sites, coefficients: Coefficients, field: Field): Generator<RestPoint> {
  const { positions, first, last } = sites;
  const [[drift], [diffusion]] = [coefficients.drift, coefficients.diffusion];
  for (let node = first + 1; node < last; node++) {
    const [before, here, after] = [diffusion[node - 1], diffusion[node], diffusion[node + 1]];
    if (!(here < before && here <= after && after > 0)) continue;
    const places = positions.slice(node - 1, node + 2);
    const dip = vertexOf(places, [before, here, after]);
    if (!(dip.value < PROMISING * Math.max(before, after))) continue;
    const place = ZOOMS.reduce((centre, zoom) => {
      const around = Float64Array.of(-1, 0, 1).map((side) => centre + side * zoom * (places[2] - places[0]));
      return vertexOf(around, field.at([around]).diffusion[0]).place;
    }, dip.place);
    const there = field.at([Float64Array.of(place)]);
    const isAtRest =
      there.drift[0][0] ** 2 + there.diffusion[0][0] < VANISHING * (drift[node + 1] ** 2 + after);
    if (!isAtRest || !(place > places[0] && place < places[2])) continue;
    const repels = [node - 1, node + 1].every(
      (next) => drift[next] * (positions[next] - place) > diffusion[next],
    );
    yield { node, place, repels };
  }
}

/** Of the parabola through three points. */
function vertexOf(xs: Float64Array, ys: ArrayLike<number>): { place: number; value: number } {
  const [left, right] = [0, 1].map((k) => (ys[k + 1] - ys[k]) / (xs[k + 1] - xs[k]));
  const curvature = (right - left) / (xs[2] - xs[0]);
  const shift = -(left + curvature * (xs[1] - xs[0])) / (2 * curvature);
  return { place: xs[1] + shift, value: ys[1] - curvature * shift ** 2 };
}
