/**
 * The moments of z on delay lines of random data. The next value of E[zᵢ zⱼ Π xₖ^pₖ; mode] is a sum of moments of the same
 * form. The powers of a tap grow only while it moves along the line, so finitely many are ever needed. They are found by a
 * search from those of z alone, and the recursion is a sparse matrix.
 */
import { evaluate } from "../../../formula/evaluate.ts";
import { sizeOf, type Variable } from "../../../formula/graph.ts";
import { withCommas } from "../../../formula/wording.ts";
import { ModelError } from "../../../model/error.ts";
import { along } from "../../../model/process/modes.ts";
import { isScheduled, type Parameter, parameterBindings, stateSize } from "../../../model/step.ts";
import { addScaled, indices, product, total } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { longRunOf } from "../../../numerics/finite-chain.ts";
import type { Work } from "../../../numerics/work.ts";
import type { Setting } from "../noise/terms.ts";
import { kindsOf, withChanged } from "./conditional.ts";
import type { Order, Plan } from "./plan.ts";
import {
  constantOf,
  expanded,
  type Expansion,
  FIRST,
  merged,
  type Polynomial,
  productOf,
  sumOf,
  symbol,
} from "./polynomials.ts";
import { type Cycle, type RawMoments, type Recursion, stepsOfCycle } from "./recursion.ts";

const MOST_TERMS = 2e7;

/** A term of a polynomial, with its monomial in three parts. */
interface Term {
  readonly state: string;
  readonly random: string;
  readonly changing: string;
  readonly value: number;
}

/** The terms of each product of an expansion's polynomials. */
function productsOf({ polynomials }: Expansion): (monomial: string) => Term[] {
  const [products, split] = [new Map([["", constantOf(1)]]), new Map<string, Term[]>()];
  const of = (monomial: string): Polynomial => {
    if (!products.has(monomial))
      products.set(monomial, productOf(of(monomial.slice(1)), polynomials[monomial.charCodeAt(0)]));
    return products.get(monomial)!;
  };
  const termOf = ([key, value]: [string, number]): Term => {
    const [a, b] = [endBelow(key, FIRST.random), endBelow(key, FIRST.changing)];
    return { state: key.slice(0, a), random: key.slice(a, b), changing: key.slice(b), value };
  };
  return (monomial) =>
    split.get(monomial) ?? split.set(monomial, Array.from(of(monomial), termOf)).get(monomial)!;
}

function endBelow(monomial: string, code: number): number {
  let end = 0;
  while (monomial.charCodeAt(end) < code) end++;
  return end;
}

