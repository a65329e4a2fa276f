// The in and out points: { start, end, exact, isMoved }. With `exact`, they are the index's estimate
// of two cuts, and an export would move them onto those cuts.

import { get, url } from "../api.js";
import { cell } from "../cell.js";
import { SAME_SECONDS } from "./frames.js";
import { lengthOf } from "./view.js";

export function pointsOf(moment, { duration }) {
  const end = Math.min(moment.end ?? duration, duration);
  const exact = !moment.said && (moment.exact ?? moment.matched === "picture");
  return { start: moment.start < end ? moment.start : 0, end, exact };
}

export class Points {
  state = cell(null);
  get = this.state.get;
  #asset;
  #deck;
  #taken;

  constructor(asset, deck) {
    [this.#asset, this.#deck] = [asset, deck];
  }

  // What is shown must be what is exported, so estimates move onto their cuts, unless moved by hand first.
  async take(points) {
    this.state.set((this.#taken = points));
    if (!points.exact) return;
    // Finding cuts decodes, which must not hold up the first picture.
    await this.#deck.afterwards(() => {}).then(() => this.#deck.arrival());
    if (this.#taken !== points || this.#deck.state.get().problem) return;
    const { start, end } = points;
    const cuts = await get(url("cuts", this.#asset.asset_id, { start, end })).catch(() => null);
    if (!cuts || this.#taken !== points) return;
    const now = this.get();
    const found = { start: now.start === start ? cuts[0] : now.start, end: now.end === end ? cuts[1] : now.end };
    if (found.start < found.end) this.state.set({ ...now, ...found });
  }

  move({ start, end }) {
    this.state.set({ start, end, exact: false, isMoved: true });
  }

  // The frame is inside the moment. A point that passes the other takes it along.
  mark(edge, frame) {
    const { start, end } = this.get();
    const length = Math.max(end - start, lengthOf(frame));
    if (edge === "start") this.move({ start: frame.start, end: end > frame.start + SAME_SECONDS ? end : Math.min(this.#asset.duration, frame.start + length) });
    else this.move({ start: start < frame.end - SAME_SECONDS ? start : Math.max(0, frame.end - length), end: frame.end });
  }
}
