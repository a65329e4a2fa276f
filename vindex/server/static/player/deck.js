// Drives a video element, and knows which frame it has put on screen.

import { get, url } from "../api.js";
import { cell } from "../cell.js";
import { useLayoutEffect, useState } from "../ui.js";
import { SAME_SECONDS } from "./frames.js";
import { attachConverted, attachFile, needsMixing } from "./source.js";

const PRESENT_MS = 300; // A seek within the frame on screen may present nothing.
const HELD_SECONDS = 0.25; // With no new frame for longer, the clock says where playback is.

const preferences = { speed: 1, isMuted: false }; // They last from one video to the next.
const nextPaint = () => new Promise(requestAnimationFrame);

// A part of a deck's state. The component is drawn again only when that part changes.
export function useDeck(deck, pick, dependencies = []) {
  const [, redraw] = useState();
  useLayoutEffect(() => {
    const check = (state) => redraw(pick(state));
    check(deck.state.get());
    return deck.state.watch(check);
  }, [deck, ...dependencies]);
  return pick(deck.state.get());
}

export class Deck {
  #video;
  #asset;
  #source = new AbortController();
  #zero = null; // the asset's time when the element's clock reads 0; null without a source
  #reach;
  #isPursuing = false;
  #goal; // the time that was asked for, until it is on screen
  #wanted = null; // the frame that was asked for, if a near one will not do
  #sought = null; // the time that the element is seeking to
  #shown = null; // when the frame on screen begins
  #soughtAt = 0;
  #isFresh = false; // A frame was presented since the last seek began.
  #getStop = null; // gives the time to stop at, which may be refined during playback
  #turn = Promise.resolve();
  #patience;
  onEnd; // if set, it is called when playback reaches the out point

