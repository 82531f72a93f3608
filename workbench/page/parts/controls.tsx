/** The sliders and the choices. Every setting that is in force has one, so that it can be taken back. */
import { ticks } from "d3-array";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Answer, Knob, Outline, Scales, Settings, Span } from "../../protocol.ts";
import { MOST_EFFORT, MOST_STEPS, type ViewName } from "../../views.ts";
import { ladderOf, rateLadder, stepLadder } from "../ladder.ts";
import { aimOf, ORDERS } from "../settings.ts";
import { Methods } from "./methods.tsx";
import { Slider } from "./slider.tsx";

interface Props {
  outline: Outline;
  answer: Answer | undefined;
  settings: Settings;
  view: ViewName;
  choose: (changes: Partial<Settings>) => void;
  move: (to: Pick<Settings, "aim">) => void;
}

const START_NOTCHES = 100;
const AIMS = {
  evolve: "the measure after the steps",
  equilibrium: "the measure in the long run",
  passage: "the mean time to a target",
};
const EFFORTS = [1, 2, 5, 10, 20, 50, MOST_EFFORT];

/** A user's name may be `constructor`. */
const own = (values: Record<string, number>, name: string) =>
  Object.hasOwn(values, name) ? values[name] : undefined;

function replaced(values: Record<string, number>, name: string, value: number | undefined) {
  const others = Object.entries(values).filter(([other]) => other !== name);
  return Object.fromEntries(value === undefined ? others : [...others, [name, value]]);
}

const countUpTo = (most: number, value: number | undefined) =>
  value === undefined ? undefined : Math.min(most, Math.max(1, Math.round(value)));

function Choice<T extends string>(props: {
  name: string;
  value: T;
  /** Value → its words. */
  options: Partial<Record<T, string>>;
  onChange: (value: T) => void;
}) {
  return (
    <label class="choice">
      {props.name}
      <select value={props.value} onChange={({ currentTarget }) => props.onChange(currentTarget.value as T)}>
        {Object.entries(props.options).map(([value, words]) => (
          <option value={value}>{words as string}</option>
        ))}
      </select>
    </label>
  );
}

function Rule({ outline: { knobs, order }, settings, view, choose }: Props) {
  const { set } = settings;
  const slider = (knob: Knob) => (
    <Slider
      key={knob.name}
      name={knob.name}
      value={own(set, knob.name) ?? knob.value}
      ladder={ladderOf(knob)}
      isWhole={knob.isWhole}
      isChanged={own(set, knob.name) !== undefined}
      onChange={(value) => choose({ set: replaced(set, knob.name, value) })}
    />
  );
  return (
    <fieldset>
      <legend>The rule</legend>
      {!knobs.some(({ name }) => name === "rate") && (
        <p class="aside">The rate follows a schedule. A constant in it has a slider.</p>
      )}
      {knobs.filter(({ name }) => name !== "rate" || view !== "best").map(slider)}
      {order && (
        <Choice
          name="order of the rows"
          value={settings.order ?? order}
          options={ORDERS}
          onChange={(chosen) => choose({ order: chosen === order ? undefined : chosen })}
        />
      )}
    </fieldset>
  );
}

/** An empty field stands for the model's own. */
function Measure({ outline, settings: { measure = "" }, choose }: Props) {
  // The page is drawn again many times a second, which must not undo what is being typed.
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => void (field.current!.value = measure), [measure]);
  return (
    <label class="choice" title="A formula of the weights, or a name under “let”. Its mean is shown.">
      measure
      <input
        ref={field}
        placeholder={outline.measure}
        spellcheck={false}
        autocapitalize="off"
        onChange={({ currentTarget }) => choose({ measure: currentTarget.value.trim() || undefined })}
      />
    </label>
  );
}

function Search(props: Props) {
  const { outline, settings, choose, move } = props;
  const end = (name: "lowest" | "highest", k: number) => (
    <Slider
      key={name}
      name={`${name} rate`}
      value={settings[name] ?? outline.rates[k]}
      ladder={rateLadder(outline.rates[k])}
      isChanged={settings[name] !== undefined}
      onChange={(value) => choose({ [name]: value })}
    />
  );
  return (
    <fieldset>
      <legend>The search</legend>
      <Choice
        name="make least"
        value={aimOf(settings, outline)}
        options={Object.fromEntries(outline.aims.map((aim) => [aim, AIMS[aim]]))}
        onChange={(aim) => move({ aim })}
      />
      {aimOf(settings, outline) !== "passage" && <Measure {...props} />}
      {(["lowest", "highest"] as const).map(end)}
    </fieldset>
  );
}

/** Those that are drawn, and any other that has been set. */
function startsOf({ outline: { weights }, answer, settings: { start } }: Props): Scales["starts"] {
  const drawn = answer?.scales?.starts.filter(({ weight }) => weights.includes(weight)) ?? [];
  const others = Object.entries(start).filter(
    ([name]) => weights.includes(name) && !drawn.some(({ weight }) => weight === name),
  );
  // A power of ten, so that the span stays put while the slider moves within it.
  const reachOf = (at: number) => 10 ** Math.max(0, Math.ceil(Math.log10(Math.abs(at))));
  return [
    ...drawn,
    ...others.map(([weight, at]) => ({ weight, at, span: [-reachOf(at), reachOf(at)] as Span })),
  ];
}

function Run(props: Props) {
  const { outline, answer, settings, view, choose } = props;
  const { start, steps, effort } = settings;
  const hasSteps = view === "best" ? aimOf(settings, outline) === "evolve" : view !== "map";
  const usualSteps = answer?.scales?.steps ?? steps;
  const startSlider = ({ weight, span, at }: Scales["starts"][number]) => (
    <Slider
      key={weight}
      name={`start of ${weight}`}
      value={own(start, weight) ?? at}
      ladder={ticks(...span, START_NOTCHES)}
      isChanged={own(start, weight) !== undefined}
      onChange={(value) => choose({ start: replaced(start, weight, value) })}
    />
  );
  return (
    <fieldset>
      <legend>The run</legend>
      {view === "curve" && <Measure {...props} />}
      {startsOf(props).map(startSlider)}
      {hasSteps && usualSteps !== undefined && (
        <Slider
          key="steps"
          name="steps"
          value={steps ?? usualSteps}
          ladder={stepLadder(usualSteps, MOST_STEPS)}
          isWhole
          isChanged={steps !== undefined}
          onChange={(value) => choose({ steps: countUpTo(MOST_STEPS, value) })}
        />
      )}
      <Slider
        key="effort"
        name="effort"
        value={effort ?? 1}
        ladder={EFFORTS}
        isWhole
        isChanged={effort !== undefined}
        onChange={(value) => choose({ effort: countUpTo(MOST_EFFORT, value) })}
      />
    </fieldset>
  );
}

export function Controls({ outline, ...rest }: Omit<Props, "outline"> & Partial<Pick<Props, "outline">>) {
  const { answer, view, settings, choose } = rest;
  const props = outline && { ...rest, outline };
  return (
    <aside class="controls" aria-label="Settings">
      {props && view === "best" && <Search {...props} />}
      {props && <Rule {...props} />}
      {props && <Run {...props} />}
      {answer?.view === view && answer.offers && (
        <Methods
          view={view}
          offers={answer.offers}
          chosen={settings.methods}
          onChoose={(methods) => choose({ methods })}
        />
      )}
    </aside>
  );
}
