// Downloading a collection for an editing program. The choices are kept for next time.

import { json, request } from "../api.js";
import { useCell } from "../cell.js";
import { Icon } from "../icons.js";
import { preference } from "../stored.js";
import { html, useState } from "../ui.js";
import { edit } from "./state.js";

const FORMATS = {
  "xml premiere": "Premiere Pro (XML)",
  "xml resolve": "DaVinci Resolve (XML)",
  "fcpxml final-cut": "Final Cut Pro (FCPXML)",
  edl: "EDL (CMX 3600)",
  otio: "OpenTimelineIO",
  csv: "Spreadsheet (CSV)",
  clips: "Clips (zip of MP4)",
  mp4: "One video (MP4)",
};
const choices = preference("vindex-export", { format: "xml premiere", handles: "0", from: "", to: "" });

// Gives the warnings.
async function download(collection, chosen) {
  const [format, editor] = chosen.format.split(" ");
  const [from, to] = [chosen.from.trim(), chosen.to.trim()];
  if (!from !== !to) throw new Error("Fill in both paths, or neither.");
  // It waits for its turn, so that a note that is still being saved is included.
  const { source } = await edit((store) => ({ source: store.exportRequest(collection.id) }));
  const response = await request("api/exports", json({ ...source, format, editor, handles: Number(chosen.handles), map_path: from ? { [from]: to } : {} }));
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: `${collection.name}.${format === "clips" ? "zip" : format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return JSON.parse(response.headers.get("Vindex-Warnings") ?? "[]");
}

export function Export({ collection, isEmpty }) {
  const chosen = useCell(choices);
  const [{ isBusy, warnings = [], error }, setOutcome] = useState({});
  const bound = (name) => ({ value: chosen[name], onInput: (event) => choices.set({ ...choices.get(), [name]: event.target.value }) });
  function submit(event) {
    event.preventDefault();
    if (isBusy) return;
    setOutcome({ isBusy: true });
    download(collection, choices.get()).then(
      (found) => setOutcome({ warnings: found }),
      (failure) => setOutcome({ error: failure }),
    );
  }
  return html`<form class="panel export" aria-label="Export" onSubmit=${submit}>
    <h2>Export</h2>
    <label>Format <select ...${bound("format")}>${Object.entries(FORMATS).map(([value, label]) => html`<option value=${value}>${label}</option>`)}</select></label>
    <label>Handles (s) <input type="number" min="0" step="any" ...${bound("handles")} /></label>
    <label>Path on the server <input placeholder="/mnt/footage" ...${bound("from")} /></label>
    <label>Path on your machine <input placeholder="/Volumes/footage" ...${bound("to")} /></label>
    <button class="primary" disabled=${isEmpty} aria-disabled=${isBusy}><${Icon} name="download" />${isBusy ? "Exporting…" : "Export"}</button>
    <div role="alert">${error && html`<p class="problem">${error.message}</p>`}${warnings.map((line) => html`<p class="caution">${line}</p>`)}</div>
  </form>`;
}
