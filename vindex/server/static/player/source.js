// Gives a video element its footage: the file itself if the browser plays its picture and all its sound, or else a preview.
// Each resolves to { zero, reach }: the asset's time when the element's clock reads 0, and what to
// await before a seek.

import { url } from "../api.js";
import { attachPreview } from "./preview.js";

// A browser plays only the first audio track, and treats a camera's fourth channel as the subwoofer's.
export const needsMixing = ({ audio_tracks }) => audio_tracks.length > 1 || audio_tracks[0] > 2;

// Given sound that it cannot decode, a browser plays the picture and says nothing.
function hasSound(video) {
  if (video.audioTracks) return video.audioTracks.length > 0;
  if ("mozHasAudio" in video) return video.mozHasAudio;
  const stream = video.captureStream();
  const heard = stream.getAudioTracks().length > 0;
  for (const track of stream.getTracks()) track.stop();
  return heard;
}

// Resolves to null if the browser cannot play the file. A browser keeps the file's own clock, whose first frame need not be at 0.
export function attachFile(video, asset, playback, signal) {
  return new Promise((resolve) => {
    video.addEventListener("error", () => resolve(null), { signal });
    video.addEventListener("loadedmetadata", () => video.videoWidth || resolve(null), { signal });
    video.src = url("media", asset.asset_id, { version: playback.version });
    video.requestVideoFrameCallback((_, { mediaTime }) => {
      if (signal.aborted) return;
      const canReachTheEnd = video.duration > mediaTime + asset.duration - 1;
      resolve(canReachTheEnd && (!playback.audio_tracks.length || hasSound(video)) ? { zero: -mediaTime, reach() {} } : null);
    });
  });
}

export async function attachConverted(video, asset, frames, playback, { track, ...options }) {
  const parameters = { version: playback.version, ...(track && { track }) };
  const reach = await attachPreview(video, asset, frames, { hasSound: playback.audio_tracks.length > 0, parameters, ...options });
  return { zero: 0, reach };
}
