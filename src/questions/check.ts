/** The door: options are checked here, once, and nothing behind it checks them again. */
import { withCommas } from "../formula/wording.ts";
import { MOST_NODES } from "../methods/grid/mesh/mesh.ts";
import { ModelError } from "../model/error.ts";
import type { Interval } from "../model/step.ts";
import { product } from "../numerics/arrays.ts";
import { METHOD_NAMES } from "../result/types.ts";
import { stepsFrom } from "./at.ts";
import type {
  EngineOptions,
  KramersMoyalOptions,
  Options,
  Progress,
  SweepOptions,
  SweepProgress,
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
  text,
  whole,
  yesOrNo,
} from "./values.ts";

const LEAST_NODES = 8;
const MOST_EXPECTATIONS = 100;
const MOST_ORDER = 20;

const ENGINE_READERS = { threads: whole(1, 1024) } satisfies Record<keyof EngineOptions, Reader<unknown>>;

const READERS = {
  ...ENGINE_READERS,
  set: formulasByName,
  start: formulasByName,
  target: text,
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

export function checkExpansionOptions(options: unknown) {
  const { set, start, signal } = READERS;
  return read(
    { set, start, signal, order: whole(1, MOST_ORDER) } satisfies Record<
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
