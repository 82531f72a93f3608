/** Importance sampling for clones: data that is rare, and yet carries a high moment, is drawn more often. */
import {
  add,
  constant,
  div,
  elements,
  mul,
  scalar,
  sub,
  sum,
  take,
  unary,
  variable,
} from "../formula/build.ts";
import { type Expr, sizeOf } from "../formula/graph.ts";
import type { Draw, Parameter } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";

/** Rare outcomes are drawn more often only if a step has no more finite draws than this. */
const MOST_TILTED = 64;
/** The powers of the highest temperature among which a step chooses. A third of the steps are plain, so no ratio exceeds 3. */
const RUNGS = [0, 0, 1 / 4, 1 / 2, 3 / 4, 1];
/** A power p of the energy is carried near the temperature 1 + p / shape. A factor such as μx² − 1 needs somewhat more. */
const HEADROOM = 1.5;

/** Finite draws with every outcome made common, and the logarithm of the likelihood ratio that undoes it. */
export function tilt(draws: readonly Draw[]): { draws: readonly Draw[]; logRatio: Expr } {
  const isUneven = ({ law }: Draw) => law.kind === "index" && law.probabilities !== undefined;
  const count = total(draws.filter(isUneven).map((draw) => sizeOf(draw.variable.shape)));
  let logRatio: Expr = scalar(0);
  const tilted = draws.map((draw) => {
    const { law } = draw;
    if (law.kind !== "index" || !law.probabilities || count > MOST_TILTED) return draw;
    const least = 1 / (16 * count * law.count);
    const raised = law.probabilities.map((p) => (p > 0 ? Math.max(p, least) : 0));
    const mass = total(raised);
    const probabilities = raised.map((p) => p / mass);
    const ratios = constant(law.probabilities.map((p, k) => (p > 0 ? Math.log(p / probabilities[k]) : 0)));
    for (const index of elements(draw.variable)) logRatio = add(logRatio, take(ratios, index));
    return { ...draw, law: { kind: law.kind, count: law.count, probabilities } };
  });
  return { draws: tilted, logRatio };
}

interface Heated {
  readonly draws: readonly Draw[];
  readonly parameters: readonly Parameter[];
  /** What stands for each draw in the formulas. */
  readonly louder: ReadonlyMap<string, Expr>;
  readonly logRatio: Expr;
}

/**
 * The energy E = Σ z²/2 + Σ e of a step's normal and exponential draws has a gamma law. At the temperature t it is t times
 * as large, and the density changes by t^−shape · exp(E (1 − 1/t)). Each step takes one of several temperatures, which
 * reach as far as the mean of a polynomial of this `degree` needs, and is weighed against their mixture.
 */
export function heat(draws: readonly Draw[], degree: number): Heated {
  const hot = draws.filter(({ law }) => law.kind === "normal" || law.kind === "exponential");
  if (hot.length === 0) return { draws, parameters: [], louder: new Map(), logRatio: scalar(0) };
  const isNormal = ({ law }: Draw) => law.kind === "normal";
  const shape = total(hot.map((draw) => sizeOf(draw.variable.shape) / (isNormal(draw) ? 2 : 1)));
  const highest = 1 + (HEADROOM * degree) / (hot.every(isNormal) ? 2 : 1) / shape;
  const values = Float64Array.from(RUNGS, (rung) => highest ** rung);
  const [rung, ladder, offsets] = [
    variable("noise:growth:rung"),
    variable("growth:temperatures", [RUNGS.length]),
    variable("growth:offsets", [RUNGS.length]),
  ];
  const temperature = take(ladder, rung);
  const energies = hot.map((draw) =>
    sum(isNormal(draw) ? mul(scalar(1 / 2), mul(draw.variable, draw.variable)) : draw.variable),
  );
  const energy = mul(temperature, energies.reduce(add));
  const densities = elements(ladder).map((own, k) =>
    unary("exp", sub(sub(energy, div(energy, own)), elements(offsets)[k])),
  );
  return {
    draws: [...draws, { variable: rung, law: { kind: "index", count: RUNGS.length } }],
    parameters: [
      { variable: ladder, values },
      { variable: offsets, values: values.map((own) => shape * Math.log(own)) },
    ],
    louder: new Map(
      hot.map((draw) => [
        draw.variable.name,
        mul(isNormal(draw) ? unary("sqrt", temperature) : temperature, draw.variable),
      ]),
    ),
    logRatio: sub(scalar(Math.log(RUNGS.length)), unary("log", densities.reduce(add))),
  };
}
