/** The door: options are checked here, once, and nothing behind it checks them again. */
import { decimalOf, isAmbiguous } from "../formula/decimal.ts";
import { commaInNumber, plainText } from "../formula/typography.ts";
import { quoted, withCommas } from "../formula/wording.ts";
import { MOST_NODES } from "../methods/grid/mesh/mesh.ts";
import { ModelError } from "../model/error.ts";
import { type Interval, ORDERS } from "../model/step.ts";
import { evenly, product } from "../numerics/arrays.ts";
import { METHOD_NAMES } from "../result/types.ts";
import type {
  EngineOptions,
  KramersMoyalOptions,
  Options,
  Progress,
  SweepOptions,
  SweepProgress,
  TuneOptions,
  TuneProgress,
} from "./options.ts";
import {
  callback,
  formulasByName,
  listOf,
  oneOf,
  read,
  type Read,
  reader,
  type Reader,
  shown,
  text,
  whole,
  yesOrNo,
} from "./values.ts";

const LEAST_NODES = 8;
const MOST_EXPECTATIONS = 100;
const MOST_ORDER = 20;
const MOST_STEPS = 10_001;
/** A passage time may be this long, and a grid method can speak of it. */
const LATEST_STEP = 1e300;

const ENGINE_READERS = { threads: whole(1, 1024) } satisfies Record<keyof EngineOptions, Reader<unknown>>;

const READERS = {
  ...ENGINE_READERS,
  set: formulasByName,
  start: formulasByName,
  target: text,
  order: oneOf(ORDERS),
  method(value: unknown, name: string) {
    const names = [...new Set(listOf(oneOf(METHOD_NAMES))(value, name))];
    if (names.length === 0)
      throw new ModelError("method needs at least one name. Leave it out for the best that fits.");
    return names;
  },
  at: stepsFrom,
  expect(value: unknown, name: string) {
    const formulas = [...new Set(listOf(text)(value, name))];
    if (formulas.length > MOST_EXPECTATIONS)
      throw new ModelError(`expect takes at most ${MOST_EXPECTATIONS} formulas.`);
    return formulas;
  },
  coordinate: text,
  paths: whole(0, 1000),
  maps: yesOrNo,
  decibels: yesOrNo,
  landscape: yesOrNo,
  sections: yesOrNo,
  steps: whole(1, 1e12),
  tolerance: reader<number>(
    "a number from 1e-15 to 0.5",
    (value) => typeof value === "number" && value >= 1e-15 && value <= 0.5,
  ),
  budget: reader<number>(
    "a number of seconds from 0.01 to 1e7",
    (value) => typeof value === "number" && value >= 0.01 && value <= 1e7,
  ),
  grid: listOf(whole(LEAST_NODES, MOST_NODES)),
  walkers: whole(1, 1e12),
  seed: whole(0, Number.MAX_SAFE_INTEGER),
  backend: oneOf(["auto", "wasm", "native", "gpu"] as const),
  precision: oneOf(["f32", "f64"] as const),
  signal: reader<AbortSignal>("an AbortSignal", (value) => value instanceof AbortSignal),
  onProgress: callback<Progress>(),
  onResult: callback<unknown>(),
} satisfies Record<keyof Options<never, never>, Reader<unknown>>;

/** Those that the user gave. */
export type CheckedOptions = Read<typeof READERS>;

export function checkOptions(options: unknown): CheckedOptions {
  return read(READERS, options);
}

/** `over` can be judged only beside the model. */
export function checkSweepOptions(options: unknown) {
  const own = { over: (value: unknown) => value, arrays: yesOrNo, onProgress: callback<SweepProgress>() };
  return read({ ...READERS, ...own } satisfies Record<keyof SweepOptions, Reader<unknown>>, options);
}

/** These ask for more than the one number that is tuned. */
const UNTUNED = ["expect", "paths", "maps", "decibels", "landscape", "sections", "onResult"] as const;

/** The ranges are read where they are used. */
export function checkTuneOptions(options: unknown) {
  const shared = Object.fromEntries(
    Object.entries(READERS).filter(([name]) => !UNTUNED.includes(name as never)),
  ) as Omit<typeof READERS, (typeof UNTUNED)[number]>;
  const asGiven = (value: unknown) => value;
  const own = {
    over: asGiven,
    schedule: asGiven,
    minimize: text,
    maximize: text,
    onProgress: callback<TuneProgress>(),
  };
  return read({ ...shared, ...own } satisfies Record<keyof TuneOptions, Reader<unknown>>, options);
}

