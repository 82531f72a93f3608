/**
 * The moments of z in each mode of a finite process: for y = z − origin, the mass P(mode), E[y; mode] and E[y yᵀ; mode]. Each
 * edge carries them by an affine step of its own. A tape is one mode whose one edge has other data at each step.
 */
import { evaluate } from "../../../formula/evaluate.ts";
import { sizeOf, totalSize } from "../../../formula/graph.ts";
import { POSITION } from "../../../model/process/epochs.ts";
import type { Modes } from "../../../model/process/modes.ts";
import { isScheduled, parameterBindings, type Parameter, stateSize, type Step } from "../../../model/step.ts";
import { addScaled, columnsOf, concatenated, indices } from "../../../numerics/arrays.ts";
import { COST, SLICE } from "../../../numerics/costs.ts";
import { type FiniteChain, longRunOf } from "../../../numerics/finite-chain.ts";
import { once, type Work } from "../../../numerics/work.ts";
import type { Setting } from "../noise/terms.ts";
import { startMoments } from "../system.ts";
import { Carrier, coefficientsOf, type Table, type Tabulator, tabulatorOf } from "./edges.ts";
import type { Order, Plan } from "./plan.ts";
import { type Cycle, type RawMoments, type Recursion, stepsOfCycle } from "./recursion.ts";

/** The numbers in the table of one stretch of steps, and in all the tables of a cycle that are kept. */
const NUMBERS = { atOnce: 2 ** 18, kept: 2 ** 24 };
const LONGEST_STRETCH = 4096;
const ONE_MODE: FiniteChain = {
  start: Float64Array.of(1),
  from: Int32Array.of(0),
  to: Int32Array.of(0),
  probability: Float64Array.of(1),
};

/** The edges of some steps. At step k of them, an edge of kind e is entry k · stride + e of the table. */
interface Stretch {
  readonly table: Table;
  readonly steps: number;
  readonly stride: number;
  readonly work: number;
}

/** Edges that give the rule the same data are of one kind. `examples` has an edge of each. */
export function kindsOf({ from, given }: Modes): { kinds: Int32Array; examples: number[] } {
  const [known, examples] = [new Map<string, number>(), Array<number>()];
  const kinds = from.map((_, edge) => {
    const key = given
      .map(({ variable: { shape }, values }) =>
        values.subarray(edge * sizeOf(shape), (edge + 1) * sizeOf(shape)),
      )
      .join();
    if (!known.has(key)) known.set(key, examples.push(edge) - 1);
    return known.get(key)!;
  });
  return { kinds, examples };
}

export function withChanged(step: Step, changed: readonly Parameter[]): Step {
  const named = new Map(changed.map((own) => [own.variable.name, own]));
  return { ...step, parameters: step.parameters.map((own) => named.get(own.variable.name) ?? own) };
}

const stretchLength = (numbers: number) => Math.min(Math.ceil(NUMBERS.atOnce / numbers), LONGEST_STRETCH);

function* ofChain(plan: Plan, examples: number[], edges: Tabulator, steps: number): Generator<Stretch> {
  const changes = isScheduled(plan.step);
  const length = changes ? Math.min(stretchLength(examples.length * edges.numbers), steps) : 1;
  const count = length * examples.length;
  const columns = plan.modes!.given.flatMap(({ variable: { shape }, values }) =>
    indices(sizeOf(shape)).map((i) =>
      new Float64Array(count).map((_, k) => values[examples[k % examples.length] * sizeOf(shape) + i]),
    ),
  );
  for (let n = 0; n < steps; n += changes ? length : steps) {
    const times = new Float64Array(count).map((_, k) => n + Math.floor(k / examples.length));
    const table = edges.tabulate([...columns, times], count);
    const own = changes
      ? { steps: Math.min(length, steps - n), stride: examples.length }
      : { steps, stride: 0 };
    yield { table, work: count * edges.work, ...own };
  }
}

