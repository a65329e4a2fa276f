// How many videos some filters allow, and the folders, months and metadata among them.

import { useAnswer } from "../answer.js";
import { get, withOptions } from "../api.js";
import { useLibraryVersion } from "../session.js";

const underWay = new Map();

// Counting a large library is slow, so components that ask at the same time share one request.
export function facetsOf(filters) {
  const path = withOptions("api/facets", filters);
  if (!underWay.has(path)) underWay.set(path, get(path).finally(() => underWay.delete(path)));
  return underWay.get(path);
}

// With null for `filters`, it asks nothing.
export const useFacets = (filters) => useAnswer(filters, async () => filters && facetsOf(filters), { version: useLibraryVersion() });
