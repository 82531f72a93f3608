/** Where the weights settle, on one grid. */
import { currentOf } from "../../chain/current.ts";
import { alongAxes } from "../../chain/space.ts";
import { formatNumber } from "../../result/format.ts";
import type { Equilibrium, Warning } from "../../result/types.ts";
import { stateSize } from "../labels.ts";
import { atomsOf } from "./atoms.ts";
import { describe, type Distribution } from "./distribution.ts";
import { readingOf } from "./expectations.ts";
import { GridReader } from "./grid-reader.ts";
import { withHeavyTails } from "./heavy-tails.ts";
import type { Layout } from "./layout.ts";
import type { Problem } from "./problem.ts";
import type { Quantities } from "./quantity.ts";
import type { Attempt } from "./refine.ts";
import { IGNORED_LOSS, settle, type Settling } from "./settling.ts";
import { BULK } from "./survey.ts";
import { type Tail, tailOf } from "./tail.ts";

type Note = Omit<Warning, "method">;

/** Mass on an end of the range is weighed as this many visits: a wall also changes what lies before it. */
const VISITS = 30;
/** A distribution this narrow, against the core, is a point. */
const POINT = 1e-6;
/** A density that is this far from a smooth one, in mass, on a fine grid, is no density. */
const SINGULAR_ROUGHNESS = 0.25;
const MODES_SHOWN = 3;
const CURRENT_POINTS = 25;
const UNKNOWN_TAIL: Tail = { index: NaN, error: 0, isExplosive: false };

export function equilibriumOn(problem: Problem<"equilibrium">): Attempt<"equilibrium"> {
  const { step, question, scheme, host } = problem;
  let notes: Note[] | undefined;
  return async function* (setting, layout) {
    const { tolerance } = question;
    const settling = yield* settle(problem, setting);
    const reader = new GridReader(step, setting.space, host.kernels);
    const onGrid = reader.read(settling.mass, 0);
    const point = pointOf(onGrid, layout);
    const scale = Math.max(...layout[0].core.map(Math.abs));
    const looksFar = stateSize(step) === 1 && scale < 1e100 && !point;
    const far = looksFar
      ? yield* tailOf(step, scheme.tailExponent, scale, setting.fineness, host.kernels)
      : UNKNOWN_TAIL;
    const isHeld = far.index > far.error && far.index < Infinity;
    const leaks = !isHeld && !(settling.leak * Math.max(settling.modes[0]?.time ?? 1, 1) < IGNORED_LOSS);
    const reachesEnds = alongAxes(setting.space, settling.mass).some(
      (along) => along[0] + along[along.length - 1] > 0,
    );
    const tail =
      point || (stateSize(step) === 1 && !reachesEnds && !isHeld && !(far.index > 0))
        ? { ...far, index: Infinity, error: 0 }
        : far;

    const whole = point
      ? blurred(atomsOf(step, point.cloud, 0, host.kernels), onGrid)
      : withHeavyTails(onGrid, tail, step, scale, host.kernels);
    const finest = layout.map((axis) => axis.finest);
    const quantities: Quantities = new Map();
    const misplaced = settling.misplaced + (leaks || isHeld ? 0 : settling.leak);
    const state = describe(
      leaks ? undefined : whole,
      readingOf(step, tolerance, finest),
      misplaced,
      "settled",
      quantities,
    );
    const [slowest] = settling.modes;
    const relaxation = slowest?.time ?? NaN;
    quantities.set("leaks", { value: Number(leaks), kind: "real", goal: 0.5, error: 0 });
    quantities.set("relaxation", {
      value: relaxation,
      kind: "time",
      goal: tolerance * relaxation,
      error: relaxation * ((slowest?.error ?? 0) + 1e-12),
      isOptional: true,
    });
    quantities.set("tail", {
      value: tail.index,
      kind: "real",
      goal: tolerance * Math.abs(tail.index),
      error: tail.error,
      isOptional: true,
    });
    yield reader.work;
    notes ??=
      scheme.equilibriumWarnings?.(
        step,
        layout.map(({ core }) => core),
        host.kernels,
      ) ?? [];

    return {
      quantities,
      exposure: reader.exposure(
        settling.mass.map((mass) => VISITS * (leaks ? Math.max(Math.abs(mass), settling.leak) : mass)),
        leaks ? undefined : whole,
        0,
        finest,
      ),
      entries: settling.chain.generator.values.length,
      bulks: leaks ? [] : [reader.bulkOf(onGrid)],
      isFinal: problem.isExactOn(setting),
      answer(known, effort, isCutOff) {
        const spreads = isCutOff && tail.index <= tail.error;
        if (leaks || spreads) {
          const nothing = describe(undefined, readingOf(step, tolerance, finest), 0, "", new Map())(known);
          const result = {
            exists: false,
            ...nothing,
            diverged: 1,
            relaxation: null,
            tailIndex: null,
            effort,
          };
          return {
            result,
            warnings: [divergence(settling, tail)],
            isVoid: spreads || known("leaks")?.error === 0,
          };
        }
        const tailIndex = tail.index > 0 ? known("tail") : null;
        const time = known("relaxation");
        const result: Equilibrium = {
          exists: true,
          ...state(known),
          diverged: settling.lost > 1e-9 ? Math.min(settling.lost, 1) : 0,
          relaxation: time && time.error < time.value ? time : null,
          tailIndex: tailIndex && tailIndex.error < tailIndex.value ? tailIndex : null,
          isPoint: point !== undefined,
          ...(point ? {} : picturesOf(settling, reader, onGrid)),
          effort,
        };
        const isSingular =
          !point &&
          setting.fineness >= 4 &&
          scheme.takesSteps &&
          reader.roughness(settling.mass) > SINGULAR_ROUGHNESS;
        return {
          result,
          warnings: [...warningsOf(result, settling, isSingular), ...(point ? [] : (notes ?? []))],
        };
      },
    };
  };
}

