// The stretch of a video that the strip shows.

import { clamp } from "./frames.js";

const OPENING_SECONDS = 20;
const FEWEST_FRAMES = 16;

export const lengthOf = ({ start, end }) => end - start;

// Puts `time` at `share` of the way along a view of that length, as far as the video allows.
export function placed(frames, time, share, seconds) {
  const length = Math.min(Math.max(seconds, FEWEST_FRAMES * frames.length), frames.duration);
  const start = clamp(time - share * length, 0, frames.duration - length);
  return { start, end: start + length };
}

export const around = (frames, points, least = OPENING_SECONDS) =>
  placed(frames, (points.start + points.end) / 2, 0.5, Math.max(least, 2 * lengthOf(points)));

export function zoomed(frames, view, time, factor) {
  const anchor = clamp(time, view.start, view.end);
  return placed(frames, anchor, (anchor - view.start) / lengthOf(view), lengthOf(view) / factor);
}

export const percent = (view, time) => `${(100 * (time - view.start)) / lengthOf(view)}%`;

export const extent = (view, { start, end }) => ({ left: percent(view, start), width: `${(100 * (end - start)) / lengthOf(view)}%` });

// The index of the last span that has begun by `time`, or -1. The spans are sorted by time.
export function indexAt(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].start <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
