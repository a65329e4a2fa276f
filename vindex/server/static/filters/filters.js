// Converts the filters between their form in the page's URL and the API's.

import { changed, only } from "../address.js";

const PLAIN = ["recorded_from", "recorded_before", "min_duration", "max_duration"];
export const FILTERS = ["within", "folder", "where", ...PLAIN]; // These choose videos.
export const WORDS = ["said", "shown"];
export const EXAMPLES = ["picture", "like", "unlike", "start", "end"];
export const SUBJECTS = ["query", "picture", "like", ...WORDS];

const BOUNDS = { ">=": "gte", ">": "gt", "<=": "lte", "<": "lt" };

// A condition on metadata, such as "project=spring" or "rating>=4". A backslash escapes a sign in the name.
export const condition = (name, value, sign = "=") => `${name.replace(/[\\=<>]/g, "\\$&")}${sign}${value}`;

export function partsOf(text) {
  const [, name, sign, value] = text.match(/^((?:\\.|[^=<>])*)([<>]?=?)(.*)$/s);
  return { name: name.replace(/\\(.)/gs, "$1"), sign: sign || "=", value };
}

// A URL cannot tell the number 4 from the text "4", so either matches. A long number keeps all its digits.
function meanings(value) {
  if (!/^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d\d?)?)$/.test(value)) return [value];
  return [value, JSON.rawJSON?.(value) ?? JSON.parse(value)];
}

// A byte of a name that is not UTF-8 comes as half a surrogate pair, which no URL can hold.
const spelled = (path) => path.replace(/\p{Cs}/gu, (half) => `\ufffd${half.charCodeAt(0).toString(16)}`);
const unspelled = (text) => text.replace(/\ufffd(dc[89a-f][\da-f])/g, (_, code) => String.fromCharCode(parseInt(code, 16)));

// Several values of one name allow any of them.
export function filtersOf(parameters) {
  const filters = Object.fromEntries(only(parameters, PLAIN));
  for (const name of ["within", "folder"]) if (parameters.has(name)) filters[name] = parameters.getAll(name).map(unspelled);
  for (const [name, parts] of Map.groupBy(parameters.getAll("where").map(partsOf), (part) => part.name)) {
    const bounds = parts.filter(({ sign }) => sign !== "=").map(({ sign, value }) => [BOUNDS[sign], isNaN(value) ? value : Number(value)]);
    filters.where ??= Object.create(null);
    filters.where[name] = bounds.length ? Object.fromEntries(bounds) : parts.flatMap(({ value }) => meanings(value));
  }
  return filters;
}

export const hasFilters = (parameters) => FILTERS.some((name) => parameters.has(name));

export const toggled = (parameters, name, value) => {
  const values = parameters.getAll(name);
  return changed(parameters, { [name]: values.includes(value) ? values.filter((other) => other !== value) : [...values, value] });
};

// One part of a path. The first part of a URL is its bucket or host, such as "s3://archive".
const PART = /^\w{2,}:\/\/[^/]+|[^\\/]+/g;

// "/a/b" gives "/a" and "/a/b".
export const leadingTo = (path) => [...path.matchAll(PART)].map((part) => path.slice(0, part.index + part[0].length));

// Gives each folder its `path` as the URL spells it, and a `label`: the part below `parent`, or below what all the folders share.
export function labelled(folders, parent) {
  const parts = (path) => path.match(PART) ?? [];
  const all = folders.map(({ path }) => parts(path));
  const shared = parent ? parts(parent).length : all[0]?.findIndex((part, at) => all.some((other) => other[at] !== part));
  return folders.map((folder, at) => ({ ...folder, path: spelled(folder.path), label: all[at].slice(shared).join("/") || folder.path }));
}

// The dates that bound "2024" or "2024-05".
export function period(text) {
  const [year, month] = text.split("-").map(Number);
  const first = (months) => new Date(Date.UTC(year, months)).toISOString().slice(0, 10);
  return { recorded_from: first(month ? month - 1 : 0), recorded_before: first(month ?? 12) };
}
