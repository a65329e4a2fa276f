// A brief message at the foot of the window.

import { cell, useCell } from "./cell.js";
import { html, useLayoutEffect, useRef } from "./ui.js";

const latest = cell(null);

// `action` is { label, run }.
export const toast = (message, action) => latest.set({ message, action });

export const complain = (error) => latest.set({ message: error.message, isProblem: true });

export function Toast() {
  const shown = useCell(latest);
  const node = useRef();
  useLayoutEffect(() => {
    if (!shown) return;
    node.current.showPopover(); // Showing it anew puts it above an open dialog.
    const timer = setTimeout(() => latest.set(null), Math.max(shown.action || shown.isProblem ? 8000 : 3000, 90 * shown.message.length));
    return () => {
      clearTimeout(timer);
      node.current?.hidePopover();
    };
  }, [shown]);
  const act = () => {
    latest.set(null);
    shown.action.run();
  };
  return html`<div role="status">
    <p id="toast" ref=${node} popover="manual" class=${shown?.isProblem ? "problem" : ""}>
      ${shown?.message}${shown?.action && html`<button class="link" onClick=${act}>${shown.action.label}</button>`}
    </p>
  </div>`;
}
