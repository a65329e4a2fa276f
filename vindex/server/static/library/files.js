// Every file and its state, a page at a time. The page that is shown is kept current.

import { changed, go, useParameters } from "../address.js";
import { useAnswer } from "../answer.js";
import { get, withOptions } from "../api.js";
import { Field } from "../fields.js";
import { wholeOf } from "../footage/card.js";
import { play, usePlaylist } from "../footage/playing.js";
import { keyOf, length, nameOf } from "../format.js";
import { IconButton } from "../icons.js";
import { usePlace } from "../place.js";
import { useIsOffline } from "../session.js";
import { html } from "../ui.js";

const PAGE = 50;
const POLL_MILLISECONDS = 2000;

function Row({ asset }) {
  const [name, moment] = [nameOf(asset), wholeOf(asset)];
  const isUnplugged = useIsOffline()(asset) && asset.state !== "offline";
  const { state, reason } = isUnplugged ? { state: "offline", reason: "its drive is not connected" } : asset;
  return html`<tr>
    <td>
      ${asset.duration ? html`<button class="name" data-tile=${keyOf(moment)} onClick=${() => play(moment)}>${name}</button>` : name}
      <small>${asset.path?.slice(0, -name.length)}</small>
    </td>
    <td>${asset.duration && length(asset.duration)}</td>
    <td><span class="state ${state}">${state}</span> <span class="faint">${reason}</span></td>
  </tr>`;
}

export function Files({ counts }) {
  const parameters = useParameters();
  const [state, name] = [parameters.get("state"), parameters.get("name")];
  const page = Math.max(1, parseInt(parameters.get("page")) || 1);
  const options = { state, name, offset: (page - 1) * PAGE, limit: PAGE + 1 };
  const { value, error, isStale } = useAnswer(options, (signal) => get(withOptions("api/assets", options), { signal }), { every: POLL_MILLISECONDS });
  usePlace(!isStale);
  const assets = value?.slice(0, PAGE) ?? [];
  usePlaylist([assets.filter((asset) => asset.duration).map(wholeOf)]);
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);

  const show = (changes, replace) => go(changed(parameters, { page: null, ...changes }), { replace, stay: true });
  const tab = (shown, label, count) =>
    html`<button key=${label} aria-pressed=${shown === state} onClick=${() => show({ state: shown })}>${label} <small>${count.toLocaleString()}</small></button>`;
  const turn = (icon, label, to, isPossible) =>
    html`<${IconButton} icon=${icon} label=${label} aria-disabled=${!isPossible} onClick=${() => isPossible && show({ page: to })} />`;

  return html`<section class="panel files" aria-label="Files">
    <div class="heading">
      <div class="row tabs">
        ${tab(null, "All", total)} ${Object.entries({ ...(state && { [state]: 0 }), ...counts }).sort().map(([shown, count]) => tab(shown, shown, count))}
      </div>
      <div class="row">
        <${Field} type="search" aria-label="Find by name" placeholder="Find by name" value=${name ?? ""} pause=${250}
          onSave=${(text) => show({ name: text }, Boolean(name))} />
        ${(page > 1 || value?.length > PAGE) &&
        html`${turn("left", "Previous page", page - 1, page > 1)}
          <span class="faint">Page ${page.toLocaleString()}${name ? "" : ` of ${Math.ceil((state ? (counts[state] ?? 0) : total) / PAGE).toLocaleString()}`}</span>
          ${turn("right", "Next page", page + 1, value?.length > PAGE)}`}
      </div>
    </div>
    ${error?.status && html`<p class="problem" role="alert">${error.message}</p>`}
    <table aria-busy=${isStale}>
      <thead><tr><th>File</th><th>Length</th><th>State</th></tr></thead>
      <tbody>${assets.map((asset) => html`<${Row} key=${asset.asset_id} asset=${asset} />`)}</tbody>
    </table>
    ${value?.length === 0 && html`<p class="faint">${name ? `No file here has “${name}” in its name.` : "There are no files here."}</p>`}
  </section>`;
}
