// The strip under the picture: drag along it to look, drag its points to trim, and zoom it.

import { IconButton } from "../icons.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../ui.js";
import { useDeck } from "./deck.js";
import { clamp } from "./frames.js";
import { Curve, Cuts, Film, Ruler } from "./layers.js";
import { extent, lengthOf, percent, placed, zoomed } from "./view.js";

const DOUBLING_PIXELS = 200; // of the wheel
const TOUCH_SLOP_PIXELS = 10; // A finger that moves less has tapped, or waits for the second finger of a pinch.
const [SCROLL_MILLISECONDS, SCROLL_SHARE] = [50, 0.02]; // how often, and at least how far, a drag past the edge scrolls
const EDGES = { start: "In point", end: "Out point" };

export function useSize(node) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setSize(contentRect));
    observer.observe(node.current);
    return () => observer.disconnect();
  }, []);
  return size;
}

const shareOf = (node, clientX) => (clientX - node.getBoundingClientRect().left) / node.clientWidth;

function Playhead({ deck, view }) {
  const time = useDeck(deck, (state) => state.time);
  return html`<i class="playhead" style=${{ left: percent(view, time) }} />`;
}

// The whole video, with the part that the strip shows.
function Overview({ deck, view, setView, points, curve }) {
  const node = useRef();
  const { width } = useSize(node);
  const [whole] = useState({ start: 0, end: deck.frames.duration });
  const move = ({ clientX }) => setView(placed(deck.frames, shareOf(node.current, clientX) * whole.end, 0.5, lengthOf(view)));
  const press = (event) => {
    node.current.setPointerCapture(event.pointerId);
    move(event);
  };
  return html`<div class="overview" ref=${node} onPointerDown=${press} onPointerMove=${(event) => event.buttons && move(event)}>
    ${width > 0 && html`<${Curve} curve=${curve} view=${whole} width=${width} />`}
    <i class="chosen" style=${extent(whole, points)} />
    <i class="window" style=${extent(whole, view)} />
    <${Playhead} deck=${deck} view=${whole} />
  </div>`;
}

