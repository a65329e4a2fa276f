// Plays footage that the browser cannot, from stretches that the server converts as it sends them.

import { request, url } from "./api.js";

const STRETCH_SECONDS = 30;
const LEAD_SECONDS = 0.5; // before a place that is sought, for stepping back
const AHEAD_SECONDS = 10; // With less than this in hand, the next stretch is asked for.
const NEAR_SECONDS = 2; // What is on its way gets this far sooner than a new stretch would.

const once = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

// The video element's clock is then the asset's. `frame` is a frame's length, in seconds.
export async function attachPreview(video, asset, frame, firstTime, { signal, onError }) {
  const source = new MediaSource();
  video.src = URL.createObjectURL(source);
  await once(source, "sourceopen");
  URL.revokeObjectURL(video.src);
  source.duration = asset.duration;
  const buffer = source.addSourceBuffer(`video/mp4; codecs="avc1.42c020${asset.audio_channels ? ", mp4a.40.2" : ""}"`);
  let loading = null;

  function heldFrom(time) {
    if (signal.aborted) return null;
    for (let at = 0; at < buffer.buffered.length; at++)
      if (buffer.buffered.start(at) <= time + frame / 2 && time <= buffer.buffered.end(at)) return buffer.buffered.end(at);
    return null;
  }

  async function load(from) {
    loading?.stop.abort();
    const start = Math.max(0, Math.floor(from / frame)) * frame;
    const end = start + STRETCH_SECONDS + NEAR_SECONDS < asset.duration ? start + STRETCH_SECONDS : asset.duration;
    const mine = (loading = { start, stop: new AbortController() });
    const stopped = AbortSignal.any([signal, mine.stop.signal]);
    try {
      const reader = (await request(url("previews", asset.asset_id, { start, end }), { signal: stopped })).body.getReader();
      if (source.readyState === "open") buffer.abort(); // The last stretch may have broken off mid-fragment.
      buffer.timestampOffset = start;
      for (let part; !(part = await reader.read()).done; ) {
        stopped.throwIfAborted();
        buffer.appendBuffer(part.value);
        await once(buffer, "updateend");
      }
      if (end === asset.duration) source.endOfStream();
    } catch (error) {
      if (!stopped.aborted) onError(error);
    }
    if (loading === mine) loading = null;
  }

  function keepUp() {
    const time = video.currentTime;
    const held = heldFrom(time);
    if (held !== null && held > Math.min(time + AHEAD_SECONDS, video.duration - 2 * frame)) return;
    const needed = held ?? time;
    const isComing = loading && loading.start <= needed && needed < (heldFrom(loading.start) ?? loading.start) + NEAR_SECONDS;
    if (!isComing) load(held ?? time - LEAD_SECONDS);
  }

  for (const name of ["seeking", "timeupdate", "waiting"]) video.addEventListener(name, keepUp, { signal });
  load(firstTime - LEAD_SECONDS); // Nothing can be sought until the first bytes have described the video.
}
