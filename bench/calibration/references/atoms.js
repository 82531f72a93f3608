// One weight with finite data, as atoms. Those that fall into the same one of very many bins are merged at their centre
// of mass. A rule has a `law`, a `start`, disjoint `targets`, and the step w ← move(w) + noise · x.
import { range } from "./calculus.js";
import { distributionOf } from "./state.js";

const BINS = 2 ** 12;
const MOST_ATOMS = 2 ** 20;

/** The first `count` atoms, merged. */
function merged(points, masses, count, bins) {
  let [low, high] = [Infinity, -Infinity];
  for (let i = 0; i < count; i++) {
    low = Math.min(low, points[i]);
    high = Math.max(high, points[i]);
  }
  const [binMass, binMoment] = [new Float64Array(bins + 1), new Float64Array(bins + 1)];
  for (let i = 0; i < count; i++) {
    const bin = Math.round((bins * (points[i] - low)) / (high - low || 1));
    binMass[bin] += masses[i];
    binMoment[bin] += masses[i] * points[i];
  }
  let kept = 0;
  for (let bin = 0; bin <= bins; bin++) {
    if (binMass[bin] === 0) continue;
    binMoment[kept] = binMoment[bin] / binMass[bin];
    binMass[kept++] = binMass[bin];
  }
  return { points: binMoment.subarray(0, kept), masses: binMass.subarray(0, kept) };
}

/** A process in the sense of arrivals.js, whose steps also give the atoms. */
export function atomProcess(
  { law, start, move, noise, targets = [] },
  refinement,
  bins = Math.round(BINS * refinement ** 3),
) {
  const [points, masses] = range(2, () => new Float64Array((bins + 1) * law.values.length));
  let atoms = { points: [start], masses: [1] };
  return () => {
    const taken = targets.map(() => 0);
    let [count, left] = [0, 0];
    for (let i = 0; i < atoms.points.length; i++) {
      const centre = move(atoms.points[i]);
      for (let k = 0; k < law.values.length; k++) {
        const w = centre + noise * law.values[k];
        const mass = atoms.masses[i] * law.chances[k];
        let target = targets.length - 1;
        while (target >= 0 && !(w > targets[target][0] && w < targets[target][1])) target--;
        if (target >= 0) taken[target] += mass;
        else {
          points[count] = w;
          left += masses[count++] = mass;
        }
      }
    }
    atoms =
      count > bins
        ? merged(points, masses, count, bins)
        : { points: points.slice(0, count), masses: masses.slice(0, count) };
    return { taken, left, ...atoms };
  };
}

/** While the atoms are few enough to be followed one by one, they are. */
export function atomsAfter(rule, steps, refinement) {
  const count = rule.law.values.length ** steps;
  const process = atomProcess(rule, refinement, count <= MOST_ATOMS ? count : undefined);
  for (let n = 1; n < steps; n++) process();
  const { points, masses } = process();
  return distributionOf(points, masses);
}
