// The first two moments of LMS whose exemplars come from a finite chain. With z = (w, 1), a move of the chain takes z to
// A z + b ξ for a standard normal ξ, so the part of M = E z zᵀ that makes the move becomes A M Aᵀ + P b bᵀ, where P is its
// probability. A `source` is { start, movesFrom(state), period }, where `start` lists { chance, to } and `movesFrom`
// lists { chance, to, exemplars }. An exemplar is an input s and a label t.
import { dot, range, sum } from "./calculus.js";

/** Each way to arrange the items. */
const permutationsOf = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((item, k) => permutationsOf(items.toSpliced(k, 1)).map((rest) => [item, ...rest]));

/** A state is the epoch's whole permutation and the place in it. Between shuffled epochs it is null. */
export function inOrder(rows, order, batch) {
  const indices = range(rows.length);
  const permutations = order === "cycle" ? [indices] : permutationsOf(indices);
  const beginnings = permutations.map((permutation) => ({
    chance: 1 / permutations.length,
    to: [permutation, 0],
  }));
  const moveFrom = ([permutation, place], chance) => {
    const afterEpoch = order === "shuffle" ? null : [permutation, 0];
    const exemplars = permutation.slice(place, place + batch).map((row) => rows[row]);
    return { chance, to: place + batch < rows.length ? [permutation, place + batch] : afterEpoch, exemplars };
  };
  return {
    start: beginnings,
    movesFrom: (state) =>
      state ? [moveFrom(state, 1)] : beginnings.map(({ chance, to }) => moveFrom(to, chance)),
    period: Math.ceil(rows.length / batch),
  };
}

/** A state is the last row used. The chain starts in its stationary law, and a batch is consecutive steps of it. */
export function markovChain(rows, transitions, batch) {
  const stationary = range(2000).reduce(
    (law) => law.map((_, j) => sum(law, (chance, i) => chance * transitions[i][j])),
    rows.map(() => 1 / rows.length),
  );
  const extend = (moves) =>
    moves.flatMap(({ chance, to, exemplars }) =>
      rows.map((row, j) => ({ chance: chance * transitions[to][j], to: j, exemplars: [...exemplars, row] })),
    );
  return {
    start: stationary.map((chance, to) => ({ chance, to })),
    movesFrom: (to) => range(batch).reduce(extend, [{ chance: 1, to, exemplars: [] }]),
    period: 1,
  };
}

/** A state is the earlier samples, zeros at first. `samples` are { at, weight }, and `exemplarOf` reads the full line. */
export const tappedLine = (samples, taps, exemplarOf) => ({
  start: [{ chance: 1, to: range(taps - 1, () => 0) }],
  movesFrom: (past) =>
    samples.map(({ at, weight }) => ({
      chance: weight,
      to: [at, ...past.slice(0, -1)],
      exemplars: [exemplarOf([at, ...past])],
    })),
  period: 1,
});

/** A and b of w ← w + rate · mean((t + noise · ξ − w · s) s). */
function affineStep({ start, rate, noise }, exemplars) {
  const meanOf = (f) => (rate * sum(exemplars, f)) / exemplars.length;
  const rows = start.map((_, i) => [
    ...start.map((_, j) => Number(i === j) - meanOf(({ s }) => s[i] * s[j])),
    meanOf(({ s, t }) => s[i] * t),
  ]);
  const kick = start.map((_, i) => noise * meanOf(({ s }) => s[i]));
  return { matrix: [...rows, [...start.map(() => 0), 1]], kick: [...kick, 0] };
}

/** M after each step, from step 0 on. */
function* secondMoments(rule, source) {
  const z = [...rule.start, 1];
  const [nodes, zeros] = [new Map(), () => z.map(() => z.map(() => 0))];
  const nodeOf = (state) => {
    const key = JSON.stringify(state);
    if (!nodes.has(key)) nodes.set(key, { state });
    return nodes.get(key);
  };
  let parts = new Map(
    source.start.map(({ chance, to }) => [nodeOf(to), z.map((x) => z.map((y) => chance * x * y))]),
  );
  for (;;) {
    const held = [...parts];
    yield z.map((_, i) => z.map((_, j) => sum(held, ([, part]) => part[i][j])));
    parts = new Map();
    for (const [node, part] of held) {
      node.moves ??= source
        .movesFrom(node.state)
        .map(({ chance, to, exemplars }) => ({ chance, to: nodeOf(to), ...affineStep(rule, exemplars) }));
      const mass = part.at(-1).at(-1);
      for (const { chance, to, matrix, kick } of node.moves) {
        if (!parts.has(to)) parts.set(to, zeros());
        for (const [i, row] of parts.get(to).entries()) {
          const left = part.map((column) => dot(matrix[i], column));
          for (let j = 0; j < row.length; j++)
            row[j] += chance * (dot(left, matrix[j]) + mass * kick[i] * kick[j]);
        }
      }
    }
  }
}

/** The `mean` and `covariance` of the weights at a step drawn evenly from `count` steps, of which `first` is the first. */
export function momentsOver(rule, source, first, count) {
  const steps = secondMoments(rule, source);
  const found = range(first + count, () => steps.next().value).slice(first);
  const [size, average] = [rule.start.length, (i, j) => sum(found, (moments) => moments[i][j]) / count];
  const mean = range(size, (i) => average(i, size));
  return { mean, covariance: mean.map((x, i) => mean.map((y, j) => average(i, j) - x * y)) };
}
