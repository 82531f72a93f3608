/**
 * The probability current of a chain's masses (Leen and Moody, eq. 9). Each move carries its mass over its
 * displacement, and is counted at its midpoint; so under detailed balance opposite moves cancel exactly.
 */
import { columnsOf, dot, evenly, normalised, product } from "../numerics/arrays.ts";
import type { Current } from "../result/types.ts";
import type { Chain } from "./chain.ts";
import { coordinatesOf } from "./space.ts";

type Box = readonly (readonly [number, number])[];

/** Moves are first counted on a mesh this many times finer, and then blurred by this share of the coarse spacing. */
const [FINER, BLUR] = [4, 0.8];
/** The blur's reach, in coarse spacings. */
const MARGIN = 4;
/** The nodes that are passed over hold no more than this share of the mass together. */
const NEGLIGIBLE = 1e-9;
/** And the moves that are passed over carry no more than this share of it. */
const FAINT = 1e-6;

/**
 * On an even mesh of `count` points along each side of `box`. The moves in one direction far outweigh the current, and
 * they sit on the chain's own nodes, so anything sharper than a Gaussian blur would leave their pattern in it.
 */
export function currentOf(chain: Chain, mass: Float64Array, box: Box, count: number): Current {
  const wider = box.map(
    ([low, high]) =>
      [low - (MARGIN * (high - low)) / (count - 1), high + (MARGIN * (high - low)) / (count - 1)] as const,
  );
  const fine = FINER * (count - 1 + 2 * MARGIN) + 1;
  const taps = normalised(
    evenly(-MARGIN, MARGIN, 2 * MARGIN * FINER + 1).map((x) => Math.exp(-((x / BLUR) ** 2) / 2)),
  );
  // Each pass blurs the last axis, and makes it the first.
  const blurred = (values: Float64Array) =>
    box.reduce((source) => {
      const lines = source.length / fine;
      return new Float64Array(count * lines).map((_, k) => {
        const from = (k % lines) * fine + Math.floor(k / lines) * FINER;
        return dot(taps, source.subarray(from));
      });
    }, values);
  const { components, drift } = fluxesOn(chain, mass, wider, fine);
  return {
    axes: box.map(([low, high]) => evenly(low, high, count)),
    components: components.map(blurred),
    drift: drift.map(blurred),
  };
}

function fluxesOn(
  { space, generator }: Chain,
  mass: Float64Array,
  box: Box,
  count: number,
): Omit<Current, "axes"> {
  const coordinates = coordinatesOf(space);
  const spacings = box.map(([low, high]) => (high - low) / (count - 1));
  const [components, drift] = [0, 1].map(() => columnsOf(box.length, count ** box.length));
  const volume = product(spacings);
  const [least, faint] = [NEGLIGIBLE / space.size, FAINT / generator.entries];
  const [place, flux, share] = columnsOf(3, box.length);
  const below = new Int32Array(box.length);
  /** Deposits `flux` on the mesh's points about `place`, by linear interpolation. */
  const deposit = (field: Float64Array[], own: number): void => {
    for (let a = 0; a < place.length; a++) {
      const position = (place[a] - box[a][0]) / spacings[a];
      if (!(position > -1 && position < count)) return;
      below[a] = Math.floor(position);
      share[a] = position - below[a];
    }
    for (let corner = 0; corner < 1 << place.length; corner++) {
      let index = 0;
      let weight = own / volume;
      for (let a = 0; a < place.length; a++) {
        const up = (corner >> a) & 1;
        const along = below[a] + up;
        weight *= along < 0 || along >= count ? 0 : up ? share[a] : 1 - share[a];
        index = index * count + along;
      }
      if (weight !== 0) for (let a = 0; a < flux.length; a++) field[a][index] += weight * flux[a];
    }
  };
  for (let node = 0; node < space.size; node++) {
    if (!(Math.abs(mass[node]) > least)) continue;
    const meanMove = new Float64Array(box.length);
    const { count: moves, nodes, rates } = generator.row(node);
    for (let k = 0; k < moves; k++) {
      const next = nodes[k];
      for (let a = 0; a < box.length; a++) {
        meanMove[a] += flux[a] = rates[k] * (coordinates[a][next] - coordinates[a][node]);
        place[a] = (coordinates[a][next] + coordinates[a][node]) / 2;
      }
      if (Math.abs(mass[node] * rates[k]) > faint) deposit(components, mass[node]);
    }
    flux.set(meanMove);
    coordinates.forEach((column, a) => (place[a] = column[node]));
    deposit(drift, mass[node]);
  }
  return { components, drift };
}
