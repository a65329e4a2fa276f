// Every collection, and a way to start another.

import { Link, go, useParameters } from "../address.js";
import { useAnswer } from "../answer.js";
import { useCell } from "../cell.js";
import { NoPicture, Picture } from "../footage/picture.js";
import { joined, plural } from "../format.js";
import { usePlace } from "../place.js";
import { Failure, Notice, useTitle } from "../notice.js";
import { status } from "../session.js";
import { complain } from "../toast.js";
import { html } from "../ui.js";
import { Collection } from "./collection.js";
import { collections, create, currentStore, target } from "./state.js";

const MOST_COVERS = 48; // Each costs a request for its whole collection.

function Cover({ id, revision, children }) {
  const { value } = useAnswer(id, (signal) => currentStore().read(id, signal), { version: revision });
  const first = value?.selects.find((select) => !select.problem);
  return first ? html`<${Picture} moment=${first}>${children}<//>` : html`<${NoPicture} icon="collection">${children}<//>`;
}

function All() {
  const { list, error } = useCell(collections);
  const adding = useCell(target);
  useTitle("Collections");
  usePlace(Boolean(list));
  function submit(event) {
    event.preventDefault();
    create(event.target.elements.name.value.trim()).then(({ id }) => go({ view: "collections", id }), complain);
  }
  function tile({ id, name, note, count, revision }, at) {
    const badge = id === adding?.id && html`<span class="badge top left">New selects go here</span>`;
    return html`<div class="card" role="listitem" key=${id} data-tile=${id}>
      <${Link} class="open" to=${{ view: "collections", id }}>
        ${count && at < MOST_COVERS ? html`<${Cover} id=${id} revision=${revision}>${badge}<//>` : html`<${NoPicture} icon="collection">${badge}<//>`}
        <b class="ellipsis">${name}</b><small class="ellipsis">${joined(plural(count, "select"), note)}</small>
      <//>
    </div>`;
  }
  if (!list) return error && html`<${Failure} error=${error} />`;
  return html`<div class="view">
    <div class="heading">
      <h1>Collections</h1>
      <form class="row" onSubmit=${submit}>
        <input name="name" aria-label="Name of a new collection" placeholder="New collection" autocomplete="off" maxlength="200" required />
        <button class="primary">Create</button>
      </form>
    </div>
    <div class="grid" role="list">${list.map(tile)}</div>
    ${!list.length &&
    html`<${Notice} icon="collection" title="No collections yet">
      <p>Keep a moment with its + button, or press <kbd>S</kbd> on it. Everyone who works in this library shares the collections.</p>
    <//>`}
  </div>`;
}

export function Collections() {
  const parameters = useParameters();
  if (!useCell(status).access) return null;
  const id = currentStore().isShared ? parameters.get("id") : "selects";
  return id ? html`<${Collection} key=${id} id=${id} />` : html`<${All} />`;
}
