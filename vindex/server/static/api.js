// Requests to the server.

import { cell } from "./cell.js";
import { inPlainWords } from "./messages.js";

// What the latest request showed: "up", "down", or "locked" if a token is needed.
// It is "changed" once someone else has signed in, until the page has reloaded.
export const connection = cell("up");

export const url = (kind, assetId, parameters = {}) =>
  `api/${kind}/${encodeURIComponent(assetId.toWellFormed())}?${new URLSearchParams(parameters)}`;

// Adds options to a URL. The API takes lists and objects there as JSON.
export function withOptions(path, options) {
  const given = Object.entries(options).filter(([, value]) => value != null);
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : value]))}`;
}

function report(state) {
  if (["up", "down"].includes(connection.get())) connection.set(state);
}

// An error has the answer's `status`, if there was an answer.
export async function request(path, options) {
  const response = await fetch(path, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    report("down");
    throw new Error("The server does not answer.");
  });
  const { status } = response;
  const { error } = response.ok ? {} : await response.json().catch(() => ({})); // A proxy's errors are not JSON.
  report(status === 401 ? "locked" : !error && [502, 503, 504].includes(status) ? "down" : "up");
  if (response.ok) return response;
  throw Object.assign(new Error(error ? inPlainWords(error) : `The server answered with status ${status}.`), { status });
}

// A JavaScript number holds 15 digits, so a longer whole number, such as an id in metadata, is read as text.
const keepDigits = (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value);

export const get = async (path, options) => JSON.parse(await (await request(path, options)).text(), keepDigits);

export const json = (body, method = "POST") => ({
  method,
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});
