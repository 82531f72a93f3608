/** An inspection as named numbers and arrays, for files. */
import type { InspectResult } from "../types.ts";

/** Row-major over `axes`. `along` names the weights whose part of a vector or a matrix it is. */
interface MeshArray {
  quantity: string;
  along: number[];
  values: Float64Array;
}

interface Mesh {
  /** Such as `section0` or `densities`. */
  name: string;
  weights: string[];
  axes: Float64Array[];
  arrays: MeshArray[];
}

/** Row-major over `shape`; `null` where there is no value. A yes is 1. */
interface Numbers {
  quantity: string;
  shape: number[];
  values: (number | null)[];
}

function scalarFields(fields: Record<string, Float64Array | undefined>): MeshArray[] {
  return Object.entries(fields).flatMap(([quantity, values]) =>
    values ? { quantity, along: [], values } : [],
  );
}

export function meshesOf({ sections, densities, model }: InspectResult): Mesh[] {
  const meshes = sections.map(({ weights, axes, cost, potential, drift, diffusion, higherTerms }, k) => {
    const { bulk, climb } = higherTerms ?? {};
    const arrays = [
      ...scalarFields({ cost, potential }),
      ...drift.map((values, i) => ({ quantity: "drift", along: [i], values })),
      ...diffusion.flatMap((row, i) =>
        row.map((values, j) => ({ quantity: "diffusion", along: [i, j], values })),
      ),
      ...scalarFields({
        bulkThird: bulk?.third,
        bulkFourth: bulk?.fourth,
        climbThird: climb?.third,
        climbFourth: climb?.fourth,
      }),
    ];
    return { name: `section${k}`, weights, axes, arrays };
  });
  if (!densities) return meshes;
  const arrays = scalarFields({ effectiveDensity: densities.effective, gibbsDensity: densities.gibbs });
  return [...meshes, { name: "densities", weights: model.weights, axes: densities.axes, arrays }];
}

type Nested = number | boolean | null | Nested[];

const shapeOf = (value: Nested): number[] =>
  Array.isArray(value) ? [value.length, ...shapeOf(value.at(0) ?? null)] : [];
const flattened = (value: Nested): (number | null)[] =>
  Array.isArray(value) ? value.flatMap(flattened) : [value === null ? null : Number(value)];

/** Points may differ in their number of intervals, so `attracts` has a row `[point, low, high]` for each. */
function noiseFreeColumns({ noiseFreePoints: points }: InspectResult): Record<string, Nested> | null {
  if (!points?.length) return null;
  return {
    at: points.map(({ at }) => at),
    lyapunov: points.map(({ lyapunov }) => lyapunov),
    attracts: points.flatMap(({ attracts }, k) => (attracts ?? [[null, null]]).map((ends) => [k, ...ends])),
  };
}

/** Each is named by its path in the JSON. */
export function numbersOf(result: InspectResult): Numbers[] {
  const { rate, range, point, optima, potentialConditions, stability } = result;
  const fields = ["at", "cost", "noiseFree", "flat"] as const;
  const columns =
    optima && Object.fromEntries(fields.map((field) => [field, optima.map((optimum) => optimum[field])]));
  const figures = (["minimumCost", "eigenvalueSpread", "misadjustment"] as const).flatMap(
    (name): [string, Nested][] => (result[name] === undefined ? [] : [[name, result[name]]]),
  );
  const inner = Object.entries({
    point,
    optima: columns,
    noiseFreePoints: noiseFreeColumns(result),
    potentialConditions,
    stability,
  }).flatMap(([group, values]) =>
    Object.entries<Nested>({ ...values }).map(([field, value]): [string, Nested] => [
      `${group}/${field}`,
      value,
    ]),
  );
  return [...Object.entries<Nested>({ rate, range }), ...figures, ...inner].map(([quantity, value]) => ({
    quantity,
    shape: shapeOf(value),
    values: flattened(value),
  }));
}
