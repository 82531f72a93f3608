/**
 * The programs that simulate a walker. Their columns are the generator's words, then the elements of the state, then
 * what else each returns.
 */
import { type Expr, sizeOf, topological } from "../../formula/graph.ts";
import { type Draw, type Epochs, isOfEpoch, type Step } from "../../model/step.ts";
import type { Law } from "../../numerics/law.ts";
import type { Precision } from "../backend.ts";
import { OVERFLOWED } from "../ensemble.ts";
import { Generator, GENERATOR_WORDS, hash } from "../library/generator.ts";
import { checkCount, sample, yieldOf } from "../library/samplers.ts";
import { holds } from "../lower/elementwise.ts";
import { type Binding, bindParameters, lower } from "../lower/lower.ts";
import { keyCell, placeIn } from "../lower/places.ts";
import { cell, type Cell, columns, eachElement, isShort, output, Tensor } from "../lower/tensor.ts";
import { Builder, type Value } from "../program/builder.ts";
import { scaledEarly } from "../program/passes.ts";
import { along, type Counter, fixed, type Job } from "../program/program.ts";

/** Whatever their other argument, these are infinite or NaN if one argument is. */
const CONTAGIOUS = new Set<Expr["op"]>(["add", "sub", "mul", "neg"]);
/** More samplers side by side than this run out of registers, and are slower than a loop. */
const MOST_UNROLLED = 3;
/** A step's number is `epoch · EPOCH + i`. Both parts are exact in f32, so n does not depend on where a call starts. */
export const EPOCH = 2 ** 24;
/** The arguments of a program that takes steps: the epoch, and the range of i. */
const [ARGUMENT_EPOCH, ARGUMENT_FROM, ARGUMENT_TO] = [0, 1, 2];
const ARGUMENT_COUNT = 3;

/** How a passage stands, if not by the index of a target. */
export const UNDER_WAY = -2;

function generatorColumns(builder: Builder) {
  const array = builder.array("column", GENERATOR_WORDS);
  const words = Array.from({ length: GENERATOR_WORDS }, (_, i) =>
    builder.load(array, fixed(i), undefined, "word"),
  );
  const save = (generator: Generator) =>
    generator.state().forEach((word, i) => builder.store(array, fixed(i), word));
  return { words, save };
}

/** Turns the words that name a walker and a seed into its generator, and draws its start. */
export function startProgram(step: Step, precision: Precision): Job {
  const builder = new Builder(precision);
  checkCount(step.data.epochs?.rows ?? 0, builder.format);
  const { words, save } = generatorColumns(builder);
  const generator = new Generator(hash(words));
  const bindings = new Map([
    ...bindParameters(builder, step.parameters),
    ...bindDraws(generator, step.startDraws),
  ]);
  lower(
    builder,
    step.state.map(({ start }) => start),
    bindings,
  ).forEach(output);
  save(generator);
  return builder.finish();
}

/** Returns what the next step will draw. Its columns hold no state. */
export function drawsProgram(step: Step, precision: Precision): Job {
  const builder = new Builder(precision);
  const generator = new Generator(generatorColumns(builder).words);
  for (const [, { tensor }] of bindDraws(generator, step.data.draws)) output(tensor);
  return builder.finish();
}

/** A walker, taken out of its columns. */
class Walker {
  readonly builder: Builder;
  readonly #step: Step;
  readonly #generator: Generator;
  readonly #state: readonly Omit<Cell, "add">[];
  /** Puts it back. */
  readonly save: () => void;

  constructor(step: Step, precision: Precision) {
    this.builder = new Builder(precision, ARGUMENT_COUNT);
    this.#step = step;
    const generator = generatorColumns(this.builder);
    const homes = step.state.map(({ variable }) => columns(this.builder, variable.shape));
    this.#generator = new Generator(generator.words);
    const keys = new Set(step.data.epochs?.keys.map(({ name }) => name));
    this.#state = homes.map((home, j) =>
      keys.has(step.state[j].variable.name) ? keyCell(home) : cell(home),
    );
    this.save = () => {
      generator.save(this.#generator);
      this.#state.forEach((variable, i) => variable.get().copyTo(homes[i].stored()));
    };
  }

