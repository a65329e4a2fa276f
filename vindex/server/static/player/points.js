// The in and out points: { start, end, exact, moved }. With `exact`, they are the index's estimate of
// two cuts, and an export would move them onto those cuts. `moved` lists the edges that the user has set.

import { get, url } from "../api.js";
import { cell } from "../cell.js";
import { draftPoints } from "../drafts.js";
import { SAME_SECONDS } from "./frames.js";
import { lengthOf } from "./view.js";

export const EDGES = ["start", "end"];

export function pointsOf(moment, { duration }) {
  const end = Math.min(moment.end ?? duration, duration);
  const exact = !moment.said && (moment.exact ?? moment.matched === "picture");
  return { start: moment.start < end ? moment.start : 0, end, exact, moved: [] };
}

// `given`, with the edges that the user set earlier and has not saved.
export function withDraft(given, draftName, { duration }) {
  const draft = draftPoints.get(draftName);
  if (!draft || draft.end > duration) return given;
  const points = { ...given, ...Object.fromEntries(draft.moved.map((edge) => [edge, draft[edge]])), exact: draft.exact, moved: draft.moved };
  return points.start < points.end && !given.exact ? points : draft;
}

export class Points {
  state = cell(null);
  get = this.state.get;
  #asset;
  #deck;
  #taken;
  #draftName;

  constructor(asset, deck) {
    [this.#asset, this.#deck] = [asset, deck];
  }

  // Starts on another moment. From now on, points that the user sets are kept as the draft of that name.
  open(points, draftName) {
    this.#draftName = draftName;
    this.take(points);
  }

  // What is shown must be what is exported, so estimates move onto their cuts, unless moved by hand first.
  async take(points) {
    this.#set((this.#taken = points));
    if (!points.exact) return;
    // Finding cuts needs decoding, which must not hold up the first picture.
    await this.#deck.afterwards(() => {}).then(() => this.#deck.arrival());
    if (this.#taken !== points || this.#deck.state.get().problem) return;
    const { start, end } = points;
    const cuts = await get(url("cuts", this.#asset.asset_id, { start, end })).catch(() => null);
    if (!cuts || this.#taken !== points) return;
    const now = this.get();
    const found = { start: now.start === start ? cuts[0] : now.start, end: now.end === end ? cuts[1] : now.end };
    if (found.start < found.end) this.#set({ ...now, ...found });
  }

  // Sets `edge`. The other edge counts as moved only if it changes too.
  move(edge, points) {
    const before = this.get();
    const moved = EDGES.filter((other) => other === edge || before.moved.includes(other) || points[other] !== before[other]);
    this.#set({ start: points.start, end: points.end, exact: false, moved });
  }

  // The frame becomes the first or last of the moment. A point that passes the other takes it along.
  mark(edge, frame) {
    const { start, end } = this.get();
    const length = Math.max(end - start, lengthOf(frame));
    if (edge === "start") this.move(edge, { start: frame.start, end: end > frame.start + SAME_SECONDS ? end : Math.min(this.#asset.duration, frame.start + length) });
    else this.move(edge, { start: start < frame.end - SAME_SECONDS ? start : Math.max(0, frame.end - length), end: frame.end });
  }

  // Gives a function that drops the draft, unless the user has moved a point again by then.
  draftDropper() {
    const [name, saved] = [this.#draftName, this.get()];
    const isSaved = (draft) => draft?.moved.every((edge) => draft[edge] === saved[edge]);
    return () => isSaved(draftPoints.get(name)) && draftPoints.set(name, null);
  }

  #set(points) {
    this.state.set(points);
    draftPoints.set(this.#draftName, points.moved.length ? points : null);
  }
}
