// One collection: its name and note, its selects, and their export.

import { Link, go, usePlace } from "../address.js";
import { useAnswer } from "../answer.js";
import { useCell } from "../cell.js";
import { Field } from "../fields.js";
import { amount, joined, plural } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { Failure, Notice, useTitle } from "../notice.js";
import { complain } from "../toast.js";
import { html } from "../ui.js";
import { Export } from "./export.js";
import { Selects } from "./selects.js";
import { changes, collections, edit, shelf } from "./state.js";
import { MakeTarget } from "./target.js";

const POLL_MILLISECONDS = 10_000; // A file may be removed or replaced without any change to the collection.

function Title({ collection }) {
  const { id, name, note, count } = collection;
  const change = (what) => edit((store) => store.change(id, what));
  function remove() {
    if (count && !confirm(`Delete “${name}” and its ${plural(count, "select")}, for everyone? The footage is not touched.`)) return;
    edit((store) => store.remove(id)).then(() => go({ view: "collections" }, { replace: true }), complain);
  }
  return html`<nav class="trail" aria-label="Back"><${Link} to=${{ view: "collections" }}>Collections<//><${Icon} name="right" /></nav>
    <div class="heading">
      <h1><${Field} mustKeep class="plain" aria-label="Name" maxlength="200" value=${name} onSave=${(text) => change({ name: text.trim() })} /></h1>
      <${IconButton} icon="bin" label="Delete the collection" onClick=${remove} />
    </div>
    <${Field} tag="textarea" rows="1" mustKeep class="plain" aria-label="Note on the collection" placeholder="Add a note" maxlength="10000"
      value=${note ?? ""} onSave=${(text) => change({ note: text })} />`;
}

export function Collection({ id }) {
  const version = useCell(collections).list?.find((one) => `${one.id}` === id)?.revision;
  const answer = useAnswer(id, (signal) => shelf().read(id, signal), { version, every: POLL_MILLISECONDS });
  const { value, error } = answer;
  const edited = useCell(changes);
  const collection = value && edited?.id === value.id && edited.revision > value.revision ? edited : value;
  useTitle(collection?.name ?? "Collections");
  usePlace(Boolean(collection));
  if (error?.status === 404)
    return html`<${Notice} icon="collection" title="There is no such collection">
      <p>Someone may have deleted it.</p>
      <${Link} class="button" to=${{ view: "collections" }}>See all collections<//>
    <//>`;
  if (!collection) return error && html`<${Failure} ...${answer} />`;

  const living = collection.selects.filter((one) => !one.problem);
  const dead = collection.count - living.length;
  const seconds = living.reduce((sum, one) => sum + one.end - one.start, 0);
  return html`<div class="view narrow collection">
    ${shelf().isShared ? html`<${Title} collection=${collection} />` : html`<div class="heading"><h1>Selects</h1><p class="faint">Kept in this browser</p></div>`}
    <div class="columns">
      <section aria-label="Selects">
        <div class="heading">
          <p class="faint">${joined(plural(collection.count, "select"), seconds && amount(seconds), dead && `${dead} cannot be exported`)}</p>
          ${shelf().isShared && html`<${MakeTarget} id=${collection.id} />`}
        </div>
        <${Selects} collection=${collection} />
        ${!collection.count &&
        html`<${Notice} icon="collection" title="Nothing here yet"><p>Keep a moment with its + button, or press <kbd>S</kbd> on it.</p><//>`}
      </section>
      <${Export} collection=${collection} isEmpty=${!living.length} />
    </div>
  </div>`;
}
