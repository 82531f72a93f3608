/** A table's first rows, over which the user says what each column is for. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { TableReading } from "weightspace";
import type { Choice, DataFile, Edit, Preview, Recipient, Selection, Slot, Source } from "../../protocol.ts";
import type { Studio } from "../studio.ts";
import { Icon } from "./icon.tsx";

type Column = Preview["table"]["columns"][number];

interface Props {
  file: DataFile;
  source: Source;
  studio: Studio;
  onEdit: (edit: Required<Edit>, isNewRule: boolean) => void;
  onClose: () => void;
}

const choiceFor = (recipient: Recipient): Choice => ({
  recipient,
  selections: recipient.slots.map(({ named }) => named),
  isStandardized: recipient.isStandardized,
});

function labelOf({ name, role, takesMany }: Slot): string {
  if (!role) return name;
  return `${role === "outcome" ? "Outcome" : takesMany ? "Predictors" : "Predictor"} (${name})`;
}

/** Whether a slot reads this column as 1 for one value and 0 for the others. */
const isTested = ({ coding, takesMany }: Slot, { isNumeric, categories }: Column) =>
  !!categories?.length && (coding === "indicator" || (!coding && !takesMany && !isNumeric));

/** A column has one use, so it leaves any other slot that had it. */
function selected(choice: Choice, place: number, selection: Selection): Choice {
  const without = (old: Selection) => ({
    ...old,
    headers: old.headers.filter((own) => !selection.headers.includes(own)),
  });
  return {
    ...choice,
    selections: choice.selections.map((old, k) => (k === place ? selection : without(old))),
  };
}

interface ColumnsProps {
  columns: Column[];
  choice: Choice;
  onChoose: (choice: Choice) => void;
}

function SlotRow({ columns, choice, onChoose, place }: ColumnsProps & { place: number }) {
  const [slot, { headers }] = [choice.recipient.slots[place], choice.selections[place]];
  const select = (own: Column[]) => {
    const category =
      own.length === 1 && isTested(slot, own[0]) ? own[0].categories!.toSorted().at(-1) : undefined;
    onChoose(selected(choice, place, { headers: own.map(({ header }) => header), category }));
  };
  const toggle = (column: Column) =>
    select(
      slot.takesMany
        ? columns.filter((each) => headers.includes(each.header) !== (each === column))
        : [column],
    );
  const taken = choice.selections.flatMap((other, k) => (k === place ? [] : other.headers));
  return (
    <tr class="slot">
      <th scope="row">
        {labelOf(slot)}
        {slot.takesMany && headers.length === 0 && (
          <button
            class="quiet"
            onClick={() => select(columns.filter((own) => own.isNumeric && !taken.includes(own.header)))}
          >
            All
          </button>
        )}
        {(slot.takesMany || slot.isDrawn) && headers.length > 0 && (
          <button class="quiet" onClick={() => select([])}>
            None
          </button>
        )}
      </th>
      {columns.map((column) => (
        <td>
          <label>
            <input
              type={slot.takesMany ? "checkbox" : "radio"}
              name={`slot ${place}`}
              aria-label={`${labelOf(slot)}: ${column.header}`}
              checked={headers.includes(column.header)}
              disabled={slot.coding && !column.categories?.length}
              onChange={() => toggle(column)}
            />
          </label>
        </td>
      ))}
    </tr>
  );
}

