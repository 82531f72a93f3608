import { createEngine, defineModel } from "../../src/index.ts";

export const engine = createEngine({ threads: 1 });

/** The answer of splitting with little effort, and the codes of its warnings. */
export async function split(model, options) {
  const { results, warnings } = await engine.passage(model, {
    method: "splitting",
    tolerance: 0.3,
    walkers: 4096,
    ...options,
  });
  return { ...results.splitting, codes: warnings.filter((own) => own.method).map(({ code }) => code) };
}

/** A walk on the whole numbers from 0 that goes up with the chance `up`, a formula of w, and else down. */
export const ladder = (up, rest) =>
  defineModel({
    weights: { w: 0 },
    data: { x: "uniform(0, 1)" },
    update: { w: `if(x < (${up}), 1, -1)` },
    rate: 1,
    ...rest,
  });

/** The same with a floor at 0, where a step down stays put. */
export const climb = (up, top) =>
  ladder(up, { update: { w: `if(x < (${up}), 1, if(w > 0.5, -1, 0))` }, target: `w > ${top} - 0.5` });

/** The mean time of a climb: from rung k to the next takes tₖ = (1 + (1 − p) tₖ₋₁) / p. */
export function climbTime(p, top) {
  let [rung, sum] = [0, 0];
  for (let k = 0; k < top; k++) sum += rung = (1 + (1 - p) * rung) / p;
  return sum;
}

/** P(T ≤ steps) of a climb, by carrying its distribution forward. */
export function climbedWithin(p, top, steps) {
  let masses = Array.from({ length: top }, (_, k) => Number(k === 0));
  let arrived = 0;
  for (let n = 0; n < steps; n++) {
    const last = masses;
    arrived += p * last[top - 1];
    masses = last.map((own, k) => (k > 0 ? p * last[k - 1] : (1 - p) * own) + (1 - p) * (last[k + 1] ?? 0));
  }
  return arrived;
}
