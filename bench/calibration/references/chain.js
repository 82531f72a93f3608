// A finite chain that begins in state 0. Each row has the states it leads `to`, their `chances`, and what each target
// has `taken`.
import { range, sum } from "./calculus.js";

function push(rows, masses) {
  const next = new Float64Array(rows.length);
  for (let i = 0; i < rows.length; i++) {
    const { to, chances } = rows[i];
    const mass = masses[i];
    if (mass !== 0) for (let k = 0; k < to.length; k++) next[to[k]] += mass * chances[k];
  }
  return next;
}

export function massesAfter(rows, steps) {
  let masses = Float64Array.from(rows, (_, i) => Number(i === 0));
  for (let n = 0; n < steps; n++) masses = push(rows, masses);
  return masses;
}

export function processOf(rows) {
  let masses = massesAfter(rows, 0);
  return () => {
    const taken = rows[0].taken.map((_, k) => sum(rows, (row, i) => masses[i] * row.taken[k]));
    masses = push(rows, masses);
    return { taken, left: sum(masses) };
  };
}

/** By Grassmann, Taksar and Heyman's elimination, which ends on `home`: a state that is visited often. */
export function stationaryMasses(rows, home) {
  const order = [home, ...range(rows.length).filter((i) => i !== home)];
  const place = (state) => (state === home ? 0 : state + Number(state < home));
  const matrix = order.map((state) => {
    const row = new Float64Array(rows.length);
    rows[state].to.forEach((next, k) => (row[place(next)] += rows[state].chances[k]));
    return row;
  });
  for (let k = rows.length - 1; k > 0; k--) {
    const pivot = matrix[k];
    const leaving = sum(pivot.subarray(0, k));
    for (const row of matrix.slice(0, k)) {
      const share = (row[k] /= leaving);
      if (share !== 0) for (let j = 0; j < k; j++) row[j] += share * pivot[j];
    }
  }
  const masses = [1];
  for (let k = 1; k < rows.length; k++) masses.push(sum(masses, (mass, i) => mass * matrix[i][k]));
  const whole = sum(masses);
  return range(rows.length, (state) => masses[place(state)] / whole);
}

/** The mean time until a target takes the chain, by the same elimination. It needs no time to be typical. */
export function meanTimeOf(rows) {
  const states = rows.map(({ to, chances, taken }) => {
    const row = new Float64Array(rows.length);
    to.forEach((next, k) => (row[next] += chances[k]));
    return { row, taken: sum(taken), time: 1 };
  });
  for (let k = rows.length - 1; k > 0; k--) {
    const pivot = states[k];
    const leaving = sum(pivot.row.subarray(0, k)) + pivot.taken;
    for (const state of states.slice(0, k)) {
      const share = state.row[k] / leaving;
      if (share === 0) continue;
      for (let j = 0; j < k; j++) state.row[j] += share * pivot.row[j];
      state.taken += share * pivot.taken;
      state.time += share * pivot.time;
    }
  }
  return states[0].time / states[0].taken;
}
