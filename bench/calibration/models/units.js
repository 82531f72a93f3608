// The same model in other units. Each weight w becomes W = offset + unit · w, where the unit may be negative, and w stays
// as a `let`. No answer should depend on that, but for the same change in the weights' means, variances and quantiles.
import { short } from "../random.js";

const UNITS = [1e-6, 1e6];
/** The largest offset, in units, unless a trial names its own `farthest`. With 0 there is none. */
const FARTHEST = 1e4;
/** An offset costs w digits, at the start and at each step. A reference is granted this many of the last. */
const LAST_DIGITS = 100;

const mapEntries = (record, of) => Object.fromEntries(Object.entries(record).map(of));
/** Without the stray last digit of a product of decimals. */
const tidy = (x) => Number(x.toPrecision(15));

/** A trial that has `ownUnits` stays as it is. Starts must be numbers or lists. */
export function inUnits(random, trial) {
  const { model, ownUnits, farthest = FARTHEST } = trial;
  if (ownUnits) return trial;
  const unit = random.pick([1, -1]) * random.scale(...UNITS);
  const offset =
    farthest > 0 && random.chance(0.7) ? short(unit * random.scale(Math.sqrt(farthest) / 10, farthest)) : 0;
  const place = (w) => (Array.isArray(w) ? w.map(place) : tidy(offset + unit * w));
  const weightOf = (weight) => {
    if (typeof weight === "number") return place(weight);
    const range = weight.range && { range: place(weight.range).sort((a, b) => a - b) };
    return { ...weight, start: place(weight.start), ...range };
  };
  const natural = (name) => `${offset ? `(${name} - ${offset})` : name} / ${unit}`;
  const scaled = {
    ...model,
    weights: mapEntries(model.weights, ([name, weight]) => [name.toUpperCase(), weightOf(weight)]),
    let: { ...mapEntries(model.weights, ([name]) => [name, natural(name.toUpperCase())]), ...model.let },
    // A gradient shrinks by the unit as the step should grow by it, so the rate makes up for both.
    ...(model.update
      ? { update: mapEntries(model.update, ([name, h]) => [name.toUpperCase(), `${unit} * (${h})`]) }
      : { rate: tidy(model.rate * unit ** 2) }),
  };
  return { ...trial, model: scaled, units: { unit, offset } };
}

/** A reference for w, as one for W. */
export function inModelUnits({ path, value, unsure }, { unit, offset }, question) {
  if (typeof value === "boolean") return { path, value, unsure };
  const size = value === Infinity ? 0 : Math.abs(value) + Number(question !== "passage");
  const granted = unsure + LAST_DIGITS * Number.EPSILON * Math.abs(offset / unit) * size;
  if (path.includes("covariance")) return { path, value: unit ** 2 * value, unsure: unit ** 2 * granted };
  const at =
    question === "passage" ? -1 : path.findIndex((key) => ["mean", "variance", "quantiles"].includes(key));
  if (at < 0) return { path, value, unsure: granted };
  const renamed = path.with(at + 1, path[at + 1].toUpperCase());
  if (path[at] === "variance")
    return { path: renamed, value: unit ** 2 * value, unsure: unit ** 2 * granted };
  // A negative unit turns the quantiles round.
  if (path[at] === "quantiles" && unit < 0) renamed[at + 2] = String(short(1 - path[at + 2]));
  return { path: renamed, value: offset + unit * value, unsure: Math.abs(unit) * granted };
}
