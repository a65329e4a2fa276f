// The strip under the player: events, the relevance curve, the moment and the playhead.

import { clock } from "./dom.js";

const LEAST_SECONDS = 240;
const CLEAR_MATCH = 4;
const EVENT_HEIGHT = 10;

// A long video is shown around the moment, so that its ends can still be told apart.
export function visibleSpan({ start, end }, duration) {
  const length = Math.min(duration, Math.max(LEAST_SECONDS, 2 * (end - start)));
  const first = Math.min(Math.max(0, (start + end - length) / 2), duration - length);
  return { start: first, end: first + length };
}

export function timeAt(canvas, { view }, event) {
  const share = Math.min(1, Math.max(0, event.offsetX / canvas.clientWidth));
  return view.start + share * (view.end - view.start);
}

export function drawStrip(canvas, { view, events, curve, moment }, time) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const x = (seconds) => ((seconds - view.start) / (view.end - view.start)) * width;
  const box = (colour, ...place) => {
    pen.fillStyle = colour;
    pen.fillRect(...place);
  };

  for (const { start, end } of events.filter((event) => event.end > view.start && event.start < view.end))
    box("#4a5160", x(start) + 1, height - EVENT_HEIGHT, Math.max(1, x(end) - x(start) - 2), EVENT_HEIGHT);

  const floor = height - EVENT_HEIGHT - 3;
  const points = curve.filter(([seconds]) => seconds > view.start - 2 && seconds < view.end + 2);
  const peak = points.reduce((most, [, evidence]) => Math.max(most, evidence), CLEAR_MATCH);
  const y = (evidence) => floor - (Math.max(0, evidence) / peak) * (floor - 8);
  if (points.length) {
    pen.moveTo(0, floor);
    pen.lineTo(0, y(points[0][1]));
    points.forEach(([seconds, evidence], at) => pen.lineTo(x((seconds + (points[at + 1]?.[0] ?? seconds)) / 2), y(evidence)));
    pen.lineTo(width, y(points.at(-1)[1]));
    pen.lineTo(width, floor);
    pen.fillStyle = "#5b9dff66";
    pen.fill();
  }

  box("#ffb64826", x(moment.start), 0, x(moment.end) - x(moment.start), height);
  box("#ffb648", x(moment.start), 0, 3, height);
  box("#ffb648", x(moment.end) - 3, 0, 3, height);
  box("#ffffff", x(time) - 1, 0, 2, height);
  pen.font = "11px system-ui";
  pen.fillStyle = "#9aa2b1";
  pen.fillText(clock(view.start), 8, 14);
  pen.textAlign = "right";
  pen.fillText(clock(view.end), width - 8, 14);
}
