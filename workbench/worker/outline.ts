/** A model at a glance: its sliders and its typeset formulas. */
import { describeModel, type ModelDescription, type Order } from "weightspace";
import type { Outline } from "../protocol.ts";
import { mathmlOf } from "./mathml.ts";
import { measureOf } from "./plan.ts";
import { type Subject, unlessRefused } from "./subject.ts";
import { aimsOf, usualRates } from "./tuning.ts";

/** A generated model may have thousands of each. */
const MOST_KNOBS = 40;
const MOST_FORMULAS = 60;

/** A whole number counts something if the model refuses a fraction on either side of it. */
function counts({ model }: Subject, name: string, value: number): boolean {
  const takes = (fraction: number) =>
    unlessRefused(() => describeModel(model, { set: { [name]: fraction } }));
  return Number.isInteger(value) && !takes(value + 0.5) && !takes(value - 0.5);
}

/** The outline under any settings. */
export function outliner(subject: Subject): (description: ModelDescription) => Outline {
  const { name, description, scalars, definition, table } = subject.written;
  const knobs = Object.entries(scalars)
    .filter(([, written]) => Number.isFinite(written))
    .slice(0, MOST_KNOBS)
    .map(([knob, written]) => ({ name: knob, written, isWhole: counts(subject, knob, written) }));
  return ({ weights, scalars: values, formulas }) => ({
    name,
    description,
    weights,
    starts: JSON.stringify(definition.weights),
    knobs: knobs.map((knob) => ({ ...knob, value: values[knob.name] })),
    order: table && ((definition.table as { order?: Order }).order ?? "random"),
    measure: measureOf(subject.written),
    aims: aimsOf(subject.written),
    rates: usualRates(subject.written),
    formulas: formulas.slice(0, MOST_FORMULAS).map(({ label, tex }) => ({ label, mathml: mathmlOf(tex) })),
  });
}
