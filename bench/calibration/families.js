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
/** For Student's noise, which can take a minute at the default. */
const LOOSE = [1e-2];

const onGrid =
  (tolerances, draw, methods = ["exact"]) =>
  (random) => {
    const settings = { method: random.pick(methods), tolerance: random.pick(tolerances) };
    return { ...draw(random, settings.method), settings };
  };

/** A sampling method is asked only for the `fields` that it offers. */
const sampled = (method, fields, draws, effort) => (random) => {
  const trial = random.pick(draws)(random);
  const truth = (refinement) =>
    Object.fromEntries(Object.entries(trial.truth(refinement)).filter(([field]) => fields.includes(field)));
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

const family = (name, count, draw) => ({ name, count, draw });

export const FAMILIES = [
  family("linear", 24, onGrid(ONE, lightAverage)),
  family("heavy-noise", 8, onGrid(LOOSE, heavyAverage)),
  family("smooth", 20, onGrid(ONE, wells.smoothStates)),
  family("rough", 20, onGrid(ONE, wells.roughStates)),
  family("few-values", 20, onGrid(ONE, finiteStates)),
  family("lms", 12, onGrid(ONE, oneTap)),
  family("power-tails", 8, onGrid(ONE, kesten)),
  family("smooth-passage", 20, onGrid(ONE, wells.smoothPassage)),
  family("rough-passage", 16, onGrid(ONE, wells.roughPassage)),
  family("heavy-passage", 8, onGrid(LOOSE, wells.heavyPassage)),
  family("few-values-passage", 20, onGrid(ONE, finitePassage)),
  family(
    "rare",
    16,
    onGrid(ONE, (random) => wells.rareEscape(random)),
  ),
  family("runaway", 8, onGrid(ONE, wells.runaway)),
  family("lattice", 16, onGrid(ONE, lattice)),
  family("linear-2", 8, onGrid(TWO, linearPair)),
  family("momentum", 8, onGrid(TWO, heavyBall)),
  family("lms-2", 8, onGrid(TWO, twoTaps)),
  family("smooth-2", 8, onGrid(TWO, planeStates)),
  family("passage-2", 8, onGrid(TWO, planePassage)),
  family("coupled-passage-2", 8, onGrid(TWO, coupledPassage)),
  family("rare-2", 4, onGrid([0.1], rarePlane)),
  family("diffusion", 30, onGrid(ONE, lineDiffusion, DIFFUSIONS)),
  family("diffusion-2", 12, onGrid(TWO, planeDiffusion, DIFFUSIONS)),
  family(
    "simulation",
    24,
    simulated(lightAverage, heavyBall, wells.roughStates, finiteStates, oneTap, twoTaps),
  ),
  family(
    "simulation-passage",
    20,
    simulated(wells.smoothPassage, wells.roughPassage, wells.heavyPassage, planePassage),
  ),
  family(
    "splitting",
    8,
    sampled("splitting", ["mean", "quantiles", "within"], [rareLine, rarePlane], () => ({ tolerance: 0.3 })),
  ),
];
