/** What a question on a grid is given at each level of refinement, what it finds there, and the steps that all three share. */
import type { Chain } from "../../chain/chain.ts";
import type { Flow } from "../../chain/flow.ts";
import type { Start } from "../../chain/segment.ts";
import { inLayers, isLattice, onBox, type Space } from "../../chain/space.ts";
import type { QuantileSummary } from "../../dynamics/pilot.ts";
import type { Estimates, Quantities } from "../../estimate/quantity.ts";
import { stateSize, type Step } from "../../model/step.ts";
import { indices } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import type { SharedWork } from "../../numerics/work.ts";
import { isExact, lawsOf } from "../../quadrature/nodes.ts";
import type { Effort } from "../../result/types.ts";
import type { Answer, Host, Question, QuestionKind } from "../method.ts";
import { deposit, type Deposited, depositInLayers, type InitialAtoms } from "./initial-atoms.ts";
import type { Mesh } from "./mesh/mesh.ts";
import type { Schedule, Watch } from "./schedule.ts";
import type { ChainBuilder, Process, Scheme } from "./scheme.ts";

export interface Setting {
  readonly mesh: Mesh;
  /** The mesh's nodes at this level. */
  readonly space: Space;
  /** The refinement factor, which also holds for the quadrature over the data. */
  readonly refinement: number;
  /** How many cells of the first grid a typical step spans. */
  readonly span?: number;
  /** Those of a `ChainRequest`. */
  readonly stencil?: number;
  readonly isNarrow?: boolean;
  readonly lightest?: Float64Array;
  /** The relative error that iteration, and integration over time, may add. */
  readonly accuracy: number;
  /** Whether the nodes' `worth` is wanted. */
  readonly isWeighed?: boolean;
  /** The work that is left. */
  readonly mostWork: number;
}

/** What the nodes of one level are worth. */
export interface Worth {
  /** For each node: the relative change in the answer, if all its moves went astray. */
  readonly nodes: Float64Array;
  /** Where a visit is worth at least 1: how much at least. */
  readonly least?: number;
  /** For each node: the relative change in the answer, if its step had an error that was as large as the step. */
  readonly effects?: Float64Array;
  readonly withheld: Chain["withheld"];
  /** The same change, from the part of the start that lies on no node. */
  readonly displaced: number;
}

export interface Findings {
  readonly quantities: Quantities;
  /** Along each axis, the visits to each node, weighted by how much they matter. At an end it is the boundary mass. */
  readonly occupation: readonly Float64Array[];
  /** Whether no finer grid or quadrature could change them. */
  readonly isFinal: boolean;
  /** How many numbers its chain held. */
  readonly entries: number;
  /** Where it found the mass. */
  readonly summaries: readonly QuantileSummary[];
  /** Where it found no equilibrium: the share that is lost in a relaxation time. A wider range may lower it. */
  readonly loss?: number;
  /** Whether its tail is known to fall fast enough for all that it weighs, so that some range is wide enough. */
  readonly isHeld?: boolean;
  /** Absent where no node may be left out. */
  readonly worth?: Worth | undefined;
}

export interface GridSolution<K extends QuestionKind> extends Findings {
  /** Puts the answer together, once the quantities have their errors. `isCutOff` says that mass still reaches the ends of the range. */
  answer(known: Estimates, effort: Effort, isCutOff: boolean): Answer<K> | Promise<Answer<K>>;
}

/** Solves one question on any grid. */
export type GridSolver<K extends QuestionKind> = (setting: Setting) => SharedWork<GridSolution<K>>;

export class Problem<K extends QuestionKind> {
  readonly step: Step;
  /** The step that walkers take, and the place of each axis in its state. See `Process`. */
  readonly walked: Pick<Process, "whole" | "columns">;
  readonly question: Question<K>;
  readonly scheme: Scheme;
  readonly host: Host;
  /** By whether they are for a lattice. */
  readonly #initial = new Map<boolean, InitialAtoms>();
  readonly #schedules = new WeakMap<Flow, Schedule>();
  /** The spaces on which a chain has lacked moves that matter. */
  readonly blind = new WeakSet<Space>();

