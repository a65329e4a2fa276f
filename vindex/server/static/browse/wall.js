// A grid of any number of assets, of which only those near the screen are in the document.

import { AssetCard, wholeOf } from "../footage/card.js";
import { usePlaylist } from "../footage/playing.js";
import { keyOf, plural } from "../format.js";
import { focusSearch, isShortcut } from "../keys.js";
import { restorePlace, usePlace } from "../place.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../ui.js";
import { layoutOf } from "./layout.js";
import { useAssets } from "./pages.js";

const MARGIN = 400; // drawn beyond each edge of the screen

// The screen's edges less the bars that cover them.
function clearOfBars(node) {
  if (!node.current) return [0, innerHeight];
  const { scrollMarginTop, scrollMarginBottom } = getComputedStyle(node.current);
  return [parseFloat(scrollMarginTop), innerHeight - parseFloat(scrollMarginBottom)];
}

function useWidth(node) {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => node.current && setWidth(node.current.clientWidth));
    observer.observe(node.current);
    setWidth(node.current.clientWidth);
    return () => observer.disconnect();
  }, []);
  return width;
}

// The tiles to draw, the first that can be seen, and how far to move them from their places if the grid is taller than its element.
function useInView(node, layout) {
  function measure() {
    const scrolled = -(node.current?.getBoundingClientRect().top ?? 0);
    const depth = layout.depthAt(scrolled, innerHeight);
    const [[first], [upper], [, last]] = [-MARGIN, layout.pitch / 2 + clearOfBars(node)[0], innerHeight + MARGIN].map((y) => layout.rowAt(depth + y));
    return { first, upper, last, shift: Math.round(scrolled - depth) };
  }
  const [, setSeen] = useState();
  useLayoutEffect(() => {
    const leaving = new AbortController();
    const look = () => setSeen(JSON.stringify(measure()));
    for (const name of ["scroll", "resize"]) addEventListener(name, look, { signal: leaving.signal });
    look();
    return () => leaving.abort();
  }, [layout]);
  return measure();
}

// Says which month is on the screen, and goes to another.
const Months = ({ sections, now, onChoose }) =>
  html`<select class="jump" aria-label="Go to a month" value=${now} onChange=${(event) => onChoose(sections[event.target.value])}>
    ${useMemo(() => sections.map(({ title }, at) => html`<option value=${at}>${title}</option>`), [sections])}
  </select>`;

