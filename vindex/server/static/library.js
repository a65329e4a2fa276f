// What is indexed, what is being indexed, and what needs attention.

import { get, json } from "./api.js";
import { button, clock, element, faint, plural, toast } from "./dom.js";
import { openPlayer } from "./player.js";

const PAGE = 100;
const POLL_MILLISECONDS = 1000;

export async function showLibrary(signal) {
  const [totals, tabs, rows] = [faint(), element("div", { className: "row" }), element("tbody")];
  const [roots, jobs] = [0, 1].map(() => element("section", { className: "panel" }));
  const more = button("Show more", () => list(rows.children.length));
  const headings = ["File", "Length", "State", "Reason"].map((text) => element("th", {}, text));
  let state = "";
  let shown = {};

  // Redrawing only what has changed keeps the keyboard's place.
  function ifChanged(name, value, redraw) {
    if (shown[name] === JSON.stringify(value)) return;
    shown[name] = JSON.stringify(value);
    return redraw(value);
  }

  async function list(offset) {
    const assets = await get(`api/assets?${new URLSearchParams({ offset, limit: PAGE, ...(state && { state }) })}`, { signal });
    if (!offset) rows.replaceChildren();
    rows.append(...assets.map(rowOf));
    more.hidden = assets.length < PAGE;
  }

  function tab(name, label) {
    const choose = () => {
      state = name;
      for (const other of tabs.children) other.ariaPressed = other === node;
      list(0);
    };
    const node = Object.assign(button(label, choose), { ariaPressed: name === state });
    return node;
  }

  async function refresh() {
    const [status, all] = await Promise.all([get("api/status", { signal }), get("api/jobs", { signal })]);
    const { index } = status;
    totals.textContent = index
      ? [`${clock(index.seconds).slice(0, -2)} of footage`, index.disk_bytes && `${(index.disk_bytes / 1e6).toFixed(1)} MB`, index.model].filter(Boolean).join("  ·  ")
      : "Nothing is indexed yet.";
    ifChanged("roots", status.roots, (paths) => roots.replaceChildren(...paths.map(rootOf)));
    ifChanged("jobs", all.slice(0, 5), (recent) => jobs.replaceChildren(...recent.map(jobOf)));
    await ifChanged("counts", index?.assets ?? {}, (counts) => {
      tabs.replaceChildren(tab("", "All"), ...Object.entries(counts).map(([name, count]) => tab(name, `${count.toLocaleString()} ${name}`)));
      return list(0);
    });
  }

  async function poll() {
    if (signal.aborted) return;
    await refresh().catch(() => (shown = {})); // The server may be restarting.
    setTimeout(poll, POLL_MILLISECONDS);
  }

  await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), rows);
  return [element("h1", {}, "Library"), totals, roots, jobs, tabs, table, more];
}

const send = (path, options) => () => get(path, options).catch((error) => toast(error.message));

const rootOf = (path) => element("div", { className: "row" }, button("Index", send("api/jobs", json({ path }))), path);

function jobOf({ id, order, state, progress, report, error }) {
  const isOpen = state === "queued" || state === "running";
  let detail = error ?? "";
  if (progress) detail = `${progress.stage}${progress.files ? `, ${progress.files_done} of ${plural(progress.files, "file")}` : ""}`;
  if (report) detail = `${report.indexed} indexed, ${report.unchanged} unchanged, ${report.failed.length} failed`;
  return element(
    "div",
    { className: "row" },
    element("b", {}, state),
    order.path ?? "Files from a list",
    faint(detail),
    isOpen && button("Cancel", send(`api/jobs/${id}`, { method: "DELETE" }), "quiet"),
    isOpen && element("progress", progress?.files ? { value: progress.fraction } : {}),
  );
}

function rowOf(asset) {
  const name = asset.path ?? asset.asset_id;
  const open = () => openPlayer({ ...asset, start: 0, end: asset.duration });
  return element(
    "tr",
    {},
    element("td", {}, asset.duration ? button(name, open, "quiet") : name),
    element("td", {}, asset.duration && clock(asset.duration)),
    element("td", { className: asset.state }, asset.state),
    element("td", { className: "faint" }, asset.reason),
  );
}
