// Each workload gives the walkers and steps for peer.c, and asks weightspace for as much work and the same statistic.
const [WALKERS, STEPS] = [4096, 32_000];

const evolving = (name, formula) => ({
  name,
  target: 2.5,
  peer: [WALKERS, STEPS],
  async ask(engine, model, options) {
    const { results } = await engine.evolve(model, {
      ...options,
      walkers: WALKERS,
      at: STEPS,
      expect: formula,
    });
    return { stat: results.simulation.snapshots.at(-1).expect[formula], walkerSteps: WALKERS * STEPS };
  },
});

/** About as many as the peer completes. Its walkers run long, so that the passage that each leaves unfinished is little. */
const PASSAGES = 262_144;

export const WORKLOADS = {
  w1: evolving("one-tap LMS", "v^2"),
  w2: evolving("XOR network", "sum(w^2)"),
  w3: {
    name: "competitive, to passage",
    peer: [WALKERS / 2, STEPS * 2],
    async ask(engine, model, options) {
      const { results } = await engine.passage(model, { ...options, walkers: PASSAGES });
      const { value, error } = results.simulation.mean;
      return {
        stat: { value: 1000 / value, error: (1000 * error) / value ** 2 },
        walkerSteps: PASSAGES * value,
      };
    },
  },
};
