// The address bar is the page's state: every search, folder and collection has its own URL.
// What a URL should not carry, such as how far one has scrolled, is kept with its entry in the history.

import { cell, useCell } from "./cell.js";
import { html, useLayoutEffect } from "./ui.js";

const SETTLE_MILLISECONDS = 300; // Safari limits how often the history may be written.
let visits = 0;
let settling;

const current = () => ({ parameters: new URLSearchParams(location.search), visit: ++visits });

// `visit` changes at every move, even to the same URL.
export const address = cell(current());

export const useParameters = () => useCell(address).parameters;

// A copy of `parameters` with `changes`. A list gives a name several values, and an empty one takes it away.
export function changed(parameters, changes) {
  const next = new URLSearchParams(parameters);
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat()) if (value != null && value !== "") next.append(name, value);
  }
  return next;
}

export const only = (parameters, names) => new URLSearchParams([...parameters].filter(([name]) => names.includes(name)));

const hrefOf = (to) => `./?${new URLSearchParams(to)}`.replace(/\?$/, "");

export const recall = () => history.state ?? {};

export const remember = (facts) => history.replaceState({ ...recall(), ...facts }, "");

// With `stay`, the window is not scrolled to the top.
export function go(to, { replace = false, stay = false } = {}) {
  clearTimeout(settling);
  remember({ scroll: scrollY });
  const isSame = `${new URLSearchParams(to)}` === `${address.get().parameters}`;
  if (!stay) scrollTo(0, 0);
  history[replace || isSame ? "replaceState" : "pushState"]({ scroll: scrollY }, "", hrefOf(to));
  address.set(current());
}

export const amend = (changes, options) => go(changed(address.get().parameters, changes), options);

export function Link({ to, children, ...rest }) {
  function follow(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to);
  }
  return html`<a href=${hrefOf(to)} onClick=${follow} ...${rest}>${children}</a>`;
}

// Once a view is as tall as it will be, goes back to where it was left, and from then on keeps that place.
export function usePlace(isReady) {
  const { visit } = useCell(address);
  useLayoutEffect(() => {
    if (!isReady) return;
    scrollTo(0, recall().scroll ?? scrollY);
    const keep = () => {
      clearTimeout(settling);
      settling = setTimeout(() => remember({ scroll: scrollY }), SETTLE_MILLISECONDS);
    };
    addEventListener("scroll", keep);
    return () => {
      clearTimeout(settling);
      removeEventListener("scroll", keep);
    };
  }, [visit, isReady]);
}

history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  clearTimeout(settling);
  address.set(current());
});
