/** A task that tells the tests where and how it ran. */
import { ModelError } from "../../src/model/error.ts";

export const MISTAKE = { reason: "no good", position: { line: 3, column: 1, length: 2 } };

export const probe = (serving) => ({
  name: "probe",
  prepare(job) {
    const preparation = Math.random();
    return function* (piece) {
      if (serving && job.inWorker === "mistake") throw new ModelError("m.yaml:3:1: no good", MISTAKE);
      if (serving && job.inWorker === "exit") process.exit(3);
      while (job.endless) yield;
      let depth = 0;
      for (let link = job.chain; link; link = link.args[0]) depth++;
      return { piece, preparation, depth, inWorker: serving };
    };
  },
});
