/**
 * The table of costs. Work is counted and never timed, so that no digit of an answer depends on the machine. The unit is
 * a nanosecond of one core, as measured on the examples. `kernel/work.ts` adds these up over a model's formulas.
 */

/** What a command may spend unless the option `budget` says otherwise. */
export const DEFAULT_BUDGET = 60e9;

/** What one operation costs. */
export const COST = {
  /** For each element of a compiled formula, in f64. */
  element: { inRegisters: 0.15, inMemory: 0.3, lookedUp: 1, transcendental: 3.5, errorFunction: 15 },
  draw: { uniform: 1.5, index: 2, exponential: 4, normal: 4.5, student: 12 },
  /** One call of a compiled formula. */
  call: 2000,
  /** Of a product of dense matrices. An `entry` also pays for the copies and sums that go with it. */
  algebra: { call: 3000, entry: 20, term: 1.5 },
  /** An exemplar beside its formulas, a factor of a product of them, and making one number of a quadrature. */
  quadrature: { exemplar: 10, factor: 3, value: 100 },
  /** Cutting a quadrature: a margin at one probe, one try of a search for its zero, a line, and a node of the rule. */
  cut: { probe: 5, try: 150, line: 500, node: 25 },
  /** Interval arithmetic: one scalar operation, and what a pass and the judging of its bounds add. */
  bounds: { operation: 25, pass: 400 },
  /** One walker's step, in the pilot; and what moving one of its weights adds. */
  pilot: { walker: 60, weight: 20 },
  /** Putting one value of a simulation into a histogram, and into moments. */
  sample: { binning: 50, summing: 15 },
  /**
   * Resampling one walker of `splitting`: a new stream and its bin, a sort for each measure, and three copies of each
   * element of its state. A measure that needs no sort costs a `sweep`, and a direction its `term`s. And making one array.
   */
  resampling: { walker: 120, measure: 100, sweep: 30, term: 1.5, element: 8, array: 800 },
  /** Beside the means at one point: of a search for fixed points, of a curl, of the size of a step, and of a test for noise. */
  point: { search: 3e3, curl: 3e5, stepSize: 300, stillness: 1e5 },
  /** The exemplars of the least search for far basins: two lines of 192 points, with a sample of 512 at each. */
  farField: { exemplars: 2 * 192 * 512 },
  /** Following one initial atom, and each step of all of them. */
  atoms: { atom: 80, step: 5000, coordinate: 10, call: 500 },
  /** A chain in layers: joining an entry, preparing a kind of data, and in a step without the chain an entry and a node. */
  layers: { entry: 12, kind: 1e6, push: 1.5, node: 4 },
  /** Depositing the initial atoms on a grid: each coordinate of one, and the call. */
  deposition: { coordinate: 30, call: 1e6 },
  /** A walker that cross-checks a grid: sorting it into a sample, and testing the claims on one of its values. */
  crossCheck: { walker: 100, claims: 400 },
  /** Building the exact chain. An outcome costs for each axis, and for each node that it touches, with or without a support. */
  exact: {
    compiling: 2e6,
    chain: 1e6,
    scheduledStep: 1e4,
    adjointProduct: 1000,
    summary: 8000,
    landings: 200,
    row: 1000,
    entry: 12,
    axis: 20,
    node: 0.6,
    supportedNode: 0.8,
  },
  /**
   * Rows from a density: each row, each value of the density, each stored entry, and a point of a cut cell. Choosing nodes:
   * each place of the box, the law at a point, a stretch of the search, and an entry in the change of a solution.
   */
  density: { row: 1500, term: 5, entry: 12, cutPoint: 60, place: 60, law: 400, stretch: 60, change: 4 },
  /** Reading a distribution off a grid: each node, for each formula, and each node of an axis. */
  readout: { node: 150, axisNode: 600 },
  /** Compiling a diffusion's coefficients, setting up one more chain with them, finding them, and building a row on one axis and on two. */
  diffusion: { compiling: 3e6, chain: 2e5, point: 100, row: [1000, 2500] },
  /** Of a product with a chain's generator: each stored entry, each run of them or else each pair, each row, and the call. */
  product: { entry: 0.8, run: 3, pair: 0.3, row: 6, call: 500 },
  /** A dense multiply-add, a copied entry, a pivot, a gathered move, a stored entry in a solve; and its ordering, in products. */
  elimination: { product: 0.2, copy: 6, pivot: 1500, gather: 20, solve: 1.2, ordering: 40 },
  /** Lumping a chain, and finding the pace of each node, in products. */
  lumping: 6,
  pacing: 2,
  /** One entry of one vector of a basis, in one of the four passes that make a new vector orthogonal. */
  basis: 0.3,
  /** Keeping an iteration's basis orthogonal, for each node. */
  orthogonalising: 1000,
  /**
   * The least for one step of a covariance, and for one in the loop of a small schedule; its eigenvectors, over the cube of
   * its order; reading one weight's estimates; and one operation of a formula that is not compiled.
   */
  covariance: { call: 2e4, entry: 60, loop: 100, modes: 15, reading: 2000, evaluated: 20, tabulated: 2 },
  /**
   * Moments beside a data process: an edge, each entry of its products, tabulating one slope, playing one step of a delay
   * line, compiling a variable's slopes; and for a closure, finding one term and applying it.
   */
  process: { edge: 80, entry: 3, slope: 8, played: 1000, compiling: 2e6, expanding: 600, term: 2 },
  /** One step of the moments of modes: the step itself, each mode, and each pair of them. */
  modes: { step: 30, mode: 8, pair: 4 },
} as const;