function Columns(props: ColumnsProps) {
  const { columns, choice } = props;
  const used = new Set(choice.selections.flatMap(({ headers }) => headers));
  const classOf = ({ header }: Column) => (used.has(header) ? "used" : "");
  const places = [...choice.recipient.slots.keys()];
  const isOutcome = (place: number) => Number(choice.recipient.slots[place].role === "outcome");
  return (
    <div class="sheet" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th />
            {columns.map((column) => (
              <th scope="col" class={classOf(column)}>
                {column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {places
            .sort((a, b) => isOutcome(b) - isOutcome(a))
            .map((place) => (
              <SlotRow {...props} place={place} />
            ))}
          {columns[0].cells.map((_, row) => (
            <tr>
              <th>{row === 0 && <span class="aside">First rows</span>}</th>
              {columns.map((column) => (
                <td class={classOf(column)}>{column.cells[row]}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface MenuProps {
  label: string;
  options: string[];
  /** The place of the chosen one. */
  chosen: number;
  onChoose: (place: number) => void;
}

function Menu({ label, options, chosen, onChoose }: MenuProps) {
  return (
    <label>
      {label}
      <select aria-label={label} onChange={({ currentTarget }) => onChoose(currentTarget.selectedIndex)}>
        {options.map((option, k) => (
          <option selected={k === chosen}>{option}</option>
        ))}
      </select>
    </label>
  );
}

/** What else the chosen columns need to be told. */
function Coding({ columns, choice, onChoose }: ColumnsProps) {
  const menus = choice.selections.map(({ headers, category }, place) => {
    const options = columns.find(({ header }) => header === headers[0])?.categories;
    if (category === undefined || !options) return null;
    const choose = (k: number) => onChoose(selected(choice, place, { headers, category: options[k] }));
    return (
      <Menu
        label={`Count as 1 where ${headers[0]} is`}
        options={options}
        chosen={options.indexOf(category)}
        onChoose={choose}
      />
    );
  });
  const hasRoles = choice.recipient.slots.some(({ role }) => role);
  return (
    <div class="actions">
      {menus}
      <label>
        <input
          type="checkbox"
          checked={choice.isStandardized}
          onChange={() => onChoose({ ...choice, isStandardized: !choice.isStandardized })}
        />
        Standardize the {hasRoles ? "predictors" : "columns"}
      </label>
    </div>
  );
}

const MARKS = [undefined, ".", ","] as const;

function Format({
  reading,
  table,
  onRead,
}: Pick<Preview, "reading"> & Partial<Pick<Preview, "table">> & { onRead: (reading: TableReading) => void }) {
  const { sheets = [], hasHeaders = true } = table ?? {};
  return (
    <div class="actions aside">
      {sheets.length > 1 && (
        <Menu
          label="Sheet"
          options={sheets}
          chosen={sheets.indexOf(reading.sheet ?? sheets[0])}
          onChoose={(k) => onRead({ sheet: sheets[k] })}
        />
      )}
      <label>
        <input
          type="checkbox"
          checked={hasHeaders}
          onChange={() => onRead({ ...reading, header: !hasHeaders })}
        />
        The file has headers
      </label>
      <Menu
        label="Decimal mark"
        options={["as the file shows", "point", "comma"]}
        chosen={MARKS.indexOf(reading.decimal)}
        onChoose={(k) => onRead({ ...reading, decimal: MARKS[k] })}
      />
    </div>
  );
}

function lackIn({ recipient: { slots }, selections }: Choice): string | undefined {
  const empty = slots.filter(({ isDrawn }, k) => !isDrawn && selections[k].headers.length === 0);
  if (empty.length > 0) return `Still to choose: ${empty.map(labelOf).sort().join(", ")}.`;
  return selections.some(({ headers }) => headers.length > 0)
    ? undefined
    : "Choose a column. A name without one is still drawn at random.";
}

export function TablePreview({ file, source, studio, onEdit, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [asked, setAsked] = useState<{ file: DataFile; reading: TableReading }>();
  const [shown, setShown] = useState<{ preview: Preview; choice: Choice }>();
  const [problem, setProblem] = useState<string>();
  const [isBusy, setBusy] = useState(true);
  const reading = asked?.file === file ? asked.reading : undefined;
  useLayoutEffect(() => dialog.current!.showModal(), []);

  /** Only the latest request is heard, and none once the dialog is closed. */
  const latest = useRef<unknown>(undefined);
  function hear<T>(request: Promise<T>, use: (reply: T) => void, onFailure?: () => void): void {
    latest.current = request;
    setBusy(true);
    setProblem(undefined);
    const heard =
      <R,>(act: (reply: R) => void) =>
      (reply: R) => {
        if (latest.current !== request) return;
        setBusy(false);
        act(reply);
      };
    request.then(
      heard(use),
      heard(({ message }: Error) => (setProblem(message), onFailure?.())),
    );
  }

  useEffect(() => {
    const show = (preview: Preview) =>
      setShown((old) => {
        const headersOf = ({ table }: Preview) => JSON.stringify(table.columns.map(({ header }) => header));
        const isAlike = old && headersOf(old.preview) === headersOf(preview);
        return { preview, choice: isAlike ? old.choice : choiceFor(preview.recipients[0]) };
      });
    const request = studio.quick.call((bench) => bench.preview(source, file, reading));
    hear(request, show, () => setShown(undefined));
    return () => (latest.current = undefined);
  }, [file, reading]);

  function submit({ preview, choice }: NonNullable<typeof shown>): void {
    const request = studio.quick.call((bench) => bench.withTable(source, file, preview, choice));
    hear(request, ({ text, notice }) =>
      text === undefined ? setProblem(notice) : onEdit({ text, notice }, choice.recipient.isNew),
    );
  }

  function body({ preview, choice }: NonNullable<typeof shown>) {
    const {
      recipients,
      table: { columns },
    } = preview;
    if (!columns[0]?.cells.length) return <p class="note warning">{file.name} has no rows of data.</p>;
    const onChoose = (next: Choice) => (setShown({ preview, choice: next }), setProblem(undefined));
    return (
      <>
        <div class="actions">
          <Menu
            label="Model"
            options={recipients.map(({ title }) => title)}
            chosen={recipients.findIndex(({ title }) => title === choice.recipient.title)}
            onChoose={(k) => onChoose(choiceFor(recipients[k]))}
          />
        </div>
        <Columns {...{ columns, choice, onChoose }} />
        <Coding {...{ columns, choice, onChoose }} />
      </>
    );
  }

  const lack = shown && lackIn(shown.choice);
  return (
    <dialog ref={dialog} class="preview" aria-labelledby="preview" onClose={onClose}>
      <div class="bar">
        <h2 id="preview">The columns of {file.name}</h2>
        <button class="quiet" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </div>
      <section>
        {shown && body(shown)}
        <Format
          reading={reading ?? shown?.preview.reading ?? {}}
          table={shown?.preview.table}
          onRead={(next) => setAsked({ file, reading: next })}
        />
        {problem && (
          <p class="note poor" role="alert">
            {problem}
          </p>
        )}
        <div class="actions">
          <button
            class="main"
            disabled={!shown || isBusy || lack !== undefined}
            onClick={() => submit(shown!)}
          >
            Use this table
          </button>
          <button onClick={onClose}>Cancel</button>
          <span class="aside" aria-live="polite">
            {isBusy ? "Reading the file…" : lack}
          </span>
        </div>
      </section>
    </dialog>
  );
}
