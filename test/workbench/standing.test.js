import { expect, test } from "vitest";
import { headlineOf } from "../../workbench/worker/standing.ts";

test("of three targets, the headline names the two likeliest", () => {
  const values = { "P(A first)": 1e-5, "P(B first)": 0.6, "P(C first)": 0.4, "mean of T": 7 };
  const rows = Object.entries(values).map(([label, value]) => ({
    label,
    cells: [{ estimate: { value, error: 0 }, text: String(value) }],
  }));
  const { numbers } = headlineOf({ methods: ["exact"], rows });
  expect(numbers.map(({ label }) => label)).toEqual(["mean time", "P(B first)", "P(C first)"]);
});
