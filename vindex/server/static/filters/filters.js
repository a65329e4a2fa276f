// The filters, as the address spells them and as the API does.

import { changed, only } from "../address.js";

const PLAIN = ["recorded_from", "recorded_before", "min_duration", "max_duration"];
export const FILTERS = ["within", "folder", "where", ...PLAIN]; // of videos
export const WORDS = ["said", "shown"];
export const EXAMPLE = ["picture", "like", "start", "end"];
export const SUBJECTS = ["query", "picture", "like", ...WORDS];

export const condition = (name, value) => `${name.replace(/[\\=]/g, "\\$&")}=${value}`;

export function partsOf(text) {
  const [, name, value] = text.match(/^((?:\\.|[^=])*)=?(.*)$/s);
  return { name: name.replace(/\\(.)/gs, "$1"), value };
}

// An address cannot tell the number 4 from the text "4", so either will do.
const meanings = (value) => (/^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d\d?)?)$/.test(value) ? [value, JSON.parse(value)] : [value]);

// A byte of a name that is not UTF-8 comes as half a surrogate pair, which no URL can hold.
const spelled = (path) => path.replace(/\p{Cs}/gu, (half) => `\ufffd${half.charCodeAt(0).toString(16)}`);
const unspelled = (text) => text.replace(/\ufffd(dc[89a-f][\da-f])/g, (_, code) => String.fromCharCode(parseInt(code, 16)));

// Several values of one name allow any of them.
export function filtersOf(parameters) {
  const filters = Object.fromEntries(only(parameters, PLAIN));
  for (const name of ["within", "folder"]) if (parameters.has(name)) filters[name] = parameters.getAll(name).map(unspelled);
  for (const { name, value } of parameters.getAll("where").map(partsOf)) {
    filters.where ??= Object.create(null);
    filters.where[name] = [...(filters.where[name] ?? []), ...meanings(value)];
  }
  return filters;
}

export const hasFilters = (parameters) => FILTERS.some((name) => parameters.has(name));

export const without = (parameters, names) => changed(parameters, Object.fromEntries(names.map((name) => [name, null])));

export const toggled = (parameters, name, value) => {
  const values = parameters.getAll(name);
  return changed(parameters, { [name]: values.includes(value) ? values.filter((one) => one !== value) : [...values, value] });
};

// Each with its `path` as an address spells it, and a `label`: what lies below `parent`, or below all that they share.
export function labelled(folders, parent) {
  const parts = (path) => path.split(/[\\/]/).filter(Boolean);
  const all = folders.map(({ path }) => parts(path));
  const shared = parent ? parts(parent).length : all[0]?.findIndex((part, at) => all.some((one) => one[at] !== part));
  return folders.map((folder, at) => ({ ...folder, path: spelled(folder.path), label: all[at].slice(shared).join("/") || folder.path }));
}

// The dates that bound "2024" or "2024-05".
export function period(text) {
  const [year, month] = text.split("-").map(Number);
  const first = (months) => new Date(Date.UTC(year, months)).toISOString().slice(0, 10);
  return { recorded_from: first(month ? month - 1 : 0), recorded_before: first(month ?? 12) };
}
