// What is indexed, what is being indexed, and what needs attention.

import { useCell } from "../cell.js";
import { useFacets } from "../filters/facets.js";
import { amount, bytes } from "../format.js";
import { useTitle } from "../notice.js";
import { searchable } from "../search/nothing.js";
import { status } from "../session.js";
import { html } from "../ui.js";
import { Files } from "./files.js";
import { Jobs } from "./jobs.js";

function Totals({ index }) {
  const facets = useFacets({}).value;
  const totals = {
    Videos: searchable(index).toLocaleString(),
    Footage: facets && amount(facets.seconds),
    Index: index.disk_bytes && bytes(index.disk_bytes),
    Model: index.model,
  };
  const remarks = index.attention.filter((text) => !text.includes("vindex list")); // The table below lists those.
  return html`<dl class="totals">
      ${Object.entries(totals).map(([name, value]) => Boolean(value) && html`<div class="panel"><dt>${name}</dt><dd>${value}</dd></div>`)}
    </dl>
    ${remarks.map((text) => html`<p class="caution">${text}</p>`)}`;
}

export function Library() {
  const { index, roots, access } = useCell(status);
  useTitle("Library");
  return html`<div class="view narrow">
    <div class="heading"><h1>Library</h1></div>
    ${index ? html`<${Totals} index=${index} />` : access && html`<p class="faint">Nothing is indexed yet.</p>`}
    ${roots?.length > 0 && html`<${Jobs} />`}
    ${roots?.length === 0 && access !== "restricted" &&
    html`<p class="faint">To index from this page, start the server with <code>--root FOLDER</code>.</p>`}
    ${index && html`<${Files} counts=${index.assets} />`}
  </div>`;
}
