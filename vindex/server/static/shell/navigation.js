// The way to each view: down the side, or along the foot of a phone.

import { Link, changed, only } from "../address.js";
import { useCell } from "../cell.js";
import { collections, target } from "../collections/state.js";
import { FILTERS } from "../filters/filters.js";
import { Icon } from "../icons.js";
import { signOut, status } from "../session.js";
import { complain } from "../toast.js";
import { html, useRef } from "../ui.js";

const MOST_LISTED = 12;

export function Navigation({ view, parameters }) {
  const { access } = useCell(status);
  const { list = [] } = useCell(collections);
  const adding = useCell(target);
  const open = view === "collections" && parameters.get("id");
  const lastSearch = useRef({});
  if (view === "search") lastSearch.current = parameters;
  const place = (name, icon, label, to) =>
    html`<${Link} to=${to} aria-current=${view === name ? "page" : undefined}><${Icon} name=${icon} />${label}<//>`;
  const listed = list.filter(({ id }, at) => at < MOST_LISTED || id === adding?.id);
  return html`<nav class="navigation" aria-label="Views">
    ${place("search", "search", "Search", view === "search" ? {} : lastSearch.current)}
    ${place("browse", "browse", "Browse", changed(view === "search" ? only(parameters, FILTERS) : {}, { view: "browse" }))}
    ${place("library", "library", "Library", { view: "library" })}
    ${place("collections", "collection", access === "restricted" ? "Selects" : "Collections", { view: "collections" })}
    ${access !== "restricted" &&
    html`<ul>
      ${listed.map(
        ({ id, name, count }) => html`<li key=${id}>
          <${Link} to=${{ view: "collections", id }} class=${id === adding?.id ? "target" : ""} aria-current=${`${id}` === open ? "true" : undefined}>
            <span class="ellipsis">${name}</span> <small>${count.toLocaleString()}</small>
          <//>
        </li>`,
      )}
    </ul>`}
    ${access && access !== "open" && html`<button class="quiet" onClick=${() => signOut().catch(complain)}><${Icon} name="leave" />Sign out</button>`}
  </nav>`;
}
