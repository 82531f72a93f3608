// One weight with continuous data, as a finite chain on the nodes of Gauss panels (Nyström's method). Where a step's
// density has a kink, or is narrow against a panel, it is integrated against the panel's Lagrange polynomials.
//
// A rule has a `law`, a `start`, and `branches(w)`: with the probability `chance`, an x between `from` and `to` leads
// to centre + scale · x. It lives on `span`, whose ends are `walls` or out of reach. Panels are `width(w)` wide, and
// end at the rule's `jumps` and at the ends of its `targets`, which are disjoint intervals.
import { dot, evenly, GAUSS, least, panelsOver, range, sum } from "./calculus.js";
import { massesAfter, stationaryMasses } from "./chain.js";
import { distributionOf } from "./state.js";

/** In units of the law, where a wide panel is cut. They include every law's kinks. */
const STRIDES = [1, 2, 4, 6, 9, ...range(30, (k) => 14 * 1.8 ** k)];
const KNOTS = [...STRIDES.map((x) => -x).reverse(), 0, ...STRIDES];
const WIDE = 2.5;

/** The weights from which a kink of the step's density lands on one of the `marks`. The answer has kinks there. */
function echoesOf({ law, branches }, marks) {
  const places = evenly(-4, 4, 64);
  return marks.flatMap((mark) =>
    law.kinks.flatMap((kink) => {
      const isPast = (w) => branches(w).some(({ centre, scale }) => centre + scale * kink > mark);
      const crossed = places
        .slice(1)
        .flatMap((w, k) => (isPast(w) === isPast(places[k]) ? [] : [[places[k], w]]));
      return crossed.map(([a, b]) => least((w) => isPast(w) === isPast(b), a, b));
    }),
  );
}

function panelsOf(rule, refinement) {
  const { span, jumps = [], targets = [], width } = rule;
  const edges = [...span, ...jumps, ...targets.flat()];
  const echoes = echoesOf(rule, edges);
  const all = [...edges, ...echoes, ...echoesOf(rule, echoes)];
  const marks = all
    .filter((x, k) => all.findIndex((y) => Math.abs(x - y) < 1e-9) === k)
    .filter((x) => x >= span[0] && x <= span[1])
    .sort((a, b) => a - b);
  return marks.slice(1).flatMap((high, k) => {
    const low = marks[k];
    if (targets.some(([from, to]) => from <= low && high <= to)) return [];
    const halves = (a, b) => {
      const room = Math.min(...evenly(a, b, 4).map(width)) / refinement;
      if (b - a > 4 * room) return [...halves(a, (a + b) / 2), ...halves((a + b) / 2, b)];
      const ends = evenly(a, b, Math.ceil((b - a) / room));
      return ends.slice(1).map((end, i) => [ends[i], end]);
    };
    return halves(low, high);
  });
}

const NODES = Float64Array.from(GAUSS, ({ at }) => at);
const SLOPES = NODES.map((x, j) =>
  NODES.reduce((product, y, k) => (k === j ? product : product * (x - y)), 1),
);

/** Adds `mass` times each Lagrange polynomial at t to `row`, from `first` on. */
function addLagrange(row, first, t, mass) {
  let product = mass;
  for (let k = 0; k < NODES.length; k++) product *= t - NODES[k];
  for (let j = 0; j < NODES.length; j++)
    row[first + j] += t === NODES[j] ? mass : product / (SLOPES[j] * (t - NODES[j]));
}

/** Adds one branch's share to the nodes of one panel, which begin at `first`. */
function spread(law, { chance = 1, centre, scale, from = -Infinity, to = Infinity }, panel, row, first) {
  const low = (panel[0] - centre) / scale;
  const high = (panel[1] - centre) / scale;
  let a = Math.max(low, from, law.reach[0]);
  const last = Math.min(high, to, law.reach[1]);
  if (a >= last) return;
  const knots = last - a > WIDE ? KNOTS : law.kinks;
  for (let k = 0; a < last; k++) {
    const b = Math.min(knots[k] ?? last, last);
    if (b <= a) continue;
    for (let i = 0; i < NODES.length; i++) {
      const x = a + (b - a) * NODES[i];
      const mass = chance * (b - a) * GAUSS[i].weight * law.density(x);
      if (a === low && b === high) row[first + i] += mass;
      else addLagrange(row, first, (x - low) / (high - low), mass);
    }
    a = b;
  }
}

