// The URL holds the page's state: the view, the search, the filters and the moment in the player.
// State that does not belong in a URL, such as the scroll position, is kept in the history entry.

import { cell, useCell } from "./cell.js";
import { html, useState } from "./ui.js";

const PLAYER = ["play", "in", "out", "footage", "select", "through"]; // the player's parameters

// A visit is one arrival at a view. Opening the player adds a history entry to the same visit, so
// the view behind it stays as it is.
export const address = cell({}); // { parameters, visit }, without the player's parameters
export const playerAddress = cell(null); // the player's parameters, while it is open
export const beforeLeaving = new Set(); // functions that save state in the history entry

export const useParameters = () => useCell(address).parameters;

// A copy of `parameters` with `changes`. A list gives a name several values, and an empty value removes it.
export function changed(parameters, changes) {
  const next = new URLSearchParams(parameters);
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat()) if (value != null && value !== "") next.append(name, value);
  }
  return next;
}

export const only = (parameters, names) => new URLSearchParams([...parameters].filter(([name]) => names.includes(name)));
export const without = (parameters, names) => new URLSearchParams([...parameters].filter(([name]) => !names.includes(name)));

const hrefOf = (to) => `./?${new URLSearchParams(to)}`.replace(/\?$/, "");

export const recall = () => history.state ?? {};
export const remember = (facts) => history.replaceState({ ...recall(), ...facts }, "");

// As useState, but Back and a reload restore the value.
export function useRemembered(name, initial) {
  const [, redraw] = useState();
  useCell(address);
  return [recall()[name] ?? initial, (value) => redraw((remember({ [name]: value }), {}))];
}

function readAddress() {
  if (!recall().visit) remember({ visit: Math.random() });
  const [all, { visit }] = [new URLSearchParams(location.search), recall()];
  if (visit !== address.get().visit) address.set({ parameters: without(all, PLAYER), visit });
  playerAddress.set(all.has("play") ? only(all, PLAYER) : null);
}

// history.back() takes effect later, and would undo any move that is made before then.
let movesAfterBack = null;

function move(write) {
  if (movesAfterBack) return void movesAfterBack.push(write);
  for (const save of beforeLeaving) save();
  write();
  readAddress();
}

// With `stay`, the window is not scrolled to the top.
export const go = (to, { replace = false, stay = false } = {}) =>
  move(() => {
    const isSame = `${new URLSearchParams(to)}` === `${address.get().parameters}`;
    if (!stay) scrollTo(0, 0);
    history[replace || isSame ? "replaceState" : "pushState"](null, "", hrefOf(to));
  });

export const amend = (changes, options) => go(changed(address.get().parameters, changes), options);

// Stepping to another moment replaces the entry, so that Back always closes the player.
export const openPlayer = (parameters) =>
  move(() => {
    const href = hrefOf(changed(address.get().parameters, parameters));
    if (playerAddress.get()) history.replaceState(recall(), "", href);
    else history.pushState({ ...recall(), followsView: true }, "", href);
  });

export function closePlayer() {
  if (!playerAddress.get()) return;
  playerAddress.set(null);
  // A player that was opened by its URL has no view to go back to.
  if (!recall().followsView) return history.replaceState(recall(), "", hrefOf(address.get().parameters));
  movesAfterBack = [];
  history.back();
}

export function Link({ to, children, ...rest }) {
  function follow(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to);
  }
  return html`<a href=${hrefOf(to)} onClick=${follow} ...${rest}>${children}</a>`;
}

history.scrollRestoration = "manual";
readAddress();
addEventListener("popstate", () => {
  const waiting = movesAfterBack ?? [];
  movesAfterBack = null;
  readAddress();
  waiting.forEach(move);
});
