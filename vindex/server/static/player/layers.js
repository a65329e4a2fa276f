// What is drawn along the strip. None of it grows with the length of the video.

import { html } from "../ui.js";
import { Picture } from "./picture.js";
import { extent, indexAt, lengthOf, percent } from "./view.js";

const TILE_PIXELS = 96;
const LABEL_PIXELS = 110;
const CLEAR_MATCH = 4; // evidence
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400]; // seconds

function multiples(view, step) {
  const first = Math.floor(view.start / step);
  return Array.from({ length: Math.ceil(view.end / step) - first }, (_, at) => (first + at) * step);
}

export function Ruler({ view, width, frames, timecode }) {
  const second = Math.max(1, Math.round(frames.rate));
  const least = (lengthOf(view) * frames.rate * LABEL_PIXELS) / width;
  const step = [1, 2, 5, 10].filter((count) => second % count === 0).concat(STEPS.map((seconds) => seconds * second));
  const times = multiples(view, (step.find((count) => count >= least) ?? least) * frames.length);
  const labels = times.filter((time) => time >= view.start);
  return html`<div class="ruler" aria-hidden="true">
    ${labels.map((time) => html`<span style=${{ left: percent(view, time) }}>${timecode.at(time)}</span>`)}
  </div>`;
}

// Tiles keep their times as the view moves, and as it zooms by less than double.
export function Film({ asset, view, width }) {
  const step = 2 ** Math.round(Math.log2((lengthOf(view) * TILE_PIXELS) / width));
  const tile = (start) => html`<${Picture} key=${start} asset=${asset} time=${start + step / 2} style=${extent(view, { start, end: start + step })} />`;
  return html`<div class="film">${multiples(view, step).map(tile)}</div>`;
}

export function Cuts({ shots, view, width }) {
  const seen = shots.slice(indexAt(shots, view.start) + 1, indexAt(shots, view.end) + 1);
  if (seen.length > width / 6) return null; // They would hide the pictures.
  const path = seen.map(({ start }) => `M${((start - view.start) / lengthOf(view)) * width} 0v1`).join("");
  return html`<svg class="cuts" viewBox="0 0 ${width} 1" preserveAspectRatio="none" aria-hidden="true"><path d=${path} /></svg>`;
}

// Each column has the best evidence under it, so a brief match shows however far out the view is.
export function Curve({ curve, view, width }) {
  if (!curve.length) return null;
  const columns = Math.ceil(width / 2);
  const peak = curve.reduce((most, { evidence }) => Math.max(most, evidence), CLEAR_MATCH);
  const indexOf = (column) => Math.max(0, indexAt(curve, view.start + (column / columns) * lengthOf(view)));
  const tops = Array.from({ length: columns }, (_, column) => {
    const best = curve.slice(indexOf(column), indexOf(column + 1) + 1).reduce((most, { evidence }) => Math.max(most, evidence), 0);
    return `V${(1 - best / peak).toFixed(3)}h1`;
  });
  return html`<svg class="curve" viewBox="0 0 ${columns} 1" preserveAspectRatio="none" role="img" aria-label="How well each second fits the query">
    <path d="M0 1${tops.join("")}V1z" />
  </svg>`;
}
