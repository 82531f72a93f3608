// What only the GPU has to get right: its reductions, its limits, and its failures.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import * as build from "../../src/formula/build.ts";
import { dawn } from "../../src/host/node-gpu.ts";
import { Pool } from "../../src/host/pool.ts";
import { platform } from "../../src/host/node.ts";
import { createEngine, ModelError } from "../../src/index.ts";
import { Device } from "../../src/kernel/wgsl/device.ts";
import { Frame, Session } from "../../src/kernel/wgsl/session.ts";
import { Gpu } from "../../src/kernel/wgsl/gpu.ts";
import { histogramsOn, momentsOn } from "../../src/kernel/wgsl/reductions.ts";
import { simulation } from "../../src/methods/simulation/index.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { Histogram } from "../../src/numerics/histogram.ts";
import { momentsOf } from "../../src/numerics/moments.ts";
import { stepOf } from "../kernel/support.js";
import { average, lottery, ruin } from "../simulation/models.js";
import { expectNear } from "../simulation/support.js";
import { device, ensemble, finished, withGpu } from "./gpu.js";
import { advanced, filter, w } from "./steps.js";

const engine = createEngine({ threads: 1 });
afterAll(() => engine.close());
afterEach(() => vi.restoreAllMocks());

const model = average("normal(0, 1)", 0.2);
const gpu = { backend: "gpu", at: 5, walkers: 1000 };
const within = (limits) =>
  new Device(device.gpu, device.handle, { ...device.limits, ...limits }, device.adapter);

async function expectRefusal(pending, pattern) {
  const error = await pending.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ModelError);
  expect(error.message).toMatch(pattern);
}

test.each([
  ["evolve", { precision: "f64" }, /f32 only/],
  ["evolve", { method: "exact" }, /simulation, and not exact/],
  ["passage", { method: ["simulation", "splitting"], target: "w < 0" }, /simulation, and not splitting/],
  ["equilibrium", {}, /not equilibrium/],
  ["report", {}, /not report/],
])("%s with %o is refused on the GPU", (question, options, pattern) =>
  expectRefusal(engine[question](model, { ...gpu, ...options }), pattern),
);

test("with no adapter, the message says how to get one", () => {
  const absent = new Gpu({ ...dawn, load: async () => ({ requestAdapter: async () => null }) });
  return expectRefusal(absent.ensemble(filter(), 1), /no WebGPU adapter.*Vulkan/);
});

withGpu("reductions", () => {
  const LANES = 20_001;
  /** Even on (0, 1), in no order. */
  const scattered = (i) => (i * 0.6180339887498949) % 1;
  const SAMPLES = {
    skewed: (i) => Math.log(scattered(i + 1)),
    "far from zero": (i) => 1e6 + scattered(i),
    "near overflow": (i) => 3e38 * (2 * scattered(i) - 1),
    tiny: (i) => 1e-30 * scattered(i) ** 3,
    "with an outlier": (i) => (i === 5 ? 1e20 : scattered(i)),
    "of 0 and 1": (i) => Number(scattered(i) < 0.003),
    "on a lattice": (i) => Math.round(6 * scattered(i) - 3) / 10,
  };

  /** Every seventh lane is lost, and holds NaN. */
  function selectionOf(session, sample) {
    const values = Float64Array.from({ length: LANES }, (_, i) =>
      i % 7 === 0 ? NaN : Math.fround(sample(i)),
    );
    const frame = new Frame(session, "sample", 2, LANES);
    frame.write(0, values);
    frame.write(1, Uint32Array.from(values, Number.isNaN));
    const selection = { frame, first: 0, columns: 1, lost: 1, lanes: LANES };
    return { selection, values: values.filter(Number.isFinite) };
  }

  test.each(Object.keys(SAMPLES))(
    "a sample %s has the moments and the histogram that f64 gives",
    async (name) => {
      const session = new Session(device);
      const { selection, values } = selectionOf(session, SAMPLES[name]);
      const [[got], wanted] = [await finished(momentsOn(session, selection)), momentsOf(values)];
      expect([got.count, got.low, got.high]).toEqual([wanted.count, wanted.low, wanted.high]);
      // A standard error is 1e-6 of the deviation at the most walkers that can be asked for.
      const deviation = ((wanted.high - wanted.low) / 2) * Math.sqrt(wanted.m2 / wanted.count);
      expect(Math.abs(got.mean - wanted.mean) / deviation).toBeLessThan(1e-7);
      for (const power of ["m2", "m4"]) expect(got[power] / wanted[power]).toBeCloseTo(1, 6);
      expect(Math.abs(got.m3 - wanted.m3) / Math.sqrt(wanted.m2 * wanted.m4)).toBeLessThan(1e-6);

      const [onDevice, onHost] = [0, 1].map(() => Histogram.fittedTo(values.subarray(0, 100)));
      const binning = { ...selection, firstLane: 0, edges: [onDevice.edges] };
      onDevice.addCells((await finished(histogramsOn(session, binning)))[0]);
      onHost.add(values.map((value) => value + 0));
      expect(onDevice.ranking()).toEqual(onHost.ranking());
      session.close();
    },
  );

  test("a run repeats digit for digit, in f32 and by simulation unless told otherwise", async () => {
    const options = { backend: "gpu", at: [3, 20], walkers: 40_000 };
    for (const question of ["evolve", "passage"]) {
      const [first, second] = [
        await engine[question](ruin(), options),
        await engine[question](ruin(), options),
      ];
      expect(second).toEqual(first);
      expect(first.settings).toMatchObject({ method: ["simulation"], backend: "gpu", precision: "f32" });
    }
  });

  test("what a formula loses in f32 is in its error", async () => {
    const formula = "(w + 1e8) - 1e8";
    const { results } = await engine.evolve(model, { ...gpu, expect: formula });
    expectNear(results.simulation.snapshots[0].expect[formula], 0.8 ** 5, 1);
  });

  test("stragglers go on where they stopped, and arrive when they do in WebAssembly", async () => {
    const pool = new Pool(platform);
    const question = { at: [100], paths: 0, walkers: 2000, seed: 1, precision: "f32", budget: 9e6 };
    async function final(backend) {
      let last;
      for await (const { answer } of simulation.passage.solve(
        lower(lottery(0.01), {}),
        { ...question, backend },
        pool.host({ threads: 1 }),
      ))
        last = answer?.result ?? last;
      return last;
    }
    const [got, wanted] = [await final("gpu"), await final("wasm")];
    pool.close();
    // The first segment is 150 steps.
    expect(got.effort.steps).toBeGreaterThan(600);
    expect([got.curve, got.quantiles]).toEqual([wanted.curve, wanted.quantiles]);
    expect(got.mean.value).toBeCloseTo(wanted.mean.value, 10);
    expect(got.mean.error).toBeCloseTo(wanted.mean.error, 10);
  });
});

