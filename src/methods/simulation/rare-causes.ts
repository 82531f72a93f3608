/**
 * The draws that a sample would hardly see, with their chances: rare values of one draw of the data, rare steps that several
 * draws make together, and rare starts. Probes are given them in `unseen.ts` and `traps.ts`.
 */
import { sizeOf } from "../../formula/graph.ts";
import { substitute } from "../../formula/rewrite.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { withDrawnRows } from "../../model/process/epochs.ts";
import { withRareValues } from "../../model/rare-draws.ts";
import {
  type Draw,
  hasDrawnStart,
  isOfStep,
  parameterBindings,
  stateSize,
  type Step,
} from "../../model/step.ts";
import { columnsOf, evenly, indices, largestMagnitude, scaled, total } from "../../numerics/arrays.ts";
import { type Cubature, isContinuous } from "../../numerics/cubature.ts";
import { standardDeviation } from "../../numerics/moments.ts";
import { profileOf } from "../../numerics/profile.ts";
import { lawsOf } from "../../quadrature/nodes.ts";
import { evaluatorOf, knownOf } from "../../quadrature/outcomes.ts";
import { stretchedSample, thinPieces } from "../../quadrature/probes.ts";
import { drawsGiven, rareCausesOf } from "../../quadrature/rare-outcomes.ts";
import { ridgesOf } from "../../quadrature/ridges.ts";
import { sourcesOf } from "../../quadrature/sources.ts";
import { moveOf, startOf } from "../../quadrature/transition.ts";
import { finiteMoments, type Probes, stateOf } from "./probes.ts";

export interface Cause {
  /** A noun phrase for the user. */
  readonly words: string;
  /** Whether it is the far end of a heavy tail. */
  readonly isTail: boolean;
  /** The weight of each is its chance in a step, or at the start. */
  readonly draws: Cubature;
}

/** The draws of a cause that are followed. */
export const DRAWS = 128;
/** The most points of a first stretched sample, the most numbers in any, and the ordinary steps, which are also its points for each draw. */
const SAMPLE = { points: 4096, numbers: 2 ** 20, ordinary: 512 };
/**
 * A step is an impulse if it lies so many times as far out as any ordinary one, and is less likely than this. Impulses count
 * if they carry this share of a step's variance. A first sample may weigh them far too lightly, so it grants each the `least` chance.
 */
const IMPULSE = { factor: 3, chance: 1e-4, share: 1e-3, least: 1e-9 };
/** A start's law is sliced out to a chance of about 1e-12. */
const START = { depth: 25, slices: 20, ends: [1e-12, 1e-10, 1e-8, 1e-6, 1e-4, 1e-3] };

/** Those that so many `steps` of these walkers would hardly see. */
export function dataCauses(probes: Probes, block: Block, steps: number): Cause[] {
  const state = stateOf(block, 0);
  const step = withDrawnRows(probes.step);
  return [...singleCauses(step, steps, state), ...jointCauses(step, probes, [...state, block.n], steps)];
}

function singleCauses(step: Step, steps: number, state?: readonly number[]): Cause[] {
  return rareCausesOf(step, steps, state).map((cause) => {
    const draws = drawsGiven(step, cause, DRAWS);
    return {
      words: cause.words,
      isTail: lawsOf(step.data.draws)[cause.group.axes[0]].kind === "student",
      draws: { ...draws, weights: scaled(draws.weights, cause.probability) },
    };
  });
}

