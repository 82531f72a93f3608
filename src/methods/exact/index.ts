/** Method `exact`: the Kolmogorov equation and its backward recursion, with no expansion in the rate. */
import { type Chain, chainOf, TooLarge } from "../../chain/chain.ts";
import { evaluate } from "../../formula/evaluate.ts";
import { workOf } from "../../formula/measure.ts";
import type { Step } from "../../model/step.ts";
import { isExact, lawsOf, ruleSize } from "../data/rule.ts";
import { moveOf } from "../data/transition.ts";
import { firstRate, isOn, latticeThrough, parameterBindings } from "../grid/lattice.ts";
import { openingOf } from "../grid/opening.ts";
import { MOST_ENTRIES } from "../grid/refine.ts";
import { type ChainRequest, OffLattice, type Scheme, type SharedWork } from "../grid/scheme.ts";
import { gridSolvers } from "../grid/solvers.ts";
import type { Host, Refusal } from "../method.ts";
import { exactRows, type ExactRows } from "./rows.ts";
import { tailOf } from "./tail.ts";

/** The most atoms that are followed: a picture needs more of them than a passage time, and one axis resolves them itself. */
const ATOMS = { pictured: 2 ** 20, usual: 2 ** 15 };
const MOST_OPENING_STEPS = 20_000;
/** Rows are built in blocks of about this much work. */
const BLOCK_WORK = 2e7;
const WORK = { chain: 3e6, row: 1200, entry: 12 };

const scheme: Scheme = {
  name: "exact",
  takesSteps: true,
  mostVariables: 3,
  refusal: clipOffLattice,
  tail: tailOf,
  open(step, { kind, at }, fineness, onLattice, { kernels }) {
    const branches = ruleSize(lawsOf(step.draws), 1);
    const isShown = (n: number) => kind === "evolve" && branches ** n <= ATOMS.pictured;
    const atoms = Math.max(ATOMS.usual, ...at.filter(isShown).map((n) => branches ** n));
    const horizon = Math.min(kind === "evolve" ? (at.at(-1) ?? 0) : Infinity, MOST_OPENING_STEPS);
    const limits = { atoms, steps: onLattice || kind === "equilibrium" ? 0 : horizon };
    return openingOf(step, kind === "evolve" ? at : [], fineness, limits, kernels);
  },
  build,
};

export const exact = gridSolvers(scheme);

async function* build(request: ChainRequest, host: Host): SharedWork<Chain> {
  const { step, space, fineness, support } = request;
  const laws = lawsOf(step.draws);
  const nodesTouched = space.axes.reduce((count, { kind }) => count * (kind === "grid" ? 6 : 1), 1);
  const outcomeWork =
    20 * space.axes.length + nodesTouched * (support ? 0.8 : 0.6) + workOf(moveOf(step).outputs);
  const rowWork = WORK.row + ruleSize(laws, fineness) * outcomeWork * (isExact(laws, fineness) ? 1 : 2);
  const count = Math.ceil(BLOCK_WORK / rowWork);
  const spans = Array.from({ length: Math.ceil(space.size / count) }, (_, k) => ({
    first: k * count,
    count: Math.min(count, space.size - k * count),
  }));
  const blocks: ExactRows[] = [];
  let entries = 0;
  yield WORK.chain;
  for await (const block of host.map(exactRows, request, spans, rowWork * space.size)) {
    if (block.strays) throw new OffLattice();
    if ((entries += block.values.length) > MOST_ENTRIES) throw new TooLarge();
    blocks.push(block);
    yield WORK.row * block.firstRun.length + outcomeWork * block.outcomes + WORK.entry * block.values.length;
  }
  return chainOf("steps", space, blocks);
}

function clipOffLattice(step: Step): Refusal | undefined {
  if (!step.signRule || step.scheduled || step.startDraws.length > 0) return undefined;
  for (const { start, range, clipped, labels } of step.state) {
    if (!clipped || !range) continue;
    const [starts] = evaluate([start], parameterBindings(step));
    const off = labels.findIndex((_, i) =>
      range[i].some((end) => !isOn(latticeThrough(starts[i], firstRate(step)), end)),
    );
    if (off < 0) continue;
    return {
      refusal: `The method exact does not fit: under the sign rule ${labels[off]} moves on the lattice start + k · rate, and the range that clips it ends off that lattice. Move its ends onto it, or use --method simulation.`,
    };
  }
  return undefined;
}
