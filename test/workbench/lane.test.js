import { expose } from "comlink";
import { expect, onTestFinished, test, vi } from "vitest";
import { Lane } from "../../workbench/page/lane.ts";

test("a call that a replaced worker left unanswered goes to the next", async () => {
  const workers = [];
  vi.stubGlobal("Worker", function () {
    const { port1, port2 } = new MessageChannel();
    // The first is stuck, and hears nothing.
    if (workers.push(port1) > 1) expose({ vocabulary: () => "words" }, port2);
    return Object.assign(port1, { terminate: () => port1.close() });
  });
  onTestFinished(() => (workers.forEach((worker) => worker.terminate()), vi.unstubAllGlobals()));
  const lane = new Lane(1, 0);
  lane.submit({ source: {}, run() {}, fail() {} });
  const reply = lane.call((bench) => bench.vocabulary());
  workers[0].onerror({ message: "out of memory" });
  expect(await reply).toBe("words");
});
