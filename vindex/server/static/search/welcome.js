// The home page: what the library is about, and its newest videos.

import { Link } from "../address.js";
import { useAnswer } from "../answer.js";
import { get } from "../api.js";
import { useCell } from "../cell.js";
import { useFacets } from "../filters/facets.js";
import { AssetCard, wholeOf } from "../footage/card.js";
import { Grid } from "../footage/grid.js";
import { NoPicture, Picture } from "../footage/picture.js";
import { usePlaylist } from "../footage/playing.js";
import { amount, joined, plural } from "../format.js";
import { useTitle } from "../notice.js";
import { usePlace } from "../place.js";
import { status, useLibraryVersion } from "../session.js";
import { html } from "../ui.js";
import { NothingIndexed, searchable } from "./nothing.js";

const TILES = 12; // of topics, and of videos

const Topic = ({ label, seconds, assets, examples: [example] }) =>
  html`<div class="card" role="listitem" data-tile=${`topic ${label}`}>
    <${Link} class="open" to=${{ query: label }}>
      ${example ? html`<${Picture} moment=${example} />` : html`<${NoPicture} icon="search" />`}
      <b class="ellipsis">${label}</b><small class="ellipsis">${joined(amount(seconds), plural(assets, "video"))}</small>
    <//>
  </div>`;

export function Welcome() {
  const { index, access, indexing } = useCell(status);
  const version = useLibraryVersion();
  const newest = useAnswer("newest", (signal) => get(`api/assets?order=newest&state=indexed&limit=${TILES}`, { signal }), { version });
  // Finding topics is slow, so it is not repeated for each video that a job adds.
  const found = useAnswer("topics", (signal) => get(`api/topics?k=${TILES}&examples=1`, { signal }), { version: indexing || version });
  const [assets, topics, totals] = [newest.value ?? [], found.value?.topics ?? [], useFacets({}).value];
  useTitle("");
  usePlace(!newest.isStale && !found.isStale);
  usePlaylist([assets.map(wholeOf)]);
  if (!access) return null;
  if (!searchable(index)) return html`<${NothingIndexed} />`;
  return html`<div class="view">
    <section class="welcome">
      <h1>Find the moment</h1>
      <p>
        Search ${plural(searchable(index), "video")}${totals && `, ${amount(totals.seconds)} in all`}. Describe what you would see, type words
        that you remember, or drop a picture.
      </p>
      <p class="keys">
        <span><kbd>/</kbd> search</span><span><kbd>↓</kbd> move</span><span><kbd>Enter</kbd> play</span>
        <span><kbd>S</kbd> add to collection</span><span><kbd>M</kbd> more like it</span>
      </p>
    </section>
    ${topics.length > 0 &&
    html`<h2>What the library shows</h2>
      <${Grid} aria-label="Topics">${topics.map((topic) => html`<${Topic} key=${topic.label} ...${topic} />`)}<//>`}
    ${assets.length > 0 && !found.isStale &&
    html`<div class="heading"><h2>Newest videos</h2><${Link} class="link" to=${{ view: "browse" }}>Browse all<//></div>
      <${Grid} aria-label="Newest videos">${assets.map((asset) => html`<${AssetCard} key=${asset.asset_id} asset=${asset} />`)}<//>`}
  </div>`;
}
