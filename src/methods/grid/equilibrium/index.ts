/** Where the weights settle, on one grid. */
import { currentOf } from "../../../chain/current.ts";
import { type Measure, stepSizes } from "../../../dynamics/step-size.ts";
import { LIGHT_TAIL, type Tail } from "../../../dynamics/tail-index.ts";
import { change, type Quantities, type Quantity } from "../../../estimate/convergence.ts";
import {
  describe,
  type Distribution,
  type Reading,
  readingOf,
  undefinedFormulas,
} from "../../../estimate/state.ts";
import { once } from "../../../kernel/program/recent.ts";
import { stateSize } from "../../../model/step.ts";
import { formatNumber, percent } from "../../../result/text/format.ts";
import type { Effort, Equilibrium, Known, Notice } from "../../../result/types.ts";
import type { Scouting } from "../mesh/domain.ts";
import type { Layout } from "../mesh/mesh.ts";
import type { Problem } from "../problem.ts";
import { GridReader } from "../readout.ts";
import type { Attempt } from "../scheme.ts";
import { lingering, trapFinder } from "./absorbing.ts";
import { type Denial, Existence } from "./existence.ts";
import { unseenMass, withHeavyTails } from "./heavy-tails.ts";
import { asPoint } from "./point.ts";
import { IGNORED_LOSS, settle, type Settling } from "./stationary.ts";

/** Mass on an end of the range is weighed as this many visits: a wall also changes what lies before it. */
const VISITS = 30;
/** A density that is this far from a smooth one, in mass, on a fine grid, is no density. */
const SINGULAR_ROUGHNESS = 0.25;
const MODES_SHOWN = 3;
const CURRENT_POINTS = 25;
const UNKNOWN_TAIL: Tail = { index: NaN, error: 0, isExplosive: false };
/** Under a tail this heavy, the steps that throw a far weight back to the middle need a rule of their own. */
const HEAVY_INDEX = 5;

export function equilibriumOn(
  problem: Problem<"equilibrium">,
  { hasOverflows }: Scouting,
): Attempt<"equilibrium"> {
  const { step, question, scheme, host } = problem;
  const { tolerance } = question;
  let far: Tail | undefined;
  let notes: Notice[] | undefined;
  /** The last range over which iteration was enough. */
  let mixed: Layout | undefined;
  const existence = new Existence(hasOverflows);
  /** What the last grid found, and the last that was coarser. */
  let latest = { refinement: 0, time: NaN, isPoint: false };
  let coarser = latest;
  const compiled = once(() => stepSizes(step, 0, host.kernels));
  const measure: Measure = (points) => compiled()(points);
  const findTraps = trapFinder(step, measure, host.kernels);
  return async function* (setting, layout) {
    const scale = Math.min(Math.max(...layout[0].core.map(Math.abs)), 1e50);
    const tail = (far ??=
      stateSize(step) === 1 ? yield* scheme.tail(step, scale, host.kernels) : UNKNOWN_TAIL);
    const middle = tail.index < HEAVY_INDEX ? layout[0].anchor : undefined;
    const mixes = mixed?.every(({ range: [low, high] }, a) =>
      layout[a].range.every((x) => x >= low && x <= high),
    );
    const stillness = yield* findTraps(setting, layout);
    const { traps } = stillness;
    const knowledge = { hasOverflows: hasOverflows || layout.length === 1, mixes: mixes === true, traps };
    const settling = yield* settle(problem, { ...setting, middle }, knowledge);
    if (settling.hasMixed) mixed = layout;
    const { loss, spreads, denial } = existence.judge(settling, tail, setting.refinement);
    const held = denial === undefined;

    const reader = new GridReader(step, setting.space, host.kernels);
    const onGrid = reader.read(settling.mass, 0);
    const point = held
      ? asPoint(
          step,
          onGrid,
          { layout, space: setting.space, measure, isSole: settling.equilibria <= 1 },
          host.kernels,
        )
      : undefined;
    const distribution = point ?? withHeavyTails(onGrid, tail, step, scale, host.kernels);
    const unseen = point
      ? 0
      : unseenMass(onGrid, setting.space, tail, measure) + lingering(settling.mass, stillness, setting.space);
    const finest = layout.map((axis) => axis.finest);
    const reading = readingOf(step, tolerance, finest);
    const quantities = rateQuantities(
      // How fast mass gets into a trap depends on the size of its cell.
      traps.length > 0 ? { ...settling, modes: [] } : settling,
      point || tail.index <= 0 ? LIGHT_TAIL : tail,
      onGrid,
      tolerance,
    );
    const relaxation = quantities.get("relaxation")!;
    if (latest.refinement < setting.refinement) coarser = latest;
    latest = { refinement: setting.refinement, time: relaxation.value, isPoint: point !== undefined };
    // A point ends the refinement before that has told how the time changes with the grid.
    if (point) quantities.set("relaxation", { ...relaxation, doubt: 4 * change(coarser.time, latest.time) });
    const state = describe(
      held ? distribution : undefined,
      reading,
      settling.misplaced + (held ? loss : 0) + unseen,
      "settled",
      quantities,
    );
    // The range is widened for as long as that halves the loss.
    if (!held)
      quantities.set("loss", {
        value: spreads ? 0 : Math.log(loss),
        kind: "real",
        goal: 20 * Math.LN2,
        error: 0,
      });
    const visits = settling.mass.map((mass) =>
      held ? visitsUnder(tail) * mass : Math.max(1, loss / IGNORED_LOSS),
    );
    notes ??=
      (await scheme.equilibriumWarnings?.(
        step,
        layout.map(({ core }) => core),
        host.kernels,
      )) ?? [];
    yield reader.work;

    return {
      quantities,
      exposure: reader.exposure(visits, held ? distribution : undefined, 0, finest),
      entries: settling.chain.generator.entries,
      bulks: held ? [reader.bulkOf(point ?? onGrid)] : [],
      // A finer grid does not resolve a point any better, but a single one may show a point by chance.
      isFinal: problem.isExactOn(setting) || (latest.isPoint && coarser.isPoint),
      answer(known, effort) {
        if (denial) return withoutEquilibrium(denial, reading, effort);
        const result: Equilibrium = {
          exists: true,
          ...state(known),
          diverged: settling.lost > 1e-9 ? Math.min(settling.lost, 1) : 0,
          relaxation: ifTelling(known("relaxation")),
          tailIndex: ifTelling(known("tail")),
          isPoint: point !== undefined,
          ...(point || traps.length > 0 ? {} : dynamicsOf(settling, reader, onGrid)),
          effort,
        };
        const mayBeSingular = !point && setting.refinement >= 4 && scheme.takesSteps;
        const isSingular = mayBeSingular && reader.roughness(settling.mass) > SINGULAR_ROUGHNESS;
        return {
          result,
          warnings: [
            ...warningsOf(result, settling, isSingular),
            ...undefinedFormulas([result]),
            ...(point ? [] : (notes ?? [])),
          ],
        };
      },
    };
  };
}

