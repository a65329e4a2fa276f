// Plays a moment, and lets its in and out points be moved.

import { get, url } from "./api.js";
import { $, button, clock, element, isShortcut, nameOf } from "./dom.js";
import { attachPreview } from "./preview.js";
import { addSelect } from "./selects.js";
import { drawStrip, timeAt, visibleSpan } from "./strip.js";

const ROUNDING_SECONDS = 0.001; // A time given to the millisecond may lie just before its frame.
const video = $("#video");
const canvas = $("#strip");
// What is open: its asset, moment, events, curve, lines, and what stops its preview. `zero` is the
// asset's time when the video element's is 0. Until that is known, `goal` is where it will start.
let now = null;

export const searchFor = (detail) => dispatchEvent(new CustomEvent("vindex-search", { detail }));

export const searchLike = ({ asset_id, start, end }) => searchFor({ like: asset_id, start, end });

export async function openPlayer(moment, query) {
  now?.preview?.abort();
  const mine = (now = { moment: { ...moment }, events: [], curve: [], lines: [], preview: null, zero: null, goal: moment.start });
  const about = (kind, parameters) => get(url(kind, moment.asset_id, parameters));
  $("#player-title").textContent = nameOf(moment);
  $("#transcript").hidden = true;
  note("");
  $("#player").showModal();
  try {
    const asset = await about("assets");
    if (mine !== now) return;
    const [frames, seconds] = (asset.frame_rate ?? "1/1").split("/");
    Object.assign(now, { asset, frame: seconds / frames, stopsAtOut: true, view: visibleSpan(moment, asset.duration) });
    const facts = Object.entries(asset.metadata).map(([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
    const timecodes = moment.start_timecode && `${moment.start_timecode} – ${moment.end_timecode}`;
    $("#player-facts").textContent = [asset.path, timecodes, ...facts].filter(Boolean).join("  ·  ");
    loadFootage();
    [mine.events, mine.lines, mine.curve] = await Promise.all([about("events"), about("transcripts"), query ? about("relevance", { query }) : []]);
    if (mine !== now) return;
    const line = ({ start, text }) => element("li", {}, button(text, () => seek(start), "quiet"));
    $("#transcript").replaceChildren(...mine.lines.map(line));
    $("#transcript").hidden = !mine.lines.length;
    draw();
  } catch (error) {
    if (mine === now) note(error.message);
  }
}

const position = () => (now.zero === null ? now.goal : now.zero + video.currentTime);

// Autoplay may be refused, or overtaken by a new source. The play button is there either way.
const play = () => video.play().catch(() => {});

function note(text) {
  $("#player-note").textContent = text;
  $("#player-note").hidden = !text;
}

function seek(time) {
  const at = Math.min(Math.max(0, time), now.asset.duration - now.frame / 2);
  now.stopsAtOut = at < now.moment.end;
  if (now.zero === null) now.goal = at;
  else video.currentTime = at - now.zero;
}

function begin(zero) {
  now.zero = zero;
  video.currentTime = now.goal - zero + ROUNDING_SECONDS;
  play();
}

// A browser keeps the file's own clock, on which the first frame need not be at 0.
function loadFootage() {
  const mine = now;
  video.classList.add("unready");
  video.src = url("media", now.asset.asset_id);
  video.requestVideoFrameCallback((_, { mediaTime }) => {
    if (mine !== now || now.preview) return;
    const canReachTheEnd = video.duration > mediaTime + now.asset.duration - 1;
    if (canReachTheEnd) begin(-mediaTime);
    else loadPreview();
  });
}

async function loadPreview() {
  const mine = Object.assign(now, { goal: position(), zero: null, preview: new AbortController() });
  const { signal } = mine.preview;
  note("Making a preview…");
  video.addEventListener("seeked", () => note(""), { once: true, signal });
  const options = { signal, onError: (error) => note(error.message) };
  try {
    await attachPreview(video, now.asset, now.frame, now.goal, options);
    if (mine === now) begin(0);
  } catch {
    if (mine === now) note("This browser cannot play the preview.");
  }
}

function setEdge(edge, time) {
  const { moment, frame, asset } = now;
  const at = Math.floor(time / frame + 0.05) * frame;
  if (edge === "start") moment.start = Math.min(at, asset.duration - frame);
  else moment.end = Math.min(asset.duration, at + frame); // The frame on screen is kept.
  if (moment.end <= moment.start) {
    if (edge === "start") moment.end = moment.start + frame;
    else moment.start = at;
  }
  moment.byHand = true;
  draw();
}

function draw() {
  if (!now?.asset) return;
  const time = position();
  if (time < now.view.start || time > now.view.end) now.view = visibleSpan({ start: time, end: time }, now.asset.duration);
  drawStrip(canvas, now, time);
  $("#position").value = clock(time);
  $("#in-time").textContent = clock(now.moment.start);
  $("#out-time").textContent = clock(now.moment.end);
  $("#play").firstChild.textContent = video.paused ? "Play " : "Pause ";
  const spoken = $("#transcript").children[now.lines.findLastIndex((line) => line.start <= time + 0.01)]?.firstChild;
  if (spoken && !spoken.classList.contains("now")) {
    $("#transcript .now")?.classList.remove("now");
    spoken.classList.add("now");
    spoken.scrollIntoView({ block: "nearest" });
  }
}

function follow() {
  if (!now?.asset || video.paused) return;
  if (now.stopsAtOut && position() >= now.moment.end - 1.5 * now.frame) {
    now.stopsAtOut = false;
    video.pause();
  }
  draw();
  requestAnimationFrame(follow);
}

const step = (frames) => () => {
  video.pause();
  seek((Math.floor(position() / now.frame + 0.05) + frames + 0.1) * now.frame);
};
const actions = {
  " ": () => (video.paused ? play() : video.pause()),
  i: () => setEdge("start", position()),
  o: () => setEdge("end", position()),
  j: () => seek(position() - 5),
  l: () => seek(position() + 5),
  arrowleft: step(-1),
  arrowright: step(1),
  s: () => addSelect(now.moment),
  m() {
    searchLike(now.moment);
    $("#player").close();
  },
};
const act = (key) => now?.asset && actions[key]();
for (const [id, key] of Object.entries({ play: " ", video: " ", "set-in": "i", "set-out": "o", keep: "s", more: "m" }))
  $(`#${id}`).onclick = () => act(key);
$("#player").onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (!(key in actions) || !isShortcut(event) || (key === " " && event.target.matches("button"))) return;
  event.preventDefault();
  act(key);
};
$("#close-player").onclick = () => $("#player").close();
$("#player").onclose = () => {
  if ($("#player").open) return; // It was opened again before this event arrived.
  now?.preview?.abort();
  now = null;
  video.removeAttribute("src");
  video.load();
};

video.onplay = follow;
video.onpause = draw;
video.onseeked = () => {
  video.classList.remove("unready");
  draw();
};
video.onerror = () => now?.asset && (now.preview ? note("This browser cannot play the preview.") : loadPreview());
video.onloadedmetadata = () => video.videoWidth || video.onerror(); // It has the sound, but not the picture.

canvas.onpointerdown = (event) => {
  if (!now?.asset) return;
  const reach = (8 * (now.view.end - now.view.start)) / canvas.clientWidth;
  const edge = ["start", "end"].find((name) => Math.abs(now.moment[name] - timeAt(canvas, now, event)) < reach);
  canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (move) => edge && setEdge(edge, timeAt(canvas, now, move));
  canvas.onpointerup = (up) => {
    canvas.onpointermove = canvas.onpointerup = null;
    seek(timeAt(canvas, now, up));
  };
};
