// Who is signed in, and what the server holds.

import { connection, get, request } from "./api.js";
import { cell, useCell } from "./cell.js";
import { poll } from "./poll.js";
import { forgetPictures } from "./search/pictures.js";

const POLL_MILLISECONDS = 4000;
const otherTabs = new BroadcastChannel("vindex-session"); // They share this tab's cookie.

// The answer of /api/status, the roots that are `missing`, and the `error` of the latest try, if it failed.
export const status = cell({});
export const linkProblem = cell("");

// Changes whenever the library's totals do.
const versionOf = ({ index }) => JSON.stringify([index?.assets, index?.seconds, index?.events]);
export const libraryVersion = () => versionOf(status.get());
export const useLibraryVersion = () => versionOf(useCell(status));

// The index learns of an unplugged drive only at its next build, so the page looks at the roots too.
export function useIsOffline() {
  const { missing = [] } = useCell(status);
  const isUnder = (path, root) => path?.startsWith(root) && /^[\\/]?$/.test(path.charAt(root.length));
  return (item) => item.offline || item.state === "offline" || missing.some((root) => isUnder(item.proxy_path ?? item.path, root));
}

async function fetchStatus(signal) {
  const answer = await get("api/status", { signal });
  const roots = answer.roots.length ? await get("api/roots", { signal }) : [];
  return { ...answer, missing: roots.filter((root) => !root.present).map((root) => root.path) };
}

const identityOf = ({ access, user, scope }) => JSON.stringify([access, user, scope]);

export async function refreshStatus(signal) {
  if (connection.get() === "locked") return;
  const next = await fetchStatus(signal).catch((error) => ({ ...status.get(), error: error.message }));
  // Another tab has signed in with another token. Nothing that was fetched with the old one may stay.
  if (status.get().access && identityOf(next) !== identityOf(status.get())) return connection.set("changed");
  if (JSON.stringify(next) !== JSON.stringify(status.get())) status.set(next);
}

export async function signIn(token) {
  const explain = (message) => (error) => Promise.reject(error.status === 401 ? new Error(message) : error);
  const inUtf8 = String.fromCharCode(...new TextEncoder().encode(token.trim().replace(/[\0\r\n]/g, ""))); // A header holds bytes.
  await request("api/session", { method: "POST", headers: { Authorization: `Bearer ${inUtf8}` } }).catch(
    explain("That token is wrong, or it has expired."),
  );
  await request("api/jobs?limit=0").catch(explain("The token is right, but this browser did not keep the cookie. Allow cookies here."));
  otherTabs.postMessage("signed in");
}

export async function signOut() {
  await request("api/session", { method: "DELETE" });
  otherTabs.postMessage("signed out");
  await forgetPictures();
  location.assign("./");
}

// A host links to /#token=... The browser never sends that part of a URL to a server.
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
  otherTabs.onmessage = ({ data }) => (data === "signed in" && connection.get() === "locked" ? location.reload() : refreshStatus());
  poll(refreshStatus, POLL_MILLISECONDS);
}
