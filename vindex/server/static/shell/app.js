// The frame around every view, and which view an address shows.

import { Link, closePlayer, useParameters } from "../address.js";
import { connection } from "../api.js";
import { Browse } from "../browse/browse.js";
import { useCell } from "../cell.js";
import { Collections } from "../collections/collections.js";
import { UnsavedTexts } from "../fields.js";
import { Chips, chipsOf } from "../filters/chips.js";
import { SUBJECTS, hasFilters } from "../filters/filters.js";
import { FilterPanel } from "../filters/panel.js";
import { Playing } from "../footage/playing.js";
import { Icon } from "../icons.js";
import { focusSearch, isShortcut } from "../keys.js";
import { Library } from "../library/library.js";
import { SearchBox } from "../search/box.js";
import { DropZone } from "../search/dropping.js";
import { Results } from "../search/results.js";
import { Welcome } from "../search/welcome.js";
import { status } from "../session.js";
import { Toast } from "../toast.js";
import { html, useEffect, useState } from "../ui.js";
import { Navigation } from "./navigation.js";
import { SignIn } from "./sign-in.js";

// Filters with nothing to search for show the videos that they allow.
function viewOf(parameters) {
  const named = parameters.get("view");
  if (named === "library") return [named, Library];
  if (named === "collections") return [named, Collections];
  if (SUBJECTS.some((name) => parameters.has(name))) return ["search", Results];
  return named === "browse" || hasFilters(parameters) ? ["browse", Browse] : ["search", Welcome];
}

function Banner() {
  const isDown = useCell(connection) === "down";
  const { error } = useCell(status);
  const text = isDown ? "The server does not answer, so what you see may be out of date. Trying again…" : error;
  return html`<div class="alerts" role="alert">${text && html`<p class="banner"><${Icon} name="warning" />${text}</p>`}</div>`;
}

function toSearchBox(event) {
  if (event.key !== "/" || !isShortcut(event)) return;
  event.preventDefault();
  if (document.querySelector("dialog[open]")) setTimeout(focusSearch); // once the player has gone
  closePlayer();
  focusSearch();
}

function Shell() {
  const parameters = useParameters();
  const [view, View] = viewOf(parameters);
  const { access, error } = useCell(status);
  const hasStatus = Boolean(access || error); // Views need to know the user and the library's version.
  const [wantsFilters, setWantsFilters] = useState(false);
  const canFilter = view === "search" || view === "browse";
  const showsFilters = canFilter && wantsFilters;
  const applied = chipsOf(parameters).length;
  useEffect(() => {
    addEventListener("keydown", toSearchBox);
    return () => removeEventListener("keydown", toSearchBox);
  }, []);
  function openFilters() {
    setWantsFilters(true);
    setTimeout(() => document.getElementById("filters")?.focus({ preventScroll: true }));
  }
  function closeFilters() {
    setWantsFilters(false);
    document.getElementById("filters-button").focus();
  }
  return html`
    <header class="bar">
      <${Link} class="brand" to=${{}} aria-label="vindex"><img src="static/icon.svg" alt="" width="28" height="28" /><span>vindex</span><//>
      <${SearchBox}>
        ${canFilter &&
        html`<button type="button" id="filters-button" class="quiet" aria-label=${applied ? `Filters ${applied}` : "Filters"} aria-expanded=${showsFilters} onClick=${wantsFilters ? closeFilters : openFilters}>
          <${Icon} name="filter" /><span>Filters</span>${applied > 0 && html`<b>${applied}</b>`}
        </button>`}
      <//>
    </header>
    <div class="frame">
      <${Navigation} view=${view} parameters=${parameters} />
      <main><${Banner} /><${UnsavedTexts} />${canFilter && html`<${Chips} />`}${hasStatus && html`<${View} />`}</main>
      ${showsFilters && html`<${FilterPanel} onClose=${closeFilters} />`}
    </div>
    ${hasStatus && html`<${Playing} />`}<${DropZone} /><${Toast} />`;
}

export function App() {
  const state = useCell(connection);
  useEffect(() => void (state === "changed" && location.reload()), [state]);
  if (state === "changed") return null;
  return state === "locked" ? html`<${SignIn} />` : html`<${Shell} />`;
}