export function checkExpansionOptions(options: unknown) {
  const { set, start, budget, signal } = READERS;
  return read(
    { set, start, budget, signal, order: whole(1, MOST_ORDER) } satisfies Record<
      keyof KramersMoyalOptions,
      Reader<unknown>
    >,
    options,
  );
}

const interval = reader<Interval>(
  "a list of pairs [low, high], finite and ascending",
  (pair) => Array.isArray(pair) && pair.length === 2 && pair.every(Number.isFinite) && pair[0] < pair[1],
);

export function checkLandscapeOptions(options: unknown) {
  const { set, target } = READERS;
  return read({ set, target, range: listOf(interval) }, options);
}

export function checkEngineOptions(options: unknown): EngineOptions {
  return read(ENGINE_READERS, options);
}

/** One number for each of the state variables. */
export function gridFor(grid: readonly number[], variables: number): number[] {
  if (grid.length !== 1 && grid.length !== variables) {
    throw new ModelError(
      `grid takes one number, or one for each state variable (${variables} here), not ${grid.length}.`,
    );
  }
  const nodes = Array.from({ length: variables }, (_, i) => grid[i] ?? grid[0]);
  if (product(nodes) > MOST_NODES) {
    throw new ModelError(
      `A grid may have 2^24 = ${withCommas(MOST_NODES)} nodes in all. Use fewer along each state variable.`,
    );
  }
  return nodes;
}

/** The option `at`, as ascending whole steps, each once. */
export function stepsFrom(at: unknown): number[] {
  const steps = new Set<number>();
  for (const step of typeof at === "string" ? parsedSteps(at) : Array.isArray(at) ? at : [at]) {
    steps.add(wholeStep(step));
    if (steps.size > MOST_STEPS) throw tooManySteps();
  }
  if (steps.size === 0) throw new ModelError("at needs at least one step.");
  return [...steps].sort((a, b) => a - b);
}

function wholeStep(step: unknown): number {
  if (typeof step === "number" && Number.isInteger(step) && step >= 0 && step <= LATEST_STEP) return step;
  throw new ModelError(`at takes whole steps from 0 to 1e300, not ${shown(step)}.`);
}

function* parsedSteps(text: string): Generator<number> {
  if (commaInNumber(text)) throw groupedThousands(text);
  for (const item of plainText(text).split(",")) {
    const parts = item.split(":").map((part) => part.trim());
    const isLog = parts.length === 4 && parts[3] === "log";
    if (isLog) parts.pop();
    if (parts.some(isAmbiguous)) throw groupedThousands(text);
    const numbers = parts.map(decimalOf);
    if (numbers.some(Number.isNaN) || (parts.length !== 1 && parts.length !== 3)) {
      throw new ModelError(
        `at takes a list such as 10,100, or low:high:count such as 0:5000:51 or 1:10000:13:log, not ${quoted(text)}.`,
      );
    }
    const [low, high, count] = numbers;
    yield* parts.length === 1 ? [low] : spread(wholeStep(low), wholeStep(high), count, isLog);
  }
}

function spread(low: number, high: number, count: number, isLog: boolean): Float64Array {
  if (low > high) throw new ModelError(`In at, low:high:count needs low ≤ high, not ${low} and ${high}.`);
  if (!Number.isInteger(count) || count < 2) {
    throw new ModelError(`In at, low:high:count needs a whole count of at least 2, not ${count}.`);
  }
  if (count > MOST_STEPS) throw tooManySteps();
  if (isLog && low === 0)
    throw new ModelError(
      "In at, low:high:count:log needs a low of at least 1. List 0 before it, as in 0,1:1000:4:log.",
    );
  const steps = isLog
    ? evenly(0, Math.log10(high / low), count).map((power) => Number((low * 10 ** power).toPrecision(13)))
    : evenly(low, high, count);
  return steps.map(Math.round).fill(low, 0, 1).fill(high, -1);
}

function groupedThousands(text: string): ModelError {
  return new ModelError(
    `at takes steps with no marks between their thousands, such as 1000, not ${quoted(text)}.`,
  );
}

function tooManySteps(): ModelError {
  return new ModelError(`at takes at most ${withCommas(MOST_STEPS)} steps.`);
}
