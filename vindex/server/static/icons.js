// Line drawings on a square of 24.

import { html } from "./ui.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const FRAME = "M5 5h14a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2z";
const LENS = "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5";
const SPEAKER = "M4 9.5h3.5L12 5.5v13l-4.5-4H4z";
const PATHS = {
  search: LENS,
  browse: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z",
  collection: "M7 3.5h10a1 1 0 0 1 1 1V21l-6-4.5L6 21V4.5a1 1 0 0 1 1-1z",
  library: "M4 4.5h16v6H4zM4 13.5h16v6H4zM7.5 7.5h1M7.5 16.5h1",
  picture: `${FRAME}M3 16l5-5 5 5 3-3 5 4M15.5 9h.01`,
  film: `${FRAME}M7 5v14M17 5v14M3 12h4M17 12h4`,
  text: `${FRAME}M8.5 9h7M12 9v6.5`,
  speech: "M5 5h14a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-8l-4 4v-4H5a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1z",
  tag: "M4 4h7.5l9 9-7.5 7.5-9-9zM8.5 8.5h.01",
  filter: "M4 7h16M7 12h10M10 17h4",
  folder: "M3 6a1 1 0 0 1 1-1h5l2 2.5h9a1 1 0 0 1 1 1V18a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1z",
  date: "M4 6h16v14H4zM4 10.5h16M8 3.5V7M16 3.5V7",
  clock: `${RING}M12 7v5l3 2`,
  alike: "M3 8V4h4M17 4h4v4M21 16v4h-4M7 20H3v-4M11.5 8a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM14 14l2.5 2.5",
  unlike: "M3 8V4h4M17 4h4v4M21 16v4h-4M7 20H3v-4M8.5 12h7",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.01",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  up: "M6 15l6-6 6 6",
  down: "M6 9l6 6 6-6",
  left: "M15 6l-6 6 6 6",
  right: "M9 6l6 6-6 6",
  grip: "M9 6h.01M15 6h.01M9 12h.01M15 12h.01M9 18h.01M15 18h.01",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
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
  closer: `${LENS}M8 11h6M11 8v6`,
  wider: `${LENS}M8 11h6`,
  fit: "M3 6v12M21 6v12M7 12h10M9.5 9.5L7 12l2.5 2.5M14.5 9.5L17 12l-2.5 2.5",
};

export const Icon = ({ name }) => html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;

export const IconButton = ({ icon, label, keys, ...rest }) =>
  html`<button type="button" class="quiet square" aria-label=${label} title=${keys ? `${label} (${keys})` : label} ...${rest}><${Icon} name=${icon} /></button>`;
