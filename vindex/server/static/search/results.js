// The moments that a search found. Weaker ones come only on request, below the sure ones.

import { address, usePlace } from "../address.js";
import { useCell } from "../cell.js";
import { TargetChoice } from "../collections/target.js";
import { WORDS } from "../filters/filters.js";
import { Grid } from "../footage/grid.js";
import { playAmong } from "../footage/playing.js";
import { plural } from "../format.js";
import { Failure, useTitle } from "../notice.js";
import { html, useLayoutEffect } from "../ui.js";
import { Hit } from "./hit.js";
import { NoMatch } from "./nothing.js";
import { usePages } from "./pages.js";

const Waiting = () =>
  html`<div class="grid waiting" aria-busy="true">${Array.from({ length: 12 }, () => html`<span class="picture" />`)}</div>`;

export function Results() {
  const place = useCell(address);
  const { pages, error, isStale, again, more, isLoading } = usePages(place);
  useTitle(["query", ...WORDS].map((name) => place.parameters.get(name)).find(Boolean) ?? "Search by example");
  usePlace(Boolean(pages) && !isStale);
  // The button that was pressed moves or goes, so the keyboard carries on from the first new moment.
  useLayoutEffect(() => {
    const { kind, at } = pages?.added ?? {};
    const section = kind && document.querySelector(`main .${kind}`);
    (section?.querySelectorAll(".open")[at] ?? section)?.focus();
  }, [pages]);
  if (error) return html`<${Failure} error=${error} again=${again} />`;
  if (!pages) return html`<${Waiting} />`;

  const { parameters, sure, weaker, counts } = pages;
  const weak = weaker ? weaker.moments : sure.guesses;
  const asked = ["query", ...WORDS].map((name) => parameters.get(name) ?? "").join(" ");
  // The player never steps from a sure hit on to a weaker one, which would look the same there.
  const open = (kind, moments, at) => playAmong(moments, at, `main .${kind} .open`, () => ({ query: parameters.get("query") ?? undefined }));
  const hits = (kind, moments) =>
    html`<${Grid}>${moments.map((moment, at) => html`<${Hit} moment=${moment} asked=${asked} onOpen=${() => open(kind, moments, at)} />`)}<//>`;
  const button = (kind, label) => html`<button class="more" aria-disabled=${isLoading} onClick=${() => more(kind)}>${label}</button>`;
  // Words alone are either found or not.
  const mayBeWeaker = ["query", "picture", "like"].some((name) => parameters.has(name)) && sure.moments.length + weak.length > 0;

  return html`<div class="view" aria-busy=${isStale}>
    ${counts
      ? html`<${NoMatch} parameters=${parameters} counts=${counts} />`
      : html`<section class="sure" tabindex="-1">
          <div class="heading">
            <h1 aria-live="polite">${sure.hasMore ? "The best " : ""}${plural(sure.moments.length, "moment")}</h1>
            <${TargetChoice} />
          </div>
          ${hits("sure", sure.moments)} ${sure.hasMore && button("sure", "Show more")}
        </section>`}
    ${(weaker || weak.length > 0) &&
    html`<section class="weaker" tabindex="-1" aria-label="Weaker matches">
      <div class="heading">
        <h2>Weaker matches</h2>
        <p class="faint">${weak.length ? "These may not show what you asked for." : "There are none."}</p>
      </div>
      ${hits("weaker", weak)}
    </section>`}
    ${mayBeWeaker && !sure.hasMore && (!weaker || weaker.hasMore) && button("weaker", weak.length ? "Show more weaker matches" : "Show weaker matches")}
  </div>`;
}
