// The moments that a search found. Weaker ones come only on request, below the sure ones.

import { address, amend } from "../address.js";
import { useCell } from "../cell.js";
import { TargetChoice } from "../collections/target.js";
import { WORDS } from "../filters/filters.js";
import { Grid } from "../footage/grid.js";
import { usePlaylist } from "../footage/playing.js";
import { keyOf, plural } from "../format.js";
import { Failure, useTitle } from "../notice.js";
import { usePlace } from "../place.js";
import { status } from "../session.js";
import { html, useLayoutEffect } from "../ui.js";
import { Hit } from "./hit.js";
import { NoMatch } from "./nothing.js";
import { usePages } from "./pages.js";
import { Reading } from "./reading.js";

const Waiting = () =>
  html`<div class="grid waiting" aria-busy="true">${Array.from({ length: 12 }, () => html`<span class="picture" />`)}</div>`;

// It floats over the results, so that no card moves when it appears.
function LibraryChanged({ isOutdated, again }) {
  const { indexing } = useCell(status);
  if (!isOutdated && !indexing) return null;
  return html`<p class="floating" role="status">
    ${indexing ? "Indexing is under way, so there may be more to find." : "The library has changed since this search."}
    ${isOutdated && html`<button class="link" onClick=${again}>Show the new results</button>`}
  </p>`;
}

export function Results() {
  const place = useCell(address);
  const { pages, error, isStale, again, more, isLoading, isOutdated } = usePages(place);
  useTitle(["query", ...WORDS].map((name) => place.parameters.get(name)).find(Boolean) ?? "Search by example");
  usePlace(Boolean(pages) && !isStale);
  // The button that was pressed moves or goes, so the keyboard carries on from the first new moment.
  useLayoutEffect(() => {
    const { kind, at } = pages?.added ?? {};
    const section = kind && document.querySelector(`main .${kind}`);
    (section?.querySelectorAll(".open")[at] ?? section)?.focus();
  }, [pages]);
  const weak = (pages?.weaker ? pages.weaker.moments : pages?.sure.guesses) ?? [];
  usePlaylist([pages?.sure.moments ?? [], weak], {
    optionsFor: (moment) => ({ query: pages.parameters.get("query") ?? undefined, isGuess: weak.includes(moment) }),
  });
  if (error) return html`<${Reading} parameters=${place.parameters} /><${Failure} error=${error} again=${again} />`;
  if (!pages) return html`<${Waiting} />`;

  const { parameters, sure, weaker, counts } = pages;
  const asked = ["query", ...WORDS].map((name) => parameters.get(name) ?? "").join(" ");
  const hits = (moments) => html`<${Grid}>${moments.map((moment) => html`<${Hit} key=${keyOf(moment)} moment=${moment} asked=${asked} />`)}<//>`;
  const button = (kind, label) => html`<button class="more" aria-disabled=${isLoading} onClick=${() => more(kind)}>${label}</button>`;
  // A search for spoken or shown words alone has no weaker matches.
  const mayBeWeaker = ["query", "picture", "like"].some((name) => parameters.has(name)) && sure.moments.length + weak.length > 0;

  return html`<div class="view" aria-busy=${isStale}>
    <${Reading} parameters=${parameters} readAs=${sure.readAs} />
    ${!counts && html`<${LibraryChanged} isOutdated=${isOutdated} again=${again} />`}
    ${counts
      ? html`<${NoMatch} parameters=${parameters} counts=${counts} />`
      : html`<section class="sure" tabindex="-1">
          <div class="heading">
            <h1 aria-live="polite">${sure.hasMore ? "The best " : ""}${plural(sure.moments.length, "moment")}</h1>
            <div class="row">
              <label class="tick">
                <input type="checkbox" role="switch" checked=${place.parameters.has("distinct")} onChange=${({ target }) => amend({ distinct: target.checked ? 1 : null })} />
                Fold similar shots
              </label>
              <${TargetChoice} />
            </div>
          </div>
          ${hits(sure.moments)} ${sure.hasMore && button("sure", "Show more")}
        </section>`}
    ${(weaker || weak.length > 0) &&
    html`<section class="weaker" tabindex="-1" aria-label="Weaker matches">
      <div class="heading">
        <h2>Weaker matches</h2>
        <p class="faint">${weak.length ? "These may not show what you asked for." : "There are none."}</p>
      </div>
      ${hits(weak)}
    </section>`}
    ${mayBeWeaker && !sure.hasMore && (!weaker || weaker.hasMore) && button("weaker", weak.length ? "Show more weaker matches" : "Show weaker matches")}
  </div>`;
}