/** With `lead`, the tape is first played for so many steps, which end with an epoch. */
function* ofTape(
  plan: Plan,
  edges: Tabulator,
  steps: number,
  lead: number,
  { kernels }: Setting,
): Generator<Stretch> {
  const { carried, step, period } = plan;
  const inputs = carried.map(({ variable }) => variable);
  const place = totalSize(
    inputs.slice(
      0,
      inputs.findIndex(({ name }) => name === POSITION.name),
    ),
  );
  const state = [
    ...concatenated(
      evaluate(
        carried.map(({ start }) => start),
        parameterBindings(step),
      ),
    ),
  ];
  state[place] = (period - (lead % period)) % period;
  const next = kernels.evaluator({
    inputs,
    outputs: carried.map((own) => own.next),
    parameters: step.parameters,
  });
  const images = columnsOf(state.length, 1);
  const advance = () => {
    if (state.length === 1) state[0] = (state[0] + 1) % period;
    else {
      next(state, 1, images);
      for (let i = 0; i < state.length; i++) state[i] = images[i][0];
    }
  };
  for (let k = 0; k < lead; k++) advance();
  const length = Math.min(stretchLength(edges.numbers + state.length), steps);
  const columns = columnsOf(state.length + 1, length);
  for (let n = 0; n < steps; n += length) {
    const count = Math.min(length, steps - n);
    for (let k = 0; k < count; k++, advance()) {
      for (let i = 0; i < state.length; i++) columns[i][k] = state[i];
      columns[state.length][k] = n + k;
    }
    const work = count * (edges.work + (state.length > 1 ? COST.process.played : 0));
    yield { table: edges.tabulate(columns, count), steps: count, stride: 1, work };
  }
}

/** The moments of the modes that have any, which are few at each place in an epoch. */
class Layers {
  readonly width: number;
  active: number[] = [];
  values: Float64Array;
  #spare: Float64Array;
  readonly #chain: FiniteChain;
  readonly #kinds: Int32Array;
  /** The first edge from each mode, and the last step at which each was reached. */
  readonly #firsts: Int32Array;
  readonly #reached: Float64Array;
  #steps = 0;

