/** The long run of a finite Markov chain that is given by its edges. It may be periodic, and reducible. */

/** Edge k leads from the state `from[k]` to `to[k]`. The probabilities of those that leave a state sum to 1. */
export interface FiniteChain {
  /** The chance of starting in each state. */
  readonly start: Float64Array;
  readonly from: Int32Array;
  readonly to: Int32Array;
  readonly probability: Float64Array;
}

export interface LongRun {
  /** The share of the time that is spent in each state, from the start. It is 0 in a transient one. */
  readonly law: Float64Array;
  /** How many closed classes there are. With one, the law does not depend on the start. */
  readonly classes: number;
}

/**
 * By the elimination of Grassmann, Taksar and Heyman, which never subtracts. States go from the last to the first, and
 * hand their edges and their share of the start to those that they lead to. One that has no way out stands for its class.
 */
export function longRunOf({ start, from, to, probability }: FiniteChain): LongRun {
  const count = start.length;
  if (from.length === count && from.every((state, k) => state === k && to[k] === (k + 1) % count))
    return { law: start.map(() => 1 / count), classes: 1 };

  const out = Array.from(start, () => new Map<number, number>());
  const into = Array.from(start, () => new Set<number>());
  const join = (i: number, j: number, p: number) => {
    if (i === j || p === 0) return;
    out[i].set(j, (out[i].get(j) ?? 0) + p);
    into[j].add(i);
  };
  from.forEach((i, k) => join(i, to[k], probability[k]));
  const mass = start.slice();
  /** The visits to a state for each visit to an earlier one. Absent for one that stands for its class. */
  const visits = Array<[state: number, visits: number][] | undefined>(count);
  for (let k = count - 1; k >= 0; k--) {
    let exit = 0;
    for (const p of out[k].values()) exit += p;
    if (exit === 0) continue;
    const sources = (visits[k] = Array.from(into[k], (i): [number, number] => [i, out[i].get(k)! / exit]));
    for (const [i] of sources) out[i].delete(k);
    for (const [j, p] of out[k]) {
      into[j].delete(k);
      mass[j] += (mass[k] * p) / exit;
      for (const [i, share] of sources) join(i, j, share * p);
    }
  }

  const [law, sums, classOf] = [new Float64Array(count), new Float64Array(count), new Int32Array(count)];
  for (let k = 0; k < count; k++) {
    [law[k], classOf[k]] = [visits[k] ? 0 : 1, k];
    for (const [i, share] of visits[k] ?? []) {
      law[k] += law[i] * share;
      if (law[i] > 0) classOf[k] = classOf[i];
    }
    sums[classOf[k]] += law[k];
  }
  return {
    law: law.map((own, k) => own && (own / sums[classOf[k]]) * mass[classOf[k]]),
    classes: sums.filter((sum) => sum > 0).length,
  };
}

export const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

/** The least common multiple of the periods of the closed classes, which are where the long-run `law` is positive. */
export function periodOf({ from, to }: FiniteChain, law: Float64Array): number {
  const next = Array.from(law, (): number[] => []);
  from.forEach((i, k) => next[i].push(to[k]));
  const depth = new Int32Array(law.length).fill(-1);
  let period = 1;
  for (let root = 0; root < law.length; root++) {
    if (law[root] === 0 || depth[root] >= 0) continue;
    depth[root] = 0;
    let own = 0;
    const queue = [root];
    for (const i of queue) {
      for (const j of next[i]) {
        if (depth[j] < 0) {
          depth[j] = depth[i] + 1;
          queue.push(j);
        }
        own = greatestDivisor(own, depth[i] + 1 - depth[j]);
      }
    }
    period *= own / greatestDivisor(own, period);
  }
  return period;
}
