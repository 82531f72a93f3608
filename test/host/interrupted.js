// A program that interrupts work on another thread: node interrupted.js LIBRARY run|load abort|exit DELAY…
// Each delay, in milliseconds, counts from the moment when the worker begins to load koffi: see announce.cjs.
import { once } from "node:events";

const [library, work, way, ...delays] = process.argv.slice(2);

/** A user's native run on two threads. */
async function run(signal) {
  const { defineModel, evolve } = await import(`${library}/index.js`);
  const model = defineModel({ weights: { w: 0 }, update: { w: "1 - w" }, rate: 1e-9 });
  await evolve(model, { method: "simulation", backend: "native", threads: 2, walkers: 1e5, at: 1e6, signal });
}

/** A worker that only loads koffi, which takes a tenth of the time. It is started and stopped as a run's is. */
async function load(signal) {
  const { nodePlatform } = await import(`${library}/host/node.js`);
  const source = `
    import { workerData } from "node:worker_threads";
    import { libraryOpener } from "${library}/host/c/koffi.js";
    import { shieldOf } from "${library}/host/node-shield.js";
    libraryOpener(shieldOf(workerData));
    setInterval(() => {}, 1000);`;
  const platform = nodePlatform(() => new URL(`data:text/javascript,${encodeURIComponent(source)}`));
  await new Promise((ended) => {
    const worker = platform.spawn(() => {}, ended);
    signal.addEventListener("abort", () => worker.stop());
  });
  throw signal.reason;
}

const channel = new BroadcastChannel("loading");

// The calling thread's own steps would only keep the processor from the worker.
const idling = setInterval(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10), 0);

for (const delay of delays) {
  const controller = new AbortController();
  const asked = { run, load }[work](controller.signal).catch((error) => error);
  const [{ data: heard }] = await once(channel, "message");
  Atomics.store(heard, 0, 1);
  Atomics.notify(heard, 0);
  // A timer would wait for the calling thread's own slice of work.
  Atomics.wait(heard, 0, 1, Number(delay));
  if (way === "exit") process.exit(7);
  controller.abort();
  console.log((await asked).name);
}
channel.close();
clearInterval(idling);