/** The closed set of moments up to one order, about one origin. `free` are the variables that may change afterwards. */
function* systemOf(
  plan: Plan,
  origin: Float64Array,
  order: Order,
  free: readonly Variable[],
  setting: Setting,
) {
  const [modes, size] = [plan.modes!, origin.length];
  const state = [...plan.step.state, ...plan.carried];
  const shifted = (own: Polynomial, i: number, sign: number) => sumOf(own, constantOf(origin[i] ?? 0), sign);
  let code = 0;
  const symbols = new Map(
    state.map(({ variable: { name, shape } }) => [
      name,
      indices(sizeOf(shape)).map(() => shifted(new Map([[symbol(code), 1]]), code++, 1)),
    ]),
  );
  const about = (own: Expansion) => ({
    ...own,
    polynomials: own.polynomials.map((x, i) => shifted(x, i, -1)),
  });
  const { kinds, examples } = kindsOf(modes);
  const steps = examples.map((edge) => {
    const step = along(modes, edge);
    const roots = state.map(({ next }) => next);
    const expansion = about(expanded(roots, { step, draws: step.data.draws, free }, symbols, setting));
    return { step, ...expansion, termsOf: productsOf(expansion), factors: new Map<string, number>() };
  });
  const source = { step: plan.step, draws: plan.step.startDraws, free: [] };
  const start = about(
    expanded(
      state.map((own) => own.start),
      source,
      new Map(),
      setting,
    ),
  );

  const moments: { mode: number; monomial: string }[] = [];
  const numbers = Array.from(modes.start, () => new Map<string, number>());
  const numberOf = (mode: number, monomial: string) =>
    numbers[mode].get(monomial) ??
    numbers[mode].set(monomial, moments.push({ mode, monomial }) - 1).get(monomial)!;
  const inAllModes = (...codes: number[]) =>
    numbers.map((_, mode) =>
      numberOf(
        mode,
        codes
          .sort((a, b) => a - b)
          .map(symbol)
          .join(""),
      ),
    );
  const firsts = indices(size).map((i) => inAllModes(i));
  const seconds = indices(order === 2 ? size ** 2 : 0).map((k) => inAllModes(k % size, Math.floor(k / size)));
  const squares = indices(code - size).map((k) => inAllModes(size + k, size + k));

  const into = numbers.map((): number[] => []);
  modes.to.forEach((mode, edge) => into[mode].push(edge));
  const [ends, columns, values, factors]: number[][] = [[], [], [], []];
  let factorCount = 0;
  for (const { mode, monomial } of moments) {
    const cut = endBelow(monomial, size);
    const row = new Map<number, number>();
    for (const edge of into[mode]) {
      const own = steps[kinds[edge]];
      const [ofWeights, ofLines] = [own.termsOf(monomial.slice(0, cut)), own.termsOf(monomial.slice(cut))];
      for (const a of ofWeights)
        for (const b of ofLines) {
          const value = modes.probability[edge] * a.value * b.value * own.mean(merged(a.random, b.random));
          if (value === 0) continue;
          const changing = merged(a.changing, b.changing);
          if (!own.factors.has(changing)) own.factors.set(changing, factorCount++);
          const factor = own.factors.get(changing)!;
          const column = numberOf(modes.from[edge], merged(a.state, b.state));
          const place = row.get(factor * MOST_TERMS + column);
          if (place !== undefined) values[place] += value;
          else {
            row.set(factor * MOST_TERMS + column, values.push(value) - 1);
            columns.push(column);
            factors.push(factor);
          }
        }
      yield COST.process.expanding * ofWeights.length * ofLines.length;
    }
    if (ends.push(values.length) && values.length > MOST_TERMS)
      throw new ModelError(
        `The method moments cannot hold the moments of this delay line, which are more than ${withCommas(moments.length)}. Use fewer taps, or --method simulation.`,
      );
  }

  const [rowEnds, places, entries] = [
    Int32Array.from(ends),
    Int32Array.from(columns),
    Float64Array.from(values),
  ];
  const startTerms = productsOf(start);
  const sumOver = (x: Float64Array) => (own: number[]) => total(own.map((k) => x[k]));
  return {
    moments,
    isExact: start.isExact && steps.every(({ isExact }) => isExact),
    /** From the start of z and of the lines, with this law of the modes. */
    startWith: (law: Float64Array) =>
      Float64Array.from(
        moments,
        ({ mode, monomial }) =>
          law[mode] * total(startTerms(monomial).map((term) => term.value * start.mean(term.random))),
      ),
    /** The matrix's entries at step n. */
    entriesAt(n: number, changed: readonly Parameter[] = []): Float64Array {
      const now = new Float64Array(factorCount);
      for (const { step, changing, factors: own } of steps) {
        const bindings = new Map(parameterBindings(withChanged(step, changed))).set(
          step.n.name,
          Float64Array.of(n),
        );
        const found = evaluate(changing, bindings);
        for (const [key, k] of own)
          now[k] = product(Array.from(key, (each) => found[each.charCodeAt(0) - FIRST.changing][0]));
      }
      const all = new Float64Array(entries.length);
      for (let k = 0; k < all.length; k++) all[k] = entries[k] * now[factors[k]];
      return all;
    },
    work: COST.call + COST.process.term * entries.length,
    advanced(matrix: Float64Array, x: Float64Array): Float64Array {
      const y = new Float64Array(x.length);
      for (let i = 0, k = 0; i < y.length; i++) {
        let sum = 0;
        for (const end = rowEnds[i]; k < end; k++) sum += matrix[k] * x[places[k]];
        y[i] = sum;
      }
      return y;
    },
    rawOf: (x: Float64Array): RawMoments => ({
      origin,
      first: Float64Array.from(firsts, sumOver(x)),
      second: Float64Array.from(seconds, sumOver(x)),
    }),
    squaresOf: (x: Float64Array) => squares.map(sumOver(x)),
  };
}

