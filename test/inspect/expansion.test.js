import { describe, expect, test } from "vitest";
import { defineModel, inspect, kramersMoyal } from "../../src/index.ts";
import { filter, gap, NOISE, ruleOn } from "./support.js";

const DATA = [-1, 0.5, 2];
const mean = (f) => DATA.reduce((sum, x) => sum + f(x), 0) / DATA.length;
const orderOf = ({ powers }) => powers.reduce((sum, power) => sum + power);
const sumTo = (order, terms, part) =>
  terms.reduce((sum, term) => sum + (orderOf(term) <= order ? part(term) : 0), 0);
/** The power of the rate at which an error falls, from two rates a factor of 2 apart. */
const powerOf = (coarse, fine) => Math.log2(Math.abs(coarse / fine));

describe("the series cut at order k errs as μ^(k+1)", () => {
  test("backward, for two weights", async () => {
    const model = ruleOn(["a", "b"], {
      data: { x: "choice([-1, 0.5, 2])" },
      update: { a: "x - a * b", b: "x^2 * sin(a)" },
    });
    // G = exp(a + 2b), so ∂^α G = 2^α₂ G.
    const errors = async (rate) => {
      const { terms } = await kramersMoyal(model, { order: 5, set: { rate } });
      const change = mean((x) => Math.expm1(rate * (x - 0.25 + 2 * x * x * Math.sin(0.5))));
      return [1, 2, 3, 4, 5].map(
        (k) => change - sumTo(k, terms, ({ coefficient, powers }) => coefficient * 2 ** powers[1]),
      );
    };
    const [coarse, fine] = [await errors(0.01), await errors(0.005)];
    expect(
      gap(
        coarse.map((error, k) => powerOf(error, fine[k])),
        [2, 3, 4, 5, 6],
      ),
    ).toBeLessThan(0.02);
  });

  test("forward, for one weight", async () => {
    const model = ruleOn(["w"], { data: { x: "choice([-1, 0.5, 2])" }, update: { w: "x * (1 + w)" } });
    // Each coefficient is c (1 + w)ᵏ, with c its value at 0. For P = (1 + w)⁴, ∂ᵏ of their product at 0 is c (k + 4)! / 4!.
    const rising = (k) => (k === 0 ? 1 : (k + 4) * rising(k - 1));
    const errors = async (rate) => {
      const { terms } = await kramersMoyal(model, { set: { rate }, start: { w: 0 } });
      // A step multiplies 1 + w by 1 + μx, so it divides P by that to the fifth power.
      const change = mean((x) => (1 + rate * x) ** -5) - 1;
      const part = ({ coefficient, powers: [k] }) => (-1) ** k * coefficient * rising(k);
      return [1, 2, 3, 4].map((k) => change - sumTo(k, terms, part));
    };
    const [coarse, fine] = [await errors(0.004), await errors(0.002)];
    expect(
      gap(
        coarse.map((error, k) => powerOf(error, fine[k])),
        [2, 3, 4, 5],
      ),
    ).toBeLessThan(0.02);
  });
});

describe("kramersMoyal", () => {
  test("is accurate where H jumps", async () => {
    // H is x for x > 0 and else 0: half of a normal law's absolute moments.
    const { terms } = await kramersMoyal(ruleOn(["w"], { data: { x: NOISE.x }, update: { w: "max(x, 0)" } }));
    const root = Math.sqrt(2 * Math.PI);
    expect(
      gap(
        terms.map(({ moment }) => moment),
        [1 / root, 1 / 2, 2 / root, 3 / 2],
      ),
    ).toBeLessThan(1e-8);
  });

  test("covers the momentum too", async () => {
    const { variables, terms } = await kramersMoyal(
      ruleOn(["w"], { update: { w: "x - w" }, momentum: 0.9 }),
      { order: 1 },
    );
    expect(variables).toEqual(["w", "momentum(w)"]);
    expect(
      gap(
        terms.map(({ coefficient }) => coefficient),
        [-0.005, -0.5],
      ),
    ).toBeLessThan(1e-14);
  });

  test("refuses what is too large, or no order", async () => {
    const wide = defineModel({ weights: { w: { size: 100, start: 0 } }, update: { w: "-w" }, rate: 0.1 });
    await expect(kramersMoyal(wide)).rejects.toThrow(/Choose a lower order/);
    await expect(kramersMoyal(wide, { order: 0 })).rejects.toThrow(/order must be a whole number/);
  });
});

test("the higher terms of LMS have their closed forms", async () => {
  const [rate, r] = [0.005, 4];
  const [{ axes, higherTerms }] = (await inspect(filter([r], rate, [0], [-1, 1]))).sections;
  // At 0, H = noise · s: <H⁴> = 9r², B = r and λ = r.
  expect(higherTerms.bulk.fourth[axes[0].length >> 1]).toBeCloseTo(1.5 * rate * r, 9);
  // At 1, A = −r, B = r + 3r² and <H³> = −9r² − 15r³.
  const third = (2 * r * (9 * r ** 2 + 15 * r ** 3)) / (3 * (r + 3 * r * r) ** 2);
  expect(higherTerms.climb.third.at(-1)).toBeCloseTo(third, 9);
});
