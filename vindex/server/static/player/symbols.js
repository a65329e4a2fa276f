// The player's buttons, as line drawings on a square of 24.

import { html } from "../ui.js";

const SPEAKER = "M4 9.5h3.5L12 5.5v13l-4.5-4H4z";
const PATHS = {
  play: "M8 5v14l11.5-7z",
  pause: "M7 5h3v14H7zM14 5h3v14h-3z",
  back: "M15 7v10l-7.5-5zM18.5 7v10",
  forth: "M9 7v10l7.5-5zM5.5 7v10",
  replay: "M5 12a7 7 0 1 0 2.5-5.4M7 2.8v4.2h4.2",
  shot: "M7 5H4v14h3M17 5h3v14h-3M9 9.5h6v5H9z",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  sound: `${SPEAKER}M15.5 9a4 4 0 0 1 0 6M18 6.5a7.5 7.5 0 0 1 0 11`,
  mute: `${SPEAKER}M16 9.5l5 5M21 9.5l-5 5`,
  whole: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  closer: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5M8 11h6M11 8v6",
  wider: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5M8 11h6",
  fit: "M3 6v12M21 6v12M7 12h10M9.5 9.5L7 12l2.5 2.5M14.5 9.5L17 12l-2.5 2.5",
};

export const Tool = ({ symbol, label, keys, ...rest }) =>
  html`<button type="button" class="quiet tool" aria-label=${label} title=${keys ? `${label} (${keys})` : label} ...${rest}>
    <svg viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[symbol]} /></svg>
  </button>`;