export function Wall({ groups, options, version, isStale }) {
  const node = useRef();
  const width = useWidth(node);
  const layout = useMemo(() => layoutOf(groups, width), [JSON.stringify(groups), width]);
  const { first, upper, last, shift } = useInView(node, layout);
  const assets = useAssets(options, version, first, last);
  const [cursor, setCursor] = useState({ index: 0 });
  const active = Math.min(cursor.index, layout.count - 1);
  const hasFocus = useRef(false);

  const top = () => node.current.getBoundingClientRect().top;
  const scrollToDepth = (depth, round = Math.floor) => scrollTo(0, round(scrollY + top() + layout.scrolledAt(depth, innerHeight)));
  const bringToTop = (depth) => scrollToDepth(depth - clearOfBars(node)[0]);

  // When the width changes, so do the rows. The first tile on the screen stays there.
  const before = useRef();
  useLayoutEffect(() => {
    const { anchor, tile } = before.current ?? {};
    if (anchor > 0 && anchor < layout.count && tile !== layout.tile) bringToTop(layout.place(anchor).top);
    if (width) before.current = { tile: layout.tile, anchor: tile === layout.tile || !anchor ? upper : anchor };
  });

  function moveTo(index) {
    const [higher, lower] = clearOfBars(node);
    const [y, depth] = [layout.place(index).top, layout.depthAt(-top(), innerHeight)];
    if (y < depth + higher) bringToTop(y);
    else if (y + layout.pitch > depth + lower) scrollToDepth(y + layout.pitch - lower, Math.ceil);
    focusOn(index);
  }
  function focusOn(index) {
    hasFocus.current = true;
    setCursor({ index, isMoved: true });
  }
  // The focus is also set again when the placeholder that had it is replaced by its card.
  useLayoutEffect(() => {
    const isLost = hasFocus.current && document.activeElement === document.body;
    if (cursor.isMoved || isLost) node.current.querySelector("[tabindex='0']")?.focus({ preventScroll: true });
    cursor.isMoved = false;
  });

  function onFocusOut({ target }) {
    queueMicrotask(() => target.isConnected && (hasFocus.current = false));
  }

  function onKeyDown(event) {
    const rows = (count) => Array.from({ length: Math.abs(count) }).reduce((at) => layout.vertical(at, Math.sign(count)), active);
    const screenful = Math.max(1, Math.floor(innerHeight / layout.pitch) - 1);
    const moves = { ArrowLeft: active - 1, ArrowRight: active + 1, Home: 0, End: layout.count - 1 };
    const next = { ...moves, ArrowUp: rows(-1), ArrowDown: rows(1), PageUp: rows(-screenful), PageDown: rows(screenful) }[event.key];
    if (next === undefined || !isShortcut(event)) return;
    event.preventDefault();
    if (event.key === "ArrowUp" && next === active) focusSearch();
    else moveTo(Math.max(0, Math.min(layout.count - 1, next)));
  }

  // Tiles are named by their index, so that they can be found before they are drawn.
  usePlace(width > 0 && !isStale, (place) => {
    const [anchor, focus] = [place.anchor, place.focus].map((name) => (name < layout.count ? Number(name) : null));
    restorePlace({ ...place, focus: focus === null && place.focus });
    if (anchor !== null) scrollToDepth(layout.place(anchor).top - place.top, Math.round);
    if (focus !== null) focusOn(focus);
  });

  // As the player steps through the videos, the wall scrolls behind it and so loads the next ones.
  const playable = assets.nearby.filter(([, asset]) => asset.duration).map(([index, asset]) => ({ ...wholeOf(asset), index }));
  function reveal(moment) {
    const index = playable.find((other) => keyOf(other) === keyOf(moment))?.index;
    if (index !== undefined) moveTo(index);
  }
  usePlaylist([playable], { reveal });

  const indices = Array.from({ length: width ? last - first + 1 : 0 }, (_, at) => first + at);
  // The tile that has the focus stays when it is scrolled away. Otherwise Tab leads to one that can be seen.
  if (width && hasFocus.current && !indices.includes(active)) indices[active < first ? "unshift" : "push"](active);
  const entry = indices.includes(active) ? active : upper;
  function tile(index) {
    const { left, top } = layout.place(index);
    const shared = {
      key: index,
      style: { left, top: top + shift, width: layout.tile },
      "data-tile": index,
      "aria-posinset": index + 1,
      "aria-setsize": layout.count,
      onFocusIn: () => index !== active && setCursor({ index }),
    };
    const [asset, tabindex] = [assets.at(index), index === entry ? 0 : -1];
    if (asset) return html`<${AssetCard} ...${shared} asset=${asset} tabindex=${tabindex} />`;
    return html`<div class="card waiting" role="listitem" ...${shared}><span class="picture" tabindex=${tabindex} aria-label="Loading" /></div>`;
  }
  const headings = layout.sections.filter((section) => section.title && section.first >= first && section.first <= last);
  return html`
    <div class="wall" ref=${node} style=${{ height: width ? layout.drawnHeight : 0 }} onKeyDown=${onKeyDown}
      onFocusIn=${() => (hasFocus.current = true)} onFocusOut=${onFocusOut}>
      ${headings.map(({ title, top, count }) => html`<h2 key=${title} style=${{ top: top + shift }}>${title} <small>${plural(count, "video")}</small></h2>`)}
      <div role="list" aria-label="Videos">${indices.map(tile)}</div>
    </div>
    ${groups.length > 3 &&
    html`<${Months} sections=${layout.sections} now=${layout.sections.findLastIndex((section) => section.first <= upper)} onChoose=${(section) => bringToTop(section.top)} />`}
    ${assets.error && html`<p class="floating problem" role="alert">${assets.error.message} <button class="link" onClick=${assets.again}>Try again</button></p>`}`;
}
