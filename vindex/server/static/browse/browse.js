// The library as a grid, for someone who does not yet know what to ask.

import { amend, useParameters } from "../address.js";
import { useAnswer } from "../answer.js";
import { Field } from "../fields.js";
import { facetsOf } from "../filters/facets.js";
import { filtersOf, hasFilters } from "../filters/filters.js";
import { amount, joined, lastPart, month, plural } from "../format.js";
import { Failure, useTitle } from "../notice.js";
import { NothingAllowed, NothingIndexed } from "../search/nothing.js";
import { useLibraryVersion } from "../session.js";
import { html } from "../ui.js";
import { Folders, Trail } from "./folders.js";
import { Wall } from "./wall.js";

const ORDERS = { newest: "Newest first", oldest: "Oldest first", path: "By folder and name" };

// The groups are in the server's order: undated videos come last either way.
function groupsOf({ assets, months }, order) {
  const dated = months.filter((group) => group.month).toSorted((a, b) => a.month.localeCompare(b.month) * (order === "newest" ? -1 : 1));
  if (order === "path" || !dated.length) return [{ count: assets }];
  return [...dated, ...months.filter((group) => !group.month)].map((group) => ({ title: month(group.month), count: group.assets }));
}

export function Browse() {
  const parameters = useParameters();
  const filters = { ...filtersOf(parameters), name: parameters.get("name") };
  const order = Object.hasOwn(ORDERS, parameters.get("order")) ? parameters.get("order") : "newest";
  const version = useLibraryVersion();
  // The counts are kept with their filters, so that the wall never lays out one list by another's counts.
  const answer = useAnswer(filters, async () => ({ filters, version, facets: await facetsOf(filters) }), { version });
  const { value, error, isStale } = answer;
  const folder = parameters.get("folder");
  const title = folder ? lastPart(folder) : "All videos";
  useTitle(folder ? title : "Browse");
  const facets = value?.facets;

  function body() {
    if (!facets) return error && html`<${Failure} ...${answer} />`;
    if (!facets.assets) return hasFilters(parameters) || filters.name ? html`<${NothingAllowed} parameters=${parameters} />` : html`<${NothingIndexed} />`;
    const options = { ...value.filters, order };
    return html`<${Folders} key=${folder} parameters=${parameters} folders=${facets.folders} />
      <${Wall} key=${JSON.stringify(options)} groups=${groupsOf(facets, order)} options=${options} version=${value.version} isStale=${isStale} />`;
  }
  return html`<div class="view browse" aria-busy=${isStale}>
    ${folder && html`<${Trail} parameters=${parameters} />`}
    <div class="heading">
      <h1 class="ellipsis">${title}</h1>
      <p class="faint" aria-live="polite">${facets && joined(plural(facets.assets, "video"), facets.seconds && amount(facets.seconds))}</p>
      <div class="row">
        <${Field} type="search" aria-label="Find by name" placeholder="Find by name" value=${filters.name ?? ""} pause=${250}
          onSave=${(name) => amend({ name }, { replace: parameters.has("name") })} />
        <select aria-label="Order" value=${order} onChange=${(event) => amend({ order: event.target.value })}>
          ${Object.entries(ORDERS).map(([name, label]) => html`<option value=${name}>${label}</option>`)}
        </select>
      </div>
    </div>
    ${body()}
  </div>`;
}