  constructor(step: Step, question: Question<K>, scheme: Scheme, host: Host) {
    this.step = question.kind === "passage" ? { ...step, expectations: [] } : { ...step, targets: [] };
    [this.question, this.scheme, this.host] = [question, scheme, host];
    this.walked = scheme.process ?? { whole: this.step, columns: indices(stateSize(step)) };
  }

  /** The nodes of a chain over this space. They have a layer for each mode of the data. */
  nodesOver(space: Space): Space {
    return inLayers(space, this.scheme.process?.layers);
  }

  /** Masses on those nodes, whatever their mode. */
  folded(space: Space, masses: Float64Array): Float64Array {
    return this.scheme.process ? onBox(this.nodesOver(space), masses) : masses;
  }

  async *initialAtoms({ refinement, space }: Setting): SharedWork<InitialAtoms> {
    const onLattice = isLattice(space);
    const known = this.#initial.get(onLattice);
    if (known?.isExact) return known;
    const initial = yield* this.scheme.initialAtoms(
      this.step,
      this.question,
      refinement,
      onLattice,
      this.host,
    );
    this.#initial.set(onLattice, initial);
    return initial;
  }

  /** The atoms that are left, as masses on the nodes. */
  async *deposit(initial: InitialAtoms, space: Space): SharedWork<Deposited & Start> {
    const { cloud, modes } = initial;
    const deposited = modes ? depositInLayers(cloud, modes, this.nodesOver(space)) : deposit(cloud, space);
    yield (
      COST.deposition.coordinate * space.axes.length * initial.cloud.weights.length + COST.deposition.call
    );
    const mass = this.scheme.initialMass(deposited);
    return { ...deposited, mass, time: initial.time, absorbed: initial.absorbed[initial.time] };
  }

  #builderFor(
    step: Step,
    { mesh, space, refinement, span, stencil, isNarrow, lightest }: Setting,
    middle?: number,
  ): ChainBuilder {
    const { kind } = this.question;
    const support = kind !== "evolve" && !step.scheduled && !isLattice(space);
    const edges = mesh.map(({ bumps = [] }) => [
      ...new Set(bumps.flatMap(({ pieces = [] }) => pieces.flat())),
    ]);
    if (middle !== undefined) edges[0].unshift(middle);
    return this.scheme.builder(
      { step, space, refinement, edges, span, stencil, isNarrow, lightest, kind, support },
      this.host,
    );
  }

  /** Of a rule without a schedule. For one weight with a heavy tail, the quadrature is also cut where a step lands on `middle`. */
  async *chain(setting: Setting, middle?: number): SharedWork<Chain> {
    const chain = yield* this.#builderFor(this.step, setting, middle).chainAt(0);
    if (chain.isBlind) this.blind.add(setting.space);
    return chain;
  }

  /** Advances under a schedule, to `end` or until the watch is over. Returns the size of its chains. */
  async *followSchedule(setting: Setting, flow: Flow, end: number, watch?: Watch): SharedWork<number> {
    let schedule = this.#schedules.get(flow);
    if (!schedule) {
      const { Schedule } = await import("./schedule.ts");
      const last = Math.max(end, ...this.question.at);
      const builderFor = (step: Step) => this.#builderFor(step, setting);
      schedule = new Schedule(
        { step: this.step, clock: this.scheme.clock, builderFor, last },
        setting,
        this.host.kernels,
      );
      this.#schedules.set(flow, schedule);
    }
    yield* schedule.advance(flow, end, watch);
    if (schedule.isBlind) this.blind.add(setting.space);
    return schedule.entries;
  }

  /** Whether the chain on this space is the rule itself. */
  isExactOn({ space, refinement }: Setting): boolean {
    return (
      isLattice(space) &&
      isExact(lawsOf(this.step.data.draws), refinement) &&
      isExact(lawsOf(this.step.startDraws), 1)
    );
  }
}
