// Talking to the server.

import { cell } from "./cell.js";

// What the latest request showed: "up", "down", or "locked" if a token is needed.
export const connection = cell("up");

export const url = (kind, assetId, parameters = {}) =>
  `api/${kind}/${encodeURIComponent(assetId.toWellFormed())}?${new URLSearchParams(parameters)}`;

// As the API takes options in a URL, where lists and objects are JSON.
export function withOptions(path, options) {
  const given = Object.entries(options).filter(([, value]) => value != null);
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : value]))}`;
}

function report(state) {
  if (connection.get() !== "locked") connection.set(state);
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
  throw Object.assign(new Error(error ?? `The server answered with status ${status}.`), { status });
}

export const get = async (path, options) => (await request(path, options)).json();

export const json = (body, method = "POST") => ({
  method,
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});
