// The families of random models. `draw(random)` gives a trial, with the `settings` that name its method and effort.
import { lineDiffusion, planeDiffusion } from "./models/diffusions.js";
import { delayLine, filter, kesten } from "./models/filters.js";
import { finitePassage, finiteStates } from "./models/finite.js";
import * as inputs from "./models/inputs.js";
import { lattice } from "./models/lattices.js";
import {
  heavyAverage,
  heavyBall,
  lightAverage,
  linearPair,
  linearTriple,
  remembering,
} from "./models/linear.js";
import { descentTrial, linearNoise } from "./models/mean-paths.js";
import { coupledPassage, normalPlane, planePassage, planeStates, rarePlane } from "./models/planes.js";
import * as processes from "./models/processes.js";
import { STATE } from "./models/questions.js";
import * as rounding from "./models/rounding.js";
import * as traps from "./models/traps.js";
import { inUnits } from "./models/units.js";
import * as verdicts from "./models/verdicts.js";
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
  const settings = { method, seed: random.whole(0, 1e9), ...effort(random) };
  return { ...trial, truth, settings, mayNotTell: fields };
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

/** It stands for no method named, so that the product chooses. */
const DEFAULT = undefined;

/** The settings that keep a method's question quick. Budgets are in seconds of counted work. */
function effortOf(random, method) {
  const seed = random.whole(0, 1e9);
  if (method === "simulation") return { seed, walkers: Math.round(random.scale(1000, 10_000)), budget: 3 };
  if (method === "splitting") return { seed, tolerance: 0.3, budget: 10 };
  return method === DEFAULT ? { seed } : {};
}

/** One of the `draws` by one of the `methods`, in random units. */
const posed = (methods, draws, settings) => (random) => {
  const method = random.pick(methods);
  const trial = random.pick(draws)(random, method);
  return {
    ...inUnits(random, trial),
    settings: { method, ...effortOf(random, method), ...settings, ...trial.settings },
  };
};

const excusing = (mayNotTell, draw) => (random) => ({ ...draw(random), mayNotTell });

/** `moments` has no quantiles, and no means of the tail and the cosine that the other families ask for. */
const byMoments = (random) => {
  const { options, ...trial } = random.pick([
    lightAverage,
    heavyBall,
    remembering,
    linearTriple,
    manyTaps,
    manyTaps,
  ])(random);
  const unasked = ["quantiles", "expect", "tailIndex"];
  return { ...trial, options: { at: options.at }, unasked, settings: { method: "moments" } };
};

const DIFFUSIONS = ["fokker-planck", "sde"];
/** The methods that carry a data process. */
const CARRIERS = ["moments", "exact", "simulation"];
const rareLine = (random) => wells.rareEscape(random, [8, 30]);
const oneTap = (random) => filter(random, 1);
const twoTaps = (random) => filter(random, 2);
const manyTaps = (random) => filter(random, random.whole(1, 3));
const farOff = (draw) => (random) => ({ ...draw(random), farthest: 1e10 });

const family = (name, count, draw) => ({ name, count, draw });

export const FAMILIES = [
  family("linear", 24, onGrid(ONE, lightAverage)),
  family("heavy-noise", 8, excusing(STATE, onGrid(LOOSE, heavyAverage))),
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
  family(
    "smooth-2",
    8,
    onGrid(TWO, (random) => planeStates(random)),
  ),
  family("passage-2", 8, onGrid(TWO, planePassage)),
  family("coupled-passage-2", 8, onGrid(TWO, coupledPassage)),
  family("normal-2", 12, onGrid([1e-3, ...TWO], normalPlane)),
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
  family("linear-3", 4, posed(["exact"], [linearTriple], { tolerance: 0.1 })),
  family("state", 6, onGrid(TWO, remembering)),
  family("moments", 10, byMoments),
  family("gaussian", 10, posed(["gaussian"], [linearNoise])),
  family("descent", 10, posed(["descent"], [descentTrial])),

  // Mass beyond the range that the learners usually keep to.
  family("rare-fall", 8, posed([DEFAULT, "exact", "exact", "sde"], [traps.rareFall])),
  family("far-well", 8, posed([DEFAULT, "exact"], [traps.farWell, traps.remoteWell])),
  family("impulse", 8, posed(["exact"], [inputs.impulse], { tolerance: 1e-2 })),

  // Verdicts.
  family("separable", 6, posed([DEFAULT, "exact", "simulation"], [verdicts.separable])),
  family("positive", 6, posed([DEFAULT, "exact"], [verdicts.positive])),
  family("leverage", 8, posed([DEFAULT, "moments"], [verdicts.leverage])),
  family("collapse", 10, posed([DEFAULT, "exact"], [verdicts.collapse])),
  family("slow-walk", 8, posed([DEFAULT, "moments", "moments", "simulation"], [verdicts.slowWalk])),
  family("out-of-reach", 6, posed([DEFAULT, "exact"], [verdicts.outOfReach])),

  // What no walker of a simulation meets.
  family(
    "unmixed",
    8,
    excusing(
      STATE,
      posed(["simulation"], [traps.mirroredWells, traps.farWell, traps.remoteWell, traps.slowValley]),
    ),
  ),
  family(
    "rare-outcomes",
    8,
    excusing(STATE, posed(["simulation"], [inputs.impulse, inputs.impulse, inputs.narrowFeature])),
  ),
  family("infinite-variance", 10, posed(["simulation", "simulation", "moments"], [inputs.heavyInput])),
  family("unmet-trap", 6, posed(["simulation"], [traps.unmetTrap])),
  family("restricted-mean", 6, posed(["simulation"], [traps.cutShort])),
  family("two-routes", 6, excusing(["mean"], posed(["splitting"], [traps.twoRoutes]))),

  // What lies between the nodes of a rule for the data.
  family("narrow-feature", 8, posed(["exact", "moments"], [inputs.narrowFeature], { tolerance: 1e-2 })),
  family("burst", 8, inputs.burst),

  // Units, rounding, and the choice of a method.
  family("units", 6, posed([DEFAULT, "exact"], [wells.smoothStates, wells.smoothPassage].map(farOff))),
  family("scales", 6, posed([DEFAULT, "moments"], [rounding.quietFilter, rounding.unscaledFeatures])),
  family(
    "f32",
    10,
    excusing(
      STATE,
      posed(["simulation"], [rounding.tie, rounding.underflow, rounding.coarseWeight], { precision: "f32" }),
    ),
  ),
  family("delay-line", 6, posed([DEFAULT], [delayLine])),

  // Data with a memory, and the weights' covariance.
  family("epochs", 18, posed(CARRIERS, [processes.epochs])),
  family("markov", 12, posed(CARRIERS, [processes.markov])),
  family("delay", 12, posed(CARRIERS, [processes.delayed])),
  family("process-passage", 10, posed(["exact", "exact", "simulation"], [processes.barrier])),
  family("covariance", 9, posed(CARRIERS, [processes.correlatedWeights])),
];
