// Prints examples/call.csv: a quarter of a second of a synthetic telephone call at 8 kHz. Nobody was recorded.
// Usage: node scripts/synthetic-call.js > examples/call.csv
import { randomFrom } from "../bench/calibration/random.js";

const SAMPLES = 2000;
/** The samples in which the near end talks too. */
const DOUBLE_TALK = [1000, 1200];
const HISS = 0.001;
/** As `path` in examples/echo-recording.yaml. */
const PATH = Array.from({ length: 16 }, (_, k) => 0.5 * (-0.7) ** k);

const random = randomFrom("call");

/** White noise through one resonance, which stands for a formant, in syllables of the given length. */
function voice(frequency, syllable) {
  const radius = 0.7;
  let [last, before] = [0, 0];
  return Array.from({ length: SAMPLES }, (_, n) => {
    [last, before] = [2 * radius * Math.cos(frequency) * last - radius ** 2 * before + random.normal(), last];
    return 0.1 * (0.3 + 0.7 * Math.sin((Math.PI * n) / syllable) ** 2) * last;
  });
}

const [far, near] = [voice(0.9, 500), voice(1.3, 730)];
console.log("far,microphone");
for (const [n, sample] of far.entries()) {
  const echo = PATH.reduce((total, tap, k) => total + tap * (far[n - k] ?? 0), 0);
  const talk = n >= DOUBLE_TALK[0] && n < DOUBLE_TALK[1] ? near[n] : 0;
  console.log([sample, echo + talk + HISS * random.normal()].map((x) => x.toFixed(4)).join(","));
}
