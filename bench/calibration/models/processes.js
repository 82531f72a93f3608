// Data with a memory: the orders of a table, Markov chains and delay lines. LMS has a recursion for its moments, and a
// passage over a barrier is simulated.
import { EigenvalueDecomposition } from "ml-matrix";
import { short } from "../random.js";
import { dot, GAUSS, range, sum } from "../references/calculus.js";
import { normal } from "../references/laws.js";
import { inOrder, markovChain, momentsOver, tappedLine } from "../references/switching.js";
import { simulatedTrial } from "./planes.js";
import { fewValues, STATE, stateTrial, stepsFor } from "./questions.js";

const ORDERS = ["shuffle", "shuffle-once", "cycle"];
/** An equilibrium is taken after this many times the steps that the rule remembers. */
const MEMORIES = 25;

/**
 * LMS on the inputs `s` and labels `t` that `keys` define and that `source` draws. `power` is about the smallest
 * eigenvalue of the inputs' correlation matrix, or less.
 */
function filterTrial(random, method, { keys, source, size, rate, noise, power }) {
  const rule = { start: range(size, () => random.between(-1, 1)), rate, noise };
  const model = {
    weights: { w: { start: rule.start } },
    ...keys,
    ...(noise > 0 && { noise: { kick: `normal(0, ${noise})` } }),
    loss: `(t${noise > 0 ? " + kick" : ""} - dot(w, s))^2 / 2`,
    rate,
  };
  const byName = (of) => Object.fromEntries(range(size, (i) => [`w[${i}]`, of(i)]));
  const statesAt = (steps, refinement) =>
    steps.map((n) => {
      const settled = Math.ceil((MEMORIES * refinement) / (rate * power));
      const { mean, covariance } = momentsOver(
        rule,
        source,
        ...(n < Infinity ? [n, 1] : [settled, source.period]),
      );
      return {
        mean: byName((i) => mean[i]),
        variance: byName((i) => covariance[i][i]),
        covariance: covariance.map((row, i) => row.slice(0, i)),
      };
    });
  const parts = { model, at: stepsFor(random, 1 / rate), statesAt };
  const trial = stateTrial(random.pick(["evolve", "equilibrium"]), parts);
  return method === "simulation" ? { ...trial, mayNotTell: [...STATE, "covariance"] } : trial;
}

/** Each input is large in some rows, so that the rule forgets its start along every axis. No row overshoots. */
function rowsFor(random, count, size) {
  const input = (row, i) => (row % size === i ? random.between(0.9, 1.4) : random.between(-0.4, 0.4));
  const rows = range(count, (row) => ({ s: range(size, (i) => input(row, i)), t: short(random.normal()) }));
  return { rows, size, rate: random.scale(0.15, 0.6), power: size === 1 ? 0.8 : 0.1 };
}

const tableOf = (rows) => ({ columns: { s: rows.map(({ s }) => s), t: rows.map(({ t }) => t) } });
const weightsFor = (random, method) => (method === "exact" ? 1 : random.whole(1, 2));
const someNoise = (random) => (random.chance(0.6) ? random.scale(0.1, 1) : 0);

/** Chances in sixteenths, which add up to 1 exactly. The chain tends to stay, or to move on in a ring. */
function transitionsFor(random, count) {
  const shift = random.pick([0, 0, 1]);
  return range(count, (i) => {
    const row = range(count, () => 1 / 16);
    for (let k = count; k < 16; k++)
      row[random.chance(0.7) ? (i + shift) % count : random.whole(0, count - 1)] += 1 / 16;
    return row;
  });
}

export function epochs(random, method) {
  const { rows, ...facts } = rowsFor(random, random.whole(3, 5), weightsFor(random, method));
  const [order, batch] = [random.pick(ORDERS), random.pick([1, 1, 2])];
  const keys = { table: { ...tableOf(rows), order }, batch };
  return filterTrial(random, method, {
    ...facts,
    keys,
    source: inOrder(rows, order, batch),
    noise: someNoise(random),
  });
}

export function markov(random, method) {
  const { rows, ...facts } = rowsFor(random, random.whole(2, 4), weightsFor(random, method));
  const [transitions, batch] = [transitionsFor(random, rows.length), random.pick([1, 1, 2])];
  const keys = {
    constants: { values: rows.map(({ s, t }) => [...s, t]), transitions },
    data: { x: "markov(values, transitions)" },
    let: { s: `x[0:${facts.size}]`, t: "x[-1]" },
    batch,
  };
  const source = markovChain(rows, transitions, batch);
  return filterTrial(random, method, { ...facts, keys, source, noise: someNoise(random) });
}

