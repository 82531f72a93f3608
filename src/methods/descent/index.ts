/** Method `descent`: the rule with H replaced by its mean, which has one path. Data with a memory is in its long-run law. */
import { Path, RoundingError } from "../../dynamics/descent.ts";
import { atomsOf } from "../../estimate/atoms.ts";
import { change } from "../../estimate/convergence.ts";
import { sumOfErrors } from "../../estimate/error-terms.ts";
import type { Quantities } from "../../estimate/quantity.ts";
import { describe, readingOf } from "../../estimate/state.ts";
import { AMPLIFIED, haveParted, jitter } from "../../estimate/twins.ts";
import { averaged, inputStateOf } from "../../model/process/long-run.ts";
import type { Step } from "../../model/step.ts";
import { ALLOWANCE, raised } from "../../numerics/costs.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Work } from "../../numerics/work.ts";
import { type Known, type Notice, quantilesOf, type Snapshot, stepKey } from "../../result/types.ts";
import type { Host, Method, Question, QuestionKind, Solvers } from "../method.ts";
import { EFFORT, refined, type Run } from "../refine.ts";

type Runner<K extends QuestionKind> = (
  path: Path,
  step: Step,
  question: Question<K>,
  host: Host,
) => Work<Run<K>>;

const DOUBTFUL: Notice = {
  code: "censored",
  message:
    "True gradient descent stops outside the target, but its mean update is not exact, and data too rare for the quadrature may move it on. Raise --budget, or write the rule with fewer draws: a single continuous one is followed far into its tails.",
};

const UNSTABLE_REST: Notice = {
  code: "not-converged",
  message:
    "Rounding stops true gradient descent beside a hilltop, which it would leave, so its later steps have no bound. Start further from the hilltop, raise the rate, or measure the weights from there.",
};

const UNSETTLED_INPUT =
  "The method descent averages the update over the long-run law of its input, and the state that multiplies the weights here forgets its start too slowly to have one that can be found. Use --method simulation.";

export const descent: Solvers = { evolve: descentMethod(evolve), passage: descentMethod(passage) };

function descentMethod<K extends QuestionKind>(runner: Runner<K>): Method<K> {
  return {
    plan: (step, { at }) =>
      inputStateOf(averaged(step)).length > 0
        ? { refusal: UNSETTLED_INPUT }
        : { work: 1e4 * Math.min(at.at(-1) ?? 1e4, 1e6) },
    solve(given, question, host) {
      const step = averaged(given);
      return refined(
        (refinement) => runner(new Path(step, refinement, host.kernels), step, question, host),
        question,
        "The method descent cannot take so many steps within its budget. Raise --budget, or ask for fewer.",
      );
    },
  };
}

/** Where true gradient descent is after n steps. */
function* evolve(
  path: Path,
  step: Step,
  { at, tolerance }: Question,
  { kernels }: Host,
): Work<Run<"evolve">> {
  const roundingError = new RoundingError(path);
  const [quantities, shifted, pushed]: Quantities[] = [new Map(), new Map(), new Map()];
  const snapshots: ((known: (key: string) => Known) => Snapshot)[] = [];

  function read(state: readonly number[], n: number, into: Quantities) {
    const point = { columns: state.map((x) => Float64Array.of(x)), weights: Float64Array.of(1) };
    const distribution = state.every(Number.isFinite) ? atomsOf(step, point, n, kernels) : undefined;
    const finest = path.sizes.map((size) => size / 10);
    return describe(distribution, readingOf(step, tolerance, finest), {}, `${n}`, into);
  }

  for (const n of at) {
    yield* advanceTo(n, path, roundingError);
    const [state, diverged] = [read(path.state, n, quantities), Number(path.hasOverflowed)];
    const perturbed = path.state.map((x, k) => x + roundingError.bounds[k]);
    read(perturbed, n, shifted);
    const unseen = path.unseenMoves(true);
    read(
      path.state.map((x, k) => x + (n && n * unseen[k])),
      n,
      pushed,
    );
    snapshots.push((known) => ({ step: n, ...state(known), diverged }));
  }
  for (const [key, quantity] of quantities) {
    const rounding = change(quantity.value, shifted.get(key)?.value ?? NaN);
    // A point is read exactly, but where it lies depends on the quadrature.
    quantities.set(key, {
      ...quantity,
      isExact: path.isExact,
      errors: sumOfErrors(quantity.errors, { rounding }),
      unresolved: { quadrature: change(quantity.value, pushed.get(key)?.value ?? NaN) },
    });
  }
  const message = `True gradient descent overflows at step ${path.n}. Try a lower rate.`;
  return {
    quantities,
    isExact: path.isExact,
    answer: (known) => ({
      result: { snapshots: snapshots.map((snapshot) => snapshot(known)), effort: EFFORT },
      warnings: [
        ...(path.hasOverflowed ? [{ code: "diverges", message }] : []),
        ...(roundingError.hasLeftRest ? [UNSTABLE_REST] : []),
        ...path.notices,
      ],
    }),
  };
}