function withoutEquilibrium({ exists, warning }: Denial, reading: Reading, effort: Effort) {
  const nothing = describe(undefined, reading, 0, "", new Map())(() => null);
  const diverged = exists === null ? 0 : 1;
  const result = { exists, ...nothing, diverged, relaxation: null, tailIndex: null, effort };
  return { result, warnings: [warning], isVoid: true };
}

/** Under a tail x^−α, what lies past an end adds k / (α − k) times as much to the moment of order k as the end does. */
function visitsUnder({ index }: Tail): number {
  const order = Math.ceil(index) - 1;
  return VISITS + (order >= 1 && order < Infinity ? ((VISITS / 3) * order) / (index - order) : 0);
}

/**
 * Under a heavy tail ln |w| diffuses, and the modes form a continuum. Over a length L of ln |w|, the slowest falls
 * faster than the continuum's edge by a share of about (2π / α L)².
 */
function cutOffShare({ chain }: Settling, { index }: Tail, onGrid: Distribution): number {
  if (!(index < HEAVY_INDEX)) return 0;
  const { nodes } = chain.space.axes[0];
  const length = Math.log(
    (nodes[nodes.length - 1] - nodes[0]) / (onGrid.quantile(0, 0.9) - onGrid.quantile(0, 0.1)),
  );
  return ((2 * Math.PI) / (index * length)) ** 2;
}

function rateQuantities(settling: Settling, tail: Tail, onGrid: Distribution, tolerance: number): Quantities {
  const [slowest] = settling.modes;
  const time = slowest?.time ?? NaN;
  const error = time * ((slowest?.error ?? 0) + 2 * cutOffShare(settling, tail, onGrid) + 1e-12);
  return new Map<string, Quantity>([
    ["relaxation", { value: time, kind: "time", goal: tolerance * time, error, isOptional: true }],
    [
      "tail",
      { value: tail.index, kind: "real", goal: Infinity, error: tail.error, isOptional: true, isExact: true },
    ],
  ]);
}

const ifTelling = (estimate: Known): Known => (estimate && estimate.error < estimate.value ? estimate : null);

function dynamicsOf(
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

function warningsOf(
  { variance, tailIndex, diverged }: Equilibrium,
  { equilibria }: Settling,
  isSingular: boolean,
): Notice[] {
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
      `${percent(diverged)} of the learners run off to infinity before they settle.`,
    ],
  ];
  return notes.flatMap(([applies, code, message]) => (applies ? [{ code, message }] : []));
}
