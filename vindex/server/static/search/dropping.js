// A picture that is dropped or pasted anywhere is searched for.

import { html, useEffect, useState } from "../ui.js";
import { searchPicture } from "./asking.js";

export function DropZone() {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const leaving = new AbortController();
    const on = (name, listener) => addEventListener(name, listener, { signal: leaving.signal });
    const ifFiles = (then) => (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover");
      then?.(event.dataTransfer.files[0]);
    };
    on("dragover", ifFiles());
    on("dragleave", ifFiles());
    on("drop", ifFiles(searchPicture));
    // Word and Excel copy a picture of the text along with it.
    on("paste", ({ clipboardData }) => clipboardData.types.includes("text/rtf") || searchPicture(clipboardData.files[0]));
    return () => leaving.abort();
  }, []);
  return isOver && html`<div class="drop-zone">Drop the picture to search for it</div>`;
}
