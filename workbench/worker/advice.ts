/** The library advises with the flags and commands of the command line. The page has a control or a tab for each. */
import type { MethodName } from "weightspace";
import { VIEW_OF, type ViewName, VIEWS } from "../views.ts";

const tab = (view: ViewName) => `the view “${VIEWS[view].title}”`;

/** In order. The slider "effort" raises both the budget and the learners, and the page always gives the steps. */
const WORDINGS: [RegExp, string][] = [
  [/--budget,? or (--walkers|lower --tolerance)/g, "--budget"],
  [/--budget, or (--steps if you gave it|give --steps)/g, "--steps"],
  [/ or a smaller --grid/g, ""],
  [/(A|a) larger --budget/g, "$1 higher effort"],
  [/More --walkers (lower it|may meet it)/g, "Raise the effort"],
  [/More --steps/g, "More steps"],
  [/--(budget|walkers)/g, "the effort"],
  [/Allow them with --steps/g, "Raise the steps"],
  [/which --steps allows/g, "so raise the steps"],
  [/--steps/g, "the steps"],
  [/fewer walkers or steps/g, "less effort or fewer steps"],
  [/simulation with few walkers/g, "the method simulation"],
  [/add --order (\w+)/g, "choose the order $1"],
  [/change --start or --target/g, "move the start, or change the target in the model"],
  [/--start there/g, "start there"],
  [/, as in --start "\w+=([^"]*)"/g, ", such as $1 in the model"],
  [/fix the rate with --set rate=…/g, "give the model a constant rate"],
  [/(If it is not, give|Give) --coordinate [^,]*, or raise/g, "Raise"],
  [/, or in --expect| or --expect/g, ""],
  [/ and each --expect are/g, " is"],
  [/ask evolve --at or equilibrium with --method/g, "tick --method"],
  [/ To keep the schedule, give its constants in over\./g, ""],
  [/(Narrow the range)s,( or)? tune fewer names/g, "$1"],
  [/ask the question there to see why/g, "try such a rate in another view to see why"],
  [/--method ([\w-]+) insists on it/g, "Tick the method $1 to insist on it"],
  [/--method/g, "the method"],
  [/\b([Uu]se|[Tt]ry|Ask|as|or) evolve\b/g, `$1 ${tab("curve")}`],
  [/\b([Uu]se) equilibrium\b/g, `$1 ${tab("equilibrium")}`],
  [/(?<=”) or passage\b/g, ` or ${tab("passage")}`],
];

/** What is left has no control. A user's formula has its minus signs within quotes, or beside other signs. */
const FLAG =
  /(^|\s)--(tolerance|grid|precision|backend|seed|coordinate|expect|at|set|start|target|order|paths|maps)\b/;
const SENTENCES = /(?<=\.) (?=[A-Z-])/;

/** With the tab that has the method, if this one does not. */
function withPlaces(text: string, view: ViewName): string {
  const { methods, question } = VIEWS[view];
  const other = VIEW_OF[question];
  return text.replace(
    /(?<=\b(?:[Uu]se|or|Tick) )the method ([\w-]+)(?: or ([\w-]+))?/g,
    (words, ...named: MethodName[]) =>
      other === view || named.slice(0, 2).some((method) => methods.includes(method))
        ? words
        : `${words} in ${tab(other)}`,
  );
}

export function inPageWords(message: string, view?: ViewName): string {
  // A search sizes its own runs, by the effort.
  const own =
    view === "best"
      ? message.replace(/(--budget,? or (give )?)?--steps( if you gave it)?/g, "--budget")
      : message;
  const reworded = WORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), own);
  const kept = reworded.split(SENTENCES).filter((sentence) => !FLAG.test(sentence));
  const text = kept.length > 0 ? kept.join(" ") : reworded;
  return view ? withPlaces(text, view) : text;
}
