/** All that goes with the main picture: warnings, verdicts, numbers, more figures, and the way to get them again. */
import { fileNamed, lastPart, pathsIn } from "../../files.ts";
import type { Answer, Picture, Source } from "../../protocol.ts";
import { OWN_FILE } from "../catalogue.ts";
import { copy, download } from "../share.ts";
import type { Showing, Studio } from "../studio.ts";
import { LibraryFigure } from "./figure.tsx";
import { Icon } from "./icon.tsx";
import { Numbers } from "./numbers.tsx";

interface Props {
  showing: Showing;
  step: number;
  studio: Studio;
  source: Source;
  notify: (message: string) => void;
  onTargets: () => void;
  onTestRows: () => void;
}

function Notes({ picture: { warnings, verdicts } }: { picture: Picture }) {
  return (
    <>
      <div id="warnings">
        {warnings.map(({ method, message }) => (
          <p class="note warning">
            <b>Warning{method && ` (${method})`}.</b> {message}
          </p>
        ))}
      </div>
      {verdicts.map(({ grade, text }) => (
        <p class={`note ${grade}`}>{text}</p>
      ))}
    </>
  );
}

/** The files that the command reads, where they exist only on the page. */
function Ingredients({ source }: { source: Source }) {
  const data = pathsIn(source.text).flatMap((path) => {
    const file = fileNamed(path, source.data);
    return file ? [[path, file.bytes ?? file.text] as const] : [];
  });
  const files = [[OWN_FILE, source.text] as const, ...data];
  return (
    <p class="actions aside">
      The command reads
      {files.map(([path, content]) => (
        <button class="quiet" onClick={() => download(lastPart(path), content)}>
          <Icon name="download" />
          {path}
        </button>
      ))}
    </p>
  );
}

function Reproduction({
  view,
  picture,
  studio,
  source,
  notify,
}: Props & Pick<Answer, "view"> & { picture: Picture }) {
  const commands = picture.commands.join("\n");
  async function save(format: "csv" | "json"): Promise<void> {
    download(`${view}.${format}`, (await studio.careful.bench.serialize(format))!);
  }
  return (
    <section class="reproduction">
      <h2>The same from the command line</h2>
      <pre tabIndex={0}>{commands.split(/(\s)/).map((word, k) => (k % 2 ? word : <span>{word}</span>))}</pre>
      <p class="aside">{picture.efforts.join(" · ")}</p>
      <div class="actions">
        <button onClick={async () => notify(await copy(commands, "The command is copied."))}>
          <Icon name="copy" />
          Copy the command
        </button>
        {(["csv", "json"] as const).map((format) => (
          <button onClick={() => save(format)}>
            <Icon name="download" />
            Data as {format.toUpperCase()}
          </button>
        ))}
      </div>
      {source.file === OWN_FILE && <Ingredients source={source} />}
    </section>
  );
}

export function Details(props: Props) {
  const { answer, isStale, mistakes } = props.showing;
  const picture = answer?.picture;
  if (!picture) return <section class="details" />;
  const [isFresh, isFinal] = [!isStale && mistakes.length === 0, answer.quality === "final"];
  return (
    <section class={`details ${isFresh ? "fresh" : "stale"}`} aria-label="Details">
      <Notes picture={picture} />
      {answer.wantsTargets && (
        <p class="note">
          With one target, there is no contest to map.{" "}
          <button onClick={props.onTargets}>Make each optimum a target</button>
        </p>
      )}
      {answer.wantsTestRows && (
        <p class="note">
          This is the cost on the rows that it learns from.{" "}
          <button onClick={props.onTestRows}>Hold out rows for a test cost</button>
        </p>
      )}
      <Numbers picture={picture} step={props.step} isFinal={isFinal} />
      {picture.findings.map((finding) => (
        <p class="finding">{finding}</p>
      ))}
      {picture.figures.slice(picture.film ? 0 : 1).map((figure) => (
        <LibraryFigure key={figure.id} figure={figure} />
      ))}
      {isFinal && isFresh && <Reproduction {...props} view={answer.view} picture={picture} />}
    </section>
  );
}
