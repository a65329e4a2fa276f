// A moment or a whole video in a grid.

import { useCell } from "../cell.js";
import { addSelect, keptIn, removeSelect, target } from "../collections/state.js";
import { day, joined, keyOf, length, nameOf } from "../format.js";
import { IconButton } from "../icons.js";
import { isShortcut } from "../keys.js";
import { searchLike } from "../search/asking.js";
import { useIsOffline } from "../session.js";
import { complain, toast } from "../toast.js";
import { html } from "../ui.js";
import { NoPicture, Picture } from "./picture.js";
import { play } from "./playing.js";

export const wholeOf = (asset) => ({ ...asset, start: 0, end: asset.duration, offline: asset.state === "offline", exact: false });

// `problem` is the asset's state, if that is not simply "indexed". `badge` says how long the moment is.
export function Card({ moment, problem, badge, onLike = searchLike, onUnlike, children, tabindex, ...rest }) {
  const collection = useCell(target);
  const state = useIsOffline()(moment) ? "offline" : problem;
  const kept = keptIn(collection, moment);
  const canPlay = moment.end > moment.start;
  const badges = html`${state && html`<span class="badge top left ${state}">${state}</span>`}
    ${badge && html`<span class="badge bottom right">${badge}</span>`}`;
  function onKeyDown(event) {
    if (canPlay && isShortcut(event) && !event.repeat) ({ s: addSelect, m: onLike, l: onUnlike })[event.key.toLowerCase()]?.(moment);
  }
  return html`<div class="card" role="listitem" data-tile=${keyOf(moment)} ...${rest}>
    <button class="open" title=${moment.path} tabindex=${tabindex} onKeyDown=${onKeyDown}
      onClick=${canPlay ? () => play(moment) : () => toast(`${nameOf(moment)} cannot be played: ${moment.reason}`)}>
      ${canPlay ? html`<${Picture} moment=${moment}>${badges}<//>` : html`<${NoPicture}>${badges}<//>`}
      <b class="ellipsis">${nameOf(moment)}</b>
      ${children}
    </button>
    ${canPlay &&
    html`<span class="tools">
      <${IconButton} icon="alike" label="More like this (M)" tabindex="-1" onClick=${() => onLike(moment)} />
      ${onUnlike && html`<${IconButton} icon="unlike" label="Less like this (L)" tabindex="-1" onClick=${() => onUnlike(moment)} />`}
      <${IconButton} icon=${kept ? "check" : "plus"} label=${kept ? `Remove from ${collection.name}` : "Add to collection (S)"}
        class="quiet square ${kept ? "kept" : "keep"}" tabindex="-1" onClick=${(event) => event.detail < 2 && (kept ? removeSelect(collection, kept).catch(complain) : addSelect(moment))} />
    </span>`}
  </div>`;
}

export const AssetCard = ({ asset, ...rest }) =>
  html`<${Card} moment=${wholeOf(asset)} problem=${asset.state !== "indexed" && asset.state} badge=${asset.duration && length(asset.duration)} ...${rest}>
    <small class="ellipsis">${joined(asset.recorded_local && day(asset.recorded_local), asset.width && `${asset.width} × ${asset.height}`) || asset.reason}</small>
  <//>`;
