/**
 * How a result of format 1 is read back from JSON, which has no infinity and no typed arrays. The fields are described
 * in `types.ts`, `inspection.ts`, `sweep.ts` and `tune.ts`.
 */
import { ORDERS } from "../model/step.ts";
import type { Result } from "./parts.ts";
import { BASELINES } from "./tune.ts";
import { METHOD_NAMES, QUESTION_KINDS } from "./types.ts";
import * as z from "zod/mini";

/** Fields that a later release has added are kept. */
const fields = z.looseObject;
// Taking `z` apart would keep all of it in the bundle, with its sixty languages.
const [list, optional, nullable] = [z.array, z.optional, z.nullable];
const [text, flag] = [z.string(), z.boolean()];

const isReal = (value: unknown) => typeof value === "number" || value === "Infinity" || value === "-Infinity";
const real = z.pipe(z.custom(isReal), z.transform(Number));

/** JSON writes NaN as null. */
const reals = z.pipe(
  z.custom<unknown[]>(
    (value) => Array.isArray(value) && value.every((item) => item === null || isReal(item)),
  ),
  z.transform((items) => Float64Array.from(items, (item) => Number(item ?? NaN))),
);

const matrix = list(
  z.pipe(
    reals,
    z.transform((row: z.output<typeof reals>) => Array.from(row)),
  ),
);
const interval = z.tuple([real, real]);
const method = z.enum(METHOD_NAMES);
const estimate = fields({ value: real, error: real });
const known = nullable(estimate);

/** Users' names as keys. zod's records pass over `__proto__`; its maps do not. */
function named<Entry extends z.ZodMiniType>(entry: Entry) {
  const asMap = z.transform((value) => (value instanceof Object ? new Map(Object.entries(value)) : value));
  const asObject = z.transform((map: Map<string, z.output<Entry>>) => Object.fromEntries(map));
  return z.pipe(z.pipe(asMap, z.map(text, entry)), asObject);
}

const quantiles = fields({ "0.1": known, "0.5": known, "0.9": known });
const marginals = named(
  fields({ kind: z.enum(["density", "masses"]), x: reals, y: reals, cumulative: reals }),
);
const joint = optional(fields({ x: reals, y: reals, values: reals }));
const axes = list(reals);
const mapped = fields({ values: reals, errors: reals });

const backend = z.enum(["wasm", "native", "gpu"]);
const precision = z.enum(["f32", "f64"]);

const ofEveryAnswer = {
  paths: optional(fields({ steps: reals, learners: list(named(reals)) })),
  effort: fields({
    backend,
    precision,
    tolerance: optional(real),
    grid: optional(list(real)),
    range: optional(list(interval)),
    walkers: optional(real),
    costWalkers: optional(real),
    adapter: optional(text),
    replicas: optional(real),
    seed: optional(real),
    steps: optional(real),
  }),
};

const state = {
  mean: named(known),
  variance: named(known),
  covariance: optional(fields({ value: matrix, error: matrix })),
  quantiles: named(quantiles),
  expect: named(known),
  cost: optional(fields({ mean: known, quantiles, test: optional(known) })),
  diverged: real,
  marginals: optional(marginals),
  joint,
};

const ANSWERS = {
  evolve: fields({ snapshots: list(fields({ step: real, ...state })), ...ofEveryAnswer }),
  equilibrium: fields({
    ...state,
    exists: nullable(flag),
    relaxation: known,
    tailIndex: known,
    isPoint: optional(flag),
    current: optional(fields({ axes, components: list(reals), drift: list(reals) })),
    modes: optional(list(fields({ relaxation: real, period: real, axes, values: reals }))),
    ...ofEveryAnswer,
  }),
  passage: fields({
    arrives: known,
    mean: known,
    restrictedMean: optional(known),
    quantiles,
    within: named(known),
    targets: named(known),
    curve: optional(fields({ steps: reals, arrived: reals })),
    survivors: optional(fields({ step: real, marginals, joint })),
    maps: optional(fields({ axes, mean: mapped, targets: named(mapped) })),
    ...ofEveryAnswer,
  }),
};

const [vector, told] = [list(real), nullable(real)];
const terms = fields({ third: reals, fourth: reals });

const section = fields({
  weights: list(text),
  axes: list(reals),
  cost: optional(reals),
  drift: list(reals),
  diffusion: list(list(reals)),
  higherTerms: optional(fields({ bulk: terms, climb: terms })),
  potential: optional(reals),
});