/** Two weights on independent rows, which are a chain that forgets at once. */
export function correlatedWeights(random, method) {
  const { rows, ...facts } = rowsFor(random, random.whole(3, 8), 2);
  const even = rows.map(() => 1 / rows.length);
  const source = markovChain(
    rows,
    range(rows.length, () => even),
    1,
  );
  return filterTrial(random, method, {
    ...facts,
    keys: { table: tableOf(rows) },
    source,
    noise: random.scale(0.3, 1),
  });
}

/** Gauss's rule for the standard normal law, from the eigenvectors of its Jacobi matrix (Golub and Welsch). */
function hermiteRule(order) {
  const jacobi = range(order, (i) =>
    range(order, (j) => (Math.abs(i - j) === 1 ? Math.sqrt(Math.max(i, j)) : 0)),
  );
  const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(jacobi);
  return realEigenvalues.map((at, k) => ({ at, weight: eigenvectorMatrix.get(0, k) ** 2 }));
}

/**
 * The filter may have fewer taps than the line that makes its labels. A sample stays for L steps, so the second moments
 * are polynomials of degree 4L in it, and a Gauss rule of 2L + 1 points stands for its law exactly.
 */
export function delayed(random, method) {
  const [taps, few] = [random.whole(2, 3), fewValues(random)];
  const finite = { text: few.text, samples: few.values.map((at, k) => ({ at, weight: few.chances[k] })) };
  const continuous = [
    { text: normal.text, samples: hermiteRule(2 * taps + 1) },
    { text: "uniform(-1, 2)", samples: GAUSS.map(({ at, weight }) => ({ at: 3 * at - 1, weight })) },
  ];
  const { text, samples } = random.pick(method === "exact" && taps > 2 ? [finite] : [finite, ...continuous]);
  const size = method === "exact" ? 1 : random.whole(taps - 1, taps);
  const system = range(taps, () => random.between(-1, 1));
  const keys = {
    data: { x: text },
    let: { u: `delay(x, ${taps})`, s: `u[0:${size}]`, t: `dot([${system.join(", ")}], u)` },
  };
  const source = tappedLine(samples, taps, (u) => ({ s: u.slice(0, size), t: dot(system, u) }));
  const meanOf = (f) => sum(samples, ({ at, weight }) => weight * f(at));
  const power = meanOf((x) => x * x) - meanOf((x) => x) ** 2;
  const rate = random.scale(0.1 / size, 0.2 / size);
  return filterTrial(random, method, { keys, source, size, rate, noise: random.scale(0.1, 1), power });
}

/** One of the moves, by its chance. */
function drawnFrom(moves, stream) {
  let left = stream.unit();
  return moves.find(({ chance }) => (left -= chance) < 0) ?? moves.at(-1);
}

/** A double well, pushed by the labels of any of the three processes and by normal noise. */
export function barrier(random) {
  const rows = range(random.whole(3, 4), () => ({ t: random.between(-1, 1) }));
  const [labels, order] = [rows.map(({ t }) => t), random.pick(ORDERS)];
  const transitions = transitionsFor(random, rows.length);
  const echo = random.between(-1, 1);
  const samples = labels.map((at) => ({ at, weight: 1 / labels.length }));
  const { keys, source } = random.pick([
    { keys: { table: { columns: { t: labels }, order } }, source: inOrder(rows, order, 1) },
    {
      keys: { constants: { labels, transitions }, data: { t: "markov(labels, transitions)" } },
      source: markovChain(rows, transitions, 1),
    },
    {
      keys: { data: { x: `choice([${labels.join(", ")}])` }, let: { t: `dot([1, ${echo}], delay(x, 2))` } },
      source: tappedLine(samples, 2, (u) => ({ t: dot([1, echo], u) })),
    },
  ]);
  const [rate, noise, edge] = [random.scale(0.1, 0.2), random.between(1.5, 2), random.between(0.3, 0.8)];
  const model = {
    weights: { w: -1 },
    ...keys,
    noise: { kick: `normal(0, ${noise})` },
    update: { w: "2 * tanh(2 * w) - 2 * w + t / 2 + kick" },
    rate,
    target: `w > ${edge}`,
  };
  const walk = (stream) => {
    let [w, steps, move] = [-1, 0, drawnFrom(source.start, stream)];
    for (; w <= edge; steps++) {
      move = drawnFrom(source.movesFrom(move.to), stream);
      w += rate * (2 * Math.tanh(2 * w) - 2 * w + move.exemplars[0].t / 2 + noise * stream.normal());
    }
    return steps;
  };
  return simulatedTrial(random, model, walk);
}
