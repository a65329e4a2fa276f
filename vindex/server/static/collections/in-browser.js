// One list of selects in the browser's storage, for a restricted token, which may not write to the index.

import { get, url } from "../api.js";
import { nameOf } from "../format.js";
import { read, write } from "../stored.js";

const KEY = "vindex-selects";

export const held = () => [read(KEY, [])].flat();
export const hold = (selects) => write(KEY, selects.length ? selects : null);

export const identity = ({ asset_id, start, end }) => JSON.stringify([asset_id, Math.round(start * 1000), Math.round(end * 1000)]);

let [lastText, revision] = ["", 0];

function whole() {
  const selects = held().map((one) => ({ ...one, id: identity(one), note: one.note ?? "", problem: null }));
  const text = JSON.stringify(selects);
  if (text !== lastText) [lastText, revision] = [text, revision + 1];
  return { id: "selects", name: "Selects", note: "", count: selects.length, revision, selects };
}

async function edit(change) {
  hold(change(held()));
  return whole();
}

const isGone = (id) => get(url("assets", id)).then(() => false, (error) => error.status === 404 || Promise.reject(error));

export const inBrowser = {
  isShared: false,
  list: async () => [whole()],
  read: async () => whole(),
  create: async () => whole(),
  add: (_, selects) => edit((all) => [...all, ...selects]),
  removeSelect: (_, id) => edit((all) => all.filter((one) => identity(one) !== id)),
  changeSelect: (_, id, { position, ...changes }) =>
    edit((all) => {
      const at = all.findIndex((one) => identity(one) === id);
      if (at < 0) throw new Error("That select is no longer here.");
      return all.toSpliced(at, 1).toSpliced(position ?? at, 0, { ...all[at], ...changes, ...("start" in changes && { exact: false }) });
    }),
  async toExport({ selects }) {
    const gone = new Set();
    for (const id of new Set(selects.map((one) => one.asset_id))) if (await isGone(id)) gone.add(id);
    const moments = selects.filter((one) => !gone.has(one.asset_id)).map(({ id, problem, ...moment }) => moment);
    const warnings = selects.filter((one) => gone.has(one.asset_id)).map((one) => `${nameOf(one)}: left out, since it is no longer available`);
    return { order: { moments }, warnings };
  },
};
