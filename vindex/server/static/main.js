// The address bar is the page's state: every search has its own URL.

import { $, faint, isShortcut, notice } from "./dom.js";
import { showLibrary } from "./library.js";
import { showResults, showWelcome } from "./results.js";

const form = $("#search");
const fields = [...form.querySelectorAll("input")];
let picture = null;
let leaving = new AbortController();

async function render() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const parameters = new URLSearchParams(location.search);
  const view = $("#view");
  for (const field of fields) field.value = parameters.get(field.name) ?? "";
  if (fields.slice(1).some((field) => field.value)) showFilters(true);
  document.title = parameters.has("query") ? `${parameters.get("query")} – vindex` : "vindex";
  const dropped = parameters.has("picture") ? picture : null;
  view.ariaBusy = true;
  try {
    let nodes;
    if (parameters.get("view") === "library") nodes = await showLibrary(signal);
    else if (dropped || ["query", "said", "shown", "like"].some((name) => parameters.has(name)))
      nodes = await showResults(parameters, dropped, signal);
    else nodes = await showWelcome(signal);
    if (!signal.aborted) view.replaceChildren(...nodes);
  } catch (error) {
    if (!signal.aborted) view.replaceChildren(notice("That did not work", faint(error.message)));
  }
  if (!signal.aborted) view.ariaBusy = false;
}

function go(parameters) {
  history.pushState(null, "", `?${new URLSearchParams(parameters)}`);
  scrollTo(0, 0);
  render();
}

function search(subject) {
  const filters = fields.slice(1).filter((field) => field.value.trim());
  go([...Object.entries(subject), ...filters.map((field) => [field.name, field.value.trim()])]);
}

function searchPicture(file) {
  if (!file) return;
  picture = file;
  search({ picture: file.name });
}

function showFilters(open) {
  $("#filters").hidden = !open;
  $("#toggle-filters").ariaExpanded = open;
}

form.onsubmit = (event) => {
  event.preventDefault();
  const query = form.query.value.trim();
  const current = [...new URLSearchParams(location.search)];
  const example = current.filter(([name]) => ["picture", "like", "start", "end"].includes(name));
  search(query ? { query } : Object.fromEntries(example));
};
$("#toggle-filters").onclick = () => showFilters($("#filters").hidden);
$("#clear-filters").onclick = () => {
  for (const field of fields.slice(1)) field.value = "";
  form.requestSubmit();
};
$("#choose-picture").onclick = () => $("#picture").click();
$("#picture").onchange = (event) => {
  searchPicture(event.target.files[0]);
  event.target.value = "";
};
$("#library-link").onclick = (event) => {
  event.preventDefault();
  go({ view: "library" });
};

addEventListener("popstate", render);
addEventListener("vindex-search", (event) => search(event.detail));
addEventListener("paste", ({ clipboardData }) => {
  // Word and Excel copy a picture of the text along with it.
  if (!clipboardData.types.includes("text/rtf")) searchPicture(clipboardData.files[0]);
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  searchPicture(event.dataTransfer.files[0]);
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && isShortcut(event)) {
    event.preventDefault();
    $("#player").close();
    form.query.focus();
    form.query.select();
  } else if (event.key === "ArrowDown" && event.target === form.query) {
    event.preventDefault();
    $(".card .open")?.focus();
  }
});

render();
