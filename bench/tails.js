// The tail index of ten LMS taps, to 2 %. The time is that of the whole question.
import { equilibrium } from "weightspace";
import { readModel } from "weightspace/node";

/** The root of E(1 − 2μz² + μ²z²(z² + χ²₉))^(α/2) = 1 at μ = 0.15, by quadrature. */
const TRUTH = 4.541385;

export async function* tails() {
  const model = await readModel("lms-taps");
  const started = performance.now();
  const { results } = await equilibrium(model, { set: { taps: 10, rate: 0.15 }, method: "moments" });
  const seconds = (performance.now() - started) / 1000;
  const { value, error } = results.moments.tailIndex;
  yield {
    question: "tail index of 10 taps",
    index: `${value.toFixed(3)} ± ${error.toFixed(3)}`,
    "error bar, %": ((100 * error) / value).toFixed(1),
    "true error, %": (100 * Math.abs(value / TRUTH - 1)).toFixed(1),
    seconds: seconds.toFixed(2),
  };
}
