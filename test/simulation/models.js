/** Rules whose answers are known in closed form. */
import { defineModel } from "../../src/index.ts";

/** w ← (1 − μ) w + μ x: a running average of `x`. */
export const average = (x, rate, start = 1) =>
  defineModel({ weights: { w: start }, data: { x }, update: { w: "x - w" }, rate });

/** The mean and variance after n steps of an average of data with mean 0 and variance 1. */
export const averageAt = (n, rate, start = 1) => ({
  mean: start * (1 - rate) ** n,
  variance: (rate / (2 - rate)) * (1 - (1 - rate) ** (2 * n)),
});

/** One-tap LMS with inputs and noise of variance 1. Its variance settles at μ / (2 − 3μ), if μ < 2/3. */
export const lms = (rate) =>
  defineModel({
    weights: { v: 0.2 },
    data: { s: "normal(0, 1)", e: "normal(0, 1)" },
    loss: "(e - v * s)^2 / 2",
    rate,
  });

/** Arrives with the chance p at each step: T is geometric. */
export const lottery = (p) =>
  defineModel({
    weights: { w: 0 },
    data: { x: `bernoulli(${p})` },
    update: { w: "x" },
    rate: 1,
    target: "w > 0.5",
  });

/** A fair gambler with 3 of 10 coins: wins with the chance 0.3, and stops after 21 steps on average. */
export const ruin = () =>
  defineModel({
    weights: { w: 0.3 },
    data: { x: "choice([-1, 1])" },
    update: { w: "x" },
    rate: 0.1,
    target: { broke: "w < 0.05", rich: "w > 0.95" },
  });
