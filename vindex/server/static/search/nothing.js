// Why there is nothing to show, and what to do about it.

import { Link, without } from "../address.js";
import { useCell } from "../cell.js";
import { facetsOf } from "../filters/facets.js";
import { FILTERS, filtersOf, hasFilters } from "../filters/filters.js";
import { plural } from "../format.js";
import { Notice } from "../notice.js";
import { status } from "../session.js";
import { html } from "../ui.js";

export const searchable = (index) => ["indexed", "partial", "offline"].reduce((sum, state) => sum + (index?.assets[state] ?? 0), 0);

const Indexing = () =>
  html`<${Notice} icon="clock" title="Indexing is under way">
    <p>Nothing has been found yet. Videos appear here as they are indexed.</p>
    <${Link} class="button" to=${{ view: "library" }}>See the progress<//>
  <//>`;

export function NothingIndexed() {
  const { roots, access, indexing } = useCell(status);
  if (indexing) return html`<${Indexing} />`;
  if (access === "restricted")
    return html`<${Notice} icon="film" title="No videos are shared with you"><p>Your token allows none of this library.</p><//>`;
  return html`<${Notice} icon="film" title="Nothing is indexed yet">
    <p>Add some footage, and then search it here.</p>
    ${roots?.length ? html`<${Link} class="button primary" to=${{ view: "library" }}>Index a folder<//>` : html`<code>vindex build FOLDER</code>`}
  <//>`;
}

export const NothingAllowed = ({ parameters }) =>
  html`<${Notice} icon="filter" title="The filters allow no video">
    <p>Take one off, or clear them all.</p>
    <${Link} class="button" to=${without(parameters, [...FILTERS, "name"])}>Clear the filters<//>
  <//>`;

// The counts only improve the explanation, so a failure to get them is ignored.
export const countsFor = (parameters) => facetsOf(filtersOf(parameters)).catch(() => ({}));

function advice(parameters, counts) {
  const isFiltered = hasFilters(parameters);
  const none = isFiltered ? "None of the videos that the filters allow" : "No video";
  if (parameters.has("said") && counts.with_speech === 0)
    return ["No speech to search", `${none} has subtitles or a transcription. To transcribe, index with`, "--speech"];
  if (parameters.has("shown") && counts.with_text === 0)
    return ["No text to search", `${none} has had any text read from its picture. To read it, index with`, "--text"];
  const among = isFiltered && counts.assets ? ` in the ${plural(counts.assets, "video")} that the filters allow` : "";
  const hasExample = parameters.has("picture") || parameters.has("like");
  if (parameters.has("said") || parameters.has("shown")) {
    const isJoined = hasExample || parameters.has("query");
    return ["No match", `Those words were not found${isJoined ? " together with such a picture" : ""}${among}. Try fewer of them.`];
  }
  if (hasExample) return ["No match", `Nothing looks much like this example${among}.`];
  return ["No match", `Nothing fits well${among}. Try describing what the camera sees, in a few plain words.`];
}

export function NoMatch({ parameters, counts }) {
  const { index, access, indexing } = useCell(status);
  if (indexing) return html`<${Indexing} />`;
  if (access && !searchable(index)) return html`<${NothingIndexed} />`;
  if (counts.seconds === 0 && hasFilters(parameters)) return html`<${NothingAllowed} parameters=${parameters} />`;
  const [title, text, option] = advice(parameters, counts);
  return html`<${Notice} icon="search" title=${title}>
    <p>${text} ${option && html`<code>${option}</code>`}</p>
    ${hasFilters(parameters) && html`<${Link} class="button" to=${without(parameters, FILTERS)}>Search all videos<//>`}
  <//>`;
}
