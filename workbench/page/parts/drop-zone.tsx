import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

const hasFile = ({ dataTransfer }: DragEvent) => dataTransfer?.types.includes("Files") ?? false;

/** The whole page takes a file, before the editor can paste its text. */
export function DropZone({
  onFile,
  children,
}: {
  onFile: (file: File) => void;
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
    const file = event.dataTransfer!.files.item(0);
    if (file) onFile(file);
  }

  return (
    <div class="page" onDragOverCapture={hover} onDropCapture={drop}>
      {children}
      {isOver && (
        <div class="drop" onDragLeave={() => setOver(false)}>
          <p>Drop a data file to make it the table, or a model file to open it</p>
        </div>
      )}
    </div>
  );
}
