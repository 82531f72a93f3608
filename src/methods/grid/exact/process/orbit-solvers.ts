/** The three questions, of orbits. An equilibrium is the mean over the steps of closed ones. */
import { meanStepOf } from "../../../../dynamics/mean-step.ts";
import { stallOf } from "../../../../dynamics/stall.ts";
import { atomsOf } from "../../../../estimate/atoms.ts";
import type { Quantities } from "../../../../estimate/quantity.ts";
import { describe, readingOf, undefinedFormulas } from "../../../../estimate/state.ts";
import type { Kernels } from "../../../../kernel/kernels.ts";
import { stepWork } from "../../../../kernel/work.ts";
import { averaged } from "../../../../model/process/long-run.ts";
import { stateSize, weightCount } from "../../../../model/step.ts";
import { columnsOf, concatenated, indices, total } from "../../../../numerics/arrays.ts";
import { COST } from "../../../../numerics/costs.ts";
import { Meter, type Work } from "../../../../numerics/work.ts";
import { lawsOf, quadratureSize } from "../../../../quadrature/nodes.ts";
import { formatCount, percent } from "../../../../result/text/format.ts";
import type { Notice, State } from "../../../../result/types.ts";
import type { Answer, Method, Question, QuestionKind, Solvers } from "../../../method.ts";
import { endlessVerdict, fadesTowards } from "../../equilibrium/far-ground.ts";
import { BeyondLimit } from "../../scheme.ts";
import { passage } from "./orbit-passage.ts";
import {
  acrossCopies,
  COPIES,
  copiesFor,
  effortOf,
  LISTING,
  Orbits,
  PATIENCE,
  periodOf,
  USUAL_STEPS,
} from "./orbits.ts";

/** The most epochs in a closed orbit, and the most numbers that an equilibrium's atoms hold. */
const [MOST_EPOCHS, MOST_NUMBERS] = [16, 3e7];

/** So many orbits are tried for a slope without end. */
const MOST_TRIED = 8;

/** `columns` have the state of each copy, for each of its orbits in turn, at one step or several. */
function stateOf(
  { step, shares, block }: Orbits,
  copies: readonly (readonly Float64Array[])[],
  { tolerance }: Question,
  kernels: Kernels,
): { state: State; notices: Notice[] } {
  const read = copies.map((all) => {
    const masses = all[0].map((_, i) => (shares[i % shares.length] * shares.length) / all[0].length);
    const isFinite = (_: number, i: number) => all.every((column) => Number.isFinite(column[i]));
    const isWhole = all.every((column) => column.every(Number.isFinite));
    const [weights, ...columns] = [masses, ...all].map((column) =>
      isWhole ? column : column.filter(isFinite),
    );
    const atoms = weights.length > 0 ? atomsOf(step, { columns, weights }, block.n, kernels) : undefined;
    const reading = readingOf(
      step,
      tolerance,
      columns.map(() => 0),
    );
    const quantities: Quantities = new Map();
    const state = describe(atoms, reading, {}, "state", quantities);
    return { quantities, state, diverged: isWhole ? 0 : weights.length > 0 ? 1 - total(weights) : 1 };
  });
  const { known, notices } = acrossCopies(
    read.map(({ quantities }) => quantities),
    tolerance,
  );
  return { state: { ...read[0].state(known), diverged: read[0].diverged }, notices };
}

function overflowNotices(share: number, n: number): Notice[] {
  const message = `${percent(share)} of the learners have run off to infinity by step ${n}. Try a lower rate.`;
  return share > 0 ? [{ code: "diverges", message }] : [];
}

function* evolution(orbits: Orbits, question: Question, kernels: Kernels): Work<Answer<"evolve">> {
  const { block, shares, copies } = orbits;
  const read = [];
  for (const n of question.at) {
    yield* orbits.advance(n);
    orbits.checkLost();
    const columns = indices(copies).map((copy) =>
      block.state.map((column) => column.slice(copy * shares.length, (copy + 1) * shares.length)),
    );
    read.push(stateOf(orbits, columns, question, kernels));
    yield COST.atoms.atom * block.count * weightCount(orbits.step);
  }
  const snapshots = read.map(({ state }, k) => ({ step: question.at[k], ...state }));
  const warnings = [
    ...overflowNotices(snapshots.at(-1)?.diverged ?? 0, block.n),
    ...read.flatMap(({ notices }) => notices).slice(-1),
    ...undefinedFormulas(snapshots),
  ];
  return { result: { snapshots, effort: effortOf(orbits, question) }, warnings };
}

