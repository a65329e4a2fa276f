// Moves the selects that a browser holds into a collection. None is forgotten until the server has it.

import { read, write } from "../stored.js";
import { held, hold, identity } from "./in-browser.js";
import { inIndex } from "./in-index.js";

const BEGUN = "vindex-takeover"; // the collection's id, so that a move that was cut short goes on there
const NAME = "Selects";

const isRefusal = (error) => [400, 413, 422].includes(error.status);

async function destination() {
  const all = await inIndex.list();
  const begun = all.find(({ id }) => id === read(BEGUN));
  if (begun) return inIndex.read(begun.id);
  let name = NAME;
  for (let number = 2; all.some((one) => one.name.toLowerCase() === name.toLowerCase()); number++) name = `${NAME} ${number}`;
  const made = await inIndex.create(name);
  write(BEGUN, made.id);
  return made;
}

// Gives those that the server refuses, which must not hold back the rest.
async function send(id, selects) {
  try {
    if (selects.length) await inIndex.add(id, selects);
    return [];
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (selects.length === 1) return selects;
    const half = selects.length >> 1;
    return [...(await send(id, selects.slice(0, half))), ...(await send(id, selects.slice(half)))];
  }
}

async function move() {
  const selects = held().filter(Boolean);
  if (!selects.length) return null;
  const collection = await destination();
  const there = new Set(collection.selects.map(identity));
  const missing = selects.filter((one) => !there.has(identity(one)));
  const refused = await send(collection.id, missing);
  const moved = new Set(selects.filter((one) => !refused.includes(one)).map(identity));
  hold(held().filter((one) => one && !moved.has(identity(one))));
  if (!refused.length) write(BEGUN, null);
  return moved.size ? { collection, moved: moved.size, refused: refused.length } : null;
}

// Tabs that open together take turns. Browsers give locks only to HTTPS and localhost.
export const takeOver = () => navigator.locks?.request(BEGUN, move) ?? move();
