// Beside the picture: the video's shots, its transcript and its facts.

import { amount, day, joined } from "../format.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../ui.js";
import { shotAt } from "./commands.js";
import { useDeck } from "./deck.js";
import { KEYS } from "./keys.js";
import { Picture } from "./picture.js";
import { useSize } from "./strip.js";
import { rateOf } from "./timecode.js";
import { indexAt } from "./view.js";

const SHOT_PIXELS = 104; // the least width
const CAPTION_PIXELS = 26;
const READING_MILLISECONDS = 5000;

// Gives `reveal(top, height)`, which scrolls the list to the current item, and `handlers` for the list.
// The list stays still for a while after the user has scrolled it, until they choose an item.
function useFollowing(node) {
  const scrolledAt = useRef(-Infinity);
  const pause = () => (scrolledAt.current = performance.now());
  function reveal(top, height) {
    const list = node.current;
    const isSeen = top >= list.scrollTop && top + height <= list.scrollTop + list.clientHeight;
    if (!isSeen && performance.now() > scrolledAt.current + READING_MILLISECONDS) list.scrollTop = top - (list.clientHeight - height) / 3;
  }
  return { reveal, handlers: { onWheel: pause, onPointerDown: pause, onClick: () => (scrolledAt.current = -Infinity) } };
}

// Only the rows in view exist.
function Shots({ asset, deck, timecode, shots }) {
  const node = useRef();
  const { width, height } = useSize(node);
  const [scrolled, setScrolled] = useState(0);
  const current = useDeck(deck, ({ time }) => shotAt(shots, deck.frames, time), [shots]);
  const columns = Math.max(1, Math.floor(width / SHOT_PIXELS));
  const row = Math.round((width / columns) * (9 / 16)) + CAPTION_PIXELS;
  const topOf = (index) => Math.floor(index / columns) * row;
  const { reveal, handlers } = useFollowing(node);
  useLayoutEffect(() => void (width && reveal(topOf(current), row)), [current, width]);
  const first = Math.max(0, Math.floor(scrolled / row) - 1) * columns;
  const seen = width ? shots.slice(first, first + (Math.ceil(height / row) + 3) * columns) : [];
  const shot = ({ start, end }, at) => {
    const index = first + at;
    const place = { top: `${topOf(index)}px`, left: `${(100 * (index % columns)) / columns}%`, width: `${100 / columns}%` };
    return html`<button key=${index} class="shot" style=${place} aria-current=${index === current} aria-label="Shot ${index + 1}, ${timecode.at(start)}"
      onClick=${() => deck.goTo(() => start)}>
      <span class="still"><${Picture} asset=${asset} time=${(start + end) / 2} /><span>${amount(end - start)}</span></span>
      <span class="caption">${timecode.at(start)}</span>
    </button>`;
  };
  return html`<div class="sheet shots" ref=${node} ...${handlers} onScroll=${({ target }) => setScrolled(target.scrollTop)}>
    <div style=${{ height: `${topOf(shots.length - 1) + row}px` }}>${seen.map(shot)}</div>
  </div>`;
}

function Transcript({ deck, lines, timecode }) {
  const node = useRef();
  const { reveal, handlers } = useFollowing(node);
  const latest = useDeck(deck, ({ time }) => indexAt(lines, time + deck.frames.length), [lines]);
  const isSpoken = useDeck(deck, ({ time }) => time < lines[latest]?.end, [lines, latest]);
  const line = ({ start, text }, isCurrent) =>
    html`<li key=${start + text}><button aria-current=${isCurrent} onClick=${() => deck.goTo(() => start)}><time>${timecode.at(start)}</time><span dir="auto">${text}</span></button></li>`;
  const plain = useMemo(() => lines.map((spoken) => line(spoken, false)), [lines]); // Preact skips these when it redraws.
  useLayoutEffect(() => {
    const item = node.current.children[latest];
    if (item) reveal(item.offsetTop, item.offsetHeight);
  }, [latest]);
  return html`<ol class="sheet transcript" ref=${node} ...${handlers}>${isSpoken ? plain.with(latest, line(lines[latest], true)) : plain}</ol>`;
}

const Table = ({ rows }) => html`<dl class="sheet pairs">${rows.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;

export const rateLabel = (asset) => asset.frame_rate && `${Number(rateOf(asset).toFixed(3))} fps`;

function Facts({ asset, deck, timecode }) {
  const tracks = useDeck(deck, (state) => state.playback?.audio_tracks);
  const channels = tracks?.length > 1 ? tracks.join(" + ") : asset.audio_channels;
  const known = {
    File: asset.path,
    Proxy: asset.proxy_path,
    Id: asset.asset_id !== asset.path && asset.asset_id,
    State: asset.reason && `${asset.state}: ${asset.reason}`,
    Picture: joined(asset.width && `${asset.width} × ${asset.height}`, rateLabel(asset)),
    Sound: asset.frame_rate && (channels ? `${channels} channel${channels === 1 ? "" : "s"}` : "None"),
    Timecode: asset.frame_rate && `${timecode.at(0)} – ${timecode.at(asset.duration)}`,
    Length: amount(asset.duration),
    Recorded: asset.recorded_local && `${day(asset.recorded_local)}, ${asset.recorded_local.slice(11, 16)}`,
  };
  const metadata = Object.entries(asset.metadata).map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  return html`<${Table} rows=${[...Object.entries(known).filter(([, value]) => value), ...metadata]} />`;
}

const Keys = () => html`<${Table} rows=${KEYS.map(([keys, meaning]) => [keys.split(" ").map((key) => html`<kbd>${key}</kbd>`), meaning])} />`;

export function Panel({ onSearchWithin, trouble, ...about }) {
  const { shots, lines, moment } = about;
  const [chosen, choose] = useState(moment.said ? "Transcript" : "Shots");
  const sheets = { Shots, ...(lines.length && { Transcript }), Details: Facts, Keys };
  const open = chosen in sheets ? chosen : "Shots";
  function search(event) {
    event.preventDefault();
    const text = event.target.elements.text.value.trim();
    if (text) onSearchWithin(text);
  }
  return html`<div class="beside">
    ${onSearchWithin && html`<form onSubmit=${search}><input name="text" type="search" placeholder="Search in this video" aria-label="Search in this video" autocomplete="off" /></form>`}
    <div class="sheets" role="tablist">
      ${Object.keys(sheets).map(
        (name) => html`<button role="tab" data-sheet=${name} aria-selected=${name === open} onClick=${() => choose(name)}>
          ${name}${name === "Shots" && shots.length > 0 && html`<small>${shots.length.toLocaleString()}</small>`}
        </button>`,
      )}
    </div>
    ${trouble && html`<p class="lack" role="alert">${trouble.message}</p>`}
    <${sheets[open]} ...${about} />
  </div>`;
}