type System = ReturnType<typeof systemOf> extends Work<infer Result> ? Result : never;

/** `free` are the parameters that a cycle may be given other values of. */
export function* closedMoments(plan: Plan, setting: Setting, free: readonly Variable[]): Work<Recursion> {
  const [modes, size, changes] = [plan.modes!, stateSize(plan.step), isScheduled(plan.step)];
  const systems = new Map<string, System>();
  function* systemAt(origin: Float64Array, order: Order): Work<System> {
    const key = `${order} ${origin.join()}`;
    if (!systems.has(key))
      systems.set(key, yield* systemOf(plan, origin, order, [plan.step.n, ...free], setting));
    return systems.get(key)!;
  }
  function* follow(system: System, at: readonly number[], visit: (raw: RawMoments, n: number) => Work<void>) {
    let [x, matrix, n] = [system.startWith(modes.start) as Float64Array, system.entriesAt(0), 0];
    for (const stop of at) {
      for (; n < stop; n++) {
        if (changes) matrix = system.entriesAt(n);
        x = system.advanced(matrix, x);
        yield changes ? 2 * system.work + COST.covariance.call : system.work;
      }
      yield* visit(system.rawOf(x), n);
    }
  }
  const ofMeans = yield* systemAt(new Float64Array(size), 1);
  const start = ofMeans.rawOf(ofMeans.startWith(modes.start)).first;
  return {
    isExact: () => [...systems.values()].every(({ isExact }) => isExact),
    start,

    // The origin is the last mean, since by then the variance may be far below the square of the way there.
    *follow(at, visit) {
      let [origin, sizes] = [start, start.map(Math.abs)];
      yield* follow(ofMeans, at, function* ({ first }) {
        if (first.every((x) => Math.abs(x) < 1e100)) origin = first;
        yield size;
      });
      yield* follow(yield* systemAt(origin, 2), at, (raw, n) => {
        sizes = sizes.map((own, i) => Math.max(own, Math.abs(origin[i]) + Math.abs(raw.first[i])));
        return visit(raw, sizes, n);
      });
    },

    *cycle(origin, order, changed): Work<Cycle> {
      const system = yield* systemAt(origin, order);
      const [matrix, steps] = [system.entriesAt(0, changed), stepsOfCycle(plan.period)];
      const codes = system.moments.map(({ monomial }) => Array.from(monomial, (each) => each.charCodeAt(0)));
      const factorAt = (place: number) =>
        Int32Array.from(codes, (own) => (own[place] < size ? own[place] : -1));
      const factors = [factorAt(0), factorAt(1)] as const;
      let atOrigin: Float64Array = system.startWith(longRunOf(modes).law);
      for (let k = 0; k <= plan.depth; k++)
        atOrigin = system.advanced(matrix, atOrigin).map((x, i) => (factors[0][i] < 0 ? x : 0));
      yield (plan.depth + 8) * system.work;
      // The power p of a normal tap has about the size √p! in its own unit.
      const squares = system.squaresOf(atOrigin);
      const unitOf = (code: number, i: number, own: number[]) =>
        code < size ? 1 : Math.sqrt((squares[code - size] || 1) * (1 + i - own.indexOf(code)));
      function* run(x: Float64Array, sums?: Float64Array): Work<Float64Array> {
        for (let k = 0; k < steps; k++) {
          x = system.advanced(matrix, x);
          if (sums) addScaled(sums, 1 / steps, x);
          yield system.work;
        }
        return x;
      }
      return {
        steps,
        atOrigin,
        factors,
        units: Float64Array.from(codes, (own) => product(own.map(unitOf)) / modes.start.length),
        apply: run,
        *average(x) {
          const sums = new Float64Array(x.length);
          yield* run(x, sums);
          return system.rawOf(sums);
        },
      };
    },
  };
}
