// The collections that this tab knows, kept in step with other tabs and people, and every change to them.

import { connection } from "../api.js";
import { cell } from "../cell.js";
import { plural } from "../format.js";
import { poll } from "../poll.js";
import { status } from "../session.js";
import { preference } from "../stored.js";
import { complain, toast } from "../toast.js";
import { identity, inBrowser } from "./in-browser.js";
import { inIndex } from "./in-index.js";
import { takeOver } from "./takeover.js";

const POLL_MILLISECONDS = 2500;
const USUAL_NAME = "Selects";

export const collections = cell({}); // { list, error }
export const target = cell(null); // the whole collection that new selects go to
export const changes = cell(null); // the whole collection that this tab changed last
const chosen = preference("vindex-collection", null);

export const shelf = () => (status.get().access === "restricted" ? inBrowser : inIndex);

const targetIn = (list) => list.find(({ id }) => id === chosen.get()) ?? list.find(({ name }) => name.toLowerCase() === USUAL_NAME.toLowerCase());

export const keptIn = (collection, moment) =>
  collection?.selects.find((one) => one.asset_id === moment.asset_id && !one.problem && identity(one) === identity(moment));

// One thing at a time: quick key presses keep their order, and an old answer never undoes a new one.
let last = Promise.resolve();
function inTurn(work) {
  const result = last.then(work);
  last = result.catch(() => {});
  return result;
}

async function sync(signal) {
  const list = await shelf().list(signal);
  const [wanted, had] = [targetIn(list), target.get()];
  if (wanted?.id !== had?.id || wanted?.revision !== had?.revision) target.set(wanted ? await shelf().read(wanted.id, signal) : null);
  if (JSON.stringify({ list }) !== JSON.stringify(collections.get())) collections.set({ list });
}

const refresh = (signal) => inTurn(() => sync(signal)).catch((error) => collections.set({ ...collections.get(), error }));

// `work(shelf)` gives the collection as it now is.
export const edit = (work) =>
  inTurn(async () => {
    const whole = await work(shelf());
    if (whole?.selects) changes.set(whole);
    if (whole?.id === target.get()?.id && whole?.selects) target.set(whole);
    return whole;
  }).finally(() => refresh());

export const choose = (id) => chosen.set(id);

export async function create(name) {
  const made = await edit((store) => store.create(name));
  choose(made.id);
  await refresh();
  return made;
}

// A picture's hit moves onto its cuts when exported. Points set by hand stay, as do a text's and a name's.
function selectOf({ asset_id, path, start, end, score, said, note, problem, exact, matched }) {
  return { asset_id, path, start, end, score, said, note, problem, exact: exact ?? !["text", "name"].includes(matched) };
}

export const addSelect = (moment) =>
  edit(async (store) => {
    await sync();
    const collection = target.get() ?? (await store.create(USUAL_NAME));
    const isThere = keptIn(collection, moment);
    const whole = isThere ? collection : await store.add(collection.id, [selectOf(moment)]);
    toast(isThere ? `That is in ${whole.name} already.` : `Added to ${whole.name}, which has ${plural(whole.count, "select")}.`);
    return whole;
  }).catch((error) => complain(new Error(`Not added. ${error.message}`)));

export async function removeSelect(collection, select) {
  const position = collection.selects.indexOf(select);
  const putBack = async (store) => {
    const { selects } = await store.add(collection.id, [selectOf(select)]);
    return store.changeSelect(collection.id, selects.at(-1).id, { position: Math.min(position, selects.length - 1) });
  };
  await edit((store) => store.removeSelect(collection.id, select.id));
  toast(`Removed from ${collection.name}.`, { label: "Undo", run: () => edit(putBack).catch(complain) });
}

async function adopt() {
  const { collection, moved, refused } = (await inTurn(takeOver)) ?? {};
  if (!collection) return;
  choose(collection.id);
  const rest = refused ? ` The server refused ${refused} more, which the browser keeps.` : "";
  toast(`This browser's ${plural(moved, "select")} went into the collection ${collection.name}.${rest}`);
}

// Whether to leave it until the next visit. A server that is busy or down is tried again at once.
function giveUp(error) {
  if ([undefined, 409, 429].includes(error.status) || connection.get() !== "up") return false;
  complain(new Error(`This browser's selects could not go into a collection, so it keeps them. ${error.message}`));
  return true;
}

export function watchCollections() {
  let hasAdopted = false;
  async function round(signal) {
    if (connection.get() === "locked") return;
    if (!hasAdopted && shelf().isShared && status.get().index) hasAdopted = await adopt().then(() => true, giveUp);
    await refresh(signal);
  }
  const stopWaiting = status.watch(({ access }) => {
    if (!access) return;
    stopWaiting();
    poll(round, POLL_MILLISECONDS);
    chosen.watch(() => refresh());
  });
}
