// The rows of buttons under the strip.

import { Icon, IconButton } from "../icons.js";
import { html, useState } from "../ui.js";
import { useDeck } from "./deck.js";

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4];

// The keys go back to the player once a field has been used.
const leave = (field) => field.closest("dialog").focus();

function Position({ deck, timecode }) {
  const label = useDeck(deck, ({ time }) => timecode.at(time));
  const [typed, setTyped] = useState(null);
  function key(event) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    if (event.key === "Enter") {
      const time = timecode.timeOf(event.target.value.trim(), deck.state.get().time);
      event.target.setCustomValidity(time === null ? `This video runs from ${timecode.at(0)} to ${timecode.at(deck.frames.duration)}.` : "");
      if (!event.target.reportValidity()) return;
      deck.seek(time);
    }
    leave(event.target);
  }
  function edit({ target }) {
    target.setCustomValidity("");
    setTyped(target.value);
  }
  const begin = (event) => {
    edit(event);
    event.target.select();
  };
  return html`<input class="position" aria-label="Timecode" title="Type a timecode to go there" inputmode="numeric" autocomplete="off"
    value=${typed ?? label} onFocus=${begin} onInput=${edit} onBlur=${() => setTyped(null)} onKeyDown=${key} />`;
}

function Choice({ label, value, options, onChoose }) {
  function choose({ target }) {
    onChoose(Number(target.value));
    leave(target);
  }
  return html`<select aria-label=${label} title=${label} value=${value} onChange=${choose}>
    ${options.map(([number, name]) => html`<option value=${number}>${name}</option>`)}
  </select>`;
}

export function Transport({ deck, timecode, commands }) {
  const [isPlaying, isMuted, speed, track, playback, problem] = ["isPlaying", "isMuted", "speed", "track", "playback", "problem"].map((name) =>
    useDeck(deck, (state) => state[name]),
  );
  const tracks = (playback?.audio_tracks ?? []).map((_, at) => [at + 1, `Track ${at + 1}`]);
  const disabled = Boolean(problem);
  return html`<div class="transport">
    <${Position} deck=${deck} timecode=${timecode} />
    <div class="moving">
      <${IconButton} icon="back" label="Back a frame" keys="←" onClick=${() => deck.step(-1)} />
      <${IconButton} icon=${isPlaying ? "pause" : "play"} label=${isPlaying ? "Pause" : "Play"} keys="Space" data-main disabled=${disabled} onClick=${commands.toggle} />
      <${IconButton} icon="forth" label="On a frame" keys="→" onClick=${() => deck.step(1)} />
      <${IconButton} icon="replay" label="Replay from in to out" keys="R" disabled=${disabled} onClick=${commands.replay} />
    </div>
    <div class="settings">
      ${tracks.length > 1 && !problem && html`<${Choice} label="Audio track" value=${track} options=${[[0, "All tracks"], ...tracks]} onChoose=${(number) => deck.chooseTrack(number)} />`}
      <${Choice} label="Speed" value=${speed} options=${SPEEDS.map((rate) => [rate, `${rate}×`])} onChoose=${(rate) => deck.adjust({ speed: rate })} />
      ${tracks.length > 0 && html`<${IconButton} icon=${isMuted ? "mute" : "sound"} label=${isMuted ? "Unmute" : "Mute"} onClick=${() => deck.adjust({ isMuted: !isMuted })} />`}
      ${document.fullscreenEnabled && html`<${IconButton} icon="whole" label="Full screen" keys="F" onClick=${commands.fill} />`}
    </div>
  </div>`;
}

export function Trim({ timecode, points, hasShots, commands }) {
  const point = (edge, name, word) => html`<div class="point">
    <button aria-label="Set the ${word} point" title="Set the ${word} point to this frame (${name[0]})" onClick=${() => commands.mark(edge)}>${name}</button>
    <button class="timecode" data-point=${word} title="Go to the ${word} point (Shift+${name[0]})" onClick=${() => commands.show(edge)}>
      ${timecode.at(points[edge])}
    </button>
  </div>`;
  return html`<div class="points">
    ${point("start", "In", "in")}${point("end", "Out", "out")}
    <output aria-label="Duration" title="Duration">${timecode.lasting(points.start, points.end)}</output>
    ${hasShots && html`<${IconButton} icon="shot" label="Take this whole shot" keys="X" onClick=${commands.markShot} />`}
    <${IconButton} icon="undo" label="Reset the points" disabled=${!points.moved.length} onClick=${commands.reset} />
  </div>`;
}

export const Actions = ({ commands, selectLabel = "Add to collection" }) =>
  html`<div class="actions">
    ${commands.like && html`<button aria-label="More like this" title="More like this (M)" onClick=${commands.like}><${Icon} name="alike" /><span>More like this</span></button>`}
    ${commands.select && html`<button class="primary" title="${selectLabel} (S)" onClick=${commands.select}><${Icon} name="collection" />${selectLabel}</button>`}
  </div>`;
