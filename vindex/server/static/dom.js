// Building and formatting what is shown. Text only ever becomes text nodes, never markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, label);

export const faint = (...children) => element("p", { className: "faint" }, ...children);

export const notice = (title, ...children) =>
  element("section", { className: "notice" }, element("h1", {}, title), ...children);

export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  const minutes = Math.floor(tenths / 600);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${start}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export const range = (moment) => `${clock(moment.start)} – ${clock(moment.end)}`;

export const nameOf = (item) => item.path?.split(/[\\/]/).pop() ?? item.asset_id;

export const plural = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

let toastTimer;
export function toast(message) {
  const node = $("#toast");
  node.textContent = message;
  node.hidePopover(); // Showing it anew puts it above an open dialog.
  node.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.hidePopover(), 4000);
}

export const isShortcut = (event) =>
  !event.ctrlKey && !event.metaKey && !event.altKey && !event.target.matches("input, select");
