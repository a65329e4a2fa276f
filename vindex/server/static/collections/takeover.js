// Earlier versions kept one list of selects for everyone who used a browser. This moves that list to
// where selects are kept now. No select is forgotten until it has arrived.

import { spanKey } from "../format.js";
import { read, write } from "../stored.js";
import { check } from "./in-browser.js";

const OLD_LIST = "vindex-selects";
const BEGUN = "vindex-takeover"; // the collection's id, so that an interrupted move continues there
const NAME = "Selects";

const oldSelects = () => [read(OLD_LIST, [])].flat().filter(Boolean);
const isRefusal = (error) => [400, 413, 422].includes(error.status);

async function destination(store) {
  const all = await store.list();
  const begun = store.isShared ? all.find(({ id }) => id === read(BEGUN)) : all[0];
  if (begun) return store.read(begun.id);
  let name = NAME;
  for (let number = 2; all.some((other) => other.name.toLowerCase() === name.toLowerCase()); number++) name = `${NAME} ${number}`;
  const made = await store.create(name);
  write(BEGUN, made.id);
  return made;
}

// Gives the selects that the server refuses. They must not hold back the rest.
async function send(store, id, selects) {
  try {
    if (selects.length) await store.add(id, selects);
    return [];
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (selects.length === 1) return selects;
    const half = selects.length >> 1;
    return [...(await send(store, id, selects.slice(0, half))), ...(await send(store, id, selects.slice(half)))];
  }
}

async function move(store) {
  let selects = oldSelects();
  // A restricted user gets only the selects of videos that they may see.
  if (selects.length && !store.isShared) selects = (await check(selects)).filter(({ problem }) => problem !== "removed").map(({ id }) => selects[id]);
  if (!selects.length) return null;
  const collection = await destination(store);
  const there = new Set(collection.selects.map(spanKey));
  const refused = await send(store, collection.id, selects.filter((select) => !there.has(spanKey(select))));
  const moved = new Set(selects.filter((select) => !refused.includes(select)).map(spanKey));
  const left = oldSelects().filter((select) => !moved.has(spanKey(select)));
  write(OLD_LIST, left.length ? left : null);
  if (!refused.length) write(BEGUN, null);
  return moved.size ? { collection, moved: moved.size, refused: refused.length } : null;
}

// Tabs that open together take turns. Browsers give locks only to HTTPS and localhost.
export const takeOver = (store) => navigator.locks?.request(BEGUN, () => move(store)) ?? move(store);
