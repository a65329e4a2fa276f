// Plays footage that the browser cannot, from stretches that the server converts as it sends them.

import { request, url } from "../api.js";

const STRETCH_SECONDS = 30;
const GLIMPSE_SECONDS = 1; // It is all that is made while someone looks for a place.
const LEAD_SECONDS = 0.3; // before a place that is sought, for stepping back
const AHEAD_SECONDS = 10; // With less than this in hand, the next stretch is asked for.
const NEAR_SECONDS = 2; // What is on its way gets this far sooner than a new stretch would.
const HURRY_MS = 400; // Seeks this close together are a search, and no one will watch what follows.
const BUSY_MS = 1000;

const once = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

// The video element's clock is then the asset's. `parameters` go with each request.
export async function attachPreview(video, asset, frames, { time, hasSound, parameters, signal, onError }) {
  const source = new MediaSource();
  const address = (video.src = URL.createObjectURL(source));
  await once(source, "sourceopen");
  URL.revokeObjectURL(address);
  signal.throwIfAborted();
  source.duration = asset.duration;
  const buffer = source.addSourceBuffer(`video/mp4; codecs="avc1.42c020${hasSound ? ", mp4a.40.2" : ""}"`);
  let loading = null;
  let [arrived, isHurried] = [-Infinity, false];

  const ranges = () => Array.from({ length: buffer.buffered.length }, (_, at) => [buffer.buffered.start(at), buffer.buffered.end(at)]);
  const heldFrom = (place) => ranges().find(([start, end]) => start <= place + frames.length / 2 && place <= end)?.[1];

  // One at a time: the server converts only a few at once, for everyone.
  async function load(from, needed, seconds) {
    const start = Math.min(frames.floor(Math.max(0, from)), frames.floor(frames.inside(asset.duration)));
    // Writing over the start of what is held would lose all that depends on it.
    const limit = ranges().find(([first]) => first > needed + frames.length)?.[0] ?? asset.duration;
    const wanted = needed + Math.max(seconds, 2 * frames.length);
    const end = wanted + GLIMPSE_SECONDS < limit ? wanted : limit;
    const mine = (loading = { start, isGlimpse: seconds === GLIMPSE_SECONDS, stop: new AbortController() });
    const stopped = AbortSignal.any([signal, mine.stop.signal]);
    try {
      const reader = (await request(url("previews", asset.asset_id, { start, end, ...parameters }), { signal: stopped })).body.getReader();
      if (source.readyState === "open") buffer.abort(); // The last stretch may have broken off mid-fragment.
      buffer.timestampOffset = start;
      for (let part; !(part = await reader.read()).done; ) {
        stopped.throwIfAborted();
        await append(part.value);
      }
      if (end === asset.duration) source.endOfStream();
      if (!(heldFrom(needed) > needed) && end < asset.duration) throw new Error("This part of the footage cannot be played.");
    } catch (error) {
      if (error.status === 429) await new Promise((resolve) => setTimeout(resolve, BUSY_MS));
      else if (!stopped.aborted) {
        mine.stop.abort();
        return onError(error);
      }
    }
    loading = null;
    keepUp();
  }

  async function append(bytes) {
    buffer.appendBuffer(bytes);
    await once(buffer, "updateend");
  }

  function keepUp() {
    if (signal.aborted) return;
    const now = video.readyState ? video.currentTime : time;
    const isLooking = video.paused || (isHurried && (video.seeking || performance.now() < arrived + HURRY_MS));
    const held = heldFrom(now);
    const isWhole = source.readyState === "ended" && held >= video.duration - frames.length;
    if (isWhole || held > now + (isLooking ? LEAD_SECONDS : AHEAD_SECONDS)) return;
    const needed = held ?? now;
    if (!loading) {
      const earlier = ranges().findLast(([, end]) => end <= now)?.[1] ?? 0;
      return load(held ?? Math.max(earlier, now - LEAD_SECONDS), needed, isLooking ? GLIMPSE_SECONDS : STRETCH_SECONDS);
    }
    // A glimpse is let finish, since breaking off costs the server its decoding process.
    const isComing = loading.start <= needed && needed < (heldFrom(loading.start) ?? loading.start) + NEAR_SECONDS;
    if (!isComing && !loading.isGlimpse && held === undefined) loading.stop.abort();
  }

  const on = (name, listener) => video.addEventListener(name, listener, { signal });
  on("seeked", () => (arrived = performance.now()));
  on("seeking", () => (isHurried = performance.now() < arrived + HURRY_MS));
  for (const name of ["seeking", "timeupdate", "waiting", "play"]) on(name, keepUp);
  keepUp(); // Nothing can be sought until the first bytes have described the video.
}
