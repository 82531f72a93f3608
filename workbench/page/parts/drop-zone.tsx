import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

const hasFile = ({ dataTransfer }: DragEvent) => dataTransfer?.types.includes("Files") ?? false;

/** The whole page takes files, before the editor can paste their text. */
export function DropZone({
  onFiles,
  children,
}: {
  onFiles: (files: File[]) => void;
  children: ComponentChildren;
}) {
  const [isOver, setOver] = useState(false);

  function hover(event: DragEvent): void {
    if (!hasFile(event)) return;
    event.preventDefault();
    setOver(true);
  }

  function drop(event: DragEvent): void {
    if (!hasFile(event)) return;
    event.preventDefault();
    event.stopPropagation();
    setOver(false);
    onFiles([...event.dataTransfer!.files]);
  }

  return (
    <div class="page" onDragOverCapture={hover} onDropCapture={drop}>
      {children}
      {isOver && (
        <div class="drop" onDragLeave={() => setOver(false)}>
          <p>Drop a data file, a model file, or both</p>
        </div>
      )}
    </div>
  );
}
