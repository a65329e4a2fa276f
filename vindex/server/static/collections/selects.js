// A collection's selects in order, each of which can be played, trimmed, noted, moved and removed.

import { closePlayer, playerAddress } from "../address.js";
import { Field } from "../fields.js";
import { NoPicture, Picture } from "../footage/picture.js";
import { play, usePlaylist } from "../footage/playing.js";
import { amount, keyOf, nameOf, range } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { useIsOffline } from "../session.js";
import { complain, toast } from "../toast.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { edit, removeSelect, savePoints } from "./state.js";

const PROBLEMS = {
  removed: "Its video is no longer in the library, so it is left out of exports.",
  replaced: "Its file now holds other footage, so it is left out of exports.",
};

function Select({ select, at, count, isOffline, onChange, onRemove, onGrab, ...rest }) {
  const { problem, start_timecode, end_timecode } = select;
  const badges = html`${isOffline && html`<span class="badge top left offline">offline</span>`}
    <span class="badge bottom right" aria-hidden="true">${amount(select.end - select.start)}</span>`;
  const keepAs = { name: keyOf(select), about: `Your note on ${nameOf(select)}, ${range(select)},` };
  // The next row moves under the pointer, where the second click of a double-click would remove it too.
  const remove = (event) => event.detail < 2 && onRemove();
  const move = (icon, label, position) => {
    const isPossible = position >= 0 && position < count;
    return html`<${IconButton} icon=${icon} label=${label} aria-disabled=${!isPossible} onClick=${() => isPossible && onChange({ position }).catch(complain)} />`;
  };
  return html`<li data-tile=${keyOf(select)} ...${rest}>
    <span class="grip" draggable=${true} onDragStart=${onGrab} title="Drag to move"><small>${at + 1}</small><${Icon} name="grip" /></span>
    ${problem
      ? html`<${NoPicture}><span class="badge top left failed">${problem}</span><//>`
      : html`<button class="open" aria-label=${`Play and trim ${nameOf(select)}`} onClick=${() => play(select)}><${Picture} moment=${select} size=${320}>${badges}<//></button>`}
    <div class="about">
      <b class="ellipsis" title=${select.path}>${nameOf(select)}</b>
      <small>${start_timecode && !problem ? `${start_timecode} – ${end_timecode}` : range(select)}</small>
      ${problem && html`<small class="problem">${PROBLEMS[problem]}</small>`}
      ${select.said && html`<small class="ellipsis">“${select.said}”</small>`}
      <${Field} tag="textarea" rows="1" keepAs=${keepAs} class="plain" aria-label="Note" placeholder="Add a note" maxlength="10000"
        value=${select.note ?? ""} onSave=${(note) => onChange({ note })} />
    </div>
    <div class="row">${move("up", "Move up", at - 1)}${move("down", "Move down", at + 1)}<${IconButton} icon="close" label="Remove" onClick=${remove} /></div>
  </li>`;
}

export function Selects({ collection }) {
  const { selects } = collection;
  const list = useRef();
  const [drag, setDrag] = useState(null); // { select, over }
  const change = (select, what) => edit((store) => store.changeSelect(collection.id, select.id, what));

  // Moving or removing a row takes the focus from it.
  const focused = useRef();
  const keepFocus = ({ target }) => (focused.current = { target, at: [...list.current.children].indexOf(target.closest("li")) });
  useLayoutEffect(() => {
    const { target, at } = focused.current ?? {};
    if (!target || document.activeElement !== document.body) return;
    (target.isConnected ? target : list.current.children[Math.min(at, selects.length - 1)]?.querySelector(".row :last-child"))?.focus({ preventScroll: true });
  }, [selects.map((select) => select.id).join()]);

  async function trim(select, points, moved) {
    const opened = playerAddress.get();
    if (moved.length) await savePoints(collection, select, points, moved);
    if (playerAddress.get() === opened) closePlayer();
    toast("The points are saved.");
    return true;
  }
  const isOffline = useIsOffline();
  usePlaylist([selects.filter((select) => !select.problem)], {
    optionsFor: (select) => ({ selectLabel: "Save points", onSelect: (points, moved) => trim(select, points, moved).catch(complain) }),
  });

  function grab(event, select) {
    event.dataTransfer.setData("application/x-vindex-select", select.id);
    event.dataTransfer.setDragImage(event.target.closest("li"), 16, 40);
    setDrag({ select, over: selects.indexOf(select) });
  }
  function dragOver(event, over) {
    if (!drag) return;
    event.preventDefault();
    if (over !== drag.over) setDrag({ ...drag, over });
  }
  const from = selects.findIndex((select) => select.id === drag?.select.id);
  const drop = () => drag && drag.over !== from && change(drag.select, { position: drag.over }).catch(complain);
  const landing = (at) => (at !== drag?.over || at === from ? "" : at < from ? "before" : "after");

  return html`<ol class="selects" ref=${list} onFocusIn=${keepFocus} onDrop=${drop} onDragEnd=${() => setDrag(null)}>
    ${selects.map(
      (select, at) => html`<${Select} key=${select.id} select=${select} at=${at} count=${selects.length} class=${landing(at)}
        isOffline=${isOffline(select)} onChange=${(what) => change(select, what)} onRemove=${() => removeSelect(collection, select).catch(complain)}
        onGrab=${(event) => grab(event, select)} onDragOver=${(event) => dragOver(event, at)} />`,
    )}
  </ol>`;
}
