/** The view's main picture, or the reason that it has none. */
import type { Scheme } from "weightspace/plot";
import type { Answer } from "../../protocol.ts";
import { MapMarks } from "../stage/map-marks.tsx";
import { Player, type PlayerProps } from "../stage/player.tsx";
import type { Showing } from "../studio.ts";
import { LibraryFigure } from "./figure.tsx";
import { Headline, Status } from "./status.tsx";

interface Props extends Pick<PlayerProps, "pausedAt" | "onPause" | "onStep" | "onStart"> {
  showing: Showing;
  width: number;
  scheme: Scheme;
  visit: number;
  onTargets: () => void;
  onRate: (rate: number) => void;
}

/** A figure is drawn narrower than its place and scaled up, so that its type can be read across a room. */
export function figureWidth(room: number): number {
  return Math.round(Math.max(280, Math.min(room, 420 + 0.38 * room)));
}

function Shown({ answer, ...props }: Props & { answer: Answer }) {
  const { picture, refusal, wantsTargets } = answer;
  if (picture?.film)
    return (
      <Player
        key={props.visit}
        {...props}
        film={picture.film}
        isStale={props.showing.isStale}
        width={figureWidth(props.width)}
      />
    );
  const figure = picture?.figures.at(0);
  if (figure && picture?.landmarks)
    return (
      <LibraryFigure figure={{ ...figure, caption: `${figure.caption} Click on a panel to set the start.` }}>
        <MapMarks {...props} frames={figure.frames} landmarks={picture.landmarks} />
      </LibraryFigure>
    );
  if (figure) return <LibraryFigure figure={figure} />;
  const waiting = answer.view === "best" ? "Trying one rate after another…" : "Refining…";
  const nothing = answer.quality === "final" ? "There is nothing to draw. The notes say why." : waiting;
  return (
    <div class="blank">
      <p>{refusal ?? nothing}</p>
      {wantsTargets && <button onClick={props.onTargets}>Make each optimum a target</button>}
    </div>
  );
}

export function Viewer(props: Props) {
  const { showing } = props;
  const { answer, mistakes, failure, isStale } = showing;
  const { headline, standing, bestRate } = answer?.picture ?? {};
  const freshness = mistakes.length > 0 || isStale ? "stale" : "fresh";
  return (
    <>
      <div class="outcome">
        <Status showing={showing} />
        {headline && (
          <p class={`headline ${freshness}`}>
            <Headline {...headline} />
            {bestRate !== undefined && <button onClick={() => props.onRate(bestRate)}>Use this rate</button>}
          </p>
        )}
      </div>
      {failure !== undefined && <p class="note poor">{failure}</p>}
      <div class={freshness}>
        {standing?.alarm && (
          <p class={`note alarm ${standing.grade === "poor" ? "poor" : "warning"}`}>{standing.alarm}</p>
        )}
        {answer ? <Shown answer={answer} {...props} /> : <div class="blank" />}
      </div>
    </>
  );
}
