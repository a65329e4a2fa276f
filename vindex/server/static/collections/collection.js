// One collection: its name and note, its selects, and their export.

import { Link, go } from "../address.js";
import { useAnswer } from "../answer.js";
import { useCell } from "../cell.js";
import { Field } from "../fields.js";
import { play } from "../footage/playing.js";
import { amount, joined, plural } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { Failure, Notice, useTitle } from "../notice.js";
import { usePlace } from "../place.js";
import { useLibraryVersion } from "../session.js";
import { complain } from "../toast.js";
import { html } from "../ui.js";
import { Export } from "./export.js";
import { Selects } from "./selects.js";
import { collections, currentStore, deleteCollection, edit, lastEdited } from "./state.js";
import { MakeTarget } from "./target.js";

const POLL_MILLISECONDS = 10_000; // A file may be removed or replaced without any change to the collection.

function Title({ collection }) {
  const { id, name, note } = collection;
  const change = (what) => edit((store) => store.change(id, what));
  const remove = () => deleteCollection(id).then((isDeleted) => isDeleted && go({ view: "collections" }, { replace: true }), complain);
  const keepAs = (part) => ({ name: `collection ${id} ${part}`, about: `The ${part} of the collection ${name}` });
  return html`<nav class="trail" aria-label="Back"><${Link} to=${{ view: "collections" }}>Collections<//><${Icon} name="right" /></nav>
    <div class="heading">
      <h1><${Field} keepAs=${keepAs("name")} class="plain" aria-label="Name" maxlength="200" value=${name} onSave=${(text) => change({ name: text.trim() })} /></h1>
      <${IconButton} icon="bin" label="Delete the collection" onClick=${remove} />
    </div>
    <${Field} tag="textarea" rows="1" keepAs=${keepAs("note")} class="plain" aria-label="Note on the collection" placeholder="Add a note" maxlength="10000"
      value=${note ?? ""} onSave=${(text) => change({ note: text })} />`;
}

export function Collection({ id }) {
  const revision = useCell(collections).list?.find((summary) => `${summary.id}` === id)?.revision;
  const version = `${revision} ${useLibraryVersion()}`;
  const answer = useAnswer(id, (signal) => currentStore().read(id, signal), { version, every: POLL_MILLISECONDS });
  const { value, error } = answer;
  const edited = useCell(lastEdited);
  const collection = value && edited?.id === value.id && edited.revision > value.revision ? edited : value;
  useTitle(collection?.name ?? "Collections");
  usePlace(Boolean(collection));
  if (error?.status === 404)
    return html`<${Notice} icon="collection" title="There is no such collection">
      <p>Someone may have deleted it.</p>
      <${Link} class="button" to=${{ view: "collections" }}>See all collections<//>
    <//>`;
  if (!collection) return error && html`<${Failure} ...${answer} />`;

  const usable = collection.selects.filter((select) => !select.problem);
  const unusable = collection.count - usable.length;
  const seconds = usable.reduce((sum, select) => sum + select.end - select.start, 0);
  const atHand = usable.find((select) => !select.offline && select.frame_rate);
  return html`<div class="view narrow collection">
    ${currentStore().isShared ? html`<${Title} collection=${collection} />` : html`<div class="heading"><h1>Selects</h1><p class="faint">Kept in this browser</p></div>`}
    <div class="columns">
      <section aria-label="Selects">
        <div class="heading">
          <p class="faint">${joined(plural(collection.count, "select"), seconds && amount(seconds), unusable && `${unusable} cannot be exported`)}</p>
          <div class="row">
            ${atHand && html`<button onClick=${() => play(atHand, { through: true })}><${Icon} name="play" />Play all</button>`}
            ${currentStore().isShared && html`<${MakeTarget} id=${collection.id} />`}
          </div>
        </div>
        <${Selects} collection=${collection} />
        ${!collection.count &&
        html`<${Notice} icon="collection" title="Nothing here yet"><p>Keep a moment with its + button, or press <kbd>S</kbd> on it.</p><//>`}
      </section>
      <${Export} collection=${collection} isEmpty=${!usable.length} />
    </div>
  </div>`;
}
