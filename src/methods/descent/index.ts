/** Method `descent`: the rule with H replaced by its mean, which has one path. */
import { Path } from "../../dynamics/descent.ts";
import type { Step } from "../../model/step.ts";
import type { Work } from "../../numerics/work.ts";
import type { Host, Method, Question, QuestionKind, Solvers } from "../method.ts";
import { refined, type Run } from "../refine.ts";
import { evolve } from "./evolve.ts";
import { passage } from "./passage.ts";

type Runner<K extends QuestionKind> = (
  path: Path,
  step: Step,
  question: Question<K>,
  host: Host,
) => Work<Run<K>>;

export const descent: Solvers = { evolve: descentMethod(evolve), passage: descentMethod(passage) };

function descentMethod<K extends QuestionKind>(runner: Runner<K>): Method<K> {
  return {
    plan: (_, { at }) => ({ work: 1e4 * Math.min(at.at(-1) ?? 1e4, 1e6) }),
    solve: (step, question, host) =>
      refined(
        (refinement) => runner(new Path(step, refinement, host.kernels), step, question, host),
        question,
        "The method descent cannot take so many steps within its budget. Raise --budget, or ask for fewer.",
      ),
  };
}