/** The weights of an orbit, if for each one tried the mean step leads on for ever from its start, while it fades. */
function endlessFrom(starts: readonly Float64Array[], { step, block, shares }: Orbits, kernels: Kernels) {
  if (step.scheduled || step.state.some(({ clipped }) => clipped)) return undefined;
  const field = meanStepOf(averaged(step), 0, kernels);
  const count = Math.min(shares.length, MOST_TRIED);
  const ways = indices(count).map((k) =>
    [starts, block.state].map((columns) =>
      indices(weightCount(step)).map((i) => columns[i][Math.floor((k * shares.length) / count)]),
    ),
  );
  return ways.every(([start, end]) => fadesTowards(field, start, end)) ? ways[0][1] : undefined;
}

function* equilibrium(orbits: Orbits, question: Question, kernels: Kernels): Work<Answer<"equilibrium">> {
  const { step, block, shares, copies, ensemble } = orbits;
  const starts = block.state.map((column) => column.slice(0, shares.length));
  const closure = yield* orbits.close(PATIENCE * question.budget);
  const hasClosed = closure === "closed";
  orbits.checkLost();
  const [period, count] = [periodOf(step), shares.length];
  const kept = [0, 1, copies - 1];
  const epochs: Float64Array[][][] = [];
  let isClosed = false;
  if (hasClosed) orbits.recall();
  orbits.mark();
  const most = Math.min(MOST_EPOCHS, MOST_NUMBERS / (kept.length * period * count * block.state.length));
  while (hasClosed && !isClosed && epochs.length < most) {
    const columns = kept.map(() => columnsOf(block.state.length, period * count));
    for (let place = 0; place < period; place++) {
      for (let c = 0; c < kept.length; c++)
        for (let k = 0; k < block.state.length; k++)
          for (let i = 0; i < count; i++)
            columns[c][k][place * count + i] = block.state[k][kept[c] * count + i];
      ensemble.advance(block, 1);
      if (place % USUAL_STEPS === 0)
        yield Math.min(period, USUAL_STEPS) * (COST.atoms.call + block.count * ensemble.work);
    }
    epochs.push(columns);
    isClosed = orbits.isBack();
  }
  const joined = kept.map((_, c) =>
    block.state.map((_column, k) => concatenated(epochs.map((own) => own[c][k]))),
  );
  const rest = { relaxation: null, tailIndex: null, effort: effortOf(orbits, question) };
  if (!isClosed) {
    const nothing = describe(undefined, readingOf(step, 0, []), {}, "", new Map())(() => null);
    const end = hasClosed ? undefined : endlessFrom(starts, orbits, kernels);
    if (end)
      return {
        result: { exists: false, ...nothing, diverged: 1, ...rest },
        warnings: [endlessVerdict(step, end)],
      };
    const message =
      closure === "stalled"
        ? stallOf(block.n)
        : `Nothing is random here after the start, and in ${formatCount(block.n)} steps the weights have not come to repeat themselves from epoch to epoch. If they are still moving on, try evolve or a larger --budget. If they are chaotic, all learners share one orbit that rounding decides: give the start a distribution, however narrow, as in --start "w=normal(0.3, 1e-6)".`;
    return {
      result: { exists: null, ...nothing, diverged: 0, ...rest },
      warnings: [{ code: "not-converged", message }],
    };
  }
  const { state, notices } = stateOf(orbits, [...joined, orbits.shifted(joined[0])], question, kernels);
  const isPoint = Object.values(state.variance).every((own) => own && own.value <= own.error);
  return {
    result: { exists: state.diverged < 1, ...state, ...rest, isPoint },
    warnings: [
      ...overflowNotices(state.diverged, block.n),
      ...(isPoint ? [] : notices),
      ...undefinedFormulas([state]),
    ],
  };
}

function methodOf<K extends QuestionKind>(
  answerOf: (orbits: Orbits, question: Question, kernels: Kernels) => Work<Answer<K>>,
): Method<K> {
  return {
    plan(step, { kind, at }) {
      const count = quadratureSize(lawsOf(step.startDraws), LISTING);
      if (kind === "equilibrium" && COPIES.ofMany * count * periodOf(step) * stateSize(step) > MOST_NUMBERS)
        return {
          refusal:
            "The method exact would have to keep the state at every step of an epoch, which takes too much memory here. Use --method simulation.",
        };
      const steps = kind === "evolve" ? (at.at(-1) ?? 0) : Math.max(USUAL_STEPS, 4 * periodOf(step));
      return { work: COST.exact.compiling + count * copiesFor(count) * steps * stepWork(step) };
    },
    async *solve(step, question, { kernels }) {
      const asked = question.kind === "passage" ? { ...step, expectations: [] } : { ...step, targets: [] };
      const answer = yield* new Meter(question.budget).run(
        answerOf(new Orbits(asked, kernels), question, kernels),
      );
      if (!answer) throw new BeyondLimit();
      yield { done: 1, answer };
    },
  };
}

export const orbits: Solvers = {
  evolve: methodOf(evolution),
  equilibrium: methodOf(equilibrium),
  passage: methodOf(passage),
};
