import { expect, onTestFinished, test, vi } from "vitest";
import { progressBar } from "../../src/cli/progress.ts";

test("a method that takes long gets its advice once, and a quick one none", () => {
  vi.useFakeTimers();
  vi.stubEnv("TERM", "xterm");
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs());
  let shown = "";
  const terminal = { isTTY: true, write: (text) => (shown += text) };
  const bar = progressBar(terminal, { exact: "Coarser!", simulation: "Fewer!" });
  for (const [method, seconds] of Object.entries({ exact: 5, sde: 60, simulation: 60 })) {
    for (let second = 0; second < seconds; second++) {
      bar.update({ question: "evolve", method, done: second / seconds });
      vi.advanceTimersByTime(1000);
    }
  }
  bar.clear();
  expect(shown.match(/(Coarser|Fewer)!|\n/g)).toEqual(["Fewer!", "\n"]);
});
