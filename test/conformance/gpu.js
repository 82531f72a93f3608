// The GPU, behind the calls that the suite makes of every back end.
import { dawn } from "../../src/host/node-gpu.ts";
import { evaluatorJob } from "../../src/kernel/lower/lower.ts";
import { downloaded } from "../../src/kernel/wgsl/block.ts";
import { requestDevice } from "../../src/kernel/wgsl/device.ts";
import { DeviceEnsemble } from "../../src/kernel/wgsl/ensemble.ts";
import { Frame, Session } from "../../src/kernel/wgsl/session.ts";
import { DeviceKernel } from "../../src/kernel/wgsl/kernel.ts";
import { needing } from "../needs.js";

export const device = await dawn.load().then(requestDevice, () => undefined);
export const withGpu = needing("the package webgpu and an adapter (see .ci/gpu)", device);

export async function finished(dispatches) {
  for (;;) {
    const { done, value } = await dispatches.next();
    if (done) return value;
  }
}

export async function tabulate(precision, formulas, columns) {
  const [session, lanes] = [new Session(device), columns[0].length];
  const job = evaluatorJob({ parameters: [], ...formulas }, precision);
  const all = job.program.sizes.column;
  const frame = new Frame(session, "points", all, lanes);
  columns.forEach((column, i) => frame.write(i, column));
  await finished(new DeviceKernel(session, job).run(frame, { lanes }));
  const outputs = await frame.reals(columns.length, all - columns.length, 0, lanes);
  session.close();
  return outputs;
}

export function ensemble(step, { seed }, on = device) {
  const gpu = new DeviceEnsemble(on, step, seed);
  return {
    start: async (first, count) => downloaded(await finished(gpu.start(first, count))),
    async advance(block, steps) {
      const there = gpu.resume(block);
      await finished(gpu.advance(there, block.n + steps));
      Object.assign(block, await downloaded(there));
    },
    async expectations(block) {
      const there = gpu.resume(block);
      await finished(gpu.moments(there, 1));
      return gpu.expectations(there, block.count);
    },
    /** It counts those that leave, and does not say who they are. */
    async pass(block, steps) {
      const [there, n, left] = [gpu.resume(block), block.n + steps, []];
      do left.push(await finished(gpu.round(there, n)));
      while (there.count > 0 && there.n < n);
      Object.assign(block, await downloaded(there), { n });
      const each = (key) =>
        left.flatMap((exits) => [...exits[key]].flatMap((x, i) => Array(exits.counts[i]).fill(x)));
      return { times: each("times"), targets: each("targets") };
    },
  };
}
