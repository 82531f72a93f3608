/**
 * The exact method for a step that has a density: even cells about as wide as a step, only the nodes that matter, and
 * levels that are close together, since each gains about a digit.
 */
import { MOST_ENTRIES } from "../../../../chain/chain.ts";
import { STENCIL } from "../../../../chain/interpolation.ts";
import { indexAlong, type Space } from "../../../../chain/space.ts";
import { FEWEST_LEVELS } from "../../../../estimate/refinement.ts";
import type { Interval } from "../../../../model/step.ts";
import { product } from "../../../../numerics/arrays.ts";
import { COST } from "../../../../numerics/costs.ts";
import { within, type Work } from "../../../../numerics/work.ts";
import type { QuestionKind } from "../../../method.ts";
import { initialAtomsOf } from "../../initial-atoms.ts";
import { NOTABLE_BUMP } from "../../mesh/bumps.ts";
import type { Domain } from "../../mesh/domain.ts";
import { countAt, type Mesh, Spacing } from "../../mesh/mesh.ts";
import type { Problem } from "../../problem.ts";
import type { Scheme, Shortcut } from "../../scheme.ts";
import { type Region, regionOf } from "./region.ts";
import { densityBuilder, type Resolution } from "./rows.ts";

/** How much finer each grid is than the last, by the number of axes. */
const RATIOS = [Math.SQRT2, 1.2, 1.15];
/** The first level's cells are no wider than this, in standard deviations: its answer chooses the nodes of the next. */
const WIDEST_CELL = 1.55;
/** The first level's aliasing and its cut-off tail are below the tolerance by these powers of e. Both grow in a rare event. */
const MARGIN = { aliasing: 3.8, tail: 6 };
/** The cut-off tail falls as this power of the refinement, so that it shows in the differences and fades with them. */
const TAIL_ORDER = 14;
/** Cut cells and the readout are of order 6. Levels are taken to converge at this order, if they are seen to. */
const ORDER = 4;
/** The first nodes reach a probability that is below the tolerance by this power of e. */
const DEPTH = 7;
/** An equilibrium must have no way out that is likelier than exp(−this). */
const CLOSED = 40;
/** The box has so many spare cells about the region. */
const SPARE_CELLS = 12;
/** Its third chain may have so many times the entries of an interpolating one, which needs more levels. */
const ADVANTAGE = { stepwise: 30, smooth: 0.6 };
/** About how many products all the levels take, in those of the third; and the share of the first region that it keeps. */
const [PRODUCTS, KEPT] = [800, 0.6];
/** Of the budget, by the number of axes. A search that takes more has met level ground, and would leave nothing for interpolation. */
const SEARCH_SHARES = [1 / 32, 1 / 32, 1 / 3];
/** Of the unit ball, by the number of axes. */
const BALLS = [2, Math.PI, (4 / 3) * Math.PI];

