// Which collection new selects go to.

import { useCell } from "../cell.js";
import { Icon } from "../icons.js";
import { html } from "../ui.js";
import { choose, collections, target } from "./state.js";

export function MakeTarget({ id }) {
  const isTarget = useCell(target)?.id === id;
  return html`<button aria-pressed=${isTarget} onClick=${() => choose(id)}>
    <${Icon} name=${isTarget ? "check" : "plus"} />${isTarget ? "New selects go here" : "Put new selects here"}
  </button>`;
}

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
