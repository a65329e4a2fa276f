// What the keys and buttons do to an open video, its points and the strip.

import { clamp } from "./frames.js";
import { EDGES } from "./points.js";
import { around, indexAt, zoomed } from "./view.js";

// The index of the shot at a time. A shot's start is rounded or estimated, so it may lie inside a frame.
export const shotAt = (shots, frames, time) => Math.max(0, indexAt(shots, time + frames.length / 2));

export function commandsFor({ deck, points, given, shots, setView, moment, onSelect, onLike, onStep }) {
  const { frames } = deck;
  const now = () => deck.state.get().time;

  function trimmed() {
    const { start, end, exact, moved } = points.get();
    return moved.length ? { ...moment, start, end, exact, ...(exact && { said: null }) } : { ...moment, start: given.start, end: given.end };
  }

  // `onSelect` resolves to something true once the points are saved.
  function select() {
    const dropDraft = points.draftDropper();
    onSelect(trimmed(), points.get().moved).then((isSaved) => isSaved && dropDraft());
  }

  return {
    toggle: () => deck.toggle(points.get),
    replay: () => deck.playThrough(points.get),
    step: deck.step,
    skip: deck.skip,
    fill: deck.toggleFullScreen,
    show: (edge) => deck.showEdge(edge, () => points.get()[edge]),
    mark: (edge) => deck.mark((frame) => points.mark(edge, frame)),
    reset: () => points.take(given),
    select: onSelect && (() => deck.afterwards(select)),
    like: onLike && (() => deck.afterwards(() => onLike(trimmed()))),
    stepMoment: onStep && ((by) => deck.afterwards(() => onStep(by))),

    // The point follows the pointer at once. `mark` then puts it on the frame that came to be shown.
    drag(edge, time) {
      const { start, end } = points.get();
      const [least, most] = edge === "start" ? [0, end - frames.length] : [start + frames.length, frames.duration];
      const at = clamp(clamp(frames.round(time), least, most), 0, frames.duration);
      points.move(edge, { start, end, [edge]: at });
      deck.seek(edge === "start" ? at : at - frames.length);
    },

    markShot: () =>
      deck.afterwards(() => {
        const shot = shots[shotAt(shots, frames, now())];
        if (shot) points.take({ ...shot, exact: true, moved: EDGES });
      }),

    stepShot: (direction) =>
      deck.goTo(() => {
        const at = shotAt(shots, frames, now());
        const isInside = direction < 0 && now() > shots[at]?.start + Math.max(0.5, frames.length);
        return shots[isInside ? at : at + direction]?.start;
      }),

    zoom: (factor) => setView((view) => zoomed(frames, view, now(), factor)),
    fit: () =>
      setView((view) => {
        const close = around(frames, points.get(), 0);
        return close.start === view.start && close.end === view.end ? { start: 0, end: frames.duration } : close;
      }),
  };
}
