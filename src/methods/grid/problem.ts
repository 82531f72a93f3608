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
import { deposit, type Deposited, type InitialAtoms } from "./initial-atoms.ts";
import type { Setting } from "./level.ts";
import { OffLattice, type Scheme, type Steps } from "./scheme.ts";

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
  readonly #initial = new Map<boolean, InitialAtoms>();
  /** The spaces on which a chain has lacked moves that matter. */
  readonly blind = new WeakSet<Space>();

  constructor(step: Step, question: Question<K>, scheme: Scheme, host: Host) {
    this.step = question.kind === "passage" ? { ...step, expectations: [] } : { ...step, targets: [] };
    [this.question, this.scheme, this.host] = [question, scheme, host];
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
    const deposited = deposit(initial.cloud, space);
    if (deposited.stray > 0) throw new OffLattice();
    yield 30 * space.axes.length * initial.cloud.weights.length + 1e6;
    const mass = this.scheme.initialMass(deposited);
    return { ...deposited, mass, time: initial.time, absorbed: initial.absorbed[initial.time] };
  }

  async *#chains(
    { space, refinement, span }: Setting,
    steps: Steps,
    middle?: number,
  ): AsyncGenerator<Chain | number> {
    const { step } = this;
    const { kind } = this.question;
    const support = kind !== "evolve" && !step.scheduled && !isLattice(space);
    const request = { step, space, refinement, middle, span, kind, support };
    for await (const built of this.scheme.chains(request, steps, this.host)) {
      if (typeof built !== "number" && built.isBlind) this.blind.add(space);
      yield built;
    }
  }

  /** Of a rule without a schedule. `middle` is that of a `ChainRequest`. */
  async *chain(setting: Setting, middle?: number): SharedWork<Chain> {
    const chains: Chain[] = [];
    for await (const built of this.#chains(setting, [0, 1], middle)) {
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
