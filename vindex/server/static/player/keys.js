// The player's keys.

import { isShortcut } from "../keys.js";
import { useLayoutEffect } from "../ui.js";

const SKIP_SECONDS = 5;

// Each row has the keys as the help shows them, their meaning, and each key's command. Capitals mean Shift.
// MOVES repeat while the key is held.
const MOVES = [
  ["J L", "Back and on five seconds", { j: (c) => c.skip(-SKIP_SECONDS), l: (c) => c.skip(SKIP_SECONDS) }],
  ["← →", "A frame; with Shift, a second", { arrowleft: (c) => c.step(-1), arrowright: (c) => c.step(1), ARROWLEFT: (c) => c.skip(-1), ARROWRIGHT: (c) => c.skip(1) }],
  ["↑ ↓", "The shot before or after", { arrowup: (c) => c.stepShot(-1), arrowdown: (c) => c.stepShot(1) }],
  ["Home End", "The first or last frame", { home: (c) => c.skip(-Infinity), end: (c) => c.skip(Infinity) }],
  ["+ - Z", "Zoom in, out, or to fit", { "+": (c) => c.zoom(2), "=": (c) => c.zoom(2), "-": (c) => c.zoom(1 / 2), z: (c) => c.fit() }],
];
const ACTIONS = [
  ["Space K", "Play or pause", { " ": (c) => c.toggle(), k: (c) => c.toggle() }],
  ["I O", "Set a point; with Shift, go to it", { i: (c) => c.mark("start"), o: (c) => c.mark("end"), I: (c) => c.show("start"), O: (c) => c.show("end") }],
  ["X", "Take this whole shot", { x: (c) => c.markShot() }],
  ["R", "Replay from in to out", { r: (c) => c.replay() }],
  ["S", "Keep the moment", { s: (c) => c.select?.() }],
  ["M", "More like this", { m: (c) => c.like?.() }],
  ["P N", "The moment before or after", { p: (c) => c.stepMoment?.(-1), n: (c) => c.stepMoment?.(1) }],
  ["F", "Full screen", { f: (c) => c.fill() }],
];
export const KEYS = [...ACTIONS, ...MOVES];
const [REPEATING, ALL] = [MOVES, KEYS].map((rows) => new Map(rows.flatMap((row) => Object.entries(row[2]))));

// It listens on the window, because the focus falls to the body when the focused button is removed.
export function useKeys(dialog, commands, only) {
  useLayoutEffect(() => {
    function handle(event) {
      const isOurs = event.target === document.body || event.target.closest?.("dialog") === dialog.current;
      if (!isOurs || !isShortcut(event)) return;
      const plain = event.key.toLowerCase();
      const key = event.shiftKey && ALL.has(plain.toUpperCase()) ? plain.toUpperCase() : plain;
      if (!ALL.has(key) || (only && !only.includes(key))) return;
      event.preventDefault(); // Space never presses a button, which happens as it comes up. Enter does.
      event.stopPropagation();
      if (event.type === "keydown" && (!event.repeat || REPEATING.has(key))) ALL.get(key)(commands);
    }
    for (const name of ["keydown", "keyup"]) addEventListener(name, handle, true);
    return () => ["keydown", "keyup"].forEach((name) => removeEventListener(name, handle, true));
  });
}