/** The probability that a step takes this branch, and lands between `low` and `high`. */
function landing(law, { chance = 1, centre, scale, from = -Infinity, to = Infinity }, low, high) {
  const a = Math.max((low - centre) / scale, from, law.reach[0]);
  const b = Math.min((high - centre) / scale, to, law.reach[1]);
  return a < b ? chance * (a > 0 ? law.above(a) - law.above(b) : law.below(b) - law.below(a)) : 0;
}

/** The states are the start, the two ends, and the nodes. What passes an end is held on it. */
export function chainOf(rule, refinement) {
  const { law, branches, span, targets = [], start } = rule;
  const panels = panelsOf(rule, refinement);
  const points = [start, ...span, ...panels.flatMap((panel) => panelsOver(panel).map(({ at }) => at))];
  const states = Int32Array.from(points.keys());
  const beyond = [
    [-Infinity, span[0]],
    [span[1], Infinity],
  ];
  const rows = points.map((w) => {
    const row = new Float64Array(points.length);
    const into = (part) => sum(branches(w), (branch) => landing(law, branch, ...part));
    beyond.forEach((part, side) => {
      if (!targets.some((target) => target[side] === part[side])) row[1 + side] = into(part);
    });
    for (const branch of branches(w)) {
      panels.forEach((panel, k) => spread(law, branch, panel, row, 3 + k * GAUSS.length));
    }
    const taken = targets.map(into);
    const whole = sum(row) + sum(taken);
    const to = states.filter((j) => row[j] !== 0);
    return { to, chances: row.filter((chance) => chance !== 0).map((chance) => chance / whole), taken };
  });
  return { points, panels, rows };
}

/** The same distribution on more points, with each panel's masses read as a polynomial density. */
function refined({ points, panels }, masses) {
  const shares = panelsOver(evenly(0, 1, 4)).map(({ at, weight }) => {
    const basis = new Float64Array(NODES.length);
    addLagrange(basis, 0, at, weight);
    return { at, basis };
  });
  const inner = panels.flatMap(([low, high], k) => {
    const density = GAUSS.map(({ weight }, j) => masses[3 + k * NODES.length + j] / weight);
    return shares.map(({ at, basis }) => ({ w: low + (high - low) * at, mass: dot(density, basis) }));
  });
  return [...range(3, (i) => ({ w: points[i], mass: masses[i] })), ...inner];
}

/** After `steps`, which may be infinite. The last step is taken in closed form, so the distribution has no stairs. */
export function distributionAfter(rule, chain, steps) {
  const { points, rows } = chain;
  const home = points.findIndex((w, i) => i > 2 && w >= 0);
  const settled = steps === Infinity && stationaryMasses(rows, home);
  const sources = refined(chain, settled || massesAfter(rows, steps - 1))
    .filter(({ mass }) => mass !== 0)
    .flatMap(({ w, mass }) => rule.branches(w).map((branch) => ({ mass, branch })));
  const chance = (low, high) =>
    sum(sources, ({ mass, branch }) => mass * landing(rule.law, branch, low, high));
  const [floor, ceiling] = rule.walls ? rule.span : [-Infinity, Infinity];
  return {
    ...distributionOf(points, settled || massesAfter(rows, steps)),
    below: (c) => (c < floor ? 0 : c >= ceiling ? 1 : chance(-Infinity, c)),
    above: (c) => (c < floor ? 1 : c >= ceiling ? 0 : chance(c, Infinity)),
  };
}