export function Strip({ asset, deck, timecode, shots, curve, points, view, setView, commands }) {
  const { frames } = deck;
  const node = useRef();
  const { width } = useSize(node);
  const [fingers] = useState(new Map()); // where each is, as a share of the width
  const drag = useRef(null);
  const timeAt = ({ clientX }) => view.start + shareOf(node.current, clientX) * lengthOf(view);

  // The view follows a playhead that leaves it, except during a drag.
  useEffect(() => {
    let last = deck.state.get().time;
    return deck.state.watch(({ time }) => {
      if (time === last || fingers.size) return;
      last = time;
      setView((now) => (time < now.start || time > now.end ? placed(frames, time, 0.2, lengthOf(now)) : now));
    });
  }, [deck]);

  function press(event) {
    if (event.button) return;
    node.current.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, shareOf(node.current, event.clientX));
    if (fingers.size > 1) return finish();
    const [{ edge }, { clientX }] = [event.target.dataset, event];
    const isTouch = event.pointerType === "touch";
    const tap = () => (edge ? commands.show(edge) : deck.seek(frames.floor(timeAt({ clientX }))));
    const timer = setInterval(() => latestScroll.current(), SCROLL_MILLISECONDS);
    drag.current = { edge, grip: edge ? timeAt(event) - points[edge] : 0, from: clientX, clientX, timer, onTap: isTouch && tap };
    if (!isTouch) tap();
  }

  function follow(shown) {
    const { edge, grip, clientX } = drag.current;
    const time = clamp(shown.start + shareOf(node.current, clientX) * lengthOf(shown) - grip, shown.start, shown.end);
    if (edge) return commands.drag(edge, time);
    deck.seek(frames.floor(time));
  }

  // A drag past either end scrolls the strip, faster the further out it is.
  const latestScroll = useRef();
  latestScroll.current = () => {
    const share = drag.current.hasMoved ? shareOf(node.current, drag.current.clientX - (drag.current.grip * width) / lengthOf(view)) : 0;
    const beyond = share - clamp(share, 0, 1);
    const next = placed(frames, view.start, -Math.sign(beyond) * SCROLL_SHARE - beyond / 2, lengthOf(view));
    if (Math.abs(beyond) * width < 1 || next.start === view.start) return;
    setView(next);
    follow(next);
  };
  useEffect(() => () => clearInterval(drag.current?.timer), []);

  function move(event) {
    if (!fingers.has(event.pointerId)) return;
    if (fingers.size > 1) return pinch(event);
    if (!drag.current) return;
    const { hasMoved, from, onTap } = drag.current;
    if (!hasMoved && Math.abs(event.clientX - from) <= (onTap ? TOUCH_SLOP_PIXELS : 0)) return;
    if (!hasMoved) deck.pause();
    Object.assign(drag.current, { hasMoved: true, clientX: event.clientX });
    follow(view);
  }

  function pinch(event) {
    const [a, b] = fingers.values();
    const [c, d] = fingers.set(event.pointerId, shareOf(node.current, event.clientX)).values();
    if (a === b || c === d) return;
    setView((now) => placed(frames, now.start + ((a + b) / 2) * lengthOf(now), (c + d) / 2, lengthOf(now) * Math.abs((a - b) / (c - d))));
  }

  function finish() {
    if (drag.current?.edge && drag.current.hasMoved) commands.mark(drag.current.edge);
    clearInterval(drag.current?.timer);
    drag.current = null;
  }

  function release(event) {
    fingers.delete(event.pointerId);
    if (drag.current?.onTap && !drag.current.hasMoved) drag.current.onTap();
    finish();
  }

  function wheel(event) {
    event.preventDefault();
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    const time = timeAt(event);
    if (sideways) setView((now) => placed(frames, now.start, -sideways / width, lengthOf(now)));
    else setView((now) => zoomed(frames, now, time, 2 ** (-event.deltaY / DOUBLING_PIXELS)));
  }

  const handle = ([edge, label]) =>
    html`<b class="handle" data-edge=${edge} title="${label} ${timecode.at(points[edge])}" style=${{ left: percent(view, points[edge]) }} />`;
  const within = (time) => clamp(time, view.start, view.end);
  const drawn = { asset, frames, timecode, shots, curve, view, width };
  return html`<div class="timeline">
    <div class="strip" ref=${node} role="group" aria-label="Timeline" onPointerDown=${press} onPointerMove=${move} onLostPointerCapture=${release} onWheel=${wheel}>
      <div class="layers">
        ${width > 0 && html`<${Ruler} ...${drawn} /><${Film} ...${drawn} /><${Cuts} ...${drawn} /><${Curve} ...${drawn} />`}
        <i class="shade" style=${extent(view, { start: view.start, end: within(points.start) })} />
        <i class="shade" style=${extent(view, { start: within(points.end), end: view.end })} />
        <i class="chosen" style=${extent(view, { start: within(points.start), end: within(points.end) })} />
        <${Playhead} deck=${deck} view=${view} />
      </div>
      ${Object.entries(EDGES).filter(([edge]) => Math.abs(within(points[edge]) - points[edge]) < frames.length).map(handle)}
    </div>
    <${Overview} ...${{ deck, view, setView, points, curve }} />
    <div class="zoom">
      <${IconButton} icon="wider" label="Zoom out" keys="-" disabled=${lengthOf(view) >= frames.duration} onClick=${() => commands.zoom(1 / 2)} />
      <${IconButton} icon="closer" label="Zoom in" keys="+" onClick=${() => commands.zoom(2)} />
      <${IconButton} icon="fit" label="Fit the moment, or the whole video" keys="Z" onClick=${commands.fit} />
    </div>
  </div>`;
}
