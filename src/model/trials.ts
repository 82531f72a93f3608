/** Values of the draws with which to try a step. */
import { sizeOf } from "../formula/graph.ts";
import type { Law } from "../numerics/law.ts";
import { randomWords } from "../numerics/random.ts";
import type { Draw } from "./step.ts";

/** Where the draws cannot all be listed, there are at least this many trials. */
const SAMPLE = 4096;

/** A typical value. Student's tails are left out: a value there is no likelier to give NaN. */
function typical(law: Law, uniform: () => number): number {
  if (law.kind === "index") return Math.floor(uniform() * law.count);
  if (law.kind === "uniform") return uniform();
  const exponential = -Math.log(uniform());
  return law.kind === "exponential"
    ? exponential
    : Math.sqrt(2 * exponential) * Math.cos(2 * Math.PI * uniform());
}

/** The first exemplar's finite draws count through all their combinations; the rest are a fixed sample. */
export function* trials(draws: readonly Draw[], batch: number): Generator<Map<string, Float64Array>> {
  const word = randomWords(0);
  const uniform = () => (word() + 0.5) / 2 ** 32;
  for (let trial = 0, count = 1; trial < count; trial++) {
    let [combinations, isSampled] = [1, false];
    const drawn = draws.map(({ variable: { name, shape }, law }) => {
      const counted = law.kind === "index" ? Math.ceil(sizeOf(shape) / batch) : 0;
      const values = new Float64Array(sizeOf(shape)).map((_, i) => {
        if (law.kind !== "index" || i >= counted || combinations > SAMPLE) {
          isSampled = true;
          return typical(law, uniform);
        }
        const value = Math.floor(trial / combinations) % law.count;
        combinations *= law.count;
        return value;
      });
      return [name, values] as const;
    });
    count = Math.max(combinations, isSampled ? SAMPLE : 1);
    yield new Map(drawn);
  }
}
