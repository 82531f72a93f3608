/** What every question on a grid is given, and the steps that they share. */
import type { Chain } from "../../chain/chain.ts";
import type { Flow, Observer } from "../../chain/flow.ts";
import type { Start } from "../../chain/segment.ts";
import { Solver } from "../../chain/solver.ts";
import type { Space } from "../../chain/space.ts";
import type { Step } from "../../model/step.ts";
import type { SharedWork } from "../../numerics/work.ts";
import { isExact, lawsOf } from "../../quadrature/nodes.ts";
import type { Host, Question, QuestionKind } from "../method.ts";
import { type Opening, place, type Placed } from "./initial-atoms.ts";
import { OffLattice, type Scheme, type Setting, type Steps } from "./scheme.ts";

interface Watch {
  readonly observe: Observer;
  isOver(): boolean;
}

export class Problem<K extends QuestionKind> {
  readonly step: Step;
  readonly question: Question<K>;
  readonly scheme: Scheme;
  readonly host: Host;
  /** By whether they are for a lattice. */
  readonly #openings = new Map<boolean, Opening>();
  /** The spaces on which a chain has lacked moves that matter. */
  readonly blind = new WeakSet<Space>();

  constructor(step: Step, question: Question<K>, scheme: Scheme, host: Host) {
    this.step = question.kind === "passage" ? { ...step, expectations: [] } : { ...step, targets: [] };
    [this.question, this.scheme, this.host] = [question, scheme, host];
  }

  async *open({ refinement, space }: Setting): SharedWork<Opening> {
    const onLattice = isLattice(space);
    const known = this.#openings.get(onLattice);
    if (known?.isExact) return known;
    const opening = yield* this.scheme.open(this.step, this.question, refinement, onLattice, this.host);
    this.#openings.set(onLattice, opening);
    return opening;
  }

  async *place(opening: Opening, space: Space): SharedWork<Placed & Start> {
    const placed = place(opening.cloud, space);
    if (placed.stray > 0) throw new OffLattice();
    yield 30 * space.axes.length * opening.cloud.weights.length + 1e6;
    // A diffusion is of second order in any case, and linear shares keep its density from being negative.
    const mass = this.scheme.takesSteps ? placed.mass : placed.linear;
    return { ...placed, mass, time: opening.time, absorbed: opening.absorbed[opening.time] };
  }

  async *#chains({ space, refinement, middle, span }: Setting, steps: Steps): AsyncGenerator<Chain | number> {
    const { step } = this;
    const { kind } = this.question;
    const support = kind !== "evolve" && !step.scheduled && !isLattice(space);
    const request = { step, space, refinement, middle, span, kind, support };
    for await (const built of this.scheme.chains(request, steps, this.host)) {
      if (typeof built !== "number" && built.isBlind) this.blind.add(space);
      yield built;
    }
  }

  /** Of a rule without a schedule. */
  async *chain(setting: Setting): SharedWork<Chain> {
    const chains: Chain[] = [];
    for await (const built of this.#chains(setting, [0, 1])) {
      if (typeof built === "number") yield built;
      else chains.push(built);
    }
    return chains[0];
  }

  /**
   * Advances under a schedule, which has a chain of its own for each step, to `end` or until the watch is over.
   * Returns the size of the last chain.
   */
  async *followSchedule(setting: Setting, flow: Flow, end: number, watch?: Watch): SharedWork<number> {
    let entries = 0;
    for await (const built of this.#chains(setting, [flow.time, end])) {
      if (typeof built === "number") {
        yield built;
        continue;
      }
      flow.forgetChain();
      yield* flow.advance(new Solver(built, setting), flow.time + 1, watch?.observe);
      entries = built.generator.entries;
      if (watch?.isOver()) break;
    }
    return entries;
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

function isLattice({ axes }: Space): boolean {
  return axes.every(({ kind }) => kind === "lattice");
}
