// Just what the peers are timed on: walkers are seeded and stepped, and one statistic is summed. A whole question also
// checks and lowers the model, and finds quantiles, densities and the cost.
import { platform } from "../dist/lib/host/node.js";
import { createKernels } from "../dist/lib/kernel/kernels.js";
import { lower } from "../dist/lib/model/lower/lower.js";
import { total } from "../dist/lib/numerics/arrays.js";
import { arrivalsOf, PASSAGES, STEPS, WALKERS } from "./workloads.js";

/** The blocks that the questions cut these ensembles into, to the nearest power of 2. */
const BLOCKS = { evolve: 1024, passage: 8192 };

const kernels = createKernels(platform);

function evolved(ensemble) {
  let sum = 0;
  for (let first = 0; first < WALKERS; first += BLOCKS.evolve) {
    const block = ensemble.start(first, BLOCKS.evolve);
    ensemble.advance(block, STEPS);
    sum += total(ensemble.expectations(block)[0]);
  }
  return { stat: sum / WALKERS, walkerSteps: WALKERS * STEPS };
}

function passed(ensemble) {
  let [sum, squares] = [0, 0];
  for (let first = 0; first < PASSAGES; first += BLOCKS.passage) {
    const { times } = ensemble.pass(ensemble.start(first, BLOCKS.passage), Number.MAX_SAFE_INTEGER);
    for (let i = 0; i < times.length; i++) {
      sum += times[i];
      squares += times[i] ** 2;
    }
  }
  const mean = sum / PASSAGES;
  return { stat: arrivalsOf(mean, Math.sqrt(squares / PASSAGES - mean ** 2)), walkerSteps: sum };
}

/** A function that does a workload's steps, and gives its statistic and the walker-steps that it took. */
export function stepsAlone({ model, formula }, options) {
  const ensemble = kernels.ensemble(lower(model, { expect: formula && [formula] }), { ...options, seed: 1 });
  return () => (formula ? evolved(ensemble) : passed(ensemble));
}
