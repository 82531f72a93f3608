/** What every question on a grid is given, and the steps that they share. */
import type { Chain } from "../../chain/chain.ts";
import type { Flow, Observer } from "../../chain/flow.ts";
import type { Start } from "../../chain/leg.ts";
import { Solver } from "../../chain/solver.ts";
import type { Space } from "../../chain/space.ts";
import type { Step } from "../../model/step.ts";
import { isContinuous } from "../../numerics/cubature.ts";
import { isExact, lawsOf } from "../data/rule.ts";
import type { Host, Question, QuestionKind } from "../method.ts";
import { type Opening, place, type Placed } from "./opening.ts";
import { OffLattice, type Scheme, type Setting, type SharedWork } from "./scheme.ts";

const MOST_BOOST = 12;

export class Problem<K extends QuestionKind> {
  readonly step: Step;
  readonly question: Question<K>;
  readonly scheme: Scheme;
  readonly host: Host;
  /** By whether they are for a lattice. */
  readonly #openings = new Map<boolean, Opening>();

  constructor(step: Step, question: Question<K>, scheme: Scheme, host: Host) {
    this.step = question.kind === "passage" ? { ...step, expectations: [] } : { ...step, targets: [] };
    [this.question, this.scheme, this.host] = [question, scheme, host];
  }

  async *open({ fineness, space }: Setting): SharedWork<Opening> {
    const onLattice = isLattice(space);
    const known = this.#openings.get(onLattice);
    if (known?.isExact) return known;
    const opening = yield* this.scheme.open(this.step, this.question, fineness, onLattice, this.host);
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

  /** The chain at step `n`. */
  async *chain({ space, fineness, middle, span = 1 }: Setting, n: number): SharedWork<Chain> {
    const { kind } = this.question;
    // The steps of a single variable must lie as close as the nodes, or the density shows them as a comb.
    const isCombed =
      this.scheme.takesSteps &&
      kind !== "passage" &&
      lawsOf(this.step.draws).filter(isContinuous).length === 1;
    const boost = isCombed ? Math.max(1, Math.min(span / 1.5, MOST_BOOST)) : 1;
    const support = kind !== "evolve" && !this.step.scheduled && !isLattice(space);
    return yield* this.scheme.build(
      { step: this.step, space, fineness: fineness * boost, n, middle, kind, support },
      this.host,
    );
  }

  /** Advances under a schedule, which has a chain of its own for each step. Returns the size of the last. */
  async *followSchedule(setting: Setting, flow: Flow, end: number, observe?: Observer): SharedWork<number> {
    let entries = 0;
    while (flow.time < end) {
      const chain = yield* this.chain(setting, flow.time);
      flow.forgetChain();
      yield* flow.advance(new Solver(chain, setting), flow.time + 1, observe);
      entries = chain.generator.values.length;
    }
    return entries;
  }

  /** Whether the chain on this space is the rule itself. */
  isExactOn({ space, fineness }: Setting): boolean {
    return (
      isLattice(space) &&
      isExact(lawsOf(this.step.draws), fineness) &&
      isExact(lawsOf(this.step.startDraws), 1)
    );
  }
}

function isLattice({ axes }: Space): boolean {
  return axes.every(({ kind }) => kind === "lattice");
}
