/** An ensemble on any back end. Each program is built and compiled when it is first needed. */
import { sizeOf, totalSize } from "../../formula/graph.ts";
import type { Step } from "../../model/step.ts";
import { columnsOf } from "../../numerics/arrays.ts";
import { once } from "../../numerics/work.ts";
import type { Formulas, Precision } from "../backend.ts";
import {
  type Block,
  type Breakdown,
  type Departures,
  type Ensemble,
  type EnsembleOptions,
  type Load,
  OVERFLOWED,
} from "../ensemble.ts";
import { createEvaluator } from "../lower/lower.ts";
import { FORMATS } from "../program/format.ts";
import type { Backend, Job } from "../program/program.ts";
import { passageWork, stepWork } from "../work.ts";
import { unstartedBlock } from "./block.ts";
import { advanceProgram, drawsProgram, passageProgram, startProgram } from "./programs.ts";
import { Stepper } from "./stepper.ts";

function withoutLostTimes(departures: Departures): Departures {
  const { times, targets } = departures;
  for (let i = targets.indexOf(OVERFLOWED); i >= 0; i = targets.indexOf(OVERFLOWED, i + 1))
    times[i] = Infinity;
  return departures;
}

/** At the state, and then n. */
export function expectationFormulas({ state, n, expectations, parameters }: Step): Formulas {
  const inputs = [...state.map(({ variable }) => variable), n];
  return { inputs, outputs: expectations.map(({ value }) => value), parameters };
}

/** A pilot, the choice of a back end and the run itself all ask for the same one. */
const steppingJobs = new WeakMap<Step, Record<string, Job>>();

/** The program in which an ensemble spends its time. */
export function steppingJob(step: Step, precision: Precision, call: Load["call"]): Job {
  const jobs = steppingJobs.get(step) ?? {};
  steppingJobs.set(step, jobs);
  return (jobs[`${call} ${precision}`] ??=
    call === "advance"
      ? advanceProgram(step, precision)
      : passageProgram(step, precision, { timesOverflow: false }));
}

/** `stepping` takes the steps, and `backend` does the rest, which is little. */
export function createEnsemble(
  backend: Backend,
  step: Step,
  { precision, seed }: EnsembleOptions,
  stepping = backend,
): Ensemble {
  const size = totalSize(step.state.map(({ variable }) => variable));
  const [work, withTargets] = [stepWork(step), passageWork(step)].map(
    (f64) => (f64 * FORMATS[precision].bits) / 64,
  );
  const starter = once(() => backend(startProgram(step, precision)));
  const drawer = once(() => backend(drawsProgram(step, precision)));
  const advancer = once(() => new Stepper(stepping(steppingJob(step, precision, "advance")), work));
  const passer = once(() => new Stepper(stepping(steppingJob(step, precision, "pass")), withTargets));
  const replayer = once(() => new Stepper(backend(steppingJob(step, precision, "advance")), work));
  const watcher = once(() => new Stepper(backend(passageProgram({ ...step, targets: [] }, precision)), work));
  const observer = once(() => createEvaluator(backend, expectationFormulas(step)));

  function start(first: number, count: number, spent?: Block): Block {
    const block = unstartedBlock({ first, count, size, seed }, FORMATS[precision], spent?.walkers.buffer);
    starter()(block.generator, count, [...block.generator, ...block.state], []);
    return block;
  }

  function expectations(block: Block): Float64Array[] {
    const columns = columnsOf(step.expectations.length, block.count);
    if (columns.length > 0) observer()([...block.state, block.n], block.count, columns);
    return columns;
  }

  function nextDraws(block: Block): Float64Array[] {
    const draws = step.data.draws.map(({ variable }) => new Float64Array(sizeOf(variable.shape)));
    const columns = draws.flatMap((values) => Array.from(values, (_, i) => values.subarray(i, i + 1)));
    drawer()(block.generator, 1, columns, []);
    return draws;
  }

  function breakdown(walker: number, steps: number, place?: (block: Block) => void): Breakdown | undefined {
    const block = start(walker, 1);
    place?.(block);
    const [n = block.n] = watcher().pass(structuredClone(block), steps).times;
    if (n === block.n) return undefined;
    const state = () => Float64Array.from(block.state, ([value]) => value);
    replayer().advance(block, n - 1 - block.n);
    const known = { n: block.n, before: state(), draws: nextDraws(block) };
    replayer().advance(block, 1);
    return { ...known, after: state() };
  }

  return {
    work,
    passageWork: withTargets,
    start,
    advance: (block, steps) => advancer().advance(block, steps),
    expectations,
    pass: (block, steps) => withoutLostTimes(passer().pass(block, steps)),
    breakdown,
  };
}
