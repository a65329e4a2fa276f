// The folders that can be indexed, and the jobs that index them.

import { useAnswer } from "../answer.js";
import { get, json } from "../api.js";
import { amount, joined, lastPart, plural } from "../format.js";
import { Icon } from "../icons.js";
import { refreshStatus } from "../session.js";
import { complain } from "../toast.js";
import { html, useEffect, useState } from "../ui.js";

const POLL_MILLISECONDS = 1000;
const RECENT = 6;
const MOST_LISTED = 200;

const isOpen = (job) => job.state === "queued" || job.state === "running";

// The running job comes first, however many wait behind it.
async function jobsNow(signal) {
  const running = await get("api/jobs?state=running", { signal });
  const recent = await get(`api/jobs?limit=${RECENT}`, { signal });
  return [...running.filter((job) => !recent.some(({ id }) => id === job.id)), ...recent];
}

function summaryOf(report) {
  const partial = report.warnings.filter(({ reason }) => reason.startsWith("indexed in part")).length;
  const { unchanged, moved, removed, offline, transcribed, read } = report;
  const counts = { "only in part": partial, unchanged, moved, removed, offline, transcribed, "read for text": read, failed: report.failed.length };
  return joined(
    `${report.indexed.toLocaleString()} indexed${report.seconds ? ` (${amount(report.seconds)})` : ""}`,
    ...Object.entries(counts).map(([name, count]) => count && `${count.toLocaleString()} ${name}`),
  );
}

const progressOf = ({ stage, files, files_done, path }) =>
  joined(stage, files && `${files_done.toLocaleString()} of ${plural(files, "file")}`, path && lastPart(path));

// `count` is how many there are in all, which may be more than the server has listed.
function FileList({ kind, title, files, count = files.length }) {
  const shown = files.slice(0, MOST_LISTED);
  if (!shown.length) return null;
  return html`<details class=${kind}>
    <summary>${title ?? plural(count, kind)}</summary>
    <ul>
      ${shown.map(({ path, reason }) => html`<li>${path}${reason && html`: <span class="faint">${reason}</span>`}</li>`)}
      ${count > shown.length && html`<li>and ${(count - shown.length).toLocaleString()} more</li>`}
    </ul>
  </details>`;
}

function Report({ report }) {
  function changes(action, count, words) {
    const files = report.changes.filter((change) => change.action === action);
    const described = files.map(({ path, old_path }) => ({ path, reason: old_path && `was ${old_path}` }));
    return html`<${FileList} kind=${action} title=${`${plural(count, "file")} ${words}`} files=${described} count=${count} />`;
  }
  return html`<p class="faint">${summaryOf(report)}</p>
    <${FileList} kind="failure" files=${report.failed} /><${FileList} kind="warning" files=${report.warnings} />
    ${changes("remove", report.removed, "removed from the index")}${changes("move", report.moved, "moved")}${changes("offline", report.offline, "offline")}`;
}

function Job({ job, isKnown, onCancel }) {
  const { order, progress, report, error } = job;
  const isLive = isOpen(job) && isKnown;
  const state = isOpen(job) && !isKnown ? "unknown" : job.state;
  const when = new Date(job.finished ?? job.started ?? job.created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return html`<li class="job">
    <span class="state ${state}">${state}</span>
    <div>
      <p>${order.path ?? "Files from a list"} <small>${job.created && when}</small></p>
      ${state === "unknown" && html`<p class="faint">It had not ended when the server last answered.</p>`}
      ${isLive && job.state === "running" &&
      html`<p class="faint">${progress ? progressOf(progress) : "Starting, or waiting for another build to end"}</p>
        <progress aria-label="Progress" key=${Boolean(progress?.files)} ...${progress?.files && { value: progress.fraction }} />`}
      ${error && html`<p class="problem">${error}</p>`}
      ${job.message && html`<p>${job.message}</p>`}
      ${report && html`<${Report} report=${report} />`}
    </div>
    ${isLive && html`<button onClick=${onCancel}>Cancel</button>`}
  </li>`;
}

function Root({ path, present, isBusy, onIndex }) {
  return html`<li class="root">
    <${Icon} name=${present ? "folder" : "warning"} />
    <div>
      <p>${path}</p>
      ${!present && html`<p class="problem">This folder is missing, so its videos are offline. Connect its drive. Indexing it now removes nothing.</p>`}
    </div>
    <button class="primary" aria-disabled=${isBusy} onClick=${(event) => event.detail < 2 && !isBusy && onIndex()}>Index</button>
  </li>`;
}

export function Jobs() {
  const ask = async (signal) => ({ jobs: await jobsNow(signal), roots: await get("api/roots", { signal }) });
  const { value, error, again } = useAnswer("jobs", ask, { every: POLL_MILLISECONDS });
  const { jobs, roots } = value ?? { jobs: [], roots: [] };
  const [extras, setExtras] = useState({});
  // A root is busy from the click until the list shows its job. `{ path, id }`; the id comes with the answer.
  const [sent, setSent] = useState(null);
  useEffect(() => void (sent?.id && jobs.some(({ id }) => id >= sent.id) && setSent(null)), [jobs, sent]);
  useEffect(() => void refreshStatus(), [jobs.filter((job) => !isOpen(job))[0]?.id]);

  async function index(path) {
    setSent({ path });
    const job = await get("api/jobs", json({ path, ...extras })).catch(complain);
    setSent(job && { path, id: job.id });
    again();
  }
  const cancel = (job) => get(`api/jobs/${job.id}`, { method: "DELETE" }).then(again, complain);
  const isBusy = (path) => sent?.path === path || jobs.some((job) => isOpen(job) && job.order.path === path);
  const extra = (name, label) =>
    html`<label class="tick"><input type="checkbox" onChange=${(event) => setExtras({ ...extras, [name]: event.target.checked })} />${label}</label>`;

  return html`
    ${roots.length > 0 &&
    html`<section class="panel" aria-label="Folders">
      <div class="heading">
        <h2>Folders</h2>
        <div class="row">${extra("speech", "Transcribe speech")}${extra("text", "Read text on screen")}${extra("retry_failed", "Retry failed files")}</div>
      </div>
      <ul>${roots.map((root) => html`<${Root} key=${root.path} ...${root} isBusy=${isBusy(root.path)} onIndex=${() => index(root.path)} />`)}</ul>
    </section>`}
    ${jobs.length > 0 &&
    html`<section class="panel" aria-label="Jobs">
      <h2>Jobs</h2>
      <ul>${jobs.map((job) => html`<${Job} key=${job.id} job=${job} isKnown=${!error} onCancel=${() => cancel(job)} />`)}</ul>
    </section>`}`;
}
