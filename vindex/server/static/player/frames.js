// When each frame of a video begins and ends. A browser knows only when the one on screen began.

import { get, url } from "../api.js";
import { nearest, rateOf } from "./timecode.js";

export const SAME_SECONDS = 0.001; // Times this close together count as equal.
const LIST_SECONDS = 2; // The server reads all the bytes of what it lists.
const STILL_SECONDS = 1;

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

export class Frames {
  isReadable = true; // Otherwise frames are taken to be evenly spaced.
  #asset;
  #lists = new Map();

  constructor(asset) {
    this.#asset = asset;
    this.rate = rateOf(asset);
    this.length = 1 / this.rate;
    this.duration = asset.duration;
  }

  floor = (time) => Math.floor((time + SAME_SECONDS) * this.rate) / this.rate;
  round = (time) => nearest(time * this.rate) / this.rate;
  inside = (time) => clamp(time, 0, this.duration - 3 * SAME_SECONDS);

  // The frame that is on screen then.
  async at(time) {
    time = this.inside(time);
    const times = this.isReadable ? await this.#list(time) : [this.floor(time), this.floor(time) + this.length];
    const index = Math.max(0, times.findLastIndex((start) => start <= time + SAME_SECONDS));
    return { start: times[index], end: Math.min(times[index + 1] ?? Infinity, this.duration) };
  }

  before = (time) => this.at(time - 2 * SAME_SECONDS);

  // Where an export puts a point.
  async edge(time) {
    const { start, end } = await this.at(time);
    return [start, end].find((edge) => Math.abs(edge - time) <= SAME_SECONDS) ?? this.round(time);
  }

  // A screen recording holds one frame for as long as nothing moves, while its sound goes on.
  partOf(frame, time) {
    if (frame.end - frame.start <= Math.max(STILL_SECONDS, 2 * this.length)) return frame;
    const start = Math.max(frame.start, this.floor(Math.min(time, frame.end - 2 * SAME_SECONDS)));
    return { start, end: Math.min(frame.end, start + this.length) };
  }

  #list(time) {
    const start = Math.floor((time + SAME_SECONDS) / LIST_SECONDS) * LIST_SECONDS;
    if (!this.#lists.has(start)) {
      const list = get(url("frames", this.#asset.asset_id, { start, end: Math.min(start + LIST_SECONDS, this.duration) }));
      this.#lists.set(start, list);
      list.catch(() => this.#lists.delete(start));
    }
    return this.#lists.get(start);
  }
}