  constructor(asset, frames, time) {
    [this.#asset, this.frames, this.#goal] = [asset, frames, time];
    const playing = { time, isPlaying: false, isWaiting: true, hasPicture: false };
    this.state = cell({ ...playing, ...preferences, playback: null, isConverted: false, track: 0, problem: null });
  }

  mount(video) {
    this.#video = video;
    const presented = (_, { mediaTime, presentationTime }) => {
      video.requestVideoFrameCallback(presented);
      if (this.#zero === null) return;
      [this.#shown, this.#isFresh] = [this.#zero + mediaTime, presentationTime >= this.#soughtAt];
      if (this.#goal === null) this.#follow();
      else if (this.#isFresh) this.#arrive();
    };
    video.requestVideoFrameCallback(presented);
    video.onseeked = () => {
      if (this.#isFresh) this.#arrive();
      else this.#patience = setTimeout(() => this.#arrive(), PRESENT_MS);
    };
    video.ontimeupdate = () => !video.paused && this.#follow();
    video.onwaiting = () => this.#set({ isWaiting: true });
    video.oncanplay = video.onplaying = () => this.#set({ isWaiting: this.#goal !== null });
    video.onplay = () => this.#set({ isPlaying: true });
    video.onended = () => this.#getStop && this.onEnd?.(); // The last frames may pass unreported.
    video.onpause = () => video.paused && this.#rest();
    video.onerror = () => {
      if (this.state.get().isConverted) this.#fail(new Error("This browser cannot play the preview."));
      else if (this.#zero !== null) this.#attach(true);
    };
    this.adjust({});
    this.open();
  }

  unmount() {
    this.#fail(new Error("The player was closed.")); // Commands that wait for a frame go on without it.
    this.#video.removeAttribute("src");
    this.#video.load();
  }

  async open() {
    const { signal } = this.#detach();
    this.#set({ problem: null, isWaiting: true });
    try {
      const playback = this.state.get().playback ?? (await get(url("playback", this.#asset.asset_id), { signal }));
      this.frames.isReadable = true;
      this.#set({ playback });
      this.#attach(needsMixing(playback));
    } catch (error) {
      if (!signal.aborted) this.#fail(error);
    }
  }

  adjust(changes) {
    const { speed, isMuted } = Object.assign(preferences, changes);
    Object.assign(this.#video, { defaultPlaybackRate: speed, playbackRate: speed, muted: isMuted });
    this.#set(preferences);
  }

  toggleFullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : this.#video.closest(".stage").requestFullscreen?.())?.catch(() => {});

  chooseTrack(track) {
    this.#set({ track });
    this.#attach(true);
  }

  // Commands take turns, so that a point set straight after a step is on the frame stepped to.
  #inTurn(command) {
    const done = this.#turn.then(command).catch((error) => this.#fail(error));
    return (this.#turn = done);
  }

  seek = (time) => this.#inTurn(() => this.#seek(time));
  skip = (seconds) => this.#inTurn(() => this.#seek(this.#place + seconds));
  pause = () => this.#inTurn(() => this.#pause());

  // These take functions, which are called only when the command's turn has come.
  goTo = (getTime) =>
    this.#inTurn(async () => {
      const time = getTime();
      if (time !== undefined) this.#seek(await this.#edge(time));
    });

  toggle = (getPoints) =>
    this.#inTurn(() => {
      if (this.state.get().isPlaying) return this.#pause();
      const points = getPoints();
      const isAt = (time) => this.#place >= time - 1.5 * this.frames.length;
      if (isAt(this.#asset.duration)) this.#seek(points.start);
      this.#play(isAt(points.end) ? null : () => getPoints().end);
    });

  playThrough = (getPoints) =>
    this.#inTurn(async () => {
      this.#set({ isPlaying: !this.state.get().problem });
      this.#seek(await this.#edge(getPoints().start));
      this.#play(() => getPoints().end);
    });

  // Shows a moment's first or last frame.
  showEdge = (edge, getTime) =>
    this.#inTurn(async () => {
      this.#pause();
      const at = await this.#edge(getTime());
      const inside = edge === "start" ? at : at - 2 * SAME_SECONDS;
      const frame = await this.frames.at(inside);
      this.#seek(this.frames.partOf(frame, inside).start, frame);
    });

  step = (direction) =>
    this.#inTurn(async () => {
      this.#pause();
      const { start, end } = await (this.#goal === null ? this.#presented() : this.frames.at(this.#goal));
      const next = await (direction > 0 ? this.frames.at(end) : this.frames.before(start));
      this.#seek(next.start, next);
    });

  // Gives `use` the frame on screen, once any seek has put it there. Playback then runs on.
  mark = (use) =>
    this.#inTurn(async () => {
      const frame = await this.#presented();
      this.#getStop = null;
      use(this.frames.partOf(frame, this.#goal ?? this.#clock));
    });

  afterwards = (command) => this.#inTurn(command);

  get #clock() {
    return this.#zero + this.#video.currentTime;
  }

  get #place() {
    return this.#goal ?? this.state.get().time;
  }

  // A failure to list the frames is ignored here, because attaching the source reports the cause.
  #edge = (time) => this.frames.edge(time).catch(() => time);

  // Resolves once no seek is under way.
  arrival() {
    const isThere = () => this.#goal === null || this.state.get().problem;
    return new Promise((resolve) => {
      if (isThere()) return resolve();
      const stop = this.state.watch(() => isThere() && resolve(stop()));
    });
  }

  async #presented() {
    await this.arrival();
    if (this.#video.paused) await nextPaint().then(nextPaint); // The browser may report a frame one paint late.
    return this.frames.at(this.#goal ?? this.#shown);
  }

  #set(changes) {
    this.state.set({ ...this.state.get(), ...changes });
  }

  #detach() {
    this.#source.abort();
    clearTimeout(this.#patience);
    [this.#goal, this.#zero, this.#sought, this.#isPursuing] = [this.#place, null, null, false];
    return (this.#source = new AbortController());
  }

  async #attach(mustConvert) {
    const { signal } = this.#detach();
    const { playback, track } = this.state.get();
    const onError = (error) => signal.aborted || this.#fail(error);
    this.#set({ isWaiting: true, hasPicture: false, isConverted: mustConvert });
    const options = { track, signal, onError };
    const attaching = mustConvert
      ? attachConverted(this.#video, this.#asset, this.frames, playback, options)
      : attachFile(this.#video, this.#asset, playback, signal);
    const attached = await attaching.catch(onError);
    if (signal.aborted) return;
    if (attached === null) return this.#attach(true);
    [this.#zero, this.#reach] = [attached.zero, attached.reach];
    await this.#pursue();
    if (!signal.aborted && this.state.get().isPlaying) this.#play(this.#getStop);
  }

  #fail(error) {
    this.#detach();
    this.frames.isReadable = false;
    this.#video.pause();
    this.#set({ problem: error, isPlaying: false, isWaiting: false, hasPicture: false });
  }

  #play(getStop) {
    if (this.state.get().problem) return;
    this.#getStop = getStop;
    this.#set({ isPlaying: true });
    if (this.#zero === null) return;
    this.#video.play().catch(({ name }) => name === "NotAllowedError" && this.#set({ isPlaying: false }));
  }

  #pause() {
    this.#video.pause();
    this.#set({ isPlaying: false });
  }

  #seek(time, frame = null) {
    [this.#goal, this.#wanted] = [this.frames.inside(time), frame];
    if (this.#goal >= this.#getStop?.()) this.#getStop = null;
    this.#set({ time: this.#goal, isWaiting: !this.state.get().problem });
    if (!this.#isPursuing) this.#pursue();
  }

  // One seek runs at a time, followed by the latest that was asked for. So a drag shows frames as it goes.
  async #pursue() {
    if (this.#zero === null) return;
    const [goal, { signal }] = [this.#goal, this.#source];
    [this.#sought, this.#isPursuing] = [null, true];
    await this.#reach(goal);
    if (signal.aborted) return;
    [this.#sought, this.#soughtAt, this.#isFresh] = [goal, performance.now(), false];
    this.#video.currentTime = goal - this.#zero + SAME_SECONDS;
  }

  #arrive() {
    clearTimeout(this.#patience);
    if (this.#sought === null || this.#video.seeking) return;
    this.#shown ??= this.#sought;
    this.#set({ hasPicture: true });
    if (this.#sought !== this.#goal) return this.#pursue();
    if (this.#hasMissed()) return this.#tryAgain();
    [this.#goal, this.#sought, this.#isPursuing] = [null, null, false];
    this.#set({ isWaiting: false });
    this.#follow();
  }

  #hasMissed() {
    const isExpected = this.#wanted && this.#video.paused && !this.state.get().isConverted;
    return isExpected && Math.abs(this.#shown - this.#wanted.start) > 2 * SAME_SECONDS;
  }

  // A browser may misjudge how long the frame before lasts, or where a file's keyframes are.
  #tryAgain() {
    const late = this.#wanted.end - 3 * SAME_SECONDS;
    if (this.#goal >= late) return this.#attach(true);
    this.#goal = late;
    this.#pursue();
  }

  #follow() {
    if (this.#goal !== null) return;
    const time = this.#clock - this.#shown > HELD_SECONDS ? this.frames.floor(this.#clock) : this.#shown;
    this.#set({ time });
    if (this.#video.paused) return this.#settle();
    const end = this.#getStop?.();
    if (end === undefined || time < end - 1.5 * this.frames.length) return;
    this.#getStop = null;
    this.#pause();
    this.showEdge("end", () => end);
    this.onEnd?.();
  }

  #rest() {
    if (this.#zero === null) return;
    this.#set({ isPlaying: false });
    this.#follow();
  }

  // At rest, the position is exactly what a point set there would be.
  async #settle() {
    const shown = this.#shown;
    const frame = await this.frames.at(shown).catch(() => null);
    if (!frame || this.#goal !== null || shown !== this.#shown || !this.#video.paused) return;
    const isAstray = Math.abs(frame.start - shown) > 2 * SAME_SECONDS; // The browser's frame times differ from the server's.
    if (isAstray && !this.state.get().isConverted) return this.#attach(true);
    this.#set({ time: this.frames.partOf(frame, this.#clock).start });
  }
}
