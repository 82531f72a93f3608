// A process that judges one model at a time for run.js. It is no thread, since a model's limit is on the process's time.
import { createEngine, defineModel } from "weightspace";
import { cached } from "./cache.js";
import { FAMILIES } from "./families.js";
import { judge, referencesOf, trialOf } from "./judge.js";

const library = { defineModel, engine: createEngine({ threads: 1 }) };

process.on("message", async ({ name, index, seed, seconds }) => {
  let references;
  const trial = trialOf(
    FAMILIES.find((family) => family.name === name),
    index,
    seed,
    (drawn) => (references = cached(drawn, referencesOf)),
  );
  const judged = await judge(library, trial, references, seconds);
  const { question, model, options, settings } = trial;
  process.send({ trial: { question, model, options, settings }, judged });
});
