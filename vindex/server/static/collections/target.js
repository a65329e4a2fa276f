// Which collection new selects go to.

import { useCell } from "../cell.js";
import { html } from "../ui.js";
import { choose, collections, target } from "./state.js";

export function TargetChoice() {
  const { list = [] } = useCell(collections);
  const now = useCell(target);
  if (list.length < (now ? 2 : 1)) return null;
  return html`<label class="tick">
    Add to
    <select value=${now?.id ?? ""} onChange=${(event) => choose(list.find(({ id }) => `${id}` === event.target.value).id)}>
      ${!now && html`<option value="" disabled>Selects (new)</option>`}
      ${list.map(({ id, name }) => html`<option key=${id} value=${id}>${name}</option>`)}
    </select>
  </label>`;
}
