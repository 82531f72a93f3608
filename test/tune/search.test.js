import { expect, test } from "vitest";
import { boxMinimum } from "../../src/numerics/minimize.ts";
import { dimensionOf } from "../../src/questions/tune/dimension.ts";
import { FAILED, SettingSearch } from "../../src/questions/tune/search.ts";

const searched = (dimensions, f, error, most = 5000) =>
  new SettingSearch(
    dimensions,
    async (values) => (Number.isFinite(f(...values)) ? { value: f(...values), error } : FAILED),
    most,
  ).run({ density: 1 });

const X = dimensionOf("x", [-2, 2]);

test("an error spans the values that cannot be told from the best", async () => {
  // (x − 0.3)² is within twice its error of 0 up to 0.1 away.
  const { x } = (await searched([X], (u) => (u - 0.3) ** 2, 0.005)).settings;
  expect(x.value - x.error).toBeLessThanOrEqual(0.2);
  expect(x.value + x.error).toBeGreaterThanOrEqual(0.4);
  expect(x.error).toBeLessThan(0.2);
});

test("in a curved valley, an error allows for the other setting", async () => {
  // Along y = x², x can move by 0.5. With y held, it could move by 0.02.
  const { settings } = await searched(
    [X, dimensionOf("y", [-1, 3])],
    (x, y) => 100 * (y - x * x) ** 2 + 0.04 * (x - 0.5) ** 2,
    0.005,
  );
  expect(settings.x.value - settings.x.error).toBeLessThan(0.05);
  expect(settings.x.value + settings.x.error).toBeGreaterThan(0.95);
  expect(settings.x.error).toBeLessThan(1.2);
});

test("the deeper of two dips wins, beside ground that diverges", async () => {
  const { settings, rival } = await searched(
    [X],
    (x) => (x > 1.6 ? NaN : (x * x - 1) ** 2 * (3 + 2 * x + x * x) - 1e-3 * x),
    0,
  );
  expect(settings.x.value).toBeCloseTo(1, 3);
  expect(rival.values[0]).toBeCloseTo(-1, 3);
});

test.each([
  ["have no value", (x) => (x > 1 ? FAILED : x > 0.5 ? { ...FAILED, isUnsure: true } : {}), [0.5, 1]],
  ["may not count", (x) => (x > 1 ? FAILED : { isUnsure: x > 0.5 }), [0.5, 1]],
  ["surely fail", (x) => (x > 0.5 ? FAILED : {}), [0.5, 0.5]],
])("the error of a best beside trials that %s spans where the edge may be", async (_, verdict, edges) => {
  const search = new SettingSearch([X], async ([x]) => ({ value: -x, error: 0, ...verdict(x) }), 5000);
  const { value, error } = (await search.run({ density: 1 })).settings.x;
  for (const edge of edges) expect(Math.abs(edge - value)).toBeLessThanOrEqual(error);
  expect(error).toBeLessThan(2 * (edges[1] - edges[0]) + 1e-3);
});

test("two dips that cannot be told apart are both within the error", async () => {
  const { x } = (await searched([X], (u) => (u * u - 1) ** 2 + 1e-3 * u, 0.01)).settings;
  expect(x.error).toBeGreaterThan(2);
});

test("equal dips of an exact objective are both within the error, with one setting or two", async () => {
  const f = (x, y = 1) => 5 + (x * x - 4) ** 2 + (y - 1) ** 2;
  const dimensions = [dimensionOf("x", [-3, 5]), dimensionOf("y", [-2, 3])];
  for (const count of [1, 2]) {
    const { settings, rival } = await searched(dimensions.slice(0, count), f, 0);
    expect(settings.x.error).toBeGreaterThan(3.9999);
    expect(settings.x.error).toBeLessThan(4.01);
    expect(rival.isTied).toBe(true);
    if (settings.y) expect(settings.y.error).toBeLessThan(0.01);
  }
});

test("the lowest of many narrow valleys is found", async () => {
  const f = (x, y) => Math.sin(9 * x + y) ** 2 + 1e-3 * ((x - 1) ** 2 + (y + 9 - 3 * Math.PI) ** 2);
  const { settings } = await searched([X, dimensionOf("y", [0, 1])], f, 0);
  expect(settings.x.value).toBeCloseTo(1, 3);
  expect(settings.y.value).toBeCloseTo(3 * Math.PI - 9, 3);
});

test("an objective that is rougher than the trials resolve is said to be", async () => {
  const { settings, isRough } = await searched([X], (x) => Math.sin(3001 * x) + 0.01 * (x - 1) ** 2, 0, 800);
  expect(isRough).toBe(true);
  expect(Math.abs(settings.x.value - 1)).toBeLessThanOrEqual(settings.x.error);
});

test("a whole setting is exact, beside a continuous one", async () => {
  const dimensions = [dimensionOf("batch", [1, 256], true), X];
  const { settings } = await searched(dimensions, (b, x) => 1369 / b + b + (x - 1 / b) ** 2, 0);
  expect(settings.batch).toEqual({ value: 37, error: 0 });
  expect(Math.abs(settings.x.value - 1 / 37)).toBeLessThanOrEqual(settings.x.error);
});

test("a search that is cut short claims nothing", async () => {
  const { settings, isCut } = await searched([X], (x) => Math.exp(x) - 2 * x, 0, 15);
  expect(isCut).toBe(true);
  expect(settings.x.value - settings.x.error).toBeLessThanOrEqual(-2);
});

test("the box's faces hold the variables whose least lies beyond them", async () => {
  const centres = Float64Array.from({ length: 50 }, (_, i) => 2 * Math.sin(i));
  const f = async (x, slopes) => {
    slopes.set(x.map((u, i) => 2 * (1 + i) ** 2 * (u - centres[i])));
    return x.reduce((sum, u, i) => sum + ((1 + i) * (u - centres[i])) ** 2, 0);
  };
  const { x } = await boxMinimum(f, new Float64Array(50).fill(0.5), { gain: () => 1e-12, evaluations: 2000 });
  centres.forEach((centre, i) => expect(x[i]).toBeCloseTo(Math.min(1, Math.max(0, centre)), 4));
});