/** What a side computation may spend. The budget limits the sum, and scales only those that are `raised`. */
export const ALLOWANCE = {
  /** To find the period of one clock in a simulation's state. */
  clock: 5e8,
  /** The run that a cross-check is taken to be, when twins look whether its rule stretches distances. */
  twins: 1e7,
  /** A pilot: for the steps worth showing, for the length of a passage, and for each walker that finds `inspect`'s range. */
  pilot: { timeScale: 3e8, passage: 3e6, range: 2e5 },
  /** A search for fixed points, and for a curl: enough to find one, though not the very largest. */
  search: { fixedPoints: 2e7, attractors: 6e7, curl: 4e7 },
  /** Walkers that show whether a point without noise attracts, for each grid. */
  attraction: 2e8,
  /** A grid that is solved even where a coarser one might show that it is not needed. */
  level: 1e8,
  /** Averaging a formula that jumps over the cells of one grid. */
  condition: 5e8,
  /** Simulations of a growth rate. The long one is for close calls. */
  growth: [1e7, 3e8],
  /** Clones for a tail index: each trial that looks for it, and all that enclose it, by how much it decides. */
  tailIndex: { trial: 3e6, lowest: 4e9, low: 1.5e9, high: 3e8 },
  /** Each growth rate that is tried at a noise-free point. */
  noiseFree: 5e6,
  /** The finest quadrature for the growth of a mean square. */
  meanSquareGrowth: 3e8,
  /** Walkers that show how much f32 rounds off a step. */
  resolution: 3e7,
  /** Probes of a simulated passage's traps, and the run in f64 that checks one in f32. */
  traps: 3e6,
  precision: 2e8,
  /** Clones that look for rare runs of draws: two kinds of scout, and the replicas that measure a find. */
  runs: { routine: 1e6, thorough: 2e7, replicas: 3e8 },
  /** Following true descent towards a target, or towards its rest. */
  descent: 5e9,
  /** Adding the cost to an answer: to any simulation, to one that would else go without, and to another method. */
  cost: { free: 1e8, most: 3e9, unsampled: 5e8 },
  /** Each part of `inspect`, and each search for a limit on the rate. */
  inspect: { part: 3e8, stability: 4e9 },
  /** The simulation that checks an answer: of one state variable, and of more. */
  secondCheck: [6e6, 5e7],
  /** Passing each row of a table through the update, at one state, to find the gross ones. */
  grossRows: 5e7,
  /** Checking the means over the data in targets and expectations, at typical states. */
  meanCheck: 5e7,
  /** Walkers that show whether the mass that a grid loses overflows, for each snapshot. */
  overflow: 1e8,
  /** The growth rate that shows a rate to be unstable, and then the search for the limit. */
  instability: { growth: 5e6, limit: 1e9 },
  /** Each simulation of a report. */
  report: 6e8,
  /** The noise of one step of a covariance. */
  noise: 1e10,
} as const;

/** An allowance that an answer can fail for want of. It grows with a budget beyond the default. */
export function raised(allowance: number, budget: number): number {
  return allowance * Math.max(1, budget / DEFAULT_BUDGET);
}

/** How long work is cut up. */
export const SLICE = {
  /** Between two reports of progress, at which work can be cancelled. */
  progress: 2e7,
  /** A piece that is sent to another thread. */
  piece: 2e7,
  /** One lane's share of a call of a kernel. V8 switches to optimised code only between calls. */
  call: 20_000,
  /** Most answers take less than this, so the bar of progress moves fast until then. */
  usual: 3e9,
} as const;
