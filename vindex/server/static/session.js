// Who is signed in, and what the server holds.

import { connection, get, request } from "./api.js";
import { cell, useCell } from "./cell.js";
import { poll } from "./poll.js";
import { forgetPictures } from "./search/pictures.js";

const POLL_MILLISECONDS = 4000;

// The answer of /api/status, and the `error` of the latest try, if it failed.
export const status = cell({});
export const linkProblem = cell("");

// Changes whenever the library's totals do.
export function useLibraryVersion() {
  const { index } = useCell(status);
  return JSON.stringify([index?.assets, index?.seconds, index?.events]);
}

export async function refreshStatus(signal) {
  if (connection.get() === "locked") return;
  const next = await get("api/status", { signal }).catch((error) => ({ ...status.get(), error: error.message }));
  if (JSON.stringify(next) !== JSON.stringify(status.get())) status.set(next);
}

export async function signIn(token) {
  const explain = (message) => (error) => Promise.reject(error.status === 401 ? new Error(message) : error);
  const inUtf8 = String.fromCharCode(...new TextEncoder().encode(token.replace(/[\0\r\n]/g, ""))); // A header holds bytes.
  await request("api/session", { method: "POST", headers: { Authorization: `Bearer ${inUtf8}` } }).catch(
    explain("That token is wrong, or it has expired."),
  );
  await request("api/jobs?limit=0").catch(explain("The token is right, but this browser did not keep the cookie. Allow cookies here."));
}

export async function signOut() {
  await request("api/session", { method: "DELETE" });
  await forgetPictures();
  location.assign("./");
}

// A host links to /#token=... The browser sends that part of an address to no one.
export async function startSession() {
  addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
  const handed = new URLSearchParams(location.hash.slice(1)).get("token");
  if (handed) {
    history.replaceState(history.state, "", location.pathname + location.search);
    await signIn(handed).catch((error) => {
      linkProblem.set(`The link did not sign you in. ${error.message}`);
      connection.set("locked"); // Never carry on as whoever was signed in before.
    });
  }
  poll(refreshStatus, POLL_MILLISECONDS);
}