/** Where a switch or a narrow feature may lie across several draws, the impulses at this `point` of the state and n. */
function jointCauses(step: Step, { kernels }: Probes, point: readonly number[], steps: number): Cause[] {
  const [move, laws, width] = [moveOf(step), lawsOf(step.data.draws), stateSize(step)];
  const most = Math.floor(SAMPLE.numbers / (laws.length + width));
  const one = sourcesOf(step);
  if (lawsOf(one.draws).filter(isContinuous).length < 2 || most < SAMPLE.points) return [];
  const ridges = ridgesOf(one.draws, one.outputs, knownOf(move), move.inputs, { everyWatch: true });
  if (!ridges?.mayExist(point, point)) return [];

  const evaluator = evaluatorOf(move, kernels);
  const statesAfter = ({ size, columns }: Cubature) => {
    const after = columnsOf(width + 1, size);
    evaluator([...point, ...columns], size, after);
    return after.slice(0, width);
  };
  const ordinary = statesAfter(drawsGiven(step, [], SAMPLE.ordinary)).map((column) => {
    const moments = finiteMoments(column);
    const rounding = Number.EPSILON * SAMPLE.ordinary * Math.abs(moments.mean) || Number.EPSILON ** 4;
    const reach = largestMagnitude(column.map((x) => x - moments.mean));
    const [far, unit] = [IMPULSE.factor * reach, standardDeviation(moments)].map((x) =>
      Math.max(x, rounding),
    );
    return { mean: moments.mean, far, unit };
  });
  /** Each with its square, in variances of an ordinary step. Those that carry the most come first. */
  const impulsesOf = (sample: Cubature) => {
    const squares = new Float64Array(sample.size);
    statesAfter(sample).forEach((column, i) => {
      const { mean, far, unit } = ordinary[i];
      column.forEach((x, k) => {
        if (Math.abs(x - mean) > far && Number.isFinite(x)) squares[k] += ((x - mean) / unit) ** 2;
      });
    });
    return indices(sample.size)
      .filter((k) => squares[k] > 0 && sample.weights[k] < IMPULSE.chance)
      .map((k) => ({ chance: sample.weights[k], square: squares[k], data: sample.columns.map((x) => x[k]) }))
      .sort((a, b) => b.chance * b.square - a.chance * a.square);
  };
  const shareOf = (impulses: ReturnType<typeof impulsesOf>, least = 0) =>
    total(impulses.map(({ chance, square }) => Math.max(chance, least) * square));

  const usual = drawsGiven(step, [], SAMPLE.ordinary).columns;
  /** Those of the `axes` whose usual values would take a part of these impulses away. */
  const needed = (impulses: ReturnType<typeof impulsesOf>, axes: readonly boolean[]) => {
    const some = impulses.slice(0, DRAWS);
    const [size, weights] = [some.length, new Float64Array(some.length)];
    const columns = laws.map((_, axis) => Float64Array.from(some, ({ data }) => data[axis]));
    const left = (axis: number) =>
      impulsesOf({ size, weights, columns: columns.with(axis, repeated(usual[axis], size)) });
    return axes.map((is, axis) => is && left(axis).length < size);
  };
  const axes = firstExemplar(step);
  const first = impulsesOf(stretchedFor(step, Math.min(SAMPLE.points, SAMPLE.ordinary * laws.length), axes));
  const wide = shareOf(first, IMPULSE.least) > IMPULSE.share ? [stretchedFor(step, most, axes)] : [];
  const narrow = wide.flatMap((sample) => {
    const fewer = needed(impulsesOf(sample), axes);
    return fewer.includes(true) && fewer.some((is, axis) => is !== axes[axis])
      ? [stretchedFor(step, most, fewer)]
      : [];
  });
  const [all] = [thinPieces(move, point), ...wide, ...narrow]
    .map((sample) => (sample.size > 0 ? impulsesOf(sample) : []))
    .sort((a, b) => shareOf(b) - shareOf(a));
  const kept = all.slice(0, DRAWS);
  if (!(shareOf(all) > IMPULSE.share) || kept.every(({ chance }) => chance * steps > DRAWS)) return [];
  const draws = {
    size: kept.length,
    weights: scaled(
      Float64Array.from(kept, ({ chance }) => chance),
      shareOf(all) / shareOf(kept),
    ),
    columns: laws.map((_, axis) => Float64Array.from(kept, ({ data }) => data[axis])),
  };
  return [{ words: "a rare combination of the data", isTail: false, draws }];
}

const repeated = (column: Float64Array, size: number) =>
  new Float64Array(size).map((_, k) => column[k % column.length]);

/** For each axis of the data, whether it belongs to a batch's first exemplar, which stands for all. */
function firstExemplar({ data: { draws, batch } }: Step): boolean[] {
  return draws.flatMap((draw) => {
    const size = sizeOf(draw.variable.shape);
    return indices(size).map((k) => isOfStep(draw) || k * batch < size);
  });
}

/** Importance weights are the more uneven the more draws are stretched, so only these `axes` are. */
function stretchedFor(step: Step, size: number, axes: readonly boolean[]): Cubature {
  const first = stretchedSample(
    lawsOf(step.data.draws).filter((_, axis) => axes[axis]),
    size,
  );
  const [own, usual] = [[...first.columns], drawsGiven(step, [], SAMPLE.ordinary).columns];
  const columns = usual.map((column, axis) => (axes[axis] ? own.shift()! : repeated(column, size)));
  return { size, weights: scaled(first.weights, step.data.batch), columns };
}

/** The starts that so many `walkers` would hardly draw: the far tails of each law, and what the first step's formulas single out. */
export function startCauses(step: Step, walkers: number): Cause[] {
  if (!hasDrawnStart(step)) return [];
  const starts = new Map(step.state.map(({ variable, start }) => [variable.name, start]));
  const firstStep = substitute(
    step.state.map(({ next }) => next),
    starts,
  );
  return [
    withRareValues(step.startDraws, firstStep, parameterBindings(step)),
    step.startDraws.map(withTails),
  ].flatMap((draws) => singleCauses({ ...step, data: { draws, batch: 1 } }, walkers));
}

/** One walker for each of these draws of the start. */
export function startedFrom({ step, kernels, ensemble }: Probes, columns: readonly Float64Array[]): Block {
  const block = ensemble.start(0, columns[0].length);
  evaluatorOf(startOf(step), kernels)(columns, block.count, [...block.state, new Float64Array(block.count)]);
  return block;
}

/** A law that ends at 0 or 1 has ever thinner slices towards its ends. Of all the slices, only the unlikely ones are kept later. */
function withTails({ variable, law }: Draw): Draw {
  if (!isContinuous(law)) return { variable, law: { ...law, rare: [] } };
  const { low, high } = profileOf(law, START.depth);
  const ends = low === 0 ? START.ends : [0];
  const inner = evenly(0, 1, START.slices + 1).subarray(1, -1);
  const cuts = [...ends, ...inner, ...ends.map((x) => 1 - x).toReversed()].map((x) => low + x * (high - low));
  return { variable, law: { ...law, slices: cuts.slice(1).map((to, k) => [cuts[k], to] as const) } };
}
