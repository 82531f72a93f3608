// A judged model as a model file that can be run, with its command and its misses in comments.
import { stringify } from "yaml";

const quoted = (text) => (/^[\w.,+-]+$/.test(text) ? text : `'${text}'`);

function flagsOf({ expect = [], ...options }) {
  return [...Object.entries(options), ...expect.map((formula) => ["expect", formula])]
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `--${name} ${quoted(String(value))}`);
}

/** Whether a check is one to look into: a miss, a false verdict, or a silence with no excuse. */
export const isAmiss = ({ miss, isFalse, isUntold, isExcused }) =>
  isUntold ? !isExcused : (isFalse ?? !(miss <= 1));

function lineOf({ name, told, truth, unsure, miss, isFalse, isUntold }) {
  const said = told?.error === undefined ? told : `${told.value} ± ${told.error.toPrecision(2)}`;
  const finding = isUntold
    ? "not told"
    : miss === undefined
      ? isFalse
        ? "wrong"
        : "right"
      : `miss ${miss.toPrecision(2)}`;
  return `${name}: ${said}, truth ${truth}${unsure > 0 ? ` ± ${unsure.toPrecision(2)}` : ""}, ${finding}`;
}

/** It lists what is amiss, or with `isWhole` every check. */
export function modelFile(
  file,
  { question, model, options, settings },
  { checks, codes, failure, seconds },
  isWhole,
) {
  const comments = [
    ["weightspace", question, file, ...flagsOf({ ...options, ...settings })].join(" "),
    `${seconds.toFixed(1)} s; ${failure ? `failed: ${failure}` : `warnings: ${codes.join(", ") || "none"}`}`,
    ...checks.filter((check) => isWhole || isAmiss(check)).map(lineOf),
  ];
  return `${comments.join("\n").replace(/^/gm, "# ")}\n${stringify(model, { lineWidth: 0, aliasDuplicateObjects: false })}`;
}
