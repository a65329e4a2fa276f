// Work that is not saved yet: points set in the player, and text typed into a note.
// It is kept for each user until the tab closes, so it outlasts a reload and signing in again.

import { cell } from "./cell.js";
import { status } from "./session.js";

const MOST_KEPT = 500; // of each kind; the oldest go first

function drafts(kind) {
  const storageKey = () => `vindex-${kind}-${status.get().user ?? "main"}`;
  const all = cell({});
  let loadedKey = null;
  status.watch(({ access }) => {
    if (!access || loadedKey) return;
    loadedKey = storageKey();
    try {
      all.set(JSON.parse(sessionStorage.getItem(loadedKey)) ?? {});
    } catch {} // Storage may be turned off.
  });
  // A `draft` of null removes it.
  function set(name, draft) {
    const others = Object.entries(all.get()).filter(([other]) => other !== name);
    all.set(Object.fromEntries([...others.slice(-MOST_KEPT), ...(draft === null ? [] : [[name, draft]])]));
    try {
      if (loadedKey) sessionStorage.setItem(loadedKey, JSON.stringify(all.get()));
    } catch {} // Then it lasts until a reload.
  }
  return { all, get: (name) => all.get()[name], set };
}

export const draftPoints = drafts("points");
export const draftTexts = drafts("texts");
