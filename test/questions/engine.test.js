/** These use the workers of the built package. */
import { execFileSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createEngine, evolve } from "../../src/index.ts";
import { lms, lottery } from "../simulation/models.js";

function engineOf(threads) {
  const engine = createEngine({ threads });
  onTestFinished(() => engine.close());
  return engine;
}

test("one seed gives the same digits on any number of threads", async () => {
  async function answers(engine) {
    const options = { method: "simulation", walkers: 30_000, paths: 2 };
    return [
      await engine.evolve(lms(0.1), { ...options, at: [3, 2000], expect: "v > 0" }),
      await engine.passage(lottery(0.002), options),
      await engine.equilibrium(lms(0.1), options),
    ];
  }
  expect(await answers(engineOf(3))).toEqual(await answers(engineOf(1)));
});

test.each([1, 2])("an abort stops a long question on %d threads, and the engine goes on", async (threads) => {
  const engine = engineOf(threads);
  const options = { method: "simulation", walkers: 1000 };
  const endless = engine.evolve(lms(0.1), { ...options, at: 1e11, signal: AbortSignal.timeout(300) });
  await expect(endless).rejects.toMatchObject({ name: "TimeoutError" });
  expect(
    (await engine.evolve(lms(0.1), { ...options, at: 0 })).results.simulation.snapshots[0].mean.v.value,
  ).toBe(0.2);
});

test("a signal that is aborted already, or an engine that is closed, gives no answer", async () => {
  await expect(evolve(lms(0.1), { at: 1, signal: AbortSignal.abort() })).rejects.toMatchObject({
    name: "AbortError",
  });
  const engine = createEngine();
  engine.close();
  await expect(engine.evolve(lms(0.1), { at: 1 })).rejects.toThrow("closed");
});

test("a script given on the command line uses workers, and ends without closing its engine", () => {
  const script = `
    import { createEngine, defineModel } from "weightspace";
    let workers = 0;
    process.on("worker", () => workers++);
    const model = defineModel({ weights: { w: 0 }, data: { x: "normal(0, 1)" }, update: { w: "x" }, rate: 1 });
    const { results } = await createEngine({ threads: 2 }).evolve(model, { method: "simulation", at: 1000 });
    console.log(workers, Math.round(results.simulation.snapshots[0].variance.w.value / 100));`;
  const options = { cwd: join(import.meta.dirname, "../.."), encoding: "utf8", timeout: 60_000 };
  expect(execFileSync(process.execPath, ["--input-type=module", "--eval", script], options)).toBe("1 10\n");
});

test("thirty questions on one signal add no listener to it, of which Node would warn, and all are aborted", async () => {
  const [engine, controller] = [createEngine({ threads: 1 }), new AbortController()];
  onTestFinished(engine.close);
  const running = new Set();
  const asked = Array.from({ length: 30 }, (_, seed) => {
    const options = { method: "simulation", at: 1e9, walkers: 64, seed, signal: controller.signal };
    return engine
      .evolve(lms(0.1), { ...options, onProgress: () => running.add(seed) })
      .catch((error) => error);
  });
  await vi.waitUntil(() => running.size === 30, { timeout: 60_000 });
  expect(getEventListeners(controller.signal, "abort")).toEqual([]);
  controller.abort("enough");
  expect(await Promise.all(asked)).toEqual(Array(30).fill("enough"));
});
