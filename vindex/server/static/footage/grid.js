// Cards in rows, among which the arrow keys move.

import { focusSearch, isShortcut } from "../keys.js";
import { html } from "../ui.js";

// The focus moves through all the grids of the view, in their order on the screen.
function moveFocus(event) {
  if (!event.key.startsWith("Arrow") || !isShortcut(event)) return;
  event.preventDefault();
  const cards = [...document.querySelectorAll("main .card")];
  const at = cards.indexOf(event.target.closest(".card"));
  const onward = ["ArrowRight", "ArrowDown"].includes(event.key) ? cards.slice(at + 1) : cards.slice(0, at).reverse();
  let [next] = onward;
  if (["ArrowUp", "ArrowDown"].includes(event.key)) {
    const { offsetTop, offsetLeft } = cards[at];
    const top = onward.find((card) => card.offsetTop !== offsetTop)?.offsetTop;
    next = onward.findLast((card) => card.offsetTop === top && card.offsetLeft <= offsetLeft);
    next = onward.find((card) => card.offsetTop === top && card.offsetLeft === offsetLeft) ?? next;
  }
  if (next) next.querySelector(".open").focus();
  else if (event.key === "ArrowUp") focusSearch();
}

export const Grid = ({ children, ...rest }) => html`<div class="grid" role="list" onKeyDown=${moveFocus} ...${rest}>${children}</div>`;