  finish(): Job {
    const job = this.builder.finish();
    return { ...job, program: scaledEarly(job.program) };
  }

  /** The parameters, the state as it is now, and n at `i + ahead` in this epoch. */
  #bind(i: Counter, ahead: bigint): [string, Binding][] {
    const { builder } = this;
    const step = this.#step;
    const n = builder.count(ARGUMENT_EPOCH).toReal().mul(EPOCH).add(builder.count(i).add(ahead).toReal());
    return [
      ...bindParameters(builder, step.parameters),
      ...step.state.map(({ variable }, j): [string, Binding] => {
        const tensor = this.#state[j].get();
        return [variable.name, isOfEpoch(variable.name) ? { tensor, place: placeIn(tensor) } : { tensor }];
      }),
      [step.n.name, { tensor: Tensor.of(builder, [], [n]) }],
    ];
  }

  /** Takes the steps that the arguments ask for, and builds `after` to follow each. */
  walk(after?: (i: Counter) => void): void {
    const { state, data } = this.#step;
    const renewal = data.epochs?.renewal;
    const draws = data.draws.slice(0, data.draws.length - (renewal?.draws.length ?? 0));
    this.builder.loop([ARGUMENT_FROM, ARGUMENT_TO], (i) => {
      const drawn = bindDraws(this.#generator, draws);
      const next = lower(
        this.builder,
        [...state.map((variable) => variable.walked ?? variable.next), ...(renewal ? [renewal.when] : [])],
        new Map([...drawn, ...this.#bind(i, 0n)]),
      );
      const isDue = renewal && holds(next.pop()!.at(fixed(0)));
      // All are computed from the old state before any of it is replaced.
      const held = next.map((value) => (isShort(value.shape) ? value : cell(value).get()));
      held.forEach((value, j) => this.#state[j].set(value));
      after?.(i);
      if (isDue) this.#renew(renewal, isDue);
    });
  }

  /** Draws the keys of a new epoch. The generators of the other walkers stay as they are. */
  #renew({ draws, values }: NonNullable<Epochs["renewal"]>, isDue: Value): void {
    const { builder } = this;
    const { state, parameters } = this.#step;
    builder.when(isDue, () => {
      const drawn = this.#generator.where(isDue, () => bindDraws(this.#generator, draws));
      const keys = lower(
        builder,
        [...values.values()],
        new Map([...bindParameters(builder, parameters), ...drawn]),
      );
      [...values.keys()].forEach((name, k) => {
        const key = this.#state[state.findIndex(({ variable }) => variable.name === name)];
        const [fresh, old] = [keys[k], key.get()].map((value) => value.at(fixed(0)).toWord());
        key.set(Tensor.of(builder, [], [isDue.select(fresh, old).toReal()]));
      });
    });
  }

  /** Whether each target holds. */
  arrived(i: Counter, ahead: bigint): Value[] {
    const targets = this.#step.targets.map(({ value }) => value);
    const conditions = lower(this.builder, targets, new Map(this.#bind(i, ahead)));
    return conditions.map((condition) => holds(condition.at(fixed(0))));
  }

  /** The sum of `term` over the elements of the state, or of those of its variables that are `among`. */
  total(term: (x: Value) => Value, among?: readonly boolean[]): Value {
    const { builder } = this;
    const sums = this.#state
      .filter((_, j) => among?.[j] ?? true)
      .map((state) => {
        const variable = state.get();
        if (isShort(variable.shape)) return variable.values().map(term);
        const sum = builder.mutable(0);
        eachElement(builder, variable.shape, (index) => sum.set(sum.get().add(term(variable.at(index)))));
        return [sum.get()];
      });
    return sums.flat().reduce((sum, value) => sum.add(value));
  }
}

/** 0 for a finite x, and otherwise NaN. */
const flaw = (x: Value) => x.sub(x);

/** `OVERFLOWED` if the state is not finite, or else the first target that holds, or else `UNDER_WAY`. */
function standingOf(walker: Walker, arrived: readonly Value[]): Value {
  const target = arrived.reduceRight(
    (later, mask, index) => mask.select(index, later),
    walker.builder.value(UNDER_WAY),
  );
  return walker.total(flaw).eq(0).select(target, OVERFLOWED);
}

export function advanceProgram(step: Step, precision: Precision): Job {
  const walker = new Walker(step, precision);
  walker.walk();
  walker.save();
  return walker.finish();
}

/**
 * Also returns how the passage stands, and after how many of this call's steps that was decided. Unless it
 * `timesOverflow`, the second is not known for a walker that overflows, which spares most rules a test at every step.
 */
export function passageProgram(step: Step, precision: Precision, { timesOverflow = true } = {}): Job {
  const walker = new Walker(step, precision);
  const { builder } = walker;
  const watched = step.state.map((variable) => timesOverflow || !staysOverflowed(variable));
  const standing = builder.mutable(standingOf(walker, walker.arrived(ARGUMENT_FROM, 0n)));
  const elapsed = builder.mutable(0);
  const underWay = builder.mutable(standing.get().eq(UNDER_WAY));
  walker.walk((i) => {
    const arrived = walker.arrived(i, 1n);
    // A sum can overflow where its terms do not, but that only brings the full test.
    const suspect = watched.includes(true) ? [flaw(walker.total((x) => x, watched)).ne(0)] : [];
    const news = [...suspect, ...arrived]
      .reduce((any, mask) => any.or(mask), builder.value(false))
      .and(underWay.get());
    builder.when(news, () => {
      const steps = builder.pinned(builder.count(i)).sub(builder.count(ARGUMENT_FROM).sub(1n)).toReal();
      elapsed.set(news.select(steps, elapsed.get()));
      const verdict = standingOf(
        walker,
        arrived.map((mask) => builder.pinned(mask)),
      );
      standing.set(news.select(verdict, standing.get()));
      underWay.set(standing.get().eq(UNDER_WAY));
    });
  });
  if (!timesOverflow) standing.set(underWay.get().select(standingOf(walker, []), standing.get()));
  walker.save();
  output(Tensor.of(builder, [2], [standing.get(), elapsed.get()]));
  return walker.finish();
}

/** The random arrays of one step, or of the start. */
function bindDraws(generator: Generator, draws: readonly Draw[]): [string, Binding][] {
  const { builder } = generator;
  /** Normals come in pairs, and the second serves whichever draw is next. */
  const spares: Value[] = [];

  function one(law: Law): Value {
    if (yieldOf(law) === 1) return sample(generator, law)[0];
    if (spares.length === 0) spares.push(...sample(generator, law));
    return spares.shift()!;
  }

  function many({ variable: { shape }, law }: Draw): Tensor {
    const size = sizeOf(shape);
    if (size <= MOST_UNROLLED)
      return Tensor.of(
        builder,
        shape,
        Array.from({ length: size }, () => one(law)),
      );
    const array = builder.array("scratch", size);
    const group = yieldOf(law);
    builder.loop(Math.floor(size / group), (turn) =>
      sample(generator, law).forEach((value, i) => builder.store(array, along(turn, group, i), value)),
    );
    if (size % group !== 0) builder.store(array, fixed(size - 1), one(law));
    return Tensor.in(builder, shape, array);
  }

  return draws.map((draw) => [
    draw.variable.name,
    { tensor: many(draw), below: draw.law.kind === "index" ? draw.law.count : Infinity },
  ]);
}

/** Whether an element of this variable, once it is not finite, can never be so again. It holds for any w + μH. */
function staysOverflowed({ variable, next }: Step["state"][number]): boolean {
  const infected = new Set<Expr>();
  for (const node of topological([next])) {
    const isSource = node.op === "variable" && node.name === variable.name;
    if (isSource || (CONTAGIOUS.has(node.op) && node.args.some((arg) => infected.has(arg))))
      infected.add(node);
  }
  return infected.has(next);
}
