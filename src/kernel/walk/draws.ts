/** The random arrays of one step, or of the start. */
import { sizeOf } from "../../formula/graph.ts";
import type { Draw } from "../../model/step.ts";
import type { Law } from "../../numerics/law.ts";
import type { Generator } from "../library/generator.ts";
import { sample, yieldOf } from "../library/samplers.ts";
import type { Binding } from "../lower/lower.ts";
import { Tensor } from "../lower/tensor.ts";
import { along, fixed } from "../program/affine.ts";
import type { Value } from "../program/builder.ts";

/** More samplers side by side than this run out of registers, and are slower than a loop. */
const MOST_UNROLLED = 3;

export function bindDraws(generator: Generator, draws: readonly Draw[]): [string, Binding][] {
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
