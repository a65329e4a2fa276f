// The way down to the folder that is being browsed, and the folders in it.

import { Link, changed, useRemembered } from "../address.js";
import { useFacets } from "../filters/facets.js";
import { labelled, leadingTo } from "../filters/filters.js";
import { lastPart } from "../format.js";
import { Icon } from "../icons.js";
import { html } from "../ui.js";

const FEW = 12;

// The trail starts at one of the library's top folders, because the folders above those hold nothing else.
export function Trail({ parameters }) {
  const paths = leadingTo(parameters.get("folder"));
  const tops = labelled(useFacets({}).value?.folders ?? []);
  const steps = paths.slice(paths.findIndex((path) => tops.some((top) => top.path === path)));
  const step = (folder, label) => html`<${Link} to=${changed(parameters, { folder })}>${label}<//><${Icon} name="right" />`;
  return html`<nav class="trail" aria-label="Folders above">
    ${step(null, "All videos")} ${steps.slice(0, -1).map((path) => step(path, lastPart(path)))}
  </nav>`;
}

export function Folders({ parameters, folders }) {
  const [most, setMost] = useRemembered("folders", FEW);
  if (!folders.length) return null;
  return html`<nav class="folders" aria-label="Folders">
    ${labelled(folders, parameters.get("folder")).slice(0, most).map(
      ({ path, label, assets }) => html`<${Link} key=${path} class="button" data-tile=${path} title=${path} to=${changed(parameters, { folder: path })}>
        <${Icon} name="folder" /><span class="ellipsis">${label}</span><small>${assets.toLocaleString()}</small>
      <//>`,
    )}
    ${folders.length > most && html`<button class="quiet" onClick=${() => setMost(most * 10)}>${(folders.length - most).toLocaleString()} more</button>`}
  </nav>`;
}
