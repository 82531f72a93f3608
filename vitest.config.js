import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** These only compute and change nothing global, so they share a process, and the library is loaded and optimised once. */
const COMPUTING =
  "test/{chain,diffusion,dynamics,estimate,exact,formula,inspect,model,moments,numerics,papers,quadrature,simulation,splitting,tune}/**/*.test.js";

const isLong = ({ moduleId }) => /test\/(docs\/manual|workbench\/)/.test(moduleId);

/** Vitest starts with the largest files, but these small ones take minutes, and would be left to run alone. */
class LongFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  ssr: { resolve: { conditions: ["weightspace-source"] } },
  test: {
    projects: [
      { extends: true, test: { name: "apart", include: ["test/**/*.test.js"], exclude: [COMPUTING] } },
      { extends: true, test: { name: "computing", include: [COMPUTING], isolate: false } },
    ],
    setupFiles: ["test/setup.js"],
    testTimeout: 180_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    sequence: { sequencer: LongFirst },
  },
});
