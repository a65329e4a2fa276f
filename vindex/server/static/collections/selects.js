// A collection's selects in order, each of which can be played, trimmed, noted, moved and removed.

import { Field } from "../fields.js";
import { NoPicture, Picture } from "../footage/picture.js";
import { playAmong, stop } from "../footage/playing.js";
import { amount, nameOf, range } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { complain, toast } from "../toast.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { edit, removeSelect } from "./state.js";

const PROBLEMS = {
  removed: "Its video is no longer in the library, so it is left out of exports.",
  replaced: "Its file now holds other footage, so it is left out of exports.",
};

function Select({ select, at, count, onOpen, onChange, onRemove, onGrab, ...rest }) {
  const { problem, start_timecode, end_timecode } = select;
  const badge = html`<span class="badge bottom right" aria-hidden="true">${amount(select.end - select.start)}</span>`;
  const move = (icon, label, position) => {
    const isPossible = position >= 0 && position < count;
    return html`<${IconButton} icon=${icon} label=${label} aria-disabled=${!isPossible} onClick=${() => isPossible && onChange({ position }).catch(complain)} />`;
  };
  return html`<li ...${rest}>
    <span class="grip" draggable=${true} onDragStart=${onGrab} title="Drag to move"><small>${at + 1}</small><${Icon} name="grip" /></span>
    ${problem
      ? html`<${NoPicture}><span class="badge top left failed">${problem}</span><//>`
      : html`<button class="open" aria-label=${`Play and trim ${nameOf(select)}`} onClick=${onOpen}><${Picture} moment=${select} size=${320}>${badge}<//></button>`}
    <div class="about">
      <b class="ellipsis" title=${select.path}>${nameOf(select)}</b>
      <small>${start_timecode && !problem ? `${start_timecode} – ${end_timecode}` : range(select)}</small>
      ${problem && html`<small class="problem">${PROBLEMS[problem]}</small>`}
      ${select.said && html`<small class="ellipsis">“${select.said}”</small>`}
      <${Field} tag="textarea" rows="1" mustKeep class="plain" aria-label="Note" placeholder="Add a note" maxlength="10000"
        value=${select.note ?? ""} onSave=${(note) => onChange({ note })} />
    </div>
    <div class="row">${move("up", "Move up", at - 1)}${move("down", "Move down", at + 1)}<${IconButton} icon="close" label="Remove" onClick=${onRemove} /></div>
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
  }, [selects.map((one) => one.id).join()]);

  async function trim(select, { start, end }) {
    if (start !== select.start || end !== select.end) await change(select, { start, end });
    stop();
    toast("The points are saved.");
  }
  const living = selects.filter((one) => !one.problem);
  const open = (select) =>
    playAmong(living, living.indexOf(select), ".selects .open", (one) => ({
      selectLabel: "Save points",
      onSelect: (moment) => trim(one, moment).catch(complain),
    }));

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
  const from = selects.findIndex((one) => one.id === drag?.select.id);
  const drop = () => drag && drag.over !== from && change(drag.select, { position: drag.over }).catch(complain);
  const landing = (at) => (at !== drag?.over || at === from ? "" : at < from ? "before" : "after");

  return html`<ol class="selects" ref=${list} onFocusIn=${keepFocus} onDrop=${drop} onDragEnd=${() => setDrag(null)}>
    ${selects.map(
      (select, at) => html`<${Select} key=${select.id} select=${select} at=${at} count=${selects.length} class=${landing(at)}
        onOpen=${() => open(select)} onChange=${(what) => change(select, what)} onRemove=${() => removeSelect(collection, select).catch(complain)}
        onGrab=${(event) => grab(event, select)} onDragOver=${(event) => dragOver(event, at)} />`,
    )}
  </ol>`;
}
