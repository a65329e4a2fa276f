// Starting a search, which means going to its URL, and asking the server for the search in a URL.

import { address, changed, go, only, without } from "../address.js";
import { get, json, withOptions } from "../api.js";
import { EXAMPLES, FILTERS, WORDS, filtersOf } from "../filters/filters.js";
import { complain } from "../toast.js";
import { findPicture, keepPicture } from "./pictures.js";

const PICTURE_BYTES = 32 * 2 ** 20; // the server's limit
const LASTING = [...FILTERS, "distinct"]; // These stay from one search to the next.

const here = () => address.get().parameters;

// An example is written as ASSET@START-END, in `like` or `unlike`.
const written = ({ asset_id, start, end }) => `${asset_id}@${Number(start.toFixed(3))}-${Number(end.toFixed(3))}`;

export function exampleOf(text) {
  const parameters = here(); // Older links give the times as `start` and `end`.
  const [, asset_id, start, end] = text.match(/^(.*)@([\d.]+)-([\d.]+)$/s) ?? [, text, parameters.get("start"), parameters.get("end")];
  return { asset_id, start: Number(start), end: Number(end) };
}

// Words are joined with the example in the search box. With none there, they start a new search.
export function searchWords(query) {
  const examples = here().has("like") || here().has("picture") ? EXAMPLES : [];
  go(changed(only(here(), [...LASTING, ...WORDS, ...examples]), { query }));
}

export const searchLike = (moment) => go(changed(without(only(here(), LASTING), ["within"]), { like: written(moment) }));

// Adds a hit to the present search as an example. `role` is "like" or "unlike".
export function refine(role, moment) {
  const example = written(moment);
  const others = (name) => here().getAll(name).filter((text) => text !== example);
  go(changed(here(), { like: others("like"), unlike: others("unlike"), [role]: [...others(role), example] }));
}

// Unwanted examples go with the last thing to look for.
export function dropExample(name, value) {
  const rest = changed(here(), { [name]: here().getAll(name).filter((other) => other !== value) });
  go(["query", "picture", "like"].some((subject) => rest.has(subject)) ? rest : without(rest, EXAMPLES));
}

export const searchWithin = ({ asset_id }, query) => go({ query, within: asset_id });

export async function searchPicture(file) {
  if (!file) return;
  if (file.size > PICTURE_BYTES) return complain(new Error(`${file.name} is over 32 MB. Search by a smaller picture.`));
  await keepPicture(file).then(
    (picture) => go(changed(only(here(), [...LASTING, ...WORDS]), { picture })),
    () => complain(new Error(`${file.name} could not be read.`)),
  );
}

const inBase64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",").at(-1)), onerror: () => reject(reader.error) });
    reader.readAsDataURL(file);
  });

// `page` has the API's `k` and `min_score`.
export async function ask(parameters, page, signal) {
  const options = { ...Object.fromEntries(only(parameters, ["query", ...WORDS])), ...filtersOf(parameters), ...page };
  if (parameters.has("distinct")) options.distinct = true;
  for (const role of ["like", "unlike"]) if (parameters.has(role)) options[role] = parameters.getAll(role).map(exampleOf);
  if (parameters.has("picture")) {
    const file = await findPicture(parameters.get("picture"));
    if (!file) throw new Error("This search was by a picture that this browser does not hold. Choose the picture again.");
    // The route for a picture alone takes larger files, but no moments.
    if (!options.like && !options.unlike) return get(withOptions("api/search/picture", options), { method: "POST", body: file, signal });
    options.image = await inBase64(file);
  }
  return get("api/search", { ...json(options), signal });
}
