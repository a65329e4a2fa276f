// The moments that the user has kept, in this browser, and their export.

import { json, request, thumbnail } from "./api.js";
import { $, button, element, faint, nameOf, range, toast } from "./dom.js";

const KEY = "vindex-selects";
const read = () => JSON.parse(localStorage.getItem(KEY) ?? "[]");

export function addSelect({ asset_id, path, start, end, score, said, matched, byHand }) {
  const selects = read();
  if (selects.some((one) => one.asset_id === asset_id && one.start === start && one.end === end))
    return toast("That is in your selects already.");
  // Points set by hand stay where they are, as do a text's. A picture's move onto cuts when exported.
  save([...selects, { asset_id, path, start, end, score, said, exact: !byHand && !["text", "name"].includes(matched) }]);
  toast("Added to selects.");
}

function save(selects) {
  localStorage.setItem(KEY, JSON.stringify(selects));
  show();
}

function show() {
  const selects = read();
  const tool = (sign, ariaLabel, changed) => Object.assign(button(sign, () => save(changed()), "quiet"), { ariaLabel });
  const row = (moment, at) =>
    element(
      "li",
      {},
      element("img", { src: thumbnail(moment), alt: "", loading: "lazy" }),
      element("div", {}, element("p", { className: "ellipsis" }, nameOf(moment)), faint(range(moment))),
      tool("↑", "Move up", () => selects.toSpliced(at, 1).toSpliced(Math.max(0, at - 1), 0, moment)),
      tool("✕", "Remove", () => selects.toSpliced(at, 1)),
    );
  $("#select-list").replaceChildren(...(selects.length ? selects.map(row) : [faint("Press S on a moment to keep it here.")]));
  $("#select-count").textContent = selects.length;
  $("#export button").disabled = !selects.length;
}

$("#toggle-selects").onclick = (event) => {
  $("#selects").hidden = !$("#selects").hidden;
  event.currentTarget.ariaExpanded = !$("#selects").hidden;
};

$("#export").onsubmit = async (event) => {
  event.preventDefault();
  const { format: choice, handles, from, to } = Object.fromEntries(new FormData(event.target));
  const [format, editor] = choice.split(" ");
  const warn = (lines) => $("#export-warnings").replaceChildren(...lines.map((line) => element("p", {}, line)));
  if (!from.trim() !== !to.trim()) return warn(["Fill in both paths, or neither."]);
  warn([]);
  Object.assign($("#export button"), { disabled: true, textContent: "Exporting…" });
  try {
    const order = { moments: read(), format, editor, handles: Number(handles), map_path: from.trim() ? { [from.trim()]: to.trim() } : {} };
    const response = await request("api/exports", json(order));
    const href = URL.createObjectURL(await response.blob());
    warn(JSON.parse(response.headers.get("Vindex-Warnings") ?? "[]"));
    element("a", { href, download: `selects.${format === "clips" ? "zip" : format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    toast(error.message);
  }
  Object.assign($("#export button"), { disabled: false, textContent: "Export" });
};

addEventListener("storage", show);
show();
