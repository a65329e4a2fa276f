// A restricted user's list of selects. Their token cannot write to the index, so the browser keeps
// the list, one for each user, and the server checks it as it does a collection.

import { get, json } from "../api.js";
import { status } from "../session.js";
import { read, write } from "../stored.js";

const storageKey = () => `vindex-selects-${status.get().user}`;
const load = () => read(storageKey(), { revision: 0, selects: [] });
const summaryOf = ({ revision, selects }) => ({ id: "selects", name: "Selects", note: "", count: selects.length, revision });

export const check = (selects, signal) => get("api/selects/check", { ...json({ selects }), signal });

// Names and paths are not stored. They come from the server, so they show only while the token allows them.
async function wholeList(signal) {
  const list = load();
  const checked = list.selects.length ? await check(list.selects, signal) : [];
  const selects = checked.map((select, at) => ({ ...select, id: list.selects[at].id, said: select.problem ? null : select.said }));
  return { ...summaryOf(list), selects };
}

function edit(change) {
  const { revision, selects } = load();
  write(storageKey(), { revision: revision + 1, selects: change(selects) });
  return wholeList();
}

async function add(_, moments) {
  const checked = await check(moments); // It gives each the digest of its footage.
  const added = checked.map(({ asset_id, digest, start, end, note, said, exact }, at) => {
    return { id: 1 + Math.floor(Math.random() * 2 ** 48), asset_id, digest, start, end, note, said, exact, score: moments[at].score };
  });
  return edit((selects) => [...selects, ...added]);
}

const changeSelect = async (_, id, { position, ...changes }) =>
  edit((selects) => {
    const at = selects.findIndex((select) => select.id === id);
    if (at < 0) throw new Error("That select was removed in another tab.");
    const select = { ...selects[at], ...changes, ...(("start" in changes || "end" in changes) && { exact: false }) };
    if (select.start >= select.end) throw new Error("The out point must come after the in point.");
    return selects.toSpliced(at, 1).toSpliced(position ?? at, 0, { ...select, note: select.note.toWellFormed() });
  });

export const inBrowser = {
  isShared: false,
  list: async () => [summaryOf(load())],
  read: (_, signal) => wholeList(signal),
  add,
  changeSelect,
  removeSelect: async (_, id) => edit((selects) => selects.filter((select) => select.id !== id)),
  exportRequest: () => ({ selects: load().selects, title: "Selects" }),
};
