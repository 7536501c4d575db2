import { FileUp } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";

import { Empty } from "../parts/basics";

/** Takes files that are dropped anywhere on the page. */
export function DropZone({ onDrop }: { onDrop: (files: File[]) => void }): ReactNode {
  const [isOver, setOver] = useState(false);
  const handle = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    // The editor would paste the file's text.
    event.preventDefault();
    event.stopPropagation();
    setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
    if (event.type === "drop") onDrop([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, (event) => handle(event), { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return (
    isOver && (
      <div className="drop-zone">
        <Empty icon={FileUp} title="Drop a file to make a table">
          <p>CSV, JSON or Parquet</p>
        </Empty>
      </div>
    )
  );
}