/** Whole periods are skipped. */
function* advanceTo(n: number, path: Path, roundingError: RoundingError): Work<void> {
  while (path.n < n && !path.hasOverflowed) {
    const skipped = path.period ? n - path.n - ((n - path.n) % path.period) : 0;
    if (skipped > 0) roundingError.skip(skipped);
    path.n += skipped;
    if (path.n === n) return;
    path.advance();
    roundingError.follow();
    yield 2 * path.work;
  }
}

/** When true gradient descent first reaches a target. */
function* passage(path: Path, step: Step, { at, steps, tolerance, budget }: Question): Work<Run<"passage">> {
  const allowed = Math.min(raised(ALLOWANCE.descent, budget), budget / 2);
  const last = steps ?? Math.max(Math.ceil(allowed / path.work), 1000);
  const start = path.state;
  while (path.target < 0 && !path.period && !path.hasOverflowed && path.n < last) {
    path.advance();
    yield path.work;
  }
  const isBlind =
    path.target < 0 && path.period !== undefined && path.unseenMoves(false).some((move) => move > 0);
  const isCensored = path.target < 0 && (!path.period || path.isStalled || isBlind) && !path.hasOverflowed;
  const time = path.target >= 0 ? path.n : Infinity;
  const isAmplified = time < Infinity && (yield* decidesPassage(path, start));
  const quantities: Quantities = new Map([
    [
      "time",
      {
        value: time,
        kind: "step",
        goal: tolerance * time,
        errors: isAmplified ? { rounding: Infinity } : {},
      },
    ],
  ]);
  const whether = (key: string, holds: boolean) =>
    quantities.set(key, {
      value: Number(holds),
      kind: "real",
      goal: 0,
      errors: isAmplified ? { rounding: 1 } : {},
    });
  whether("arrives", time < Infinity);
  // A finer quadrature may see what this one missed.
  if (isBlind) quantities.set("arrives", { ...quantities.get("arrives")!, unresolved: { quadrature: 1 } });
  step.targets.forEach((_, k) => whether(`target ${k}`, path.target === k));
  for (const n of at) whether(`within ${n}`, time <= n);
  const turns = time < Infinity ? [...new Set([0, Math.max(time - 1, 0), time])] : [0, path.n];
  const curve = {
    steps: Float64Array.from(turns),
    arrived: Float64Array.from(turns, (n) => Number(n >= time)),
  };
  return {
    quantities,
    isExact: path.isExact,
    answer(known) {
      const final = (key: string) => (isCensored ? null : known(key));
      const result = {
        arrives: final("arrives"),
        mean: final("time"),
        quantiles: quantilesOf(() => final("time")),
        within: Object.fromEntries(at.map((n) => [stepKey(n), (n <= path.n ? known : final)(`within ${n}`)])),
        targets: Object.fromEntries(step.targets.map(({ name }, k) => [name, final(`target ${k}`)])),
        curve,
        effort: { ...EFFORT, steps: path.n },
      };
      const isDoubtful = isBlind || (!isCensored && known("arrives")?.error !== 0);
      const verdicts = time < Infinity ? [] : [isDoubtful ? DOUBTFUL : outside(path, isCensored)];
      return { result, warnings: [...verdicts, ...(isAmplified ? [AMPLIFIED] : []), ...path.notices] };
    },
  };
}

/** Whether rounding decides the passage of a path that has arrived: a twin ends apart from it, and arrives otherwise. */
function* decidesPassage(path: Path, start: readonly number[]): Work<boolean> {
  const random = randomWords(1);
  let [twin, differs] = [start, false];
  for (let n = 1; n <= path.n; n++) {
    const column = Float64Array.from(twin);
    jitter({ columns: [column] }, random);
    twin = path.next([...column], n - 1);
    differs ||= path.targetOf(twin, n) !== (n < path.n ? -1 : path.target);
    yield path.work;
  }
  return differs && haveParted(twin, path.state, path.sizes);
}

function outside({ n, period, hasOverflowed }: Path, isCensored: boolean): Notice {
  if (isCensored && period)
    return {
      code: "censored",
      message: `At step ${n} the moves of true gradient descent are below a weight's last digit, so it cannot be followed further. Raise the rate, or measure that weight from a nearer origin.`,
    };
  if (isCensored)
    return {
      code: "censored",
      message: `True gradient descent is still under way at step ${n}. Raise --budget, or --steps if you gave it.`,
    };
  const outcome = hasOverflowed ? "overflows" : "is trapped";
  return { code: "never-arrives", message: `True gradient descent ${outcome} outside the target.` };
}
