/**
 * Where single steps can land, without their chances: under the outcomes of a coarse quadrature, and under extreme data.
 * It serves questions of what is possible, such as whether a point is still or an edge can be crossed.
 */
import { sizeOf } from "../formula/graph.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { type Draw, stateSize, type Step } from "../model/step.ts";
import { columnsOf, indices } from "../numerics/arrays.ts";
import { isContinuous, sampledRule } from "../numerics/cubature.ts";
import type { Law } from "../numerics/law.ts";
import { once } from "../numerics/work.ts";
import type { Box, Point } from "../quadrature/frozen-step.ts";
import { confirmingRefinement, lawsOf, quadratureAt, quadratureSize } from "../quadrature/nodes.ts";
import { evaluatorOf, type Integrand, overData } from "../quadrature/outcomes.ts";
import { moveOf, nextElements, startOf } from "../quadrature/transition.ts";

/**
 * How extreme the data is, as a normal variable's distance from its mean in standard deviations. `usual` is the
 * quadrature alone, `remote` has a chance of 1e-18, and `utmost` stands for all that is possible.
 */
export const RARITY = { usual: 0, remote: 8.76, utmost: 1e4 } as const;

/** Data with more outcomes than this is sampled. */
const MOST_OUTCOMES = 256;
/** An extreme draw meets so many usual values of the others. */
const COMPANIONS = 4;
/** Of a finite law at most so many values are tried, and of a continuous variable so many elements. */
const [MOST_VALUES, MOST_ELEMENTS] = [2 ** 16, 16];
/** A whole batch takes each value of a finite law in turn, if that makes no more numbers than this. Else it takes several. */
const MOST_REPEATED = 4096;

/** For each state variable, its next value under each outcome. The arrays are reused by the next call. */
export interface Landings {
  (point: Point): Float64Array[];
  /** The same under a fine quadrature that is fitted to each point, and so meets its narrow features. The outcomes differ from point to point. */
  readonly fitted?: Landings;
}

/** At step `n` of a schedule. */
export function landingsOf(step: Step, n: number, rarity: number, kernels: Kernels): Landings {
  const land = outcomesOf(moveOf(step), stateSize(step), rarity, kernels);
  const plain = (point: Point) => land([...point, n]);
  const laws = lawsOf(step.data.draws);
  if (!laws.some(isContinuous)) return plain;
  const over = once(() =>
    overData({ ...moveOf(step), outputs: nextElements(step) }, confirmingRefinement(laws), kernels),
  );
  function fitted(point: Point): Float64Array[] {
    let landed: Float64Array[] = [];
    over()(
      [...point, n],
      1,
      (_, { values, begin, end }) => (landed = values.map((own) => own.slice(begin, end))),
    );
    return landed;
  }
  return Object.assign(plain, { fitted });
}

/** The box that holds every start, up to `remote` ones. */
export function startBox(step: Step, kernels: Kernels): Box {
  return outcomesOf(startOf(step), stateSize(step), RARITY.remote, kernels)([]).map(extentOf);
}

/** The least and the greatest of the values that are numbers. */
export function extentOf(values: ArrayLike<number>): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    if (values[i] < low) low = values[i];
    if (values[i] > high) high = values[i];
  }
  return [low, high];
}

function outcomesOf(integrand: Integrand, width: number, rarity: number, kernels: Kernels): Landings {
  const evaluate = evaluatorOf(integrand, kernels);
  const data = dataOf(integrand.draws, rarity);
  const count = data[0]?.length ?? 1;
  const landed = columnsOf(width + 1, count);
  return (inputs) => {
    evaluate([...inputs, ...data], count, landed);
    return landed.slice(0, width);
  };
}

/** One column for each scalar that is drawn. A finite law takes each of its values. */
function dataOf(draws: readonly Draw[], rarity: number): Float64Array[] {
  const laws = lawsOf(draws);
  const isSampled = quadratureSize(laws, 1) > MOST_OUTCOMES;
  const usual = isSampled ? sampledRule(laws, MOST_OUTCOMES, 0) : quadratureAt(laws, 1);
  const columns = usual.columns.map((column) => [...column]);
  const add = (places: readonly number[], values: readonly number[], companion: number) => {
    const base = Math.floor(((companion % COMPANIONS) * (usual.size - 1)) / (COMPANIONS - 1));
    for (const column of columns) column.push(column[base]);
    places.forEach((place, k) => (columns[place][columns[place].length - 1] = values[k % values.length]));
  };
  let first = 0;
  for (const { variable, law } of draws) {
    const places = indices(sizeOf(variable.shape)).map((k) => first + k);
    first += places.length;
    if (!isContinuous(law)) {
      const isPossible = (value: number) => (law.probabilities?.[value] ?? 1) > 0;
      const values = isSampled ? indices(Math.min(law.count, MOST_VALUES)).filter(isPossible) : [];
      const together = values.length * places.length > MOST_REPEATED ? places.length : 1;
      for (let k = 0; k < values.length; k += together) add(places, values.slice(k, k + together), k);
    } else if (rarity > 0) {
      const alone = places.slice(0, MOST_ELEMENTS).map((place) => [place]);
      for (const some of places.length > 1 ? [...alone, places] : alone)
        for (const value of extremesOf(law, rarity / Math.sqrt(some.length)))
          for (let companion = 0; companion < COMPANIONS; companion++) add(some, [value], companion);
    }
  }
  return columns.map((column) => Float64Array.from(column));
}

/** The two values that are about as rare as a normal draw of `z`. */
function extremesOf(law: Law, z: number): number[] {
  const [exponent, least] = [(z * z) / 2, Math.max(Math.exp((-z * z) / 2), Number.EPSILON)];
  if (law.kind === "uniform") return [least, 1 - least];
  if (law.kind === "exponential") return [least, exponent];
  const size = law.kind === "student" ? Math.max(z, Math.min(Math.exp(exponent / law.df), 1e100)) : z;
  return [-size, size];
}
