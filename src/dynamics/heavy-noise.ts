/**
 * Which moments Student noise makes infinite, read from the formulas. A polynomial of degree d in a draw with ν degrees
 * of freedom has the tail index ν / d: only its moments below that exist. Independent draws leave a value the least of
 * their indices. So each draw is followed through the steps, by the degree in it of every scalar of the state.
 *
 * A factor that the parameters or the start make 0 switches a draw off. Terms that cancel each other are not noticed,
 * nor is a factor that is 0 only at some n. A magnitude has the degree of its argument. Of any other value that is no
 * polynomial in a draw, that draw tells nothing.
 */
import { type Expr, sizeOf, topological } from "../formula/graph.ts";
import { compute, places } from "../formula/operations.ts";
import { type Draw, isOfStep, stateSize, type Step, variablesOf } from "../model/step.ts";
import { concatenated } from "../numerics/arrays.ts";
import { sourcesOf } from "../quadrature/sources.ts";

/** The degree of the zero polynomial. A value that is no polynomial has the degree Infinity. */
const ZERO = -Infinity;
/** An array with more draws than this counts as one draw, which may overstate a degree. */
const MOST_APART = 64;
/** Draws are followed for at most this many steps. Later steps get the indices found by then. */
const MOST_STEPS = 64;

/** For each element of an array, its degree in one draw. */
type Degrees = Float64Array;
/** The degrees of some variables, by name. All others have the degree 0. */
type Given = ReadonlyMap<string, Degrees>;

/** The degree of each scalar of some formulas in one Student draw. */
interface HeavyTerm {
  readonly df: number;
  readonly degrees: Degrees;
}

/** One term for each Student draw, for formulas of a state that may be anywhere. */
export function heavyTermsOf(step: Step, outputs: readonly Expr[], draws: readonly Draw[]): HeavyTerm[] {
  const students = studentsOf(draws, 1);
  if (students.length === 0) return [];
  const degreesOf = degreeReader(step, outputs);
  return students.map(({ df, given }) => ({ df, degrees: degreesOf(given) }));
}

/** Whether some scalar of `outputs` has no variance, at a state that may be anywhere. */
export function lacksVariance(
  step: Step,
  { outputs, draws }: { outputs: readonly Expr[]; draws: readonly Draw[] },
): boolean {
  return heavyTermsOf(step, outputs, draws).some(({ df, degrees }) =>
    degrees.some((degree) => indexOf(df, degree) <= 2),
  );
}

/** Whether the start, or what a step computes from the data, has no variance. */
export function hasInfiniteVariance(step: Step): boolean {
  const start = { outputs: startsOf(step), draws: step.startDraws };
  return lacksVariance(step, start) || lacksVariance(step, sourcesOf(step));
}

/** The tail index of each scalar of the state after n steps. Infinite where the formulas show no heavy tail. */
export function tailIndicesAfter(step: Step, n: number): Float64Array {
  const history = histories.get(step) ?? { found: [], later: tailIndices(step) };
  histories.set(step, history);
  const last = Math.min(n, MOST_STEPS);
  while (history.found.length <= last) history.found.push(history.later.next().value);
  return history.found[last];
}

/** A method asks at each of its snapshots, so the steps that have been followed are kept. */
const histories = new WeakMap<Step, { found: Float64Array[]; later: Generator<Float64Array, never> }>();

/** After 0, 1, 2 … steps. */
function* tailIndices(step: Step): Generator<Float64Array, never> {
  const light = new Float64Array(stateSize(step)).fill(Infinity);
  const [first, fresh] = [studentsOf(step.startDraws, 1), studentsOf(step.data.draws, step.data.batch)];
  if (first.length + fresh.length === 0) for (;;) yield light;
  const start = degreeReader(step, startsOf(step));
  const next = degreeStepper(step);
  let terms = first.map(({ df, given }) => ({ df, degrees: start(given) }));
  // `plain` has the degrees in a draw that is yet to come: 0, or ZERO where the state is still 0.
  for (let plain = start(new Map()); ; plain = next(plain)) {
    yield terms.reduce(
      (least, { df, degrees }) => least.map((x, i) => Math.min(x, indexOf(df, degrees[i]))),
      light,
    );
    const older = terms.map(({ df, degrees }) => ({ df, degrees: next(degrees) }));
    const newer = fresh.map(({ df, given }) => ({ df, degrees: next(plain, given) }));
    terms = [
      ...new Map([...older, ...newer].map((term) => [`${term.df} ${term.degrees.join()}`, term])).values(),
    ];
  }
}

const startsOf = (step: Step) => step.state.map(({ start }) => start);

const indexOf = (df: number, degree: number) => (degree > 0 && degree < Infinity ? df / degree : Infinity);

