// The families of random models. `draw(random)` gives a trial, with the `settings` that name its method and effort.
import { lineDiffusion, planeDiffusion } from "./models/diffusions.js";
import { filter, kesten } from "./models/filters.js";
import { finitePassage, finiteStates } from "./models/finite.js";
import { lattice } from "./models/lattices.js";
import { heavyAverage, heavyBall, lightAverage, linearPair } from "./models/linear.js";
import { coupledPassage, planePassage, planeStates, rarePlane } from "./models/planes.js";
import * as wells from "./models/wells.js";

/** Tolerances, by the number of state variables: the default, and a looser one that stops on coarser grids. */
const ONE = [1e-3, 1e-2];
const TWO = [1e-2, 3e-2];

const onGrid =
  (tolerances, draw, methods = ["exact"]) =>
  (random) => {
    const settings = { method: random.pick(methods), tolerance: random.pick(tolerances) };
    return { ...draw(random, settings.method), settings };
  };

/** A sampling method is asked only for the `fields` that it offers. */
const sampled = (method, fields, draws, effort) => (random) => {
  const trial = random.pick(draws)(random);
  const truth = (fineness) =>
    Object.fromEntries(Object.entries(trial.truth(fineness)).filter(([field]) => fields.includes(field)));
  return { ...trial, truth, settings: { method, seed: random.whole(0, 1e9), ...effort(random) } };
};

const simulated = (...draws) =>
  sampled(
    "simulation",
    ["snapshots", "mean", "variance", "quantiles", "expect", "within", "targets"],
    draws,
    (random) => ({
      walkers: Math.round(random.scale(200, 10_000)),
      precision: random.pick(["f64", "f64", "f32"]),
    }),
  );

const DIFFUSIONS = ["fokker-planck", "sde"];
const rareLine = (random) => wells.rareEscape(random, [8, 30]);
const oneTap = (random) => filter(random, 1);
const twoTaps = (random) => filter(random, 2);

export const FAMILIES = [
  ["linear", 30, onGrid(ONE, lightAverage)],
  ["heavy-noise", 12, onGrid(ONE, heavyAverage)],
  ["smooth", 24, onGrid(ONE, wells.smoothStates)],
  ["rough", 24, onGrid(ONE, wells.roughStates)],
  ["few-values", 24, onGrid(ONE, finiteStates)],
  ["lms", 16, onGrid(ONE, oneTap)],
  ["power-tails", 12, onGrid(ONE, kesten)],
  ["smooth-passage", 24, onGrid(ONE, wells.smoothPassage)],
  ["rough-passage", 24, onGrid(ONE, wells.roughPassage)],
  ["heavy-passage", 12, onGrid(ONE, wells.heavyPassage)],
  ["few-values-passage", 24, onGrid(ONE, finitePassage)],
  ["rare", 20, onGrid(ONE, (random) => wells.rareEscape(random))],
  ["runaway", 12, onGrid(ONE, wells.runaway)],
  ["lattice", 20, onGrid(ONE, lattice)],
  ["linear-2", 12, onGrid(TWO, linearPair)],
  ["momentum", 12, onGrid(TWO, heavyBall)],
  ["lms-2", 12, onGrid(TWO, twoTaps)],
  ["smooth-2", 12, onGrid(TWO, planeStates)],
  ["passage-2", 12, onGrid(TWO, planePassage)],
  ["coupled-passage-2", 12, onGrid(TWO, coupledPassage)],
  ["rare-2", 6, onGrid(TWO, rarePlane)],
  ["diffusion", 40, onGrid(ONE, lineDiffusion, DIFFUSIONS)],
  ["diffusion-2", 16, onGrid(TWO, planeDiffusion, DIFFUSIONS)],
  ["simulation", 40, simulated(lightAverage, heavyBall, wells.roughStates, finiteStates, oneTap, twoTaps)],
  [
    "simulation-passage",
    30,
    simulated(wells.smoothPassage, wells.roughPassage, wells.heavyPassage, planePassage),
  ],
  [
    "splitting",
    12,
    sampled("splitting", ["mean", "quantiles", "within"], [rareLine, rarePlane], () => ({ tolerance: 0.3 })),
  ],
].map(([name, count, draw]) => ({ name, count, draw }));
