/** A model may give, in a comment, the command that shows what it teaches. It then opens on the same question. */
import type { QuestionKind } from "weightspace";
import type { Settings } from "../protocol.ts";
import { VIEW_OF } from "../views.ts";
import { settingsIn } from "./settings.ts";

const COMMAND = /^# weightspace (evolve|equilibrium|passage) (.*)/m;

/** Of the first such command: its view, its last step and its last formula. */
export function lessonIn(text: string): Settings {
  const [, question, flags = ""] = COMMAND.exec(text) ?? [];
  const fields = new URLSearchParams();
  // Any other evolution is best seen as a film, if it can be drawn.
  if (question && (question !== "evolve" || /--expect|--decibels/.test(flags)))
    fields.set("view", VIEW_OF[question as QuestionKind]);
  if (question === "evolve") {
    const formula = [...flags.matchAll(/--expect (?:(["'])(.*?)\1|(\S+))/g)].at(-1);
    if (formula) fields.set("measure", formula[2] ?? formula[3]);
    fields.set("steps", /--at (?:\d+:|(?:\d+,)*)(\d+)/.exec(flags)?.[1] ?? "");
  }
  return settingsIn(fields);
}
