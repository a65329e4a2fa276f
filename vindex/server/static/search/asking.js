// Starting a search, which is going to its address; and asking the server for what an address means.

import { address, changed, go, only } from "../address.js";
import { get, json, withOptions } from "../api.js";
import { FILTERS, WORDS, filtersOf, without } from "../filters/filters.js";
import { complain } from "../toast.js";
import { findPicture, keepPicture } from "./pictures.js";

const PICTURE_BYTES = 32 * 2 ** 20; // the server's limit

const here = () => address.get().parameters;

// The filters stay as they are.
export const search = (subject) => go(changed(only(here(), [...FILTERS, ...WORDS]), subject));

export const searchLike = ({ asset_id, start, end }) =>
  go(changed(without(only(here(), FILTERS), ["within"]), { like: asset_id, start, end }));

export const searchWithin = ({ asset_id }, query) => go({ query, within: asset_id });

export async function searchPicture(file) {
  if (!file) return;
  if (file.size > PICTURE_BYTES) return complain(new Error(`${file.name} is over 32 MB. Search by a smaller picture.`));
  await keepPicture(file).then(
    (picture) => search({ picture }),
    () => complain(new Error(`${file.name} could not be read.`)),
  );
}

export const likeOf = (parameters) => ({
  asset_id: parameters.get("like"),
  start: Number(parameters.get("start")),
  end: Number(parameters.get("end")),
});

// `page` has the API's `k`, `offset` and `min_score`.
export async function ask(parameters, page, signal) {
  const options = { ...Object.fromEntries(only(parameters, ["query", ...WORDS])), ...filtersOf(parameters), ...page };
  if (parameters.has("picture")) {
    const body = await findPicture(parameters.get("picture"));
    if (!body) throw new Error("This search was by a picture that this browser does not hold. Choose the picture again.");
    return get(withOptions("api/search/picture", options), { method: "POST", body, signal });
  }
  if (parameters.has("like")) options.like = likeOf(parameters);
  return get("api/search", { ...json(options), signal });
}
