// The grid of moments, and what stands in its place when there are none.

import { get, json, thumbnail, url } from "./api.js";
import { $, button, element, faint, isShortcut, nameOf, notice, plural, range, toast } from "./dom.js";
import { openPlayer, searchFor, searchLike } from "./player.js";
import { addSelect } from "./selects.js";

const PAGE = 24;
const MATCHED = { speech: "in speech", text: "in text on screen", name: "in its name or metadata" };
const EXAMPLES = ["a person walks into a room", "a car seen from above", "close-up of a face"];

export async function showWelcome(signal) {
  const { index, roots } = await get("api/status", { signal });
  if (!index?.events) {
    const how = roots.length
      ? element("a", { href: "?view=library" }, "Index a folder from the library page.")
      : element("code", {}, "vindex build FOLDER");
    return [notice("Nothing is indexed yet", faint("Add some footage, and then search it here."), how)];
  }
  const videos = Object.values(index.assets).reduce((sum, count) => sum + count, -(index.assets.failed ?? 0));
  const examples = EXAMPLES.map((query) => button(query, () => searchFor({ query })));
  return [
    notice(
      "Find the moment",
      faint(`Describe what you would see, or type words that you remember, to search ${plural(videos, "video")}. Or drop a picture anywhere.`),
      element("div", { className: "row" }, ...examples),
      faint("Keys: / searches, arrows move, Enter plays, S adds to selects, M finds more like it."),
    ),
  ];
}

export async function showResults(parameters, picture, signal) {
  const fetchPage = (offset) => ask(parameters, picture, offset, signal);
  const { hits, guesses } = await fetchPage(0);
  const card = (moment) => cardOf(moment, parameters.get("query"));
  const grid = element("div", { className: "grid", onkeydown: moveFocus }, ...(hits.length ? hits : guesses).map(card));
  if (!hits.length) {
    grid.classList.add("guesses");
    const advice = "Try describing what the camera sees in a few plain words, or use fewer filters.";
    return [notice("No match", faint(advice)), guesses.length ? faint("The nearest misses") : "", grid];
  }
  const summary = faint();
  const more = button("Show more", async () => {
    more.disabled = true;
    try {
      const next = (await fetchPage(grid.children.length)).hits;
      grid.append(...next.map(card));
      describe(next);
    } catch (error) {
      toast(error.message);
    }
    more.disabled = false;
  });
  function describe(page) {
    const subject = picture ? ` like ${picture.name}` : parameters.has("like") ? " like the one you chose" : "";
    summary.textContent = plural(grid.children.length, "moment") + subject;
    more.hidden = page.length < PAGE;
  }
  describe(hits);
  return [summary, grid, more];
}

function ask(parameters, picture, offset, signal) {
  const { like, start, end, where, folder, ...rest } = Object.fromEntries(parameters);
  const names = ["query", "said", "shown", "recorded_from", "recorded_before", "min_duration", "max_duration"];
  const search = { k: PAGE, offset, ...Object.fromEntries(names.filter((name) => name in rest).map((name) => [name, rest[name]])) };
  if (folder) search.folder = [folder];
  if (where) {
    const [, key, value] = where.match(/(.*?)\s*=\s*(.*)/) ?? [null, where, ""];
    const isLiteral = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(value);
    search.where = { [key]: isLiteral ? [value, JSON.parse(value)] : value };
  }
  if (picture) {
    for (const name of ["where", "folder"]) if (name in search) search[name] = JSON.stringify(search[name]);
    return get(`api/search/picture?${new URLSearchParams(search)}`, { method: "POST", body: picture, signal });
  }
  if (like) search.like = { asset_id: like, start, end };
  return get("api/search", { ...json(search), signal });
}

function cardOf(moment, query) {
  const mark = element("i");
  get(url("assets", moment.asset_id)).then(({ duration }) => {
    mark.style.marginLeft = `${(100 * moment.start) / duration}%`;
    mark.style.width = `${(100 * (moment.end - moment.start)) / duration}%`;
  }, () => mark.remove());
  const open = element(
    "button",
    { className: "open", title: moment.path ?? "", onclick: () => openPlayer(moment, query) },
    element("img", { src: thumbnail(moment), alt: "", loading: "lazy" }),
    element("span", { className: "where" }, mark),
    element(
      "span",
      { className: "text" },
      element("b", { className: "ellipsis" }, nameOf(moment)),
      element("span", { className: "offline" }, moment.offline && "offline"),
      element("span", { className: "faint" }, range(moment)),
      element("span", { className: "faint" }, MATCHED[moment.matched] ?? `score ${moment.score.toFixed(2)}`),
      moment.words && element("span", { className: "words" }, `“${moment.words}”`),
    ),
  );
  open.onkeydown = (event) => {
    if (isShortcut(event)) ({ s: addSelect, m: searchLike })[event.key.toLowerCase()]?.(moment);
  };
  return element("article", { className: "card" }, open, button("+ Select", () => addSelect(moment), "keep"));
}

function moveFocus(event) {
  const grid = event.currentTarget;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step || !isShortcut(event)) return;
  event.preventDefault();
  const next = [...grid.children].indexOf(event.target.closest(".card")) + step;
  (next < 0 ? $("#query") : grid.children[next]?.querySelector(".open"))?.focus();
}
