/**
 * The experiments of "Weight Space Probability Densities in Stochastic Learning": part I by Leen and Moody, and part II by
 * Orr and Leen. They are the library's questions, asked of the shipped examples by name.
 */
import {
  defineModel,
  type Engine,
  type Evolution,
  lms,
  type MethodName,
  type Model,
  type ModelDefinition,
  type Options,
  type Passage,
  type Progress,
  type Result,
} from "../index.ts";

/** A sample path is picked from this many. */
export const CANDIDATES = 25;
/** Finer than the eye can tell in a picture of a density. */
const LINE_TOLERANCE = 0.01;
/** Nodes along each weight. The default tolerance would take several times as long as all the other figures. */
export const PLANE_GRID = 200;
/** The paper's ε: a target is this neighbourhood of a global optimum. */
export const TARGET_RADIUS = 0.1;
export const IN_TARGET = `u^2 + v^2 < ${TARGET_RADIUS}^2`;
/** The paper's rate for figure 4, and two of the larger ones of which it speaks. */
const RATES = [0.025, 0.05, 0.1];
const PATH_STEPS = 200;
const EXEMPLARS = 1000;

type Point = [number, number];
type Data = ModelDefinition["data"];

const everyStepTo = (last: number) => `0:${last}:${last + 1}`;

const SAMPLE = { method: "simulation", paths: CANDIDATES, walkers: CANDIDATES } as const;

/** In the plane of the two weights. */
function pathsOf({ paths }: Evolution | Passage): Point[][] {
  const learners = paths?.learners.map((weights) => Object.values(weights)) ?? [];
  return learners.map(([xs, ys]) => Array.from(xs, (x, n) => [x, ys[n]]));
}

/** Figure 1. Its path is the one of median length. */
export async function searchPath(laboratory: Laboratory) {
  const rule = await laboratory.inspect("xor-plane");
  const paths = pathsOf((await laboratory.passage("xor-plane", SAMPLE)).results.simulation);
  return { rule, path: paths.toSorted((a, b) => a.length - b.length)[Math.floor(CANDIDATES / 2)] };
}

/** Figure 2. */
export async function lineDensities(laboratory: Laboratory) {
  return {
    rule: await laboratory.inspect("xor-line"),
    densities: await laboratory.evolve("xor-line", {
      method: ["fokker-planck", "simulation"],
      start: { v: 1.24 },
      at: [2, 5, 10, 20, 50, 100, 200, 500, 1000],
      walkers: NETWORKS,
      tolerance: LINE_TOLERANCE,
    }),
  };
}

/** Figure 3. */
export async function planeDensities(laboratory: Laboratory) {
  return {
    rule: await laboratory.inspect("xor-plane"),
    descent: await laboratory.evolve("xor-plane", { method: "descent", at: everyStepTo(100) }),
    densities: await laboratory.evolve("xor-plane", {
      method: "exact",
      at: [0, 10, 28, 34, 100],
      expect: IN_TARGET,
      grid: PLANE_GRID,
    }),
  };
}

/** Figure 4. */
export async function lineTimes(laboratory: Laboratory) {
  const method = ["fokker-planck", "simulation"] as const;
  const runs = [];
  for (const rate of RATES) {
    const times = await laboratory.passage("xor-line", { method, set: { rate }, walkers: NETWORKS });
    runs.push({ rate, times });
  }
  return { runs };
}

/** Figure 5. */
export async function steepTimes(laboratory: Laboratory) {
  const method = ["exact", "fokker-planck", "simulation"] as const;
  return {
    rule: await laboratory.inspect("xor-steep"),
    times: await laboratory.passage("xor-steep", { method, walkers: NETWORKS }),
  };
}

/** How far a path is from one that splits the rectangle by height for its first third, and then by width. */
function unlikeOneHop(path: Point[]): number {
  return path.filter(([w1, w2], n) => Math.abs(w1) > Math.abs(w2) !== n > path.length / 3).length;
}

