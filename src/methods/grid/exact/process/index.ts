/**
 * How `exact` takes data with a memory. With nothing drawn after the start, learners follow orbits, and need no grid. A long
 * cycle is a periodic schedule. Any other finite process gives the grid a layer for each of its modes. What is left, such
 * as a delay line of continuous data, has axes of its own.
 */
import { dependsOn } from "../../../../formula/rewrite.ts";
import { withCommas } from "../../../../formula/wording.ts";
import { autonomousOf, linesOf } from "../../../../model/process/autonomous.ts";
import { type Modes, modesOf } from "../../../../model/process/modes.ts";
import { observedIn } from "../../../../model/process/rewrite.ts";
import { hasProcess, stateSize, type Step } from "../../../../model/step.ts";
import { COST } from "../../../../numerics/costs.ts";
import {
  type Method,
  MOST_GRID_VARIABLES,
  type Question,
  type QuestionKind,
  type Refusal,
  type Solvers,
} from "../../../method.ts";
import { type Carried, carriedOf } from "./carried.ts";
import { asSchedule } from "./cycle.ts";
import { orbits } from "./orbit-solvers.ts";
import { hasOrbits } from "./orbits.ts";

/** Enough for a shuffle of 10 rows. Delay lines of finite data are modes while they make no more edges than the second. */
const MOST_EDGES = { all: 5120, withLines: 1024 };
/** A cycle is a schedule if it is longer than this, and for a snapshot up to this step in any case. */
const LAYERED_CYCLE = { period: 256, fromStep: 20_000 };
/** About how many products a question takes on all its grids, and the entries of an edge by the number of axes. */
const USUAL = { products: 300, entries: [0, 3e3, 4e5, 6e6] };

/** The methods that answer, and the step that they are given. */
interface Route {
  readonly solvers: Solvers;
  readonly step: Step;
  /** What the modes add to the work. */
  readonly work: number;
}

/** `ordinary` are the solvers for independent data. */
export function withProcesses(ordinary: Solvers, inLayers: (process: Carried) => Solvers): Solvers {
  function routeOf(step: Step, question: Question): Route | Refusal {
    // State that a user wrote may have an axis, which serves formulas that read it.
    const fitsAsItIs = stateSize(step) <= MOST_GRID_VARIABLES || autonomousOf(step).length === 0;
    if (!hasProcess(step) && fitsAsItIs) return { solvers: ordinary, step, work: 0 };
    const { kind, at, maps, grid } = question;
    const { epochs } = step.data;
    if (hasOrbits(step) && !maps && !grid) return { solvers: orbits, step, work: 0 };
    if (epochs?.order === "cycle" && kind !== "equilibrium" && !maps) {
      const isEarly = kind === "evolve" && (at.at(-1) ?? 0) <= LAYERED_CYCLE.fromStep;
      if (isEarly || epochs.period > LAYERED_CYCLE.period) return routeOf(asSchedule(step, epochs), question);
    }
    const asked = kind === "passage" ? { ...step, expectations: [] } : { ...step, targets: [] };
    const hasLines = linesOf(step).length > 0;
    const withLines = hasLines && modesOf(asked, MOST_EDGES.withLines, { withLines: true });
    const modes = withLines && !isObserved(withLines) ? withLines : modesOf(asked, MOST_EDGES.all);
    if (!modes) return tooManyModes(step);
    if (stateSize(modes.step) === stateSize(step)) return { solvers: ordinary, step, work: 0 };
    if (isObserved(modes)) return OBSERVED;
    const process = carriedOf(asked, modes);
    const axes = Math.min(stateSize(modes.step), MOST_GRID_VARIABLES);
    const entries = modes.from.length * USUAL.entries[axes];
    const products =
      kind === "evolve" ? Math.min((at.at(-1) ?? 0) / process.layers.period, USUAL.products) : USUAL.products;
    const work = COST.product.entry * entries * products;
    return { solvers: inLayers(process), step: process.step, work };
  }

  const routed = <K extends QuestionKind>(kind: K): Method<K> => ({
    plan(step, question) {
      const route = routeOf(step, question);
      if ("refusal" in route) return route;
      const plan = route.solvers[kind]!.plan(route.step, question);
      return "work" in plan ? { work: plan.work + route.work } : plan;
    },
    solve(step, question, host) {
      const route = routeOf(step, question) as Route;
      return route.solvers[kind]!.solve(route.step, question, host);
    },
  });
  return { evolve: routed("evolve"), equilibrium: routed("equilibrium"), passage: routed("passage") };
}

const isObserved = ({ step, held }: Modes) =>
  dependsOn(
    observedIn(step),
    held.map(({ variable }) => variable),
  );

const OBSERVED = {
  refusal:
    "The method exact keeps the finite state of the data apart from its grid, so no target or --expect may read that state. Use --method simulation.",
};

function tooManyModes({ data: { epochs } }: Step): Refusal {
  const subject = epochs ? `${epochs.rows} rows under the order ${epochs.order}` : "this data";
  const advice = epochs?.order === "shuffle" ? ", which is a shuffle of 10 rows" : "";
  return {
    refusal: `The method exact needs a grid for each state that the data can be in, and there are too many for ${subject}: it takes up to ${withCommas(MOST_EDGES.all)} moves between them${advice}. Use --method simulation.`,
  };
}
