// The first thing that a visitor sees.

import { Link, usePlace } from "../address.js";
import { useAnswer } from "../answer.js";
import { get } from "../api.js";
import { useCell } from "../cell.js";
import { AssetCard, wholeOf } from "../footage/card.js";
import { Grid } from "../footage/grid.js";
import { playAmong } from "../footage/playing.js";
import { amount, plural } from "../format.js";
import { useTitle } from "../notice.js";
import { status, useLibraryVersion } from "../session.js";
import { html } from "../ui.js";
import { NothingIndexed, searchable } from "./nothing.js";

const EXAMPLES = ["a person walks into a room", "a car seen from above", "close-up of a face"];

export function Welcome() {
  const { index, access } = useCell(status);
  const newest = useAnswer("newest", (signal) => get("api/assets?order=newest&state=indexed&limit=12", { signal }), { version: useLibraryVersion() });
  const assets = newest.value ?? [];
  useTitle("");
  usePlace(!newest.isStale);
  if (!access) return null;
  if (!searchable(index)) return html`<${NothingIndexed} />`;
  return html`<div class="view">
    <section class="welcome">
      <h1>Find the moment</h1>
      <p>
        Search ${plural(searchable(index), "video")}, ${amount(index.seconds)} in all. Describe what you would see, type words that you
        remember, or drop a picture.
      </p>
      <div class="row">${EXAMPLES.map((query) => html`<${Link} class="button" to=${{ query }}>${query}<//>`)}</div>
      <p class="keys">
        <span><kbd>/</kbd> search</span><span><kbd>↓</kbd> move</span><span><kbd>Enter</kbd> play</span>
        <span><kbd>S</kbd> add to collection</span><span><kbd>M</kbd> more like it</span>
      </p>
    </section>
    ${assets.length > 0 &&
    html`<div class="heading"><h2>From the library</h2><${Link} class="link" to=${{ view: "browse" }}>Browse all<//></div>
      <${Grid}>
        ${assets.map((asset, at) => html`<${AssetCard} asset=${asset} onOpen=${() => playAmong(assets.map(wholeOf), at, "main .card .open")} />`)}
      <//>`}
  </div>`;
}
