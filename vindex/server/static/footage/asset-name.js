// The name of an asset that the address knows only by id.

import { useAnswer } from "../answer.js";
import { get, url } from "../api.js";
import { nameOf } from "../format.js";

export function useAssetName(id) {
  const { value, error, isStale } = useAnswer(id, (signal) => get(url("assets", id), { signal }));
  return error ? "Unavailable video" : isStale ? "…" : nameOf(value);
}
