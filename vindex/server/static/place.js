// Returns the user to where they were in a view, after Back or a reload.
// The place is a tile (an element with `data-tile`) and its height on the screen. A scroll position
// alone would not do, because the layout may have changed since.

import { address, beforeLeaving, recall, remember } from "./address.js";
import { useCell } from "./cell.js";
import { useLayoutEffect } from "./ui.js";

const SETTLE_MILLISECONDS = 300; // Safari limits how often the history may be written.

export const tileNamed = (name) => document.querySelector(`main [data-tile="${CSS.escape(name)}"]`);

export function focusTile(name, options) {
  const tile = tileNamed(name);
  (tile?.querySelector(".open") ?? tile)?.focus(options);
}

function measure(focus) {
  const top = (tile) => tile.getBoundingClientRect().top;
  const inView = [...document.querySelectorAll("main [data-tile]")].filter((tile) => top(tile) >= 0 && top(tile) < innerHeight);
  const anchor = scrollY > 0 ? (inView.find((tile) => tile.dataset.tile === focus) ?? inView[0]) : undefined;
  return { scroll: scrollY, anchor: anchor?.dataset.tile, top: anchor && top(anchor), focus };
}

export function restorePlace({ scroll, anchor, top, focus }) {
  const tile = anchor && tileNamed(anchor);
  scrollTo(0, tile ? Math.round(scrollY + tile.getBoundingClientRect().top - top) : scroll);
  if (focus) focusTile(focus, { preventScroll: true });
}

// Restores the place once the view `isReady`, and from then on keeps track of it.
export function usePlace(isReady, restore = restorePlace) {
  const { visit } = useCell(address);
  useLayoutEffect(() => {
    if (!isReady) return;
    const { place } = recall();
    if (place) restore(place);
    let [focus, timer] = [place?.focus];
    const save = () => recall().visit === visit && remember({ place: measure(focus) });
    function notice({ type, target }) {
      if (type === "focusin" && target.closest("main")) focus = target.closest("[data-tile]")?.dataset.tile;
      clearTimeout(timer);
      timer = setTimeout(save, SETTLE_MILLISECONDS);
    }
    const leaving = new AbortController();
    for (const name of ["scroll", "focusin"]) addEventListener(name, notice, { signal: leaving.signal });
    beforeLeaving.add(save);
    return () => {
      clearTimeout(timer);
      leaving.abort();
      beforeLeaving.delete(save);
    };
  }, [visit, isReady]);
}