withGpu("limits", () => {
  test.each([{ dispatchWork: 2 ** 16 }, { workgroups: 1 }, { workingWords: 2000 }])(
    "under %o the work is cut up, and no digit changes",
    async (limits) => {
      const submitted = vi.spyOn(device.handle.queue, "submit");
      const whole = await advanced(ensemble(filter(), { seed: 1 }), 0, 150, 10);
      const few = submitted.mock.calls.splice(0).length;
      expect(await advanced(ensemble(filter(), { seed: 1 }, within(limits)), 0, 150, 10)).toEqual(whole);
      expect(submitted.mock.calls.length).toBeGreaterThan(few);
    },
  );

  test("what cannot fit is refused, with the reason", async () => {
    const walk = async (step, limits) => advanced(ensemble(step, { seed: 1 }, within(limits)), 0, 1, 1);
    await expectRefusal(walk(filter(), { words: 8 }), /its tables take \d+ bytes, and the limit is 32\./);
    await expectRefusal(walk(filter(), { workingWords: 30 }), /the state of one learner takes/);
    const i = build.variable("i");
    const slow = stepOf({ state: [[w, build.scalar(1), build.loop(i, 1e8, build.mul(w, i))]] });
    await expectRefusal(walk(slow, {}), /a step or a formula of one learner takes [\d,]+ operations/);
  });

  test("a long run reports its progress, and can be given up", async () => {
    const controller = new AbortController();
    const onProgress = ({ done }) => done > 0 && controller.abort(new Error(`at ${done}`));
    const run = engine.evolve(model, { ...gpu, at: 1e9, signal: controller.signal, onProgress });
    await expect(run).rejects.toThrow(/^at (0\.0|[\d.]+e-)/);
    expect((await engine.evolve(model, gpu)).results.simulation.snapshots).toHaveLength(1);
  });
});

withGpu("failures", () => {
  test("a command that the device rejects is an error, and not zeros", async () => {
    const session = new Session(device);
    const frame = new Frame(session, "small", 1, 4);
    frame.write(0, new Float64Array(5).fill(1));
    await expect(frame.reals(0, 1, 0, 4)).rejects.toThrow(/The GPU failed/);
  });

  test("a lost device fails its question, and the next gets a new one", async () => {
    const compiled = vi.spyOn(Device.prototype, "pipeline");
    const onProgress = ({ done }) => done > 0 && compiled.mock.contexts[0].handle.destroy();
    await expect(engine.evolve(model, { ...gpu, at: 1e9, onProgress })).rejects.toThrow(/The GPU was lost/);
    expectNear((await engine.evolve(model, gpu)).results.simulation.snapshots[0].mean.w, 0.8 ** 5, 0.03);
  });

  test("a device that saturates where it should overflow is refused", async () => {
    const prototype = Object.getPrototypeOf(device.handle);
    const { createShaderModule } = prototype;
    vi.spyOn(prototype, "createShaderModule").mockImplementation(function ({ code }) {
      const saturating = code.replaceAll(
        /bitcast<u32>\((.* \* .*)\) \^ zero;/g,
        "bitcast<u32>(min($1, 3e38)) ^ zero;",
      );
      return createShaderModule.call(this, { code: saturating });
    });
    await expectRefusal(new Gpu(dawn).ensemble(filter(), 1), /does not overflow to infinity/);
  });

  test("a script that leaves its engine open ends by itself", async () => {
    const script = `
      import { createEngine, defineModel } from "weightspace";
      const model = defineModel({ weights: { w: 0 }, update: { w: "1" }, rate: 1 });
      const { results } = await createEngine().evolve(model, { backend: "gpu", at: 3, walkers: 10 });
      console.log(String(results.simulation.snapshots[0].mean.w.value));`;
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ["--input-type=module", "--eval", script],
      {
        timeout: 120_000,
      },
    );
    expect(stdout).toBe("3\n");
  });
});
