// What the player shows, and what its buttons do in the page.

import { address } from "../address.js";
import { cell, useCell } from "../cell.js";
import { addSelect } from "../collections/state.js";
import { Player } from "../player/player.js";
import { searchLike, searchWithin } from "../search/asking.js";
import { html } from "../ui.js";

const playing = cell(null);

// `options` are the player's, and `returnTo()`, which puts the keyboard where it should be afterwards.
export const play = (moment, options) => playing.set({ moment, ...options });

export const stop = () => playing.set(null);

// Steps through `moments`, which are the cards or rows that `selector` finds.
export function playAmong(moments, at, selector, optionsFor = () => ({})) {
  play(moments[at], {
    ...optionsFor(moments[at]),
    onStep: (step) => moments[at + step] && playAmong(moments, at + step, selector, optionsFor),
    returnTo: () => document.querySelectorAll(selector)[at]?.focus(),
  });
}

address.watch(stop);

export function Playing() {
  const now = useCell(playing);
  if (!now) return null;
  const { returnTo, ...options } = now;
  function close() {
    if (!playing.get()) return;
    stop();
    if (returnTo) setTimeout(returnTo); // Nothing behind a dialog can take the focus until it has gone.
  }
  return html`<${Player} onClose=${close} onSelect=${addSelect} onLike=${searchLike}
    onSearchWithin=${(text) => searchWithin(now.moment, text)} ...${options} />`;
}
