/** The chain in continuous time that stands for a diffusion on one space. */
import { type Chain, chainOf, MOST_ENTRIES, type RowBlock, TooLarge } from "../../../chain/chain.ts";
import { columnsOf, mesh } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { once, type SharedWork } from "../../../numerics/work.ts";
import type { Host } from "../../method.ts";
import type { ChainBuilder, ChainRequest } from "../scheme.ts";
import { ActiveRegion, type AddMove, AxisNodes, Boundary, wallsOf } from "./active-region.ts";
import { Field, type Spread } from "./coefficients.ts";
import { averageJumps, cellPoints, keepsItsSide, lineRows, markRestPoints } from "./line.ts";
import { planeRows } from "./plane.ts";
import { centredRates, fittedRates } from "./rates.ts";

type Rows = (node: number, add: AddMove) => void;

/** The rate at which mass leaves a node on which it does not belong. */
const AT_ONCE = 1e15;
/** Rows between two reports of work. */
const BLOCK = 4096;
/** About how many numbers a row holds, by the number of axes. */
const ROW_ENTRIES = [4, 12];

export function generatorBuilder(spread: Spread, request: ChainRequest, host: Host): ChainBuilder {
  const { step, refinement } = request;
  const field = once(() => new Field({ step, spread, refinement, n: 0 }, host.kernels));
  return { chainAt: (n) => generatorOf(field(), request, n, host) };
}

async function* generatorOf(field: Field, request: ChainRequest, n: number, host: Host): SharedWork<Chain> {
  const { step, space, kind } = request;
  if (ROW_ENTRIES[space.axes.length - 1] * space.size > MOST_ENTRIES) throw new TooLarge();
  field.moveTo(n);
  const axes = wallsOf(step).map((walls, axis) => new AxisNodes(space.axes[axis], walls));
  const pointsNow = () => mesh(axes.map(({ positions }) => positions));
  const coefficients = yield* field.shared(pointsNow(), host);
  // A density is read at the nodes, so it is better served by moves that keep its mean right as it closes in.
  if (kind === "passage" && axes.length === 1) markRestPoints(axes[0], coefficients, field);
  const points = pointsNow();
  const boundary = step.targets.length > 0 ? new Boundary(step, points, n, host.kernels) : undefined;
  const domain = new ActiveRegion({ space, axes, coefficients, boundary }, step.targets.length);

  // A spreading density needs the variance of each move to be right, and a long time the height of each barrier.
  const isFitted = kind !== "evolve";
  const rates = isFitted ? fittedRates : centredRates;
  const inCells =
    isFitted && axes.length === 1 ? yield* field.shared([cellPoints(points[0])], host) : undefined;
  if (inCells) averageJumps(inCells, coefficients, points[0], field);
  const all = axes.length === 1 ? lineRows(domain, rates, inCells) : planeRows(domain, rates);
  const keeps = kind === "equilibrium" && axes.length === 1 && keepsItsSide(axes[0], coefficients, field);
  const rows: Rows = keeps ? (node, add) => all(node, (to, rate) => keeps(node, to) && add(to, rate)) : all;
  yield field.fitting;
  const blocks: RowBlock[] = [];
  for (let first = 0; first < space.size; first += BLOCK) {
    const [count, searched] = [Math.min(BLOCK, space.size - first), boundary?.work ?? 0];
    blocks.push(blockOf(domain, rows, first, count));
    yield COST.diffusion.row[axes.length - 1] * count + (boundary?.work ?? 0) - searched;
  }
  return chainOf("continuous", space, blocks, host.kernels.team);
}

/** Each move is a run of its own, padded to an even length. */
function blockOf(domain: ActiveRegion, rows: Rows, first: number, count: number): RowBlock {
  const { size } = domain.space;
  const absorbed = columnsOf(domain.loss - size + 1, count);
  const firstRun = new Int32Array(count + 1);
  const [runs, values]: number[][] = [[], []];
  for (let row = 0; row < count; row++) {
    const add: AddMove = (to, rate) => {
      if (to >= size) absorbed[to - size][row] += rate;
      else if (rate > 0) {
        runs.push(to, 2);
        values.push(rate, 0);
      }
    };
    const home = domain.homeOf(first + row);
    if (home !== first + row) add(home, AT_ONCE);
    // It takes one step to go, so that the time spent on the range's end counts what is lost there.
    else if (domain.runsAway(home)) add(domain.loss, 1);
    else rows(home, add);
    firstRun[row + 1] = runs.length / 2;
  }
  return {
    firstRun,
    firstValue: firstRun.map((run) => 2 * run),
    runs: Int32Array.from(runs),
    values: Float64Array.from(values),
    absorbed,
  };
}
