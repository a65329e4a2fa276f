// Collections as the server keeps them. Each change answers with the whole collection.

import { get, json, request } from "../api.js";

const at = (id, select) => `api/collections/${encodeURIComponent(id)}${select == null ? "" : `/selects/${select}`}`;

export const inIndex = {
  isShared: true,
  list: (signal) => get("api/collections", { signal }),
  read: (id, signal) => get(at(id), { signal }),
  create: (name) => get("api/collections", json({ name })),
  change: (id, changes) => get(at(id), json(changes, "PATCH")),
  remove: (id, revision) => request(`${at(id)}?revision=${revision}`, { method: "DELETE" }),
  add: (id, selects) => get(`${at(id)}/selects`, json({ selects })),
  changeSelect: (id, select, changes) => get(at(id, select), json(changes, "PATCH")),
  removeSelect: (id, select) => get(at(id, select), { method: "DELETE" }),
  exportRequest: (id) => ({ collection: id }),
};