/** Each Student draw of the first exemplar, which stands for all of its batch. */
function studentsOf(draws: readonly Draw[], batch: number): { df: number; given: Given }[] {
  return draws.flatMap(({ law, variable }) => {
    if (law.kind !== "student") return [];
    const { name, shape } = variable;
    const count = sizeOf(shape) / (isOfStep({ law, variable }) ? 1 : batch);
    const width = count > MOST_APART ? count : 1;
    return Array.from({ length: count / width }, (_, k) => ({
      df: law.df,
      given: new Map([[name, new Float64Array(sizeOf(shape)).fill(1, k * width, (k + 1) * width)]]),
    }));
  });
}

/** From the degrees of the state, and those of a fresh draw if it is the one followed, to those of the next state. */
function degreeStepper(step: Step): (state: Degrees, fresh?: Given) => Degrees {
  const degreesOf = degreeReader(
    step,
    step.state.map(({ next }) => next),
  );
  const known = new Map<Given | undefined, Map<string, Degrees>>();
  return (state, fresh) => {
    const [found, key] = [known.get(fresh) ?? new Map<string, Degrees>(), state.join()];
    if (!found.has(key)) {
      let end = 0;
      const parts = variablesOf(step).map(
        ({ name, shape }) => [name, state.subarray(end, (end += sizeOf(shape)))] as const,
      );
      known.set(fresh, found.set(key, degreesOf(new Map([...parts, ...(fresh ?? [])]))));
    }
    return found.get(key)!;
  };
}

/** From the degrees of variables to those of all scalars of `outputs`. What the parameters fix is evaluated once. */
function degreeReader({ parameters }: Step, outputs: readonly Expr[]): (given: Given) => Degrees {
  const named = new Map(parameters.map(({ variable, values }) => [variable.name, values]));
  const fixed = new Map<Expr, Float64Array>();
  const varying = topological(outputs).filter((node) => {
    const args = node.args.map((arg) => fixed.get(arg));
    const isFixed = node.op !== "loop" && node.op !== "variable" && args.every((arg) => arg !== undefined);
    const values = isFixed ? compute(node, args) : node.op === "variable" && named.get(node.name);
    if (values) fixed.set(node, values);
    return !values;
  });
  const degrees = new Map<Expr, Degrees>(
    [...fixed].map(([node, values]) => [node, values.map((x) => (x === 0 ? ZERO : 0))]),
  );
  const withMagnitudes = new Set<Expr>();
  for (const node of varying)
    if (node.op === "abs" || node.args.some((arg) => withMagnitudes.has(arg))) withMagnitudes.add(node);
  return (given) => {
    for (const node of varying) {
      const args = node.args.map((arg) => degrees.get(arg)!);
      const own =
        node.op === "variable"
          ? given.get(node.name)
          : degreesFrom(node, args, node.op === "select" ? fixed.get(node.args[0]) : undefined);
      // Magnitudes are written to cancel, as in |t + 1| − |t − 1|.
      if (withMagnitudes.has(node) && (node.op === "add" || node.op === "sub"))
        args[0].forEach((degree, i) => degree > 0 && degree === args[1][i] && (own![i] = Infinity));
      degrees.set(node, own ?? new Float64Array(sizeOf(node.shape)));
    }
    return concatenated(outputs.map((output) => degrees.get(output)!));
  };
}

/** A node's degrees from its arguments'. `condition` has the values of a select's condition, if the parameters fix them. */
function degreesFrom(node: Expr, args: readonly Degrees[], condition: Float64Array | undefined): Degrees {
  const [a, b, c] = args;
  const result = new Float64Array(sizeOf(node.shape)).fill(ZERO);
  const raise = (i: number, degree: number) => (result[i] = Math.max(result[i], degree));
  switch (node.op) {
    case "neg":
    case "abs":
    case "loop":
      return a;
    case "add":
    case "sub":
      return a.map((degree, i) => Math.max(degree, b[i]));
    case "mul":
      return a.map((degree, i) => (degree === ZERO || b[i] === ZERO ? ZERO : degree + b[i]));
    case "div":
      return a.map((degree, i) => (b[i] > 0 && degree !== ZERO ? Infinity : degree));
    case "select":
      if (condition) return condition.map((holds, i) => (holds === 0 ? c[i] : b[i]));
      return a.map((degree, i) => (degree > 0 ? Infinity : Math.max(b[i], c[i])));
    case "gather":
      return compute(node, [a]);
    case "scatter":
      places(node.args[0].shape, node).forEach((place, i) => raise(place, a[i]));
      return result;
    case "take":
      a.forEach((degree, i) => raise(i % result.length, b[0] > 0 ? Infinity : degree));
      return result;
    case "put":
      return result.map((_, i) => (b[0] > 0 ? Infinity : a[i % a.length]));
    case "largest":
    case "argmax":
      return result.fill(a.some((degree) => degree > 0) ? Infinity : 0);
    default:
      return result.map((_, i) => (args.some((arg) => arg[i] > 0) ? Infinity : 0));
  }
}