/** `mesh` is the one that interpolation would use. Undefined where that is the sounder or the cheaper way. */
export function* densityShortcut<K extends QuestionKind>(
  { step, question, scheme, host }: Problem<K>,
  { sizing, events, far, remote, hasOverflows }: Domain,
  mesh: Mesh,
): Work<Shortcut | undefined> {
  const basins = question.kind === "equilibrium" ? remote : far.basins;
  if (hasOverflows || basins.some(({ kind, isNoiseFree }) => kind !== "well" || isNoiseFree))
    return undefined;
  if (mesh.some(({ bounds }) => bounds.some(Number.isFinite))) return undefined;
  if (mesh.some(({ bumps }) => bumps?.some(({ effect }) => effect > NOTABLE_BUMP))) return undefined;
  if (question.kind === "passage" && events.length === 0) return undefined;

  const { tolerance } = question;
  const [size, digits] = [mesh.length, -Math.log(tolerance)];
  const ratio = RATIOS[size - 1];
  const firstCell = Math.min(WIDEST_CELL, Math.PI * Math.sqrt(2 / (Math.max(digits, 0) + MARGIN.aliasing)));
  /** `breadth` is the volume of a step over that of a cell as wide as it. */
  const resolutionAt = (refinement: number, breadth: number): Resolution => {
    const cell = firstCell / refinement;
    const radius = Math.sqrt(2 * (Math.max(digits, 3) + MARGIN.tail + TAIL_ORDER * Math.log(refinement)));
    return { cell, radius, entries: BALLS[size - 1] * breadth * (radius / cell) ** size };
  };
  const entriesOf = (volume: number, breadth: number) => {
    const { cell, entries } = resolutionAt(ratio ** (FEWEST_LEVELS - 1), breadth);
    return (KEPT * volume * entries) / cell ** size;
  };
  const mostEntries = Math.min(
    MOST_ENTRIES,
    question.budget / (PRODUCTS * COST.product.entry),
    ADVANTAGE[sizing.isStepwise ? "stepwise" : "smooth"] * interpolatingEntries(mesh),
  );

  const search = {
    start: sizing.start,
    goals: [...events, ...far.basins.map(({ at }) => at)],
    // Where nothing is absorbed, what is left out counts at every step.
    depth: digits + DEPTH + (question.kind === "passage" ? 0 : Math.log1p(Math.min(sizing.n, 1e4)) / 2),
    closedTo: question.kind === "equilibrium" ? CLOSED : 0,
    limits: question.kind === "evolve" ? mesh.map(({ range }) => range) : undefined,
    mostVolume: mostEntries / entriesOf(1, 1),
    tolerance,
  };
  const region = yield* within(
    SEARCH_SHARES[size - 1] * question.budget,
    regionOf(step, search, host.kernels),
  );
  if (!region) return undefined;
  const cellVolume = product(region.widths);
  const breadth = region.stepVolume / cellVolume;
  if (!(entriesOf(region.volume / cellVolume, breadth) <= mostEntries)) return undefined;

  const fall = ratio ** ORDER;
  const own: Scheme = {
    ...scheme,
    // The start is a node of every level, so its first step needs no quadrature.
    initialAtoms: (...[, { kind, at }, refinement]) =>
      initialAtomsOf(step, kind === "evolve" ? at : [], refinement, { atoms: 1, steps: 0 }, host.kernels),
    builder: (request) => densityBuilder(request, resolutionAt(request.refinement, breadth), host),
    convergence: () => ({
      ratio,
      // The error of a flat edge turns on where in its cells it lies, so the last difference may be small by chance.
      ownError: (d1, d2) =>
        d1 * fall <= d2 ? Math.max(3 * d1, step.targets.length > 0 ? d2 : d2 / fall) : undefined,
    }),
  };
  return {
    scheme: own,
    mesh: mesh.map((axis, a) => {
      const [anchor, width] = [sizing.start[a], firstCell * region.widths[a]];
      const range: Interval = [
        region.box[a][0] - SPARE_CELLS * width,
        region.box[a][1] + SPARE_CELLS * width,
      ];
      const spacing = new Spacing([{ places: [anchor], widths: [width] }], 0);
      return { ...axis, core: range, range, anchor, spacing };
    }),
    tailAt(refinement) {
      const { radius } = resolutionAt(refinement, breadth);
      return radius * Math.exp(-(radius ** 2) / 2);
    },
    firstNodes: (box) => nodesIn(region, box),
  };
}

/** Roughly, of the third interpolating chain. A row has a stencil about each landing, and those span some steps. */
function interpolatingEntries(mesh: Mesh): number {
  return (
    4 *
    product(mesh.map((axis) => countAt(axis, 1) * (STENCIL + 12 * Math.min(Math.max(axis.span, 1 / 3), 1))))
  );
}

function nodesIn(region: Region, box: Space): Uint8Array {
  const point = new Float64Array(box.axes.length);
  return new Uint8Array(box.size).map((_, place) => {
    for (let a = 0; a < point.length; a++) point[a] = box.axes[a].nodes[indexAlong(box, a, place)];
    return Number(region.holds(point));
  });
}