/** Where no exemplar moves the weights, all mass may gather (Leen and Moody, eq. 5). Interpolation keeps its moments exactly. */
function pointOf(distribution: Distribution, layout: Layout) {
  const moments = layout.map((_, axis) => distribution.moments(axis));
  const isPoint = layout.every(({ core, finest }, axis) => {
    const spread = distribution.quantile(axis, BULK[BULK.length - 1]) - distribution.quantile(axis, BULK[0]);
    const deviation = Math.sqrt(Math.abs(moments[axis].variance));
    return (
      deviation < POINT * (core[1] - core[0]) && (deviation < spread / 100 || deviation <= 1e-12 * finest)
    );
  });
  if (!isPoint) return undefined;
  return {
    cloud: { columns: moments.map(({ mean }) => Float64Array.of(mean)), weights: Float64Array.of(1) },
  };
}

/** A point, with the grid's moments: they keep what little spread rounded constants leave. */
function blurred(point: Distribution, onGrid: Distribution): Distribution {
  const blur = (axis: number) => 4 * Math.sqrt(Math.abs(onGrid.moments(axis).variance));
  return { ...point, isExact: false, moments: (axis) => onGrid.moments(axis), blur };
}

function picturesOf(
  { chain, mass, modes }: Settling,
  reader: GridReader,
  distribution: Distribution,
): Pick<Equilibrium, "current" | "modes"> {
  const { axes } = chain.space;
  if (axes.length > 2) return {};
  const shown = modes
    .slice(0, MODES_SHOWN)
    .map((mode) => ({ relaxation: mode.time, period: mode.period, ...reader.shapeOf(mode.masses()) }));
  const box = axes.map(
    (_, axis) => [distribution.quantile(axis, 1e-3), distribution.quantile(axis, 1 - 1e-3)] as const,
  );
  const hasRoom = box.every(([low, high]) => low < high);
  return { modes: shown, ...(hasRoom && { current: currentOf(chain, mass, box, CURRENT_POINTS) }) };
}

function divergence({ leak }: Settling, { index, isExplosive }: Tail): Note {
  const how =
    isExplosive && leak > 0
      ? `about one learner in ${formatNumber(1 / leak, 2)} blows up at each step`
      : "the weights spread without bound";
  return {
    code: "diverges",
    message: `There is no equilibrium: ${how}.${index <= 0 || isExplosive ? " Try a lower rate, or evolve." : " Try evolve."}`,
  };
}

function warningsOf(
  { variance, tailIndex, diverged }: Equilibrium,
  { equilibria }: Settling,
  isSingular: boolean,
): Note[] {
  const isHeavy = Object.values(variance).some((estimate) => estimate?.value === Infinity);
  const falling = tailIndex
    ? `The tails fall as x^−${formatNumber(tailIndex.value, 3)}`
    : "The tails are heavy";
  const notes: [boolean, string, string][] = [
    [isHeavy, "heavy-tails", `${falling}, so the variance is infinite. Go by the quantiles.`],
    [
      equilibria > 1,
      "several-equilibria",
      `The weights end in one of ${equilibria} separate equilibria. This is their mixture, from this start.`,
    ],
    [
      isSingular,
      "singular-density",
      "The equilibrium shows no density at any resolution. Go by its distribution function.",
    ],
    [
      diverged > 0,
      "diverges",
      `${formatNumber(100 * diverged, 3)} % of the learners run off to infinity before they settle.`,
    ],
  ];
  return notes.flatMap(([applies, code, message]) => (applies ? [{ code, message }] : []));
}