  constructor(chain: FiniteChain, kinds: Int32Array, width: number) {
    const count = chain.start.length;
    [this.#chain, this.#kinds, this.width] = [chain, kinds, width];
    [this.values, this.#spare] = columnsOf(2, count * width);
    this.#firsts = new Int32Array(count + 1);
    chain.from.forEach((mode, edge) => (this.#firsts[mode + 1] = edge + 1));
    this.#reached = new Float64Array(count);
  }

  /** One step. With `change`, it only finds by how much the step would move the mean from the origin. */
  advance(carrier: Carrier, table: Table, first: number, order: Order, change?: Float64Array): void {
    const { to, probability } = this.#chain;
    const { width, values } = this;
    const spare = this.#spare;
    const active: number[] = [];
    this.#steps++;
    for (const mode of this.active)
      for (let edge = this.#firsts[mode]; edge < this.#firsts[mode + 1]; edge++) {
        const at = to[edge] * width;
        if (!change && this.#reached[to[edge]] !== this.#steps) {
          this.#reached[to[edge]] = this.#steps;
          active.push(to[edge]);
          for (let k = 0; k < width; k++) spare[at + k] = 0;
        }
        carrier.carry(
          table,
          first + this.#kinds[edge],
          probability[edge],
          order,
          values,
          mode * width,
          change ?? spare,
          change ? 0 : at,
        );
      }
    if (change) return;
    this.active = active;
    this.#spare = values;
    this.values = spare;
  }

  isActive(mode: number): boolean {
    return this.#reached[mode] === this.#steps;
  }

  /** Adds up the modes. */
  addTo(sums: Float64Array): Float64Array {
    const { width, values } = this;
    for (const mode of this.active) for (let k = 0; k < width; k++) sums[k] += values[mode * width + k];
    return sums;
  }
}

function rawOf(origin: Float64Array, sums: Float64Array): RawMoments {
  const means = sums.map((sum) => sum / sums[0]);
  return {
    origin: origin.slice(),
    first: means.slice(1, 1 + origin.length),
    second: means.slice(1 + origin.length),
  };
}

/** The modes in which an epoch begins. */
function firstModesOf({ start, from, to }: FiniteChain, period: number): number[] {
  const places = start.map((p) => (p > 0 ? 0 : NaN));
  from.forEach((mode, edge) => (places[to[edge]] = (places[mode] + 1) % period));
  return indices(start.length).filter((mode) => places[mode] === 0);
}

export function* conditionalMoments(plan: Plan, setting: Setting): Work<Recursion> {
  const { step, modes, period } = plan;
  const size = stateSize(step);
  const chain = modes ?? ONE_MODE;
  const { kinds, examples } = modes ? kindsOf(modes) : { kinds: Int32Array.of(0), examples: [0] };
  const inputs = [...(modes?.given ?? plan.carried).map(({ variable }) => variable), step.n];
  const start = yield* startMoments(step, setting);
  const coefficients = coefficientsOf(step);
  const edges = tabulatorOf(step, coefficients, inputs, setting);
  yield plan.work.first;
  const stretches = (own: Tabulator, steps: number, lead: number) =>
    modes ? ofChain(plan, examples, own, steps) : ofTape(plan, own, steps, lead, setting);
  const longRun = once(() => ({
    law: longRunOf(chain).law,
    support: modes ? firstModesOf(modes, period) : [0],
  }));

  /** Calls `advance` for each step, and reports the work. */
  function* along(
    all: Iterable<Stretch>,
    carrier: Carrier,
    advance: (table: Table, first: number) => Work<void> | void,
  ) {
    for (const { table, steps, stride, work } of all) {
      yield work;
      for (let k = 0; k < steps; k++) {
        const more = advance(table, k * stride);
        if (more) yield* more;
        if (carrier.spent < SLICE.progress && k < steps - 1) continue;
        yield carrier.spent;
        carrier.spent = 0;
      }
    }
  }

  let tabulated: { key: string; own: Tabulator; kept?: Stretch[] } | undefined;
  return {
    isExact: () => start.isExact && edges.isExact,
    start: start.mean,

    // The origin moves with the mean, so that a small variance is no difference of large numbers.
    *follow(at, visit) {
      const layers = new Layers(chain, kinds, 1 + size + size ** 2);
      const carrier = new Carrier(start.mean, edges.isRandom);
      const { origin, shift } = carrier;
      const first = concatenated([[1], new Float64Array(size), start.covariance.values]);
      layers.active = indices(chain.start.length).filter((mode) => chain.start[mode] > 0);
      for (const mode of layers.active)
        addScaled(
          layers.values.subarray(mode * layers.width, (mode + 1) * layers.width),
          chain.start[mode],
          first,
        );
      const [sizes, change] = [origin.map(Math.abs), new Float64Array(1 + size)];
      let [n, k] = [0, 0];
      const look = () =>
        visit(rawOf(origin, layers.addTo(new Float64Array(layers.width))), sizes.slice(), at[k++]);
      if (at[0] === 0) yield* look();
      yield* along(stretches(edges, at.at(-1) ?? 0, 0), carrier, (table, entry) => {
        for (let i = 0; i < size; i++) shift[i] = change[1 + i] = 0;
        layers.advance(carrier, table, entry, 1, change);
        for (let i = 0; i < size; i++) shift[i] = change[1 + i];
        layers.advance(carrier, table, entry, 2);
        for (let i = 0; i < size; i++) sizes[i] = Math.max(sizes[i], Math.abs((origin[i] += shift[i])));
        return ++n === at[k] ? look() : undefined;
      });
    },

    *cycle(origin, order, changed = []): Work<Cycle> {
      const [{ law, support }, steps] = [longRun(), stepsOfCycle(period)];
      const key = changed.map(({ values }) => values).join();
      if (tabulated?.key !== key) {
        const own = key ? tabulatorOf(withChanged(step, changed), coefficients, inputs, setting) : edges;
        tabulated = { key, own };
        if (modes || steps * own.numbers <= NUMBERS.kept) {
          tabulated.kept = [];
          for (const stretch of stretches(own, steps, plan.depth)) {
            yield stretch.work;
            tabulated.kept.push({ ...stretch, work: 0 });
          }
        }
      }
      const { own, kept } = tabulated;
      const width = 1 + size + (order === 2 ? size ** 2 : 0);
      const [layers, carrier] = [new Layers(chain, kinds, width), new Carrier(origin, edges.isRandom)];
      const of = (mode: number) => layers.values.subarray(mode * width, (mode + 1) * width);
      function* run(x: Float64Array, sums?: Float64Array) {
        layers.active = support;
        support.forEach((mode, k) => of(mode).set(x.subarray(k * width, (k + 1) * width)));
        yield* along(kept ?? stretches(own, steps, plan.depth), carrier, (table, entry) => {
          layers.advance(carrier, table, entry, order);
          if (sums) layers.addTo(sums);
        });
      }
      const each = (value: (k: number, mode: number) => number) =>
        new Float64Array(support.length * width).map((_, k) =>
          value(k % width, support[Math.floor(k / width)]),
        );
      return {
        steps,
        atOrigin: each((k, mode) => (k > 0 ? 0 : modes ? period * law[mode] : 1)),
        factors: [
          Int32Array.from(each((k) => (k <= size ? k - 1 : Math.floor((k - 1) / size) - 1))),
          Int32Array.from(each((k) => (k <= size ? -1 : (k - 1) % size))),
        ],
        units: each(() => 1 / support.length),
        *apply(x) {
          yield* run(x);
          return concatenated(
            support.map((mode) => (layers.isActive(mode) ? of(mode) : new Float64Array(width))),
          );
        },
        *average(x) {
          const sums = new Float64Array(width);
          yield* run(x, sums);
          return rawOf(origin, sums[0] > 0 ? sums : sums.fill(1, 0, 1));
        },
      };
    },
  };
}
