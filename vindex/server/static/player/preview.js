// Plays footage that the browser cannot, from stretches that the server converts as it sends them.

import { request, url } from "../api.js";
import { clamp, SAME_SECONDS } from "./frames.js";

const STRETCH_SECONDS = 30;
const GLIMPSE_SECONDS = 1; // Only this much is converted while the user is seeking.
const LEAD_SECONDS = 0.3; // before a place that is sought, for stepping back
const AHEAD_SECONDS = 10; // With less than this in hand, the next stretch is asked for.
const NEAR_SECONDS = 2; // A running request reaches a place this near sooner than a new request would.
const HURRY_MS = 400; // Seeks this close together mean that the user is looking for a place, not watching.
const KEPT_SECONDS = 2 * STRETCH_SECONDS; // on each side of the place that is needed
const BUSY_MS = 1000;

const once = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

// The video element's clock is then the asset's. `parameters` go with each request.
// Gives `reach(time)`, to await before a seek: a browser would show a frame that it has nearby.
export async function attachPreview(video, asset, frames, { hasSound, parameters, signal, onError }) {
  const source = new MediaSource();
  const address = (video.src = URL.createObjectURL(source));
  await once(source, "sourceopen");
  URL.revokeObjectURL(address);
  signal.throwIfAborted();
  source.duration = asset.duration;
  const buffer = source.addSourceBuffer(`video/mp4; codecs="avc1.42c020${hasSound ? ", mp4a.40.2" : ""}"`);
  const leastGap = clamp(3 * frames.length, GLIMPSE_SECONDS, STRETCH_SECONDS / 2); // A browser ignores a smaller gap.
  const leastAhead = clamp(4 * frames.length, LEAD_SECONDS, STRETCH_SECONDS / 2); // A decoder holds a few frames back.
  let [loading, sought] = [null, null];
  let [reached, isHurried] = [-Infinity, false];

  const ranges = () => Array.from({ length: buffer.buffered.length }, (_, at) => [buffer.buffered.start(at), buffer.buffered.end(at)]);

  // The end of the buffered range at `time`: undefined if there is none, and Infinity if it reaches the video's end.
  function heldFrom(time) {
    const held = ranges().findLast(([start]) => start <= time + SAME_SECONDS)?.[1];
    if (held > asset.duration - 2 * SAME_SECONDS) return Infinity;
    return held > time + 2 * SAME_SECONDS ? held : undefined;
  }

  // A browser whose buffer is full evicts what lies before the playhead. After a jump back, that is the
  // very stretch that is arriving. So the buffer is never left to fill.
  async function makeRoom(needed) {
    for (const [from, to] of [[0, needed - KEPT_SECONDS], [needed + KEPT_SECONDS, source.duration]]) {
      if (from >= to || !ranges().some(([start, end]) => start < to && end > from)) continue;
      buffer.remove(from, to);
      await once(buffer, "updateend");
    }
  }

  // One at a time: the server converts only a few at once, for everyone.
  async function load(needed, seconds) {
    const earlier = ranges().findLast(([first]) => first <= needed)?.[1] ?? -Infinity;
    const from = needed - LEAD_SECONDS - earlier < leastGap ? Math.min(earlier, needed) : needed - LEAD_SECONDS;
    const start = Math.max(0, frames.floor(from));
    // Overwriting the keyframe that starts a buffered range would drop the frames that depend on it.
    const limit = ranges().find(([first]) => first > needed + SAME_SECONDS)?.[0] ?? asset.duration;
    const wanted = needed + Math.max(seconds, 2 * leastAhead);
    const end = wanted + leastGap < limit ? wanted : limit;
    const mine = (loading = { start, isGlimpse: seconds === GLIMPSE_SECONDS, stop: new AbortController() });
    const stopped = AbortSignal.any([signal, mine.stop.signal]);
    try {
      const reader = (await request(url("previews", asset.asset_id, { start, end, ...parameters }), { signal: stopped })).body.getReader();
      if (source.readyState === "open") buffer.abort(); // The last stretch may have broken off mid-fragment.
      await makeRoom(needed);
      buffer.timestampOffset = start;
      let hasArrived = false; // The browser may evict it again, which is no fault of the footage.
      for (let part; !(part = await reader.read()).done; keepUp()) {
        stopped.throwIfAborted();
        buffer.appendBuffer(part.value);
        await once(buffer, "updateend");
        hasArrived ||= Boolean(heldFrom(needed));
      }
      if (!hasArrived) throw new Error("This part of the footage cannot be played.");
    } catch (error) {
      if (error.status === 429) await new Promise((resolve) => setTimeout(resolve, BUSY_MS));
      else if (!stopped.aborted) return onError(error instanceof TypeError ? new Error("The preview broke off.") : error);
    }
    loading = null;
    keepUp();
  }

  function keepUp() {
    if (signal.aborted) return;
    const now = sought?.time ?? video.currentTime;
    const isLooking = video.paused || (isHurried && (sought || performance.now() < reached + HURRY_MS));
    const held = heldFrom(now);
    if (held && sought) {
      sought.resolve();
      [sought, reached] = [null, performance.now()];
      return setTimeout(keepUp); // By then the element has begun its seek.
    }
    // A browser waits for more data until endOfStream is called, and each append undoes that call.
    if (held === Infinity && !loading && source.readyState === "open") source.endOfStream();
    if (held > now + Math.max(leastAhead, isLooking ? 0 : AHEAD_SECONDS) || !(sought || video.readyState)) return;
    const needed = held ?? now;
    if (!loading) return load(needed, isLooking ? GLIMPSE_SECONDS : STRETCH_SECONDS);
    // A glimpse is left to finish, because aborting it makes the server restart its decoding process.
    const isComing = loading.start <= needed && needed < (heldFrom(loading.start) ?? loading.start) + leastGap + NEAR_SECONDS;
    if (!isComing && !loading.isGlimpse && !held) loading.stop.abort();
  }

  for (const name of ["timeupdate", "waiting", "play"]) video.addEventListener(name, keepUp, { signal });
  return (time) =>
    new Promise((resolve) => {
      [sought, isHurried] = [{ time, resolve }, performance.now() < reached + HURRY_MS];
      keepUp();
    });
}