/** Figure 6. Its path is the one that shows a single hop best. */
export async function competitiveLearning(laboratory: Laboratory) {
  const rule = await laboratory.inspect("competitive");
  const paths = pathsOf(
    (await laboratory.evolve("competitive", { ...SAMPLE, at: PATH_STEPS })).results.simulation,
  );
  return {
    rule,
    exemplars: await exemplarsOf(laboratory, rule.model.definition.data as Data),
    path: paths.toSorted((a, b) => unlikeOneHop(a) - unlikeOneHop(b))[0],
    times: await laboratory.passage("competitive", { method: ["exact", "simulation"], walkers: NETWORKS }),
  };
}

/** Samples of the inputs x1 and x2: they are where one step takes a learner that starts at 0 and adds them. */
async function exemplarsOf({ engine }: Laboratory, data: Data): Promise<Point[]> {
  const sampler = defineModel({ weights: { a: 0, b: 0 }, data, update: { a: "x1", b: "x2" }, rate: 1 });
  const options = { method: "simulation", at: 1, paths: EXEMPLARS, walkers: EXEMPLARS } as const;
  return pathsOf((await engine.evolve(sampler, options)).results.simulation).map(([, point]) => point);
}

/** The paper's settings for figure 2, which are those of the example `lms-1d`. */
const FILTER = { rate: 0.005, noiseVariance: 1, correlation: 4 };
export const HISTOGRAM_VALUES = 200_000;
/** Ten times the 1/μr steps in which a filter forgets its start by a factor of e. */
const SETTLED = 500;
/** The x of P(|v| > x). At the last, the histogram still has more than ten values beyond it. */
export const TAIL_POINTS = [0.1, 0.12, 0.14, 0.16, 0.18, 0.2];

/** The paper gives none for figure 3. */
export const SIGN_RATE = 0.05;

export const beyond = (x: number) => `abs(v) > ${x}`;

/** Figure 1. */
export async function effectivePotential(laboratory: Laboratory) {
  return { rule: await laboratory.inspect("lms-1d") };
}

/** Figure 2. Each value of the histogram comes from a filter of its own, so they are independent. */
export async function lmsEquilibrium(laboratory: Laboratory) {
  const expect = TAIL_POINTS.map(beyond);
  const options = { method: "simulation", at: SETTLED, walkers: HISTOGRAM_VALUES, expect } as const;
  return {
    closedForms: lms(FILTER),
    simulated: (await laboratory.evolve("lms-1d", options)).results.simulation.snapshots[0],
    solved: (await laboratory.equilibrium("lms-1d", { method: ["exact", "fokker-planck"], expect })).results,
  };
}

/** Figure 3. The cost's optima are those of `xor-line`, on the same line: the sign rule's drift has other zeros. */
export async function signRule(laboratory: Laboratory) {
  return {
    line: await laboratory.inspect("xor-line"),
    masses: await laboratory.evolve("xor-sign", {
      method: "exact",
      set: { rate: SIGN_RATE },
      at: [0, 10, 100, 500, 5000],
    }),
  };
}

/** How many networks each of Orr and Leen's simulations has. */
export const NETWORKS = 10_000;

/** One question that was asked, and its answer. */
export interface Entry {
  example: string;
  result: Result;
}

type Asked<M extends MethodName> = Omit<Options<M, never>, "onResult">;

export type Laboratory = ReturnType<typeof createLaboratory>;

export function createLaboratory(
  engine: Engine,
  modelOf: (example: string) => Model,
  onProgress?: (progress: Progress) => void,
) {
  const notebook: Entry[] = [];

  async function noted<R extends Result>(example: string, ask: (model: Model) => Promise<R>): Promise<R> {
    const result = await ask(modelOf(example));
    notebook.push({ example, result });
    return result;
  }

  return {
    engine,
    /** So that a figure can show the commands behind it, and pass on their warnings. */
    notebook,
    inspect: (example: string) => noted(example, (model) => engine.inspect(model)),
    evolve: <M extends MethodName>(example: string, options: Asked<M>) =>
      noted(example, (model) => engine.evolve(model, { ...options, onProgress })),
    equilibrium: <M extends MethodName>(example: string, options: Asked<M>) =>
      noted(example, (model) => engine.equilibrium(model, { ...options, onProgress })),
    passage: <M extends MethodName>(example: string, options: Asked<M>) =>
      noted(example, (model) => engine.passage(model, { ...options, onProgress })),
  };
}