const INSPECTION = {
  rate: real,
  point: fields({
    at: vector,
    cost: told,
    drift: vector,
    diffusion: nullable(list(vector)),
    meanSquare: vector,
    moments: optional(list(told)),
  }),
  range: list(interval),
  optima: nullable(list(fields({ at: vector, cost: told, noiseFree: flag, flat: flag }))),
  noiseFreePoints: optional(
    nullable(list(fields({ at: vector, lyapunov: told, attracts: nullable(list(interval)) }))),
  ),
  minimumCost: optional(real),
  eigenvalueSpread: optional(real),
  misadjustment: optional(real),
  potentialConditions: nullable(fields({ hold: nullable(flag), curl: told })),
  stability: nullable(
    fields({
      mean: told,
      meanSquare: told,
      almostSure: told,
      hasMemory: optional(flag),
      isUpperBound: optional(flag),
      largestRate: optional(real),
    }),
  ),
  sections: z._default(list(section), []),
  densities: optional(
    fields({ axes: list(reals), effective: reals, gibbs: optional(reals), temperature: optional(real) }),
  ),
};

const warnings = list(fields({ code: text, method: optional(method), message: text }));

const rows = { rows: real, dropped: optional(real), checksum: text };

const header = <Command extends string>(command: Command) => ({
  version: z.literal(1),
  command: z.literal(command),
  product: fields({ name: z.literal("weightspace"), version: text }),
  model: fields({
    name: optional(text),
    description: optional(text),
    weights: list(text),
    targets: named(text),
    definition: named(z.unknown()),
    table: optional(fields({ ...rows, test: optional(fields(rows)) })),
    formulas: list(fields({ label: text, tex: text })),
  }),
  warnings,
});

const assignments = named(z.union([z.number(), text]));
const changes = { set: assignments, start: assignments, order: optional(z.enum(ORDERS)) };
const options = {
  ...changes,
  target: optional(text),
  at: optional(list(real)),
  expect: list(text),
  coordinate: optional(text),
  paths: real,
  maps: optional(flag),
  decibels: optional(flag),
  steps: optional(real),
  tolerance: optional(real),
  budget: optional(real),
  grid: optional(list(real)),
  walkers: real,
  seed: real,
  backend: z.enum(["auto", ...backend.options]),
  precision,
};

const verdict = z.enum(["good", "fair", "poor"]);
const answered = <Answer extends z.ZodMiniType>(answer: Answer) => ({
  results: z.partialRecord(method, answer),
  comparison: optional(z.partialRecord(method, fields({ against: method, distance: real, verdict }))),
});

const question = <Kind extends string, Answer extends z.ZodMiniType>(kind: Kind, answer: Answer) =>
  fields({
    ...header(kind),
    settings: fields({ method: list(method), ...options }),
    ...answered(answer),
    landscape: optional(fields({ axes: list(reals), cost: optional(reals), target: optional(reals) })),
  });

const failedPoint = fields({ settings: named(real), results: z.strictObject({}), warnings, failure: text });
const barrier = fields({
  method,
  settings: named(real),
  barrier: estimate,
  prefactor: real,
  rates: interval,
});

const sweep = <Kind extends string, Answer extends z.ZodMiniType>(kind: Kind, answer: Answer) =>
  fields({
    ...header("sweep"),
    question: z.literal(kind),
    settings: fields({
      over: named(list(real)),
      method: optional(list(method)),
      ...options,
      arrays: optional(flag),
    }),
    points: list(z.union([failedPoint, fields({ settings: named(real), ...answered(answer), warnings })])),
    barriers: list(barrier),
  });

const tuned = {
  settings: named(estimate),
  objective: known,
  curve: optional(fields({ steps: reals, rates: reals, objective: reals })),
};

const tune = () =>
  fields({
    ...header("tune"),
    question: z.enum(QUESTION_KINDS),
    settings: fields({
      over: optional(named(interval)),
      schedule: optional(interval),
      minimize: optional(text),
      maximize: optional(text),
      method: optional(list(method)),
      ...options,
    }),
    method,
    search: fields({
      by: z.enum(["settings", "adjoint", "knots"]),
      method,
      evaluations: real,
      failures: optional(real),
      walkers: optional(real),
    }),
    best: fields({ ...tuned, onBound: named(z.enum(["low", "high"])), schedule: optional(vector) }),
    baselines: optional(z.partialRecord(z.enum(BASELINES), fields({ ...tuned, formula: text }))),
    trials: optional(fields({ settings: named(reals), values: reals, errors: reals })),
  });

export function resultSchema(): Pick<z.ZodMiniType<Result>, "safeParse"> {
  const evolve = question("evolve", ANSWERS.evolve);
  const equilibrium = question("equilibrium", ANSWERS.equilibrium);
  const passage = question("passage", ANSWERS.passage);
  const inspect = fields({
    ...header("inspect"),
    settings: fields({ ...changes, budget: optional(real) }),
    ...INSPECTION,
  });
  return z.discriminatedUnion("command", [
    evolve,
    equilibrium,
    passage,
    inspect,
    fields({
      ...header("report"),
      inspect: nullable(inspect),
      evolve: nullable(evolve),
      equilibrium: nullable(equilibrium),
      passage: nullable(passage),
    }),
    tune(),
    z.discriminatedUnion("question", [
      sweep("evolve", ANSWERS.evolve),
      sweep("equilibrium", ANSWERS.equilibrium),
      sweep("passage", ANSWERS.passage),
    ]),
  ]);
}
