// The collections that this tab knows, kept in step with other tabs and people, and every change to them.

import { connection } from "../api.js";
import { cell } from "../cell.js";
import { nameOf, plural, range, spanKey } from "../format.js";
import { poll } from "../poll.js";
import { status } from "../session.js";
import { preference } from "../stored.js";
import { complain, toast } from "../toast.js";
import { inBrowser } from "./in-browser.js";
import { inIndex } from "./in-index.js";
import { takeOver } from "./takeover.js";

const POLL_MILLISECONDS = 2500;
const USUAL_NAME = "Selects";

export const collections = cell({}); // { list, error }
export const target = cell(null); // the whole collection that new selects go to
export const lastEdited = cell(null); // the whole collection that this tab changed last
const chosenId = preference("vindex-collection", null);

export const currentStore = () => (status.get().access === "restricted" ? inBrowser : inIndex);

const targetIn = (list) => list.find(({ id }) => id === chosenId.get()) ?? list.find(({ name }) => name.toLowerCase() === USUAL_NAME.toLowerCase());

export const keptIn = (collection, moment) =>
  collection?.selects.find((select) => select.asset_id === moment.asset_id && !select.problem && spanKey(select) === spanKey(moment));

// Requests run one at a time, so quick key presses keep their order and an old answer never undoes a new one.
let lastTurn = Promise.resolve();
function inTurn(work) {
  const result = lastTurn.then(work);
  lastTurn = result.catch(() => {});
  return result;
}

async function sync(signal) {
  const list = await currentStore().list(signal);
  const [wanted, had] = [targetIn(list), target.get()];
  if (wanted?.id !== had?.id || wanted?.revision !== had?.revision) target.set(wanted ? await currentStore().read(wanted.id, signal) : null);
  if (JSON.stringify({ list }) !== JSON.stringify(collections.get())) collections.set({ list });
}

const refresh = (signal) => inTurn(() => sync(signal)).catch((error) => collections.set({ ...collections.get(), error }));

// Runs `work(store)` in its turn. If that gives a collection, every view shows it at once.
export const edit = (work) =>
  inTurn(async () => {
    // Whoever has just signed in must not save what the last user typed.
    if (connection.get() === "changed") throw new Error("Someone else has signed in.");
    const collection = await work(currentStore());
    if (collection?.selects) lastEdited.set(collection);
    if (collection?.selects && collection.id === target.get()?.id) target.set(collection);
    return collection;
  }).finally(() => refresh());

export const choose = (id) => chosenId.set(id);

export async function create(name) {
  const made = await edit((store) => store.create(name));
  choose(made.id);
  await refresh();
  return made;
}

// A hit in the picture moves onto its cuts when exported. Points set by hand stay, as do those of a hit in text or a name.
function selectOf({ asset_id, digest, path, start, end, score, said, note, problem, exact, matched }) {
  return { asset_id, digest, path, start, end, score, said, note, problem, exact: exact ?? !["text", "name"].includes(matched) };
}

// Gives the collection, or undefined if the moment was not added.
export const addSelect = (moment) =>
  edit(async (store) => {
    await sync();
    const before = target.get() ?? (await store.create(USUAL_NAME));
    if (keptIn(before, moment)) return toast(`That is in ${before.name} already.`), before;
    const after = await store.add(before.id, [selectOf(moment)]);
    const { problem } = after.selects.at(-1);
    toast(`Added to ${after.name}, ${problem ? `but its footage has been ${problem} since this search` : `which has ${plural(after.count, "select")}`}.`);
    return after;
  }).catch((error) => complain(new Error(`Not added. ${error.message}`)));

// This tab's copy of a select may be seconds old, so whatever depends on it reads it again first.
async function latest(store, collectionId, selectId) {
  const { selects } = await store.read(collectionId);
  const position = selects.findIndex(({ id }) => id === selectId);
  if (position < 0) throw new Error("Someone has removed that select.");
  return { select: selects[position], position };
}

export async function removeSelect(collection, { id }) {
  let removed;
  await edit(async (store) => {
    removed = await latest(store, collection.id, id);
    return store.removeSelect(collection.id, id);
  });
  const { select, position } = removed;
  async function putBack(store) {
    const { selects } = await store.add(collection.id, [selectOf(select)]);
    return store.changeSelect(collection.id, selects.at(-1).id, { position: Math.min(position, selects.length - 1) });
  }
  toast(`Removed ${nameOf(select)}, ${range(select)}, from ${collection.name}.`, { label: "Undo", run: () => edit(putBack).catch(complain) });
}

// Saves only the `moved` points, so that someone else's change to the other point holds. An untouched
// hit is the exception: the player has shown both its points on their cuts, so both are saved there.
export const savePoints = (collection, { id }, points, moved) =>
  edit(async (store) => {
    const { select } = await latest(store, collection.id, id);
    const edges = select.exact ? ["start", "end"] : moved;
    return store.changeSelect(collection.id, id, Object.fromEntries(edges.map((edge) => [edge, points[edge]])));
  });

// Gives whether it was deleted. The server refuses if the collection changes while the question is open.
export async function deleteCollection(id) {
  const { name, note, count, revision } = await edit((store) => store.read(id));
  if ((count || note) && !confirm(`Delete “${name}” and its ${plural(count, "select")}, for everyone? The footage is not touched.`)) return false;
  await edit((store) => store.remove(id, revision));
  return true;
}

async function adoptOldSelects() {
  const { collection, moved, refused } = (await inTurn(() => takeOver(currentStore()))) ?? {};
  if (!collection || !currentStore().isShared) return;
  choose(collection.id);
  const rest = refused ? ` The server refused ${refused} more, which the browser keeps.` : "";
  toast(`This browser's ${plural(moved, "select")} went into the collection ${collection.name}.${rest}`);
}

// Whether to leave the move until the next visit. A server that is busy or down is tried again at once.
function giveUp(error) {
  if ([undefined, 409, 429].includes(error.status) || connection.get() !== "up") return false;
  complain(new Error(`This browser's selects could not go into a collection, so it keeps them. ${error.message}`));
  return true;
}

export function watchCollections() {
  let hasAdopted = false;
  async function round(signal) {
    if (connection.get() === "locked") return;
    if (!hasAdopted && status.get().index) hasAdopted = await adoptOldSelects().then(() => true, giveUp);
    await refresh(signal);
  }
  const stopWaiting = status.watch(({ access }) => {
    if (!access) return;
    stopWaiting();
    poll(round, POLL_MILLISECONDS);
    chosenId.watch(() => refresh());
  });
}
