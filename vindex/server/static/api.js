// Talking to the server.

import { $ } from "./dom.js";

export const url = (kind, assetId, parameters = {}) =>
  `api/${kind}/${encodeURIComponent(assetId.toWellFormed())}?${new URLSearchParams(parameters)}`;

export const thumbnail = (moment, size = 480) =>
  url("thumbnails", moment.asset_id, { time: ((moment.start + moment.end) / 2).toFixed(2), size });

export async function request(path, options) {
  const response = await fetch(path, options);
  if (response.status === 401 && !$("#sign-in").open) $("#sign-in").showModal();
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({})); // A proxy's errors are not JSON.
  throw new Error(error ?? `The server answered with status ${response.status}.`);
}

export const get = async (path, options) => (await request(path, options)).json();

export const json = (body) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

const signIn = (token) => request("api/session", { method: "POST", headers: { Authorization: `Bearer ${token}` } });

// A host links to /#token=... The browser sends that part of an address to no one.
const handed = new URLSearchParams(location.hash.slice(1)).get("token");
if (handed) {
  history.replaceState(null, "", location.pathname + location.search);
  await signIn(handed).catch(() => {});
}
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());

$("#sign-in form").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await signIn(event.target.token.value);
    location.reload();
  } catch {
    $("#sign-in .problem").textContent = "That is not the token.";
  }
};
