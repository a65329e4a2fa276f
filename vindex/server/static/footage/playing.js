// Connects the player to the page. The URL says which moment is open, and the view says which
// moments come before and after it.

import { address, closePlayer, openPlayer, playerAddress } from "../address.js";
import { cell, useCell } from "../cell.js";
import { addSelect } from "../collections/state.js";
import { keyOf } from "../format.js";
import { focusTile } from "../place.js";
import { Player } from "../player/player.js";
import { searchLike, searchWithin } from "../search/asking.js";
import { html, useLayoutEffect, useRef } from "../ui.js";

const playlist = cell({});

// With `through`, each moment is followed by the next.
export function play({ asset_id, start, end, digest, id }, { through = false } = {}) {
  openPlayer({ play: asset_id, in: start, out: end, footage: digest, select: id, through: through ? 1 : null });
}

// `lists` are the view's moments. N and P step within one list. `optionsFor(moment)` gives options
// for the player, and `reveal(moment)` scrolls to a moment's tile and focuses it.
export function usePlaylist(lists, { optionsFor, reveal } = {}) {
  useLayoutEffect(() => playlist.set({ lists, optionsFor, reveal }));
  useLayoutEffect(() => () => playlist.set({}), []);
}

function momentOf(parameters) {
  const [start, end, id] = ["in", "out", "select"].map((name) => Number(parameters.get(name)) || undefined);
  return { asset_id: parameters.get("play"), start: start ?? 0, end, id, digest: parameters.get("footage"), exact: false };
}

export function Playing() {
  const parameters = useCell(playerAddress);
  const { visit } = useCell(address);
  const { lists = [], optionsFor, reveal = (moment) => focusTile(keyOf(moment)) } = useCell(playlist);
  // A moment that the view does not list, or not yet, is played as the URL describes it.
  const described = parameters && momentOf(parameters);
  const key = described && keyOf(described);
  const list = lists.find((moments) => moments.some((moment) => keyOf(moment) === key)) ?? [];
  const at = list.findIndex((moment) => keyOf(moment) === key);
  const moment = list[at] ?? described;

  // The view follows the player, and has the focus on the last moment's tile when the player closes.
  const last = useRef({});
  useLayoutEffect(() => {
    if (last.current.moment && last.current.visit === visit) reveal(moment ?? last.current.moment);
    last.current = { moment, visit };
  }, [key]);

  if (!moment) return null;
  const through = parameters.has("through");
  const step = (by) => list[at + by] && play(list[at + by], { through });
  return html`<${Player} moment=${moment} onClose=${closePlayer} onSelect=${addSelect} onLike=${searchLike}
    onSearchWithin=${(text) => searchWithin(moment, text)} onStep=${at < 0 ? undefined : step} onEnd=${through ? () => step(1) : undefined}
    ...${at >= 0 && optionsFor?.(moment)} />`;
}
