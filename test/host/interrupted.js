// A user's program that interrupts native runs on two threads: node interrupted.js LIBRARY abort|exit DELAY…
// Each delay, in milliseconds, counts from the moment when the worker begins to load koffi: see announce.cjs.
import { once } from "node:events";

const [library, way, ...delays] = process.argv.slice(2);
const { defineModel, evolve } = await import(library);

const model = defineModel({ weights: { w: 0 }, update: { w: "1 - w" }, rate: 1e-9 });
const OPTIONS = { method: "simulation", backend: "native", threads: 2, walkers: 1e5, at: 1e6 };
const channel = new BroadcastChannel("loading");

// The calling thread's own steps would only keep the processor from the worker.
const idling = setInterval(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10), 0);

for (const delay of delays) {
  const controller = new AbortController();
  const asked = evolve(model, { ...OPTIONS, signal: controller.signal }).catch((error) => error);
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
