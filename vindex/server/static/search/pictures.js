// The pictures that were searched by. The address names one by id, so it survives Back and a reload.

const MOST_KEPT = 30;
const inThisTab = new Map(); // for browsers that keep nothing

const answer = (request) =>
  new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

async function withStore(work) {
  let database;
  try {
    const opening = indexedDB.open("vindex-pictures");
    opening.onupgradeneeded = () => opening.result.createObjectStore("pictures");
    database = await answer(opening);
    return await work(database.transaction("pictures", "readwrite").objectStore("pictures"));
  } catch {
    return undefined;
  } finally {
    database?.close();
  }
}

// Ids sort by age.
export async function keepPicture(file) {
  const id = Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
  const copy = new File([await file.arrayBuffer()], file.name, { type: file.type }); // The user's file may change.
  const isStored = await withStore(async (store) => {
    for (const old of (await answer(store.getAllKeys())).slice(0, 1 - MOST_KEPT)) store.delete(old);
    store.put(copy, id);
    return new Promise((resolve) => Object.assign(store.transaction, { oncomplete: () => resolve(true), onabort: () => resolve(false) }));
  });
  if (!isStored) inThisTab.set(id, copy);
  return id;
}

export const findPicture = async (id) => inThisTab.get(id) ?? withStore((store) => answer(store.get(id)));

export const forgetPictures = () => withStore((store) => answer(store.clear()));
