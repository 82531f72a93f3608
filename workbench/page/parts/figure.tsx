import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { Figure as Drawn } from "weightspace/plot";
import type { Picture } from "../../protocol.ts";
import { download } from "../share.ts";
import { Icon } from "./icon.tsx";

interface Props extends Pick<Drawn, "id" | "title" | "caption"> {
  /** The first SVG among them is what is downloaded. */
  children: ComponentChildren;
}

export function Figure({ id, title, caption, children }: Props) {
  const content = useRef<HTMLDivElement>(null);
  const save = () =>
    download(`${id}.svg`, new XMLSerializer().serializeToString(content.current!.querySelector("svg")!));
  return (
    <figure id={id}>
      <div ref={content}>{children}</div>
      <figcaption>
        <button class="quiet" aria-label={`Download the figure: ${title}`} onClick={save}>
          <Icon name="download" />
          SVG
        </button>
        <p>
          <b>{title}.</b> {caption}
        </p>
      </figcaption>
    </figure>
  );
}

/** The library escapes whatever text of the user's is in its SVG. */
export function LibraryFigure({
  figure,
  children,
}: {
  figure: Picture["figures"][number];
  /** Drawn over it, in its own pixels. */
  children?: ComponentChildren;
}) {
  const { svg, width, height, share } = figure;
  const [style, markup] = [{ width: `${100 * share}%` }, { __html: svg }];
  return (
    <Figure {...figure}>
      {children ? (
        <div class="drawing" style={style}>
          <svg {...{ width, height }} viewBox={`0 0 ${width} ${height}`}>
            <g dangerouslySetInnerHTML={markup} />
            {children}
          </svg>
        </div>
      ) : (
        <div class="drawing" style={style} dangerouslySetInnerHTML={markup} />
      )}
    </Figure>
  );
}
